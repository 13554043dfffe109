use super::{Check, Finding, Overview, Rule, Severity};
use crate::release::Live;
use crate::repair::{Remedy, Risk, catalogue, objects};
use crate::value::prose::{called, listing, ours, prose, said};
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
    remedies: &[&catalogue::REMOVE_FINALIZER],
    check: Check::Cluster(check),
};

fn check(overview: &Overview) -> Vec<Finding> {
    let terminating = overview.dump.objects.iter().filter(|object| object.terminating);
    terminating
        .filter_map(|object| Some(overview.attribute(of_object(overview, &Live::new(object))?, object)))
        .collect()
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
        prose!("{} was deleted and waits on {}", id.in_full(), listing(finalizers.iter().map(called))),
    )
    .about(id)
    .since(live.body.dig("metadata.deletionTimestamp").time())
    .details(waiting.map(|condition| said(condition["message"].str())))
    .cite(live.object.place_of(&Path::dotted("metadata.finalizers")), "its finalizers")
    .remedy((!foreign.is_empty()).then(removal))
    .advise(if finalizers.contains(&"kubernetes.io/pvc-protection") {
        "A pod still uses the claim; it goes when that pod does."
    } else {
        "See first whether the controller behind the finalizer can be brought back."
    });
    if id.kind.is("PersistentVolumeClaim") {
        finding = finding.do_not("Do not let it go before its volume's persistentVolumeReclaimPolicy is Retain, if the data is wanted: a deletion cannot be called off.");
    }
    Some(finding)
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
    fn a_finalizer_alone_is_no_fault() {
        scene().assert_silent(&ENTRY);
    }
}
