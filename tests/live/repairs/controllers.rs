//! Repairs that concern Flux. No Flux runs here: its objects are staged, and kubectl applies under its name.

use serde_json::json;

use super::incidents::{define, installed, kill_an_upgrade, statuses};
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
    define(&mut stage, "helm.toolkit.fluxcd.io", "v2", "HelmRelease");
    stage.apply(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: shop}\nspec: {interval: 10m}\n",
        "",
    );
    stage
}

fn plan_the_unlock(stage: &Stage) {
    stage.dump("dump");
    write_plan(stage, "dump --rule operation-pending --max-risk disruptive");
}

fn is_suspended(stage: &Stage) -> bool {
    stage.get("helmrelease/shop")["spec"]["suspend"] == true
}

/// Runs the plan with a kubectl that does `action` when it is asked to patch a Secret.
fn run_until_the_record(stage: &Stage, action: &str) -> String {
    let real = stage.plane.kubectl();
    let wrapper =
        format!("#!/bin/sh\ncase $* in *'patch secret/'*) {action} ;; esac\nexec '{}' \"$@\"\n", real.display());
    stage.write("faulty/kubectl", &wrapper);
    stage.fails(&format!("chmod +x faulty/kubectl; PATH=$PWD/faulty:$PATH {STOPPED} dash plan.sh"))
}

#[test]
fn flux_is_suspended_for_the_repair_and_resumed() {
    let stage = pending_under_flux();
    plan_the_unlock(&stage);
    let said = stage.sh(&format!("{STOPPED} dash plan.sh"));
    let steps: Vec<_> = said.lines().filter_map(|line| line.strip_prefix("==> ")?.split(' ').next()).collect();
    assert_eq!(steps, ["Suspend", "Mark", "Resume"]);
    assert!(!is_suspended(&stage) && statuses(&stage) == ["deployed", "failed"]);
    stage.sh("dash helm-forensics-backup.*/undo.sh");
    assert!(!is_suspended(&stage) && statuses(&stage) == ["deployed", "pending-upgrade"]);
}

#[test]
fn a_plan_that_fails_or_is_killed_says_what_is_still_paused() {
    let stage = pending_under_flux();
    for action in ["exit 1", "kill -TERM $PPID; exit 0"] {
        plan_the_unlock(&stage);
        let said = run_until_the_record(&stage, action);
        assert!(said.contains("Stopped during: Mark") && said.contains("Done before that: Suspend"), "{said}");
        assert!(is_suspended(&stage) && statuses(&stage) == ["deployed", "pending-upgrade"]);
        let (_, resume) = said.split_once("STILL PAUSED").unwrap().1.split_once('\n').unwrap();
        stage.sh(if action == "exit 1" {
            resume
        } else {
            "dash \"$(ls -t helm-forensics-backup.*/undo.sh | head -n 1)\""
        });
        assert!(!is_suspended(&stage));
    }
}
