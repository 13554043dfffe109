//! What programs written against a release rely on.

use serde_json::Value;

use crate::{json, run};

/// Each line is a fixture and an id that version 0.1.0 gave. The file is never regenerated.
#[test]
fn finding_ids_stay() {
    for line in include_str!("finding-ids.txt").lines() {
        let (fixture, id) = line.split_once(' ').unwrap();
        let report = json(&["analyze", &format!("fixtures/{fixture}")]);
        assert!(report["findings"].as_array().unwrap().iter().any(|finding| finding["id"] == id), "{line}");
    }
}

/// Version 0.1.0 wrote both, with `collect -n store` and then `redact`. They are never regenerated.
#[test]
fn dumps_of_the_first_release_open_whole() {
    let [collected, redacted] =
        ["collected", "redacted"].map(|name| json(&["analyze", &format!("fixtures/compatibility/{name}.yaml.gz")]));
    for report in [&collected, &redacted] {
        let (dump, release) = (&report["dump"], &report["releases"][0]);
        assert_eq!((&dump["objects"], &dump["kubernetes"]), (&222.into(), &"1.34.3".into()));
        assert_eq!((&dump["problems"], &release["gaps"]), (&Value::Array(vec![]), &Value::Array(vec![])));
        assert_eq!((&release["verdict"], &release["revisions"][0]["payload"]), (&"broken".into(), &"intact".into()));
        // What was listed is still known, so absence is proven.
        assert_eq!((&dump["capturedAtExact"], &report["findings"][0]["inferred"]), (&true.into(), &false.into()));
        assert_eq!(report["findings"][0]["rule"], "missing-object");
    }
    let paths = |report: &Value| -> Vec<Value> {
        report["releases"][0]["drift"].as_array().unwrap().iter().map(|entry| entry["path"].clone()).collect()
    };
    assert_eq!(paths(&collected), paths(&redacted));
}

/// After each command stand the fields that version 0.1.0 gave for it. The file is never regenerated.
#[test]
fn json_fields_stay() {
    fn has(value: &Value, path: &[&str]) -> bool {
        match (value, path) {
            (_, []) => true,
            (Value::Array(items), _) => items.iter().any(|item| has(item, path)),
            (_, [field, rest @ ..]) => value.get(field).is_some_and(|inner| has(inner, rest)),
        }
    }
    let mut lost = Vec::new();
    for section in include_str!("json-fields.txt").split("$ ").skip(1) {
        let (command, fields) = section.split_once('\n').unwrap();
        let output = run(&command.split(' ').collect::<Vec<_>>());
        let first: Value = serde_json::Deserializer::from_str(&output).into_iter().next().unwrap().unwrap();
        let missing = fields.lines().filter(|field| !has(&first, &field.split('.').collect::<Vec<_>>()));
        lost.extend(missing.map(|field| format!("{command}: {field}")));
    }
    assert!(lost.is_empty(), "{lost:#?}");
}
