use super::{Check, Finding, Overview, Rule, Severity};
use crate::drivers::flux::Resource;
use crate::drivers::flux::repairs;
use crate::repair::{Remedy, Risk, catalogue};
use crate::value::Path;
use crate::value::prose::{ours, prose};

pub const ENTRY: Rule = Rule {
    id: "flux-suspended",
    fires_when: "A Flux HelmRelease or Kustomization is paused.",
    explanation: "Flux applies nothing for it, and its conditions stay as they were when it was suspended. That is \
        often deliberate, and as often forgotten after an incident. One that a repair plan left behind is a warning.",
    what_to_do: "Ask who suspended it. Resuming applies every change that has piled up in the source.",
    errors: &["resource is suspended"],
    caused_by: &[],
    remedies: &[&catalogue::FLUX_RESUME],
    check: Check::Cluster(check),
};

fn check(overview: &Overview) -> Vec<Finding> {
    let suspended = overview.drivers.resources().filter(|resource| resource.is_suspended());
    let finding = |resource: &Resource| {
        let (id, field) = (&resource.object.id, Path::dotted("spec.suspend"));
        let view = overview.driven_by(id);
        let flux = overview.drivers.helm_release(id);
        let (risk, warning) = flux.map_or((Risk::Disruptive, None), |flux| repairs::risk_of_retry(view.as_ref(), flux));
        let title = prose!(
            "Resume it, which applies all that has changed in its source{}",
            warning.map(|warning| prose!("; {}", warning))
        );
        let (severity, by) =
            if resource.is_left_by_a_plan() { (Severity::Warning, " by a repair plan") } else { (Severity::Info, "") };
        let finding = Finding::new(
            severity,
            prose!("{} is suspended{}, so Flux applies nothing and its status is stale", id.in_full(), ours(by)),
        )
        .about(id)
        .since(
            resource
                .object
                .managed_fields()
                .iter()
                .filter(|entry| entry.owns(&field))
                .filter_map(|entry| entry.time)
                .max(),
        )
        .cite(resource.object.place_of(&field), "spec.suspend")
        .remedy(Remedy::new(
            &catalogue::FLUX_RESUME,
            risk,
            title,
            vec![repairs::resume(overview.cluster, resource)],
        ));
        finding.of_viewed(view.as_ref())
    };
    suspended.map(finding).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn scene(suspend: &str) -> Scene {
        Scene::default()
            .object("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}}")
            .with("spec.suspend", suspend)
    }

    #[test]
    fn a_suspended_kustomization_can_be_resumed() {
        assert!(
            scene("true")
                .the_finding(&ENTRY)
                .best_commands()
                .contains(r#"{"op":"add","path":"/spec/suspend","value":false}"#)
        );
    }

    #[test]
    fn a_resumed_one_is_not_reported() {
        scene("false").assert_silent(&ENTRY);
    }
}
