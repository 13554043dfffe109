//! Block YAML has no closing mark, so a file cut off inside its last object still parses. Such an
//! object would show false drift. Where the last line has no line end, the content has to tell.

use crate::kube::Kind;
use crate::value::Value;

/// Kinds for which the API server always sends a `status`, which kubectl prints last.
const WITH_STATUS: &[&str] = &[
    "CronJob",
    "CustomResourceDefinition",
    "DaemonSet",
    "Deployment",
    "HorizontalPodAutoscaler",
    "Ingress",
    "Job",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Pod",
    "PodDisruptionBudget",
    "ReplicaSet",
    "Service",
    "StatefulSet",
];

const UID_LENGTH: usize = 36;

/// Whether an object lacks something that kubectl would have printed after what it has.
pub fn lacks_its_end(object: &Value) -> bool {
    let (kind, metadata) = (Kind::of(object["apiVersion"].str(), object["kind"].str()), &object["metadata"]);
    if object.get("apiVersion").is_none() || object.get("items").is_some() {
        return false;
    }
    let is_live = metadata["creationTimestamp"].filled().is_some();
    let ends_at_metadata = object.entries().last().is_some_and(|(key, _)| key <= "metadata");
    let lacks_identity = metadata["name"].is_null() || (is_live && metadata["uid"].text().len() < UID_LENGTH);
    let lacks_last_field =
        (kind.is("Secret") && object["type"].is_null()) || (kind.is_one_of(WITH_STATUS) && !object["status"].is_map());
    (ends_at_metadata && lacks_identity) || (is_live && lacks_last_field)
}
