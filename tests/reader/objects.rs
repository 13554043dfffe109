//! The `objects` command.

use serde_json::json;

use crate::support::*;

fn show(files: &Files, flags: &[&str]) -> (Option<i32>, String) {
    let output = program().arg("objects").arg(folder(files).path()).args(flags).output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

fn names(flags: &[&str]) -> Vec<String> {
    let (_, table) = show(&file("all.yaml", LIST), flags);
    let rows = table.lines().skip(1).map(|row| row.split_whitespace().collect::<Vec<_>>());
    rows.map(|cells| format!("{}/{}", cells[0], cells[2])).collect()
}

#[test]
fn kinds_are_spelt_as_for_kubectl_and_names_take_wildcards() {
    assert_eq!(names(&[]).len(), 5);
    for spelling in ["Deployment/*", "deploy", "deployments.apps/sh?p", "dep*/shop"] {
        assert_eq!(names(&["--object", spelling]), ["Deployment/shop"], "{spelling}");
    }
    assert_eq!(
        names(&["--object", "svc", "--object", "*/*.v2"]),
        ["Secret/sh.helm.release.v1.shop.v2", "Service/shop"]
    );
}

#[test]
fn no_match_is_not_passed_off_as_an_empty_cluster() {
    for flags in [["--object", "Pod"], ["-n", "other"], ["--release", "other"]] {
        let (status, said) = show(&file("all.yaml", LIST), &flags);
        assert!(status == Some(2) && said.contains("though the cluster may") && said.contains("Service"), "{said}");
    }
}

#[test]
fn a_row_tells_a_pods_state() {
    let container = json!({"ready": false, "restartCount": 7, "state": {"waiting": {"reason": "CrashLoopBackOff"}}});
    let status = json!({"phase": "Running", "containerStatuses": [container]});
    let pod = deployed(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "status": status}));
    let (_, table) = show(&file("pod.json", pretty(&pod)), &["-v"]);
    assert!(table.contains("0/1 CrashLoopBackOff, restarts: 7") && table.ends_with("pod.json:1\n"), "{table}");
}

#[test]
fn a_record_in_a_config_map_and_a_copy_of_its_secret_are_masked() {
    let values = json!({"password": "correct-horse"});
    let mut stored = record_of(json!({"name": "shop", "version": 1, "info": {"status": "deployed"}, "config": values}));
    let payload = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, text(&stored["data"]["release"])).unwrap();
    stored["data"]["release"] = String::from_utf8(payload).unwrap().into();
    stored["kind"] = "ConfigMap".into();
    let mut copy = deployed(settings("correct-horse"));
    copy["metadata"] = json!({"name": "copy", "namespace": "other", "uid": "copy"});
    let files = file("all.json", pretty(&list(&[stored, copy])));
    for (namespace, key) in [("store", "release"), ("other", "level")] {
        let shown: serde_json::Value = serde_json::from_str(&show(&files, &["-n", namespace, "-o", "json"]).1).unwrap();
        assert_eq!(shown["items"][0]["data"][key], "<masked>");
    }
    assert!(show(&files, &["-o", "yaml", "--show-secrets"]).1.contains("level: correct-horse"));
}
