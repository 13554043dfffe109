use serde_json::{Value, json};

use crate::builder::{Dump, base64, record};
use crate::run;

/// Every secret here starts with `hush`.
fn objects(suffix: &str) -> [Value; 3] {
    let metadata = |name: &str| json!({"name": name, "namespace": "a", "uid": name, "resourceVersion": "1"});
    let environment = json!([
        {"name": "INNOCENT", "value": format!("hush-value{suffix}")},
        {"name": "API_TOKEN", "value": format!("hush-env{suffix}")},
        {"name": "URL", "value": format!("postgres://app:hush-url{suffix}@db/x")},
        {"name": "HEADER", "value": base64(format!("app:hush-value{suffix}"))},
    ]);
    let container = json!({"name": "app", "env": environment, "args": ["--password", format!("hush-arg{suffix}")]});
    let file = format!(
        "level: info\npassword: hush-file{suffix}\n-----BEGIN PRIVATE KEY-----\nhush{suffix}\n-----END PRIVATE KEY-----\n"
    );
    [
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata("login"), "data": {"blob": base64(format!("hush-data{suffix}"))}}),
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata("files"), "data": {"app.yaml": file}}),
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata("web"), "spec": {"template": {"spec": {"containers": [container]}}}}),
    ]
}

fn revision(number: u32, status: &str, description: &str) -> Value {
    let suffix = number.to_string();
    let manifest: String = objects(&suffix).iter().map(|object| format!("---\n{object}\n")).collect();
    let values = json!({"db": {"password": format!("hush-value{suffix}")}, "copy": format!("hush-value{suffix}")});
    let hooks = json!([{"name": "web", "events": ["pre-upgrade"], "manifest": objects(&suffix)[2].to_string()}]);
    let notes = json!({"notes": format!("Log in with hush-value{suffix}.")});
    record(
        "a",
        number,
        status,
        description,
        json!({"config": values, "manifest": manifest, "hooks": hooks, "info": notes, "chart": {}}),
    )
}

#[test]
fn no_command_shows_a_secret_unasked() {
    let mut live = objects("1-live");
    live[0]["metadata"]["annotations"] =
        json!({"kubectl.kubernetes.io/last-applied-configuration": objects("-old")[0].to_string()});
    let records = [
        revision(1, "deployed", "Install complete"),
        revision(2, "failed", "Upgrade \"shop\" failed: bad value hush-value2 or hush-data2"),
    ];
    let dump = Dump::of(&[&records[..], &live[..]].concat());
    let commands = [
        "analyze -v",
        "analyze -o json",
        "analyze -o markdown",
        "analyze -o ndjson",
        "history shop",
        "get manifest shop",
        "get hooks shop",
        "get notes shop",
        "get values shop --all",
        "diff shop",
        "diff shop --to 2 -o json",
        "predict shop --rollback 1",
        "predict shop --uninstall -o json",
    ];
    let output = |command: &str| run(&command.split(' ').chain([dump.path()]).collect::<Vec<_>>());
    let leaks = |text: &str| ["hush", &base64("hush-d"), &base64("app:hush-")].iter().any(|mark| text.contains(mark));
    for command in commands {
        assert!(!leaks(&output(command)), "{command}:\n{}", output(command));
    }
    assert!(leaks(&output("diff shop --show-secrets")) && leaks(&output("history shop --show-secrets")));
    let plan = output("plan --rule drift --rule last-revision-failed --max-risk destructive --show-secrets");
    assert!(plan.contains("go-template=") && !leaks(&plan), "{plan}");
}
