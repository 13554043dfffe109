//! What the programs that drive Helm say of their releases, as plain data. Drift and prediction read
//! it, and so need to know no driver by name.

use std::collections::HashSet;

use super::{Format, Release};
use crate::dump::Object;

/// All that the drivers of one dump say.
pub struct Claims {
    pub releases: Vec<Claim>,
    /// The names of the releases with which a driver reports trouble.
    pub troubled: HashSet<String>,
    /// Whether a tool applied an object that renders charts without keeping release records.
    pub needs_no_records: fn(&Object) -> bool,
}

/// A driver's word that it runs Helm for a release.
#[derive(Clone, Debug)]
pub struct Claim {
    pub name: String,
    /// Where the release's objects go.
    pub namespace: String,
    /// None where the claim rests only on marks on the release's objects.
    pub storage_namespace: Option<String>,
    pub policy: ApplyPolicy,
}

/// How a release's Helm writes objects.
#[derive(Clone, Copy, Debug)]
pub struct ApplyPolicy {
    pub field_manager: &'static str,
    /// Server-side apply takes fields from other managers without a conflict.
    pub forces_conflicts: bool,
    /// An existing object is taken into the release whatever its ownership marks.
    pub adopts: bool,
}

impl ApplyPolicy {
    pub const PLAIN_HELM: Self = Self { field_manager: "helm", forces_conflicts: false, adopts: false };
}

impl Claim {
    pub fn is_on(&self, release: &Release) -> bool {
        let same_place = match &self.storage_namespace {
            Some(stored_in) if release.has_records() => release.storage.namespace == *stored_in,
            _ => release.namespace == self.namespace,
        };
        release.name == self.name && same_place && release.storage.format == Format::Helm3
    }
}
