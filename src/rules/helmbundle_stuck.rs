use super::support::advice::what_goes;
use super::{Check, Finding, Overview, Rule, Severity};
use crate::drivers::mirantis::{StuckRelease, stuck_releases};
use crate::kube::Kind;
use crate::release::View;
use crate::release::failure::{Cause, causes};
use crate::release::predict::{Operation, predict};
use crate::repair::{Remedy, Risk, catalogue, helm, quote};
use crate::value::Path;
use crate::value::prose::{called, excerpt, prose};

pub const ENTRY: Rule = Rule {
    id: "helmbundle-stuck",
    fires_when: "A Mirantis HelmBundle has a FAILED or UNKNOWN release.",
    explanation: "The bundle does not recover by itself. It lives in the management or regional cluster, under the \
        affected cluster's name, while the release and its records are in the affected cluster. The \
        documented cure is to delete the release so that it is deployed again; that was written for a first \
        deployment, and is an uninstall at any later time.",
    what_to_do: "Deal with the object that the error names. Delete the release only if what that destroys is \
        acceptable, with the Helm that matches its records: Helm 3 cannot see Tiller's.",
    errors: &["error updating the release"],
    caused_by: &["no-deployed-release", "last-revision-failed"],
    remedies: &[&catalogue::DELETE_FOR_REDEPLOY],
    check: Check::Cluster(check),
};

fn check(overview: &Overview) -> Vec<Finding> {
    stuck_releases(overview.dump).iter().map(|stuck| of_release(overview, stuck)).collect()
}

fn of_release(overview: &Overview, stuck: &StuckRelease) -> Finding {
    let (bundle, name) = (&stuck.bundle.id, &stuck.name);
    let mut namesakes =
        overview.namesakes(name).filter(|release| release.has_records() && release.open_history.is_none());
    let view = namesakes
        .find(|release| stuck.namespace.is_empty() || release.namespace == stuck.namespace)
        .map(|release| View::new(overview.cluster, release));
    let existing = causes(&stuck.error)
        .into_iter()
        .find_map(|cause| if let Cause::Exists(named) = cause { Some(named) } else { None });
    let reason = existing.map(|named| {
        let kind =
            Kind::builtin(named.kind.split('.').next().unwrap_or_default()).map_or(named.kind, |kind| kind.name.into());
        prose!(", because {}/{} already exists", called(kind), called(named.name))
    });
    let look = prose!(
        "kubectl -n {} get {} -o yaml",
        called(quote(&bundle.namespace)),
        called(quote(&format!("helmbundle/{}", bundle.name)))
    );
    let mut finding = Finding::new(
        Severity::Error,
        prose!("{} has the release {} stuck in {}{}", bundle, called(name), called(&stuck.status), reason),
    )
    .about(bundle)
    .keyed(name)
    .since(stuck.since)
    .cite(stuck.bundle.place_of(&stuck.path), excerpt(&stuck.error))
    .advise(prose!("On the management or regional cluster, watch the bundle: {}", look));
    if let Some(cluster) = &stuck.unready_cluster {
        let place = cluster.place_of(&Path::dotted("status.providerStatus.helm"));
        finding = finding.involving([&cluster.id]).cite(place, "the Cluster reports that Helm is not ready");
    }
    let Some(view) = view else {
        return finding
            .ask(prose!("Collect a dump of the affected cluster, {}, to learn which Helm holds the release and what deleting it would destroy.", bundle.name))
            .do_not("Do not run the documented helm delete before that: it removes every object of the release, claims and CRDs included.");
    };
    let title = prose!(
        "On the affected cluster, {}, delete the release so that the bundle deploys it again. That deletes {}",
        bundle.name,
        what_goes(&predict(&view, Operation::Uninstall))
    );
    finding
        .of(view.release)
        .remedy(helm::uninstall(&view, false).map(|step| Remedy::new(&catalogue::DELETE_FOR_REDEPLOY, Risk::Destructive, title, vec![step])))
        .vet(|remedy| overview.drivers.wrap(remedy, &view))
        .do_not("Do not delete the release on a cluster that is in use: the documented procedure is for a first deployment. A deleted CRD takes all its resources with it.")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn scene(status: &str) -> Scene {
        let message = r#"'[{"content":"rpc error: customresourcedefinitions.apiextensions.k8s.io \"a.example.com\" already exists"}]'"#;
        let bundle = Scene::default()
            .object("{apiVersion: lcm.mirantis.com/v1alpha1, kind: HelmBundle, metadata: {name: managed}}");
        bundle.with("status.releaseStatuses.shop", &format!("{{status: {status}, message: {message}}}"))
    }

    #[test]
    fn the_delete_is_offered_only_with_the_records_that_show_its_cost() {
        let alone = scene("UNKNOWN").the_finding(&ENTRY);
        assert!(
            alone.summary.ends_with("because CustomResourceDefinition/a.example.com already exists")
                && alone.remedies.is_empty()
        );
        assert!(
            scene("FAILED")
                .tiller(4)
                .the_finding(&ENTRY)
                .best_commands()
                .contains("helm delete shop --purge --tiller-namespace kube-system")
        );
    }

    #[test]
    fn a_deployed_release_with_an_old_message_is_fine() {
        scene("deployed").assert_silent(&ENTRY);
    }
}
