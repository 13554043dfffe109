use std::collections::BTreeMap;

use super::support::advice::RETRY;
use super::support::deletion::Way;
use super::support::reported::Reported;
use super::{Case, Check, Finding, Rule};
use crate::dump::{Lookup, Object};
use crate::kube::ObjectId;
use crate::release::Status;
use crate::release::failure::Cause;
use crate::repair::objects::Dependents;
use crate::repair::{Remedy, catalogue, objects};
use crate::value::Path;
use crate::value::prose::{listing, ours, prose};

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
    let mut candidates = BTreeMap::new();
    for (cause, error) in case.refusals() {
        if let Cause::Immutable(named) | Cause::Replaced(named) = cause
            && let Some(id) = case.resolve(named)
        {
            candidates.entry(id).or_insert(Some(error));
        }
    }
    let has_failed = case.attempt().is_some_and(|attempt| attempt.status == Status::Failed);
    for id in case.next_objects().into_iter().filter(|_| has_failed) {
        candidates.entry(id).or_insert(None);
    }
    candidates.iter().filter_map(|(id, error)| of_object(case, id, *error)).collect()
}

/// `error` is the one that names the object, if any does.
fn of_object(case: &Case, id: &ObjectId, error: Option<&Reported>) -> Option<Finding> {
    let ((retry, lookup), gaps) = case.view.tracking(|| (case.replay_of(id), case.view.live(id)));
    let is_unchecked = (retry.is_none() || gaps.iter().any(|gap| gap.scope.object() == Some(id)))
        && !matches!(lookup, Lookup::Absent(_));
    let fields = retry.map(|retry| retry.immutable).unwrap_or_default();
    if let Some(error) = error.filter(|error| fields.is_empty() && was_replaced(error, id)) {
        return Some(of_replacement(case, id, error));
    }
    // Once the object is gone or matches, the error is history.
    if fields.is_empty() && !(error.is_some() && is_unchecked) {
        return None;
    }
    let what = if fields.is_empty() { "a field".into() } else { listing(&fields) };
    let summary = prose!("The chart changes {} of {}, which the API server does not allow", what, id);
    let mut finding = case.refusal(summary, error).about(id).inferred_if(error.is_none() || fields.is_empty());
    if let Lookup::Found(live) = lookup {
        for field in &fields {
            finding = finding.cite(live.place_of(field), prose!("the live {}", field));
        }
        finding = finding.remedy(deletion(case, &live.object, &fields));
    }
    finding = advice(finding, id);
    if case.view.client.major() > 2 {
        finding = finding.do_not("Do not use --force or --force-replace: a replace is refused in the same way.");
    }
    Some(finding)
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

/// `fields` are those that the chart changes; none where only the server's error shows that it changes one.
pub(super) fn deletion(case: &Case, object: &Object, fields: &[Path]) -> Option<Remedy> {
    let id = Some(&object.id).filter(|id| !id.kind.holds_data())?;
    let changes_selector = (!fields.is_empty()).then(|| fields.iter().any(|field| field.is_under("spec.selector")));
    let way = Way::of(case.dump, object, changes_selector);
    let title = match way.dependents {
        Dependents::Keep => {
            prose!("Delete {} but not its pods, which keep serving until the next upgrade creates it again", id)
        }
        Dependents::Delete => prose!("Delete {}, so that the next upgrade creates it again; {}", id, ours(way.effect)),
    };
    let step = objects::delete(case.view.cluster, object, way.dependents);
    let mut remedy = Remedy::new(way.remedy_kind(), way.risk, title, vec![step]).then(RETRY);
    remedy.afterwards.extend(way.afterwards);
    Some(remedy)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::Risk;
    use crate::rules::support::scene::Scene;

    #[test]
    fn a_custom_resource_is_not_taken_for_the_workload_whose_name_it_has() {
        let set = "{apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, metadata: {name: db}}";
        let error = "StatefulSet.apps.kruise.io \"db\" is invalid: spec.serviceName: field is immutable";
        let finding = Scene::default().revision("deployed", "").object(set).error(error).the_finding(&ENTRY);
        assert_eq!(
            (finding.remedy_ids(), finding.remedies[0].risk),
            (vec!["delete-for-recreation"], Risk::Destructive)
        );
    }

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
