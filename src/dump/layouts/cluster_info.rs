//! `kubectl cluster-info dump`: the Nodes, then seven typed lists for each namespace.

use super::{Contents, Facts, Layout, Listing, inputs_of};
use crate::dump::source::stem;

pub const ENTRY: Layout = Layout { name: "cluster-info dump", describes: |_| false, read };

const ORDER: [&str; 7] = ["Event", "ReplicationController", "Service", "DaemonSet", "Deployment", "ReplicaSet", "Pod"];

fn read(files: &Contents, facts: &mut Facts) -> Option<Vec<usize>> {
    let is = |listing: &Listing, name: &str| listing.kind.as_ref().is_some_and(|kind| kind.name == name);
    let mut sources = Vec::new();
    let mut prove = |listing: &Listing, namespace: &str| {
        if let Some(kind) = &listing.kind {
            facts.coverage.list_kind(kind, namespace);
        }
    };
    // On standard output an empty list does not name its namespace, but the lists beside it do.
    for run in files.listings.windows(ORDER.len()) {
        let in_order =
            run.iter().zip(ORDER).all(|(listing, name)| is(listing, name) && listing.source.name == run[0].source.name);
        if let Some(namespace) = run.iter().find_map(|listing| listing.namespace.as_ref()).filter(|_| in_order) {
            run.iter().for_each(|listing| prove(listing, namespace));
            sources.push(&run[0].source);
        }
    }
    // With --output-directory, each namespace has a folder.
    for folder in files.listings.chunk_by(|a, b| folder_of(a) == folder_of(b)) {
        if let Some(marker) =
            folder.iter().find(|listing| stem(listing.source.file_name()) == "replication-controllers")
        {
            folder.iter().for_each(|listing| prove(listing, folder_of(marker).rsplit('/').next().unwrap_or_default()));
            sources.push(&marker.source);
        }
    }
    inputs_of(sources)
}

fn folder_of(listing: &Listing) -> &str {
    listing.source.name.rsplit_once('/').map_or("", |(folder, _)| folder)
}
