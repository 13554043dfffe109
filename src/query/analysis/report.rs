//! From the analysis to the report. All prose passes the masker here; commands never do.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;

use super::{Analysis, Drifted, Examined, Linked, Requests};
use crate::dump::Gap;
use crate::mask::{Masker, NoDump, Shown};
use crate::query::SCHEMA_VERSION;
use crate::query::commands::Commands;
use crate::query::model::*;
use crate::release::Cluster;
use crate::repair::Remedy;
use crate::rules::{self, Evidence};
use crate::value::prose::{called, configured, excerpt, joined, listing, ours, prose, span};

const REDACT_COMMANDS: [&str; 2] = [
    "helm-forensics redact FILE... --out redacted.yaml           # hides recognised secrets",
    "helm-forensics redact FILE... --out redacted.yaml --strict  # hides all free text too",
];

impl Analysis {
    pub fn report(&self) -> Report {
        Report::new(self)
    }
}

impl Report {
    fn new(analysis: &Analysis) -> Self {
        let (cluster, masker) = (analysis.cluster(), analysis.masker());
        let mut ids: HashMap<_, Vec<Shown>> = HashMap::new();
        for Linked { id, finding, .. } in &analysis.findings {
            ids.entry(finding.release.clone().zip(finding.storage.as_ref())).or_default().push(masker.name(id));
        }
        let release = |examined: &Examined| {
            let findings = ids.get(&Some(((&*examined.release).into(), &examined.release.storage))).cloned();
            release(cluster, examined, findings.unwrap_or_default(), masker)
        };
        Self {
            schema_version: SCHEMA_VERSION,
            tool_version: env!("CARGO_PKG_VERSION"),
            dump: DumpSummary::new(analysis, masker),
            releases: analysis.releases.par_iter().map(release).collect(),
            findings: analysis.findings.par_iter().map(|linked| FindingReport::new(cluster, linked, masker)).collect(),
            ignored: analysis.ignored_reports(masker),
            unchecked: analysis.unchecked_reports(masker),
            error: cluster.ticket.error.as_deref().map(|error| check_error(analysis, error)),
        }
    }
}

impl InputSummary {
    pub fn all(cluster: &Cluster) -> Vec<Self> {
        let (inputs, masker) = (cluster.dump.inputs.iter(), cluster.masker(&NoDump));
        inputs
            .map(|input| Self {
                path: masker.name(&input.path),
                sha256: masker.name(&input.sha256),
                superseded: input.superseded,
            })
            .collect()
    }
}

impl DumpSummary {
    fn new(analysis: &Analysis, masker: Masker) -> Self {
        let cluster = analysis.cluster();
        let Requests { lacks, commands, .. } = Requests::of(cluster, &analysis.releases);
        let asks = !commands.is_empty() || analysis.findings.iter().any(|linked| linked.finding.asks);
        let (dump, coverage) = (&cluster.dump, &cluster.dump.facts.coverage);
        // A group's name is no host's.
        let resource_name = |resource: &str| Shown::without_dump(called(resource));
        let by_namespace = |scopes: &BTreeSet<(String, String)>| {
            let mut grouped: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for (resource, namespace) in scopes {
                grouped.entry(masker.name(namespace)).or_default().push(resource_name(resource));
            }
            grouped
        };
        let kinds = dump.objects.chunk_by(|a, b| a.id.kind == b.id.kind);
        Self {
            objects: dump.objects.len(),
            described: dump.statuses.all().count(),
            captured_at: cluster.clock().map(|time| masker.show(time)),
            captured_at_exact: cluster.ticket.captured_at.or(dump.facts.captured_at).is_some(),
            kubernetes: cluster.least_server_version().map(|version| masker.show(version)),
            kubernetes_exact: cluster.server_version().is_some(),
            layouts: dump.facts.layouts.clone(),
            inputs: InputSummary::all(cluster),
            coverage: CoverageSummary {
                kinds: kinds
                    .map(|objects| (resource_name(&coverage.resource(&objects[0].id.kind)), objects.len()))
                    .collect(),
                namespaces: dump.namespaces().into_iter().map(|namespace| masker.name(namespace)).collect(),
                records: dump.objects.iter().filter(|object| object.is_record()).count(),
                managed_fields: dump.has_managed_fields,
                listed: by_namespace(&coverage.listed),
                withheld: by_namespace(&coverage.withheld),
                lacks: masker.each(&lacks),
                redact_commands: if asks { REDACT_COMMANDS.map(Shown::from).into() } else { Vec::new() },
                commands: commands.into_iter().map(Shown::command).collect(),
            },
            problems: analysis
                .inventory
                .problems
                .iter()
                .map(|problem| Problem { place: problem.place.clone(), message: masker.message(&problem.message) })
                .collect(),
        }
    }
}

fn release(cluster: &Cluster, examined: &Examined, findings: Vec<Shown>, masker: Masker) -> ReleaseReport {
    let Examined { release, found, summary, .. } = examined;
    let gap = |gap: &Gap| GapReport {
        cause: gap.cause,
        summary: masker.show(gap.sentence()),
        object: gap.scope.object().cloned(),
        place: gap.place.clone(),
        bears_on_verdict: found.need().is_hindered_by(gap),
    };
    let caveat = |id| masker.show(prose!("{} is served in another API version, and was compared in part", id));
    let revisions = release.revisions.iter().map(|revision| RevisionReport {
        revision: revision.number,
        source: revision.source,
        payload: revision.payload,
        status: revision.status,
        label_status: revision.record.as_ref().map(|record| record.label),
        chart: masker.name(&revision.chart),
        app_version: masker.name(&revision.app_version),
        description: masker.message(&revision.description),
        updated: revision.updated.map(|time| masker.show(time)),
    });
    let drift = found.drift.iter().map(|Drifted { entry, expected, actual, fate, actor }| DriftReport {
        object: entry.object.clone(),
        path: masker.show(entry.path()),
        change: entry.difference.change,
        expected: expected.clone(),
        actual: actual.clone(),
        cause: entry.cause,
        revision: entry.revision,
        manager: entry.manager.as_ref().map(|manager| masker.name(manager)),
        time: entry.time.map(|time| masker.show(time)),
        actor: actor.as_ref().map(|actor| masker.show(actor)),
        on_upgrade: *fate,
        ignored: found.ignored.iter().any(|one| one.covers(entry)),
    });
    let syncs = cluster.rendering_of(release).into_iter().flat_map(|rendering| &rendering.syncs).map(|sync| {
        SyncReport { id: sync.id, time: sync.time.map(|time| masker.show(time)), revision: masker.name(&sync.revision) }
    });
    let deployed = release.rendering.as_ref().map(|rendering| &rendering.revision).or(release.newest_visible());
    let taken_back = cluster.rendered_before_helm(release).map(|time| {
        masker.show(prose!("Argo CD last applied it at {}. Helm has written it since, so Helm's records count.", time))
    });
    let of_driver = release.rendering.iter().flat_map(|rendering| masker.each(&rendering.caveats)).chain(taken_back);
    ReleaseReport {
        name: masker.name(&release.name),
        namespace: masker.name(&release.namespace),
        storage: release.storage.clone(),
        verdict: examined.verdict(),
        summary: masker.show(summary),
        gaps: found.gaps.iter().map(gap).collect(),
        driven_by: found.operator.as_ref().map(|operator| masker.show(operator)),
        observed: found.observed.as_ref().map(|observed| observed.report(masker)),
        helm: masker.show(found.client),
        base_revision: found.base,
        last_working_revision: release.last_that_worked().map(|revision| revision.number),
        revisions: revisions.collect(),
        syncs: syncs.collect(),
        rendered: release.rendering.is_some(),
        chart: deployed.filter(|revision| !revision.chart.is_empty()).map(|revision| masker.name(&revision.chart)),
        on_deletion: cluster
            .rendering_of(release)
            .and_then(|rendering| rendering.on_deletion.as_ref())
            .map(|text| masker.show(text)),
        drift: drift.collect(),
        running: found
            .running
            .iter()
            .map(|(object, revision)| Running { object: object.clone(), revision: *revision })
            .collect(),
        not_collected: found.not_collected.clone(),
        caveats: found.partly_compared.iter().map(caveat).chain(of_driver).collect(),
        findings,
        account: Account {
            story: masker.each(&found.story),
            workloads: found.present.as_ref().map(|present| present.report(masker).workloads).unwrap_or_default(),
        },
    }
}

impl FindingReport {
    pub fn new(cluster: &Cluster, Linked { id, caused_by, finding }: &Linked, masker: Masker) -> Self {
        let evidence =
            finding.evidence.iter().map(|one| Evidence { place: one.place.clone(), note: masker.show(&one.note) });
        Self {
            id: masker.name(id),
            caused_by: caused_by.as_ref().map(|id| masker.name(id)),
            rule: finding.rule,
            severity: finding.severity,
            release: finding.release.clone(),
            objects: finding.objects.clone(),
            summary: masker.show(&finding.summary),
            details: masker.each(&finding.details),
            since: finding.since.map(|time| masker.show(time)),
            age: finding.since.zip(cluster.clock()).map(|(since, now)| masker.show(span(since, now))),
            inferred: finding.inferred,
            evidence: evidence.collect(),
            remedies: finding.remedies.iter().map(|remedy| RemedyReport::new(remedy, masker)).collect(),
            advice: masker.each(&finding.advice),
            do_not: masker.each(&finding.do_not),
            known_issue: finding.known_issue.as_ref().map(|id| masker.show(configured(id))),
        }
    }
}

impl RemedyReport {
    pub fn new(remedy: &Remedy, masker: Masker) -> Self {
        Self {
            id: remedy.kind.id,
            title: masker.show(&remedy.title),
            risk: remedy.risk,
            proven: remedy.proven,
            beforehand: masker.each(&remedy.beforehand),
            commands: Commands(remedy.clone()),
            undo: remedy.undo().into_iter().map(Shown::command).collect(),
            afterwards: masker.each(&remedy.afterwards),
        }
    }
}

fn check_error(analysis: &Analysis, error: &str) -> ErrorCheck {
    let rules: Vec<_> = rules::for_error(error).iter().map(|rule| rule.id).collect();
    // What fails outside any release confirms nothing.
    let is_context =
        |linked: &Linked| linked.finding.release.is_none() && linked.finding.severity == rules::Severity::Info;
    let matching: Vec<_> =
        analysis.findings.iter().filter(|linked| rules.contains(&linked.finding.rule) && !is_context(linked)).collect();
    let is_placed = analysis.releases.iter().any(|examined| examined.release.is_error_subject);
    let found: BTreeSet<_> = matching.iter().map(|linked| ours(linked.finding.rule)).collect();
    let cluster = analysis.cluster();
    let is_overcome = analysis.releases.iter().any(|examined| cluster.has_overcome_error(&examined.release));
    let summary = match matching.as_slice() {
        [] if analysis.ignored().any(|one| rules.contains(&one.finding.rule)) => {
            "It fits a finding that the configuration ignores; -v shows it.".into()
        }
        [] if is_overcome => "The release has been deployed since, so it is history.".into(),
        _ if rules.is_empty() => crate::query::explain::unknown(error),
        [only] if only.finding.evidence.iter().all(|one| one.place == cluster.error_place()) => {
            prose!("See {}, which rests on the error alone.", listing(found))
        }
        [] if is_placed && cluster.dump.objects.is_empty() => {
            prose!(
                "It points to {}. {}",
                listing(rules.iter().copied().map(ours)),
                crate::query::explain::origin(error)
            )
        }
        [] if !is_placed => "It does not say which release it is about. Add --release NAME and -n NAMESPACE.".into(),
        [] => prose!(
            "The dump does not confirm it: {} found nothing. The fault may have been fixed, or lie in a chart that was never applied; try predict.",
            listing(rules.iter().copied().map(ours))
        ),
        _ if matching.iter().all(|linked| linked.finding.inferred) => {
            prose!("It points to {}, which the dump can neither confirm nor rule out.", listing(found))
        }
        _ => prose!("The dump confirms it: see {}.", listing(found)),
    };
    let (masker, place) = (analysis.masker(), cluster.error_place());
    let summary = match cluster.failed_command() {
        Some(command) => {
            let words = joined([command.verb()].into_iter().chain(command.release()).map(called), " ");
            let flags =
                (!command.flags.is_empty()).then(|| prose!(" (with {})", listing(command.flags.iter().map(called))));
            prose!("At {}, helm {}{} failed: \"{}\". {}", place, words, flags, excerpt(error), summary)
        }
        None if place.file != "--error" => prose!("At {}, Helm failed: \"{}\". {}", place, excerpt(error), summary),
        None => summary,
    };
    ErrorCheck {
        rules,
        findings: matching.iter().map(|linked| masker.name(&linked.id)).collect(),
        summary: masker.show(summary),
    }
}
