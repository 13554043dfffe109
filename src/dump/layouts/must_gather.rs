//! `oc adm inspect` and OpenShift's must-gather: a list file for each kind that was collected.

use super::{Contents, Facts, Layout, inputs_of};
use crate::dump::Coverage;
use crate::dump::source::stem;
use crate::value::time;

pub const ENTRY: Layout = Layout { name: "must-gather", describes: |source| source.file_name() == "timestamp", read };

fn read(files: &Contents, facts: &mut Facts) -> Option<Vec<usize>> {
    let stamps: Vec<_> = files.captures.iter().filter(|text| (ENTRY.describes)(&text.source)).collect();
    let inputs = inputs_of(stamps.iter().map(|stamp| &stamp.source))?;
    facts.captured_at = stamps.iter().flat_map(|stamp| stamp.value.str().lines()).filter_map(time::parse).max();
    for source in files.listings.iter().map(|listing| &listing.source).filter(|source| inputs.contains(&source.input)) {
        if let Some([namespace, group, file]) = source.after("namespaces").as_deref() {
            facts.coverage.list(Coverage::qualified(stem(file), group), namespace);
        } else if let Some([group, file]) = source.after("cluster-scoped-resources").as_deref() {
            facts.coverage.list(Coverage::qualified(stem(file), group), "");
        }
    }
    Some(inputs)
}
