//! Rancher's support-bundle-kit (Harvester, Longhorn): every kind of the chosen namespaces but Secrets.

use super::{Contents, Facts, Layout, inputs_of};
use crate::dump::Coverage;
use crate::dump::source::stem;

pub const ENTRY: Layout =
    Layout { name: "support-bundle-kit", describes: |source| source.file_name() == "bundleGenerationError.log", read };

fn read(files: &Contents, facts: &mut Facts) -> Option<Vec<usize>> {
    let metadata = files.captures.iter().find(|document| document.value.get("bundlecreatedat").is_some())?;
    facts.captured_at = metadata.value["bundlecreatedat"].time();
    for source in files.sources.iter().filter(|source| source.name.contains("yamls/")) {
        // It writes "null" for every empty string and many nulls, so which of them it was is unknown.
        source.mangled.get_or_init(|| |text| text.contains("\"null\"") || text == "null");
        match source.after("yamls").as_deref() {
            Some(["namespaced", namespace, ..]) => {
                facts.coverage.list("*", namespace);
                facts.coverage.withhold("secrets", namespace);
            }
            Some(["cluster", group, _, file]) => facts.coverage.list(Coverage::qualified(stem(file), group), ""),
            Some(["cluster", _, file]) => facts.coverage.list(stem(file), ""),
            _ => {}
        }
    }
    let logs = files.captures.iter().filter(|text| (ENTRY.describes)(&text.source));
    for failure in logs.flat_map(|log| log.value.str().split("Failed to get ").skip(1)) {
        let url = failure.split([' ', ':', '\n']).next().unwrap_or_default();
        match url.split('/').collect::<Vec<_>>().as_slice() {
            ["", "apis", group, .., plural] => facts.coverage.withhold(Coverage::qualified(plural, group), "*"),
            ["", "api", .., plural] => facts.coverage.withhold(*plural, "*"),
            _ => {}
        }
    }
    inputs_of([&metadata.source])
}
