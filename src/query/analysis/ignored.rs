//! What the configuration takes out of an analysis, and the known issues that could not be checked.

use schemars::JsonSchema;
use serde::Serialize;

use super::Analysis;
use crate::dump::Place;
use crate::kube::ObjectId;
use crate::mask::{Masker, Shown};
use crate::release::Cluster;
use crate::release::drift::Drift;
use crate::rules::config::{Config, Ignore};
use crate::rules::{Finding, ReleaseName, Severity};
use crate::value::prose::configured;

pub struct Ignored {
    pub finding: Finding,
    entry: Ignore,
}

/// A finding that the configuration accepts. It has no part in the verdict, `--fail-on` or the plan.
#[derive(Serialize, JsonSchema)]
pub struct IgnoredReport {
    pub rule: &'static str,
    pub severity: Severity,
    pub release: Option<ReleaseName>,
    pub objects: Vec<ObjectId>,
    pub paths: Vec<Shown>,
    pub summary: Shown,
    pub reason: Shown,
    pub until: Option<Shown>,
    /// Where the configuration says so.
    pub entry: Place,
}

/// A known issue that is neither found nor ruled out for a release.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UncheckedReport {
    pub known_issue: Shown,
    pub release: ReleaseName,
    pub reason: Shown,
}

/// Moves the findings that the configuration accepts into `ignored`, and returns the rest.
pub(super) fn sift(
    config: &Config,
    cluster: &Cluster,
    findings: Vec<Finding>,
    ignored: &mut Vec<Ignored>,
) -> Vec<Finding> {
    let mut open = Vec::new();
    for finding in findings {
        match config.ignore_of(&finding, cluster) {
            Some(at) => ignored.push(Ignored { finding, entry: config.ignores[at].clone() }),
            None => {
                let lapses = config.lapses_for(&finding, cluster);
                open.push(finding.details(lapses));
            }
        }
    }
    open
}

impl Ignored {
    pub(super) fn covers(&self, entry: &Drift) -> bool {
        let Finding { rule, paths, .. } = &self.finding;
        let is_of_it = if entry.is_whole_object() {
            *rule == "missing-object"
        } else {
            *rule == "drift" && paths.contains(entry.path())
        };
        is_of_it && self.finding.subjects().contains(&entry.object)
    }
}

impl Analysis {
    pub fn ignored(&self) -> impl Iterator<Item = &Ignored> {
        self.ignored_outside.iter().chain(self.releases.iter().flat_map(|examined| &examined.found.ignored))
    }

    pub(super) fn ignored_reports(&self, masker: Masker) -> Vec<IgnoredReport> {
        let report = |Ignored { finding, entry }: &Ignored| IgnoredReport {
            rule: finding.rule,
            severity: finding.severity,
            release: finding.release.clone(),
            objects: finding.objects.clone(),
            paths: masker.each(&finding.paths),
            summary: masker.show(&finding.summary),
            reason: masker.show(configured(&entry.reason)),
            until: entry.until.map(|until| masker.show(until.0)),
            entry: entry.place.clone(),
        };
        self.ignored().map(report).collect()
    }

    pub(super) fn unchecked_reports(&self, masker: Masker) -> Vec<UncheckedReport> {
        let mut reports = Vec::new();
        for examined in &self.releases {
            reports.extend(examined.found.undecided.iter().map(|(id, why)| UncheckedReport {
                known_issue: masker.show(configured(id)),
                release: (&*examined.release).into(),
                reason: masker.show(&why.reason),
            }));
        }
        reports
    }
}
