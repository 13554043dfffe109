//! `redact` and `collect`.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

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

/// Whether the text is in the bytes, under any layers of base64 and gzip.
fn reveals(bytes: &[u8], secret: &str) -> bool {
    let mut inflated = Vec::new();
    let _ = flate2::read::GzDecoder::new(bytes).read_to_end(&mut inflated);
    let text = String::from_utf8_lossy(if inflated.is_empty() { bytes } else { &inflated });
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c)).filter(|word| word.len() > 11);
    text.contains(secret) || words.filter_map(|word| STANDARD.decode(word).ok()).any(|inner| reveals(&inner, secret))
}

fn record(number: u32, stored: &str) -> String {
    let labels = json!({"owner": "helm", "name": "shop", "version": number.to_string(), "status": "superseded"});
    let metadata =
        json!({"name": format!("sh.helm.release.v1.shop.v{number}"), "namespace": "store", "labels": labels});
    let data = json!({"release": STANDARD.encode(stored)});
    format!("{}\n", json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}))
}

#[test]
fn the_copy_has_the_same_findings_and_drift_and_is_the_same_on_every_run() {
    let essence = |report: Value| {
        let each = |list: &Value, fields: &[&str]| -> Vec<Vec<Value>> {
            list.as_array().unwrap().iter().map(|item| fields.iter().map(|name| item[name].clone()).collect()).collect()
        };
        let release = &report["releases"][0];
        [
            each(&report["findings"], &["id", "rule", "severity", "inferred"]),
            each(&release["drift"], &["object", "path", "change", "cause", "manager", "onUpgrade"]),
            each(&release["revisions"], &["revision", "payload", "status", "chart", "updated"]),
        ]
    };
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
