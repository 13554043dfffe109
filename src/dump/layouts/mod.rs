//! What a bundle's layout adds to its objects: when it was made, on which server, and what it proves
//! about absence. Each layout is one file and one line in `LAYOUTS`.

mod cluster_info;
mod collection;
mod crust_gather;
mod must_gather;
mod server;
mod support_bundle_kit;
mod troubleshoot;
mod velero;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use collection::{ATTACHMENT_KIND, COLLECTION_KIND, OWN_API_VERSION};

use super::source::{Attachment, Note, Source};
use super::{Coverage, Object};
use crate::kube::{Kind, Version};
use crate::value::Text;
use crate::value::time::Timestamp;

const LAYOUTS: &[Layout] = &[
    collection::ENTRY,
    must_gather::ENTRY,
    troubleshoot::ENTRY,
    velero::ENTRY,
    support_bundle_kit::ENTRY,
    crust_gather::ENTRY,
    cluster_info::ENTRY,
];

struct Layout {
    name: &'static str,
    /// Files that are kept as text, because they describe the bundle and are no documents.
    describes: fn(&Source) -> bool,
    /// Adds what it knows, and returns the inputs in which the layout alone says what was collected.
    /// None if the dump has no such bundle.
    read: fn(&Files, &mut Facts) -> Option<Vec<usize>>,
}

/// All that the inputs held, before duplicates are merged.
#[derive(Default)]
pub(super) struct Files {
    pub sources: Vec<Arc<Source>>,
    pub objects: Vec<Arc<Object>>,
    pub listings: Vec<Listing>,
    pub notes: Vec<Note>,
    pub attachments: Vec<Attachment>,
    pub refusals: Vec<String>,
    pub doubtful_kinds: Vec<Text>,
    /// Part of a file or an archive could not be read.
    pub incomplete: bool,
}

/// A list that was read to its end.
pub(super) struct Listing {
    pub source: Arc<Source>,
    /// Known for a typed list.
    pub kind: Option<Kind>,
    /// That of its first item.
    pub namespace: Option<Text>,
}

#[derive(Debug, Default)]
pub struct Facts {
    pub layouts: Vec<&'static str>,
    pub captured_at: Option<Timestamp>,
    pub server_version: Option<Version>,
    /// The nodes' newest kubelet, which the server is no older than.
    pub kubelet_version: Option<Version>,
    /// `apiVersion/Kind` of all that the server's discovery lists; empty if that was not collected.
    pub served: BTreeSet<String>,
    pub coverage: Coverage,
}

pub(super) fn read_facts(files: &Files) -> Facts {
    let (mut facts, mut explained) = (Facts::default(), BTreeSet::new());
    for layout in LAYOUTS {
        if let Some(inputs) = (layout.read)(files, &mut facts) {
            facts.layouts.push(layout.name);
            explained.extend(inputs);
        }
    }
    files.observe(&|input| !explained.contains(&input), &mut facts.coverage);
    server::read(files, &mut facts);
    facts
}

pub(super) fn describes_bundle(source: &Source) -> bool {
    !source.named && LAYOUTS.iter().any(|layout| (layout.describes)(source))
}

/// Bundles hold data files that are not objects, and collectors leave empty files for what failed.
pub(super) fn may_be_empty(source: &Source) -> bool {
    let on_disk_and_empty = source.path.as_ref().is_some_and(|path| path.metadata().is_ok_and(|file| file.len() == 0));
    on_disk_and_empty || source.after("cluster-resources").is_some()
}

/// The last resort for objects that state no kind.
pub(super) fn kind_by_path(source: &Source) -> Option<Kind> {
    let mut parts = source.name.rsplit('/').take(2).map(super::source::stem);
    troubleshoot::kind_of(source).or_else(|| parts.find_map(Kind::builtin))
}

fn inputs_of<'a>(sources: impl IntoIterator<Item = &'a Arc<Source>>) -> Option<Vec<usize>> {
    let inputs: BTreeSet<_> = sources.into_iter().map(|source| source.input).collect();
    (!inputs.is_empty()).then(|| inputs.into_iter().collect())
}
