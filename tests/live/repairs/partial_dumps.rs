//! Plans from dumps that lack the records' payloads, or the records.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::incidents::{PASSWORD, installed, kill_an_upgrade, shop, statuses};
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
fn a_redacted_dump_gives_a_plan_that_restores_the_real_secret() {
    let stage = pending(Helm::V3);
    stage.sh(r#"k patch secret/shop-db -p '{"stringData":{"password":"set-by-hand"}}'"#);
    stage.dump("dump");
    stage.sh("helm-forensics redact dump --out redacted.yaml");
    let selection = "--rule operation-pending --rule drift --max-risk disruptive";
    let commands = |dump: &str| {
        let script = write_plan(&stage, &format!("{dump} {selection}"));
        script.lines().filter(|line| !line.starts_with('#')).map(String::from).collect::<Vec<_>>()
    };
    // Equal to the commands for the real dump, they can hold no stand-in.
    assert_eq!(commands("dump"), commands("redacted.yaml"));
    stage.sh(&format!("{STOPPED} dash plan.sh"));
    assert_eq!(stage.sh("k get secret/shop-db -o 'jsonpath={.data.password}' | base64 -d"), PASSWORD);
    stage.deploy(&shop(&stage, "1.2.0", &[]));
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
