//! What runs after a revision that failed or never finished.

use std::collections::{BTreeMap, HashMap};

use super::case::Case;
use crate::kube::ObjectId;
use crate::release::drift::Cause;
use crate::value::prose::{Prose, called, in_brackets, listing, prose};

impl Case<'_> {
    /// Which revision each live object really has, where an unfinished one may have left a mixture.
    pub fn running(&self) -> Vec<(ObjectId, u32)> {
        let (Some(base), Some(survey), Some(_)) = (self.view.base(), &self.survey, self.attempt()) else {
            return Vec::new();
        };
        let moved: HashMap<_, _> = survey
            .entries
            .iter()
            .filter(|entry| entry.cause == Cause::Revision)
            .map(|entry| (&entry.object, entry.revision))
            .collect();
        let mut running = BTreeMap::new();
        let later = self.release.visible().filter(|revision| revision.number > base.number);
        let reached: Vec<_> = later.rev().filter(|revision| self.view.reached_objects(revision)).take(5).collect();
        for revision in reached.into_iter().rev() {
            let Ok(manifest) = self.view.manifest(revision) else { continue };
            let present = manifest.documents.iter().filter(|document| self.dump.get(&document.id).is_some());
            running.extend(present.map(|document| (document.id.clone(), revision.number)));
        }
        for object in self.view.objects() {
            running.insert(object.id.clone(), moved.get(&object.id).copied().flatten().unwrap_or(base.number));
        }
        running.into_iter().collect()
    }

    /// Sentences on what is running, and on what last worked.
    pub fn state_of_play(&self) -> Vec<Prose> {
        let (Some(attempt), Some(base)) = (self.attempt(), self.view.base()) else { return Vec::new() };
        let running = self.running();
        let at =
            |wanted: &dyn Fn(u32) -> bool| running.iter().filter(|(_, number)| wanted(*number)).collect::<Vec<_>>();
        let applied: Vec<_> = at(&|number| number == attempt.number).into_iter().map(|(id, _)| id).collect();
        let left = at(&|number| number != attempt.number && number != base.number);
        let mut mixture: Vec<Prose> = match (applied.as_slice(), left.is_empty()) {
            _ if running.is_empty() || attempt.number == base.number => Vec::new(),
            ([], true) => vec![prose!("It changed no object: all are still at revision {}.", base.number)],
            ([], false) => vec!["It changed no object.".into()],
            _ if applied.len() == running.len() => vec!["Every object already has its values.".into()],
            (_, true) => vec![prose!(
                "It has been applied to {}; the other objects are at revision {}.",
                listing(applied),
                base.number
            )],
            (_, false) => vec![prose!("It has been applied to {}.", listing(applied))],
        };
        if !left.is_empty() {
            let left = listing(left.iter().map(|(id, number)| prose!("{} at revision {}", id, number)));
            mixture.push(prose!("Earlier attempts left {}; the other objects are at revision {}.", left, base.number));
        }
        let worked = match self.release.last_that_worked() {
            Some(good) => {
                prose!("The last revision that worked is {}{}.", good.number, in_brackets(called(&good.chart)))
            }
            None if self.view.whole_history().is_ok() => "No revision in the history has worked.".into(),
            None => "The dump does not show the earlier revisions, so it cannot tell which last worked.".into(),
        };
        mixture.into_iter().chain([worked]).collect()
    }
}
