//! The server's version and APIs, which several layouts record in the same few forms.

use super::{Contents, Facts};
use crate::dump::Coverage;
use crate::kube::{Kind, Version};
use crate::value::Select::{self, All};
use crate::value::Value;

const VERSION_FIELDS: [&str; 6] = [
    "serverVersion.gitVersion",
    "ServerVersion.gitVersion",
    "info.gitVersion",
    "gitVersion",
    "kubernetesversion",
    "k8sVersion",
];

static NODE_INFO: Select = Select::pick(&[("status", Select::pick(&[("nodeInfo", All)]))]);

static NAMES: Select = Select::pick(&[("spec", Select::pick(&[("group", All), ("names", All)]))]);

pub fn server_version_in(document: &Value) -> Option<Version> {
    let printed = || {
        // The text of `kubectl version`, which before 1.28 printed a Go struct.
        let line = document.str().lines().find_map(|line| line.strip_prefix("Server Version: "))?;
        line.rsplit("GitVersion:\"").next()?.split('"').next()?.trim().parse().ok()
    };
    VERSION_FIELDS.iter().find_map(|field| document.dig(field).str().parse().ok()).or_else(printed)
}

/// The plurals of custom resources, from discovery and from their definitions.
pub fn read_plurals(files: &Contents, coverage: &mut Coverage) {
    let mut learn = |group: &str, kind: &Value, plural: &Value| {
        if let Some((kind, plural)) = kind.filled().zip(plural.filled().filter(|plural| !plural.contains('/'))) {
            coverage.plurals.insert(Kind::new(group, kind), plural.into());
        }
    };
    for document in files.captures.iter().map(|capture| &capture.value) {
        let group = document["groupVersion"].str().split_once('/').map_or("", |(group, _)| group);
        for resource in document["resources"].items() {
            learn(group, &resource["kind"], &resource["name"]);
        }
        for resource in document["versions"].items().iter().flat_map(|version| version["resources"].items()) {
            learn(document.dig("metadata.name").str(), resource.dig("responseKind.kind"), &resource["resource"]);
        }
        for entry in document["plurals"].items() {
            learn(entry["group"].str(), &entry["kind"], &entry["plural"]);
        }
    }
    for definition in files.objects.iter().filter(|object| object.id.kind.is("CustomResourceDefinition")) {
        let spec = &definition.read(&NAMES)["spec"];
        learn(spec["group"].str(), spec.dig("names.kind"), spec.dig("names.plural"));
    }
}

pub fn read(files: &Contents, facts: &mut Facts) {
    for document in files.captures.iter().map(|capture| &capture.value) {
        facts.server_version = facts.server_version.max(server_version_in(document));
        facts.served.extend(served_in(document));
    }
    if facts.server_version.is_none() {
        let nodes = files.objects.iter().filter(|object| object.id.kind.is("Node"));
        let versions =
            nodes.filter_map(|node| node.read(&NODE_INFO).dig("status.nodeInfo.kubeletVersion").str().parse().ok());
        facts.kubelet_version = facts.kubelet_version.max(versions.max());
    }
}

/// From an APIResourceList, or from aggregated discovery.
fn served_in(document: &Value) -> Vec<String> {
    let listed = document["resources"]
        .items()
        .iter()
        .filter_map(|resource| Some(format!("{}/{}", document["groupVersion"].filled()?, resource["kind"].filled()?)));
    let group = document.dig("metadata.name").filled().map_or(String::new(), |group| format!("{group}/"));
    let aggregated = document["versions"].items().iter().flat_map(|version| {
        let kinds =
            version["resources"].items().iter().filter_map(|resource| resource.dig("responseKind.kind").filled());
        kinds.map(|kind| format!("{group}{}/{kind}", version["version"].str())).collect::<Vec<_>>()
    });
    listed.chain(aggregated).collect()
}
