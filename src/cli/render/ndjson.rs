//! One flat row for each finding, so that a fleet's reports can be joined and queried.

use serde_json::{Value, json};

use super::{Context, Renderer, Report};
use crate::query::terms::text::visible;

pub const ENTRY: Renderer = Renderer { name: "ndjson", write };

fn write(report: &Report, context: &Context) -> String {
    let rows = report.findings.iter().map(|finding| {
        let (release, object, remedy) = (finding.release.as_ref(), finding.objects.first(), finding.remedies.first());
        let mut row = json!({
            "schemaVersion": report.schema_version,
            "toolVersion": report.tool_version,
            "inputSha256": report.dump.inputs.iter().map(|input| input.sha256.as_str()).collect::<Vec<_>>().join(","),
            "capturedAt": report.dump.captured_at,
            "kubernetes": report.dump.kubernetes,
            "id": finding.id,
            "causedBy": finding.caused_by,
            "rule": finding.rule,
            "severity": finding.severity,
            "inferred": finding.inferred,
            "namespace": release.map(|release| release.namespace.as_str()).or(object.map(|id| id.namespace.as_str())),
            "release": release.map(|release| &release.name),
            "object": object.map(ToString::to_string),
            "summary": finding.summary,
            "since": finding.since,
            "remedy": remedy.map(|remedy| remedy.id),
            "risk": remedy.map(|remedy| remedy.risk),
        });
        // A label never replaces one of our own columns.
        for (key, value) in context.labels {
            let column = if row.get(key).is_some() { format!("label_{key}") } else { key.clone() };
            row[column] = Value::from(value.as_str());
        }
        visible(&row.to_string()).into_owned() + "\n"
    });
    rows.collect()
}
