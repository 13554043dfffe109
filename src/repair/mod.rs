//! Repairs as data: each is a list of guarded steps, which `script` orders and writes out.

pub mod catalogue;

mod document;
pub mod helm;
pub mod objects;
pub mod records;
pub mod restore;
mod script;
mod shell;
mod target;
mod undo;

use std::fmt;

pub use catalogue::RemedyKind;
use schemars::JsonSchema;
pub use script::{Plan, Planned};
use serde::Serialize;
pub use shell::{expect, quote};
pub use target::{Kubectl, Target};
use undo::HistoryMark;
pub use undo::Undo;

use crate::release::Format;
use crate::release::View;
use crate::value::prose::Prose;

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

#[derive(Clone, Debug)]
pub struct Remedy {
    pub kind: &'static RemedyKind,
    pub title: Prose,
    pub risk: Risk,
    pub proven: bool,
    /// What the user does once the commands have run.
    pub afterwards: Vec<Prose>,
    /// That the release's history is as the dump saw it.
    history_guards: Vec<String>,
    history_mark: Option<HistoryMark>,
    pub steps: Vec<Step>,
}

/// Steps run in this order, whichever findings they come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Pause,
    Records,
    #[default]
    Objects,
    Ownership,
    Deletions,
    Helm,
    Resume,
    Reconcile,
}

#[derive(Clone, Debug, Default)]
pub struct Step {
    pub phase: Phase,
    pub title: String,
    /// What it settles. Of two steps with one subject, only the first runs.
    pub subject: String,
    /// These run before anything is changed by any step.
    pub guards: Vec<String>,
    pub backups: Vec<String>,
    pub commands: Vec<String>,
    pub undo: Vec<Undo>,
    /// A command that carries its own guard, and its undo: safe to paste without the script.
    pub alone: Option<(String, Vec<String>)>,
}

impl Remedy {
    pub fn new(kind: &'static RemedyKind, risk: Risk, title: impl Into<Prose>, steps: Vec<Step>) -> Self {
        Self {
            kind,
            title: title.into(),
            risk,
            proven: kind.proven,
            afterwards: Vec::new(),
            history_guards: Vec::new(),
            history_mark: None,
            steps,
        }
    }

    /// Makes it stop if the release's history has moved on since the dump.
    pub fn guard_history(&mut self, view: &View) {
        self.history_guards = records::history_guards(view);
        self.history_mark = records::history_mark(view).filter(|_| !self.history_guards.is_empty());
        self.proven &= view.release.storage.format == Format::Helm3;
    }

    pub fn then(mut self, instruction: impl Into<Prose>) -> Self {
        self.afterwards.push(instruction.into());
        self
    }

    /// What to paste, and how to undo it.
    pub fn commands(&self) -> (Vec<String>, Vec<String>) {
        match self.steps.as_slice() {
            [Step { alone: Some((command, undo)), .. }] => (vec![command.clone()], undo.clone()),
            _ => script::block(self),
        }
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
