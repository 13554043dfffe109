//! What an upgrade, a rollback or an uninstall would do. It returns typed blockers, and knows no rule.

mod blame;
mod blocker;
mod chart_range;
mod client_side;
mod hooks;
mod losses;
mod objects;
mod operation;
mod server_side;
mod stored;
mod take_over;
mod update;

use std::fmt;

pub use blame::Blame;
pub use blocker::{Blocker, Caution};
pub use client_side::merge;
pub use hooks::leftover_blocks;
pub use losses::Loss;
pub use operation::{predict, predict_with};

pub use server_side::Conflict;
pub use update::{Fate, Update, update};

use crate::dump::{Complete, Dump, Gap, GapCause, Gaps, Need, Scope};
use crate::kube::ObjectId;
use crate::release::{Manifest, Revision, View};
use crate::value::Value;
use crate::value::prose::{Prose, ToProse, called, prose};

#[derive(Clone, Copy)]
pub enum Operation<'a> {
    /// `helm upgrade --install` to this rendered chart.
    Upgrade(&'a Manifest),
    Rollback(u32),
    Uninstall,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// Helm 2: the live object plays no part.
    TwoWay,
    /// Helm 3, and Helm 4 for a release that Helm 3 made. Two-way for custom resources.
    ThreeWay,
    ServerSide,
}

/// What an operation makes of one object.
#[derive(Clone, Debug)]
pub struct Effect {
    pub object: ObjectId,
    /// Null for an object that is created.
    pub before: Value,
    /// Null for an object that is deleted.
    pub after: Value,
}

/// That of Helm's checks and the API server's, not whether new pods get ready.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Succeeds(Complete),
    Fails,
    Unknown(Vec<Gap>),
}

/// What one operation would do.
#[derive(Debug)]
pub struct Prediction {
    pub method: Method,
    /// The revision that Helm starts from.
    pub base: Option<u32>,
    /// In the order in which Helm meets them.
    pub blockers: Vec<Blocker>,
    /// In all that the prediction consulted.
    gaps: Gaps,
    /// What happens once nothing blocks it.
    pub effects: Vec<Effect>,
    pub losses: Vec<Loss>,
    pub cautions: Vec<Caution>,
    /// Left in place by `helm.sh/resource-policy`.
    pub kept: Vec<ObjectId>,
    /// Claims, volumes, definitions and namespaces that go, directly or with their owner.
    pub data_lost: Vec<ObjectId>,
    /// Each event and hook, in the order of running.
    pub hooks: Vec<(String, ObjectId)>,
}

impl Method {
    /// `follows` is the revision whose method Helm 4 keeps; None for an install.
    pub fn of(view: &View, follows: Option<&Revision>) -> Self {
        match view.client.major() {
            2 => Self::TwoWay,
            4.. if follows.is_none_or(|revision| view.client.applies_server_side(revision)) => Self::ServerSide,
            _ => Self::ThreeWay,
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TwoWay => "two-way patch",
            Self::ThreeWay => "three-way merge",
            Self::ServerSide => "server-side apply",
        })
    }
}

impl Effect {
    /// Whether its pods are replaced.
    pub fn restarts(&self) -> bool {
        let rolls = self.after.dig("spec.updateStrategy.type").str() != "OnDelete";
        let is_update = !self.before.is_null() && !self.after.is_null();
        self.object.kind.is_workload()
            && is_update
            && rolls
            && self.before.dig("spec.template") != self.after.dig("spec.template")
    }
}

impl Prediction {
    pub fn outcome(&self) -> Outcome {
        if !self.blockers.is_empty() {
            return Outcome::Fails;
        }
        self.gaps.complete(Need::Succeeds).map_or_else(Outcome::Unknown, Outcome::Succeeds)
    }

    /// What the dump would need to hold for the outcome to be certain.
    pub fn missing(&self, dump: &Dump) -> Vec<Prose> {
        missing(self.gaps(), dump)
    }

    pub fn gaps(&self) -> impl Iterator<Item = &Gap> {
        self.gaps.iter()
    }
}

/// What the dump would need to hold to close these gaps.
pub fn missing<'g>(gaps: impl Iterator<Item = &'g Gap>, dump: &Dump) -> Vec<Prose> {
    let mut missing = Vec::new();
    for gap in gaps {
        let phrase = match (&gap.scope, gap.cause) {
            (Scope::Object(id), GapCause::NotCollected) if id.namespace.is_empty() => {
                prose!("the {}", called(dump.plural(&id.kind)))
            }
            (Scope::Object(id), GapCause::NotCollected) => {
                prose!("the {} in {}", called(dump.plural(&id.kind)), called(&id.namespace))
            }
            (scope, GapCause::NotCollected) => scope.to_prose(),
            (scope, GapCause::Masked) => prose!("an unmasked copy of {}", scope),
            (scope, GapCause::Unreadable) => prose!("a readable copy of {}", scope),
        };
        if !missing.contains(&phrase) {
            missing.push(phrase);
        }
    }
    missing
}

#[cfg(test)]
mod tests;
