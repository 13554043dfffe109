//! Elastic's eck-diagnostics: `NAMESPACE/KIND.json`, and Secrets without their data. Its lists may be
//! filtered by label, so they prove no absence.

use super::{Contents, Facts, Layout, inputs_of};

pub const ENTRY: Layout = Layout { name: "eck-diagnostics", describes: |_| false, read };

fn read(files: &Contents, _: &mut Facts) -> Option<Vec<usize>> {
    let versions = files.captures.iter().filter(|capture| capture.value.get("DiagnosticsVersion").is_some());
    let secrets = files.listings.iter().filter(|listing| listing.lacks_data);
    inputs_of(versions.map(|capture| &capture.source).chain(secrets.map(|listing| &listing.source)))
}
