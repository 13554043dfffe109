//! `--config`, and the rows of a fleet. Masked keys are in `secrets.rs`, which walks every command.

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::builder::{Dump, record};
use crate::{STUCK, command, json, refusal, run};

const EXAMPLE: &str = "fixtures/team/config.yaml";
const OUTAGE: &str = "fixtures/outage/after.yaml.gz";

pub struct File(NamedTempFile);

impl File {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        Self(file)
    }

    pub fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }
}

fn analyze(dump: &str, config: &str) -> Value {
    json(&["analyze", dump, "--config", File::of(config).path()])
}

fn column<'v>(rows: &'v Value, name: &str) -> Vec<&'v Value> {
    rows.as_array().unwrap().iter().map(|row| &row[name]).collect()
}

/// A release that states `stated` and a Service that was not collected, with `live` laid over the first.
fn edited(stated: Value, live: Value) -> Dump {
    let object = |mut fields: Value| {
        fields["metadata"] = json!({"name": "settings", "namespace": "a", "uid": "u", "resourceVersion": "1"});
        fields
    };
    let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}});
    let chart = json!({"metadata": {"name": "shop", "version": "1.0.0"}, "values": {"pool": 5}});
    let payload = json!({"manifest": format!("---\n{}\n---\n{service}\n", object(stated)), "chart": chart});
    Dump::of(&[record("a", 1, "deployed", "Install complete", payload), object(live)])
}

fn settings(level: &str, mode: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"level": level, "mode": mode}})
}

#[test]
fn an_accepted_edit_neither_hides_another_nor_is_undone_with_it() {
    let config = File::of("ignore: [{path: data.level, reason: Agreed}]");
    let both = edited(settings("info", "a"), settings("debug", "b"));
    let report = json(&["analyze", both.path(), "--config", config.path()]);
    assert_eq!(column(&report["ignored"], "paths"), [&json!(["data.level"])]);
    assert_eq!(column(&report["releases"][0]["drift"], "ignored"), [true, false]);
    assert_eq!(report["releases"][0]["verdict"], "at-risk");
    let repair = report["findings"][0]["remedies"][0]["commands"].to_string();
    assert!(repair.contains("/data/mode") && !repair.contains("level"), "{repair}");

    let one = edited(settings("info", "a"), settings("debug", "a"));
    let report = json(&["analyze", one.path(), "--config", config.path(), "--fail-on", "info"]);
    assert_eq!(report["releases"][0]["verdict"], "healthy");
    assert!(!run(&["plan", one.path(), "--config", config.path(), "--rule", "drift"]).contains("settings"));
}

#[test]
fn no_repair_writes_a_list_that_holds_an_accepted_edit() {
    let widget = |sizes: [u8; 2]| json!({"apiVersion": "example.com/v1", "kind": "Widget", "spec": {"parts": sizes.map(|size| json!({"size": size}))}});
    let report = analyze(edited(widget([1, 2]), widget([3, 4])).path(), "ignore: [{path: 'spec.parts[0]', reason: a}]");
    assert_eq!(report["ignored"].as_array().unwrap().len(), 1);
    assert_eq!(column(&report["findings"], "remedies"), [&json!([])]);
}

#[test]
fn every_key_of_an_ignore_must_match() {
    let ignored =
        |keys: &str| analyze(STUCK, &format!("ignore: [{{{keys}, reason: a}}]"))["ignored"].as_array().unwrap().len();
    let cases = [
        ("release: shop", 5),
        ("release: other/shop", 0),
        ("rule: drift, release: 'st*/*'", 3),
        ("object: deploy", 1),
        ("manager: kubectl-set, object: ConfigMap", 0),
        ("path: 'spec.template.spec.containers[name=*].image'", 1),
        ("path: data.LOG", 0),
        ("rule: drift, until: 2026-12-25", 3),
        ("rule: drift, until: 2026-12-24", 0),
    ];
    for (keys, count) in cases {
        assert_eq!(ignored(keys), count, "{keys}");
    }
    let lapsed = analyze(STUCK, "ignore: [{object: cm, reason: a, until: 2026-12-24}]");
    assert!(lapsed["findings"].to_string().contains("ended at 2026-12-24T23:59:59Z"));
}

#[test]
fn every_format_counts_what_is_ignored_and_gives_a_known_issues_advice() {
    for format in ["text", "markdown", "html"] {
        let report = |dump| run(&["analyze", dump, "--config", EXAMPLE, "-o", format, "--strict"]).replace('\\', "");
        assert!(report(STUCK).contains("1 finding is ignored"), "{format}");
        let report = report(OUTAGE);
        assert!(report.contains("Set api.dbPool to 20") && report.contains("support.example.com/kb/123"), "{report}");
    }
    assert!(run(&["analyze", STUCK, "--config", EXAMPLE]).contains(&format!("plan {STUCK} --config {EXAMPLE}")));
}

#[test]
fn a_known_issue_fires_only_on_what_was_read() {
    let dump = edited(settings("info", "a"), settings("info", "a"));
    let answer = |when: &str| {
        let report = analyze(dump.path(), &format!("knownIssues:\n- id: A\n  summary: b\n  when: |\n    {when}\n"));
        match (&column(&report["findings"], "knownIssue")[..], &column(&report["unchecked"], "knownIssue")[..]) {
            ([_], []) => Some(true),
            ([], []) => Some(false),
            ([], [_]) => None,
            _ => panic!("{report}"),
        }
    };
    assert_eq!(answer("chart.name == 'shop' && values.pool == 5 && release.status == 'deployed'"), Some(true));
    assert_eq!(answer("objects.exists(o, o.kind == 'ConfigMap' && o.data.level == 'info')"), Some(true));
    assert_eq!(answer("!objects.exists(o, o.kind == 'Ingress')"), Some(true));
    assert_eq!(answer("chart.name == 'other' && values.missing == 1"), Some(false));
    for unread in
        ["!objects.exists(o, o.kind == 'Service')", "objects.exists(o, o.kind == 'Service')", "size(objects) == 1"]
    {
        assert_eq!(answer(unread), None, "{unread}");
    }
    assert_eq!((answer("kubernetes != '1.30.0'"), answer("values.missing != 1")), (None, None));
}

#[test]
fn a_known_issue_is_not_resolved_by_hiding_its_value() {
    let with_pool = |pool: Value| {
        let chart = json!({"metadata": {"name": "shop", "version": "1.0.0"}});
        Dump::of(&[record("a", 1, "deployed", "", json!({"config": {"pool": pool}, "chart": chart}))])
    };
    let config = File::of("knownIssues: [{id: A, summary: b, when: values.pool == 'small'}]");
    for (after, list) in [("large", "resolved"), ("hf-stand-in-1", "unverified")] {
        let [before, after] = ["small", after].map(|pool| with_pool(pool.into()));
        let report = json(&["compare", before.path(), after.path(), "--config", config.path()]);
        assert_eq!(column(&report["findings"][list], "rule"), ["known-issue"]);
    }
}

#[test]
fn files_add_up_and_read_as_people_save_them() {
    let text = "\u{feff}ignore:\r\n  - object: Deployment\r\n    reason: Größer\r\n";
    let windows = File::of(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let flags = json(&["analyze", STUCK, "--config", EXAMPLE, "--config", windows.path()]);
    assert_eq!(flags["ignored"][1]["reason"], "Größer");
    let listed = std::env::join_paths([EXAMPLE, windows.path()]).unwrap();
    let output = command(&["analyze", STUCK, "-o", "json"]).env("HELM_FORENSICS_CONFIG", listed).output().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap(), flags);
}

#[test]
fn a_mistake_stops_any_command_and_shows_no_secret() {
    let config = File::of("knownIssues:\n- id: a\n  summary: b\n  when: values.password == 'hush-1' 'hush-2'\n");
    for name in ["analyze", "list"] {
        let said = refusal(&[name, STUCK, "--config", config.path()]);
        assert!(said.contains(&format!("{}:4: ", config.path())) && !said.contains("hush"), "{said}");
    }
    assert!(refusal(&["analyze", STUCK, "--config", "missing.yaml"]).contains("missing.yaml"));
}

#[test]
fn each_release_has_a_row() {
    let row = |dump: &str| -> Value {
        serde_json::from_str(&run(&["analyze", dump, "-o", "ndjson", "--rows", "releases", "--label", "chart=x"]))
            .unwrap()
    };
    let columns = |row: &Value, names: &str| json!(names.split(' ').map(|name| &row[name]).collect::<Vec<_>>());
    assert_eq!(
        columns(&row(OUTAGE), "release namespace chart chartVersion verdict drivenBy kubernetes label_chart"),
        json!(["acme", "site", "acme", "2.1.0", "healthy", null, null, "x"])
    );
    assert_eq!(
        columns(&row(STUCK), "revision status chartVersion lastWorkingChartVersion errors warnings kubernetes"),
        json!([3, "pending-upgrade", "1.2.0", "1.1.0", 1, 4, "1.34.3"])
    );
    assert!(refusal(&["analyze", STUCK, "--rows", "releases"]).contains("-o ndjson"));
}

#[test]
fn nothing_under_a_configured_key_is_spared() {
    let values = json!({
        "tenant": {"name": "hush-name", "id": 4242, "image": "hush:1", "items": [{"name": "hush-item", "value": 7}]},
        "APP_TENANT": "/srv/hush",
        "file": "db.tenant=/srv/hush/b.txt\n客户: hush-c\n",
        "extraEnv": [{"name": "TENANT", "value": "/hush/d"}],
        "args": ["--tenant", "/hush/e"],
        "tenantId": "plain-a",
        "lieutenant": "plain-b",
    });
    let dump = Dump::of(&[record("a", 1, "deployed", "", json!({"config": values}))]);
    let shown = run(&["get", "values", dump.path(), "--config", File::of("mask: {keys: [tenant, 客户]}").path()]);
    assert!(!shown.contains("hush") && !shown.contains("4242") && shown.matches("plain-").count() == 2, "{shown}");
}

#[test]
fn an_ignore_takes_a_path_as_blame_does() {
    let file = |text: &str| json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"app.conf": text}});
    let dump = edited(file("a"), file("b"));
    let ignores = |path: &str| {
        let report = analyze(dump.path(), &format!("ignore: [{{path: '{path}', reason: Agreed}}]"));
        report["ignored"].as_array().unwrap().len()
    };
    assert_eq!(
        ["data[\"app.conf\"]", "data.app.conf", ".data", "data.app", "data.app.conf.more"].map(ignores),
        [1, 1, 1, 0, 0]
    );
}
