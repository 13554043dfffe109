//! Tickets without release records: tables, descriptions, logs, labels and errors.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{command, json, run};

fn ticket(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

fn analyze(files: &[(&str, &str)]) -> Value {
    json(&["analyze", ticket(files).path().to_str().unwrap()])
}

/// Each finding as `severity rule: summary`, but for the one that says that records are lacking.
fn told(report: &Value) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter().filter(|one| one["rule"] != "records-not-collected");
    findings.map(|one| format!("{} {}: {}", one["severity"], one["rule"], one["summary"]).replace('"', "")).collect()
}

fn owned(kind: &str, name: &str, rest: Value) -> Value {
    let mut object = rest;
    object["apiVersion"] = json!(if kind == "Deployment" { "apps/v1" } else { "v1" });
    object["kind"] = json!(kind);
    let metadata = &mut object["metadata"];
    (metadata["name"], metadata["namespace"], metadata["uid"]) = (json!(name), json!("store"), json!(name));
    metadata["annotations"]["meta.helm.sh/release-name"] = json!("shop");
    metadata["annotations"]["meta.helm.sh/release-namespace"] = json!("store");
    object
}

fn api(available: u32) -> Value {
    let status = json!({"replicas": 1, "updatedReplicas": 1, "availableReplicas": available});
    let spec = json!({"replicas": 1, "template": {"spec": {"containers": [{"name": "api", "image": "shop:2"}]}}});
    owned(
        "Deployment",
        "api",
        json!({"metadata": {"labels": {"helm.sh/chart": "shop-1.2.0_7"}}, "spec": spec, "status": status}),
    )
}

const PODS: &str = "NAME                   READY   STATUS             RESTARTS      AGE\n\
                    api-7d4b9c6f5-x2x7q    0/1     CrashLoopBackOff   4 (20s ago)   3m\n\
                    seed-k8wzp             0/1     Completed          0             3m\n";

const DESCRIBED: &str = "\
Name:         api
Namespace:    store
Labels:       <none>
Annotations:  meta.helm.sh/release-name: shop
              meta.helm.sh/release-namespace: store
Replicas:     1 desired | 1 updated | 1 total | 0 available | 1 unavailable
StrategyType: RollingUpdate

Name:         api-7d4b9c6f5-x2x7q
Namespace:    store
Node:         <none>
Labels:       <none>
Status:       Pending
Controlled By:  ReplicaSet/api-7d4b9c6f5
Containers:
  api:
    Environment:
      PIN:  canary-in-env
Conditions:
  Type           Status
  PodScheduled   False
Events:
  Type     Reason            Age                From               Message
  Warning  FailedScheduling  5s (x3 over 2m)    default-scheduler  no node has 64 cpus
";

#[test]
fn labels_and_statuses_are_told_and_the_verdict_stays_unknown() {
    let folder = ticket(&[("a.json", &api(1).to_string())]);
    let path = folder.path().to_str().unwrap();
    let release = &json(&["analyze", path])["releases"][0];
    assert_eq!(release["verdict"], "unknown");
    assert_eq!(release["summary"], "shop-1.2.0+7 by its labels; its workload is ready; its records were not collected");
    assert_eq!(release["observed"]["workloads"][0]["images"], json!(["shop:2"]));
    assert_eq!(json(&["list", path])[0]["chart"], "shop-1.2.0+7");
}

#[test]
fn a_claim_that_was_kept_on_purpose_is_no_fault() {
    let claim = owned(
        "PersistentVolumeClaim",
        "data",
        json!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}),
    );
    let report = analyze(&[("a.json", &claim.to_string())]);
    assert!(
        told(&report).is_empty()
            && report["releases"][0]["observed"]["notes"][0].to_string().contains("kept on purpose")
    );
}

#[test]
fn a_table_gives_the_reason_and_a_log_the_line() {
    let log = "INFO up\nFATAL postgres://app:canary-in-log@db is not there\n";
    let report = analyze(&[("a.json", &api(0).to_string()), ("pods.txt", PODS), ("api-7d4b9c6f5-x2x7q.log", log)]);
    assert_eq!(
        told(&report),
        ["error workload-unhealthy: Deployment/api is down, with 0 of 1 pods available: CrashLoopBackOff"]
    );
    let text = report.to_string();
    assert!(text.contains("is not there") && !text.contains("canary"));
}

#[test]
fn a_log_of_another_pod_is_not_quoted() {
    let others =
        ["my-api-7d4b9c6f5-x2x7q.log", "logs/api-7d4b9c6f5-x2x7qq/api.log"].map(|name| (name, "FATAL elsewhere\n"));
    assert!(!analyze(&[&[("pods.txt", PODS)][..], &others].concat()).to_string().contains("elsewhere"));
}

#[test]
fn a_table_alone_raises_no_alarm() {
    assert_eq!(
        told(&analyze(&[("pods.txt", PODS)])),
        ["info workload-unhealthy: Pod/api-7d4b9c6f5-x2x7q is not ready: CrashLoopBackOff"]
    );
}

#[test]
fn a_row_that_is_named_after_a_release_is_told_under_it() {
    let text = format!(
        "$ kubectl get pods -n store\n{PODS}$ helm upgrade api . -n store\nError: UPGRADE FAILED: context deadline exceeded\n"
    );
    let report = analyze(&[("terminal.txt", &text)]);
    assert_eq!(
        (&report["findings"][0]["release"]["name"], &report["findings"][0]["inferred"]),
        (&json!("api"), &json!(true))
    );
    assert_eq!(report["releases"][0]["verdict"], "unknown");
}

#[test]
fn a_description_names_the_release_and_gives_way_to_the_object_itself() {
    let report = analyze(&[("describe.txt", DESCRIBED)]);
    assert_eq!((&report["releases"][0]["verdict"], &report["dump"]["objects"]), (&json!("broken"), &json!(0)));
    assert!(report.to_string().contains("no node has 64 cpus") && !report.to_string().contains("canary"));
    assert_eq!(told(&analyze(&[("describe.txt", DESCRIBED), ("a.json", &api(1).to_string())])), [""; 0]);
}

#[test]
fn a_pipelines_log_gives_the_release_the_error_and_helms_version() {
    let log = "v3.14.1+g1234abc\n+ helm upgrade -i shop . -n store --set db.password=canary-typed\n\
               Error: execution error at (shop/templates/db.yaml:3:4): canary-typed is too short\n";
    let report = analyze(&[("ci.log", log)]);
    assert_eq!(told(&report), ["error render-failed: The chart could not be rendered with these values"]);
    assert_eq!(
        (&report["releases"][0]["helm"], &report["findings"][0]["evidence"][0]["line"]),
        (&json!("Helm 3.14.1"), &json!(3))
    );
    assert!(!report.to_string().contains("canary"));
}

#[test]
fn no_repair_is_offered_until_the_namespace_is_known() {
    let folder = ticket(&[(
        "ci.log",
        "$ helm upgrade shop .\nError: another operation (install/upgrade/rollback) is in progress\n",
    )]);
    let remedies = |flags: &[&str]| {
        json(&[&["analyze", folder.path().to_str().unwrap()], flags].concat())["findings"][0]["remedies"].to_string()
    };
    assert_eq!(remedies(&[]), "[]");
    assert!(remedies(&["-n", "store"]).contains("store"));
}

const HISTORY: &str = "REVISION\tUPDATED                 \tSTATUS  \tCHART     \tDESCRIPTION\n\
                       1       \tFri Jan  9 10:00:00 2026\tdeployed\tshop-1.0.0\tInstall complete\n";

#[test]
fn a_history_without_a_name_takes_the_one_typed() {
    let folder = ticket(&[("out.txt", HISTORY)]);
    assert_eq!(json(&["history", "shop", folder.path().to_str().unwrap()])[0]["chart"], "shop-1.0.0");
}

#[test]
fn an_error_from_before_the_last_deployment_is_history() {
    let list = "NAME\tNAMESPACE\tREVISION\tUPDATED\tSTATUS\tCHART\nshop\tstore\t2\t2026-01-09 10:00:00 +0000 UTC\tdeployed\tshop-1.0.0\n";
    let on = |day: u32| {
        let log = format!("$ helm upgrade shop x/shop\n2026-01-{day:02}T00:00:00Z Error: repo x not found\n");
        told(&analyze(&[("list.txt", list), ("ci.log", &log)])).len()
    };
    assert_eq!([on(8), on(10)], [0, 1]);
}

#[test]
fn values_come_from_the_driver_with_a_warning_of_what_they_lack() {
    let spec = json!({"values": {"region": "eu"}, "valuesFrom": [{"kind": "Secret", "name": "more"}]});
    let metadata = json!({"name": "shop", "namespace": "store", "uid": "1"});
    let flux =
        json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": metadata, "spec": spec});
    let output = command(&["get", "values", "shop", "-", "-o", "yaml"]).write_stdin(flux.to_string()).output().unwrap();
    assert_eq!(output.stdout, b"region: eu\n");
    assert!(String::from_utf8_lossy(&output.stderr).contains("do not upgrade with these alone"));
}

#[test]
fn an_error_that_no_rule_knows_gets_its_stage_and_a_request() {
    let said = run(&["explain", "Error: UPGRADE FAILED: cannot patch \"web\" with kind Widget: the moon is full"]);
    assert!(said.contains("No rule knows") && said.contains("writing the objects") && said.contains("Ask for"));
    let piped = command(&["explain", "-"]).write_stdin("Error: repo acme not found\n").output().unwrap();
    assert!(piped.stdout.starts_with(b"chart-unavailable:"));
}

#[test]
fn a_redacted_copy_of_tables_and_logs_tells_the_same() {
    let pipeline = "v3.16.2+g1234abc\n$ helm upgrade shop ./chart -n store --set db.password=Hush-9x2k7 --wait\n\
                    Error: UPGRADE FAILED: context deadline exceeded\n";
    let folder = ticket(&[
        ("api.json", &api(0).to_string()),
        ("pods.txt", PODS),
        ("api-7d4b9c6f5-x2x7q.log", "INFO quiet-line\nFATAL cannot connect with Hush-9x2k7\n"),
        ("ci.log", pipeline),
    ]);
    let original = json(&["analyze", folder.path().to_str().unwrap()]);
    for level in [&[][..], &["--strict"]] {
        let copy = run(&[&["redact", folder.path().to_str().unwrap(), "--out", "-"], level].concat());
        assert!(!copy.contains("Hush") && !copy.contains("quiet-line"), "{copy}");
        let copied = analyze(&[("copy.yaml", &copy)]);
        assert_eq!(told(&copied), told(&original));
        assert_eq!(copied["error"]["rules"], json!(["workload-unhealthy"]));
        assert_eq!(copied["releases"][0]["helm"], original["releases"][0]["helm"]);
        assert!(copied["findings"].to_string().contains("cannot connect with"), "{copied:#}");
    }
}
