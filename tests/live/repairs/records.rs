//! Repairs of a release's history.

use super::incidents::{ballast, image, install, installed, kill_an_upgrade, shop, statuses};
use super::proof::{Proof, Undo};
use super::with_both_helms;
use crate::harness::templates::hook;
use crate::harness::{Helm, Stage};

const RECORD: &str = "secret/sh.helm.release.v1.shop";

with_both_helms!(a_pending_upgrade_is_unlocked, a_half_uninstalled_release_is_kept, an_uninstall_is_finished);
with_both_helms!(a_pending_upgrade_is_rolled_back);

fn prove_unlock(stage: &Stage) {
    let next = shop(stage, "1.2.0", &[]);
    assert!(stage.fails(&format!("helm upgrade shop {next}")).contains("another operation"));
    let content = || stage.sh("helm get manifest shop; helm get values shop --all");
    let before = content();
    Proof::of(stage, "operation-pending", "unlock")
        .checking(|| statuses(stage).last().unwrap() == "failed" && content() == before)
        .then_upgrade(&next)
        .run();
}

fn a_pending_upgrade_is_unlocked(helm: Helm) {
    let stage = installed(helm);
    kill_an_upgrade(&stage, &[]);
    prove_unlock(&stage);
    // Helm upgrades from the deployed revision, so what only the killed one created stays.
    assert!(!stage.get("deploy/worker").is_null());
}

#[test]
fn a_pending_install_in_a_config_map_is_unlocked() {
    let mut stage = Stage::new(Helm::V4);
    stage.driver = "configmap";
    kill_an_upgrade(&stage, &[]);
    prove_unlock(&stage);
}

#[test]
fn a_record_near_the_size_limit_is_unlocked() {
    let stage = Stage::new(Helm::V3);
    kill_an_upgrade(&stage, &[&ballast(&stage)]);
    let size = stage.get(&format!("{RECORD}.v1"))["data"]["release"].as_str().unwrap().len() / 4 * 3;
    assert!(size > 900_000, "{size}");
    prove_unlock(&stage);
}

/// Before 1.20, kubectl has no `--patch-file`, and the plan replaces the record instead.
#[test]
fn the_commands_for_an_old_kubectl_unlock_too() {
    let stage = installed(Helm::V3);
    kill_an_upgrade(&stage, &[]);
    Proof::of(&stage, "operation-pending", "unlock")
        .reading("dump --kube-version 1.19")
        .checking(|| stage.get(&format!("{RECORD}.v2"))["metadata"]["labels"]["status"] == "failed")
        .then_upgrade(&shop(&stage, "1.2.0", &[]))
        .run();
    assert!(!stage.read("plan.sh").contains("--patch-file"));
}

#[test]
fn a_pending_record_whose_label_was_patched_is_unlocked() {
    let stage = installed(Helm::V3);
    kill_an_upgrade(&stage, &[]);
    stage.sh(&format!("k label --overwrite {RECORD}.v2 status=deployed"));
    Proof::of(&stage, "label-payload-mismatch", "unlock").then_upgrade(&shop(&stage, "1.2.0", &[])).run();
}

fn a_pending_upgrade_is_rolled_back(helm: Helm) {
    let stage = installed(helm);
    kill_an_upgrade(&stage, &[]);
    Proof::of(&stage, "operation-pending", "rollback")
        .checking(|| image(&stage).ends_with(":1.0.0"))
        .deleting(&["Deployment/worker"])
        .undo(Undo::Forward)
        .then_upgrade(&shop(&stage, "1.2.0", &[]))
        .run();
}

fn half_uninstalled(helm: Helm) -> Stage {
    let stage = Stage::new(helm);
    install(&stage, &[&hook("pre-delete", "before-hook-creation", "slow")]);
    stage.interrupt("helm uninstall shop", "k get job/shop-migrate");
    stage
}

fn a_half_uninstalled_release_is_kept(helm: Helm) {
    let stage = half_uninstalled(helm);
    let next = shop(&stage, "1.1.0", &[]);
    assert!(stage.fails(&format!("helm upgrade shop {next}")).contains("no deployed releases"));
    Proof::of(&stage, "stuck-uninstalling", "keep-release").then_upgrade(&next).run();
}

fn an_uninstall_is_finished(helm: Helm) {
    let stage = Stage::new(helm);
    let chart =
        stage.chart("1.0.0", &[crate::harness::templates::CONFIG, &hook("pre-delete", "hook-succeeded", "slow")]);
    stage.deploy(&chart);
    stage.interrupt("helm uninstall shop", "k get job/shop-migrate");
    Proof::of(&stage, "stuck-uninstalling", "finish-uninstall")
        .deleting(&["ConfigMap/shop-config", "Secret/sh.helm.release.v1.shop.v1"])
        .undo(Undo::None)
        .then(&format!("helm install shop {chart}"))
        .run();
}

#[test]
fn lost_labels_are_mended() {
    let stage = installed(Helm::V3);
    stage.deploy(&shop(&stage, "1.1.0", &[]));
    stage.sh(&format!("k label {RECORD}.v2 owner- name- status- version-"));
    Proof::of(&stage, "label-payload-mismatch", "mend-labels")
        .checking(|| statuses(&stage) == ["superseded", "deployed"])
        .then_upgrade(&shop(&stage, "1.2.0", &[]))
        .run();
}

#[test]
fn a_wrong_status_label_is_mended() {
    let stage = installed(Helm::V4);
    stage.deploy(&shop(&stage, "1.1.0", &[]));
    stage.sh(&format!("k label --overwrite {RECORD}.v1 status=deployed"));
    Proof::of(&stage, "label-payload-mismatch", "mend-labels").then_upgrade(&shop(&stage, "1.2.0", &[])).run();
}

/// Upgrades, then restores revision 1's record from a backup in which it is deployed.
fn twice_deployed() -> Stage {
    let stage = installed(Helm::V3);
    stage.sh(&format!("k get {RECORD}.v1 -o yaml | grep -v resourceVersion: >first.yaml"));
    stage.deploy(&shop(&stage, "1.1.0", &[]));
    stage.sh("k replace -f first.yaml");
    stage
}

#[test]
fn a_second_deployed_revision_is_superseded() {
    let stage = twice_deployed();
    Proof::of(&stage, "multiple-deployed", "supersede")
        .checking(|| statuses(&stage) == ["superseded", "deployed"])
        .then_upgrade(&shop(&stage, "1.2.0", &[]))
        .run();
}

#[test]
fn an_unreadable_record_is_set_aside() {
    let stage = twice_deployed();
    let cut = stage.get(&format!("{RECORD}.v2"))["data"]["release"].as_str().unwrap()[..800].to_string();
    stage.sh(&format!(r#"k patch {RECORD}.v2 -p '{{"data":{{"release":"{cut}"}}}}'"#));
    let next = shop(&stage, "1.2.0", &[]);
    assert!(stage.fails(&format!("helm upgrade shop {next}")).contains("already exists"));
    Proof::of(&stage, "unreadable-record", "set-aside")
        .deleting(&["Secret/sh.helm.release.v1.shop.v2"])
        .then_upgrade(&next)
        .run();
}
