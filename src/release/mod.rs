//! Helm's records, history and manifests, and which operation each Helm version allows.

mod claim;
mod client;
mod cluster;
pub mod drift;
pub mod failure;
mod history;
mod manifest;
mod model;
pub mod payload_json;
pub mod payload_proto;
pub mod predict;
pub mod record;
mod saved;
mod sighting;
mod status;
mod view;
pub mod webhooks;

pub use claim::{ApplyPolicy, Claim, Claims};
pub use client::{Client, Refusal};
pub use cluster::{Cluster, Reach, Selection, Ticket};
pub use history::{History, claim_of};
pub use manifest::{Document, Manifest};
pub use model::{Content, Driver, Format, Hook, Payload, Record, Release, Revision, Source, Storage};
pub use sighting::Sighting;
pub use status::Status;
pub use view::{Live, Rendered, View};

use crate::value::Value;

pub const MANAGED_BY_LABEL: &str = "app.kubernetes.io/managed-by";
pub const NAME_ANNOTATION: &str = "meta.helm.sh/release-name";
pub const NAMESPACE_ANNOTATION: &str = "meta.helm.sh/release-namespace";
pub const POLICY_ANNOTATION: &str = "helm.sh/resource-policy";

/// The marks that Helm adds as it applies an object, as (part of the metadata, key, value).
pub fn ownership_marks(release: &Release) -> [(&'static str, &'static str, &str); 3] {
    [
        ("labels", MANAGED_BY_LABEL, "Helm"),
        ("annotations", NAME_ANNOTATION, &release.name),
        ("annotations", NAMESPACE_ANNOTATION, &release.namespace),
    ]
}

pub fn add_ownership_marks(object: &mut Value, release: &Release) {
    for (part, key, value) in ownership_marks(release) {
        *object.slot("metadata").slot(part).slot(key) = value.into();
    }
}

/// User values laid over the chart's, as `helm get values --all` shows them.
pub fn coalesce(chart: &Value, user: &Value) -> Value {
    let mut merged = chart.clone();
    for (key, value) in user.entries() {
        match (chart.get(key), value) {
            (Some(_), Value::Null) => drop(merged.remove(key)),
            (Some(inner @ Value::Map(_)), Value::Map(_)) => *merged.slot(key) = coalesce(inner, value),
            _ => *merged.slot(key) = value.clone(),
        }
    }
    merged
}
