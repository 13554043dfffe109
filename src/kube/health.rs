//! Whether a workload is ready, from its own status.

use super::Kind;
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rollout {
    pub wanted: i64,
    /// Of any revision.
    pub available: i64,
    pub updated: i64,
    pub complete: bool,
}

pub fn condition<'a>(object: &'a Value, name: &str) -> &'a Value {
    let found = object.dig("status.conditions").items().iter().find(|entry| entry["type"].str() == name);
    found.unwrap_or(&crate::value::NULL)
}

/// The condition, if it has this status.
pub fn condition_is<'a>(object: &'a Value, name: &str, status: &str) -> Option<&'a Value> {
    Some(condition(object, name)).filter(|found| found["status"].text().eq_ignore_ascii_case(status))
}

/// Whether the controller has yet to see the newest change to the spec.
pub fn is_stale(object: &Value) -> bool {
    let observed = object.dig("status.observedGeneration").int();
    observed.is_some() && observed < object.dig("metadata.generation").int()
}

/// Whether another tool masked something that `rollout` or `is_stale` reads.
pub fn is_masked(object: &Value) -> bool {
    let is_count = |name: &str| name.ends_with("eplicas") || name.contains("umber") || name.ends_with("Generation");
    let fields = ["status", "spec", "spec.replicas", "spec.paused", "metadata.generation"];
    fields.iter().any(|field| object.dig(field).is_masked())
        || object["status"].entries().any(|(name, value)| is_count(name) && value.is_masked())
}

/// None for other kinds, and where the status was stripped.
pub fn rollout(kind: &Kind, object: &Value) -> Option<Rollout> {
    let status = object.get("status").filter(|_| kind.is_workload())?;
    let count = |name: &str| status[name].int().unwrap_or(0);
    let replicas = object.dig("spec.replicas").int().unwrap_or(1);
    let strategy = object.dig("spec.updateStrategy");
    let (wanted, available, updated) = match &*kind.name {
        "Deployment" => (replicas, count("availableReplicas"), count("updatedReplicas")),
        "StatefulSet" => (replicas, count("readyReplicas"), count("updatedReplicas")),
        _ => (count("desiredNumberScheduled"), count("numberAvailable"), count("updatedNumberScheduled")),
    };
    let held_back = strategy.dig("rollingUpdate.partition").int().unwrap_or(0);
    let up_to_date = strategy["type"].str() == "OnDelete"
        || object.dig("spec.paused").is_true()
        || status["updateRevision"].filled().is_some_and(|revision| revision == status["currentRevision"].str())
        || updated >= wanted.saturating_sub(held_back);
    // Old pods that outnumber the wanted ones are covering for new pods that are not ready.
    let old_pods_cover = kind.name == "Deployment" && count("replicas") > updated && count("unavailableReplicas") > 0;
    Some(Rollout { wanted, available, updated, complete: available >= wanted && up_to_date && !old_pods_cover })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::doc;

    #[test]
    fn old_pods_that_still_serve_do_not_complete_a_rollout() {
        let complete = |status: &str| {
            rollout(&Kind::new("apps", "Deployment"), &doc(&format!("spec: {{replicas: 1}}\nstatus: {status}")))
                .unwrap()
                .complete
        };
        assert!(complete("{replicas: 1, updatedReplicas: 1, availableReplicas: 1}"));
        assert!(!complete("{replicas: 2, updatedReplicas: 1, availableReplicas: 1, unavailableReplicas: 1}"));
    }
}
