//! Repairs as typed actions. Their order, least risk, guards, backups, undo and shell all follow from the types.

mod action;
pub mod catalogue;
mod covered;
mod document;
mod guard;
pub mod helm;
pub mod objects;
mod patch;
mod plan;
pub mod records;
pub mod restore;
mod sequence;
mod shell;
mod swap;
mod target;

use std::fmt;
use std::sync::Arc;

pub use action::Action;
use action::Phase;
pub use catalogue::RemedyKind;
pub use covered::Covered;
pub use patch::{Draft, PAUSE_MARK, is_literal};
pub use plan::{Plan, Planned};
use records::History;
use schemars::JsonSchema;
use serde::Serialize;
pub use shell::{StepInWords, quote};
pub use target::Kubectl;

use crate::kube::ObjectId;
use crate::release::{Format, View};
use crate::value::prose::{Prose, prose};

/// The worst that a remedy can do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, clap::ValueEnum)]
#[non_exhaustive]
#[serde(rename_all = "lowercase")]
pub enum Risk {
    /// No pod restarts and nothing is lost
    #[default]
    Safe,
    /// Pods may restart, an object is recreated, or someone's edit is undone
    Disruptive,
    /// Data or history may be lost
    Destructive,
}

/// One way to repair a finding.
#[derive(Clone, Debug)]
pub struct Remedy {
    pub kind: &'static RemedyKind,
    pub title: Prose,
    pub risk: Risk,
    pub proven: bool,
    /// What the user must see to before the commands run.
    pub beforehand: Vec<Prose>,
    /// What the user does once they have run.
    pub afterwards: Vec<Prose>,
    /// A report shares them.
    actions: Arc<Vec<Action>>,
    /// The release whose history must not have moved on.
    history: Option<History>,
}

/// What a driver adds to a remedy.
#[derive(Default)]
pub struct Wrapping {
    pub before: Vec<Action>,
    pub after: Vec<Action>,
    pub risk: Risk,
    /// What may be lost, which joins the remedy's title.
    pub warning: Option<Prose>,
    pub beforehand: Vec<Prose>,
    pub afterwards: Vec<Prose>,
    /// A controller that the live suite does not run will react to the repair.
    pub is_unproven: bool,
}

/// Why a remedy is not safe here, as whole sentences.
#[derive(Debug)]
pub enum Objection {
    /// It would do harm; this starts with "Do not".
    Harmful(Prose),
    /// It would act where the dump does not reach.
    Uncovered(Prose),
}

const NO_HELM_RUNS: &str = "Make sure that no Helm command or pipeline is still working on the release.";

impl Remedy {
    /// The risk is raised to the least that its actions carry.
    pub fn new(kind: &'static RemedyKind, risk: Risk, title: impl Into<Prose>, actions: Vec<Action>) -> Self {
        let takes_over = actions.iter().any(Action::needs_idle_helm);
        Self {
            kind,
            title: title.into(),
            risk: actions.iter().map(Action::least_risk).fold(risk, Risk::max),
            proven: kind.proven,
            beforehand: takes_over.then(|| NO_HELM_RUNS.into()).into_iter().collect(),
            afterwards: Vec::new(),
            actions: Arc::new(actions),
            history: None,
        }
    }

    pub fn then(mut self, instruction: impl Into<Prose>) -> Self {
        self.afterwards.push(instruction.into());
        self
    }

    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    /// Ties it to a release: it then stops if the history has moved on, and allows for the release's driver.
    pub fn bind(&mut self, view: &View, wrapping: Wrapping) {
        let actions = Arc::make_mut(&mut self.actions);
        actions.splice(..0, wrapping.before);
        actions.extend(wrapping.after);
        actions.shrink_to_fit();
        self.history = History::of(view, &self.actions);
        self.risk = self.actions.iter().map(Action::least_risk).fold(self.risk.max(wrapping.risk), Risk::max);
        self.title += wrapping.warning.map(|warning| prose!("; {}", warning)).unwrap_or_default();
        self.beforehand.extend(wrapping.beforehand);
        self.afterwards.extend(wrapping.afterwards);
        self.proven &= !wrapping.is_unproven && view.release.storage.format == Format::Helm3;
    }

    pub fn runs_helm(&self) -> bool {
        self.has(Phase::Helm)
    }

    pub fn rolls_back(&self) -> bool {
        self.actions
            .iter()
            .any(|action| matches!(action, Action::Helm(command) if command.verb == helm::Verb::Rollback))
    }

    /// Whether it changes Helm's records, by hand or through Helm.
    pub fn changes_history(&self) -> bool {
        self.has(Phase::Records) || self.runs_helm()
    }

    pub fn deletes_objects(&self) -> bool {
        self.has(Phase::Deletions)
    }

    fn has(&self, phase: Phase) -> bool {
        self.actions.iter().any(|action| action.phase() == phase)
    }

    /// What to paste.
    pub fn commands(&self) -> String {
        shell::pasted(self)
    }

    pub fn undo(&self) -> Option<String> {
        shell::pasted_undo(self)
    }

    pub fn is_one_line(&self) -> bool {
        shell::in_one_line(self).is_some()
    }

    /// Whether both have the same commands, whatever they say of them.
    pub fn does_the_same_as(&self, other: &Self) -> bool {
        self.actions == other.actions && self.history == other.history
    }

    /// What its commands act on.
    pub fn objects(&self) -> impl Iterator<Item = &ObjectId> {
        self.actions.iter().map(Action::object)
    }
}

impl fmt::Display for Risk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Safe => "safe",
            Self::Disruptive => "disruptive",
            Self::Destructive => "destructive",
        })
    }
}
