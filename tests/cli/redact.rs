//! `redact` and `collect`.

use std::fs;
use std::io::Write;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::secrets::reveals;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/stuck-and-drifted");
const SECRET: &str = "correct-horse-battery";

fn product(arguments: &[&str], input: &str) -> assert_cmd::assert::Assert {
    crate::command(arguments).write_stdin(input).assert()
}

fn printed(arguments: &[&str], input: &str) -> String {
    String::from_utf8(product(arguments, input).success().get_output().stdout.clone()).unwrap()
}

fn redacted(dump: &str) -> String {
    printed(&["redact", "-", "--out", "-"], dump)
}

fn analysis(dump: &str) -> Value {
    serde_json::from_str(&printed(&["analyze", "-", "-o", "json"], dump)).unwrap()
}

fn fixture() -> String {
    ["objects.yaml", "version.json"]
        .map(|name| fs::read_to_string(Path::new(FIXTURE).join(name)).unwrap())
        .join("---\n")
}

fn packed(text: &str) -> String {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    packer.write_all(text.as_bytes()).unwrap();
    STANDARD.encode(packer.finish().unwrap())
}

fn record(number: u32, stored: &str) -> String {
    let labels = json!({"owner": "helm", "name": "shop", "version": number.to_string(), "status": "superseded"});
    let metadata =
        json!({"name": format!("sh.helm.release.v1.shop.v{number}"), "namespace": "store", "labels": labels});
    let data = json!({"release": STANDARD.encode(stored)});
    format!("{}\n", json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}))
}

fn essence(report: Value) -> [Vec<Vec<Value>>; 3] {
    let each = |list: &Value, fields: &[&str]| -> Vec<Vec<Value>> {
        list.as_array().unwrap().iter().map(|item| fields.iter().map(|name| item[name].clone()).collect()).collect()
    };
    let release = &report["releases"][0];
    [
        each(&report["findings"], &["id", "rule", "severity", "inferred"]),
        each(&release["drift"], &["object", "path", "change", "cause", "manager", "onUpgrade"]),
        each(&release["revisions"], &["revision", "payload", "status", "chart", "updated"]),
    ]
}

#[test]
fn the_copy_has_the_same_findings_and_drift_and_is_the_same_on_every_run() {
    let (original, copy) = (fixture(), redacted(&fixture()));
    assert_eq!(essence(analysis(&copy)), essence(analysis(&original)));
    assert_eq!(copy, redacted(&original));
    let rotated = "rotated-by-hand-at-night";
    assert!(reveals(original.as_bytes(), rotated) && !reveals(copy.as_bytes(), rotated));
}

#[test]
fn a_plan_from_the_copy_is_the_same_and_holds_no_stand_in() {
    let commands = |dump: &str| {
        let plan = printed(&["plan", "-", "--max-risk=destructive", "--rule=drift", "--rule=operation-pending"], dump);
        assert!(!reveals(plan.as_bytes(), "hf-stand-in"));
        plan.lines().filter(|line| !line.starts_with('#')).map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(commands(&redacted(&fixture())), commands(&fixture()));
}

#[test]
fn no_hiding_place_keeps_a_secret() {
    let manifest =
        format!("---\napiVersion: v1\nkind: Secret\nmetadata: {{name: keys}}\nstringData: {{any: {SECRET}}}\n");
    let release = |part: Value| {
        let mut release = json!({"info": {"status": "superseded"}, "namespace": "store"});
        release.as_object_mut().unwrap().extend(part.as_object().unwrap().clone());
        release.to_string()
    };
    let object = |kind: &str, annotations: Value, spec: Value| {
        let metadata = json!({"name": "thing", "namespace": "store", "annotations": annotations});
        json!({"apiVersion": "example.com/v1", "kind": kind, "metadata": metadata, "spec": spec}).to_string()
    };
    let places = [
        record(1, &packed(&release(json!({"manifest": manifest})))),
        record(1, &packed(&release(json!({"hooks": [{"name": "keys", "manifest": manifest}]})))),
        record(1, &packed(&release(json!({"config": {"credentials": {"first": SECRET}}})))),
        record(1, &packed(&release(json!({"chart": {"templates": [{"data": STANDARD.encode(SECRET)}]}})))),
        record(1, &packed(&format!("{{\"cut\": \"{SECRET}"))),
        object("Packed", json!({"applied": packed(SECRET)}), json!({})),
        object("Driver", json!({}), json!({"values": {"credentials": {"first": SECRET}}})),
        object("Driver", json!({}), json!({"valuesContent": format!("credentials:\n  first: {SECRET}\n")})),
        release(json!({"name": "shop", "version": 1, "manifest": manifest})),
        format!("$ helm get manifest shop -n store\n---\n# Source: shop/keys.yaml\n{}", &manifest[4..]),
        format!("$ helm get values shop -n store\nUSER-SUPPLIED VALUES:\ncredentials:\n  first: {SECRET}\n"),
    ];
    for dump in places {
        let copy = redacted(&dump);
        assert!(reveals(dump.as_bytes(), SECRET) && !reveals(copy.as_bytes(), SECRET), "{dump}\n{copy}");
        let [original, copy] = [&dump, &copy].map(|dump| analysis(dump)["releases"][0]["revisions"].clone());
        assert_eq!(copy, original);
    }
}

#[test]
fn damaged_masked_and_empty_records_stay_so() {
    let stored = ["not base64!", &packed("{}")[..20], "REDACTED", ""];
    let dump: String = stored.iter().zip(1..).map(|(stored, number)| record(number, stored)).collect();
    let report = analysis(&redacted(&dump));
    let payloads: Vec<_> =
        report["releases"][0]["revisions"].as_array().unwrap().iter().map(|r| &r["payload"]).collect();
    assert_eq!(payloads, ["damaged", "damaged", "masked", "absent"]);
}

#[test]
fn the_copy_is_never_written_into_the_dump() {
    let folder = tempfile::tempdir().unwrap();
    let [dump, beside] = ["dump.yaml", "copy.yaml"].map(|name| folder.path().join(name).to_str().unwrap().to_string());
    fs::write(&dump, fixture()).unwrap();
    product(&["redact", &dump, "--out", &dump], "").code(2);
    product(&["redact", folder.path().to_str().unwrap(), "--out", &beside], "").code(2);
    assert!(fs::read_to_string(&dump).unwrap() == fixture() && !Path::new(&beside).exists());
    product(&["redact", &dump, "--out", &beside], "").success();
    assert_eq!(fs::read_to_string(&beside).unwrap(), printed(&["redact", &dump, "--out", "-"], ""));
}

#[test]
fn collect_takes_namespaces_or_the_cluster() {
    assert!(printed(&["collect", "-n", "store,payments"], "").contains("\nnamespaces='store payments'\n"));
    assert!(printed(&["collect", "--shell", "powershell"], "").contains("\n$namespaces = '*' -split"));
    product(&["collect", "-n", "Not A Name"], "").code(2);
    product(&["collect", "-n", "store", "-A"], "").code(2);
}

fn secret(name: &str, value: &str) -> Value {
    let metadata = json!({"name": name, "namespace": "a", "uid": name, "resourceVersion": value.len().to_string()});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"password": STANDARD.encode(value)}})
}

fn list(objects: &[Value]) -> String {
    serde_yaml::to_string(&json!({"apiVersion": "v1", "items": objects, "kind": "List"})).unwrap()
}

/// A release that states one password, and the live Secret with another or the same.
fn rotated_to(password: &str) -> [Value; 2] {
    let manifest = format!("---\n{}\n", secret("login", "stated"));
    [
        crate::builder::record("a", 1, "deployed", "Install complete", json!({"manifest": manifest})),
        secret("login", password),
    ]
}

fn complaints(arguments: &[&str], input: &str) -> String {
    String::from_utf8(product(arguments, input).success().get_output().stderr.clone()).unwrap()
}

#[test]
fn helms_output_with_a_dump_after_it_is_read_as_both() {
    let status = "NAME: other\nLAST DEPLOYED: Thu Jan  1 00:00:00 2026\nNAMESPACE: a\nSTATUS: deployed\nREVISION: 2\n";
    let example = "NOTES:\nApply this:\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: example\n";
    let manifest = "$ helm get manifest other -n a\n---\n# Source: a.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: stated\n";
    let live = secret("login", SECRET);
    let dumps = [list(std::slice::from_ref(&live)), serde_yaml::to_string(&live).unwrap(), format!("{live:#}\n")];
    for helm in [status, &format!("{status}{example}"), manifest] {
        for (between, dump) in
            ["", "---\n", "➜  ~ kubectl get\n"].iter().flat_map(|between| dumps.iter().map(move |dump| (between, dump)))
        {
            let text = format!("{helm}{between}{dump}");
            let copy = redacted(&text);
            assert!(!reveals(copy.as_bytes(), SECRET), "{text}\n{copy}");
            for report in [analysis(&text), analysis(&copy)] {
                assert_eq!(
                    (&report["dump"]["objects"], &report["releases"][0]["name"]),
                    (&json!(1), &json!("other")),
                    "{text}"
                );
            }
        }
    }
}

#[test]
fn what_cannot_be_read_is_left_out_and_named() {
    let broken = format!("---\nkind: ConfigMap\ndata: [{SECRET}\n");
    let record = crate::builder::record("a", 1, "deployed", "", json!({"manifest": broken}));
    let dump = format!(
        "{record}\n---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: [{SECRET}\n---\n{}\n",
        secret("b", "c")
    );
    let (copy, told) = (redacted(&dump), complaints(&["redact", "-", "--out", "-"], &dump));
    assert!(!reveals(copy.as_bytes(), SECRET) && !told.contains(SECRET), "{copy}");
    assert!(told.contains(":1: a part of this could not be read") && told.contains("skipped a Secret"), "{told}");
    assert!(told.contains("replaced 1 value in Secrets") && told.contains("remaining: names"), "{told}");
    assert_eq!(analysis(&copy)["releases"][0]["verdict"], "unknown");
}

#[test]
fn two_copies_are_compared_only_under_a_common_key() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_string();
    let compared = |before: (&str, &[&str]), after: (&str, &[&str])| {
        for (name, (password, flags)) in [("before", before), ("after", after)] {
            printed(&[&["redact", "-", "--out", &path(name)], flags].concat(), &list(&rotated_to(password)));
        }
        let report = crate::json(&["compare", &path("before"), &path("after")]);
        let fields = report["releases"][0]["objects"][0]["fields"].as_array().map_or(0, Vec::len);
        (fields, report["caveats"].as_array().unwrap().len(), report["releases"][0]["edits"][0]["fate"].clone())
    };
    let (key, other) = (path("key"), path("other"));
    let (key, other) = (&["--key", &key][..], &["--key", &other][..]);
    assert_eq!(compared(("first", key), ("second", key)), (1, 0, json!("kept")));
    assert_eq!(compared(("first", key), ("first", key)), (0, 0, json!("kept")));
    assert_eq!(compared(("first", key), ("first", other)), (0, 1, json!("kept")));
    assert_eq!(compared(("first", &[]), ("stated", &[])), (0, 1, json!("reverted")));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(path("key")).unwrap()) & 0o777, 0o600);
    let kept = fs::read_to_string(path("key")).unwrap();
    assert!(!fs::read_to_string(path("before")).unwrap().contains(kept.trim()));
    product(&["redact", "-", "--key", &path("key"), "--out", &path("key")], &list(&rotated_to("a"))).code(2);
    product(&["redact", "-", "--key", &path("before"), "--out", "-"], &list(&rotated_to("a"))).code(2);
    assert_eq!(fs::read_to_string(path("key")).unwrap(), kept);
}

#[test]
fn parts_of_a_dump_that_were_redacted_apart_show_no_drift() {
    for password in ["stated", "rotated"] {
        let copies = rotated_to(password).map(|object| redacted(&list(&[object]))).concat();
        let release = &analysis(&copies)["releases"][0];
        assert_eq!((&release["drift"], &release["verdict"]), (&json!([]), &json!("unknown")));
    }
}

#[test]
fn a_strict_copy_of_each_fixture_has_the_same_findings() {
    for fixture in ["stuck-and-drifted", "flux-gave-up", "drifted-helm2", "drifted-helm4", "healthy-quirks"] {
        let dump = format!("fixtures/{fixture}");
        let copy = crate::run(&["redact", &dump, "--strict", "--out", "-"]);
        assert_eq!(essence(analysis(&copy)), essence(crate::json(&["analyze", &dump])), "{fixture}");
    }
}

#[test]
fn a_direction_mark_is_escaped_and_reads_back() {
    let marked = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"a": "b\u{202e}c\nd\u{200f}"}});
    let copy = redacted(&marked.to_string());
    assert!(copy.contains(r#"a: "b\u202ec\nd\u200f""#) && copy.is_ascii(), "{copy}");
}

#[test]
fn a_stand_in_is_not_compared_with_a_value_that_was_never_redacted() {
    let [record, live] = rotated_to("stated");
    for (copied, plain) in [(&record, &live), (&live, &record)] {
        let plain = crate::builder::Dump::of(std::slice::from_ref(plain));
        let report = printed(&["analyze", "-", plain.path(), "-o", "json"], &redacted(&copied.to_string()));
        let release = &serde_json::from_str::<Value>(&report).unwrap()["releases"][0];
        assert_eq!((&release["drift"], &release["verdict"]), (&json!([]), &json!("unknown")));
    }
}

#[test]
fn each_request_for_evidence_offers_both_levels() {
    let dump = list(&rotated_to("a")[..1]);
    for command in [
        "collect",
        "collect --shell powershell",
        "analyze -",
        "analyze - -o markdown",
        "analyze - -o html",
        "analyze - -o json",
    ] {
        let text = printed(&command.split(' ').collect::<Vec<_>>(), &dump);
        assert!(text.matches("--out redacted.yaml").count() == 2 && text.contains("--strict"), "{command}");
    }
}

#[test]
fn a_proposed_manifest_is_not_compared_with_stand_ins() {
    let metadata = json!({"name": "a", "namespace": "a", "uid": "a", "resourceVersion": "1"});
    let frozen = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "immutable": true, "data": {"a": "some text"}});
    let manifest = tempfile::NamedTempFile::new().unwrap();
    fs::write(&manifest, format!("---\n{frozen}\n")).unwrap();
    let record = crate::builder::record("a", 1, "deployed", "", json!({"manifest": format!("---\n{frozen}\n")}));
    let copy = printed(&["redact", "-", "--strict", "--out", "-"], &list(&[record, frozen]));
    let report =
        printed(&["predict", "shop", "-", "--manifest", manifest.path().to_str().unwrap(), "-o", "json"], &copy);
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!((&report["outcome"], &report["blockers"]), (&json!("unknown"), &json!([])));
}

#[test]
fn a_copy_is_the_same_for_any_number_of_threads_and_numbers_each_secret_once() {
    let release = |number: u32| {
        let secret = format!(
            "---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: s\nstringData:\n  password: Hush-{number}\n"
        );
        let fields = json!({"manifest": secret, "config": {"password": format!("Hush-{number}")}});
        (1..=2).map(move |revision| {
            crate::builder::record(&format!("n{number}"), revision, "deployed", "", fields.clone())
        })
    };
    let dump = crate::builder::Dump::of(&(0..40).flat_map(release).collect::<Vec<_>>());
    let [alone, together] = ["1", "4"].map(|jobs| printed(&["redact", dump.path(), "--out", "-", "--jobs", jobs], ""));
    assert_eq!(alone, together);
    let name = analysis(&alone)["releases"][0]["name"].as_str().unwrap().to_string();
    let stand_in = |namespace: &str, revision: &str| {
        let get = |part| {
            printed(&["get", part, &name, "-", "-n", namespace, "--revision", revision, "--show-secrets"], &alone)
        };
        let password = get("values").lines().last().unwrap().to_string();
        assert!(!password.contains("Hush") && get("manifest").contains(&password), "{password}");
        password
    };
    assert_eq!(stand_in("n39", "1"), stand_in("n39", "2"));
    assert_ne!(stand_in("n39", "2"), stand_in("n38", "2"));
}
