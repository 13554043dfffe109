//! From the analysis to the report. All prose passes the masker here; commands never do.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Analysis, Drifted, Examined, Linked, Requests};
use crate::dump::{Gap, Problem};
use crate::mask::{MASK, Masker};
use crate::query::SCHEMA_VERSION;

use crate::query::model::*;
use crate::release::Cluster;
use crate::repair::Remedy;
use crate::rules::{self, Evidence};
use crate::value::text::listing;
use crate::value::{Value, time};

impl Analysis {
    pub fn report(&self) -> Report {
        Report::new(self)
    }
}

impl Report {
    fn new(analysis: &Analysis) -> Self {
        let (cluster, masker) = (analysis.cluster(), analysis.masker());
        let mut ids: HashMap<_, Vec<String>> = HashMap::new();
        for Linked { id, finding, .. } in &analysis.findings {
            ids.entry(finding.release.clone().zip(finding.storage.as_ref())).or_default().push(id.clone());
        }
        let release = |examined: &Examined| {
            let findings = ids.get(&Some(((&*examined.release).into(), &examined.release.storage))).cloned();
            release(examined, findings.unwrap_or_default(), masker)
        };
        Self {
            schema_version: SCHEMA_VERSION,
            tool_version: env!("CARGO_PKG_VERSION"),
            dump: DumpSummary::new(analysis, masker),
            releases: analysis.releases.iter().map(release).collect(),
            findings: analysis.findings.iter().map(|linked| FindingReport::new(cluster, linked, masker)).collect(),
            error: cluster.ticket.error.as_deref().map(|error| check_error(analysis, error)),
        }
    }
}

impl InputSummary {
    pub fn all(cluster: &Cluster) -> Vec<Self> {
        let inputs = cluster.dump.inputs.iter();
        inputs
            .map(|input| Self { path: input.path.clone(), sha256: input.sha256.clone(), superseded: input.superseded })
            .collect()
    }
}

impl DumpSummary {
    fn new(analysis: &Analysis, masker: Masker) -> Self {
        let cluster = analysis.cluster();
        let Requests { lacks, commands, .. } = Requests::of(cluster, &analysis.releases);
        let (dump, coverage) = (&cluster.dump, &cluster.dump.facts.coverage);
        let by_namespace = |scopes: &BTreeSet<(String, String)>| {
            let mut grouped: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for (resource, namespace) in scopes {
                grouped.entry(namespace.clone()).or_default().push(resource.clone());
            }
            grouped
        };
        let kinds = dump.objects.chunk_by(|a, b| a.id.kind == b.id.kind);
        Self {
            objects: dump.objects.len(),
            captured_at: cluster.clock().map(time::format),
            captured_at_exact: cluster.ticket.captured_at.or(dump.facts.captured_at).is_some(),
            kubernetes: cluster.server_version().map(|version| version.to_string()),
            layouts: dump.facts.layouts.clone(),
            inputs: InputSummary::all(cluster),
            coverage: CoverageSummary {
                kinds: kinds.map(|objects| (coverage.resource(&objects[0].id.kind), objects.len())).collect(),
                namespaces: dump.namespaces().into_iter().map(String::from).collect(),
                records: dump.objects.iter().filter(|object| object.is_record()).count(),
                managed_fields: dump.has_managed_fields,
                listed: by_namespace(&coverage.listed),
                withheld: by_namespace(&coverage.withheld),
                lacks,
                commands,
            },
            problems: analysis
                .inventory
                .problems
                .iter()
                .map(|problem| Problem { place: problem.place.clone(), message: masker.text(&problem.message).into() })
                .collect(),
        }
    }
}

fn release(examined: &Examined, findings: Vec<String>, masker: Masker) -> ReleaseReport {
    let Examined { release, found, summary, .. } = examined;
    let gap = |gap: &Gap| GapReport {
        cause: gap.cause,
        summary: masker.text(&gap.sentence()).into(),
        object: gap.scope.object().cloned(),
        place: gap.place.clone(),
        bears_on_verdict: found.need().is_hindered_by(gap),
    };
    let caveat = |id| format!("{id} is served in another API version, and was compared in part");
    let revisions = release.revisions.iter().map(|revision| RevisionReport {
        revision: revision.number,
        source: revision.source,
        payload: revision.payload,
        status: revision.status,
        label_status: revision.record.as_ref().map(|record| record.label),
        chart: revision.chart.clone(),
        app_version: revision.app_version.clone(),
        description: masker.text(&revision.description).into(),
        updated: revision.updated.map(time::format),
    });
    let drift = found.drift.iter().map(|Drifted { entry, expected, actual, fate }| DriftReport {
        object: entry.object.clone(),
        path: entry.path().to_string(),
        change: entry.difference.change,
        expected: shown(expected, masker),
        actual: shown(actual, masker),
        cause: entry.cause,
        revision: entry.revision,
        manager: entry.manager.as_ref().map(ToString::to_string),
        time: entry.time.map(time::format),
        on_upgrade: *fate,
    });
    ReleaseReport {
        name: release.name.clone(),
        namespace: release.namespace.clone(),
        storage: release.storage.clone(),
        verdict: examined.verdict(),
        summary: masker.text(summary).into(),
        gaps: found.gaps.iter().map(gap).collect(),
        driven_by: found.operator.clone(),
        helm: found.client.to_string(),
        base_revision: found.base,
        last_working_revision: release.last_that_worked().map(|revision| revision.number),
        revisions: revisions.collect(),
        drift: drift.collect(),
        running: found
            .running
            .iter()
            .map(|(object, revision)| Running { object: object.clone(), revision: *revision })
            .collect(),
        not_collected: found.not_collected.clone(),
        caveats: found.partly_compared.iter().map(caveat).collect(),
        findings,
    }
}

/// A value that has been masked by its position, as JSON.
pub fn shown(value: &Value, masker: Masker) -> serde_json::Value {
    match value {
        Value::List(items) => items.iter().map(|item| shown(item, masker)).collect(),
        Value::Map(fields) => fields.iter().map(|(name, inner)| (name, shown(inner, masker))).collect(),
        Value::Masked(_) => serde_json::json!({"masked": true}),
        Value::Str(text) => Some(masker.text(text))
            .filter(|text| text != MASK)
            .map_or_else(|| serde_json::json!({"masked": true}), Into::into),
        scalar => serde_json::to_value(scalar).unwrap_or_default(),
    }
}

impl FindingReport {
    pub fn new(cluster: &Cluster, Linked { id, caused_by, finding }: &Linked, masker: Masker) -> Self {
        let masked = |texts: &[String]| texts.iter().map(|text| masker.text(text).into()).collect();
        let evidence = finding
            .evidence
            .iter()
            .map(|one| Evidence { place: one.place.clone(), note: masker.text(&one.note).into() });
        Self {
            id: id.clone(),
            caused_by: caused_by.clone(),
            rule: finding.rule,
            severity: finding.severity,
            release: finding.release.clone(),
            objects: finding.objects.clone(),
            summary: masker.text(&finding.summary).into(),
            details: masked(&finding.details),
            since: finding.since.map(time::format),
            age: finding.since.zip(cluster.clock()).map(|(since, now)| time::between(since, now)),
            inferred: finding.inferred,
            evidence: evidence.collect(),
            remedies: finding.remedies.iter().map(RemedyReport::new).collect(),
            // Advice holds commands, and is made of names alone.
            advice: finding.advice.clone(),
            do_not: finding.do_not.clone(),
        }
    }
}

impl RemedyReport {
    pub fn new(remedy: &Remedy) -> Self {
        let ((commands, undo), afterwards) = (remedy.commands(), remedy.afterwards.clone());
        Self {
            id: remedy.kind.id,
            title: remedy.title.clone(),
            risk: remedy.risk,
            proven: remedy.proven,
            commands,
            undo,
            afterwards,
        }
    }
}

fn check_error(analysis: &Analysis, error: &str) -> ErrorCheck {
    let rules: Vec<_> = rules::for_error(error).iter().map(|rule| rule.id).collect();
    let matching: Vec<_> = analysis.findings.iter().filter(|linked| rules.contains(&linked.finding.rule)).collect();
    let is_placed = analysis.releases.iter().any(|examined| examined.release.is_error_subject);
    let found: BTreeSet<_> = matching.iter().map(|linked| linked.finding.rule).collect();
    let summary = match matching.as_slice() {
        _ if rules.is_empty() => "No rule knows this error; it may come from the chart's templates or values.".into(),
        [] if !is_placed => "It does not say which release it is about. Add --release NAME and -n NAMESPACE.".into(),
        [] => format!(
            "The dump does not bear it out: {} found nothing. The fault may have been mended, or lie in a chart that was never applied; try predict.",
            listing(&rules)
        ),
        _ if matching.iter().all(|linked| linked.finding.inferred) => {
            format!("It points to {}, which the dump can neither confirm nor rule out.", listing(found))
        }
        _ => format!("The dump confirms it: see {}.", listing(found)),
    };
    ErrorCheck { rules, findings: matching.iter().map(|linked| linked.id.clone()).collect(), summary }
}
