//! Operators built on the Operator SDK's Helm support.
//!
//! - Recognised by a record that a custom resource controls, which also owns the release's objects.
//! - Applies client-side as `helm-operator`, and puts every stated field back on each reconcile. It ignores nothing.
//! - Deletes every record that is not deployed, and upgrades over a rollback. It has no pause, so no repair of the
//!   history is safe.

use std::collections::HashSet;

use super::{Driven, Driver, note};
use crate::dump::{Dump, Object};
use crate::kube::Kind;
use crate::release::{ApplyPolicy, Claim, claim_of};
use crate::repair::{Objection, Remedy, Wrapping};
use crate::value::Select;
use crate::value::prose::Prose;

pub(super) struct OperatorSdk;

const MANAGER: &str = "helm-operator";
const NEXT_MOVE: &str = "On each reconcile the operator deletes every record that is not deployed, and upgrades to what \
    its custom resource states. So see that the operator runs, read its log, and make any change in that resource.";

static OWNERS: Select = Select::pick(&[("metadata", Select::pick(&[("ownerReferences", Select::All)]))]);

/// Other programs own records too. Where managedFields show who wrote the owner's objects, it must be this one.
fn may_have_written(owned: &[&Object]) -> bool {
    let mut managers = owned.iter().flat_map(|object| &object.managers).peekable();
    managers.peek().is_none() || managers.any(|manager| manager == MANAGER)
}

impl Driver for OperatorSdk {
    fn name(&self) -> &'static str {
        "Operator SDK"
    }

    fn claims(&self, dump: &Dump) -> Vec<Claim> {
        let (mut claims, mut seen) = (Vec::new(), HashSet::new());
        for record in dump.of_kind("", "Secret").iter().filter(|object| !object.owners.is_empty() && object.is_record())
        {
            let (namespace, name) = (&*record.id.namespace, record.mark("name"));
            if !seen.insert((namespace, name)) {
                continue;
            }
            let head = record.read(&OWNERS);
            let owners = head.dig("metadata.ownerReferences").items();
            let Some(owner) = owners.iter().find(|owner| owner["controller"].is_true()) else { continue };
            let kind = Kind::of(owner["apiVersion"].str(), owner["kind"].str());
            let owned = dump.owned_by_uid(owner["uid"].str()).iter().map(|object| &**object);
            let owned: Vec<_> = owned.filter(|object| claim_of(object) == Some((namespace, name))).collect();
            if !kind.is_builtin() && may_have_written(&owned) {
                let object = dump.get(&kind.named(namespace, owner["name"].str())).cloned();
                claims.push(Claim { object, ..Claim::new(self.name(), namespace, name, ApplyPolicy::named(MANAGER)) });
            }
        }
        claims
    }

    fn next_move(&self, _driven: &Driven) -> Option<Prose> {
        Some(NEXT_MOVE.into())
    }

    fn wrap(&self, remedy: &Remedy, _driven: &Driven) -> Result<Wrapping, Objection> {
        if remedy.changes_history() {
            return Err(Objection::Harmful(
                "Do not edit the records, roll back or uninstall while the operator runs: it deletes every record that \
                 is not deployed and upgrades again. Change its custom resource instead, or scale the operator to zero \
                 before you work on the release by hand."
                    .into(),
            ));
        }
        if !remedy.deletes_objects() {
            return Ok(Wrapping::default());
        }
        Ok(Wrapping { is_unproven: true, ..note("The operator creates it again by itself, on its next reconcile.") })
    }
}
