use super::support::advice::what_goes;
use super::{Check, Finding, Overview, Rule, Severity};
use crate::drivers::flux::HelmRelease;
use crate::drivers::flux::repairs;
use crate::kube::health::condition_is;
use crate::release::predict::{Operation, predict};
use crate::repair::{Remedy, Risk, catalogue};
use crate::value::prose::{called, prose, said};

pub const ENTRY: Rule = Rule {
    id: "flux-retries-exhausted",
    fires_when: "A Flux HelmRelease gave up.",
    explanation: "By default one failed install or upgrade spends all retries. Flux then waits for a change to the \
        spec, the chart or the values; flux reconcile alone does nothing. Deleting the HelmRelease is a full \
        uninstall, claims included.",
    what_to_do: "Fix the cause. A change in the source makes Flux try again by itself. If the cause lay elsewhere, \
        reset the counters, which takes two annotations from Flux 2.2 and a suspend and resume before.",
    errors: &["retries exhausted", "RetriesExceeded", "Failed to upgrade after", "Failed to install after"],
    caused_by: &[
        "last-revision-failed",
        "immutable-field",
        "hook-failed",
        "render-failed",
        "webhook-unavailable",
        "ownership-conflict",
        "removed-api",
        "workload-unhealthy",
    ],
    remedies: &[&catalogue::FLUX_RESET, &catalogue::FLUX_SUSPEND],
    check: Check::Cluster(check),
};

fn check(overview: &Overview) -> Vec<Finding> {
    let active = overview.drivers.helm_releases.iter().filter(|flux| !flux.resource.is_suspended());
    active.filter_map(|flux| of_release(overview, flux)).collect()
}

fn of_release(overview: &Overview, flux: &HelmRelease) -> Option<Finding> {
    let (stalled, id) = (flux.exhausted()?, &flux.resource.object.id);
    let view = overview.driven_by(id);
    let (risk, warning) = repairs::risk_of_retry(view.as_ref(), flux);
    let title = prose!(
        "Once the cause is fixed, reset Flux's counters so that it tries again{}",
        warning.map(|warning| prose!("; {}", warning))
    );
    let rolled_back = condition_is(&flux.resource.body, "Remediated", "True").map(|remediated| {
        prose!(
            "Flux undid the attempt ({}), so Helm's own status hides the failure.",
            called(remediated["reason"].str())
        )
    });
    let lost = view.as_ref().map_or("every object of the release, claims included".into(), |view| {
        what_goes(&predict(view, Operation::Uninstall))
    });
    let mut finding = Finding::new(
        Severity::Error,
        prose!("Flux has given up on {}, and will not try again by itself", id.in_full()),
    )
    .about(id)
    .since(stalled["lastTransitionTime"].time())
    .details(rolled_back)
    .cite(
        flux.resource.place_of_condition(stalled["type"].str()),
        prose!("{}: {}", called(stalled["reason"].str()), said(stalled["message"].str())),
    )
    .remedy(Remedy::new(&catalogue::FLUX_RESET, risk, title, repairs::reset(overview.cluster, flux)))
    .remedy(Remedy::new(
        &catalogue::FLUX_SUSPEND,
        Risk::Safe,
        "Suspend it, to repair the release by hand",
        vec![repairs::suspend(overview.cluster, &flux.resource)],
    ))
    .advise("If the fix is in the chart or its values, commit it: any change there clears the counters.")
    .do_not(prose!("Do not delete the HelmRelease: Flux then uninstalls, which deletes {}.", lost));
    if let Some(error) = flux.helm_error() {
        finding = finding.cite(flux.resource.place_of_condition("Released"), said(error));
    }
    Some(finding.of_viewed(view.as_ref()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn scene(status: &str) -> Scene {
        Scene::default()
            .object("{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop}}")
            .with("status", status)
    }

    #[test]
    fn the_reset_suits_the_reconciler() {
        let new = scene("{history: [], conditions: [{type: Stalled, status: 'True', reason: RetriesExceeded}]}");
        assert!(new.the_finding(&ENTRY).best_commands().contains(r#"reconcile.fluxcd.io/resetAt"]' "\"$now\"""#));
        let old = scene("{conditions: [{type: Ready, status: 'False', message: upgrade retries exhausted}]}")
            .the_finding(&ENTRY)
            .best_commands();
        assert!(
            old.contains("put spec.suspend true")
                && old.contains("resume 1 flux-client-side-apply")
                && !old.contains("resetAt")
        );
    }

    #[test]
    fn a_failure_with_retries_left_is_not_exhausted() {
        scene("{conditions: [{type: Ready, status: 'False', reason: UpgradeFailed}]}").assert_silent(&ENTRY);
    }
}
