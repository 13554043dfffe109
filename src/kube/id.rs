//! Object identity. It has no version: a dump shows the one kubectl asked for, not the chart's.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::table::{KindEntry, TABLE};
use crate::value::Text;
use crate::value::prose::never_masked;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Kind {
    /// Empty for the core group.
    #[schemars(with = "String")]
    pub group: Text,
    #[serde(rename = "kind")]
    #[schemars(with = "String")]
    pub name: Text,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct ObjectId {
    #[serde(flatten)]
    pub kind: Kind,
    /// Empty for a cluster-scoped object.
    #[schemars(with = "String")]
    pub namespace: Text,
    #[schemars(with = "String")]
    pub name: Text,
}

/// The `v1` of `apps/v1`.
pub fn version_in(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or(api_version, |(_, version)| version)
}

impl Kind {
    pub fn new(group: &str, name: &str) -> Self {
        Self { group: group.into(), name: name.into() }
    }

    /// Follows the kinds that moved from one group to another.
    pub fn of(api_version: &str, name: &str) -> Self {
        let group = match (api_version.split_once('/').map_or("", |(group, _)| group), name) {
            ("extensions", "Deployment" | "DaemonSet" | "ReplicaSet") => "apps",
            ("extensions", "Ingress" | "NetworkPolicy") => "networking.k8s.io",
            ("extensions", "PodSecurityPolicy") => "policy",
            ("events.k8s.io", "Event") => "",
            (group, _) => group,
        };
        Self::new(group, name)
    }

    /// The built-in kind with this name or plural, in any case and with or without hyphens.
    pub fn builtin(word: &str) -> Option<Self> {
        let word = word.replace('-', "");
        let named = |entry: &&KindEntry| [entry.name, entry.plural].iter().any(|name| name.eq_ignore_ascii_case(&word));
        TABLE.kinds.iter().find(named).map(|entry| Self::new(entry.group, entry.name))
    }

    pub(super) fn entry(&self) -> Option<&'static KindEntry> {
        TABLE.kinds.iter().find(|entry| entry.name == self.name && entry.group == self.group)
    }

    pub fn is_builtin_group(group: &str) -> bool {
        TABLE.kinds.iter().any(|entry| entry.group == group)
    }

    pub fn is_builtin(&self) -> bool {
        self.entry().is_some()
    }

    /// Whether this is the built-in kind of that name, and not a custom resource that shares it.
    pub fn is(&self, name: &str) -> bool {
        self.name == name && self.is_builtin()
    }

    pub fn is_one_of(&self, names: &[&str]) -> bool {
        names.contains(&&*self.name) && self.is_builtin()
    }

    /// None for a custom resource.
    pub fn is_namespaced(&self) -> Option<bool> {
        let known = self.entry().map(|entry| entry.namespaced);
        known.or((self.group == "policy" && self.name == "PodSecurityPolicy").then_some(false))
    }

    /// Exact for built-in kinds, and by English spelling for others. `Dump::plural` asks their definition first.
    pub fn guess_plural(&self) -> String {
        let lower = self.name.to_lowercase();
        match (self.entry(), lower.strip_suffix('y')) {
            (Some(entry), _) => entry.plural.into(),
            (_, Some(stem)) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
            _ if lower.ends_with(['s', 'x']) => format!("{lower}es"),
            _ => format!("{lower}s"),
        }
    }

    /// The name that kubectl takes without ambiguity, such as `deployment.apps`.
    pub fn resource(&self) -> String {
        let name = self.name.to_lowercase();
        if self.group.is_empty() { name.into() } else { format!("{name}.{}", self.group) }
    }

    pub fn is_workload(&self) -> bool {
        self.is_one_of(&["Deployment", "StatefulSet", "DaemonSet"])
    }

    /// Deleting one can destroy data.
    pub fn holds_data(&self) -> bool {
        self.is_one_of(&["PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition", "Namespace"])
    }

    pub fn named(&self, namespace: &str, name: &str) -> ObjectId {
        let namespace = if self.is_namespaced() == Some(false) { "" } else { namespace };
        ObjectId { kind: self.clone(), namespace: namespace.into(), name: name.into() }
    }
}

impl ObjectId {
    /// `Kind/name`, then the namespace if it has one.
    pub fn in_full(&self) -> InFull<'_> {
        InFull(self)
    }
}

/// An object's id with its namespace.
#[derive(Clone, Copy)]
pub struct InFull<'a>(&'a ObjectId);

impl fmt::Display for InFull<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(id) = self;
        if id.namespace.is_empty() { write!(f, "{id}") } else { write!(f, "{id} in {}", id.namespace) }
    }
}

never_masked!(ObjectId, InFull<'_>, super::Version);

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind.name, self.name)
    }
}
