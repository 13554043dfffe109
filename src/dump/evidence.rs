//! Ignorance as a value. A lookup finds a thing, shows it absent, or gives the gap that hides it; and a
//! conclusion such as "healthy" needs a `Complete`, which only gaps that do not bear on it can give.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::Place;
use crate::kube::ObjectId;
use crate::value::Path;
use crate::value::prose::{Prose, ToProse, called, ours, prose};

/// It has no default and no conversion to `Option`, so a caller must say what unread means to it.
#[derive(Clone, Debug)]
pub enum Lookup<T> {
    Found(T),
    Absent(Absence),
    Unread(Gap),
}

/// Evidence that something was not in the cluster. Only the dump's coverage makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Absence {
    pub(super) inferred: bool,
}

/// Something that the dump does not show, and why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub scope: Scope,
    pub cause: GapCause,
    /// Where the mask or the damage is.
    pub place: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum GapCause {
    NotCollected,
    /// Another tool hid it.
    Masked,
    /// It may be in the dump, in text that is damaged or past a limit.
    Unreadable,
}

/// What a gap hides. Those without an object belong to the release that was being read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// Which revision is the newest, or in what state it is.
    History,
    /// The revisions before those that were seen.
    EarlierRevisions,
    Revision(u32, Part),
    /// Every object that the manifest lists.
    AllObjects,
    /// An object that belongs to the release or drives it, of which only the kind may be known.
    UnnamedObject(String),
    Object(ObjectId),
    /// The status of a workload's present generation.
    Status(ObjectId),
    Field(ObjectId, Path),
    ManagedFields,
    ServerVersion,
    /// Whether a webhook is called for an object.
    Admission(String, ObjectId),
}

/// A part of one revision.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Record,
    Manifest,
    /// The document that has this line of the manifest.
    Document(usize),
    Hooks,
    Hook(String),
    Values,
    ChartValues,
}

/// The gaps that some piece of work met.
#[derive(Clone, Debug, Default)]
pub struct Gaps(BTreeSet<Gap>);

/// A conclusion, by the evidence that it needs.
#[derive(Clone, Copy)]
pub enum Need<'a> {
    /// Nothing of the release is unreadable or masked, and its newest state, the manifest of this base
    /// revision and its workloads' statuses were read. Few dumps hold every kind, so other gaps may remain.
    Healthy { base: Option<u32> },
    /// No gap on a finding's objects: on these paths or, without any, anywhere in them.
    Resolved { objects: &'a [ObjectId], paths: &'a [Path] },
    /// No gap at all in what a prediction consulted.
    Succeeds,
}

/// Proof that no gap bears on a conclusion. Only `Gaps::complete` makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Complete(());

impl Absence {
    /// Whether it rests only on what else the dump holds, rather than on a list that was taken in full.
    pub fn is_inferred(self) -> bool {
        self.inferred
    }
}

impl Gap {
    pub fn not_collected(scope: Scope) -> Self {
        Self { scope, cause: GapCause::NotCollected, place: None }
    }

    pub fn masked(scope: Scope, place: Place) -> Self {
        Self { scope, cause: GapCause::Masked, place: Some(place) }
    }

    pub fn unreadable(scope: Scope, place: Place) -> Self {
        Self { scope, cause: GapCause::Unreadable, place: Some(place) }
    }

    /// Such as "Service/web was not collected".
    pub fn sentence(&self) -> Prose {
        let verb = ours(if self.scope.is_plural() { "were" } else { "was" });
        match (&self.scope, self.cause) {
            (Scope::History, GapCause::Unreadable) => "a newer record may be in what could not be read".into(),
            (scope, GapCause::NotCollected) => prose!("{} {} not collected", scope, verb),
            (scope, GapCause::Masked) => prose!("{} {} masked", scope, verb),
            (scope, GapCause::Unreadable) => prose!("{} could not be read", scope),
        }
    }
}

impl Scope {
    pub fn object(&self) -> Option<&ObjectId> {
        match self {
            Self::Object(id) | Self::Status(id) | Self::Field(id, _) | Self::Admission(_, id) => Some(id),
            _ => None,
        }
    }

    fn is_plural(&self) -> bool {
        matches!(
            self,
            Self::History
                | Self::EarlierRevisions
                | Self::AllObjects
                | Self::ManagedFields
                | Self::Revision(_, Part::Hooks | Part::Values | Part::ChartValues)
        )
    }
}

impl ToProse for Scope {
    fn to_prose(&self) -> Prose {
        match self {
            Self::History => prose!("the release's newest records"),
            Self::EarlierRevisions => prose!("the earlier revisions"),
            Self::Revision(0, part) => prose!("{} of the saved output", part),
            Self::Revision(number, part) => prose!("{} of revision {}", part, number),
            Self::AllObjects => prose!("the release's objects"),
            Self::UnnamedObject(kind) if kind.is_empty() => prose!("an object that may be the release's"),
            Self::UnnamedObject(kind) => prose!("a {} that may be the release's", called(kind)),
            Self::Object(id) => prose!("{}", id),
            Self::Status(id) => prose!("the present status of {}", id),
            Self::Field(id, path) => prose!("{} of {}", path, id),
            Self::ManagedFields => prose!("managedFields (kubectl get --show-managed-fields)"),
            Self::ServerVersion => prose!("the server's version (--kube-version)"),
            Self::Admission(name, id) => {
                prose!("whether the webhook {}, which has no backend, applies to {}", called(name), id)
            }
        }
    }
}

impl ToProse for Part {
    fn to_prose(&self) -> Prose {
        match self {
            Self::Record => prose!("the record"),
            Self::Manifest => prose!("the manifest"),
            Self::Document(line) => prose!("the document at line {} in the manifest", line),
            Self::Hooks => prose!("the hooks"),
            Self::Hook(name) => prose!("the hook {}", called(name)),
            Self::Values => prose!("the values"),
            Self::ChartValues => prose!("the chart's values"),
        }
    }
}

impl Need<'_> {
    pub fn is_hindered_by(self, gap: &Gap) -> bool {
        match (self, &gap.scope) {
            (Self::Succeeds, _) => true,
            (Self::Healthy { .. }, _) if gap.cause == GapCause::Unreadable => true,
            (Self::Healthy { .. }, Scope::History | Scope::AllObjects | Scope::Status(_)) => true,
            (Self::Healthy { base }, Scope::Revision(number, Part::Manifest)) if Some(*number) == base => true,
            (Self::Healthy { .. }, Scope::Object(id)) if id.kind.is_workload() => true,
            (Self::Healthy { .. }, _) => gap.cause == GapCause::Masked,
            (Self::Resolved { objects, paths }, Scope::Field(id, hidden)) => {
                objects.contains(id) && (paths.is_empty() || paths.iter().any(|path| path.overlaps(hidden)))
            }
            (Self::Resolved { objects, paths }, Scope::Status(id)) => objects.contains(id) && paths.is_empty(),
            (Self::Resolved { objects, .. }, Scope::Object(id) | Scope::Admission(_, id)) => objects.contains(id),
            // The caller passes only those of the release's own gaps on which the finding rests.
            (Self::Resolved { .. }, _) => true,
        }
    }
}

impl Gaps {
    pub fn add(&mut self, gap: Gap) {
        self.0.insert(gap);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Gap> {
        self.0.iter()
    }

    /// The proof, or the gaps that stand in its way, of which there is at least one.
    pub fn complete(&self, need: Need) -> Result<Complete, Vec<Gap>> {
        let hindering: Vec<_> = self.iter().filter(|gap| need.is_hindered_by(gap)).cloned().collect();
        if hindering.is_empty() { Ok(Complete(())) } else { Err(hindering) }
    }
}

impl Extend<Gap> for Gaps {
    fn extend<I: IntoIterator<Item = Gap>>(&mut self, gaps: I) {
        self.0.extend(gaps);
    }
}
