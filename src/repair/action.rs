//! The writes that a repair can make. What follows from one is a match without a wildcard, so that a new kind of
//! action cannot be added without deciding each.

use super::Risk;
use super::helm::{HelmCommand, Verb};
use super::objects::{Deletion, Dependents};
use super::patch::Patch;
use super::records::{Idle, RecordEdit};
use super::restore::Creation;
use super::target::Target;
use crate::kube::ObjectId;
use crate::release::Status;
use crate::value::{Text, Value};

/// One write to one object, or one run of Helm. The modules beside this one make them.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Sets or removes fields.
    Patch(Patch),
    /// Sets a record's labels, once Helm is known to be idle if that matters.
    Relabel(Patch, Option<Idle>),
    /// Takes fields out of managedFields entries; their values stay.
    Disown(Patch),
    /// Gives the fields that a patch has just written to a server-side applier, or to no one.
    HandOver {
        target: Target,
        heir: Option<Text>,
    },
    /// Stops a controller from acting. `resume` is the merge patch with which a person can end that.
    Pause {
        patch: Patch,
        resume: Value,
    },
    /// Puts back what the same script's `Pause` of this object changed.
    EndPause(Target),
    /// Ends a pause that the dump saw.
    Wake(Patch),
    /// Asks a controller to act, which cannot be taken back.
    Request(Patch),
    Create(Creation),
    Delete(Deletion),
    /// Changes the payload of a Helm 3 or 4 record.
    EditRecord(RecordEdit),
    Helm(HelmCommand),
}

/// Actions run in this order, whichever findings they come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Pause,
    Records,
    /// Before any patch, which would move the claims that the dump saw.
    Ownership,
    Objects,
    Deletions,
    Helm,
    Resume,
    Requests,
}

/// How an action is taken back.
pub(super) enum Undo<'a> {
    /// Its fields are set as they were, under this field manager.
    Unpatch(&'a str),
    Uncreate(Dependents),
    Undelete,
    RollForward(&'a HelmCommand),
    /// Undoing the patch before it takes those fields over again.
    Needless,
    Impossible,
}

/// The field managers of writes that are made in no other program's name. To Helm and Flux they are a person's.
pub(super) const REPAIR_MANAGER: &str = "kubectl-repair";
const UNDO_MANAGER: &str = "kubectl-undo";

impl Action {
    pub(super) fn target(&self) -> &Target {
        match self {
            Self::Patch(patch)
            | Self::Relabel(patch, _)
            | Self::Disown(patch)
            | Self::Pause { patch, .. }
            | Self::Wake(patch)
            | Self::Request(patch) => &patch.target,
            Self::HandOver { target, .. } | Self::EndPause(target) => target,
            Self::Create(creation) => &creation.target,
            Self::Delete(deletion) => &deletion.target,
            Self::EditRecord(edit) => &edit.target,
            Self::Helm(command) => &command.record,
        }
    }

    pub(super) fn patch(&self) -> Option<&Patch> {
        match self {
            Self::Patch(patch)
            | Self::Relabel(patch, _)
            | Self::Disown(patch)
            | Self::Pause { patch, .. }
            | Self::Wake(patch)
            | Self::Request(patch) => Some(patch),
            Self::HandOver { .. }
            | Self::EndPause(_)
            | Self::Create(_)
            | Self::Delete(_)
            | Self::EditRecord(_)
            | Self::Helm(_) => None,
        }
    }

    /// The object that it writes; for Helm, the release's newest record.
    pub fn object(&self) -> &ObjectId {
        &self.target().id
    }

    /// The status that it gives to a record.
    pub fn new_status(&self) -> Option<Status> {
        let Self::EditRecord(edit) = self else { return None };
        edit.status.as_ref().map(|change| change.to)
    }

    /// The action that ends this pause.
    pub fn ending(&self) -> Self {
        Self::EndPause(self.target().clone())
    }

    /// Whether it takes over from a Helm that may still be running.
    pub(super) fn needs_idle_helm(&self) -> bool {
        match self {
            Self::Relabel(_, idle) => idle.is_some(),
            Self::EditRecord(edit) => edit.status.as_ref().is_some_and(|change| change.idle.is_some()),
            Self::Helm(command) => command.idle.is_some(),
            _ => false,
        }
    }

    pub(super) fn title(&self) -> String {
        match self {
            Self::Patch(patch)
            | Self::Relabel(patch, _)
            | Self::Disown(patch)
            | Self::Pause { patch, .. }
            | Self::Wake(patch)
            | Self::Request(patch) => patch.title.clone(),
            Self::HandOver { target, heir: Some(heir) } => {
                format!("Record {heir} as the owner of the restored fields of {}", target.id.in_full())
            }
            Self::HandOver { target, heir: None } => {
                format!("Give up this repair's claim on the restored fields of {}", target.id.in_full())
            }
            Self::EndPause(target) => format!("Resume {}", target.id.in_full()),
            Self::Create(creation) => creation.title(),
            Self::Delete(deletion) => deletion.title(),
            Self::EditRecord(edit) => edit.title(),
            Self::Helm(command) => command.title.clone(),
        }
    }

    pub(super) fn phase(&self) -> Phase {
        match self {
            Self::Pause { .. } => Phase::Pause,
            Self::Relabel(..) | Self::EditRecord(_) => Phase::Records,
            Self::Delete(deletion) if deletion.is_record => Phase::Records,
            Self::Disown(_) => Phase::Ownership,
            Self::Patch(patch) if patch.ends_object => Phase::Deletions,
            Self::Patch(_) | Self::HandOver { .. } | Self::Create(_) => Phase::Objects,
            Self::Delete(_) => Phase::Deletions,
            Self::Helm(_) => Phase::Helm,
            Self::EndPause(_) | Self::Wake(_) => Phase::Resume,
            Self::Request(_) => Phase::Requests,
        }
    }

    pub(super) fn least_risk(&self) -> Risk {
        match self {
            Self::Patch(patch) if patch.ends_object => Risk::Destructive,
            Self::Patch(patch) if patch.restores || patch.restarts_pods() => Risk::Disruptive,
            Self::Patch(_) | Self::Relabel(..) | Self::Disown(_) | Self::HandOver { .. } | Self::EditRecord(_) => {
                Risk::Safe
            }
            // What a controller does next is its driver's to rate.
            Self::Pause { .. } | Self::EndPause(_) | Self::Request(_) => Risk::Safe,
            Self::Wake(_) | Self::Create(_) => Risk::Disruptive,
            Self::Delete(deletion) if deletion.is_record || deletion.target.id.kind.holds_data() => Risk::Destructive,
            Self::Delete(deletion) if deletion.target.id.kind.is("Job") && deletion.dependents == Dependents::Keep => {
                Risk::Safe
            }
            Self::Delete(_) => Risk::Disruptive,
            Self::Helm(command) if command.verb == Verb::Uninstall => Risk::Destructive,
            Self::Helm(_) => Risk::Disruptive,
        }
    }

    pub(super) fn undo(&self) -> Undo<'_> {
        match self {
            Self::Patch(patch) if patch.ends_object => Undo::Impossible,
            // An edit that is put back must not pass for Helm's own value.
            Self::Patch(patch) if patch.restores => Undo::Unpatch(UNDO_MANAGER),
            Self::Patch(patch) | Self::Pause { patch, .. } | Self::Wake(patch) if patch.manager != REPAIR_MANAGER => {
                Undo::Unpatch(&patch.manager)
            }
            Self::Patch(_)
            | Self::Pause { .. }
            | Self::EndPause(_)
            | Self::Wake(_)
            | Self::Relabel(..)
            | Self::Disown(_)
            | Self::EditRecord(_) => Undo::Unpatch(UNDO_MANAGER),
            Self::HandOver { .. } => Undo::Needless,
            Self::Request(_) => Undo::Impossible,
            Self::Create(creation) => creation.undone_with.map_or(Undo::Impossible, Undo::Uncreate),
            // A Job or a Pod would run again, and a claim come back without its data.
            Self::Delete(Deletion { target, .. })
                if target.id.kind.is_one_of(&["Job", "Pod"]) || target.id.kind.holds_data() =>
            {
                Undo::Impossible
            }
            Self::Delete(_) => Undo::Undelete,
            Self::Helm(command) if command.way_back.is_some() => Undo::RollForward(command),
            Self::Helm(_) => Undo::Impossible,
        }
    }
}
