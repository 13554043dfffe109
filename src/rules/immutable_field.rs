use std::collections::BTreeSet;

use super::support::advice::{RETRY, cost_of_deleting};
use super::support::reported::Reported;
use super::{Case, Check, Finding, Rule};
use crate::dump::{Lookup, Object};
use crate::kube::ObjectId;
use crate::release::Status;
use crate::release::failure::Cause;
use crate::repair::objects::Dependents;
use crate::repair::{Remedy, Risk, catalogue, objects};
use crate::value::Path;
use crate::value::prose::{Prose, listing, ours, prose};

pub const ENTRY: Rule = Rule {
    id: "immutable-field",
    fires_when: "The failed revision changes a field that cannot change, by the server's rules or a CRD's; or --force tried to.",
    explanation: "The API server refuses to change a selector, a StatefulSet's volumeClaimTemplates, a Job's template, \
        most of a claim, and a few more. It does not replace the object, and neither does helm upgrade \
        --force in Helm 3 and 4.",
    what_to_do: "Set the value back in the chart, or delete the object so that the next upgrade creates it. A \
        StatefulSet or Deployment is deleted without its pods, which keep serving. A claim, volume, CRD or \
        namespace is never deleted.",
    errors: &[
        "field is immutable",
        "is immutable after creation",
        "updates to statefulset spec",
        "may not change once set",
        "cannot change roleRef",
        "pod updates may not change",
        "can not be less than",
    ],
    caused_by: &[],
    remedies: &[&catalogue::DELETE_KEEPING_PODS, &catalogue::DELETE_FOR_RECREATION],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let named: Vec<_> = case
        .refusals()
        .filter_map(|(cause, error)| {
            if let Cause::Immutable(named) | Cause::Replaced(named) = cause {
                Some((case.resolve(named)?, error))
            } else {
                None
            }
        })
        .collect();
    let has_failed = case.attempt().is_some_and(|attempt| attempt.status == Status::Failed);
    let candidates: BTreeSet<_> =
        case.next_objects().into_iter().filter(|_| has_failed).chain(named.iter().map(|(id, _)| id.clone())).collect();
    let finding = |id: ObjectId| {
        let error = named.iter().find(|(own, _)| *own == id).map(|(_, error)| *error);
        let retry = case.replay_of(&id).filter(|_| has_failed || error.is_some());
        let fields = retry.as_ref().map(|retry| retry.immutable.clone()).unwrap_or_default();
        // Once the object is gone or matches, the error is history.
        let (lookup, gaps) = case.view.tracking(|| {
            case.replay_of(&id);
            case.view.live(&id)
        });
        let is_unchecked = (retry.is_none() || gaps.iter().any(|gap| gap.scope.object() == Some(&id)))
            && !matches!(lookup, Lookup::Absent(_));
        if let Some(error) = error.filter(|error| fields.is_empty() && was_replaced(error, &id)) {
            return Some(of_replacement(case, &id, error));
        }
        if fields.is_empty() && !(error.is_some() && is_unchecked) {
            return None;
        }
        let what = if fields.is_empty() { "a field".into() } else { listing(&fields) };
        let summary = prose!("The chart changes {} of {}, which the API server does not allow", what, id);
        let mut finding = case.refusal(summary, error).about(&id).inferred_if(error.is_none() || fields.is_empty());
        if let Lookup::Found(live) = lookup {
            for field in &fields {
                finding = finding.cite(live.object.place_of(field), prose!("the live {}", field));
            }
            finding = finding.remedy(deletion(case, &live.object, &fields));
        }
        finding = advice(finding, &id);
        if case.view.client.major() > 2 {
            finding = finding.do_not("Do not use --force or --force-replace: a replace is refused in the same way.");
        }
        Some(finding)
    };
    candidates.into_iter().filter_map(finding).collect()
}

fn was_replaced(error: &Reported, id: &ObjectId) -> bool {
    error.causes.iter().any(|cause| matches!(cause, Cause::Replaced(named) if named.name == id.name))
}

/// The chart changes nothing that is fixed, so the flag alone is at fault.
fn of_replacement(case: &Case, id: &ObjectId, error: &Reported) -> Finding {
    case.refusal(prose!("--force tried to replace {}, which would clear fields that cannot change", id), Some(error))
        .about(id)
        .detail("A replace sends the object as the chart states it, without what the server has filled in since.")
        .advise("Run the upgrade again without --force or --force-replace.")
        .do_not(prose!("Do not delete {} to get past this: nothing is wrong with it.", id))
}

pub(super) fn advice(finding: Finding, id: &ObjectId) -> Finding {
    match id.kind.holds_data() {
        true => finding
            .advise("Set the value back in the chart. If it must change, create a new object under another name and move the data.")
            .do_not(prose!("Do not delete {} to get past this: its data goes with it.", id)),
        false => finding.advise("If the change was not meant, set the value back in the chart instead."),
    }
}

pub(super) fn deletion(case: &Case, object: &Object, fields: &[Path]) -> Option<Remedy> {
    let id = Some(&object.id).filter(|id| !id.kind.holds_data())?;
    let changes_selector = fields.iter().any(|field| field.is_under("spec.selector"));
    let owned = case.dump.owned_by(object);
    let remedy = |kind, risk, title: Prose, dependents| {
        Remedy::new(kind, risk, title, vec![objects::delete(case.view.cluster, object, dependents)]).then(RETRY)
    };
    let keeping_pods = || {
        remedy(
            &catalogue::DELETE_KEEPING_PODS,
            Risk::Disruptive,
            prose!("Delete {} but not its pods, which keep serving until the next upgrade creates it again", id),
            Dependents::Keep,
        )
    };
    let remedy = match &*id.kind.name {
        "StatefulSet" if !changes_selector => {
            keeping_pods().then("Existing claims keep their size and class; the new template applies only to new ones.")
        }
        // The new Deployment adopts a ReplicaSet that its selector still matches, and that one may be the serving one.
        "Deployment" => {
            let sets =
                if owned.is_empty() { "the old ReplicaSets".into() } else { listing(owned.iter().map(|set| &set.id)) };
            keeping_pods().then(prose!("Once the new pods are ready, delete whichever of {} still has no ownerReferences; one that the new Deployment adopted must stay.", sets))
        }
        _ => {
            let (risk, effect) = cost_of_deleting(object);
            remedy(
                &catalogue::DELETE_FOR_RECREATION,
                risk,
                prose!("Delete {}, so that the next upgrade creates it again; {}", id, ours(effect)),
                Dependents::Delete,
            )
        }
    };
    Some(remedy)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn scene(kind: &str, api: &str, spec: fn(&str) -> String, next: &str) -> Scene {
        let object =
            |value: &str| format!("{{apiVersion: {api}, kind: {kind}, metadata: {{name: db}}, spec: {}}}", spec(value));
        Scene::default().revision("deployed", &object("2Gi")).failed_with(&object(next), "boom").object(&object("2Gi"))
    }

    fn stateful_set(next: &str) -> Scene {
        scene(
            "StatefulSet",
            "apps/v1",
            |size| format!("{{volumeClaimTemplates: [{{spec: {{resources: {{requests: {{storage: {size}}}}}}}}}]}}"),
            next,
        )
    }

    #[test]
    fn a_stateful_set_goes_without_its_pods_and_a_claim_never_goes() {
        assert!(stateful_set("3Gi").the_finding(&ENTRY).best_commands().contains("/statefulsets/db Orphan"));
        let shrinking = scene(
            "PersistentVolumeClaim",
            "v1",
            |size| format!("{{resources: {{requests: {{storage: {size}}}}}}}"),
            "1Gi",
        );
        assert!(shrinking.the_finding(&ENTRY).remedies.is_empty());
    }

    #[test]
    fn a_refused_replace_blames_the_flag_and_spares_the_object() {
        let claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: db}}";
        let error = "failed to replace object: PersistentVolumeClaim \"db\" is invalid: spec: Forbidden: spec is immutable after creation";
        let finding =
            Scene::default().revision("deployed", claim).failed_with(claim, error).object(claim).the_finding(&ENTRY);
        assert!(finding.summary.starts_with("--force tried") && finding.remedies.is_empty());
    }

    #[test]
    fn another_spelling_is_no_change() {
        stateful_set("2048Mi").assert_silent(&ENTRY);
    }
}
