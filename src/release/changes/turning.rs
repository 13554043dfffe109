//! The change at which a story begins or ends, in one sentence.

use std::collections::HashSet;

use super::values::{ValueChange, ValueChanges};
use super::wording::{self, FieldChange};
use super::{Act, Precision, Source, Tracer, Version};
use crate::kube::ObjectId;
use crate::mask::Root;
use crate::release::View;
use crate::value::prose::{Prose, called, count, in_brackets, listing, ours, prose};
use crate::value::time::Timestamp;

/// How many changes one sentence names.
const MOST_CHANGES: usize = 3;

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

impl Turning {
    pub fn sentence(&self) -> Prose {
        let lead = ours(if self.precision == Precision::NoLaterThan { "By" } else { "At" });
        let when = self.time.map(|time| prose!("{} {} UTC, ", lead, Prose::never_masked(&time.strftime("%F %T"))));
        let who = self.actor.as_ref().map(|actor| prose!(" (by {})", actor));
        prose!("{}{}{}.", when, self.what, who).capitalised()
    }

    pub(super) fn of_act(view: &View, act: &Act, is_suspect: &dyn Fn(&ObjectId) -> bool) -> Option<Self> {
        if !act.is_edit {
            return Some(Self::of_revision(view, view.changes().version(act.revision?)?, is_suspect));
        }
        let what = prose!("a hand edit {}", listing(cut(field_phrases(view, act))));
        let actor = act.signature.as_ref().map(|signature| signature.user.clone());
        Some(Self { time: act.time, precision: act.precision, revision: None, actor, what })
    }

    /// Of all that it changed, what touches the suspects comes alone if there is any.
    pub(super) fn of_revision(view: &View, version: &Version, is_suspect: &dyn Fn(&ObjectId) -> bool) -> Self {
        let revision = &version.revision;
        let earlier = revision.number.checked_sub(1).and_then(|number| view.changes().version(number));
        let mut phrases = Vec::new();
        if let Some(earlier) = earlier.filter(|_| revision.rollback_target().is_none()) {
            phrases = suspect_phrases(view, version, is_suspect);
            if phrases.is_empty() {
                phrases = value_phrases(view, earlier, version);
            }
            if phrases.is_empty() {
                phrases = suspect_phrases(view, version, &|_| true);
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
        Self {
            time: revision.updated,
            precision: Precision::Exact,
            revision: Some(revision.number),
            actor: version.signature.as_ref().map(|signature| signature.user.clone()),
            what: prose!("revision {} {}", revision.number, did),
        }
    }
}

/// The values behind what a revision did to the suspects or, where none is known, the fields.
fn suspect_phrases(view: &View, version: &Version, is_suspect: &dyn Fn(&ObjectId) -> bool) -> Vec<Prose> {
    let (mut phrases, mut named, mut tracer) = (Vec::new(), HashSet::new(), Tracer::new(view.changes()));
    let own = view.changes().acts.iter().filter(|act| act.revision == Some(version.revision.number));
    for act in own.filter(|act| is_suspect(&act.object)) {
        let origins = tracer.origins(act);
        let leaves = act.fields.iter().flat_map(|field| field.leaves(&act.object));
        let behind: Vec<_> = leaves.filter_map(|field| origins.values().zip(origins.of(&field).1)).collect();
        if behind.is_empty() {
            phrases.extend(field_phrases(view, act));
        }
        for (values, change) in behind.into_iter().filter(|(_, change)| named.insert(change.path.clone())) {
            // A phrase masks all the values, and those that are cut are only counted.
            phrases.push(if phrases.len() < MOST_CHANGES {
                value_phrase(view, values, change)
            } else {
                Prose::default()
            });
        }
    }
    cut(phrases)
}

/// The user's own, if there are any.
fn value_phrases(view: &View, earlier: &Version, version: &Version) -> Vec<Prose> {
    let Some(values) = ValueChanges::between(Some(earlier), version) else { return Vec::new() };
    let has_users = values.leaves.iter().any(|change| change.source == Source::Values);
    let chosen = values.leaves.iter().filter(|change| !has_users || change.source == Source::Values);
    let (mut phrases, all) = (Vec::new(), chosen.clone().count());
    phrases.extend(chosen.take(MOST_CHANGES).map(|change| value_phrase(view, &values, change)));
    phrases.extend((all > MOST_CHANGES).then(|| prose!("changed {}", count(all - MOST_CHANGES, "more value"))));
    phrases
}

fn value_phrase(view: &View, values: &ValueChanges, change: &ValueChange) -> Prose {
    let found = vec![(change.path.clone(), change.change)];
    let shown = wording::described(found, &values.before, &values.after, Root::Values, view.masker());
    let kind = ours(if change.source == Source::Values { "the value" } else { "the chart's default" });
    listing(shown.iter().map(|shown| shown.phrase(prose!("{} {}", kind, shown.path))))
}

fn field_phrases(view: &View, act: &Act) -> Vec<Prose> {
    let phrase = |shown: &FieldChange| match shown.path.is_empty() {
        true => prose!("{} {}", ours(if shown.after.is_some() { "created" } else { "deleted" }), act.object),
        false => shown.phrase(prose!("{} of {}", shown.path, act.object)),
    };
    let fields = act.fields.iter().filter(|field| !wording::is_version_label(&field.path));
    wording::of_fields(fields, view.masker()).iter().map(phrase).collect()
}

fn cut(mut phrases: Vec<Prose>) -> Vec<Prose> {
    if phrases.len() > MOST_CHANGES {
        let more = phrases.split_off(MOST_CHANGES).len();
        phrases.push(prose!("made {}", count(more, "more change")));
    }
    phrases
}
