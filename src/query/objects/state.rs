//! An object's state in a few words.

use crate::dump::Object;
use crate::kube::health;
use crate::value::Value;
use crate::value::prose::{Prose, called, prose};

pub fn of(object: &Object) -> Prose {
    if object.terminating {
        return "Terminating".into();
    }
    if object.is_record() {
        return prose!("{}{}", called(object.mark("status")), called(object.mark("STATUS")));
    }
    let (kind, body) = (&object.id.kind, object.body());
    if health::is_masked(&body) {
        return Prose::default();
    }
    if let Some(rollout) = health::rollout(kind, &body) {
        let is_rolling = !rollout.complete && rollout.available >= rollout.wanted;
        let more: Prose = if is_rolling { prose!(", {} updated", rollout.updated) } else { Prose::default() };
        return prose!("{}/{} ready{}", rollout.available, rollout.wanted, more);
    }
    if kind.is("Pod") && body["status"].is_map() {
        return of_pod(&body["status"]);
    }
    if kind.is("Event") {
        return prose!("{} {}", called(body["type"].str()), called(body["reason"].str()));
    }
    let has = |condition: &str, status: &str| health::condition_is(&body, condition, status).is_some();
    match ["Failed", "Complete", "Ready"].into_iter().find(|condition| has(condition, "True")) {
        Some(condition) => condition.into(),
        None if has("Ready", "False") || has("Ready", "Unknown") => "NotReady".into(),
        None => prose!("{}", called(body.dig("status.phase").str())),
    }
}

fn of_pod(status: &Value) -> Prose {
    let containers = status["containerStatuses"].items();
    let all = || status["initContainerStatuses"].items().iter().chain(containers);
    let reasons = all().flat_map(|one| [one.dig("state.waiting.reason"), one.dig("state.terminated.reason")]);
    let mut reasons = [&status["reason"]].into_iter().chain(reasons).filter_map(Value::filled);
    let word = called(reasons.find(|reason| *reason != "Completed").unwrap_or(status["phase"].str()));
    if containers.is_empty() {
        return prose!("{}", word);
    }
    let ready = containers.iter().filter(|one| one["ready"].is_true()).count();
    match all().filter_map(|one| one["restartCount"].int()).fold(0, i64::saturating_add) {
        0 => prose!("{}/{} {}", ready, containers.len(), word),
        restarts => prose!("{}/{} {}, restarts: {}", ready, containers.len(), word, restarts),
    }
}
