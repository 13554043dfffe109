use serde_json::{Value, json};

use crate::{STUCK, command, json, run};

#[test]
fn text_reports() {
    for name in ["stuck-and-drifted", "flux-gave-up", "drifted-helm2", "healthy-quirks"] {
        insta::assert_snapshot!(name, run(&["analyze", &format!("fixtures/{name}")]));
    }
}

fn edits(report: &Value, field: &str) -> Vec<(String, Value)> {
    let entries = report["releases"][0]["drift"].as_array().unwrap().iter().filter(|entry| entry["cause"] == "edit");
    entries
        .map(|entry| (entry["path"].as_str().unwrap().rsplit('.').next().unwrap().into(), entry[field].clone()))
        .collect()
}

#[test]
fn an_edits_fate_depends_on_the_helm() {
    let fate = |fixture: &str, flags: &[&str], path: &str| {
        let report = json(&[&["analyze", fixture], flags].concat());
        edits(&report, "onUpgrade").into_iter().find(|(own, _)| own == path).unwrap().1
    };
    assert_eq!(fate("fixtures/drifted-helm2", &[], "image"), "kept");
    assert_eq!(fate("fixtures/drifted-helm4", &[], "image"), "conflict");
    assert_eq!(fate("fixtures/drifted-helm4", &["--helm-version", "3.19"], "image"), "reverted");
    assert_eq!(fate("fixtures/drifted-helm4", &["--helm-version", "3.19"], "size"), "kept");
}

#[test]
fn a_changed_secret_is_reported_and_shown_only_when_asked() {
    let actual = |flags: &[&str]| edits(&json(&[&["analyze", "fixtures/drifted-helm4"], flags].concat()), "actual");
    assert!(actual(&[]).contains(&("password".into(), json!({"masked": true}))));
    assert!(actual(&["--show-secrets"]).contains(&("password".into(), json!("hunter2-live"))));
}

#[test]
fn a_chain_leads_with_its_root() {
    let report = json(&["analyze", "fixtures/flux-gave-up"]);
    let findings = report["findings"].as_array().unwrap();
    let rules: Vec<_> = findings.iter().map(|finding| finding["rule"].as_str().unwrap()).collect();
    assert_eq!(rules, ["workload-unhealthy", "last-revision-failed", "flux-retries-exhausted"]);
    assert!(findings[0]["causedBy"].is_null() && findings.windows(2).all(|pair| pair[1]["causedBy"] == pair[0]["id"]));
}

#[test]
fn evidence_points_at_the_fields_own_line() {
    let report = json(&["analyze", STUCK]);
    let evidence =
        report["findings"].as_array().unwrap().iter().flat_map(|finding| finding["evidence"].as_array().unwrap());
    let image = evidence.into_iter().find(|one| one["note"].as_str().unwrap().ends_with(".image")).unwrap();
    let text = std::fs::read_to_string(image["file"].as_str().unwrap()).unwrap();
    let line = text.lines().nth(image["line"].as_u64().unwrap() as usize - 1).unwrap();
    assert!(line.contains("image: ") && line.ends_with("hotfix"), "{line}");
}

#[test]
fn a_pasted_error_is_checked_against_the_dump() {
    let check =
        |error: &str| json(&["analyze", STUCK, "--error", error])["error"]["findings"].as_array().unwrap().len();
    assert_eq!(check("Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress"), 1);
    assert_eq!(check("no matches for kind \"Ingress\" in version \"extensions/v1beta1\""), 0);
}

#[test]
fn the_output_is_the_same_for_any_number_of_threads() {
    let with = |jobs| run(&["analyze", "fixtures/drifted-helm4", "-o", "json", "--jobs", jobs]);
    assert_eq!(with("1"), with("7"));
}

#[test]
fn fail_on_sets_the_exit_status() {
    command(&["analyze", STUCK, "--fail-on", "error"]).assert().code(1);
    command(&["analyze", "fixtures/healthy-quirks", "--fail-on", "info"]).assert().code(0);
}

#[test]
fn ndjson_rows_are_flat_and_labelled() {
    let text = run(&["analyze", "fixtures/flux-gave-up", "-o", "ndjson", "--label", "customer=acme"]);
    let rows: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(rows.len(), 3);
    assert!(rows.iter().all(|row| row["customer"] == "acme"
        && row.as_object().unwrap().values().all(|cell| !cell.is_object() && !cell.is_array())));
}

#[test]
fn a_plan_leaves_out_what_is_above_its_risk_and_says_so() {
    let script = run(&["plan", STUCK, "--rule", "drift"]);
    assert!(script.lines().filter(|line| line.contains("kubectl")).all(|line| line.starts_with('#')));
    assert!(script.lines().last().unwrap().contains("--max-risk disruptive"));
}

#[test]
fn an_uninstall_and_a_rollback_are_predicted() {
    let uninstall = json(&["predict", "shop", "fixtures/healthy-quirks", "--uninstall"]);
    assert_eq!(uninstall["dataLost"][0]["name"], "uploads");
    assert!(run(&["predict", "shop", "fixtures/healthy-quirks", "--uninstall"]).starts_with("DATA LOSS"));
    let rollback = json(&["predict", "shop", "fixtures/flux-gave-up", "--rollback", "1"]);
    assert_eq!((&rollback["outcome"], &rollback["restarts"][0]["name"]), (&json!("succeeds"), &json!("web")));
}
