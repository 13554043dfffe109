use super::{Check, Finding, Overview, Rule, Severity, api_unavailable};
use crate::dump::Object;
use crate::kube::Kind;
use crate::release::Live;
use crate::release::failure::Cause;
use crate::repair::{Remedy, Risk, catalogue, objects};
use crate::value::prose::{Prose, called, listing, ours, prose, said};
use crate::value::{Path, Value};

pub const ENTRY: Rule = Rule {
    id: "stuck-terminating",
    fires_when: "An object waits on a finalizer.",
    explanation: "A deleted object stays until the controller behind each finalizer has done its clean-up. If that \
        controller is gone, it stays for ever. Helm can patch such an object but cannot bring it back, and \
        it vanishes when the last finalizer goes.",
    what_to_do: "Bring the controller back, or end what it waits for. Removing the finalizer by hand skips its \
        clean-up and completes the deletion, so save any data first.",
    errors: &["object is being deleted", "because it is being terminated"],
    caused_by: &[],
    remedies: &[&catalogue::RETAIN_VOLUME, &catalogue::REMOVE_FINALIZER],
    check: Check::Cluster(check),
};

fn check(overview: &Overview) -> Vec<Finding> {
    let terminating = overview.dump.objects.iter().filter(|object| object.terminating);
    terminating
        .filter_map(|object| Some(attributed(overview, of_object(overview, &Live::new(object))?, object)))
        .collect()
}

/// A namespace belongs with the release that could not create an object in it.
fn attributed(overview: &Overview, mut finding: Finding, object: &Object) -> Finding {
    if !object.id.kind.is("Namespace") {
        return overview.attribute(finding, object);
    }
    finding.cause = api_unavailable::holding(object).into_iter().next().map(|api| (api_unavailable::ENTRY.id, api));
    let cause = Cause::NamespaceTerminating(object.id.name.to_string());
    let Some((release, _)) = overview.failing_with(move |own| *own == cause).next() else {
        return overview.attribute(finding, object);
    };
    finding.severity = Severity::Error;
    finding.of(release)
}

fn of_object(overview: &Overview, live: &Live) -> Option<Finding> {
    let id = &live.object.id;
    let own = live.body.dig("metadata.finalizers").items().iter();
    let finalizers: Vec<_> = own
        .chain(live.body.dig("spec.finalizers").items().iter().filter(|_| id.kind.is("Namespace")))
        .map(Value::str)
        .collect();
    // Kubernetes' own finalizers wait for something real, such as a pod that uses a claim.
    let foreign: Vec<_> = finalizers
        .iter()
        .copied()
        .filter(|name| name.contains('.') && !name.contains("kubernetes.io/") && !name.contains("k8s.io"))
        .collect();
    if finalizers.is_empty() || (id.kind.is("Pod") && foreign.is_empty()) {
        return None;
    }
    let waiting = live
        .body
        .dig("status.conditions")
        .items()
        .iter()
        .filter(|condition| id.kind.is("Namespace") && condition["status"].str() == "True");
    let removal = || {
        let lost = if id.kind.holds_data() { ", with its data" } else { "" };
        let title = prose!(
            "Remove {}, which skips that clean-up and lets {} be deleted{}",
            listing(foreign.iter().map(called)),
            id,
            ours(lost)
        );
        Remedy::new(
            &catalogue::REMOVE_FINALIZER,
            Risk::Destructive,
            title,
            vec![objects::remove_finalizers(overview.cluster, live, &foreign)],
        )
    };
    let mut finding = Finding::new(
        Severity::Warning,
        prose!("{} was deleted and waits on {}", id.in_full(), listing(finalizers.iter().copied().map(awaited))),
    )
    .about(id)
    .since(live.body.dig("metadata.deletionTimestamp").time())
    .details(waiting.map(|condition| said(condition["message"].str())))
    .cite(live.place_of(&Path::dotted("metadata.finalizers")), "its finalizers")
    .advise(if finalizers.contains(&"kubernetes.io/pvc-protection") {
        "A pod still uses the claim; it goes when that pod does."
    } else {
        "See first whether the controller behind the finalizer can be brought back."
    });
    if id.kind.is("PersistentVolumeClaim") {
        finding = with_retention(overview, finding, live);
    }
    Some(finding.remedy((!foreign.is_empty()).then(removal)))
}

/// A deletion cannot be called off, but the data can be made to outlast it.
fn with_retention(overview: &Overview, finding: Finding, claim: &Live) -> Finding {
    let Some(name) = claim.body.dig("spec.volumeName").filled() else { return finding };
    let (id, policy) =
        (Kind::new("", "PersistentVolume").named("", name), Path::dotted("spec.persistentVolumeReclaimPolicy"));
    let volume = overview.dump.get(&id).map(Live::new);
    let afterwards = prose!(
        "Once the claim has gone, take the claimRef off {} and make a new claim that names it as volumeName.",
        id
    );
    if volume.as_ref().and_then(|volume| policy.find(&volume.body)).is_some_and(|policy| policy.str() == "Retain") {
        return finding.detail(prose!("Its data will stay, since {} has the policy Retain.", id)).advise(afterwards);
    }
    let finding = finding.do_not(prose!("Do not restart its pod before {} has the persistentVolumeReclaimPolicy Retain: the claim then goes, and the data with it.", id));
    let Some(volume) = volume else {
        return finding.ask("The command for that needs the volume. Ask for: kubectl get persistentvolumes -o yaml");
    };
    let step = objects::set_field(overview.cluster, &volume, &policy, "Retain".into());
    let title = prose!("Set {} to Retain, so that the data outlasts the claim", id);
    finding.remedy(Remedy::new(&catalogue::RETAIN_VOLUME, Risk::Safe, title, vec![step]).then(afterwards))
}

/// A namespace's own finalizer is called `kubernetes`, which tells a reader nothing.
fn awaited(finalizer: &str) -> Prose {
    if finalizer == "kubernetes" { ours("the deletion of what it holds") } else { called(finalizer) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::{SETTINGS, Scene};

    fn scene() -> Scene {
        Scene::default().object(SETTINGS).with("metadata.finalizers", "[example.com/hold, kubernetes.io/own]")
    }

    #[test]
    fn only_a_foreign_finalizer_is_removed() {
        let finding = scene().with("metadata.deletionTimestamp", "'2026-01-01T00:00:00Z'").the_finding(&ENTRY);
        assert!(finding.best_commands().contains("\n  drop 'metadata.finalizers[0]'\n  patch_as"));
    }

    #[test]
    fn the_volume_of_a_claim_that_is_going_is_retained() {
        let claim = "{apiVersion: v1, kind: PersistentVolumeClaim, spec: {volumeName: disk}, \
                     metadata: {name: data, deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: [kubernetes.io/pvc-protection]}}";
        let scene = Scene::default()
            .object(claim)
            .object("{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk, namespace: ''}}");
        let with_policy = |policy| scene.clone().with("spec.persistentVolumeReclaimPolicy", policy).the_finding(&ENTRY);
        assert_eq!(with_policy("Delete").remedy_ids(), ["retain-volume"]);
        assert!(with_policy("Retain").remedies.is_empty());
    }

    #[test]
    fn a_finalizer_alone_is_no_fault() {
        scene().assert_silent(&ENTRY);
    }
}
