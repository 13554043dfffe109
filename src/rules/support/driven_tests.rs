//! What each driver makes of the rules' remedies, and how a plan joins them.

use super::finding::Finding;
use super::scene::{OWNED, SETTINGS, Scene};
use crate::mask::Shown;
use crate::repair::{Plan, Planned, Risk};
use crate::rules::{drift, flux_retries_exhausted, flux_suspended, last_revision_failed, operation_pending};
use crate::value::prose::{Prose, joined};

const CLAIM: &str = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}";
const SNAPSHOT: &str = "history: [{name: shop, namespace: store, version: 1, status: failed, chartName: shop}]";

fn history(statuses: &[&str]) -> Scene {
    let manifest = format!("---\n{CLAIM}\n---\n{SETTINGS}\n");
    let scene = statuses.iter().fold(Scene::default(), |scene, status| scene.revision(status, &manifest));
    scene.object(CLAIM).with("metadata", OWNED).object(SETTINGS).with("metadata", OWNED)
}

/// The newest object, as written by this field manager.
fn managed_by(scene: Scene, manager: &str) -> Scene {
    let fields = "{'f:metadata': {'f:annotations': {'f:meta.helm.sh/release-name': {}}}}";
    scene.with("metadata.managedFields", &format!("[{{manager: {manager}, operation: Apply, fieldsV1: {fields}}}]"))
}

fn with_flux(scene: Scene, spec: &str, status: &str) -> Scene {
    scene.object(&format!(
        "{{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: shop, generation: 2}}, \
         spec: {{{spec}}}, status: {{storageNamespace: store, {status}}}}}"
    ))
}

fn with_k3s(scene: Scene, kind: &str, spec: &str) -> Scene {
    scene
        .object(&format!("{{apiVersion: helm.cattle.io/v1, kind: {kind}, metadata: {{name: shop}}, spec: {{{spec}}}}}"))
}

/// As `collect -n store` would have it.
fn collected(scene: Scene) -> Scene {
    scene
        .object("{apiVersion: helm-forensics/v1, kind: Collection, collected: [{resource: secrets, namespace: store}]}")
}

fn said(finding: &Finding) -> Prose {
    let titles = finding.remedies.iter().map(|remedy| &remedy.title);
    joined(finding.do_not.iter().chain(&finding.advice).chain(titles), " ")
}

#[test]
fn helms_command_is_refused_where_the_records_are_apart_from_the_objects() {
    let apart = Scene::default()
        .revision("deployed", SETTINGS)
        .record("metadata.namespace", "flux-system")
        .revision("failed", "")
        .record("metadata.namespace", "flux-system");
    let finding = apart.the_finding(&last_revision_failed::ENTRY);
    assert!(finding.remedies.is_empty() && said(&finding).contains("second copy"));
}

#[test]
fn a_server_side_rollback_is_forced_under_flux_and_refused_under_fleet() {
    let failed =
        history(&["deployed", "failed"]).with("data.level", "debug").payload("apply_method", "ssa").helm("4.2.0");
    let rollback = |scene: Scene| scene.the_finding(&last_revision_failed::ENTRY);
    assert!(!rollback(managed_by(failed.clone(), "helm")).best_commands().contains("--force-conflicts"));
    let flux = with_flux(managed_by(failed.clone(), "helm-controller"), "", "");
    assert!(rollback(flux).best_commands().contains("--force-conflicts"));
    let fleet = rollback(managed_by(failed, "fleetagent"));
    assert!(fleet.remedies.is_empty() && said(&fleet).contains("Fleet applies this release server-side"));
}

#[test]
fn resuming_is_destructive_whichever_part_of_the_identity_has_changed() {
    let resume = |spec: &str| {
        with_flux(history(&["deployed"]), &format!("suspend: true, {spec}"), SNAPSHOT)
            .the_finding(&flux_suspended::ENTRY)
    };
    for spec in [
        "releaseName: other",
        "releaseName: shop, targetNamespace: other",
        "storageNamespace: other",
        "chart: {spec: {chart: other, sourceRef: {kind: HelmRepository}}}",
    ] {
        let finding = resume(spec);
        assert_eq!(finding.remedies[0].risk, Risk::Destructive, "{spec}");
        assert!(said(&finding).contains("PersistentVolumeClaim/data"), "{spec}");
    }
    for spec in [
        "releaseName: shop, targetNamespace: store",
        "chart: {spec: {chart: ./deploy, sourceRef: {kind: GitRepository}}}",
        "chart: {spec: {chart: other}}, upgrade: {chartNameChangeStrategy: InPlaceUpdate}",
    ] {
        assert_eq!(resume(spec).remedies[0].risk, Risk::Disruptive, "{spec}");
    }
}

#[test]
fn a_reset_is_rated_by_the_remediation_of_an_upgrade() {
    let stalled = format!("{SNAPSHOT}, conditions: [{{type: Stalled, status: 'True', reason: RetriesExceeded}}]");
    for (spec, risk) in [
        ("install: {remediation: {retries: 3}}", Risk::Disruptive),
        ("upgrade: {remediation: {retries: 3}}", Risk::Disruptive),
        ("upgrade: {remediation: {retries: 3, strategy: uninstall}}", Risk::Destructive),
        (
            "upgrade: {remediation: {retries: 3, strategy: uninstall}, strategy: {name: RetryOnFailure}}",
            Risk::Disruptive,
        ),
    ] {
        let finding = with_flux(history(&["failed"]), spec, &stalled).the_finding(&flux_retries_exhausted::ENTRY);
        assert_eq!(finding.remedies[0].risk, risk, "{spec}");
    }
}

#[test]
fn a_helm_release_that_the_dump_lacks_is_not_written() {
    let labels = "{helm.toolkit.fluxcd.io/name: shop, helm.toolkit.fluxcd.io/namespace: hub}";
    let scene = history(&["deployed", "pending-upgrade"]).with("metadata.labels", labels);
    let finding = scene.the_finding(&operation_pending::ENTRY);
    assert!(!finding.best_commands().contains("hub") && said(&finding).contains("hub/shop"));
    assert!(said(&finding).contains("spec.kubeConfig"));
}

#[test]
fn no_plan_acts_in_a_namespace_that_was_not_collected() {
    let status = "storageNamespace: far, history: [{name: shop, namespace: far, version: 2, status: pending-upgrade}], \
        conditions: [{type: Stalled, status: 'True', reason: RetriesExceeded}]";
    let far = with_flux(Scene::default().neighbour(), "", status).with("metadata.namespace", "far");
    assert!(far.the_finding(&operation_pending::ENTRY).remedies.is_empty());
    assert_eq!(far.the_finding(&flux_retries_exhausted::ENTRY).remedy_ids(), ["flux-reset", "flux-suspend"]);
    let finding = collected(far).the_finding(&flux_retries_exhausted::ENTRY);
    assert!(finding.remedies.is_empty() && said(&finding).contains("namespace far"));

    let driven_from_afar = with_flux(
        history(&["deployed", "pending-upgrade"]),
        "releaseName: shop, targetNamespace: store, storageNamespace: store",
        "",
    )
    .with("metadata.namespace", "far");
    assert!(driven_from_afar.the_finding(&operation_pending::ENTRY).best_commands().contains("object far "));
    let finding = collected(driven_from_afar).the_finding(&operation_pending::ENTRY);
    assert!(!finding.best_commands().contains("object far ") && said(&finding).contains("yourself first"));
}

#[test]
fn what_a_driver_is_told_to_ignore_is_no_edit() {
    let edited = history(&["deployed"]).with("data.level", "debug");
    let edits = |ignore: &str| {
        with_flux(edited.clone(), &format!("driftDetection: {{ignore: [{ignore}]}}"), "").findings(&drift::ENTRY).len()
    };
    for ignore in
        ["{paths: [/data/level]}", "{paths: [''], target: {kind: 'Config.*', name: 'a|settings'}}", "{paths: [/data]}"]
    {
        assert_eq!(edits(ignore), 0, "{ignore}");
    }
    for ignore in [
        "{paths: [/data/lev]}",
        "{paths: [/data], target: {name: set}}",
        "{paths: [/data], target: {labelSelector: a=b}}",
    ] {
        assert_eq!(edits(ignore), 1, "{ignore}");
    }
    let fleet = managed_by(edited.clone(), "fleetagent");
    assert!(fleet.the_finding(&drift::ENTRY).best_commands().contains("--field-manager=fleetagent"));
    let deployment = "{apiVersion: fleet.cattle.io/v1alpha1, kind: BundleDeployment, metadata: {name: shop}, \
        spec: {options: {diff: {comparePatches: [{apiVersion: v1, kind: ConfigMap, jsonPointers: [/data/level]}]}}}, \
        status: {release: 'store/shop:1'}}";
    fleet.object(deployment).assert_silent(&drift::ENTRY);
}

#[test]
fn under_k3s_a_repair_ends_at_a_deployed_revision() {
    let pending = |scene: Scene| scene.the_finding(&operation_pending::ENTRY);
    let upgrade = history(&["deployed", "pending-upgrade"]);
    let finding = pending(with_k3s(upgrade.clone(), "HelmChart", ""));
    assert!(
        finding.remedy_ids() == ["rollback"] && finding.best_commands().contains(r#"spec.failurePolicy '"abort"'"#)
    );
    let retries = with_k3s(upgrade.clone(), "HelmChart", "failurePolicy: retry");
    assert_eq!(pending(retries.clone()).remedy_ids(), ["unlock", "rollback"]);
    let overridden = pending(with_k3s(retries, "HelmChartConfig", ""));
    assert!(overridden.best_commands().contains("object store helmchartconfig."));

    let by_label = pending(upgrade.record(
        "metadata.labels",
        "{owner: helm, name: shop, version: '2', status: pending-upgrade, helmcharts.helm.cattle.io/configHash: A1}",
    ));
    assert!(by_label.remedy_ids() == ["rollback"] && by_label.remedies[0].risk == Risk::Destructive);
    let install = pending(with_k3s(history(&["pending-install"]), "HelmChart", ""));
    assert!(install.remedies[0].title.contains("revision deployed"));
}

#[test]
fn crossplane_is_paused_and_never_left_with_a_failed_first_revision() {
    let release = |limit: &str| {
        history(&["pending-install"])
            .object(&format!(
                "{{apiVersion: helm.crossplane.io/v1beta1, kind: Release, metadata: {{name: own, namespace: '', annotations: \
                 {{crossplane.io/external-name: shop}}}}, spec: {{forProvider: {{namespace: store}}, {limit}}}}}"
            ))
            .the_finding(&operation_pending::ENTRY)
    };
    let limited = release("rollbackLimit: 3");
    assert!(
        limited.remedies[0].title.contains("revision deployed")
            && limited.best_commands().contains("crossplane.io/paused")
    );
    assert!(release("").remedies[0].title.contains("revision failed"));
}

#[test]
fn no_repair_of_the_history_is_offered_under_an_operator() {
    let owner = "[{apiVersion: example.com/v1, kind: Shop, name: shop, uid: u, controller: true}]";
    let scene = history(&["deployed", "pending-upgrade"]).record("metadata.ownerReferences", owner);
    let finding = scene.the_finding(&operation_pending::ENTRY);
    assert!(finding.remedies.is_empty() && said(&finding).contains("scale the operator to zero"));
}

#[test]
fn terraform_needs_more_than_a_refresh_only_after_a_failed_first_install() {
    let afterwards = |statuses| {
        let scene = managed_by(history(statuses), "terraform-provider-helm_v3.0.2_x5");
        joined(&scene.the_finding(&operation_pending::ENTRY).remedies[0].afterwards, " ")
    };
    assert!(afterwards(&["pending-install"]).contains("untaint"));
    assert!(afterwards(&["deployed", "pending-upgrade"]).contains("-refresh-only"));
}

#[test]
fn tiller_may_still_be_deleting() {
    let finding = Scene::default().tiller(5).the_finding(&crate::rules::stuck_uninstalling::ENTRY);
    assert!(finding.remedies.iter().all(|remedy| remedy.commands().contains("idle_since")));
}

/// The script for the best remedy of each finding.
fn plan_of(findings: &[Finding]) -> (String, Option<String>) {
    let planned = findings.iter().map(|finding| Planned {
        group: String::new(),
        finding: Shown::without_dump(&finding.summary),
        title: Shown::without_dump(&finding.remedies[0].title),
        beforehand: Vec::new(),
        afterwards: Vec::new(),
        remedy: &finding.remedies[0],
    });
    let plan = Plan::new(planned.collect(), Risk::Destructive);
    (plan.script(&[], &[]), plan.omission())
}

#[test]
fn equal_actions_merge_and_a_contradiction_is_reported() {
    let has_three_steps = |script: &str| script.contains("  step 3 ") && !script.contains("  step 4 ");
    let under_flux = with_flux(history(&["deployed", "pending-upgrade"]), "", "");
    let unlock = under_flux.the_finding(&operation_pending::ENTRY);
    let (script, omission) = plan_of(&[unlock.clone(), unlock.clone()]);
    assert!(has_three_steps(&script) && omission.is_none(), "{script}");

    // The rollback must leave Flux suspended, so the unlock may not resume it.
    let mut rollback = unlock.clone();
    rollback.remedies.remove(0);
    let (script, _) = plan_of(&[unlock.clone(), rollback]);
    assert!(has_three_steps(&script) && !script.contains("Resume HelmRelease"), "{script}");

    let keep = history(&["deployed", "uninstalling"]).the_finding(&crate::rules::stuck_uninstalling::ENTRY);
    let (script, omission) = plan_of(&[unlock, keep]);
    assert!(script.contains("Left out (contradicts \"Mark revision 2") && omission.unwrap().contains("contradicting"));
}
