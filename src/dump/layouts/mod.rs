//! What a bundle's layout adds to its objects: when it was made, on which server, and what it proves
//! about absence. Each layout is one file and one line in `LAYOUTS`.

mod cluster_info;
mod collection;
mod crust_gather;
mod eck_diagnostics;
mod host;
mod must_gather;
mod rancher_logs;
mod server;
mod sosreport;
mod support_bundle_kit;
mod troubleshoot;
mod velero;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use collection::collection_document;
pub(super) use host::pass_over_hosts;
pub(super) use server::server_version_in;

use super::Coverage;
use super::contents::{Contents, Listing};
use super::source::Source;
use crate::kube::{Kind, Version};
use crate::value::time::Timestamp;

const LAYOUTS: &[Layout] = &[
    collection::ENTRY,
    must_gather::ENTRY,
    troubleshoot::ENTRY,
    velero::ENTRY,
    support_bundle_kit::ENTRY,
    crust_gather::ENTRY,
    cluster_info::ENTRY,
    eck_diagnostics::ENTRY,
    sosreport::ENTRY,
    rancher_logs::ENTRY,
];

/// One collector's way of laying out its files.
struct Layout {
    name: &'static str,
    /// Contents that are kept as text, because they describe the bundle and are no documents.
    describes: fn(&Source) -> bool,
    /// Adds what it knows, and returns the inputs in which the layout alone says what was collected.
    /// None if the dump has no such bundle.
    read: fn(&Contents, &mut Facts) -> Option<Vec<usize>>,
}

/// What is known of the capture as a whole.
#[derive(Debug, Default)]
pub struct Facts {
    /// A request for more came back empty, without saying what it was for.
    pub has_empty_answer: bool,
    /// The cluster did not name all of its resources to `collect`.
    pub has_failed_discovery: bool,
    /// Where `collect` could list nothing; `*` is the whole cluster.
    pub unlisted_namespaces: BTreeSet<String>,
    /// Of the YAML files that were read to their end, without their folders.
    pub file_names: BTreeSet<String>,
    pub layouts: Vec<&'static str>,
    pub captured_at: Option<Timestamp>,
    pub server_version: Option<Version>,
    /// The nodes' newest kubelet, which the server is no older than.
    pub kubelet_version: Option<Version>,
    /// `apiVersion/Kind` of all that the server's discovery lists; empty if that was not collected.
    pub served: BTreeSet<String>,
    /// For each file that is a redacted copy, the series of its stand-ins; "" for one made by 0.1.0.
    pub stand_in_series: BTreeMap<String, String>,
    pub coverage: Coverage,
}

pub(super) fn read_facts(files: &Contents) -> Facts {
    let (mut facts, mut explained) = (Facts::default(), BTreeSet::new());
    server::read_plurals(files, &mut facts.coverage);
    for layout in LAYOUTS {
        if let Some(inputs) = (layout.read)(files, &mut facts) {
            facts.layouts.push(layout.name);
            explained.extend(inputs);
        }
    }
    observe(files, &explained, &mut facts.coverage);
    facts.has_empty_answer |= !files.empty_answers.is_subset(&explained);
    let damaged: BTreeSet<_> = files.losses.iter().map(|(source, _)| &source.name).collect();
    let sound = files.sources.iter().filter(|source| source.name.ends_with(".yaml") && !damaged.contains(&source.name));
    facts.file_names.extend(sound.map(|source| source.file_name().to_string()));
    server::read(files, &mut facts);
    facts
}

/// What the objects, refusals and losses themselves say of coverage. A layout has `explained` some inputs.
fn observe(files: &Contents, explained: &BTreeSet<usize>, coverage: &mut Coverage) {
    for object in files.objects.iter().filter(|object| !explained.contains(&object.source.input)) {
        coverage.saw(object);
    }
    for line in &files.refusals {
        coverage.read_refusal(line);
    }
    for (_, loss) in &files.losses {
        coverage.lose(loss.clone());
    }
}

pub(super) fn describes_bundle(source: &Source) -> bool {
    !source.named && LAYOUTS.iter().any(|layout| (layout.describes)(source))
}

/// Bundles hold data files that are not objects, and collectors leave empty files for what failed.
pub(super) fn may_be_empty(source: &Source) -> bool {
    source.on_disk.as_ref().is_some_and(|file| file.is_empty()) || source.after("cluster-resources").is_some()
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
