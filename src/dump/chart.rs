//! A chart among the inputs. Its templates are no objects, and its CRDs and examples are not the cluster's.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::fact::{Fact, Reading};
use super::source::{Problem, Source};

const MANIFEST: &str = "Chart.yaml";
const FOLDERS: [&str; 7] = ["templates", "crds", "charts", "files", "ci", "tests", "examples"];

/// Leaves one line for each chart, in place of all that was read from it and its subcharts.
pub(super) fn pass_over(files: &mut [(Arc<Source>, Vec<Reading>)]) {
    let manifests = files.iter().map(|(source, _)| source).filter(|source| source.file_name() == MANIFEST);
    let roots: BTreeSet<_> =
        manifests.filter_map(|source| Some(source.name.strip_suffix(MANIFEST)?.to_string())).collect();
    if roots.is_empty() {
        return;
    }
    for (source, readings) in files {
        let folders = source.name.match_indices('/').map(|(at, _)| source.name.split_at(at + 1));
        let mut within = [("", source.name.as_str())].into_iter().chain(folders);
        let Some((_, path)) = within.find(|(root, path)| roots.contains(*root) && is_of_a_chart(path)) else {
            continue;
        };
        // People also save a dump wherever they happen to be.
        if readings.iter().any(|reading| matches!(reading, Reading::Fact(Fact::Object(one)) if !one.uid.is_empty())) {
            continue;
        }
        let message = "this is a chart, not a dump, so it was passed over; `predict --manifest` takes what \
                       `helm template` makes of it";
        *readings = match path {
            MANIFEST => vec![Reading::Problem(Problem { place: source.at(1), message: message.into() }, None)],
            _ => vec![Reading::Irrelevant(1)],
        };
    }
}

fn is_of_a_chart(path: &str) -> bool {
    match path.split_once('/') {
        Some((folder, _)) => FOLDERS.contains(&folder),
        None => {
            path.starts_with("Chart.") || path.ends_with(".md") || ["values.yaml", "values.schema.json"].contains(&path)
        }
    }
}
