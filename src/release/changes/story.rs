//! The newest incident of a release in a few sentences: the change that began it, what followed, and what ended it.

use std::collections::BTreeSet;

use super::values::{ValueChange, ValueChanges};
use super::wording::{self, FieldChange};
use super::{Act, Changes, Effect, Precision, Source, Version};
use crate::kube::ObjectId;
use crate::mask::Root;
use crate::release::{Status, View, failure};
use crate::value::prose::{Prose, called, count, in_brackets, joined, listing, ours, prose, short_excerpt, span};
use crate::value::time::Timestamp;

/// How many changes one sentence names.
const MOST_CHANGES: usize = 3;
const LONGEST_ERROR: usize = 200;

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

/// A revision or an edit at which things changed.
#[derive(Clone, Debug)]
pub struct Turning {
    pub time: Option<Timestamp>,
    pub precision: Precision,
    pub revision: Option<u32>,
    /// Only where the audit log makes it certain.
    pub actor: Option<Prose>,
    /// Such as `revision 4 changed db.size from 10Gi to 20Gi`, with no time, user or full stop.
    pub what: Prose,
}

impl Story {
    /// `at_fault` are the objects that have errors now. None if the dump shows no incident.
    pub fn of(view: &View, at_fault: &[ObjectId]) -> Option<Self> {
        let teller = Narrator { view, changes: view.changes() };
        let versions = if view.release.rendering.is_some() { &[] } else { teller.changes.versions.as_slice() };
        let failing = versions.iter().rev().take_while(|version| has_failed(version)).count();
        if failing > 0 {
            return Some(teller.failure(&versions[versions.len() - failing], None, at_fault));
        }
        match (teller.last_change_to(at_fault), teller.overcome(versions)) {
            (Some(last), Some(earlier)) if earlier.ends_with(&last.began) => Some(teller.outlasting(earlier, at_fault)),
            (last, earlier) => last.or(earlier).or_else(|| teller.undone_edit()),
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

impl Turning {
    pub fn sentence(&self) -> Prose {
        let lead = ours(if self.precision == Precision::NoLaterThan { "By" } else { "At" });
        let when = self.time.map(|time| prose!("{} {} UTC, ", lead, Prose::never_masked(&time.strftime("%F %T"))));
        let who = self.actor.as_ref().map(|actor| prose!(" (by {})", actor));
        prose!("{}{}{}.", when, self.what, who).capitalised()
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
        let mut began = self.revision(first, &|id| is_named(id) || (names_none && at_fault.contains(id)));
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
                        called(&named.kind),
                        called(&named.name)
                    )
                }
                _ => prose!("It failed: \"{}\".", short_excerpt(error, LONGEST_ERROR)),
            },
            None if revision.status == Status::Failed => "It failed.".into(),
            None => "It did not finish.".into(),
        };
        self.story(began, trouble, end.map(|end| self.revision(end, &|_| false)))
    }

    /// Helm reported success, so only the order of events points to a change.
    fn last_change_to(&self, at_fault: &[ObjectId]) -> Option<Story> {
        let lasts: Vec<_> = at_fault.iter().filter_map(|id| self.acts().rfind(|act| act.object == *id)).collect();
        let first = lasts.iter().min_by_key(|act| act.time)?;
        let is_same =
            |act: &&&Act| act.revision == first.revision && (act.revision.is_some() || act.time == first.time);
        let objects: BTreeSet<_> = lasts.iter().filter(is_same).map(|act| &act.object).collect();
        let have = ours(if objects.len() == 1 { "has" } else { "have" });
        let trouble = prose!("That was the last change to {}, which {} an error now.", listing(&objects), have);
        Some(self.story(self.act(first, &|id| objects.contains(id))?, trouble, None))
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
        Some(self.story(self.revision(first, &|_| false), trouble, Some(self.revision(end, &|_| false))))
    }

    fn undone_edit(&self) -> Option<Story> {
        let end = self.acts().rfind(|act| act.fields.iter().any(|field| field.undoes_edit))?;
        let is_ended = |act: &&Act| act.object == end.object && act.fields.iter().any(|field| field.ended == end.time);
        let began = self.act(self.acts().find(is_ended).filter(|_| end.time.is_some())?, &|_| true)?;
        Some(self.story(began, "That edit was undone later.".into(), self.act(end, &|id| *id == end.object)))
    }

    /// Those that changed the cluster before the dump was made, in a way that matters.
    fn acts(&self) -> impl DoubleEndedIterator<Item = &Act> {
        let clock = self.view.cluster.clock().map(Timestamp::as_second);
        self.changes.acts.iter().filter(move |act| {
            let is_in_time = act.time.zip(clock).is_none_or(|(time, clock)| time.as_second() <= clock);
            let matters = act.fields.iter().any(|field| !field.is_routine && !wording::is_version_label(&field.path));
            is_in_time && matters && act.effect != Effect::NotApplied
        })
    }

    fn act(&self, act: &Act, is_suspect: &dyn Fn(&ObjectId) -> bool) -> Option<Turning> {
        if !act.is_edit {
            return Some(self.revision(self.changes.version(act.revision?)?, is_suspect));
        }
        let what = prose!("a hand edit {}", listing(cut(self.field_phrases(act))));
        let actor = act.signature.as_ref().map(|signature| signature.user.clone());
        Some(Turning { time: act.time, precision: act.precision, revision: None, actor, what })
    }

    /// Of all that it changed, what touches the suspects comes alone if there is any.
    fn revision(&self, version: &Version, is_suspect: &dyn Fn(&ObjectId) -> bool) -> Turning {
        let revision = &version.revision;
        let earlier = revision.number.checked_sub(1).and_then(|number| self.changes.version(number));
        let mut phrases = Vec::new();
        if let Some(earlier) = earlier.filter(|_| revision.rollback_target().is_none()) {
            phrases = self.suspect_phrases(version, is_suspect);
            if phrases.is_empty() {
                phrases = self.value_phrases(earlier, version);
            }
            if phrases.is_empty() {
                phrases = self.suspect_phrases(version, &|_| true);
            }
            let (old, new) = (&earlier.revision.chart, &revision.chart);
            if old != new && !old.is_empty() && !new.is_empty() {
                phrases.push(prose!("moved from the chart {} to {}", called(old), called(new)));
            }
        }
        let did = match revision.rollback_target() {
            Some(target) => prose!("rolled back to revision {}", target),
            None if revision.number == 1 => prose!("installed the release{}", in_brackets(called(&revision.chart))),
            None if phrases.is_empty() => prose!("began{}", in_brackets(called(&revision.chart))),
            None => listing(phrases),
        };
        Turning {
            time: revision.updated,
            precision: Precision::Exact,
            revision: Some(revision.number),
            actor: version.signature.as_ref().map(|signature| signature.user.clone()),
            what: prose!("revision {} {}", revision.number, did),
        }
    }

    fn suspect_phrases(&self, version: &Version, is_suspect: &dyn Fn(&ObjectId) -> bool) -> Vec<Prose> {
        let mut phrases = Vec::new();
        let own = self.changes.acts.iter().filter(|act| act.revision == Some(version.revision.number));
        for act in own.filter(|act| is_suspect(&act.object)) {
            let origins = self.changes.origins(act);
            let leaves = act.fields.iter().flat_map(|field| field.leaves(&act.object));
            let behind = leaves.filter_map(|field| Some(self.value_phrase(origins.values()?, origins.of(&field).1?)));
            let behind: Vec<_> = behind.collect();
            phrases.extend(if behind.is_empty() { self.field_phrases(act) } else { behind });
        }
        let mut seen = BTreeSet::new();
        phrases.retain(|phrase| seen.insert(phrase.clone()));
        cut(phrases)
    }

    /// The user's own, if there are any.
    fn value_phrases(&self, earlier: &Version, version: &Version) -> Vec<Prose> {
        let Some(values) = ValueChanges::between(Some(earlier), version) else { return Vec::new() };
        let has_users = values.leaves.iter().any(|change| change.source == Source::Values);
        let chosen = values.leaves.iter().filter(|change| !has_users || change.source == Source::Values);
        let (mut phrases, all) = (Vec::new(), chosen.clone().count());
        phrases.extend(chosen.take(MOST_CHANGES).map(|change| self.value_phrase(&values, change)));
        phrases.extend((all > MOST_CHANGES).then(|| prose!("changed {}", count(all - MOST_CHANGES, "more value"))));
        phrases
    }

    fn value_phrase(&self, values: &ValueChanges, change: &ValueChange) -> Prose {
        let found = vec![(change.path.clone(), change.change)];
        let shown = wording::described(found, &values.before, &values.after, Root::Values, self.view.masker());
        let kind = ours(if change.source == Source::Values { "the value" } else { "the chart's default" });
        listing(shown.iter().map(|shown| shown.phrase(prose!("{} {}", kind, shown.path))))
    }

    fn field_phrases(&self, act: &Act) -> Vec<Prose> {
        let phrase = |shown: &FieldChange| match shown.path.is_empty() {
            true => prose!("{} {}", ours(if shown.after.is_some() { "created" } else { "deleted" }), act.object),
            false => shown.phrase(prose!("{} of {}", shown.path, act.object)),
        };
        let fields = act.fields.iter().filter(|field| !wording::is_version_label(&field.path));
        wording::of_fields(fields, self.view.masker()).iter().map(phrase).collect()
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

fn cut(mut phrases: Vec<Prose>) -> Vec<Prose> {
    if phrases.len() > MOST_CHANGES {
        let more = phrases.split_off(MOST_CHANGES).len();
        phrases.push(prose!("made {}", count(more, "more change")));
    }
    phrases
}
