//! How an object is deleted so that an upgrade or a sync can create it again, and what that costs.

use crate::dump::{Dump, Object};
use crate::repair::objects::Dependents;
use crate::repair::{RemedyKind, Risk, catalogue};
use crate::value::Value;
use crate::value::prose::{Prose, listing, prose};

/// The least harmful deletion that gets an object past an immutable field.
pub struct Way {
    pub dependents: Dependents,
    pub risk: Risk,
    /// What follows until the object is back, as a clause.
    pub effect: &'static str,
    pub afterwards: Option<Prose>,
}

impl Way {
    /// `changes_selector` is None where the dump does not show which field changes.
    pub fn of(dump: &Dump, object: &Object, changes_selector: Option<bool>) -> Self {
        let kind = &object.id.kind;
        let afterwards = match changes_selector {
            _ if kind.is("Deployment") => after_a_deployment(dump, object),
            Some(false) if kind.is("StatefulSet") => {
                "Existing claims keep their size and class; the new template applies only to new ones.".into()
            }
            None if kind.is("StatefulSet") => {
                "Existing claims keep their size and class. If the chart changed the StatefulSet's selector, the new one \
                 does not adopt the old pods: delete those, one at a time."
                    .into()
            }
            _ => {
                let (risk, effect) = cost_of_deleting(object);
                return Self { dependents: Dependents::Delete, risk, effect, afterwards: None };
            }
        };
        let effect = "its pods stay and keep serving";
        Self { dependents: Dependents::Keep, risk: Risk::Disruptive, effect, afterwards: Some(afterwards) }
    }

    pub fn remedy_kind(&self) -> &'static RemedyKind {
        match self.dependents {
            Dependents::Keep => &catalogue::DELETE_KEEPING_PODS,
            Dependents::Delete => &catalogue::DELETE_FOR_RECREATION,
        }
    }
}

/// The new Deployment adopts a ReplicaSet that its selector still matches, and that one may be the serving one.
fn after_a_deployment(dump: &Dump, deployment: &Object) -> Prose {
    let sets = match dump.owned_by(deployment) {
        [] => "the old ReplicaSets".into(),
        owned => listing(owned.iter().map(|set| &set.id)),
    };
    prose!(
        "Once the new pods are ready, delete whichever of {} still has no ownerReferences; one that the new Deployment adopted must stay.",
        sets
    )
}

/// What it costs to delete an object, with all that it owns, until it is created again.
pub fn cost_of_deleting(object: &Object) -> (Risk, &'static str) {
    let policy = object.body().dig("spec.persistentVolumeClaimRetentionPolicy").clone();
    match &*object.id.kind.name {
        _ if !object.id.kind.is_builtin() => (Risk::Destructive, "whatever its controller keeps for it may go with it"),
        _ if policy["whenDeleted"].str() == "Delete" || policy.any(&Value::is_masked) => {
            (Risk::Destructive, "its claims and their data go with it, by its retention policy")
        }
        "StatefulSet" | "DaemonSet" | "ReplicaSet" | "Pod" => (Risk::Disruptive, "its pods are down until then"),
        "Job" => (Risk::Disruptive, "it then runs again"),
        "Service" => (Risk::Disruptive, "it is unreachable until then, and gets new addresses"),
        "Secret" | "ConfigMap" => {
            (Risk::Destructive, "whatever it holds that the chart does not state is then only in the backup")
        }
        _ => (Risk::Disruptive, "what relies on it fails until then"),
    }
}
