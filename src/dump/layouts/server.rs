//! The server's version and APIs, which several layouts record in the same few forms.

use super::{Facts, Files};
use crate::value::Select::{self, All};
use crate::value::Value;

const VERSION_FIELDS: [&str; 5] =
    ["serverVersion.gitVersion", "info.gitVersion", "gitVersion", "kubernetesversion", "k8sVersion"];

static NODE_INFO: Select = Select::pick(&[("status", Select::pick(&[("nodeInfo", All)]))]);

pub fn read(files: &Files, facts: &mut Facts) {
    for note in files.notes.iter().map(|note| &note.value) {
        let stated = VERSION_FIELDS.iter().find_map(|field| note.dig(field).str().parse().ok());
        facts.server_version = facts.server_version.max(stated);
        facts.served.extend(served_in(note));
    }
    if facts.server_version.is_none() {
        let nodes = files.objects.iter().filter(|object| object.id.kind.is("Node"));
        let versions =
            nodes.filter_map(|node| node.read(&NODE_INFO).dig("status.nodeInfo.kubeletVersion").str().parse().ok());
        facts.kubelet_version = facts.kubelet_version.max(versions.max());
    }
}

/// From an APIResourceList, or from aggregated discovery.
fn served_in(note: &Value) -> Vec<String> {
    let listed = note["resources"]
        .items()
        .iter()
        .filter_map(|resource| Some(format!("{}/{}", note["groupVersion"].filled()?, resource["kind"].filled()?)));
    let group = note.dig("metadata.name").filled().map_or(String::new(), |group| format!("{group}/"));
    let aggregated = note["versions"].items().iter().flat_map(|version| {
        let kinds =
            version["resources"].items().iter().filter_map(|resource| resource.dig("responseKind.kind").filled());
        kinds.map(|kind| format!("{group}{}/{kind}", version["version"].str())).collect::<Vec<_>>()
    });
    listed.chain(aggregated).collect()
}
