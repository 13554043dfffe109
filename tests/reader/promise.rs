//! The promise itself. Cut a fixture's List anywhere, break its syntax or mask any value: no release becomes
//! healthy, no finding counts as resolved, and no object is newly called absent or edited.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::support::*;

struct Fixture {
    items: Vec<Value>,
    report: Report,
}

static FIXTURES: LazyLock<Vec<Fixture>> = LazyLock::new(|| {
    let names = ["stuck-and-drifted", "flux-gave-up", "drifted-helm2", "drifted-helm4", "healthy-quirks"];
    let mut all: Vec<_> = names.iter().map(|name| items_of(name)).collect();
    // With one fault alone, hiding any part of it could make the release healthy.
    for edit in [("/data/currency", "USD"), ("/spec/template/spec/containers/0/image", "other:1")] {
        let mut items = objects();
        *items.iter_mut().find_map(|item| item.pointer_mut(edit.0)).unwrap() = edit.1.into();
        all.push(items);
    }
    all.into_iter()
        .map(|items| Fixture { report: Report::of_files(&file("a.yaml", yaml(&list(&items)))), items })
        .collect()
});

fn items_of(name: &str) -> Vec<Value> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name);
    let text = std::fs::read_to_string(folder.join("objects.yaml")).unwrap_or_else(|_| {
        let mut text = String::new();
        let file = std::fs::File::open(folder.join("objects.yaml.gz")).unwrap();
        flate2::read::GzDecoder::new(file).read_to_string(&mut text).unwrap();
        text
    });
    let lists =
        serde_yaml::Deserializer::from_str(&text).map(|list| <Value as serde::Deserialize>::deserialize(list).unwrap());
    lists.flat_map(|list| list["items"].as_array().cloned().unwrap_or_default()).collect()
}

fn healthy(report: &Report) -> BTreeSet<String> {
    let releases = each(&report.0["releases"]).filter(|release| release["verdict"] == "healthy");
    releases.map(|release| format!("{}/{}", release["namespace"], release["name"])).collect()
}

/// Each object that is called edited or absent.
fn accused(report: &Report) -> BTreeSet<String> {
    let edits = report.drift().into_iter().filter(|entry| entry["cause"] == "edit");
    edits.map(|entry| format!("{} absent: {}", entry["object"], entry["path"] == "")).collect()
}

fn keeps_the_promise(fixture: &Fixture, whole: &str, damaged: &str) -> Result<(), TestCaseError> {
    let scratch = folder(&[file("whole", whole), file("damaged", damaged)].concat());
    let [whole, damaged] = ["whole", "damaged"].map(|name| scratch.path().join(name));
    let output = run(&[&damaged], &[]);
    if output.status.code() == Some(2) {
        prop_assert!(String::from_utf8_lossy(&output.stderr).contains("no object or release could be read"));
        return Ok(());
    }
    let report = Report::of(&output);
    prop_assert!(healthy(&report).is_subset(&healthy(&fixture.report)), "became healthy");
    prop_assert!(accused(&report).is_subset(&accused(&fixture.report)), "newly accused: {:#?}", report.drift());
    let comparison = Report::of(&program().args(["compare", "-o", "json"]).args([whole, damaged]).output().unwrap());
    prop_assert_eq!(&comparison.0["findings"]["resolved"], &Value::Array(Vec::new()));
    Ok(())
}

/// The JSON Pointer of each value in a tree. managedFields would otherwise be most of them.
fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Object(fields) if !at.ends_with("fieldsV1") => {
            for (key, inner) in fields {
                pointers(inner, format!("{at}/{}", key.replace('~', "~0").replace('/', "~1")), all);
            }
        }
        Value::Array(items) => {
            for (index, inner) in items.iter().enumerate() {
                pointers(inner, format!("{at}/{index}"), all);
            }
        }
        _ => {}
    }
    all.push(at);
}

/// A fixture as YAML or as JSON, with its items rotated so that any may come last.
fn written(fixture: &Fixture, turn: Index, as_json: bool) -> String {
    let mut items = fixture.items.clone();
    items.rotate_left(turn.index(fixture.items.len()));
    if as_json { pretty(&list(&items)) } else { yaml(&list(&items)) }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(60, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(12),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_cut_proves_nothing(which: Index, turn: Index, as_json: bool, at: Index) {
        let fixture = which.get(&FIXTURES);
        let whole = written(fixture, turn, as_json);
        keeps_the_promise(fixture, &whole, &String::from_utf8_lossy(&whole.as_bytes()[..at.index(whole.len())]))?;
    }

    #[test]
    fn broken_syntax_proves_nothing(which: Index, turn: Index, as_json: bool, at: Index, damage in "\n|\n\\]|\n\t|: \\[|: \"|\\}\\}") {
        let fixture = which.get(&FIXTURES);
        let whole = written(fixture, turn, as_json);
        let parses = |text: &str| {
            if as_json { serde_json::from_str::<Value>(text).is_ok() } else { serde_yaml::from_str::<Value>(text).is_ok() }
        };
        // Where the result is still valid it is another dump, not a damaged one; so take the next place where it is not.
        let places = (at.index(whole.len())..whole.len()).step_by(7).chain(0..).filter(|at| whole.is_char_boundary(*at));
        let damaged = places.map(|at| [&whole[..at], &damage, &whole[at..]].concat()).find(|text| !parses(text)).unwrap();
        keeps_the_promise(fixture, &whole, &damaged)?;
    }

    #[test]
    fn a_mask_proves_nothing(which: Index, as_json: bool, item: Index, field: Index) {
        let fixture = which.get(&FIXTURES);
        let (mut items, mut all) = (fixture.items.clone(), Vec::new());
        let item = item.get_mut(&mut items);
        pointers(item, String::new(), &mut all);
        *item.pointer_mut(field.get(&all).as_str()).unwrap() = "***HIDDEN***".into();
        let write = if as_json { pretty } else { yaml };
        keeps_the_promise(fixture, &write(&list(&fixture.items)), &write(&list(&items)))?;
    }
}
