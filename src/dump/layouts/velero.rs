//! A Velero backup. Its time, version and scope are in the Backup object beside the tarball.

use super::{Contents, Facts, Layout, inputs_of};
use crate::value::Value;

pub const ENTRY: Layout =
    Layout { name: "Velero", describes: |source| source.name.ends_with("/metadata/version"), read };

/// With any of these, a namespace's objects may be backed up in part.
const FILTERS: [&str; 7] = [
    "resourcePolicy",
    "labelSelector",
    "orLabelSelectors",
    "excludedResources",
    "includedNamespaceScopedResources",
    "excludedNamespaceScopedResources",
    "excludedNamespaces",
];

fn read(files: &Contents, facts: &mut Facts) -> Option<Vec<usize>> {
    let markers: Vec<_> = files.sources.iter().filter(|source| (ENTRY.describes)(source)).collect();
    let inputs = inputs_of(markers.iter().copied())?;
    facts.captured_at = markers.iter().filter_map(|marker| marker.modified).max();
    let beside = files.objects.iter().filter(|object| object.source.after("resources").is_none());
    for backup in beside.filter(|object| object.id.kind.group == "velero.io" && object.id.kind.name == "Backup") {
        let body = backup.body();
        let spec = &body["spec"];
        facts.captured_at = body.dig("status.completionTimestamp").time().or(facts.captured_at);
        let version = &body.dig("metadata.annotations")["velero.io/source-cluster-k8s-gitversion"];
        facts.server_version = version.str().parse().ok();
        let every_kind = spec["includedResources"].items().iter().all(|name| name.str() == "*");
        if every_kind
            && FILTERS.iter().all(|filter| spec[filter].is_zero())
            && body.dig("status.phase").str() == "Completed"
        {
            let named: Vec<_> =
                spec["includedNamespaces"].items().iter().map(Value::str).filter(|name| *name != "*").collect();
            let seen = files.objects.iter().map(|object| object.id.namespace.as_str()).filter(|name| !name.is_empty());
            let wanted = seen.filter(|name| named.is_empty() || named.contains(name));
            for namespace in wanted {
                facts.coverage.list("*", namespace);
            }
            // Velero also passes over an object that is being deleted.
            facts.coverage.skipped_labels.insert("velero.io/exclude-from-backup".into());
        }
    }
    Some(inputs)
}
