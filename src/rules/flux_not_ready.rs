use std::collections::{HashMap, HashSet};

use super::{Check, Finding, Overview, Rule, Severity};
use crate::drivers::Drivers;
use crate::drivers::flux::Resource;
use crate::kube::{Kind, ObjectId};
use crate::release::failure;
use crate::value::prose::{ToProse, called, in_brackets, listing, prose};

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

const MOST_NAMED: usize = 6;

fn check(overview: &Overview) -> Vec<Finding> {
    let drivers = overview.drivers;
    let releases = drivers.helm_releases.iter().filter(|flux| flux.exhausted().is_none()).map(|flux| &flux.resource);
    let active = releases.chain(&drivers.kustomizations).filter(|resource| !resource.is_suspended());
    let mut chains = Chains { drivers, roots: HashMap::new() };
    active.filter_map(|resource| of_resource(overview, &mut chains, resource)).collect()
}

/// Follows `dependsOn` through what is not ready.
struct Chains<'a> {
    drivers: &'a Drivers,
    /// Where each chain that was followed so far ends. None in a cycle.
    roots: HashMap<ObjectId, Option<ObjectId>>,
}

impl Chains<'_> {
    fn awaited_by(&self, id: &ObjectId) -> Option<ObjectId> {
        let resource = self.drivers.resource(id).filter(|resource| !resource.is_suspended())?;
        resource.depends_on().find(|other| self.drivers.resource(other).is_none_or(|other| !other.is_ready()))
    }

    /// From `start` on, each once.
    fn chain(&self, start: &ObjectId) -> impl Iterator<Item = ObjectId> {
        let mut seen = HashSet::new();
        std::iter::successors(Some(start.clone()), |id| self.awaited_by(id))
            .take_while(move |id| seen.insert(id.clone()))
    }

    fn root_of(&mut self, start: &ObjectId) -> Option<ObjectId> {
        let new: Vec<_> = self.chain(start).take_while(|id| !self.roots.contains_key(id)).collect();
        let Some(last) = new.last() else { return self.roots.get(start)?.clone() };
        let root = match self.awaited_by(last) {
            Some(next) => self.roots.get(&next).cloned().flatten(),
            None => Some(last.clone()),
        };
        self.roots.extend(new.into_iter().map(|id| (id, root.clone())));
        root
    }
}

fn of_resource(overview: &Overview, chains: &mut Chains, resource: &Resource) -> Option<Finding> {
    let (ready, id) = (resource.failure()?, &resource.object.id);
    let (reason, message) = (ready["reason"].str(), ready["message"].str());
    let view = overview.driven_by(id);
    let mut finding = match chains.awaited_by(id).filter(|_| reason == "DependencyNotReady") {
        Some(other) => waiting(chains, id, other),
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

fn waiting(chains: &mut Chains, id: &ObjectId, other: ObjectId) -> Finding {
    let Some(root) = chains.root_of(id) else {
        // Every member has a finding, so none goes round a long cycle.
        let mut members = chains.chain(id);
        let first: Vec<_> = members.by_ref().take(MOST_NAMED).map(|member| member.to_prose()).collect();
        let named = listing(first.into_iter().chain(members.next().map(|_| "others".into())));
        let summary = prose!("{} waits in a dependsOn cycle: {}", id.in_full(), named);
        return Finding::new(Severity::Error, summary).advise("Remove one of the dependencies.");
    };
    let root = (root != other).then(|| prose!(", and through it for {}", root));
    let drivers = chains.drivers;
    let rule = match drivers.resource(&other) {
        Some(resource) if resource.is_suspended() => "flux-suspended",
        _ if drivers.helm_release(&other).is_some_and(|flux| flux.exhausted().is_some()) => "flux-retries-exhausted",
        _ => ENTRY.id,
    };
    let mut finding = Finding::new(Severity::Warning, prose!("{} waits for {}{}", id.in_full(), other, root));
    if drivers.resource(&other).is_none() {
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
    fn each_link_of_a_chain_names_its_root() {
        let mut scene = with_release(Scene::default(), "root", "{}", "SourceNotReady");
        for (name, awaited) in [("a", "b"), ("b", "root"), ("c", "a")] {
            scene = with_release(scene, name, &format!("{{dependsOn: [{{name: {awaited}}}]}}"), "DependencyNotReady");
        }
        let findings = scene.findings(&ENTRY);
        assert!(findings[..3].iter().all(|finding| finding.summary.ends_with("for HelmRelease/root")));
        assert!(findings[2].summary.contains("waits for HelmRelease/a, and through it"));
    }

    #[test]
    fn a_long_cycle_is_named_in_part() {
        let link = |scene, n: usize| {
            with_release(
                scene,
                &format!("r{n}"),
                &format!("{{dependsOn: [{{name: r{}}}]}}", (n + 1) % 9),
                "DependencyNotReady",
            )
        };
        let findings = (0..9).fold(Scene::default(), link).findings(&ENTRY);
        assert!(findings.len() == 9 && findings[0].summary.ends_with("HelmRelease/r4, HelmRelease/r5 and others"));
    }

    #[test]
    fn a_suspended_objects_conditions_are_stale() {
        with_release(Scene::default(), "a", "{suspend: true}", "SourceNotReady").assert_silent(&ENTRY);
    }
}
