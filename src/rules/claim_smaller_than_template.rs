use super::{Case, Check, Finding, Rule, Severity};
use crate::dump::Lookup;
use crate::kube::immutable::{CLAIM_SIZE, claim_size};
use crate::kube::{Kind, quantity};
use crate::release::Live;
use crate::repair::{Draft, Remedy, Risk, catalogue};
use crate::value::prose::{Prose, called, listing, prose};
use crate::value::{Path, Value};

pub const ENTRY: Rule = Rule {
    id: "claim-smaller-than-template",
    fires_when: "A StatefulSet's claim is smaller than its template.",
    explanation: "A claim template is used only to make new claims. When a StatefulSet is created again with a larger one, \
        the upgrade succeeds and the existing disks stay as they were.",
    what_to_do: "Grow each claim, if its StorageClass allows that. Otherwise move the data to a new volume.",
    errors: &[],
    caused_by: &[],
    remedies: &[&catalogue::GROW_CLAIM],
    check: Check::Objects(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let mut findings = Vec::new();
    for set in case.live_objects(|kind| kind.is("StatefulSet")) {
        findings.extend(
            set.body
                .dig("spec.volumeClaimTemplates")
                .items()
                .iter()
                .filter_map(|template| of_template(case, &set, template)),
        );
    }
    findings
}

fn of_template(case: &Case, set: &Live, template: &Value) -> Option<Finding> {
    let (id, name, wanted) = (&set.object.id, template.dig("metadata.name").filled()?, claim_size(template)?);
    let first = set.body.dig("spec.ordinals.start").int().unwrap_or(0);
    let count = set.body.dig("spec.replicas").int().unwrap_or(1).max(0) as usize;
    // The count bounds nothing by itself: it is whatever the dump says.
    let ordinals =
        (first..=i64::MAX).take(count.min(case.dump.in_namespace("", "PersistentVolumeClaim", &id.namespace).len()));
    let claims = ordinals.filter_map(|ordinal| {
        case.dump
            .get(&Kind::new("", "PersistentVolumeClaim").named(&id.namespace, &format!("{name}-{}-{ordinal}", id.name)))
    });
    let is_small = |claim: &Live| {
        let capacity = quantity::millis(&claim.body.dig("status.capacity.storage").text());
        claim_size(&claim.body).is_some_and(|asked| asked.max(capacity.unwrap_or(0)) < wanted)
    };
    let small: Vec<_> = claims.map(Live::new).filter(is_small).collect();
    let (size, at) = (template.dig(CLAIM_SIZE), Path::dotted(CLAIM_SIZE));
    let sizes = listing(
        small.iter().map(|claim| prose!("{} has {}", claim.object.id, called(claim.body.dig(CLAIM_SIZE).text()))),
    );
    let mut finding = Finding::new(Severity::Warning, prose!("{} asks for {}, but {}", id, called(size.text()), sizes))
        .about(id)
        .keyed(name)
        .involving(small.iter().map(|claim| &claim.object.id))
        .detail("A template applies only to new claims, so no upgrade will grow the disk.")
        .cite(small.first()?.object.place_of(&at), "the claim's size")
        .cite(set.place_of(&Path::dotted("spec.volumeClaimTemplates")), "the template")
        .do_not("Do not delete a claim to have it made again: its data goes with it.");
    if let Some(obstacle) = small.iter().find_map(|claim| against_growing(case, claim)) {
        return Some(finding.ask(obstacle));
    }
    let grow = |claim: &Live| {
        let title = format!("Grow {} to {}", claim.object.id.in_full(), size.text());
        Draft::new(case.view.cluster, &claim.object, title).set(&at, size.clone()).request()
    };
    let title = prose!("Grow the claims to {}; a claim can never shrink again", called(size.text()));
    let remedy = Remedy::new(&catalogue::GROW_CLAIM, Risk::Safe, title, small.iter().map(grow).collect());
    finding = finding
        .remedy(remedy.then("Watch each claim's capacity. If one shows FileSystemResizePending, restart its pod."));
    Some(finding)
}

fn against_growing(case: &Case, claim: &Live) -> Option<Prose> {
    let class = claim
        .body
        .dig("spec.storageClassName")
        .filled()
        .map(|name| Kind::new("storage.k8s.io", "StorageClass").named("", name));
    match class.as_ref().map(|class| case.view.live(class)) {
        _ if claim.body.dig("status.phase").str() == "Pending" => {
            Some(prose!("{} can grow only once it is bound.", claim.object.id))
        }
        Some(Lookup::Found(class)) if class.body["allowVolumeExpansion"].is_true() => None,
        Some(Lookup::Unread(_)) => {
            Some(prose!("Collect {}: the claims can be grown in place if it has allowVolumeExpansion.", class))
        }
        _ => Some(prose!(
            "{} has no StorageClass that allows expansion. If the space is needed, its data must move to a new volume; an upgrade need not wait for that.",
            claim.object.id
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn scene(size: &str, expands: bool) -> Scene {
        let set = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {volumeClaimTemplates: \
                   [{metadata: {name: data}, spec: {resources: {requests: {storage: 2Gi}}}}]}}";
        Scene::default()
            .revision("deployed", set)
            .object(set)
            .object("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast, namespace: ''}}")
            .with("allowVolumeExpansion", &expands.to_string())
            .object("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-db-0}, spec: {storageClassName: fast}}")
            .with(CLAIM_SIZE, size)
    }

    #[test]
    fn a_claim_is_grown_only_if_its_class_allows_it() {
        assert_eq!(scene("1Gi", true).the_finding(&ENTRY).remedy_ids(), ["grow-claim"]);
        assert!(scene("1Gi", false).the_finding(&ENTRY).remedies.is_empty());
    }

    #[test]
    fn a_claim_that_is_as_large_or_was_given_more_is_fine() {
        scene("2048Mi", true).assert_silent(&ENTRY);
        scene("1Gi", true).with("status.capacity.storage", "10Gi").assert_silent(&ENTRY);
    }
}
