//! `preflight`, and what it shares with `predict`.

use serde_json::{Value, json};

use crate::builder::{Dump, record};
use crate::config::File;
use crate::{STUCK, command, json, refusal, run};

const OUTAGE: &str = "fixtures/outage/after.yaml.gz";

fn rules(answer: &Value) -> Vec<&str> {
    let mut rules: Vec<_> =
        answer["blockers"].as_array().unwrap().iter().map(|one| one["rule"].as_str().unwrap()).collect();
    rules.dedup();
    rules
}

/// `go`, `unknown`, or the rules of the blockers.
fn answer(dump: &str, target: &str) -> String {
    let arguments: Vec<_> = ["preflight", dump].into_iter().chain(target.split(' ')).collect();
    let release = &json(&arguments)["releases"][0];
    assert!(!release["go"].is_null() || release["unknown"] != json!([]), "{release}");
    release["go"].as_bool().map_or("unknown".into(), |go| if go { "go".into() } else { rules(release).join(" ") })
}

fn revision(number: u32, status: &str, range: &str, manifest: &Value) -> Value {
    let chart = json!({"metadata": {"name": "shop", "version": "1.0.0", "kubeVersion": range}});
    record("a", number, status, "", json!({"chart": chart, "manifest": format!("---\n{manifest}\n")}))
}

fn object(api_version: &str, kind: &str) -> Value {
    let metadata = json!({"name": "web", "namespace": "a", "uid": "u", "labels": {"helm.sh/chart": "shop-1.0.0"}});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
}

#[test]
fn the_charts_range_decides_as_far_as_the_target_is_known() {
    let dump = Dump::of(&[revision(1, "deployed", ">=1.30.2 <1.33", &object("v1", "ConfigMap"))]);
    let cases = [
        ("1.32", "go"),
        ("1.33", "kube-version-unsupported"),
        ("1.30", "unknown"),
        ("1.30.2", "go"),
        ("v1.32.1-eks-1", "kube-version-unsupported"),
    ];
    for (target, expected) in cases {
        assert_eq!(answer(dump.path(), &format!("--to-kube {target}")), expected, "{target}");
    }
    assert!(refusal(&["preflight", dump.path(), "--to-kube", "1"]).contains("such as 1.34"));
}

#[test]
fn a_redacted_copy_gets_the_same_answer() {
    let copy = File::of(run(&["redact", OUTAGE, "--strict", "--out", "-"]));
    for dump in [OUTAGE, copy.path()] {
        let answers = ["--to-kube 1.34", "--to-kube 1.36", "--to-helm 4"].map(|target| answer(dump, target));
        assert_eq!(answers[..2], ["go", "kube-version-unsupported"]);
        assert_eq!(answers[2], answer(OUTAGE, "--to-helm 4"));
    }
}

#[test]
fn a_manifest_is_rewritten_early_only_to_an_api_that_is_served_today() {
    let stored = revision(1, "deployed", "", &object("policy/v1beta1", "PodDisruptionBudget"));
    for (live, remedies) in [("policy/v1", 1), ("policy/v1beta1", 0)] {
        let dump = Dump::of(&[stored.clone(), object(live, "PodDisruptionBudget")]);
        assert_eq!(answer(dump.path(), "--kube-version 1.21 --to-kube 1.24"), "go");
        let report = json(&["preflight", dump.path(), "--kube-version", "1.21", "--to-kube", "1.25"]);
        let blocker = &report["releases"][0]["blockers"][0];
        assert_eq!(
            (&blocker["rule"], blocker["remedies"].as_array().unwrap().len()),
            (&json!("removed-api"), remedies)
        );
    }
}

#[test]
fn go_never_rests_on_what_was_not_read() {
    let settings = object("v1", "ConfigMap");
    let mut masked = revision(1, "superseded", "", &settings);
    masked["data"]["release"] = "***HIDDEN***".into();
    let dumps = [
        vec![masked, revision(2, "deployed", "", &settings)],
        vec![revision(7, "deployed", "", &settings)],
        vec![revision(1, "deployed", "", &"kind: [".into())],
        vec![revision(1, "deployed", "", &object("resource.k8s.io/v1beta1", "DeviceClass"))],
    ];
    for objects in dumps {
        assert_eq!(answer(Dump::of(&objects).path(), "--to-kube 1.40"), "unknown", "{objects:?}");
    }
    for layout in ["helm-output", "troubleshoot", "cluster-info-folder"] {
        assert_eq!(answer(&format!("fixtures/layouts/{layout}"), "--to-kube 1.34"), "unknown", "{layout}");
    }
    // Without the object, and then without its managedFields.
    for live in [None, Some(settings.clone())] {
        let objects: Vec<_> = [revision(1, "deployed", "", &settings)].into_iter().chain(live).collect();
        assert_eq!(answer(Dump::of(&objects).path(), "--to-helm 4"), "unknown");
    }
}

#[test]
fn a_lock_tiller_and_hand_edits_block_helm_4() {
    assert_eq!(answer(STUCK, "--to-kube 1.34"), "operation-pending");
    assert_eq!(answer(STUCK, "--to-helm 4"), "operation-pending apply-conflict");
    assert_eq!(answer("fixtures/drifted-helm2", "--to-helm 4"), "no-deployed-release");
    let text = run(&["preflight", STUCK, "--to-helm", "4"]);
    assert!(text.contains("--server-side=true") && text.contains("Revision 3 is pending-upgrade"), "{text}");
    command(&["preflight", STUCK, "--to-helm", "4", "--fail-on", "error"]).assert().code(1);
    for (threshold, status) in [("error", 0), ("warning", 1)] {
        let thin = "fixtures/layouts/helm-output";
        command(&["preflight", thin, "--to-kube", "1.34", "--fail-on", threshold]).assert().code(status);
    }
}

#[test]
fn the_server_side_flag_overrides_the_releases_method() {
    let predict = |dump, flags: &[&str]| json(&[&["predict", "shop", dump, "--rollback", "1"], flags].concat());
    assert_eq!(rules(&predict(STUCK, &[])), [""; 0]);
    assert_eq!(rules(&predict(STUCK, &["--server-side"])), ["apply-conflict"]);
    assert_eq!(predict("fixtures/drifted-helm4", &["--server-side=false"])["outcome"], "succeeds");
    assert!(refusal(&["predict", STUCK, "--rollback", "1", "--server-side", "--helm-version", "3"]).contains("Helm 4"));
}

#[test]
fn predict_cites_the_rules_that_stop_helm_before_it_writes() {
    let settings = object("v1", "ConfigMap");
    let manifest = File::of(settings.to_string());
    let predict = |records: &[Value], manifest: &File| {
        json(&["predict", Dump::of(records).path(), "--manifest", manifest.path(), "--kube-version", "1.34"])
    };
    let old_chart = [revision(1, "deployed", "<1.30", &settings)];
    assert_eq!(rules(&predict(&old_chart, &manifest)), ["kube-version-unsupported"]);
    assert_eq!(rules(&predict(&old_chart, &File::of(settings.to_string().replace("1.0.0", "2.0.0")))), [""; 0]);

    let status = |number| ["uninstalled", "deployed"].get((number as usize).wrapping_sub(9)).unwrap_or(&"superseded");
    let reinstalled: Vec<_> = (1..=10).map(|number| revision(number, status(number), "", &settings)).collect();
    assert_eq!(rules(&predict(&reinstalled, &manifest)), ["name-in-use"]);
}

#[test]
fn a_list_that_is_cut_off_gives_neither_answer() {
    let whole = std::fs::read_to_string(format!("{STUCK}/objects.yaml")).unwrap();
    let cut = File::of(&whole[..whole.rfind("    release: ").unwrap() + 40]);
    for target in ["--to-kube 1.35", "--to-helm 4"] {
        assert_eq!(answer(cut.path(), target), "unknown", "{target}");
    }
}
