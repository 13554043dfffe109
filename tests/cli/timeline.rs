use serde_json::{Value, json};

use crate::builder::{Dump, record};
use crate::{STUCK, json, refusal, run};

fn entries(arguments: &[&str]) -> Vec<Value> {
    json(&[&["timeline"], arguments].concat())["entries"].as_array().unwrap().clone()
}

#[track_caller]
fn saying<'a>(entries: &'a [Value], words: &str) -> &'a Value {
    match entries.iter().filter(|entry| entry["summary"].as_str().unwrap().contains(words)).collect::<Vec<_>>()[..] {
        [only] => only,
        _ => panic!("not exactly one entry says {words:?}: {entries:#?}"),
    }
}

const WEB: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n";

fn installed(revision: u32, fields: Value) -> Value {
    record("store", revision, "deployed", "Upgrade complete", fields)
}

fn event(pod: &str, time: &str, message: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"name": pod, "namespace": "store"},
        "involvedObject": {"apiVersion": "v1", "kind": "Pod", "namespace": "store", "name": pod},
        "type": "Warning", "reason": "BackOff", "message": message,
        "count": 2, "firstTimestamp": time, "lastTimestamp": time,
    })
}

fn audit_log(events: &[Value]) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::with_suffix(".log").unwrap();
    std::fs::write(&file, events.iter().map(|event| format!("{event}\n")).collect::<String>()).unwrap();
    file
}

fn write(user: &str, agent: &str, verb: &str, [resource, name]: [&str; 2], time: &Value) -> Value {
    json!({
        "kind": "Event", "apiVersion": "audit.k8s.io/v1", "auditID": format!("{user}-{name}"),
        "stage": "ResponseComplete", "responseStatus": {"code": 200},
        "verb": verb, "user": {"username": user}, "userAgent": agent,
        "objectRef": {"resource": resource, "namespace": "store", "name": name}, "requestReceivedTimestamp": time,
    })
}

#[test]
fn it_tells_why_flux_gave_up_in_order() {
    let text = run(&["timeline", "fixtures/flux-gave-up"]).split_whitespace().collect::<Vec<_>>().join(" ");
    let story = [
        "Revision 1: install of shop-1.0.0; it succeeded",
        "Revision 2: upgrade from shop-1.0.0 to shop-1.1.0",
        "web:1.0 -> registry.example.com/web:crash",
        "has 0 of 1 pods ready",
        "Revision 2 failed: context deadline exceeded",
        "Flux gave up on HelmRelease/storefront",
        "revision 1 is the last that worked",
    ];
    story.iter().fold(text.as_str(), |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("{part}: {text}")).1);
}

#[test]
fn crashes_of_one_workload_fold_and_precede_the_failure() {
    let named = |name: &str| json!({"name": name, "namespace": "store", "uid": name});
    let owned = |name: &str, owner: &str| {
        let mut metadata = named(name);
        metadata["ownerReferences"] = json!([{"uid": owner}]);
        metadata
    };
    let exit = json!({"exitCode": 137, "reason": "OOMKilled", "finishedAt": "2026-01-01T00:01:00Z"});
    let waiting = json!({"waiting": {"reason": "CrashLoopBackOff"}});
    let status = json!({"containerStatuses": [{"name": "app", "lastState": {"terminated": exit}, "state": waiting}]});
    let pod = |name| json!({"apiVersion": "v1", "kind": "Pod", "metadata": owned(name, "web-1"), "status": status});
    let dump = Dump::of(&[
        record("store", 1, "failed", "Release \"shop\" failed: timed out", json!({"manifest": WEB})),
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": named("web")}),
        json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": owned("web-1", "web")}),
        pod("web-1-a"),
        pod("web-1-b"),
    ]);
    let all = entries(&[dump.path(), "--captured-at", "2026-01-01T00:10:00Z"]);
    let (crash, failure) = (saying(&all, "exited with code 137 (OOMKilled)"), saying(&all, "failed: timed out"));
    assert_eq!(crash["count"], 2);
    assert!(crash["details"].to_string().contains("CrashLoopBackOff"));
    assert_eq!([&failure["precision"], &failure["time"]], ["no-later-than", "2026-01-01T00:10:00Z"]);
}

#[test]
fn hand_edits_are_bounds_with_evidence_and_no_secret() {
    let all = entries(&[STUCK]);
    let edit = saying(&all, "ConfigMap/shop-config was edited");
    assert_eq!(
        (&edit["precision"], &edit["details"]),
        (&json!("no-later-than"), &json!(["data.LOG_LEVEL: info -> debug"]))
    );
    let (file, line) = (edit["evidence"][0]["file"].as_str().unwrap(), edit["evidence"][0]["line"].as_u64().unwrap());
    assert!(
        std::fs::read_to_string(file).unwrap().lines().nth(line as usize - 1).unwrap().contains("LOG_LEVEL: debug")
    );
    assert_eq!(saying(&all, "Secret/shop-db was edited")["details"], json!(["data.password changed (<masked>)"]));
    assert_eq!(saying(&all, "Hook Job/shop-migrate")["precision"], "exact");
    assert!(all.iter().all(|entry| entry["topic"] == "gap" || entry["evidence"][0]["line"].is_u64()));
}

#[test]
fn the_audit_log_names_who_did_it() {
    let time = &saying(&entries(&[STUCK]), "ConfigMap/shop-config was edited")["time"].clone();
    let patch = |user| write(user, "kubectl/v1.34.3 (linux/amd64)", "patch", ["configmaps", "shop-config"], time);
    let (mut refused, mut rehearsed) = (patch("carol"), patch("dave"));
    refused["responseStatus"]["code"] = 403.into();
    rehearsed["requestURI"] = "/api/v1/namespaces/store/configmaps/shop-config?dryRun=All".into();
    let log = audit_log(&[
        patch("alice"),
        refused,
        rehearsed,
        write("ci", "Helm/3.19.0", "create", ["secrets", "sh.helm.release.v1.shop.v3"], time),
        write("bob", "Helm/3.19.0", "delete", ["secrets", "sh.helm.release.v1.blog.v1"], time),
    ]);
    let all = entries(&[STUCK, log.path().to_str().unwrap()]);
    assert_eq!(saying(&all, "ConfigMap/shop-config was edited")["actor"], "alice");
    assert_eq!(saying(&all, "patched ConfigMap/shop-config")["actor"], "alice");
    assert_eq!(saying(&all, "Revision 3: upgrade")["actor"], "ci");
    assert_eq!(saying(&all, "deleted a record of store/blog")["actor"], "bob");
    assert_eq!(saying(&all, "Secret/shop-db was edited")["actor"], Value::Null);

    let log = audit_log(&[patch("alice"), patch("bob")]);
    assert_eq!(
        saying(&entries(&[STUCK, log.path().to_str().unwrap()]), "shop-config was edited")["actor"],
        Value::Null
    );
}

#[test]
fn repeats_fold_and_gaps_show() {
    let mut objects: Vec<_> = (3..=7).map(|revision| installed(revision, json!({"manifest": WEB}))).collect();
    for (pod, time) in
        [("web-6f4845b98f-z2wtg", "2026-01-08T10:00:00Z"), ("web-6f4845b98f-zjmvv", "2026-01-08T10:05:00Z")]
    {
        objects.push(event(pod, time, &format!("Back-off restarting pod {pod}_store")));
    }
    objects.push(event("web-api-6f4845b98f-z2wtg", "2026-01-08T10:00:00Z", "someone else's"));
    let dump = Dump::of(&objects);
    let all = entries(&[dump.path()]);
    assert_eq!(saying(&all, "Revisions 1 to 2 are not in the dump")["topic"], "gap");
    assert_eq!(saying(&all, "No Event is older")["topic"], "gap");
    assert_eq!(saying(&all, "Revisions 4 to 7")["count"], 4);
    let folded = saying(&all, "Back-off");
    assert_eq!(
        [&folded["count"], &folded["lastTime"], &folded["release"]["name"]],
        [&json!(4), &json!("2026-01-08T10:05:00Z"), &json!("shop")]
    );
    assert_eq!(saying(&all, "someone else's")["release"], Value::Null);
    assert!(!run(&["timeline", dump.path(), "--release", "shop"]).contains("someone else's"));
}

#[test]
fn an_older_snapshot_supplies_what_was_pruned_and_what_expired() {
    let revision = |number| {
        let mut record = installed(number, json!({"manifest": WEB, "config": {"size": number}}));
        record["metadata"]["creationTimestamp"] = format!("2026-01-0{number}T00:00:00Z").into();
        record
    };
    let web = |version: &str| {
        let metadata = json!({"name": "web", "namespace": "store", "uid": "web", "resourceVersion": version});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata})
    };
    let expired = event("web-6f4845b98f-z2wtg", "2026-01-02T01:00:00Z", "long ago");
    let older = Dump::of(&[revision(1), revision(2), web("1"), expired]);
    let newer = Dump::of(&[revision(2), revision(3), web("2")]);
    let all = entries(&[older.path(), newer.path()]);
    assert_eq!(saying(&all, "Revision 2:")["details"], json!(["value size: 1 -> 2"]));
    assert_eq!(saying(&all, "long ago")["count"], 2);
}

#[test]
fn a_window_counts_back_from_the_dumps_clock() {
    let dump =
        Dump::of(&[1, 2, 3].map(|revision| installed(revision, json!({"manifest": "", "config": {"size": revision}}))));
    let revisions = |window: &[&str]| {
        let all = entries(&[&[dump.path(), "--captured-at", "2026-01-04T00:00:00Z"], window].concat());
        all.iter().filter_map(|entry| entry["revision"].as_u64()).collect::<Vec<_>>()
    };
    assert_eq!(revisions(&["--since", "2d"]), [2, 3]);
    assert_eq!(revisions(&["--since", "2026-01-02", "--until", "2026-01-02"]), [2]);
    assert!(refusal(&["timeline", STUCK, "--since", "tuesday"]).contains("a duration"));
    assert!(refusal(&["timeline", STUCK, "--since", "1h", "--until", "2h"]).contains("later than --until"));
}

#[test]
fn a_secret_is_masked_before_its_line_is_cut() {
    let secret = "correct-horse-battery-staple";
    let values = |password: &str| json!({"manifest": WEB, "config": {"password": password, "motd": format!("{} {password}", ".".repeat(70))}});
    let shout =
        event("web-6f4845b98f-z2wtg", "2026-01-03T00:00:00Z", &format!("\u{1b}[2J {} {secret}", ".".repeat(345)));
    let dump = Dump::of(&[installed(1, values("an-older-password")), installed(2, values(secret)), shout]);
    for format in ["text", "json", "markdown"] {
        let text = run(&["timeline", dump.path(), "-o", format]);
        assert!(
            text.contains("value password changed")
                && !["correct", "an-older", "\u{1b}"].iter().any(|part| text.contains(part)),
            "{text}"
        );
    }
    assert!(run(&["timeline", dump.path(), "--show-secrets"]).contains(secret));
}

#[test]
fn an_operator_that_is_not_progressing_is_at_rest() {
    let at = "2026-01-01T00:00:00Z";
    let status = json!({"conditions": [{"type": "Progressing", "status": "False", "lastTransitionTime": at}]});
    let metadata = json!({"name": "web", "namespace": "store"});
    let tone = |api: &str, kind: &str| {
        let object = json!({"apiVersion": api, "kind": kind, "metadata": metadata, "status": status});
        let dump = Dump::of(&[installed(1, json!({"manifest": object.to_string()})), object]);
        saying(&entries(&[dump.path()]), "Progressing False")["tone"].clone()
    };
    assert_eq!([tone("example.com/v1", "Widget"), tone("apps/v1", "Deployment")], ["normal", "failure"]);
}

#[test]
fn a_rollback_does_not_repeat_the_hook_runs_that_it_copied() {
    let run =
        json!({"started_at": "2026-01-01T00:00:01Z", "completed_at": "2026-01-01T00:00:09Z", "phase": "Succeeded"});
    let fields = json!({"manifest": "", "hooks": [{"name": "migrate", "kind": "Job", "events": ["pre-install"], "last_run": run}]});
    let dump = Dump::of(&[
        record("store", 1, "superseded", "Install complete", fields.clone()),
        record("store", 2, "deployed", "Rollback to 1", fields),
    ]);
    assert_eq!(
        saying(&entries(&[dump.path()]), "Hook Job/migrate (pre-install) ran for 8s and succeeded")["revision"],
        1
    );
}

#[test]
fn a_log_too_long_to_keep_tells_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let chatter = folder.path().join("audit.log");
    // A body that no compressor shrinks, in an archive, from which it cannot be read again by its offset.
    let mut noise = (1..).scan(1_u64, |state, _: u64| {
        *state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        Some(format!("{state:016x}"))
    });
    let write = |number: usize| {
        let event = json!({"kind": "Event", "apiVersion": "audit.k8s.io/v1", "auditID": number.to_string(), "verb": "patch",
            "user": {"username": "scanner"}, "userAgent": "scanner", "requestReceivedTimestamp": "2099-01-01T00:00:00Z",
            "objectRef": {"apiGroup": "example.com", "resource": "reports", "namespace": "scans", "name": "all"},
            "requestObject": {"spec": noise.by_ref().take(4096).collect::<Vec<_>>()}});
        format!("{event}\n")
    };
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    std::io::Write::write_all(&mut packer, (0..300).map(write).collect::<String>().as_bytes()).unwrap();
    std::fs::write(&chatter, packer.finish().unwrap()).unwrap();
    let with_chatter = [&crate::OUTAGE[..], &[chatter.to_str().unwrap()]].concat();

    assert_eq!(entries(&with_chatter), entries(&crate::OUTAGE));
    let copy = run(&[&["redact", "--out", "-"], &with_chatter[..]].concat());
    assert_eq!(copy.matches("resource: reports").count(), 1, "only the earliest of them is kept");
}
