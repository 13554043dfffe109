//! The rules that explain an error, the most telling first.

use crate::release::failure::{self, Cause, normalise};
use crate::release::stage::{Fault, Reading, Stage};
use crate::rules::{RULES, Rule, by_id};

pub fn for_error(error: &str) -> Vec<&'static Rule> {
    let rules = ranked(error);
    // A terminal breaks a line in the middle of a word.
    if rules.is_empty() && error.contains('\n') { ranked(&error.replace(['\r', '\n'], "")) } else { rules }
}

/// The rule for a failure that no dump shows, since Helm stopped before it wrote a revision or lost the server.
pub fn stopped_by(reading: Reading) -> Option<&'static str> {
    match reading.stage {
        Some(Stage::Record) => None,
        _ if reading.lost_the_server => Some("cluster-unreachable"),
        Some(Stage::Fetch) => Some("chart-unavailable"),
        Some(Stage::Values | Stage::Render) => Some("render-failed"),
        Some(Stage::KubeVersion) => Some("kube-version-unsupported"),
        Some(Stage::Name) => Some("name-in-use"),
        _ => None,
    }
}

fn ranked(error: &str) -> Vec<&'static Rule> {
    let (reading, text) = (Reading::of(error), normalise(error).to_lowercase());
    let mut ids: Vec<_> = failure::causes(error).iter().map(|cause| of_cause(cause, &text)).collect();
    ids.extend(stopped_by(reading).map(|id| (Rank::Stop, id)));
    ids.extend(of_stage(reading, &text));
    let quoted = RULES.iter().filter(|rule| rule.errors.iter().any(|part| text.contains(&part.to_lowercase())));
    ids.extend(quoted.map(|rule| (if rule.id == WAITING { Rank::Symptom } else { Rank::Words }, rule.id)));
    // The time ran out on a download or a request, and no workload was waited for.
    if ids.iter().any(|(rank, id)| *rank <= Rank::Stop || *id == "webhook-unavailable") {
        ids.retain(|(rank, _)| *rank != Rank::Symptom);
    }
    ids.sort_by_key(|(rank, _)| *rank);
    let mut rules: Vec<&Rule> = Vec::new();
    for rule in ids.into_iter().filter_map(|(_, id)| by_id(id)) {
        if rules.iter().all(|other| other.id != rule.id) {
            rules.push(rule);
        }
    }
    rules
}

const WAITING: &str = "workload-unhealthy";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// The server's own answer, at whichever stage it came.
    Answer,
    Stop,
    Cause,
    /// The part of the work that failed, where the cause is one that it often has.
    Step,
    General,
    /// A rule's own phrase.
    Words,
    Stage,
    Symptom,
}

fn of_cause(cause: &Cause, text: &str) -> (Rank, &'static str) {
    match cause {
        Cause::Forbidden { .. } => (Rank::Answer, "access-denied"),
        Cause::RecordTooLarge => (Rank::Answer, "record-size"),
        Cause::Discovery { .. } => (Rank::Answer, "api-unavailable"),
        Cause::Denied { .. } => (Rank::Answer, "admission-denied"),
        Cause::Webhook { .. } | Cause::Conversion { .. } => (Rank::Answer, "webhook-unavailable"),
        Cause::Busy => (Rank::Cause, "operation-pending"),
        Cause::NoDeployed => (Rank::Cause, "no-deployed-release"),
        Cause::NoSuchRevision => (Rank::Cause, "no-such-revision"),
        Cause::NamespaceTerminating(_) => (Rank::Cause, "stuck-terminating"),
        Cause::NodePortTaken { .. } => (Rank::Cause, "node-port-taken"),
        Cause::Immutable(_) | Cause::Replaced(_) => (Rank::Cause, "immutable-field"),
        Cause::Conflict { .. } => (Rank::Cause, "apply-conflict"),
        Cause::NotOwned(_) => (Rank::Cause, "ownership-conflict"),
        Cause::UnknownApi { .. } => (Rank::Cause, "removed-api"),
        Cause::Exists(_) if text.contains("is being deleted") => (Rank::Cause, "stuck-terminating"),
        Cause::Hook { .. } => (Rank::Step, "hook-failed"),
        Cause::Exists(_) => (Rank::General, "ownership-conflict"),
        Cause::Invalid { .. } => (Rank::General, "invalid-object"),
        Cause::Timeout => (Rank::Symptom, WAITING),
    }
}

fn of_stage(reading: Reading, text: &str) -> Option<(Rank, &'static str)> {
    Some(match (reading.stage?, reading.fault) {
        _ if text.contains("quota: ") => (Rank::General, WAITING),
        // The record then stays pending, whatever became of the objects.
        (Stage::Record, _) if !text.contains("too l") => (Rank::Stop, "operation-pending"),
        (Stage::Compare, _) => (Rank::Step, "argo-sync-failed"),
        (Stage::Hook, _) => (Rank::Step, "hook-failed"),
        (Stage::Validate | Stage::Apply, Some(Fault::Malformed)) => (Rank::Stage, "invalid-object"),
        (Stage::Wait, _) => (Rank::Symptom, WAITING),
        (Stage::Uninstall, fault) if fault != Some(Fault::Missing) => (Rank::Stage, "stuck-uninstalling"),
        (Stage::Outcome, _) => (Rank::Stage, "last-revision-failed"),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn best(error: &str) -> &'static str {
        for_error(error).first().map_or("", |rule| rule.id)
    }

    #[test]
    fn a_deadline_belongs_to_whoever_was_waiting() {
        let rule = |outer: &str| best(&format!("Error: UPGRADE FAILED: {outer}context deadline exceeded"));
        assert_eq!(rule(""), "workload-unhealthy");
        assert_eq!(rule("pre-upgrade hooks failed: "), "hook-failed");
        assert_eq!(rule("could not download oci://example.com/shop: "), "chart-unavailable");
        assert_eq!(rule("Get \"https://192.0.2.1:6443/api/v1/namespaces/store\": "), "cluster-unreachable");
        assert_eq!(
            rule("failed calling webhook \"a.example.com\": Post \"https://a.b.svc/x\": "),
            "webhook-unavailable"
        );
        assert_eq!(rule("update: failed to update: "), "operation-pending");
    }

    #[test]
    fn boxes_wraps_and_prefixes_change_nothing() {
        for error in [
            "╷\n│ Error: \"shop\" has no\n│ deployed releases\n╵",
            "Error: \"shop\" has no depl\noyed releases",
            "2026-01-02T03:04:05Z Error: \"shop\" has no\n2026-01-02T03:04:05Z deployed releases",
            "> Error: \u{1b}[31m\"shop\" has\u{1b}[0m no\n> deployed releases",
            r#"{"msg":"Helm upgrade failed for release store/shop: \"shop\" has no\ndeployed releases"}"#,
        ] {
            assert_eq!(best(error), "no-deployed-release", "{error}");
        }
    }

    #[test]
    fn the_servers_answer_outranks_the_stage_that_met_it() {
        let refused =
            "template: shop/a.yaml:1: error calling lookup: secrets is forbidden: User \"ci\" cannot list them";
        assert_eq!(
            for_error(refused).iter().map(|rule| rule.id).collect::<Vec<_>>(),
            ["access-denied", "render-failed"]
        );
        assert_eq!(best("the coffee is cold"), "");
    }
}
