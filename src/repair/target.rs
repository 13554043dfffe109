//! One object, as kubectl and the API server address it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::dump::Object;
use crate::kube::{ObjectId, Version};
use crate::release::Cluster;
use crate::value::Text;

/// The flags that a kubectl of the server's version has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kubectl(Option<Version>);

/// The object of an action.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// Its name is empty for a release's newest record, where only the script can tell which that is.
    pub id: ObjectId,
    /// Empty where the dump does not have it.
    pub uid: Text,
    /// The version in which the dump shows it, and to which paths refer.
    api_version: Text,
    plural: String,
    pub kubectl: Kubectl,
}

const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b':');

impl Kubectl {
    pub fn of(cluster: &Cluster) -> Self {
        Self(cluster.least_server_version())
    }

    /// Whether it is at least 1.`minor`.
    pub(super) fn since(self, minor: u32) -> bool {
        self.0.is_none_or(|version| version.minor >= minor)
    }

    /// This and the next are empty, or start with a space.
    pub fn show_managed_fields(self) -> &'static str {
        if self.since(21) { " --show-managed-fields" } else { "" }
    }

    pub(super) fn field_manager(self, name: &str) -> String {
        if self.since(19) { format!(" --field-manager={}", super::quote(name)) } else { String::new() }
    }
}

impl Target {
    pub(super) fn seen(cluster: &Cluster, object: &Object) -> Self {
        Self { uid: object.uid.clone(), ..Self::unseen(cluster, &object.id, &object.api_version) }
    }

    /// `api_version` may be empty.
    pub(super) fn unseen(cluster: &Cluster, id: &ObjectId, api_version: &str) -> Self {
        Self {
            id: id.clone(),
            uid: Text::default(),
            api_version: api_version.into(),
            plural: cluster.dump.plural(&id.kind),
            kubectl: Kubectl::of(cluster),
        }
    }

    /// As `deployment.v1.apps/web`. With the kind in front, a name cannot be taken for a flag.
    pub(super) fn reference(&self) -> String {
        let (kind, name) = (&self.id.kind, &self.id.name);
        match self.api_version.split_once('/') {
            Some((group, version)) => format!("{}.{version}.{group}/{name}", kind.name.to_lowercase()),
            None => format!("{}/{name}", kind.resource()),
        }
    }

    /// The API path of the objects of its kind and namespace.
    pub(super) fn collection_path(&self) -> String {
        let escaped = |part| utf8_percent_encode(part, ESCAPED_IN_URLS);
        let unstated = (&*self.id.kind.group, if self.api_version.is_empty() { "v1" } else { &*self.api_version });
        let (group, version) = self.api_version.split_once('/').unwrap_or(unstated);
        let mut path = if group.is_empty() { "/api".into() } else { format!("/apis/{}", escaped(group)) };
        path += &format!("/{}", escaped(version));
        if !self.id.namespace.is_empty() {
            path += &format!("/namespaces/{}", escaped(&self.id.namespace));
        }
        format!("{path}/{}", escaped(&self.plural))
    }

    pub(super) fn path(&self) -> String {
        format!("{}/{}", self.collection_path(), utf8_percent_encode(&self.id.name, ESCAPED_IN_URLS))
    }
}
