//! Repairs under Flux and k3s. Neither runs here: their objects are staged, and kubectl applies under their names.

use serde_json::json;

use super::incidents::{define, image, install, installed, kill_an_upgrade, statuses};
use super::proof::{Proof, STOPPED, write_plan};
use crate::harness::templates::CLAIM;
use crate::harness::{Helm, Stage};

#[test]
fn an_assigned_field_is_released_from_its_applier() {
    let stage = Stage::new(Helm::V3);
    let as_flux = "--server-side --force-conflicts --field-manager=kustomize-controller";
    stage.apply(CLAIM, as_flux);
    stage.settle();
    // Flux does this when it takes over from another manager.
    let mut entries = stage.get("pvc/shop-data")["metadata"]["managedFields"].clone();
    for entry in entries.as_array_mut().unwrap() {
        if entry["manager"] == "kustomize-controller" {
            entry["fieldsV1"]["f:spec"]["f:volumeName"] = json!({});
        } else {
            entry["fieldsV1"].as_object_mut().unwrap().remove("f:spec");
        }
    }
    stage.sh(&format!("k patch pvc/shop-data --type=merge -p '{}'", json!({"metadata": {"managedFields": entries}})));
    let apply = format!("k apply -f applied.yaml {as_flux}");
    Proof::of(&stage, "immutable-field-owned", "release-field")
        .checking(|| stage.run(&format!("{apply} --dry-run=server")).success)
        .then(&apply)
        .run();
}

/// A pending release that a HelmRelease drives.
fn pending_under_flux() -> Stage {
    let mut stage = installed(Helm::V3);
    kill_an_upgrade(&stage, &[]);
    add_helm_release(&mut stage);
    stage
}

fn add_helm_release(stage: &mut Stage) {
    define(stage, "helm.toolkit.fluxcd.io", "v2", "HelmRelease");
    stage.apply(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: shop}\nspec: {interval: 10m}\n",
        "",
    );
}

fn plan_the_unlock(stage: &Stage) {
    stage.dump("dump");
    write_plan(stage, "dump --rule operation-pending --max-risk disruptive");
}

fn is_suspended(stage: &Stage) -> bool {
    stage.get("helmrelease/shop")["spec"]["suspend"] == true
}

#[test]
fn flux_is_suspended_for_the_repair_and_resumed() {
    let stage = pending_under_flux();
    plan_the_unlock(&stage);
    let said = stage.sh(&format!("{STOPPED} dash plan.sh"));
    let steps: Vec<_> = said.lines().filter_map(|line| line.strip_prefix("==> ")?.split(' ').nth(1)).collect();
    assert_eq!(steps, ["Suspend", "Mark", "Resume"]);
    assert!(!is_suspended(&stage) && statuses(&stage) == ["deployed", "failed"]);
    stage.sh("dash helm-forensics-backup.*/undo.sh");
    assert!(!is_suspended(&stage) && statuses(&stage) == ["deployed", "pending-upgrade"]);
}

#[test]
fn the_account_of_a_pause_survives_a_failure_a_kill_and_a_closed_pipe() {
    let stage = pending_under_flux();
    for (mishap, second_step) in [
        ("exit 1", "Not done"),
        ("kill -INT $PPID; exit 1", "Not done"),
        // Nothing can be learnt after this one.
        ("kill -KILL $PPID; exit 1", "OUTCOME UNKNOWN"),
    ] {
        plan_the_unlock(&stage);
        stage.intercept("kubectl", &format!("case $* in *'patch secret/'*--patch-file*) {mishap} ;; esac"));
        stage.sh(&format!("rm -rf helm-forensics-backup.*; {STOPPED} dash plan.sh 2>&1 | head -n 1"));
        stage.intercept("kubectl", "");
        let account = stage.sh("cat helm-forensics-backup.*/account.txt");
        assert!(
            account.contains("Done: 1. Suspend") && account.contains(&format!("{second_step}: 2. Mark")),
            "{account}"
        );
        assert!(is_suspended(&stage) && statuses(&stage) == ["deployed", "pending-upgrade"]);

        let findings = stage.analyze()["findings"].clone();
        let paused = findings.as_array().unwrap().iter().find(|finding| finding["rule"] == "flux-suspended").unwrap();
        assert!(paused["severity"] == "warning" && paused["summary"].as_str().unwrap().contains("by a repair plan"));
        if mishap == "exit 1" {
            stage.sh("dash helm-forensics-backup.*/undo.sh");
        } else {
            stage.sh(account.split_once("STILL PAUSED").unwrap().1.split_once('\n').unwrap().1);
        }
        assert!(
            !is_suspended(&stage)
                && !stage.get("helmrelease/shop")["metadata"]["annotations"].to_string().contains("paused")
        );
    }
}

#[test]
fn a_copy_that_was_overtaken_leaves_nothing_paused() {
    let stage = pending_under_flux();
    plan_the_unlock(&stage);
    stage.intercept(
        "kubectl",
        "case $* in *' patch helmrelease'*--patch-file*) ! mkdir other || dash plan.sh >other/said ;; esac 2>/dev/null",
    );
    assert!(stage.fails(&format!("{STOPPED} dash plan.sh")).contains("Not done: 1. Suspend"));
    assert!(stage.read("other/said").contains("Done."));
    assert!(!is_suspended(&stage) && statuses(&stage) == ["deployed", "failed"]);
}

#[test]
fn flux_stays_suspended_after_a_rollback_that_takes_its_fields() {
    let mut stage = Stage::new(Helm::V4);
    // Helm names its field manager in its own code, so the entries are renamed.
    install(&stage, &[]);
    kill_an_upgrade(&stage, &[]);
    stage.sh(
        r#"k get deploy/shop -o json --show-managed-fields | sed 's/"manager": "helm"/"manager": "helm-controller"/' |
        grep -v resourceVersion | k replace -f -"#,
    );
    add_helm_release(&mut stage);
    assert!(stage.fails("helm rollback shop 1").contains("conflict"));
    stage.dump("dump");
    write_plan(&stage, "dump --rule last-revision-failed --max-risk disruptive");
    assert!(stage.sh("dash plan.sh").contains("STILL PAUSED"));
    assert!(is_suspended(&stage) && image(&stage).ends_with(":1.0.0"));
}

#[test]
fn k3s_is_kept_from_reinstalling_until_the_pause_is_ended() {
    let mut stage = installed(Helm::V3);
    kill_an_upgrade(&stage, &[]);
    define(&mut stage, "helm.cattle.io", "v1", "HelmChart");
    stage.apply("---\n{apiVersion: helm.cattle.io/v1, kind: HelmChart, metadata: {name: shop}, spec: {failurePolicy: reinstall}}", "");
    let policy = || stage.get("helmchart/shop")["spec"]["failurePolicy"].clone();
    plan_the_unlock(&stage);
    stage.sh(&format!("{STOPPED} dash plan.sh"));
    assert!(policy() == "abort" && statuses(&stage).last().unwrap() == "deployed");
    stage.dump("dump");
    write_plan(&stage, "dump --rule left-paused --max-risk destructive");
    stage.sh("dash plan.sh");
    assert_eq!(policy(), "reinstall");
}
