//! Results as text, Markdown, HTML or JSON. What comes here is masked already.

mod blame;
pub mod comparison;
mod configured;
pub mod data;
pub mod diff;
mod edits;
pub mod explain;
pub mod helm;
mod html;
mod markdown;
mod markup;

mod ndjson;
pub mod objects;
pub mod page;
mod past;
mod phrases;
pub mod prediction;
mod preflight;
pub mod reply;
mod sections;
mod text;
pub mod timeline;

use std::collections::HashSet;

pub use ndjson::Rows;

use crate::query::analysis::Readers;

use super::printer::Printer;
pub use crate::query::model::Report;
use crate::query::page::Background;

/// The values of `analyze -o`.
pub const RENDERERS: &[Renderer] =
    &[text::ENTRY, data::JSON, data::YAML, markdown::ENTRY, html::ENTRY, reply::ENTRY, ndjson::ENTRY];

pub struct Renderer {
    pub name: &'static str,
    pub readers: Readers,
    pub write: fn(&Report, &Context, &mut Printer),
}

pub struct Context<'a> {
    pub verbose: bool,
    pub labels: &'a [(String, String)],
    pub rows: Rows,
    /// The paths and flags that make another command see the same dump, quoted for a shell.
    pub same_input: &'a str,
    /// Empty but for the HTML report.
    pub background: Background<'a>,
    /// The findings that a plan for all errors repairs. Empty but for the reply.
    pub planned: HashSet<&'a str>,
}

/// Each published JSON Schema, by the name of its file in `docs/schema`.
#[cfg(test)]
fn schemas() -> Vec<(&'static str, schemars::Schema)> {
    vec![
        ("analyze", schema::<Report>()),
        ("blame", schema::<crate::query::blame::BlameReport>()),
        ("compare", schema::<crate::query::compare::ComparisonReport>()),
        ("timeline", schema::<crate::query::timeline::TimelineReport>()),
        ("preflight", schema::<crate::query::preflight::PreflightReport>()),
        ("config", crate::query::config::schema().try_into().unwrap()),
        ("diff", schema::<crate::query::diff::DiffReport>()),
        ("predict", schema::<crate::query::predict::PredictionReport>()),
    ]
}

#[cfg(test)]
fn schema<T: schemars::JsonSchema>() -> schemars::Schema {
    schemars::generate::SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<T>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generated_docs_are_current() {
        let json = |schema| serde_json::to_string_pretty(&schema).unwrap() + "\n";
        let schemas = schemas().into_iter().map(|(name, schema)| (format!("schema/{name}.json"), json(schema)));
        for (name, text) in schemas.chain([("rules.md".into(), explain::reference())]) {
            let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(&name);
            if std::env::var_os("UPDATE_DOCS").is_some() {
                std::fs::write(&path, &text).unwrap();
            }
            let stored = std::fs::read_to_string(path).unwrap_or_default().replace('\r', "");
            assert!(stored == text, "docs/{name} is stale; run UPDATE_DOCS=1 cargo test generated_docs");
        }
    }
}
