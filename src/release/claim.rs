//! What the programs that drive Helm say of their releases, as plain data. Drift and prediction read
//! it, and so need to know no driver by name.

use std::collections::HashSet;
use std::sync::Arc;

use regex::Regex;

use super::{Format, Release, Rendering};
use crate::dump::Object;
use crate::kube::ObjectId;
use crate::kube::selector::selects;
use crate::kube::version_in;
use crate::value::{Path, Text, Value};

/// All that the drivers of one dump say.
pub struct Claims {
    /// Of several on one release, the first counts.
    pub releases: Vec<Claim>,
    /// The names of the releases with which a driver reports trouble.
    pub troubled: HashSet<String>,
    /// Whether a tool applied an object that renders charts without keeping release records.
    pub needs_no_records: fn(&Object) -> bool,
}

/// A driver's word that it runs Helm for a release.
#[derive(Clone, Debug)]
pub struct Claim {
    /// The driver's name.
    pub driver: &'static str,
    /// The driver's own object for the release. None where the claim rests only on marks.
    pub object: Option<Arc<Object>>,
    pub name: String,
    /// Where the release's objects go.
    pub namespace: String,
    /// Where the driver says that its records are, which also shows that the release exists.
    pub storage_namespace: Option<String>,
    /// The driver may use Tiller.
    pub includes_helm2: bool,
    pub policy: ApplyPolicy,
    /// Of a driver that renders the chart itself, and keeps no records.
    pub rendering: Option<Arc<Rendering>>,
}

/// How a release's Helm writes objects.
#[derive(Clone, Debug)]
pub struct ApplyPolicy {
    pub field_manager: Text,
    /// Server-side apply takes fields from other managers without a conflict.
    pub forces_conflicts: bool,
    /// An existing object is taken into the release whatever its ownership marks.
    pub adopts: bool,
    /// A release whose only revision has failed is upgraded, and neither uninstalled nor left so.
    pub upgrades_failed: bool,
    pub ignored: Vec<Ignored>,
}

/// Differences that the driver has been told are intended.
#[derive(Clone, Debug, Default)]
pub struct Ignored {
    /// Each must match all of that part of the object's identity. None matches any.
    pub group: Option<Regex>,
    pub version: Option<Regex>,
    pub kind: Option<Regex>,
    pub namespace: Option<Regex>,
    pub name: Option<Regex>,
    /// LabelSelectors.
    pub labels: Value,
    pub annotations: Value,
    /// JSON Pointers; the empty one is the whole object.
    pub pointers: Vec<String>,
}

impl ApplyPolicy {
    pub const HELM_MANAGER: &str = "helm";

    /// That of Helm's own command.
    pub fn plain() -> &'static Self {
        static PLAIN: ApplyPolicy = ApplyPolicy::named(ApplyPolicy::HELM_MANAGER);
        &PLAIN
    }

    /// Helm's own behaviour under another field manager.
    pub const fn named(field_manager: &'static str) -> Self {
        Self {
            field_manager: Text::const_new(field_manager),
            forces_conflicts: false,
            adopts: false,
            upgrades_failed: true,
            ignored: Vec::new(),
        }
    }

    /// Whether the driver ignores this field of `body`, which is the object as it is stated or as it is live.
    pub fn ignores(&self, id: &ObjectId, body: &Value, path: &Path) -> bool {
        self.ignored.iter().any(|ignored| ignored.is_about(id, body) && ignored.covers(&path.by_position(body)))
    }
}

impl Ignored {
    fn is_about(&self, id: &ObjectId, body: &Value) -> bool {
        let version = version_in(body["apiVersion"].str());
        let parts = [
            (&self.group, id.kind.group.as_str()),
            (&self.version, version),
            (&self.kind, &id.kind.name),
            (&self.namespace, &id.namespace),
            (&self.name, &id.name),
        ];
        parts.iter().all(|(pattern, text)| pattern.as_ref().is_none_or(|pattern| pattern.is_match(text)))
            && selects(&self.labels, body.dig("metadata.labels"))
            && selects(&self.annotations, body.dig("metadata.annotations"))
    }

    fn covers(&self, path: &Path) -> bool {
        let pointer = path.pointer() + "/";
        self.pointers
            .iter()
            .any(|ignored| pointer.strip_prefix(ignored.as_str()).is_some_and(|rest| rest.starts_with('/')))
    }
}

impl Claim {
    pub fn new(driver: &'static str, namespace: &str, name: &str, policy: ApplyPolicy) -> Self {
        let (name, namespace) = (name.into(), namespace.into());
        Self {
            driver,
            object: None,
            name,
            namespace,
            storage_namespace: None,
            includes_helm2: false,
            policy,
            rendering: None,
        }
    }

    pub fn by(self, object: &Arc<Object>) -> Self {
        Self { object: Some(object.clone()), ..self }
    }

    pub fn is_on(&self, release: &Release) -> bool {
        match (&self.rendering, &release.rendering) {
            (Some(own), Some(its)) => return Arc::ptr_eq(own, its),
            (None, Some(_)) => return false,
            (Some(own), None) if own.stands_apart => return false,
            _ => {}
        }
        let same_place = match &self.storage_namespace {
            Some(stored_in) if release.has_records() => release.storage.namespace == *stored_in,
            _ => release.namespace == self.namespace,
        };
        release.name == self.name && same_place && (self.includes_helm2 || release.storage.format == Format::Helm3)
    }
}
