use super::{Check, Finding, Overview, Rule, Severity};
use crate::drivers::pulumi;
use crate::dump::Object;
use crate::kube::health::{condition_is, is_stale, rollout};
use crate::value::prose::{listing, prose};
use crate::value::{Path, Select};
use rayon::prelude::*;

pub const ENTRY: Rule = Rule {
    id: "legacy-rollout-status",
    fires_when: "A healthy Deployment has no Progressing condition, which old Pulumi reads as unhealthy.",
    explanation: "A Deployment created as extensions/v1beta1 has no progress deadline, so its controller writes no \
        Progressing condition. From its second revision on, Pulumi's Kubernetes provider waited for that \
        condition and reported \"Minimum number of Pods to consider the application live was not attained\". \
        The Deployment is fine, and an old ReplicaSet at zero is only rollback history.",
    what_to_do: "Use pulumi-kubernetes 1.0.1 or later; 0.22.1 has the first fix. Setting spec.progressDeadlineSeconds \
        also ends it. Changing the apiVersion alone does not.",
    errors: &["Minimum number of Pods to consider the application live"],
    caused_by: &[],
    remedies: &[],
    check: Check::Cluster(check),
};

static PROGRESS: Select = Select::pick(&[
    (
        "metadata",
        Select::pick(&[
            ("generation", Select::All),
            ("annotations", Select::pick(&[("deployment.kubernetes.io/revision", Select::All)])),
        ]),
    ),
    ("spec", Select::pick(&[("replicas", Select::All), ("progressDeadlineSeconds", Select::All)])),
    ("status", Select::All),
]);

fn check(overview: &Overview) -> Vec<Finding> {
    overview
        .dump
        .of_kind("apps", "Deployment")
        .par_iter()
        .filter(|object| !object.reports_progress)
        .filter_map(|object| Some(overview.attribute(of_deployment(overview, object)?, object)))
        .collect()
}

fn of_deployment(overview: &Overview, object: &Object) -> Option<Finding> {
    let body = object.read(&PROGRESS);
    let no_deadline =
        body.dig("spec.progressDeadlineSeconds").int().is_none_or(|seconds| seconds == i64::from(i32::MAX));
    let is_updated = body.dig("metadata.annotations")["deployment.kubernetes.io/revision"].int() > Some(1);
    let is_healthy = !is_stale(&body)
        && rollout(&object.id.kind, &body)?.complete
        && condition_is(&body, "Available", "True").is_some();
    if !no_deadline || !is_updated || !is_healthy {
        return None;
    }
    let idle: Vec<_> = overview
        .dump
        .owned_by(object)
        .iter()
        .filter(|set| set.body().dig("spec.replicas").int() == Some(0))
        .map(|set| &set.id)
        .collect();
    let mut finding = Finding::new(Severity::Info, prose!("{} is healthy, but has no Progressing condition, so old Pulumi calls it unhealthy", object.id.in_full()))
        .about(&object.id)
        .cite(object.place_of(&Path::dotted("status.conditions")), "Available, and no Progressing")
        .detail("It has no progress deadline, as under extensions/v1beta1, so the condition that Pulumi waits for is never written. The alarm is false.")
        .advise(ENTRY.what_to_do);
    if !idle.is_empty() {
        finding = finding.detail(prose!("{} at zero replicas is rollback history, and harmless.", listing(idle)));
    }
    if pulumi::applied(object) {
        finding = finding.do_not("Do not delete the Deployment or its ReplicaSets: nothing is wrong with them.");
    }
    Some(finding)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn scene() -> Scene {
        let status =
            "{replicas: 1, updatedReplicas: 1, availableReplicas: 1, conditions: [{type: Available, status: 'True'}]}";
        let deployment = "{apiVersion: extensions/v1beta1, kind: Deployment, metadata: {name: web, annotations: {deployment.kubernetes.io/revision: '2'}}}";
        Scene::default().object(deployment).with("status", status)
    }

    #[test]
    fn the_false_alarm_is_explained_with_the_version_that_ends_it() {
        assert!(scene().the_finding(&ENTRY).advice[0].contains("1.0.1"));
    }

    #[test]
    fn a_deployment_that_reports_its_progress_is_not_misread() {
        let conditions = "[{type: Available, status: 'True'}, {type: Progressing, status: 'True'}]";
        scene().with("status.conditions", conditions).assert_silent(&ENTRY);
    }

    #[test]
    fn an_unavailable_deployment_is_no_false_alarm() {
        scene().with("status.availableReplicas", "0").assert_silent(&ENTRY);
    }
}
