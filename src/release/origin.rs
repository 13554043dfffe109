//! When something came to be as it is, and through which value.

use super::{Live, Manifest, Revision, Status, View, coalesce};
use crate::kube::managed::Actor;
use crate::value::{Path, Text, Value, diff};

/// How far back a change is looked for.
const REVISIONS_SEARCHED: usize = 10;

/// The revision that changed something, and the one before it.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub before: &'a Revision,
    pub after: &'a Revision,
}

/// Who left a value on a live object that the next manifest does not state.
#[derive(Clone, Debug, PartialEq)]
pub enum Author {
    Person(Text),
    Controller(Text),
    /// One that failed or never finished.
    UnfinishedRevision(u32),
    EarlierRevision(u32),
    ServerDefault,
    Unknown,
}

impl<'a> View<'a> {
    /// The first revision since which a manifest has failed `holds`, if an earlier one passed it. None too if
    /// the newest that was applied still passes, since the change was then not Helm's.
    pub fn turn(&self, holds: &dyn Fn(&Manifest) -> bool) -> Option<Turn<'a>> {
        // Records that another driver has overtaken say nothing of what runs now.
        if self.release.rendering.is_some() {
            return None;
        }
        let mut after = None;
        let applied = self.release.visible().rev().filter(|revision| self.reached_objects(revision));
        for revision in applied.take(REVISIONS_SEARCHED) {
            if holds(&*self.manifest(revision).ok()?) {
                return after.map(|after| Turn { before: revision, after });
            }
            after = Some(revision);
        }
        None
    }

    /// The one value that changed at a turn to, or from, one of these texts.
    pub fn value_behind(&self, turn: Turn, texts: &[&str]) -> Option<Path> {
        let computed = |revision| Some(coalesce(&self.chart_values(revision).ok()?, &self.values(revision).ok()?));
        let (before, after) = (computed(turn.before)?, computed(turn.after)?);
        let mut changed = Vec::new();
        for (path, _) in diff::between(&before, &after, &diff::by_name).changes {
            let value = path.find(&after).or(path.find(&before)).unwrap_or(&Value::Null);
            changed.extend(diff::leaves(&path, value, &|_, _| None));
        }
        changed.retain(|path| {
            [&after, &before].iter().filter_map(|values| path.find(values)).any(|value| texts.contains(&&*value.text()))
        });
        if changed.len() == 1 { changed.pop() } else { None }
    }

    /// Whether a revision got past the hooks that come before its objects.
    pub fn reached_objects(&self, revision: &Revision) -> bool {
        if revision.worked() {
            return true;
        }
        let is_early = |event: &str| event.starts_with("pre-") && event != "pre-delete";
        let causes = revision.failure().map(super::failure::causes).unwrap_or_default();
        if causes.iter().any(|cause| matches!(cause, super::failure::Cause::Hook { event } if is_early(event))) {
            return false;
        }
        let action = match revision.status {
            Status::PendingRollback => "rollback",
            _ if revision.description.starts_with("Rollback") => "rollback",
            _ if revision.status == Status::PendingInstall || revision.number == 1 => "install",
            _ => "upgrade",
        };
        let is_stuck = |hook: &super::Hook| {
            matches!(&*hook.phase, "Running" | "Failed")
                && hook.started >= revision.updated
                && hook.runs_at(&format!("pre-{action}"))
                && !hook.runs_at(&format!("post-{action}"))
        };
        !self.hooks(revision).is_ok_and(|hooks| hooks.iter().any(is_stuck))
    }

    pub fn author_of(&self, live: &Live, path: &Path) -> Author {
        let tracked = self.with_shape(&live.object, |shape| shape.owned_part(path));
        let owners = live.managed().iter().filter(|entry| entry.reaches(&tracked));
        let other = owners
            .filter(|entry| matches!(live.actor(entry), Actor::Person | Actor::Controller))
            .max_by_key(|entry| entry.time);
        let is_default = path.find(&live.body).is_some_and(|value| {
            let parent = path.prefix(path.0.len().saturating_sub(1));
            self.with_shape(&live.object, |shape| {
                shape.at(path).is_default(value)
                    || shape.at(&parent).default_value().is_some_and(|whole| whole[path.last_field()] == *value)
            })
        });
        let states_it = |revision: &&Revision| {
            self.manifest(revision).is_ok_and(|manifest| {
                manifest.get(&live.object.id).is_some_and(|document| path.find(&document.body).is_some())
            })
        };
        match (other, self.release.visible().rev().take(REVISIONS_SEARCHED).find(states_it)) {
            (_, None) if is_default => Author::ServerDefault,
            (Some(entry), _) if live.actor(entry) == Actor::Person => Author::Person(entry.manager.clone()),
            (Some(entry), _) => Author::Controller(entry.manager.clone()),
            (None, Some(revision)) if revision.worked() => Author::EarlierRevision(revision.number),
            (None, Some(revision)) => Author::UnfinishedRevision(revision.number),
            (None, None) => Author::Unknown,
        }
    }
}
