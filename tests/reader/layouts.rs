//! Every fixture shows the same healthy release, so none may give drift or an alarm.

use serde_json::{Value, json};

use crate::support::*;

const INTACT: [&str; 2] = ["1 superseded intact", "2 deployed intact"];
const SUMMARISED: [&str; 2] = ["1 superseded absent", "2 deployed absent"];

#[track_caller]
fn read(name: &str, layouts: &[&str], objects: usize) -> Report {
    let report = Report::of(&run(&[layout(name)], &[]));
    assert_eq!(report.problems(), [""; 0]);
    assert_eq!((report.dump("layouts"), report.dump("objects")), (&json!(layouts), &json!(objects)));
    assert!(report.drift().is_empty(), "{:#?}", report.drift());
    assert!(report.rules().iter().all(|rule| *rule == "records-not-collected"), "{:?}", report.rules());
    report
}

fn scopes<'a>(report: &'a Report, which: &str) -> &'a Value {
    &report.dump("coverage")[which]
}

#[test]
fn kubectl_proves_nothing_and_its_newest_time_stands_for_the_capture() {
    for name in ["kubectl", "kyaml", "ketall"] {
        let report = read(name, &[], 5);
        report.expect_whole();
        assert_eq!(report.dump("capturedAt"), "2026-03-02T09:00:20Z");
        assert_eq!(report.dump("capturedAtExact"), false);
        assert_eq!(scopes(&report, "listed"), &json!({}));
    }
}

#[test]
fn cluster_info_lists_seven_kinds_and_its_logs_hold_no_objects() {
    for name in ["cluster-info-stdout", "cluster-info-folder"] {
        let report = read(name, &["cluster-info dump"], 3);
        let listed = "daemonsets.apps deployments.apps events pods replicasets.apps replicationcontrollers services";
        assert_eq!(scopes(&report, "listed"), &json!({"store": listed.split(' ').collect::<Vec<_>>()}));
        assert_eq!(scopes(&report, "kinds"), &json!({"deployments.apps": 1, "nodes": 1, "services": 1}));
        assert_eq!(report.0["releases"][0]["verdict"], "unknown");
    }
}

#[test]
fn must_gather_elides_payloads_and_keeps_labels() {
    let report = read("must-gather", &["must-gather"], 5);
    assert_eq!(report.revisions(), ["1 superseded masked", "2 deployed masked"]);
    assert_eq!(report.dump("capturedAt"), "2026-03-05T11:00:30Z");
    assert_eq!(
        scopes(&report, "listed")["store"],
        json!(["configmaps", "deployments.apps", "pods", "secrets", "services"])
    );
}

#[test]
fn troubleshoot_gives_history_from_its_summary_and_time_from_its_archive() {
    let report = read("troubleshoot", &["troubleshoot.sh"], 3);
    assert_eq!(report.revisions(), SUMMARISED);
    assert_eq!(report.0["releases"][0]["revisions"][1]["chart"], "shop-1.1.0");
    assert_eq!(report.dump("kubernetes"), "1.30.6");
    assert_eq!(scopes(&report, "listed")["store"], json!(["configmaps", "deployments.apps", "pods", "services"]));
    let packed = Report::of_files(&file("bundle.tar.gz", gzip(tar(&files_of("troubleshoot")))));
    assert_eq!(packed.dump("capturedAt"), "2026-03-09T00:00:00Z");
}

#[test]
fn a_value_that_troubleshoot_hid_is_no_drift_from_a_saved_manifest() {
    let manifest = files_of("helm-output").into_iter().filter(|(name, _)| name == "shop-manifest.yaml");
    let mut files: Files = files_of("troubleshoot").into_iter().chain(manifest).collect();
    assert!(Report::of_files(&files).drift().is_empty());
    for (_, content) in &mut files {
        *content = String::from_utf8_lossy(content).replace("***HIDDEN***", "admin").into();
    }
    assert_eq!(Report::of_files(&files).drift()[0]["actual"], "admin");
}

#[test]
fn velero_proves_absence_only_with_its_backup_object() {
    let report = read("velero", &["Velero"], 6);
    assert_eq!(report.revisions(), INTACT);
    assert_eq!(report.dump("capturedAt"), "2026-03-06T02:00:09Z");
    assert_eq!(report.dump("kubernetes"), "1.29.9");
    let without = |words: &[&str]| {
        let kept = files_of("velero").into_iter().filter(|(name, _)| !words.iter().any(|word| name.contains(word)));
        Report::of_files(&kept.collect())
    };
    assert_eq!(without(&["services"]).rules(), ["missing-object"]);
    assert_eq!(without(&["services", "velero-backup"]).rules(), [""; 0]);
}

#[test]
fn support_bundle_kit_gives_the_current_revision_from_a_rancher_app() {
    let report = read("support-bundle-kit", &["support-bundle-kit"], 4);
    assert_eq!(report.revisions(), ["2 deployed absent"]);
    assert_eq!(report.dump("capturedAt"), "2026-03-07T08:00:00Z");
    assert_eq!(report.dump("kubernetes"), "1.28.15");
    assert_eq!(scopes(&report, "listed"), &json!({"store": ["*"]}));
    assert_eq!(scopes(&report, "withheld"), &json!({"*": ["jobs.batch"], "store": ["secrets"]}));
}

#[test]
fn crust_gather_replaces_strings_which_are_then_unknown() {
    let report = read("crust-gather", &["crust-gather"], 5);
    report.expect_whole();
    assert_eq!(report.dump("capturedAt"), "2026-03-08T10:00:00Z");
    assert_eq!(report.dump("kubernetes"), "1.32.2");
}

#[test]
fn fields_that_kube_dump_strips_are_no_drift() {
    assert_eq!(read("kube-dump", &[], 5).revisions(), INTACT);
}

#[test]
fn a_saved_manifest_is_desired_state_and_not_live_objects() {
    let report = read("helm-output", &[], 3);
    assert_eq!(report.revisions(), SUMMARISED);
    assert_eq!(report.0["releases"][0]["revisions"][0]["updated"], "2026-03-01T09:00:00Z");
    let values = program().args(["get", "values", "shop", "-o", "json"]).arg(layout("helm-output")).output().unwrap();
    assert_eq!(Report::of(&values).0, json!({"currency": "EUR"}));
}

#[test]
fn a_terminal_session_with_helm_tables_is_read() {
    let session = "$ helm history shop -n store\n\
        REVISION\tUPDATED                 \tSTATUS         \tCHART     \tAPP VERSION\tDESCRIPTION\n\
        1       \tSun Mar  1 10:00:00 2026\tdeployed       \tshop-1.0.0\t1.0.0      \tInstall complete\n\
        2       \tMon Mar  2 10:00:00 2026\tpending-upgrade\tshop-1.1.0\t1.1.0      \tPreparing upgrade\n";
    for pasted in [session.into(), session.replace('\t', "    ")] {
        let report = Report::of_files(&file("session.txt", &pasted));
        assert_eq!(report.revisions(), ["1 deployed absent", "2 pending-upgrade absent"], "{pasted}");
        assert!(report.rules().contains(&"operation-pending"));
    }
}
