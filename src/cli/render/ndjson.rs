//! One flat row for each finding or each release, so that a fleet's reports can be joined and queried.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::sections::Section;
use super::{Context, Printer, Renderer, Report};
use crate::query::analysis::Readers;
use crate::query::model::{FindingReport, ReleaseReport};
use crate::query::terms::{Severity, name_and_version};

pub const ENTRY: Renderer = Renderer { name: "ndjson", readers: Readers::Programs, write };

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Rows {
    #[default]
    Findings,
    Releases,
}

fn write(report: &Report, context: &Context, out: &mut Printer) {
    let rows: Vec<_> = match context.rows {
        Rows::Findings => report.findings.iter().map(of_finding).collect(),
        Rows::Releases => of_releases(report),
    };
    let of_dump = json!({
        "schemaVersion": report.schema_version,
        "toolVersion": report.tool_version,
        "inputSha256": report.dump.inputs.iter().map(|input| input.sha256.as_str()).collect::<Vec<_>>().join(","),
        "capturedAt": report.dump.captured_at,
        "kubernetes": report.dump.kubernetes,
    });
    let line = |own: &Value| {
        let mut row = of_dump.clone();
        for (column, value) in own.as_object().into_iter().flatten() {
            row[column] = value.clone();
        }
        // A label never replaces one of our own columns.
        for (key, value) in context.labels {
            let column = if row.get(key).is_some() { format!("label_{key}") } else { key.clone() };
            row[column] = Value::from(value.as_str());
        }
        format!("{row}\n")
    };
    rows.iter().for_each(|row| out.text(&line(row)));
}

fn of_finding(finding: &FindingReport) -> Value {
    let (release, object, remedy) = (finding.release.as_ref(), finding.objects.first(), finding.remedies.first());
    json!({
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
        "knownIssue": finding.known_issue,
    })
}

fn of_releases(report: &Report) -> Vec<Value> {
    let mut ignored = HashMap::<_, usize>::new();
    for release in report.ignored.iter().filter_map(|one| one.release.as_ref()) {
        *ignored.entry((release.namespace.as_str(), release.name.as_str())).or_default() += 1;
    }
    let row = |section: &Section| {
        let release = section.release?;
        let ignored = ignored.get(&(release.namespace.as_str(), release.name.as_str()));
        Some(of_release(release, &section.findings, ignored.copied().unwrap_or(0)))
    };
    report.sections().iter().filter_map(row).collect()
}

/// The chart is the newest revision's, as in `helm list`. After a failed upgrade, the last that worked may still run.
fn of_release(release: &ReleaseReport, findings: &[&FindingReport], ignored: usize) -> Value {
    let revisions = || release.revisions.iter().filter(|_| !release.rendered);
    let newest =
        revisions().rfind(|revision| revision.chart.is_empty() || release.chart.as_ref() == Some(&revision.chart));
    let worked = revisions().find(|revision| Some(revision.revision) == release.last_working_revision);
    let labelled = release.observed.as_ref().filter(|_| release.chart.is_none());
    let chart = release.chart.as_ref().or(labelled.and_then(|observed| observed.charts.first()));
    let (name, version) = chart.map(|chart| name_and_version(chart)).unzip();
    let app_version = newest.map(|revision| &revision.app_version).filter(|version| !version.is_empty());
    let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
    json!({
        "release": release.name,
        "namespace": release.namespace,
        "storage": release.storage.format,
        "chart": name,
        "chartVersion": version.flatten(),
        "chartFromLabels": chart.is_some() && (release.chart.is_none() || release.rendered),
        "appVersion": app_version.or(labelled.and_then(|observed| observed.app_version.as_ref())),
        "revision": newest.map(|revision| revision.revision),
        "status": newest.map(|revision| revision.status),
        "lastWorkingChartVersion": worked.and_then(|revision| name_and_version(&revision.chart).1),
        "verdict": release.verdict,
        "summary": release.summary,
        "drivenBy": release.driven_by,
        "errors": count(Severity::Error),
        "warnings": count(Severity::Warning),
        "ignored": ignored,
    })
}
