use super::support::{outside, why};
use super::{Case, Check, Finding, Rule, Severity};
use crate::dump::Dump;
use crate::kube::health::{Rollout, condition_is};
use crate::release::Live;
use crate::value::prose::{Prose, ToProse, ours, prose};
use crate::value::{Path, Value};

pub const ENTRY: Rule = Rule {
    id: "workload-unhealthy",
    fires_when: "A release's workload is not ready.",
    explanation: "Helm's \"context deadline exceeded\" only says that something did not become ready. This rule \
        follows the workload down to the pod, claim, quota, event or log line that says why. It is an error \
        when no pod is available, and a warning while some still serve. Outside any release, and for a node, \
        it is info.",
    what_to_do: "Fix the reason that is named. Helm is rarely at fault, so there is no command; a failed revision's \
        finding offers a rollback where one would work.",
    errors: &[
        "context deadline exceeded",
        "timed out waiting for the condition",
        "not ready. status",
        "resource not ready",
    ],
    caused_by: &["rollout-deadlock", "dangling-reference"],
    remedies: &[],
    check: Check::Anywhere(check, outside::failing),
};

fn check(case: &Case) -> Vec<Finding> {
    let workloads = case.live_objects(|kind| kind.is_workload() || kind.is("Job"));
    let described: Vec<_> = case.view.described().iter().map(Live::new).collect();
    let judge = |live: &Live| {
        let id = &live.object.id;
        if !live.object.mark("helm.sh/hook").is_empty() && !id.kind.is_workload() {
            return None;
        }
        if id.kind.is("Job") && live.body["status"].any(&Value::is_masked) {
            case.view.note_mask(live, Path::dotted("status"));
        }
        let rollout = if id.kind.is_workload() { Some(case.view.rollout(live).ok()?) } else { None };
        of_workload(case.dump, live, rollout, id.to_prose())
    };
    workloads.iter().map(|live| &**live).chain(&described).filter_map(judge).collect()
}

/// Also takes a Job or a pod, which have no rollout. `name` is how the summary calls it.
pub(super) fn of_workload(dump: &Dump, live: &Live, rollout: Option<Rollout>, name: Prose) -> Option<Finding> {
    let id = &live.object.id;
    let has_failing_pod = || why::pods_below(dump, &live.object).iter().any(why::is_failing);

    // A table's row does not count a new pod beside the old one that it is to replace.
    let is_covered_for = || id.kind.is("Deployment") && dump.statuses.get(id).is_some() && has_failing_pod();
    let rollout = rollout.map(|rollout| Rollout { complete: rollout.complete && !is_covered_for(), ..rollout });
    let (severity, state) = match rollout {
        Some(Rollout { complete: true, .. }) => return None,
        Some(Rollout { available: 0, wanted, .. }) => {
            (Severity::Error, prose!("is down, with 0 of {} pods available", wanted))
        }
        Some(Rollout { available, wanted, .. }) if available >= wanted => (
            Severity::Warning,
            prose!("still serves with {} of {} pods, but its new ones do not get ready", available, wanted),
        ),
        Some(Rollout { available, wanted, .. }) => {
            (Severity::Warning, prose!("has only {} of {} pods available", available, wanted))
        }
        None if id.kind.is("Job") && condition_is(&live.body, "Failed", "True").is_some() => {
            (Severity::Warning, ours("has failed"))
        }
        None if id.kind.is("Job") && has_failing_pod() => (Severity::Warning, ours("is failing")),
        None if id.kind.is("Pod") && why::is_unready(live) && live.body.dig("status.phase").str() != "Failed" => {
            why::of_pod(dump, live)?;
            (Severity::Warning, ours("is not ready"))
        }
        None => return None,
    };
    let why = why::trace(dump, live);
    let summary = prose!("{} {}{}", name, state, why.reason.as_ref().map(|reason| prose!(": {}", reason)));
    let finding = Finding::new(severity, summary)
        .about(id)
        .cite(live.place_of(&Path::dotted("status")), prose!("the status of {}", id));
    Some(why.add_to(finding))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    const WEB: &str = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web}, spec: {replicas: 1}}";

    #[test]
    fn the_chain_ends_at_the_claim_that_holds_the_pod_back() {
        let pod = "{apiVersion: v1, kind: Pod, metadata: {name: web-0, ownerReferences: [{uid: uid-web}]}, \
                   spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}, status: {phase: Pending}}";
        let claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, status: {phase: Pending}}";
        let finding = Scene::default()
            .revision("deployed", WEB)
            .object(WEB)
            .with("status", "{replicas: 1}")
            .object(pod)
            .object(claim)
            .the_finding(&ENTRY);
        assert_eq!(
            finding.summary,
            "StatefulSet/web is down, with 0 of 1 pods available: PersistentVolumeClaim/data is not bound"
        );
        assert_eq!(finding.severity, Severity::Error);
    }

    #[test]
    fn only_a_quota_that_is_used_up_is_to_be_raised() {
        let advice = |message: &str| {
            let status = format!("{{conditions: [{{type: ReplicaFailure, status: 'True', message: '{message}'}}]}}");
            let scene = Scene::default().revision("deployed", WEB).object(WEB).with("status", &status);
            scene.the_finding(&ENTRY).advice[0].unmasked()
        };
        assert!(advice("exceeded quota: team, requested: pods=1").starts_with("Raise ResourceQuota/team"));
        assert!(advice("failed quota: team: must specify limits.cpu for: app").starts_with("Give every container"));
    }

    #[test]
    fn outside_any_release_a_workload_or_a_node_is_only_info() {
        let node = "{apiVersion: v1, kind: Node, metadata: {name: one}, status: {conditions: [{type: Ready, status: Unknown}]}}";
        let found = Scene::default().object(node).object(WEB).with("status", "{replicas: 1}").findings(&ENTRY);
        let told: Vec<_> = found.iter().map(|finding| (finding.summary.unmasked(), finding.severity)).collect();
        let down = "StatefulSet/web in store is down, with 0 of 1 pods available";
        assert_eq!(told, [("Node/one is not ready".into(), Severity::Info), (down.into(), Severity::Info)]);
    }

    #[test]
    fn a_workload_scaled_to_zero_or_stripped_of_status_raises_nothing() {
        let scene = Scene::default().revision("deployed", WEB).object(WEB);
        scene.assert_silent(&ENTRY);
        scene.with("spec.replicas", "0").with("status", "{replicas: 0}").assert_silent(&ENTRY);
    }
}
