//! Plans from dumps that lack the records' payloads, or the records.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::incidents::{installed, kill_an_upgrade, shop, statuses};
use super::proof::{STOPPED, assert_plan_stops, write_plan};
use crate::harness::{Helm, Stage};

const BUSY: &str = "--error 'UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress'";

fn pending(helm: Helm) -> Stage {
    let stage = installed(helm);
    kill_an_upgrade(&stage, &[]);
    stage
}

fn assert_unlocks(stage: &Stage, arguments: &str) {
    write_plan(stage, arguments);
    assert!(assert_plan_stops(stage, "").contains("HELM_STOPPED=yes"));
    // With the clock half an hour on, the operation is old enough without the user's word.
    stage.write("later/date", "#!/bin/sh\necho $(($(command -p date +%s) + 1800))\n");
    stage.sh("chmod +x later/date; PATH=$PWD/later:$PATH dash plan.sh");
    assert_eq!(statuses(stage), ["deployed", "failed"]);
    assert_plan_stops(stage, STOPPED);
    stage.sh("dash helm-forensics-backup.*/undo.sh");
    assert_eq!(statuses(stage), ["deployed", "pending-upgrade"]);
}

#[test]
fn elided_secrets_are_enough_to_unlock() {
    let stage = pending(Helm::V4);
    let mut objects = stage.get("deploy,svc,cm,secret");
    for secret in objects["items"].as_array_mut().unwrap().iter_mut().filter(|object| object["kind"] == "Secret") {
        for value in secret["data"].as_object_mut().unwrap().values_mut() {
            *value = BASE64_STANDARD.encode(format!("{} bytes long", value.as_str().unwrap().len())).into();
        }
    }
    stage.write("elided.json", &objects.to_string());
    assert_unlocks(&stage, "elided.json");
}

#[test]
fn helms_error_is_enough_to_unlock() {
    let stage = pending(Helm::V3);
    stage.sh("k get deploy,svc,cm -o yaml >no-secrets.yaml");
    assert_unlocks(&stage, &format!("no-secrets.yaml {BUSY}"));
    stage.sh(&format!("{STOPPED} dash plan.sh"));
    stage.deploy(&shop(&stage, "1.2.0", &[]));
    assert_plan_stops(&stage, STOPPED);
}
