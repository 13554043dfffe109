use serde_json::{Value, json};

use crate::builder::{Dump, base64, record};
use crate::{STUCK, command, json, run};

fn object(kind: &str, uid: &str, data: Value) -> Value {
    let metadata = json!({"name": "settings", "namespace": "store", "uid": uid, "resourceVersion": "1"});
    json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": data})
}

/// A manifest with one object.
fn stating(kind: &str, data: Value) -> Value {
    let object = json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "settings"}, "data": data});
    json!({"manifest": object.to_string()})
}

fn column<'a>(rows: &'a Value, name: &str) -> Vec<&'a str> {
    rows.as_array().unwrap().iter().map(|row| row[name].as_str().unwrap()).collect()
}

#[test]
fn it_tells_what_a_fix_did() {
    let fields = || stating("ConfigMap", json!({"a": "1", "b": "1", "c": "1"}));
    let first = |status| record("store", 1, status, "Install complete", fields());
    let before = Dump::of(&[
        first("deployed"),
        record("store", 2, "pending-upgrade", "Preparing upgrade", fields()),
        object("ConfigMap", "old", json!({"a": "2", "b": "2", "c": "1"})),
    ]);
    let after = Dump::of(&[
        first("superseded"),
        record("store", 2, "failed", "Preparing upgrade", fields()),
        record("store", 3, "deployed", "Upgrade complete", fields()),
        object("ConfigMap", "new", json!({"a": "1", "b": "2", "c": "3"})),
    ]);
    let report = json(&["compare", before.path(), after.path()]);
    assert_eq!(report["summary"], "Partly fixed: 1 fault resolved, 1 remaining, 0 new.");
    assert_eq!(column(&report["findings"]["resolved"], "rule"), ["operation-pending"]);
    assert_eq!(column(&report["findings"]["remaining"], "rule"), ["drift"]);
    let release = &report["releases"][0];
    assert_eq!([&release["verdictBefore"], &release["verdictAfter"]], ["broken", "at-risk"]);
    assert_eq!(column(&release["revisions"], "statusAfter"), ["superseded", "failed", "deployed"]);
    assert_eq!(release["revisions"][2]["statusBefore"], Value::Null);
    assert_eq!(column(&release["objects"], "change"), ["recreated"]);
    assert_eq!(column(&release["objects"][0]["fields"], "path"), ["data.a", "data.c"]);
    assert_eq!(column(&release["edits"], "fate"), ["reverted", "kept", "new"]);
    command(&["compare", before.path(), after.path(), "--fail-on", "error"]).assert().code(0);
    command(&["compare", before.path(), after.path(), "--fail-on", "warning"]).assert().code(1);
    assert!(run(&["compare", after.path(), before.path()]).contains("Worse"));
}

#[test]
fn a_dump_against_itself_resolves_nothing() {
    let report = json(&["compare", STUCK, STUCK]);
    assert_eq!(column(&report["findings"]["remaining"], "id"), column(&json(&["analyze", STUCK])["findings"], "id"));
    assert!(report["summary"].as_str().unwrap().starts_with("Not fixed"));
    assert_eq!([&report["releases"][0]["objects"], &report["releases"][0]["revisions"]], [&json!([]); 2]);
}

#[test]
fn leaving_the_evidence_out_is_no_fix() {
    let installed = record("store", 1, "deployed", "Install complete", stating("ConfigMap", json!({"a": "1"})));
    let edited = object("ConfigMap", "one", json!({"a": "2"}));
    let before = Dump::of(&[installed.clone(), edited.clone()]);
    for after in [Dump::of(&[installed]), Dump::of(&[edited])] {
        let report = json(&["compare", before.path(), after.path()]);
        assert_eq!(report["summary"], "Cannot tell: 0 faults resolved, 0 remaining, 0 new, 1 unverified.");
        assert_eq!(column(&report["releases"][0]["edits"], "fate"), ["unverified"]);
    }
}

#[test]
fn a_secret_is_seen_to_change_and_never_shown() {
    let data = |password: &str| json!({"password": base64(password)});
    let failure = "Upgrade \"shop\" failed: rejected second-password";
    let side = |password| {
        Dump::of(&[
            record("store", 1, "failed", failure, stating("Secret", data("first-password"))),
            object("Secret", "one", data(password)),
        ])
    };
    let (before, after) = (side("first-password"), side("second-password"));
    for format in ["text", "json", "markdown"] {
        for [a, b] in [[&before, &after], [&after, &before]] {
            let text = run(&["compare", a.path(), b.path(), "-o", format]);
            assert!(
                text.contains("data.password")
                    && !text.contains("-password")
                    && !text.contains(&base64("second-password")),
                "{text}"
            );
        }
    }
}
