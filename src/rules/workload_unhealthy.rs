use super::support::why;
use super::{Case, Check, Finding, Rule, Severity};

use crate::kube::health::{Rollout, condition_is};
use crate::release::Live;
use crate::value::prose::{ours, prose};
use crate::value::{Path, Value};

pub const ENTRY: Rule = Rule {
    id: "workload-unhealthy",
    fires_when: "A release's workload is not ready.",
    explanation: "Helm's \"context deadline exceeded\" only says that something did not become ready. This rule \
        follows the workload down to the pod, claim, quota or event that says why. It is an error when no \
        pod is available, and a warning while some still serve.",
    what_to_do: "Mend the reason that is named. Helm is rarely at fault, so there is no command; a failed revision's \
        finding offers a rollback where one would work.",
    errors: &[
        "context deadline exceeded",
        "timed out waiting for the condition",
        "not ready. status",
        "resource not ready",
    ],
    caused_by: &["rollout-deadlock", "dangling-reference"],
    remedies: &[],
    check: Check::Objects(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let workloads = case.live_objects(|kind| kind.is_workload() || kind.is("Job"));
    workloads.iter().filter_map(|live| of_workload(case, live)).collect()
}

fn of_workload(case: &Case, live: &Live) -> Option<Finding> {
    let id = &live.object.id;
    let rollout = if id.kind.is_workload() { Some(case.view.rollout(live).ok()?) } else { None };
    let (severity, state) = match rollout {
        Some(Rollout { complete: true, .. }) => return None,
        Some(Rollout { available: 0, wanted, .. }) => {
            (Severity::Error, prose!("is down, with 0 of {} pods available", wanted))
        }
        Some(Rollout { available, wanted, .. }) if available >= wanted => (
            Severity::Warning,
            prose!("cannot finish its rollout, though {} of {} pods still serve", available, wanted),
        ),
        Some(Rollout { available, wanted, .. }) => {
            (Severity::Warning, prose!("has only {} of {} pods available", available, wanted))
        }
        None if live.object.mark("helm.sh/hook").is_empty() => {
            if live.body["status"].any(&Value::is_masked) {
                case.view.note_mask(live, Path::dotted("status"));
            }
            condition_is(&live.body, "Failed", "True").map(|_| (Severity::Warning, ours("has failed")))?
        }
        None => return None,
    };
    let why = why::trace(case, live);
    let summary = prose!("{} {}{}", id, state, why.reason.as_ref().map(|reason| prose!(": {}", reason)));
    let finding = Finding::new(severity, summary)
        .about(id)
        .cite(live.object.place_of(&Path::dotted("status")), prose!("the status of {}", id));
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
    fn a_workload_scaled_to_zero_or_stripped_of_status_raises_nothing() {
        let scene = Scene::default().revision("deployed", WEB).object(WEB);
        scene.assert_silent(&ENTRY);
        scene.with("spec.replicas", "0").with("status", "{replicas: 0}").assert_silent(&ENTRY);
    }
}
