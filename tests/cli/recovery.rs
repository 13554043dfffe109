//! `status --at`, a chart's own changes, `get values --with-drift` and `get chart`.

use serde_json::{Value, json};

use crate::builder::{Dump, base64, record};
use crate::{OUTAGE, UMBRELLA, command, json, refusal, run};

fn at(dump: &[&str], time: &str) -> Value {
    json(&[&["status", "acme", "--at", &format!("2026-12-25T{time}Z")], dump].concat())
}

fn column(rows: &Value, pointer: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row.pointer(pointer).unwrap().clone()).collect()
}

#[test]
fn the_state_at_a_time_has_the_edits_that_were_then_in_force() {
    let state = at(&OUTAGE, "10:55:49");
    assert_eq!([&state["version"], &state["info"]["status"]], [&json!(3), &json!("deployed")]);
    assert_eq!(column(&state["edits"], "/object/name"), json!(["acme-api", "acme-nginx"]));
    assert_eq!(column(&state["workloads"], "/replicas"), json!([0, null, 1, 1]));
    assert_eq!(at(&OUTAGE, "10:55:52")["workloads"][1]["images"], json!(["registry.acme.example/web:crash"]));
    let midway = at(&OUTAGE, "10:56:01");
    assert_eq!(midway["info"]["status"], "pending-rollback");
    assert_eq!(column(&midway["edits"], "/object/name"), json!(["acme-web"]));
    assert_eq!(at(&OUTAGE, "10:56:10")["edits"], json!([]));
    assert!(refusal(&["status", OUTAGE[0], "--at", "2020-01-01"]).contains("that early"));
}

#[test]
fn without_a_log_an_edit_may_have_been_made_before_its_time() {
    let state = at(&UMBRELLA[..1], "10:49:28");
    assert_eq!(column(&state["edits"], "/object/name"), json!(["acme-nginx"]));
    assert!(
        state["unknown"].to_string().contains("HorizontalPodAutoscaler/acme-web was edited in spec.maxReplicas by")
    );
}

#[test]
fn a_diff_has_the_charts_own_changes_apart() {
    let chart = &json(&["diff", OUTAGE[0], "--from", "1", "--to", "2"])["chart"];
    assert_eq!(column(&chart["subcharts"], "/name"), json!(["web", "api"]));
    assert_eq!(column(&chart["defaults"], "/path"), json!(["api.dbPool", "migrate.tag"]));
    assert_eq!(json(&["diff", OUTAGE[0], "--from", "2", "--to", "3"])["chart"], Value::Null);
}

fn streams(arguments: &[&str]) -> (String, String) {
    let output = command(arguments).assert().success().get_output().clone();
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn hotfixes_become_values_and_findings_name_them() {
    let (values, told) = streams(&["get", "values", UMBRELLA[0], "--with-drift", "-o", "json"]);
    let values: Value = serde_json::from_str(&values).unwrap();
    assert_eq!(values["web"], json!({"hpa": {"max": 20}, "maxBody": "50m", "proxyTimeout": "300s"}));
    assert_eq!(values["api"]["resources"], json!({"limits": {"memory": "2Gi"}}));
    assert_eq!(column(&values["api"]["extraEnv"], "/name"), json!(["SMTP_URL", "JAVA_OPTS"]));
    for words in ["api.extraEnv now holds the edit", "secrets are masked", "revision 7"] {
        assert!(told.contains(words), "{told}");
    }
    assert!(json(&["analyze", UMBRELLA[0]])["findings"].to_string().contains("set the value web.hpa.max to 20"));
}

/// What `--with-drift` sets for a chart with these defaults, where the first of its objects was edited.
fn folded(defaults: Value, objects: &[Value], pointer: &str, now: Value) -> Value {
    let manifest: String = objects.iter().map(|object| format!("---\n{object}\n")).collect();
    let mut all = objects.to_vec();
    *all[0].pointer_mut(pointer).unwrap() = now;
    all.push(record(
        "store",
        1,
        "deployed",
        "Install complete",
        json!({"manifest": manifest, "chart": {"values": defaults}}),
    ));
    json(&["get", "values", Dump::of(&all).path(), "--with-drift"])
}

fn deployment(name: &str) -> Value {
    let pod = json!({"spec": {"containers": [{"name": "app", "image": "example.com/app:1.0"}]}});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name, "namespace": "store"}, "spec": {"replicas": 2, "template": pod}})
}

#[test]
fn a_value_that_agrees_only_by_chance_is_left_alone() {
    let scaled = |defaults, objects: &[&str]| {
        folded(defaults, &objects.iter().map(|name| deployment(name)).collect::<Vec<_>>(), "/spec/replicas", json!(5))
    };
    assert_eq!(scaled(json!({"replicaCount": 2, "retries": 2}), &["web"]), json!({"replicaCount": 5}));
    let both = json!({"web": {"replicas": 2}, "jobs": {"replicas": 2}});
    assert_eq!(scaled(both, &["web", "jobs"]), json!({"web": {"replicas": 5}}));
    assert_eq!(scaled(json!({"retries": 2}), &["web"]), Value::Null);
    assert_eq!(scaled(json!({"metrics": {"replicas": 2}}), &["web"]), Value::Null);
    assert_eq!(scaled(json!({"replicas": 2, "replicaCount": 2}), &["web"]), Value::Null);
    assert_eq!(scaled(json!({"replicas": 2}), &["web", "jobs"]), Value::Null);
}

#[test]
fn an_empty_tag_and_a_line_of_a_file_are_found() {
    let image = json!({"image": {"repository": "example.com/app", "tag": ""}});
    let retagged =
        folded(image, &[deployment("web")], "/spec/template/spec/containers/0/image", json!("example.com/app:1.10"));
    assert_eq!(retagged, json!({"image": {"tag": "1.10"}}));
    let data = json!({"app.conf": "pool=5\nretries=5\nmode=a\n"});
    let file = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "web", "namespace": "store"}, "data": data});
    let edited =
        folded(json!({"poolSize": 5, "retries": 5}), &[file], "/data/app.conf", json!("pool=50\nretries=5\nmode=b\n"));
    assert_eq!(edited, json!({"poolSize": 50}));
}

#[test]
fn an_added_item_joins_the_value_that_the_list_has_others_from() {
    let [own, given] = [json!({"name": "MODE", "value": "a"}), json!({"name": "ZONE", "value": "b"})];
    let mut web = deployment("web");
    web["spec"]["template"]["spec"]["containers"][0]["env"] = json!([own, given]);
    let with = |defaults: Value, added: &Value| {
        folded(defaults, std::slice::from_ref(&web), "/spec/template/spec/containers/0/env", json!([own, given, added]))
    };
    let added = json!({"name": "DEBUG", "value": "1"});
    assert_eq!(with(json!({"extraEnv": [given]}), &added), json!({"extraEnv": [given, added]}));
    assert_eq!(with(json!({"extraEnv": []}), &added), Value::Null);
    let reference = json!({"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}});
    assert_eq!(with(json!({"extraEnv": [given]}), &reference), Value::Null);
    let token = with(json!({"extraEnv": [given]}), &json!({"name": "API_TOKEN", "value": "Canary-token"}));
    assert_eq!(token["extraEnv"][1], json!({"name": "API_TOKEN", "value": "<masked>"}));
}

#[test]
fn a_plain_word_or_a_part_of_a_name_is_no_reason_to_set_a_value() {
    let mut web = deployment("web");
    let app = &mut web["spec"]["template"]["spec"]["containers"][0];
    (app["workingDir"], app["securityContext"]) = ("/password".into(), json!({"allowPrivilegeEscalation": false}));
    let defaults = json!({"password": "password", "shareProcessNamespace": false, "skipSecurityContext": false});
    for (field, now) in [("workingDir", json!("/tmp")), ("securityContext/allowPrivilegeEscalation", json!(true))] {
        let pointer = format!("/spec/template/spec/containers/0/{field}");
        assert_eq!(folded(defaults.clone(), std::slice::from_ref(&web), &pointer, now), Value::Null, "{field}");
    }
}

#[test]
fn a_warning_names_the_other_fields_of_a_value_but_not_those_of_its_neighbour() {
    let file = |data: Value| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "web", "namespace": "store"}, "data": data});
    let stated = json!({"readTimeout": "60s", "sendTimeout": "60s", "agentPort": "5000", "url": "web:5000"});
    let defaults = json!({"readTimeout": "60s", "sendTimeout": "60s", "agentPort": 5000});
    let payload = json!({"manifest": file(stated).to_string(), "chart": {"values": defaults}});
    let live = file(json!({"readTimeout": "90s", "sendTimeout": "60s", "agentPort": "5001", "url": "web:5000"}));
    let dump = Dump::of(&[record("store", 1, "deployed", "Install complete", payload), live]);
    let (_, told) = streams(&["get", "values", dump.path(), "--with-drift"]);
    let warnings: Vec<_> = told.lines().filter(|line| line.starts_with("warning")).collect();
    assert_eq!(warnings, ["warning: the value agentPort may also change data.url of ConfigMap/web"]);
}

#[test]
fn a_long_text_is_left_to_the_field_that_suits_it_better() {
    let image = json!({"web": {"image": "example.com/app:1.0"}});
    let retagged = |objects: [&str; 2]| {
        folded(
            image.clone(),
            &objects.map(deployment),
            "/spec/template/spec/containers/0/image",
            json!("example.com/app:2"),
        )
    };
    assert_eq!(retagged(["web", "jobs"]), json!({"web": {"image": "example.com/app:2"}}));
    assert_eq!(retagged(["jobs", "web"]), Value::Null);
}

#[test]
fn a_number_that_helm_would_print_with_an_exponent_is_quoted() {
    let resized = |old: u32, new: u32| {
        let data = json!({"maxBytes": old.to_string()});
        let file = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "web", "namespace": "store"}, "data": data});
        folded(json!({"maxBytes": old}), &[file], "/data/maxBytes", json!(new.to_string()))["maxBytes"].clone()
    };
    assert_eq!(resized(500, 999_999), 999_999);
    assert_eq!(resized(500, 1_000_000), "1000000");
    // This template has shown that it converts the number.
    assert_eq!(resized(1_000_000, 2_000_000), 2_000_000);
}

#[test]
fn values_are_to_be_given_to_the_program_that_runs_helm() {
    let (_, told) = streams(&["get", "values", "fixtures/flux-gave-up", "--with-drift"]);
    assert!(told.contains("Flux runs Helm for this release, so set the values in HelmRelease"), "{told}");
}

#[test]
fn the_state_at_a_time_has_every_kind_that_keeps_making_pods() {
    let pod = json!({"template": {"spec": {"containers": [{"name": "app", "image": "app:1"}]}}});
    let manifest = [
        json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "agent"}, "spec": pod}),
        json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "backup"}, "spec": {"jobTemplate": {"spec": pod}}}),
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "once"}, "spec": pod}),
    ];
    let manifest = manifest.map(|object| format!("---\n{object}\n")).concat();
    let dump = Dump::of(&[record("store", 1, "deployed", "Install complete", json!({"manifest": manifest}))]);
    let state = run(&["status", dump.path(), "--at", "2026-01-02"]);
    assert!(state.contains("WORKLOADS:\n  DaemonSet/agent  app:1\n  CronJob/backup  app:1\nHAND EDITS"), "{state}");
}

#[test]
fn a_chart_names_its_missing_subcharts_and_keeps_helm_from_going_on_without_them() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    assert!(streams(&["get", "chart", OUTAGE[0], "--out", out]).1.contains("postgres 12.1.0"));
    let read = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(
        read("templates/migrate.yaml").contains("{{ .Values.migrate.tag }}")
            && read("Chart.yaml").contains("name: postgres")
    );
    assert!(refusal(&["get", "chart", OUTAGE[0], "--out", out]).contains("new or empty"));
    assert!(
        refusal(&["get", "chart", "fixtures/flux-gave-up", "--out", "fixtures/flux-gave-up/chart"])
            .contains("into the dump")
    );
    run(&["get", "chart", "fixtures/drifted-helm2", "--out", &format!("{out}/old")]);
    assert!(read("old/Chart.yaml").contains("name: shop") && folder.path().join("old/templates").is_dir());
}

#[test]
fn no_name_in_a_chart_leads_outside_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    let absolute = folder.path().join("absolute");
    let names = [
        "../up",
        absolute.to_str().unwrap(),
        "a/../../up",
        "..\\up",
        "C:up",
        "",
        "Chart.yaml",
        "ok",
        "ok/under",
        "NUL.txt",
        "a/com1",
        ".git/config",
    ];
    let files = names.map(|name| json!({"name": name, "data": base64("text")}));
    let chart = json!({"metadata": {"name": "../shop", "version": "1.0.0"}, "templates": files});
    let dump = Dump::of(&[record("store", 1, "deployed", "Install complete", json!({"chart": chart}))]);
    let (_, told) =
        streams(&["get", "chart", dump.path(), "--show-secrets", "--out", folder.path().join("out").to_str().unwrap()]);
    let written = walkdir::WalkDir::new(&folder).sort_by_file_name().min_depth(1).into_iter();
    let written: Vec<_> = written.map(|entry| entry.unwrap().file_name().to_owned()).collect();
    assert_eq!(written, ["out", "Chart.yaml", "ok"]);
    assert_eq!(told.matches("left out").count(), 11, "{told}");
}
