//! Who changed what, on the two bundled incidents and on their audit logs with parts taken away.

use std::io::Read;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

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
