//! Every command and format that the program's own help lists is searched for planted secrets.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use regex::Regex;
use serde_json::{Value, json};

use crate::builder::{Dump, base64, record};
use crate::{command, run};

/// Every secret here starts with `hush`. What starts with `quiet` is marked by nothing, so only `--strict` hides it.
fn objects(suffix: &str) -> [Value; 3] {
    let metadata = |name: &str| json!({"name": name, "namespace": "a", "uid": name, "resourceVersion": "1"});
    let environment = json!([
        {"name": "INNOCENT", "value": format!("hush-value{suffix}")},
        {"name": "REGION", "value": format!("quiet-env{suffix}")},
        {"name": "HOST", "value": format!("quiet{suffix}.example.com")},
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
    let values = json!({"db": {"password": format!("hush-value{suffix}")}, "copy": format!("hush-value{suffix}"), "motd": format!("quiet{suffix}")});
    let hooks = json!([{"name": "web", "events": ["pre-upgrade"], "manifest": objects(&suffix)[2].to_string()}]);
    let notes = json!({"notes": format!("Log in at quiet-notes with hush-value{suffix}.")});
    let secret = "kind: Secret\ndata:\n  own: {{ .Values.copy }}\n  blob: hush-template\n";
    let file = |name: &str, text: &str| json!({"name": name, "data": base64(text)});
    let templates = [file("templates/a.yaml", secret), file("files/a.env", "quiet-file\nTOKEN=hush-chart-file\n")];
    let defaults = json!({"token": format!("hush-default{suffix}"), "region": format!("quiet-env{suffix}")});
    let chart = json!({"templates": templates, "values": defaults});
    let fields = json!({"config": values, "manifest": manifest, "hooks": hooks, "info": notes, "chart": chart});
    record("a", number, status, description, fields)
}

/// Objects that hold no secret by any mark of their own, and quote those that other sources reveal.
fn bystanders(suffix: &str) -> [Value; 4] {
    let metadata = |name: &str| json!({"name": name, "namespace": "a", "uid": name, "resourceVersion": "1"});
    let quotes = format!("quiet-event: hush-value1 hush-inline hush-leaf hush-ticket {suffix}");
    let ready = json!({"type": "Ready", "status": "False", "reason": "UpgradeFailed", "message": quotes, "lastTransitionTime": "2026-01-03T00:00:00Z"});
    let about = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "namespace": "a"});
    [
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata("values"), "data": {"values.yaml": base64("db:\n  login: hush-leaf\n")}}),
        json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": metadata("shop"),
               "spec": {"values": {"credentials": {"db": "hush-inline"}}}, "status": {"conditions": [ready]}}),
        json!({"apiVersion": "v1", "kind": "Event", "metadata": metadata("event"), "involvedObject": about, "type": "Warning",
               "reason": "Failed", "message": quotes, "lastTimestamp": "2026-01-03T00:00:00Z"}),
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node"}, "status": {"addresses": [{"address": "10.9.8.7"}]}}),
    ]
}

/// Edits that were undone, so that only the log knows their secrets.
fn audit_events() -> Vec<Value> {
    let targets = [("", "secrets", "login"), ("", "configmaps", "files"), ("apps", "deployments", "web")];
    let mut bodies = objects("-logged");
    bodies[0]["data"]["other"] = base64("hush-value-logged").into();
    bodies[1]["data"]["copy"] = "hush-data-logged".into();
    let whole = bodies.into_iter().zip(targets).map(|(body, target)| ("update", body, target));
    let patches = [
        json!({"stringData": {"pin": "hush"}}),
        json!([{"op": "add", "path": "/data/pin", "value": base64("hush-json-patch")}]),
    ];
    let event = |(at, (verb, body, (group, resource, name)))| {
        json!({"apiVersion": "audit.k8s.io/v1", "kind": "Event", "auditID": format!("{at}"), "verb": verb, "userAgent": "kubectl/v1",
               "user": {"username": "alice"}, "requestReceivedTimestamp": format!("2026-01-02T00:00:0{at}Z"), "requestObject": body,
               "objectRef": {"apiGroup": group, "resource": resource, "namespace": "a", "name": name}})
    };
    (1..).zip(whole.chain(patches.map(|patch| ("patch", patch, targets[0])))).map(event).collect()
}

fn dump(suffix: &str) -> Dump {
    let mut live = objects(suffix);
    live[0]["metadata"]["annotations"] =
        json!({"kubectl.kubernetes.io/last-applied-configuration": objects("-old")[0].to_string()});
    let records = [
        revision(1, "deployed", "Install complete"),
        revision(2, "failed", "Upgrade \"shop\" failed: 10.9.8.7: bad \"quiet-error\", hush-value2 or hush-data2"),
    ];
    Dump::of(&[&records[..], &live[..], &bystanders(suffix)[..], &audit_events()].concat())
}

/// Whether the text is in the bytes, under any layers of base64 and gzip.
pub fn reveals(bytes: &[u8], secret: &str) -> bool {
    let mut inflated = Vec::new();
    let _ = flate2::read::GzDecoder::new(bytes).read_to_end(&mut inflated);
    let text = String::from_utf8_lossy(if inflated.is_empty() { bytes } else { &inflated });
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c)).filter(|word| word.len() > 9);
    let mut decoded = words.filter_map(|word| BASE64_STANDARD_NO_PAD.decode(word).ok());
    text.contains(secret) || decoded.any(|inner| reveals(&inner, secret))
}

/// What a command needs, or can show more with, beyond its usage line.
const VARIANTS: &[(&str, &[&str])] = &[
    ("analyze", &["", "--rows releases"]),
    ("diff", &["", "--to 2", "--values <VALUES>"]),
    ("blame", &["", "--value *"]),
    ("get chart", &["--out <DIR>"]),
    ("get values", &["--all", "--with-drift"]),
    ("status", &["--show-desc --show-resources", "--helm-version 4.2.0", "--at 2026-01-09"]),
    ("plan", &["--rule drift --rule last-revision-failed --max-risk destructive"]),
    ("preflight", &["--to-kube 1.40 --to-helm 4"]),
    ("predict", &["--rollback 1", "--rollback 1 --server-side", "--uninstall", "--manifest <MANIFEST>"]),
];

/// The words after `path` with which clap's help says that it can be run, in each of its formats.
fn invocations(path: &str) -> Vec<String> {
    let help = run(&[&path.split_whitespace().collect::<Vec<_>>()[..], &["--help"]].concat());
    if let Some((_, listed)) = help.split_once("\nCommands:\n") {
        let names = Regex::new(r"(?m)^  ([a-z-]+)").unwrap();
        let names = names.captures_iter(listed.split("\n\n").next().unwrap()).filter(|name| &name[1] != "help");
        return names.flat_map(|name| invocations(format!("{path} {}", &name[1]).trim())).collect();
    }
    let values_of = |argument: &str| -> Vec<String> {
        let entry = Regex::new(&format!(r"(?m)^ +{}.*\n((?: {{10}}.*\n|\n)*)", regex::escape(argument))).unwrap();
        let entry = entry.captures(&help).map_or(String::new(), |entry| entry[1].to_string());
        let values = Regex::new(r"\[possible values: ([^\]]+)\]|(?m)^ +- ([a-z]+)").unwrap();
        let lists: Vec<_> =
            values.captures_iter(&entry).map(|list| list.get(1).or(list.get(2)).unwrap().as_str()).collect();
        lists.join(",").split([',', ' ', '\n']).filter(|value| !value.is_empty()).map(String::from).collect()
    };
    let usage = help.lines().find(|line| line.starts_with("Usage:")).unwrap();
    let usage = Regex::new(r"<--[^ ]*(?: <[A-Z]+>[^ ]*)*|\[[A-Z| ]+\](?:\.\.\.)?").unwrap().replace_all(usage, "");
    let mut lines = vec![String::new()];
    for word in usage.split_whitespace().skip(2) {
        let choices = Some(values_of(word)).filter(|values| word.starts_with('<') && !values.is_empty());
        let choices = choices.unwrap_or(vec![word.into()]);
        lines = lines.iter().flat_map(|line| choices.iter().map(move |choice| format!("{line} {choice}"))).collect();
    }
    let formats: Vec<_> = values_of("-o, --output").iter().map(|format| format!("-o {format}")).collect();
    assert_eq!(formats.contains(&"-o json".into()), formats.contains(&"-o yaml".into()), "{help}");
    assert_eq!(formats.is_empty(), !help.contains("-o, --output"), "{help}");
    let mut all = Vec::new();
    for line in lines {
        let variants =
            VARIANTS.iter().find(|(start, _)| line.trim().starts_with(start)).map_or(&[""][..], |found| found.1);
        for variant in variants {
            all.extend(
                formats
                    .iter()
                    .chain(formats.is_empty().then_some(&String::new()))
                    .map(|format| format!("{line} {variant} {format}")),
            );
        }
    }
    all
}

/// All that a command writes, to both streams and into its folder.
fn written(line: &str, flag: &str, [before, after]: &[Dump; 2]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let manifest = tempfile::NamedTempFile::new().unwrap();
    let mut next = objects("-next");
    next[0]["data"]["more"] = base64("hush-next-only").into();
    // A manifest comes without values, so only its Secret can tell that this one is secret.
    next[0]["data"]["value"] = base64("hush-value-next").into();
    next[1]["data"]["copy"] = "hush-next-only".into();
    std::fs::write(&manifest, next.map(|object| format!("---\n{object}\n")).concat()).unwrap();
    let values = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&values, "password: hush-file-only\ncopy: hush-file-only\nmotto: quiet-file words\n").unwrap();
    let out = folder.path().join("out");
    let mut arguments: Vec<_> = line
        .split_whitespace()
        .map(|word| match word.trim_end_matches("...") {
            "<RELEASE>" => "shop",
            "<DUMP>" | "<BEFORE>" => before.path(),
            "<AFTER>" => after.path(),
            "<FILE>" | "<DIR>" => out.to_str().unwrap(),
            "<VALUES>" => values.path().to_str().unwrap(),
            "<MANIFEST>" => manifest.path().to_str().unwrap(),
            other if other.starts_with('<') => panic!("say what to pass for {other} in `{line}`"),
            other => other,
        })
        .collect();
    arguments.extend(["-v", "--error", "UPGRADE FAILED: quiet-ticket --token hush-ticket"]);
    arguments.extend(flag.split_whitespace());
    let output = command(&arguments).output().unwrap();
    // Not every part of `get` has every format.
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() || complaint.contains("-o go with") || complaint.contains("--rows needs"),
        "{line}: {complaint}"
    );
    let files = walkdir::WalkDir::new(&folder).into_iter().filter_map(|file| std::fs::read(file.unwrap().path()).ok());
    [output.stdout, output.stderr].into_iter().chain(files).collect::<Vec<_>>().join(&b'\n')
}

/// The invocations that read a dump, and so have something to give away.
fn readers() -> Vec<String> {
    let mut lines = invocations("");
    lines.retain(|line| line.contains("<DUMP>") || line.contains("<BEFORE>"));
    assert!(
        ["-o html", "--uninstall -o json"].iter().all(|end| lines.iter().any(|line| line.ends_with(end))),
        "{lines:#?}"
    );
    lines
}

#[test]
fn no_command_shows_a_secret_unasked() {
    let dumps = [dump("1-live"), dump("2-live")];
    for line in readers() {
        let output = written(&line, "", &dumps);
        assert!(!reveals(&output, "hush"), "{line}:\n{}", String::from_utf8_lossy(&output));
    }
}

#[test]
fn no_command_shows_free_text_or_an_address_when_strict() {
    let dumps = [dump("1-live"), dump("2-live")];
    for line in readers() {
        let output = written(&line, "--strict", &dumps);
        for planted in ["hush", "quiet", "10.9.8.7"] {
            assert!(!reveals(&output, planted), "{line} shows {planted}:\n{}", String::from_utf8_lossy(&output));
        }
    }
}

#[test]
fn no_command_shows_what_the_configuration_calls_secret() {
    let dumps = [dump("1-live"), dump("2-live")];
    let config = crate::config::File::of(
        "mask: {keys: [region]}
ignore: [{object: ConfigMap, reason: 'It holds hush-value1'}]
knownIssues:
- {id: A, when: \"values.copy == 'hush-value2'\", summary: 'It is hush-value2', advice: 'Use --token hush-advice'}
- {id: B, when: 'values[values.copy] == 1 || values.copy < 1', summary: b}
- {id: C, when: \"values['hush-value2'] == 1\", summary: c}",
    );
    assert!(reveals(&written("diff shop <DUMP>", "", &dumps), "quiet-env"));
    for line in readers() {
        let output = written(&line, &format!("--config {}", config.path()), &dumps);
        for planted in ["hush", "quiet-env"] {
            assert!(!reveals(&output, planted), "{line} shows {planted}:\n{}", String::from_utf8_lossy(&output));
        }
    }
}

#[test]
fn secrets_show_when_asked_for_but_never_in_a_script() {
    let dumps = [dump("1-live"), dump("2-live")];
    for line in ["analyze <DUMP>", "diff shop <DUMP>", "history shop <DUMP>", "timeline <DUMP>", "blame shop <DUMP>"] {
        assert!(
            reveals(&written(line, "--show-secrets", &dumps), "hush") && reveals(&written(line, "", &dumps), "quiet"),
            "{line}"
        );
    }
    let plan = written(
        "plan <DUMP> --rule drift --rule last-revision-failed --max-risk destructive",
        "--show-secrets",
        &dumps,
    );
    assert!(reveals(&plan, "kubectl") && !reveals(&plan, "hush"), "{}", String::from_utf8_lossy(&plan));
}
