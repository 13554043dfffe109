//! Helm's releases: their records and history, how they differ from the cluster, and what Helm would do next.

mod apis;
mod autoscalers;
mod belonging;
pub mod changes;
pub mod chart;
mod chart_name;
mod claim;
mod client;
mod cluster;
mod content;
mod document;
pub mod drift;
pub mod failure;
mod groups;
mod history;
mod inventory;
mod labelled;
mod live;
mod logged;
mod manifest;
mod model;
mod opened;
mod origin;
mod outline;
mod payload;
pub mod payload_json;
pub mod payload_proto;
pub mod pods;
pub mod predict;
pub mod record;
mod rendered;
mod revision;
mod saved;
mod sighting;
pub mod stage;
mod status;
mod storage;
mod ticket;
mod unrecorded;
mod values;
mod view;
pub mod webhooks;

pub use chart_name::name_and_version;
pub use claim::{ApplyPolicy, Claim, Claims, Ignored};
pub use client::{Client, Refusal};
pub use cluster::Cluster;
pub use content::{Content, Hook};
pub use inventory::{Inventory, Reach};
pub use labelled::LabelledChart;
pub use live::Live;
pub use manifest::{Document, Manifest, Masks};
pub use model::Release;
pub use origin::{Author, Turn};
pub use rendered::{Agreement, Exemption, Listed, Pattern, Rendering, Synced};
pub use revision::{Payload, Record, Recorded, Revision, Source};
pub use sighting::Sighting;
pub use status::Status;
pub use storage::{Driver, Format, Storage};
pub use ticket::{Selection, Ticket};
pub use values::coalesce;
pub use view::View;

use crate::dump::Object;
use crate::value::Value;

pub const MANAGED_BY_LABEL: &str = "app.kubernetes.io/managed-by";
pub const NAME_ANNOTATION: &str = "meta.helm.sh/release-name";
pub const NAMESPACE_ANNOTATION: &str = "meta.helm.sh/release-namespace";
pub const POLICY_ANNOTATION: &str = "helm.sh/resource-policy";

/// The namespace and name of the release that an object says it belongs to.
pub fn claim_of(object: &Object) -> Option<(&str, &str)> {
    let (namespace, name) = (object.mark(NAMESPACE_ANNOTATION), object.mark(NAME_ANNOTATION));
    let is_masked = object.has_masked_marks && namespace.is_empty();
    (!name.is_empty() && !is_masked).then_some((namespace, name))
}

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
