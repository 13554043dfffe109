use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::support::*;

const HEAD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: large, namespace: other}\n";

/// Past the limit the file and the flag are named and the rest is read; with the flag raised, all is.
#[track_caller]
fn check(content: impl AsRef<[u8]>, flag: &str, low: &str, high: &str) {
    let dump = folder(&[file("good.yaml", LIST), file("large", content)].concat());
    let limited = Report::of(&run(&[dump.path()], &[flag, low]));
    limited.expect_problem("large", flag);
    assert!(limited.revisions().contains(&"2 deployed intact".into()));
    let raised = Report::of(&run(&[dump.path()], &[flag, high]));
    assert_eq!((raised.problems(), raised.dump("objects")), (Vec::new(), &json!(6)));
}

#[test]
fn depth() {
    let nest = format!("{}{}", "[".repeat(250), "]".repeat(250));
    check(format!("{HEAD}extra: {nest}\n"), "--max-depth", "200", "300");
    let json = format!(r#"{{"apiVersion":"v1","kind":"ConfigMap","metadata":{{"name":"large"}},"extra":{nest}}}"#);
    check(json, "--max-depth", "200", "300");
}

#[test]
fn aliases() {
    let levels: String = (1..12).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    check(format!("{HEAD}a0: &a0 [x]\n{levels}"), "--max-aliases", "1000", "100000");
}

#[test]
fn object_size() {
    check(format!("{HEAD}data:\n  text: {}\n", "a".repeat(3 << 19)), "--max-object-mib", "1", "2");
}

#[test]
fn inflated_record_size() {
    let payload = json!({"info": {"status": "deployed"}, "manifest": "\n".repeat(3 << 18)});
    let record = json!({
        "apiVersion": "v1", "kind": "Secret",
        "metadata": {"name": "sh.helm.release.v1.large.v1", "namespace": "other"},
        "data": {"release": BASE64_STANDARD.encode(BASE64_STANDARD.encode(gzip(payload.to_string())))},
    });
    check(record.to_string(), "--max-object-mib", "1", "2");
}

#[test]
fn nesting() {
    check(gzip(gzip(gzip(HEAD))), "--max-nesting", "2", "3");
}

#[test]
fn expansion() {
    check(gzip(format!("{}{HEAD}", format!("#{}\n", "-".repeat(1023)).repeat(1536))), "--max-expanded-mib", "1", "2");
}

#[test]
fn the_defaults_stop_what_would_exhaust_the_stack_or_the_memory() {
    let aliases: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    let files = [
        file("good.yaml", LIST),
        file("deep.yaml", format!("{HEAD}extra: {}\n", "[".repeat(100_000))),
        file("aliases.yaml", format!("{HEAD}a0: &a0 [x]\n{aliases}")),
        file("nested.gz", (0..11).fold(HEAD.as_bytes().to_vec(), |inner, _| gzip(inner))),
        file("lists.json", format!("{}{}", r#"{"apiVersion":"v1","items":["#.repeat(3000), "]}".repeat(3000))),
    ];
    let report = Report::of_files(&files.concat());
    assert_eq!(report.dump("objects"), 5);
    for name in ["deep.yaml", "aliases.yaml", "nested.gz", "lists.json"] {
        report.expect_problem(name, "");
    }
}
