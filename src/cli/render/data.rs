//! A report as JSON, and the same data as YAML.

use serde::Serialize;

use super::{Printer, Renderer, Report};
use crate::query::analysis::Readers;
use crate::query::terms::{Value, yaml};

pub const JSON: Renderer =
    Renderer { name: "json", readers: Readers::Programs, write: |report, _, out| json(report, out) };

pub const YAML: Renderer =
    Renderer { name: "yaml", readers: Readers::Programs, write: |report, _, out| yaml_in_parts(report, out) };

pub fn json(value: &impl Serialize, out: &mut Printer) {
    // The printer keeps its own errors, and a report has nothing that JSON cannot hold.
    serde_json::to_writer_pretty(&mut *out, value).ok();
    out.text("\n");
}

/// With keys sorted as kubectl and Helm sort them.
pub fn yaml(value: &impl Serialize, out: &mut Printer) {
    out.text(&yaml::write(&Value::of(value)));
}

/// What `yaml` would write, without holding all of it.
fn yaml_in_parts(report: &Report, out: &mut Printer) {
    let Report { schema_version, tool_version, dump, releases, findings, ignored, unchecked, error } = report;
    field("dump", dump, out);
    field("error", error, out);
    list("findings", findings, out);
    list("ignored", ignored, out);
    list("releases", releases, out);
    field("schemaVersion", schema_version, out);
    field("toolVersion", tool_version, out);
    list("unchecked", unchecked, out);
}

fn field(key: &str, value: &impl Serialize, out: &mut Printer) {
    out.text(&yaml::write(&Value::map([(key, Value::of(value))])));
}

fn list(key: &str, items: &[impl Serialize], out: &mut Printer) {
    out.text(&format!("{key}:{}\n", if items.is_empty() { " []" } else { "" }));
    items.iter().for_each(|item| yaml(&[item], out));
}
