//! The newest incident of a release in a few sentences: the change that began it, what followed, and what ended it.

use std::collections::BTreeSet;

use super::turning::Turning;
use super::wording;
use super::{Act, Changes, Effect, Precision, Version};
use crate::kube::ObjectId;
use crate::release::{Status, View, failure};
use crate::value::prose::{Prose, called, joined, listing, ours, prose, short_excerpt, span};
use crate::value::time::Timestamp;

const LONGEST_ERROR: u16 = 200;

#[derive(Clone, Debug)]
pub struct Story {
    pub began: Turning,
    /// Why that change counts as the start, such as its error. A sentence.
    pub trouble: Prose,
    /// The revisions and hand edits that followed. A sentence.
    pub meanwhile: Option<Prose>,
    /// None if it had not ended when the dump was made.
    pub ended: Option<Turning>,
    /// The time of the end or, failing that, of the dump.
    pub until: Option<Timestamp>,
    /// False if it may have begun earlier, or the dump may have been made later.
    pub is_span_exact: bool,
}

impl Story {
    /// `at_fault` are the objects that have errors now. None if the dump shows no incident.
    pub fn of(view: &View, at_fault: &[ObjectId]) -> Option<Self> {
        let narrator = Narrator { view, changes: view.changes() };
        let versions = if view.release.rendering.is_some() { &[] } else { narrator.changes.versions.as_slice() };
        let failing = versions.iter().rev().take_while(|version| has_failed(version)).count();
        if failing > 0 {
            return Some(narrator.failure(&versions[versions.len() - failing], None, at_fault));
        }
        match (narrator.last_change_to(at_fault), narrator.overcome(versions)) {
            (Some(last), Some(earlier)) if earlier.ends_with(&last.began) => {
                Some(narrator.outlasting(earlier, at_fault))
            }
            (Some(last), _) => Some(last),
            (None, None) => narrator.undone_edit(),
            (None, Some(earlier)) => {
                narrator.undone_edit().filter(|edit| edit.began.time > earlier.until).or(Some(earlier))
            }
        }
    }

    fn ends_with(&self, change: &Turning) -> bool {
        self.ended.as_ref().is_some_and(|ended| ended.revision == change.revision)
    }

    /// Whole sentences, in the order of reading.
    pub fn sentences(&self) -> Vec<Prose> {
        let at_least = ours(if self.is_span_exact { "" } else { "at least " });
        let measured = self.began.time.zip(self.until).filter(|(start, end)| start.as_second() < end.as_second());
        let lasted = measured.map(|(start, end)| prose!("{}{}", at_least, span(start, end)));
        let end = match (&self.ended, lasted) {
            (Some(ended), Some(lasted)) => prose!("{} That ended it, after {}.", ended.sentence(), lasted),
            (Some(ended), None) => prose!("{} That ended it.", ended.sentence()),
            (None, Some(lasted)) => prose!("The dump, made {} after that change, still shows the trouble.", lasted),
            (None, None) => "The dump still shows the trouble.".into(),
        };
        let start = prose!("{} {}", self.began.sentence(), self.trouble);
        [Some(start), self.meanwhile.clone(), Some(end)].into_iter().flatten().collect()
    }
}

fn has_failed(version: &Version) -> bool {
    !version.revision.worked() && !matches!(version.revision.status, Status::Unknown | Status::Uninstalled)
}

struct Narrator<'a> {
    view: &'a View<'a>,
    changes: &'a Changes,
}

impl Narrator<'_> {
    fn story(&self, began: Turning, trouble: Prose, ended: Option<Turning>) -> Story {
        let until = ended.as_ref().map_or(self.view.cluster.clock().max(began.time), |ended| ended.time);
        let has_clock = self.view.cluster.ticket.captured_at.or(self.view.dump.facts.captured_at).is_some();
        let is_span_exact = began.precision == Precision::Exact && (ended.is_some() || has_clock);
        Story { meanwhile: self.meanwhile(&began, ended.as_ref(), until), began, trouble, ended, until, is_span_exact }
    }

    fn failure(&self, first: &Version, end: Option<&Version>, at_fault: &[ObjectId]) -> Story {
        let revision = &first.revision;
        let causes = revision.failure().map(failure::causes).unwrap_or_default();
        let is_named =
            |id: &ObjectId| causes.iter().filter_map(failure::Cause::object).any(|named| named.is(id, self.view.dump));
        let names_none = causes.iter().all(|cause| cause.object().is_none());
        let mut began =
            Turning::of_revision(self.view, first, &|id| is_named(id) || (names_none && at_fault.contains(id)));
        let trouble = match revision.failure().filter(|error| !error.is_empty()) {
            _ if revision.status == Status::Uninstalling => {
                (began.time, began.actor, began.what) = (revision.since(), None, "an uninstall began".into());
                "It did not finish.".into()
            }
            Some(error) => match causes.first() {
                // The server's words for this list every field but the one at fault.
                Some(failure::Cause::Immutable(named)) if !named.name.is_empty() => {
                    prose!(
                        "It failed, because {}/{} has a field that cannot be changed.",
                        called(named.kind.split('.').next().unwrap_or_default()),
                        called(&named.name)
                    )
                }
                _ => prose!("It failed: \"{}\".", short_excerpt(error, LONGEST_ERROR)),
            },
            None if revision.status == Status::Failed => "It failed.".into(),
            None => "It did not finish.".into(),
        };
        self.story(began, trouble, end.map(|end| Turning::of_revision(self.view, end, &|_| false)))
    }

    /// Helm reported success, so only the order of events points to a change.
    fn last_change_to(&self, at_fault: &[ObjectId]) -> Option<Story> {
        let lasts: Vec<_> =
            at_fault.iter().filter_map(|id| self.changes.acts_of(id).rfind(|act| self.matters(act))).collect();
        let first = lasts.iter().min_by_key(|act| act.time)?;
        let is_same =
            |act: &&&Act| std::ptr::eq(**act, *first) || (act.revision.is_some() && act.revision == first.revision);
        let objects: BTreeSet<_> = lasts.iter().filter(is_same).map(|act| &act.object).collect();
        let have = ours(if objects.len() == 1 { "has" } else { "have" });
        let trouble = prose!("That was the last change to {}, which {} an error now.", listing(&objects), have);
        Some(self.story(Turning::of_act(self.view, first, &|id| objects.contains(id))?, trouble, None))
    }

    /// The revision that seemed to end an incident has not.
    fn outlasting(&self, earlier: Story, at_fault: &[ObjectId]) -> Story {
        let objects: BTreeSet<_> = at_fault.iter().collect();
        let attempt = earlier.ended.as_ref().map(Turning::sentence);
        let rest = prose!("{} There is still an error in {}.", attempt, listing(objects));
        let meanwhile = Some(joined(earlier.meanwhile.into_iter().chain([rest]), " "));
        Story { meanwhile, ..self.story(earlier.began, earlier.trouble, None) }
    }

    /// The newest revision that worked after some that did not, or that went back.
    fn overcome(&self, versions: &[Version]) -> Option<Story> {
        let is_an_end = |at: &usize| {
            let revision = &versions[*at].revision;
            revision.worked() && (revision.is_rollback() || has_failed(&versions[at - 1]))
        };
        let (earlier, later) = versions.split_at((1..versions.len()).rfind(is_an_end)?);
        let (end, target) = (later.first()?, later.first()?.revision.rollback_target());
        let is_undone = |version: &&Version| target.is_some_and(|target| version.revision.number > target);
        let first = earlier.iter().rev().take_while(|version| has_failed(version) || is_undone(version)).last()?;
        if has_failed(first) {
            return Some(self.failure(first, Some(end), &[]));
        }
        let trouble = "Helm reported success, but it was rolled back.".into();
        Some(self.story(
            Turning::of_revision(self.view, first, &|_| false),
            trouble,
            Some(Turning::of_revision(self.view, end, &|_| false)),
        ))
    }

    fn undone_edit(&self) -> Option<Story> {
        let end = self.acts().rfind(|act| act.fields.iter().any(|field| field.undoes_edit))?;
        let is_ended = |act: &&Act| act.object == end.object && act.fields.iter().any(|field| field.ended == end.time);
        let began = Turning::of_act(self.view, self.acts().find(is_ended).filter(|_| end.time.is_some())?, &|_| true)?;
        Some(self.story(
            began,
            "That edit was undone later.".into(),
            Turning::of_act(self.view, end, &|id| *id == end.object),
        ))
    }

    fn acts(&self) -> impl DoubleEndedIterator<Item = &Act> {
        self.changes.acts.iter().filter(|act| self.matters(act))
    }

    /// Whether it changed the cluster before the dump was made, and in more than routine ways.
    fn matters(&self, act: &Act) -> bool {
        let is_late = self.view.cluster.clock().is_some_and(|clock| act.time.is_some() && !act.is_by(clock));
        let is_notable = act.fields.iter().any(|field| !field.is_routine && !wording::is_version_label(&field.path));
        !is_late && is_notable && act.effect != Effect::NotApplied
    }

    fn meanwhile(&self, began: &Turning, ended: Option<&Turning>, until: Option<Timestamp>) -> Option<Prose> {
        let end = ended.and_then(|ended| ended.revision).unwrap_or(u32::MAX);
        let is_between = |version: &&Version| {
            began.revision.is_some_and(|first| (first.saturating_add(1)..end).contains(&version.revision.number))
        };
        let between = self.changes.versions.iter().filter(is_between).filter(|version| has_failed(version));
        let (failed, unfinished): (Vec<_>, Vec<_>) = between.partition(|version| version.revision.failure().is_some());
        let mut parts = Vec::new();
        for (versions, outcome) in [(failed, "failed"), (unfinished, "did not finish")] {
            let noun = ours(if versions.len() == 1 { "revision" } else { "revisions" });
            let numbers = listing(versions.iter().map(|version| version.revision.number));
            parts.extend((!versions.is_empty()).then(|| prose!("{} {} {}", noun, numbers, ours(outcome))));
        }
        let is_within = |act: &&Act| act.time > began.time && (ended.is_none() || act.time < until);
        let edits: Vec<_> = self.acts().filter(|act| act.is_edit).filter(is_within).collect();
        if !edits.is_empty() {
            let objects: BTreeSet<_> = edits.iter().map(|act| &act.object).collect();
            let users: Option<BTreeSet<_>> = edits.iter().map(|act| Some(&act.signature.as_ref()?.user)).collect();
            let were = ours(if objects.len() == 1 { "was" } else { "were" });
            let by = users.map(|users| prose!(" (by {})", listing(users)));
            parts.push(prose!("{} {} changed by hand{}", listing(objects), were, by));
        }
        (!parts.is_empty()).then(|| prose!("Then {}.", joined(parts, "; ")))
    }
}
