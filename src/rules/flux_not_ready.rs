use super::{Check, Finding, Overview, Rule, Severity};
use crate::drivers::flux::Resource;
use crate::kube::{Kind, ObjectId};
use crate::release::failure;
use crate::value::prose::{called, in_brackets, listing, prose};

pub const ENTRY: Rule = Rule {
    id: "flux-not-ready",
    fires_when: "A Flux HelmRelease or Kustomization waits or fails.",
    explanation: "Its Ready condition is False. Often Helm never ran: the source could not be fetched, the values \
        could not be read, or a dependency is not ready. In a dependsOn chain only the root is at fault, and \
        the others are linked to it.",
    what_to_do: "Fix the root. Flux retries the rest by itself.",
    errors: &["' is not ready", "dry-run failed", "kustomize build failed"],
    caused_by: &[
        "operation-pending",
        "stuck-uninstalling",
        "last-revision-failed",
        "removed-api",
        "render-failed",
        "chart-unavailable",
        "kube-version-unsupported",
    ],
    remedies: &[],
    check: Check::Cluster(check),
};

/// With one of these reasons Helm never ran, so no Helm repair helps.
const BEFORE_HELM: &[&str] = &[
    "SourceNotReady",
    "ArtifactFailed",
    "ValuesError",
    "AccessDenied",
    "ChartMutateError",
    "RESTClientError",
    "InitFailed",
];

fn check(overview: &Overview) -> Vec<Finding> {
    let controllers = overview.drivers;
    let releases =
        controllers.helm_releases.iter().filter(|flux| flux.exhausted().is_none()).map(|flux| &flux.resource);
    releases
        .chain(&controllers.kustomizations)
        .filter(|resource| !resource.is_suspended())
        .filter_map(|resource| of_resource(overview, resource))
        .collect()
}

fn of_resource(overview: &Overview, resource: &Resource) -> Option<Finding> {
    let (ready, id) = (resource.failure()?, &resource.object.id);
    let (reason, message) = (ready["reason"].str(), ready["message"].str());
    let view = overview.driven_by(id);
    let waits_for =
        resource.depends_on().find(|other| overview.drivers.resource(other).is_none_or(|other| !other.is_ready()));
    let mut finding = match waits_for.filter(|_| reason == "DependencyNotReady") {
        Some(other) => waiting(overview, id, other),
        None => Finding::new(Severity::Error, prose!("{} is not ready{}", id.in_full(), in_brackets(called(reason))))
            .detail(failure::in_full(message)),
    };
    if BEFORE_HELM.contains(&reason) {
        finding = finding
            .advise("Flux stopped before it applied anything, so fix the source or the spec; no Helm command helps.");
    }
    // `Kind/namespace/name dry-run failed` names the object that a Kustomization trips over.
    if let Some(["PersistentVolumeClaim", namespace, name]) =
        message.split(' ').next().map(|word| word.split('/').collect::<Vec<_>>()).as_deref()
    {
        finding.cause = Some(("immutable-field-owned", Kind::new("", "PersistentVolumeClaim").named(namespace, name)));
    }
    let finding = finding
        .about(id)
        .since(ready["lastTransitionTime"].time())
        .cite(resource.place_of_condition("Ready"), prose!("Ready is False{}", in_brackets(called(reason))));
    Some(finding.of_viewed(view.as_ref()))
}

fn waiting(overview: &Overview, id: &ObjectId, other: ObjectId) -> Finding {
    let controllers = overview.drivers;
    let mut chain = vec![id.clone(), other.clone()];
    let unready = |id: &ObjectId| controllers.resource(id).is_none_or(|resource| !resource.is_ready());
    while let Some(next) = chain
        .last()
        .and_then(|last| controllers.resource(last))
        .filter(|last| !last.is_suspended())
        .and_then(|last| last.depends_on().find(unready))
    {
        if chain.contains(&next) {
            return Finding::new(
                Severity::Error,
                prose!("{} waits in a dependsOn cycle: {}", id.in_full(), listing(&chain)),
            )
            .advise("Remove one of the dependencies.");
        }
        chain.push(next);
    }
    let root = chain.last().filter(|root| **root != other).map(|root| prose!(", and through it for {}", root));
    let rule = match controllers.resource(&other) {
        Some(resource) if resource.is_suspended() => "flux-suspended",
        _ if controllers
            .helm_releases
            .iter()
            .any(|flux| flux.resource.object.id == other && flux.exhausted().is_some()) =>
        {
            "flux-retries-exhausted"
        }
        _ => ENTRY.id,
    };
    let mut finding = Finding::new(Severity::Warning, prose!("{} waits for {}{}", id.in_full(), other, root));
    if controllers.resource(&other).is_none() {
        finding = finding.detail(prose!("{} is not in the dump.", other.in_full()));
    }
    finding.cause = Some((rule, other));
    finding
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn with_release(scene: Scene, name: &str, spec: &str, reason: &str) -> Scene {
        let status = format!("{{conditions: [{{type: Ready, status: 'False', reason: {reason}}}]}}");
        scene.object(&format!("{{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: {name}}}, spec: {spec}, status: {status}}}"))
    }

    #[test]
    fn only_the_root_of_a_chain_is_an_error_and_a_cycle_ends() {
        let waiting = with_release(Scene::default(), "a", "{dependsOn: [{name: b}]}", "DependencyNotReady");
        let findings = with_release(waiting.clone(), "b", "{}", "SourceNotReady").findings(&ENTRY);
        assert_eq!(
            findings.iter().map(|finding| (finding.severity, finding.cause.is_some())).collect::<Vec<_>>(),
            [(Severity::Warning, true), (Severity::Error, false)]
        );
        assert!(
            with_release(waiting, "b", "{dependsOn: [{name: a}]}", "DependencyNotReady").findings(&ENTRY)[0]
                .summary
                .contains("cycle")
        );
    }

    #[test]
    fn a_suspended_objects_conditions_are_stale() {
        with_release(Scene::default(), "a", "{suspend: true}", "SourceNotReady").assert_silent(&ENTRY);
    }
}
