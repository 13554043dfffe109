//! Joins the actions of several remedies into numbered steps. Equal actions merge; contradictory ones are refused.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::action::Phase;
use super::patch::{Patch, at_stake};
use super::records::History;
use super::{Action, Remedy};
use crate::kube::ObjectId;
use crate::value::{Path, PathSet};

/// An action in a script, with the release whose history guards it.
#[derive(Clone)]
pub(super) struct Step<'a> {
    pub action: Action,
    pub history: Option<&'a History>,
}

/// The actions of a script on each object, with their steps' numbers, by which one step refers to another.
pub(super) struct Numbers<'s>(HashMap<&'s ObjectId, Vec<(usize, &'s Action)>>);

impl<'s> Numbers<'s> {
    pub fn of(steps: &'s [Step]) -> Self {
        let mut by_object = HashMap::<_, Vec<_>>::new();
        for (step, number) in steps.iter().zip(1..) {
            by_object.entry(step.action.object()).or_default().push((number, &step.action));
        }
        Self(by_object)
    }

    /// The first action on an object that passes the test.
    pub fn find(&self, id: &ObjectId, test: impl Fn(&Action) -> bool) -> Option<(usize, &'s Action)> {
        self.0.get(id)?.iter().copied().find(|(_, action)| test(action))
    }

    /// The step that pauses an object, and its patch.
    pub fn pause_of(&self, id: &ObjectId) -> Option<(usize, &'s Patch)> {
        let (number, pause) = self.find(id, |action| action.phase() == Phase::Pause)?;
        Some((number, pause.patch()?))
    }
}

/// The steps of the remedies that were added so far.
#[derive(Default)]
pub(super) struct Sequence<'a> {
    steps: Vec<Step<'a>>,
    by_object: BTreeMap<Subject<'a>, Vec<usize>>,
    /// What some remedy wants left paused, which no other may then resume.
    held: HashSet<ObjectId>,
}

/// An object and, for a newest record that has no name until the script runs, its release's selector.
type Subject<'a> = (ObjectId, &'a str);

fn subject<'a>(action: &Action, history: Option<&'a History>) -> Subject<'a> {
    let id = action.object();
    (id.clone(), history.filter(|_| id.name.is_empty()).map_or("", |history| &history.selector))
}

enum Relation {
    Independent,
    /// One action does the work of both.
    Merged(Box<Action>),
    Contradictory,
}

impl<'a> Sequence<'a> {
    pub fn of(remedy: &'a Remedy) -> Vec<Step<'a>> {
        let mut sequence = Self::default();
        sequence.add(remedy);
        sequence.into_steps()
    }

    /// The title of an earlier step that cannot be made together with this remedy.
    pub fn contradiction(&self, remedy: &'a Remedy) -> Option<String> {
        remedy.actions.iter().find_map(|action| {
            let earlier = self.by_object.get(&subject(action, remedy.history.as_ref()))?;
            let earlier = earlier.iter().map(|at| &self.steps[*at].action);
            let mut contrary = earlier.filter(|earlier| matches!(relation(earlier, action), Relation::Contradictory));
            contrary.next().map(Action::title)
        })
    }

    pub fn add(&mut self, remedy: &'a Remedy) {
        for action in remedy.actions() {
            if action.phase() == Phase::Pause && !remedy.actions.contains(&action.ending()) {
                self.held.insert(action.object().clone());
            }
            self.add_step(Step { action: action.clone(), history: remedy.history.as_ref() });
        }
    }

    fn add_step(&mut self, step: Step<'a>) {
        let on_object = self.by_object.entry(subject(&step.action, step.history)).or_default();
        for at in on_object.iter() {
            let earlier = &mut self.steps[*at];
            if let Relation::Merged(both) = relation(&earlier.action, &step.action) {
                *earlier = Step { action: *both, history: earlier.history.or(step.history) };
                return;
            }
        }
        on_object.push(self.steps.len());
        self.steps.push(step);
    }

    /// Of the steps on one object, those that only release fields which another step writes, and so takes over anyway.
    fn overtaken(&self, group: &[usize]) -> Vec<usize> {
        let patches = group.iter().filter_map(|at| match &self.steps[*at].action {
            Action::Patch(patch) => Some(patch),
            _ => None,
        });
        let written: HashSet<&Path> = patches.flat_map(|patch| patch.writes()).map(|edit| &edit.path).collect();
        let is_overtaken = |at: &usize| match &self.steps[*at].action {
            Action::Disown(patch) => patch.held().all(|path| written.contains(path)),
            _ => false,
        };
        group.iter().copied().filter(is_overtaken).collect()
    }

    pub fn into_steps(mut self) -> Vec<Step<'a>> {
        let mut needless: Vec<_> = self.by_object.values().flat_map(|group| self.overtaken(group)).collect();
        needless.sort_unstable();
        let kept = self.steps.into_iter().enumerate().filter(|(at, _)| needless.binary_search(at).is_err());
        self.steps = kept.map(|(_, step)| step).collect();
        self.steps.retain(|step| !matches!(&step.action, Action::EndPause(target) if self.held.contains(&target.id)));
        self.steps.sort_by_key(|step| step.action.phase());
        self.steps
    }
}

/// Both are actions on one object.
fn relation(earlier: &Action, later: &Action) -> Relation {
    let only_moves_claims = |action: &Action| matches!(action, Action::Disown(_) | Action::HandOver { .. });
    match (earlier, later) {
        _ if earlier == later => Relation::Merged(earlier.clone().into()),
        (Action::EditRecord(a), Action::EditRecord(b)) => {
            a.joined(b).map_or(Relation::Contradictory, |both| Relation::Merged(Action::EditRecord(both).into()))
        }

        (Action::Pause { patch: a, resume }, Action::Pause { patch: b, .. }) if a.writes().eq(b.writes()) => {
            let patch = if a.expected.len() < b.expected.len() { b } else { a };
            Relation::Merged(Action::Pause { patch: patch.clone(), resume: resume.clone() }.into())
        }
        _ if only_moves_claims(earlier) || only_moves_claims(later) => Relation::Independent,
        (Action::Delete(_) | Action::Create(_), _) | (_, Action::Delete(_) | Action::Create(_)) => {
            Relation::Contradictory
        }
        (Action::Helm(_), Action::Helm(_)) => Relation::Contradictory,
        (Action::EditRecord(edit), Action::Relabel(..)) | (Action::Relabel(..), Action::EditRecord(edit))
            if edit.status.is_some() =>
        {
            Relation::Contradictory
        }
        _ if overlap(earlier, later) => Relation::Contradictory,
        _ => Relation::Independent,
    }
}

fn overlap(a: &Action, b: &Action) -> bool {
    let (Some(a), Some(b)) = (a.patch(), b.patch()) else { return false };
    let stakes = PathSet::from_iter(&Vec::from_iter(b.writes().map(|edit| at_stake(&edit.path))));
    a.writes().any(|edit| stakes.overlaps(&at_stake(&edit.path)))
}
