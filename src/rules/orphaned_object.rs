use std::sync::Arc;

use super::{Case, Check, Finding, Rule, Severity};
use crate::drivers;
use crate::dump::Object;
use crate::kube::managed::Actor;
use crate::release::{POLICY_ANNOTATION, claim_of};
use crate::value::prose::{count, listing, prose};

pub const ENTRY: Rule = Rule {
    id: "orphaned-object",
    fires_when: "An object with no owner reference claims a release whose records are gone, or that lists it in no \
        revision from the deployed one onward.",
    explanation: "Helm will never update or delete such an object. It is left when records are deleted, when a failed \
        revision created it and the next one omits it, or by the resource policy \"keep\". What Argo CD or \
        Pulumi rendered has no records by design, and is not reported.",
    what_to_do: "If the records are gone, helm upgrade --install with the same name adopts the objects. Otherwise add \
        the object to the chart, or delete it once sure that nothing uses it.",
    errors: &[],
    caused_by: &[],
    remedies: &[],
    check: Check::Release(check),
};

/// Controllers copy a parent's annotations to these, without an owner reference.
const COPIES: &[&str] = &["Endpoints", "EndpointSlice", "ControllerRevision", "ReplicaSet", "Lease"];

fn check(case: &Case) -> Vec<Finding> {
    let cluster = case.view.cluster;
    let is_candidate = |object: &&Arc<Object>| {
        let on_purpose = !object.mark("helm.sh/hook").is_empty() || object.mark(POLICY_ANNOTATION) == "keep";
        claim_of(object).is_some()
            && !object.terminating
            && !on_purpose
            && !object.id.kind.is_one_of(COPIES)
            && !drivers::needs_no_records(object)
            && !object.has_masked_marks
    };
    let mut orphans: Vec<_> = cluster.claimed_by(case.release).iter().filter(is_candidate).collect();
    // A mask may hide what would have excused it.
    for object in cluster.claimed_by(case.release).iter().filter(|object| object.has_masked_marks) {
        case.view.live(&object.id);
    }
    if orphans.is_empty() || case.release.open_history.is_some() {
        return Vec::new();
    }
    let mut finding = if case.release.revisions.is_empty() && cluster.absence_of_records(case.release).is_ok() {
        Finding::new(Severity::Warning, prose!("The release's records are gone, but {} still have its labels and annotations", count(orphans.len(), "object")))
            // No dump can rule out the SQL driver.
.inferred_if(true)
            .detail("Helm lists no such release. Its records were deleted, or are kept in another namespace or by another driver.")
            .advise("Restore the records from a backup, or run helm upgrade --install with the same name, namespace and values, which adopts the objects.")
            .do_not("Do not delete the objects to start afresh: they are the running application.")
    } else if case.release.has_records() {
        let from = case.view.base().map_or(u32::MAX, |base| base.number);
        for revision in case.release.revisions.iter().filter(|revision| revision.number >= from) {
            if orphans.is_empty() {
                break;
            }
            let Some(manifest) = case.view.manifest(revision).ok().filter(|manifest| manifest.unreadable.is_empty())
            else {
                return Vec::new();
            };
            orphans.retain(|object| manifest.get(&object.id).is_none());
        }
        // An operator that copies annotations makes objects that Helm never wrote.
        orphans.retain(|object| {
            object.managers.is_empty() || object.managers.iter().any(|manager| Actor::of(manager) != Actor::Controller)
        });
        let finding = Finding::new(
            Severity::Warning,
            prose!(
                "The release no longer lists {}, which Helm will never update or delete",
                listing(orphans.iter().map(|object| &object.id))
            ),
        )
        .advise("Add it to the chart, or delete it once sure that nothing uses it.");
        if orphans.iter().any(|object| object.id.kind.holds_data()) {
            finding.do_not("Do not delete a claim, CRD or namespace among them before its data is safe.")
        } else {
            finding
        }
    } else {
        return Vec::new();
    };
    if orphans.is_empty() {
        return Vec::new();
    }
    for object in orphans.iter().take(5) {
        finding = finding.cite(object.place(), prose!("{} names the release", object.id));
    }
    vec![finding.involving(orphans.iter().map(|object| &object.id))]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::{OWNED, SETTINGS, Scene};

    #[test]
    fn objects_are_orphans_when_records_are_gone_or_no_longer_list_them() {
        for scene in [Scene::default().revision_of("blog", "deployed", ""), Scene::history(&["deployed"])] {
            assert_eq!(scene.object(SETTINGS).with("metadata", OWNED).the_finding(&ENTRY).objects[0].name, "settings");
        }
    }

    #[test]
    fn uncollected_records_or_a_failed_revisions_object_make_no_orphan() {
        for scene in [Scene::default(), Scene::history(&["deployed"]).failed_with(SETTINGS, "boom")] {
            scene.object(SETTINGS).with("metadata", OWNED).assert_silent(&ENTRY);
        }
    }
}
