use super::{Check, Finding, Overview, Rule, Severity};
use crate::drivers;
use crate::drivers::argo_cd::repairs;
use crate::kube::ObjectId;
use crate::repair::{Remedy, catalogue};
use crate::value::prose::{ours, prose};

pub const ENTRY: Rule = Rule {
    id: "left-paused",
    fires_when: "A repair plan paused a release's driver, and no one has resumed it.",
    explanation: "A plan pauses k3s, Crossplane or Argo CD, and marks the object that it paused. The pause stays \
        if the plan stops midway, or if the driver would undo the repair. For Flux, flux-suspended says the same.",
    what_to_do: "Read account.txt in the plan's backup folder. Resume once the release is deployed and its source is fixed.",
    errors: &[],
    caused_by: &[],
    remedies: &[&catalogue::END_PAUSE, &catalogue::ARGO_RESUME],
    check: Check::Cluster(check),
};

fn check(overview: &Overview) -> Vec<Finding> {
    let mut findings = Vec::new();
    for switch in drivers::left_paused(overview.dump) {
        let (object, (consequence, risk)) = (&switch.object, switch.on_resuming);
        let title = prose!("End the pause; {}", ours(consequence));
        let remedy = Remedy::new(&catalogue::END_PAUSE, risk, title, vec![switch.wake(overview.cluster)]);
        findings.push(paused(&object.id).cite(object.place_of(&switch.path), prose!("{}", switch.path)).remedy(remedy));
    }
    // Whether or not they deploy a chart.
    let applications = &overview.drivers.applications;
    for application in applications {
        let Some(remedy) = repairs::resuming(overview.cluster, application, applications) else { continue };
        let place = application.place_of("spec.syncPolicy");
        findings.push(paused(&application.object.id).cite(place, "it has no automated sync").remedy(remedy));
    }
    findings
}

fn paused(id: &ObjectId) -> Finding {
    Finding::new(Severity::Warning, prose!("A repair plan paused {}, and it is still paused", id.in_full())).about(id)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn chart(policy: &str, annotations: &str) -> Scene {
        Scene::history(&["deployed"]).object(&format!(
            "{{apiVersion: helm.cattle.io/v1, kind: HelmChart, metadata: {{name: shop, annotations: {annotations}}}, \
             spec: {{failurePolicy: {policy}}}}}"
        ))
    }

    #[test]
    fn only_a_pause_that_a_plan_made_and_that_still_holds_is_reported() {
        let finding = chart("abort", "{helm-forensics/paused-from: reinstall}").the_finding(&ENTRY);
        assert!(finding.best_commands().contains(r#"{"op":"add","path":"/spec/failurePolicy","value":"reinstall"}"#));
        chart("abort", "{}").assert_silent(&ENTRY);
        chart("reinstall", "{helm-forensics/paused-from: reinstall}").assert_silent(&ENTRY);
    }
}
