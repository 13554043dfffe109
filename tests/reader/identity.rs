//! Which release, revision and object a thing is, as Helm and the API server decide it.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn name_and_revision_come_from_the_payload() {
    let mut restored = record(2, "deployed", "");
    restored["metadata"]["name"] = "sh.helm.release.v1.shop-copy.v5".into();
    restored["metadata"]["labels"]["version"] = "1".into();
    let report = Report::of_items(&[restored]);
    assert_eq!(
        (text(&report.0["releases"][0]["name"]), report.revisions()),
        ("shop", vec!["2 deployed intact".into()])
    );
}

#[test]
fn a_record_whose_name_label_was_changed_stays_with_its_release() {
    let mut hidden = record(2, "failed", "");
    hidden["metadata"]["labels"]["name"] = "shop-old".into();
    let report = Report::of_items(&[record(1, "deployed", ""), hidden]);
    assert_eq!((report.verdicts(), report.rules()), (vec!["broken"], vec!["label-payload-mismatch"]));
}

#[test]
fn one_name_in_two_storage_drivers_is_two_releases() {
    let in_secret = record(1, "pending-install", "");
    let mut in_map = in_secret.clone();
    let once = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, text(&in_secret["data"]["release"])).unwrap();
    in_map["data"]["release"] = String::from_utf8(once).unwrap().into();
    in_map["kind"] = "ConfigMap".into();
    let ids =
        |items: &[Value]| each(&Report::of_items(items).0["findings"]).map(|one| one["id"].clone()).collect::<Vec<_>>();
    let both = ids(&[in_map, in_secret.clone()]);
    assert!(both.len() == 2 && both[0] != both[1] && both.contains(&ids(&[in_secret])[0]));
}

#[test]
fn another_programs_secret_under_a_records_name_is_no_record() {
    let mut index = record(1, "deployed", "");
    index["type"] = "operatorframework.io/index.v1".into();
    index["metadata"]["labels"]["owner"] = "operator-controller".into();
    let blog = record_of(json!({"name": "blog", "version": 1, "info": {"status": "deployed"}}));
    assert_eq!(Report::of_items(&[index, blog, deployed(settings("info"))]).rules(), ["records-not-collected"]);
}

#[test]
fn a_plural_comes_from_its_definition() {
    let stated = json!({"apiVersion": "example.com/v1", "kind": "Search", "metadata": {"name": "logs"}});
    let spec = json!({"group": "example.com", "scope": "Namespaced", "names": {"kind": "Search", "plural": "lookups"}});
    let definition = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "lookups.example.com"}, "spec": spec});
    let report = Report::of_items(&[definition, record(1, "deployed", &yaml(&stated))]);
    assert!(report.dump("coverage")["commands"].to_string().contains("kubectl get lookups.example.com "));
}

#[test]
fn an_audit_event_is_about_an_object_of_its_own_group() {
    let actors = |group: &str| {
        let reference = json!({"resource": "services", "apiGroup": group, "namespace": "store", "name": "shop"});
        let event = json!({"auditID": "1", "verb": "patch", "user": {"username": "on-call"}, "objectRef": reference, "requestReceivedTimestamp": "2026-03-01T00:00:00Z"});
        let scratch = folder(&[file("all.yaml", LIST), file("audit.log", format!("{event}\n"))].concat());
        let timeline = Report::of(&program().args(["timeline", "-o", "json"]).arg(scratch.path()).output().unwrap());
        each(&timeline.0["entries"]).filter(|entry| entry["actor"] == "on-call").count()
    };
    assert_eq!(["", "serving.knative.dev"].map(actors), [1, 0]);
}

#[test]
fn two_uids_in_one_folder_are_two_times_or_else_refused() {
    let with_new_uids = |count: usize| {
        let mut later = objects();
        for (at, item) in later.iter_mut().enumerate().take(count) {
            item["metadata"]["uid"] = format!("new-{at}").into();
            item["metadata"]["resourceVersion"] = "999999".into();
        }
        run(&[folder(&[file("a.yaml", LIST), file("b.yaml", yaml(&list(&later)))].concat()).path()], &[])
    };
    Report::of(&with_new_uids(1)).expect_problem("a.yaml", "earlier snapshot");
    let refusal = with_new_uids(5);
    assert!(refusal.status.code() == Some(2) && String::from_utf8_lossy(&refusal.stderr).contains("two clusters"));
}

#[test]
fn a_backup_proves_nothing_of_an_object_that_is_labelled_to_stay_out() {
    let mut excluded = settings("info");
    let rules = |stated: &Value| {
        let mut files = files_of("velero");
        files.retain(|(name, _)| !name.contains("secrets"));
        files
            .extend(file("resources/secrets/namespaces/store/all.json", pretty(&record(1, "deployed", &yaml(stated)))));
        Report::of_files(&files).rules().contains(&"missing-object")
    };
    assert!(rules(&excluded));
    excluded["metadata"]["labels"] = json!({"velero.io/exclude-from-backup": "true"});
    assert!(!rules(&excluded));
}

#[test]
fn a_summary_that_mixes_namesakes_is_set_aside() {
    let history = [("1", "deployed"), ("1", "deployed"), ("2", "pending-upgrade")]
        .map(|(revision, status)| json!({"revision": revision, "status": status}));
    let summary = json!([{"releaseName": "shop", "namespace": "store", "releaseHistory": history}]);
    let report = Report::of_files(
        &[file("helm/store.json", pretty(&summary)), file("a.yaml", yaml(&deployed(settings("info"))))].concat(),
    );
    report.expect_problem("store.json", "share a name");
    assert_eq!(report.verdicts(), ["unknown"]);
}
