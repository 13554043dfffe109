//! The script from `collect`, run as a customer would.

use serde_json::Value;

use crate::harness::{Helm, Stage, templates, tool};

/// A release whose only Service was deleted, which a plain dump could not prove.
fn stage_with_a_missing_service() -> Stage {
    let stage = Stage::new(Helm::V3);
    stage.deploy(&stage.chart("1.0.0", &[templates::SERVICE, templates::CONFIG, templates::SECRET]));
    stage.sh("k delete services --all");
    stage
}

fn analyze(stage: &Stage, dump: &str) -> Value {
    let report: Value = serde_json::from_str(&stage.product(&format!("analyze {dump} -n $NS -o json"))).unwrap();
    assert_eq!(report["dump"]["problems"], serde_json::json!([]));
    report
}

fn finding<'a>(report: &'a Value, rule: &str) -> Option<&'a Value> {
    report["findings"].as_array().unwrap().iter().find(|finding| finding["rule"] == rule)
}

#[test]
fn a_collected_dump_proves_absence_and_still_does_once_redacted() {
    let stage = stage_with_a_missing_service();
    let zsh = tool("zsh", "5.9", "zsh");
    for (scope, shell) in [("-n $NS", zsh.to_str().unwrap()), ("-A", "dash")] {
        stage.sh(&format!("helm-forensics collect {scope} >collect.sh; shellcheck collect.sh"));
        assert!(stage.sh(&format!("'{shell}' collect.sh 2>&1 >dump.yaml")).contains(": secrets\nReading "));
        stage.sh("rm -f redacted.yaml; helm-forensics redact dump.yaml --out redacted.yaml");
        assert!(stage.read("dump.yaml").contains("managedFields:"));
        for dump in ["dump.yaml", "redacted.yaml"] {
            let report = analyze(&stage, dump);
            assert_eq!(report["releases"][0]["revisions"][0]["payload"], "intact");
            assert_eq!(finding(&report, "missing-object").unwrap()["inferred"], false, "{scope} {dump}");
        }
    }
}

#[test]
fn what_a_restricted_account_may_not_list_is_never_called_absent() {
    let stage = stage_with_a_missing_service();
    stage.sh(r#"
        k create serviceaccount reader
        k create role reader --verb=list --resource=configmaps,secrets
        k create rolebinding reader --role=reader --serviceaccount="$NS:reader"
        token=$(k create token reader)
        cp "$KUBECONFIG" restricted; export KUBECONFIG=restricted
        kubectl config set-credentials reader --token="$token"
        kubectl config set-context --current --user=reader
        helm-forensics collect -n "$NS" | dash >dump.yaml"#);
    let dump = stage.read("dump.yaml");
    let (collected, withheld) = dump.rsplit_once("\ncollected: ").unwrap().1.split_once("\nwithheld: ").unwrap();
    assert!(collected.contains("\"secrets\"") && withheld.contains("\"services\""), "{collected}\n{withheld}");
    let report = analyze(&stage, "dump.yaml");
    assert_eq!(report["releases"][0]["revisions"][0]["payload"], "intact");
    assert_eq!(finding(&report, "missing-object"), None);
    assert_eq!(stage.json("helm-forensics predict shop dump.yaml --uninstall -o json")["outcome"], "unknown");
}

#[test]
fn a_collection_that_saw_nothing_fails_and_its_analysis_says_so() {
    let stage = stage_with_a_missing_service();
    stage.sh("helm-forensics collect -n $NS >collect.sh");
    for (refused, said, lacking) in [
        ("*--namespace=*", "nothing could be listed in store-", "where collect could list nothing"),
        ("api-resources*=true*", "did not name all of its resources", "since discovery failed"),
    ] {
        // Most of the cluster scope is of no interest here, and slow to list.
        let lines = format!("case $* in {refused}) exit 1 ;; 'get namespaces '*) ;; *--all-namespaces*) exit ;; esac");
        stage.intercept("kubectl", &lines);
        assert!(stage.fails("dash collect.sh >dump.yaml").contains(said));

        stage.sh("rm -f redacted.yaml; helm-forensics redact dump.yaml --out redacted.yaml");
        for dump in ["dump.yaml", "redacted.yaml"] {
            assert!(analyze(&stage, dump)["dump"]["coverage"]["lacks"].to_string().contains(lacking), "{dump}");
        }
    }
    stage.intercept("kubectl", "case $1 in api-resources) echo namespaces; exit ;; esac");
    assert!(stage.fails("helm-forensics collect -n mistyped | dash >dump.yaml").contains("no namespace mistyped"));
    assert!(stage.product("analyze dump.yaml").contains("all that is in mistyped"));
    stage.intercept("kubectl", "case $1 in api-resources) exit 1 ;; esac");
    let said = stage.fails("dash collect.sh >dump.yaml 2>errors || helm-forensics analyze dump.yaml");
    assert!(said.contains("Discovery or every list"), "{said}");
    assert!(stage.fails("sed 's/$/\\r/' collect.sh | dash").contains("needs LF"));
}
