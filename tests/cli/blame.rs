//! Who changed what, on the two bundled incidents and on their audit logs with parts taken away.

use std::io::Read;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::builder::{Dump, base64, record};
use crate::config::File;
use crate::{OUTAGE, UMBRELLA, json, refusal};

const ON_CALL: &str = "on-call@corp.example";
const RELEASE_TEAM: &str = "release-team@corp.example";

/// The chosen fields of each change, but for those at which something first appears.
fn blame(dump: &[&str], question: &str, fields: &[&str]) -> Value {
    let report = json(&[&["blame", "acme"], dump, &question.split(' ').collect::<Vec<_>>()].concat());
    let changes = report["changes"].as_array().unwrap().iter().filter(|change| !change["before"].is_null());
    changes.map(|change| fields.iter().map(|field| change[field].clone()).collect::<Value>()).collect()
}

/// A copy of a log in which `edit` has changed each event, or has dropped it by giving false.
fn log_with(log: &str, mut edit: impl FnMut(&mut Value) -> bool) -> NamedTempFile {
    let mut text = String::new();
    flate2::read::GzDecoder::new(std::fs::File::open(log).unwrap()).read_to_string(&mut text).unwrap();
    let events = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let kept = events.filter_map(|mut event| edit(&mut event).then(|| format!("{event}\n")));
    let file = NamedTempFile::with_suffix(".log").unwrap();
    std::fs::write(&file, kept.collect::<String>()).unwrap();
    file
}

fn without(event: &mut Value, bodies: &[&str]) -> bool {
    bodies.iter().for_each(|body| drop(event.as_object_mut().unwrap().remove(*body)));
    true
}

fn sets_memory(event: &Value) -> bool {
    event["userAgent"].as_str().unwrap().starts_with("kubectl") && event["requestObject"].to_string().contains("2Gi")
}

/// Whom `analyze` names for the memory limit, the new variable, the autoscaler and the config file.
fn actors(edit: impl FnMut(&mut Value) -> bool) -> Value {
    let log = log_with(UMBRELLA[1], edit);
    let report = json(&["analyze", UMBRELLA[0], log.path().to_str().unwrap()]);
    let drift = report["releases"][0]["drift"].as_array().unwrap();
    let at = |end| drift.iter().find(|entry| entry["path"].as_str().unwrap().ends_with(end)).unwrap()["actor"].clone();
    ["limits.memory", "JAVA_OPTS]", "maxReplicas", "nginx.conf\"]"].map(at).into()
}

#[test]
fn a_field_leads_to_its_value_and_its_user() {
    let fields = ["revision", "before", "after", "source", "value", "actor"];
    assert_eq!(
        blame(&OUTAGE, "--object svc/acme-web --path spec.selector", &fields),
        json!([
            [3, "web", "wbe", "values", "web.selectorApp", RELEASE_TEAM],
            [4, "wbe", "web", "rollback", "web.selectorApp", RELEASE_TEAM]
        ])
    );
    assert_eq!(
        blame(&OUTAGE, "--value api.dbPool", &fields),
        json!([[2, 20, 5, "chart", "api.dbPool", "ci-deployer"]])
    );
    assert_eq!(blame(&OUTAGE[..1], "--object cm/acme-api", &["value", "actor"]), json!([["api.dbPool", null]]));
    assert!(refusal(&["blame", "acme", OUTAGE[0], "--object", "Service/nope"]).contains("it has ConfigMap/acme-api"));
}

#[test]
fn an_undone_edit_shows_with_or_without_the_responses() {
    for bodies in [&[][..], &["responseObject"], &["requestObject"]] {
        let log = log_with(OUTAGE[1], |event| without(event, bodies));
        let dump = [OUTAGE[0], log.path().to_str().unwrap()];
        assert_eq!(
            blame(&dump, "--object deploy/acme-api --path spec.replicas", &["source", "before", "after", "actor"]),
            json!([["edit", 3, 0, ON_CALL], ["rollback", 0, 3, RELEASE_TEAM]])
        );
    }
}

#[test]
fn a_refused_change_says_so() {
    let found = blame(
        &UMBRELLA,
        "--object sts --path spec.volumeClaimTemplates.spec.resources",
        &["revision", "after", "effect"],
    );
    assert_eq!(found, json!([[4, "20Gi", "not-applied"], [null, null, "applied"], [6, "10Gi", "not-applied"]]));
}

#[test]
fn two_users_of_one_tool_are_told_apart_by_either_body() {
    for bodies in [&[][..], &["responseObject"], &["requestObject"]] {
        assert_eq!(actors(|event| without(event, bodies)), json!([ON_CALL, RELEASE_TEAM, ON_CALL, RELEASE_TEAM]));
    }
    let timeline = json(&["timeline", UMBRELLA[0], UMBRELLA[1], "--topic", "audit,edit"]);
    let entries = timeline["entries"].as_array().unwrap().iter();
    let named: Vec<_> = entries.filter(|entry| entry["details"].to_string().contains("limits.memory")).collect();
    assert_eq!(named.iter().map(|entry| &entry["actor"]).collect::<Vec<_>>(), [ON_CALL; 2]);
}

#[test]
fn no_one_is_named_for_what_another_may_have_done() {
    let bare = |event: &mut Value| without(event, &["requestObject", "responseObject"]);
    assert_eq!(actors(bare), json!([null, null, ON_CALL, RELEASE_TEAM]));
    // The first edit is missing, so the second one's response is the first to show it.
    assert_eq!(actors(|event| !sets_memory(event)), json!([null, RELEASE_TEAM, ON_CALL, RELEASE_TEAM]));
    let mut has_begun = false;
    let begins_late = |event: &mut Value| {
        let is_kept = has_begun;
        has_begun |= sets_memory(event);
        is_kept && bare(event)
    };
    assert_eq!(actors(begins_late), json!([null, null, ON_CALL, null]));
}

#[test]
fn a_generation_shows_that_the_log_lacks_a_write() {
    let named = actors(|event| !sets_memory(event) && without(event, &["requestObject", "responseObject"]));
    assert_eq!(named, json!([null, null, ON_CALL, RELEASE_TEAM]));
}

#[test]
fn a_redacted_copy_names_the_same_users() {
    let copy = NamedTempFile::with_suffix(".yaml").unwrap();
    let copy = copy.path().to_str().unwrap();
    crate::run(&["redact", UMBRELLA[0], UMBRELLA[1], "--out", copy]);
    let changes = |dump: &[&str]| blame(dump, "--object *", &["path", "source", "actor"]);
    assert_eq!(changes(&[copy]), changes(&UMBRELLA));
}

#[test]
fn the_timeline_opens_with_the_story() {
    let story = |dump: &[&str]| {
        let story = &json(&[&["timeline"], dump].concat())["stories"][0];
        json!([story["began"]["summary"], story["began"]["actor"], story["ended"]["revision"], story["seconds"]])
    };
    let began = "revision 3 set the value web.selectorApp to wbe";
    assert_eq!(
        story(&OUTAGE),
        json!([format!("{began} and set the value web.tlsSecret to shop-tls"), RELEASE_TEAM, 4, 70])
    );
    assert_eq!(story(&["fixtures/outage/during.yaml.gz"]), json!([began, null, null, 51]));
    let stuck = story(&UMBRELLA);
    assert!(stuck[0].as_str().unwrap().starts_with("revision 4 changed the value postgres.size from 10Gi to 20Gi"));
    assert_eq!(story(&["fixtures/stuck-umbrella/after.yaml.gz"])[2], 8);
    assert_eq!(json(&["timeline", "fixtures/healthy-quirks"])["stories"], json!([]));
}

#[test]
fn the_timeline_can_be_narrowed_to_an_object_and_the_revisions_that_changed_it() {
    let timeline = json(&["timeline", OUTAGE[0], "--object", "svc/acme-web", "--topic", "revision"]);
    let entries = timeline["entries"].as_array().unwrap();
    assert_eq!(entries.iter().map(|entry| &entry["revision"]).collect::<Vec<_>>(), [1, 3, 4]);
}

fn settings(level: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "app", "namespace": "store"}, "data": {"level": level}})
}

/// Revision N is dated N January.
fn revision(number: u32, status: &str, description: &str, level: &str, info: Value) -> Value {
    let payload = json!({"manifest": settings(level).to_string(), "config": {"level": level}, "info": info});
    record("store", number, status, description, payload)
}

/// Each event is written `TIME USER PROGRAM VERB NAME`, with its request. `db` is a Secret, `v2` and the like are records,
/// and all else is a ConfigMap.
fn log(events: &[(&str, Value)]) -> File {
    let line = |(words, request): &(&str, Value)| {
        let [time, user, program, verb, name] = words.split(' ').collect::<Vec<_>>()[..] else { panic!("{words}") };
        let resource = if name == "db" || name.starts_with('v') { "secrets" } else { "configmaps" };
        let prefix = if name.starts_with('v') { "sh.helm.release.v1.shop." } else { "" };
        let target = json!({"resource": resource, "namespace": "store", "name": format!("{prefix}{name}")});
        let event = json!({"auditID": words, "verb": verb, "user": {"username": user}, "userAgent": program,
            "objectRef": target, "requestReceivedTimestamp": format!("{time}Z"), "requestObject": request});
        format!("{event}\n")
    };
    File::of(events.iter().map(line).collect::<String>())
}

fn history_of_level(dump: &Dump, log: &File) -> Value {
    let report = json(&["blame", dump.path(), log.path(), "--object", "cm/app", "--path", "data.level"]);
    let row = |change: &Value| json!([change["revision"], change["after"], change["source"], change["actor"]]);
    report["changes"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn an_uninstall_is_not_the_work_of_the_revision_before_it() {
    let dump = Dump::of(&[
        revision(1, "superseded", "Install complete", "info", json!({})),
        revision(2, "uninstalled", "Uninstallation complete", "info", json!({"deleted": "2026-01-02T00:10:00Z"})),
    ]);
    let log = log(&[
        ("2026-01-02T00:00:00 ann Helm create v2", Value::Null),
        ("2026-01-02T00:10:00 ann Helm delete app", Value::Null),
    ]);
    assert_eq!(history_of_level(&dump, &log), json!([[1, "info", "values", null], [null, null, "unknown", "ann"]]));
}

#[test]
fn an_earlier_installation_is_not_taken_for_the_revision_of_the_same_number() {
    let dump = Dump::of(&[revision(1, "deployed", "Install complete", "info", json!({})), settings("info")]);
    let log = log(&[
        ("2025-12-01T00:00:00 ann Helm create v1", Value::Null),
        ("2025-12-01T00:00:01 ann Helm create app", settings("debug")),
        ("2025-12-09T00:00:00 ann Helm delete app", Value::Null),
        ("2026-01-01T00:00:00 bob Helm create v1", Value::Null),
        ("2026-01-01T00:00:01 bob Helm create app", settings("info")),
    ]);
    assert_eq!(
        history_of_level(&dump, &log),
        json!([[null, "debug", "unknown", "ann"], [null, null, "unknown", "ann"], [1, "info", "values", "bob"]])
    );
}

#[test]
fn an_undone_edit_is_the_story_if_it_is_newer_than_a_failure() {
    let dump = Dump::of(&[
        revision(1, "superseded", "Install complete", "info", json!({})),
        revision(2, "failed", "Upgrade \"shop\" failed: context deadline exceeded", "info", json!({})),
        revision(3, "deployed", "Upgrade complete", "info", json!({})),
        settings("info"),
    ]);
    let log = log(&[
        ("2026-01-09T00:00:00 ann kubectl patch app", json!({"data": {"level": "debug"}})),
        ("2026-01-09T00:05:00 bob kubectl patch app", json!({"data": {"level": "info"}})),
    ]);
    let story = &json(&["timeline", dump.path(), log.path(), "--captured-at", "2026-01-10T00:00:00Z"])["stories"][0];
    assert_eq!(json!([story["began"]["actor"], story["ended"]["actor"], story["seconds"]]), json!(["ann", "bob", 300]));
}

#[test]
fn one_hand_edit_is_not_called_the_last_change_to_another_object() {
    let named =
        |name: &str| json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name, "namespace": "store"}});
    let manifest =
        [named("a"), named("b"), named("c"), settings("info")].map(|object| format!("---\n{object}\n")).concat();
    let record = record("store", 1, "deployed", "Install complete", json!({"manifest": manifest}));
    let dump = Dump::of(&[record, named("c"), settings("info")]);
    let story = &json(&["timeline", dump.path(), "--captured-at", "2026-01-10T00:00:00Z"])["stories"][0]["lines"][0];
    assert!(
        story.as_str().unwrap().contains("deleted Service/a. That was the last change to Service/a, which has"),
        "{story}"
    );
}

#[test]
fn a_secret_that_only_a_json_patch_shows_is_masked_elsewhere() {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db", "namespace": "store"}});
    let manifest = format!("{secret}\n---\n{}", settings("info"));
    let dump = Dump::of(&[record("store", 1, "deployed", "Install complete", json!({"manifest": manifest}))]);
    let log = log(&[
        (
            "2026-01-09T00:00:00 ann kubectl patch db",
            json!([{"op": "add", "path": "/data/x", "value": base64("Canary-1")}]),
        ),
        ("2026-01-09T00:01:00 ann kubectl patch app", json!({"data": {"level": "Canary-1"}})),
    ]);
    assert_eq!(history_of_level(&dump, &log)[1], json!([null, {"masked": true}, "edit", "ann"]));
}
