//! Replicated's troubleshoot.sh: `cluster-resources/KIND/NAMESPACE.json`, never with Secrets.

use super::{Contents, Facts, Layout, inputs_of};
use crate::dump::source::{Source, stem};
use crate::kube::Kind;

pub const ENTRY: Layout = Layout { name: "troubleshoot.sh", describes: |_| false, read };

pub fn kind_of(source: &Source) -> Option<Kind> {
    Kind::builtin(match stem(source.after("cluster-resources")?.first()?) {
        "pvcs" => "persistentvolumeclaims",
        "pvs" => "persistentvolumes",
        name => name,
    })
}

fn read(files: &Contents, facts: &mut Facts) -> Option<Vec<usize>> {
    let sources: Vec<_> = files.sources.iter().filter(|source| source.name.contains("cluster-resources/")).collect();
    let inputs = inputs_of(sources.iter().copied())?;
    // The folder's name has the collector's local time without a zone, so only an archive's times will do.
    facts.captured_at = sources.iter().filter_map(|source| source.modified).max();
    for source in files.listings.iter().map(|listing| &listing.source) {
        match (source.after("cluster-resources").as_deref(), kind_of(source)) {
            (Some(["custom-resources", resource, file]), _) => facts.coverage.list(*resource, stem(file)),
            (Some(["custom-resources", file]), _) => facts.coverage.list(stem(file), ""),
            (Some([_, file]), Some(kind)) => facts.coverage.list_kind(&kind, stem(file)),
            (Some([_]), Some(kind)) => facts.coverage.list_kind(&kind, ""),
            _ => {}
        }
    }
    Some(inputs)
}
