//! `analyze`: runs the rules, links causes, and gives verdicts.

mod chain;
mod examine;
mod ignored;
mod observed;
mod report;
mod requests;
mod verdict;

use std::collections::HashMap;
use std::sync::Arc;

pub use chain::Linked;
pub use examine::{Drifted, Examination, Readers};
pub use ignored::{IgnoredReport, UncheckedReport};

use requests::Requests;
use verdict::Standing;
pub use verdict::Verdict;

use super::{Error, Request};
use crate::drivers::Drivers;
use crate::mask::{Masker, Secrets};
use crate::release::{Cluster, Inventory, Reach, Release};
use crate::rules::{self, Finding, Overview, ReleaseName};
use crate::value::prose::Prose;

/// All that the rules made of one dump.
pub struct Analysis {
    pub(super) inventory: Inventory,
    pub(super) drivers: Drivers,
    /// The selected releases, worst first.
    pub(super) releases: Vec<Examined>,
    /// In the order of their releases, each cause before its effects.
    pub(super) findings: Vec<Linked>,
    /// The ignored findings that belong to no release.
    ignored_outside: Vec<ignored::Ignored>,
    pub(super) secrets: Secrets,
}

/// A release with its verdict.
pub struct Examined {
    pub release: Arc<Release>,
    pub found: Examination,
    standing: Standing,
    /// A line that says why.
    summary: Prose,
}

impl Examined {
    pub fn verdict(&self) -> Verdict {
        self.standing.verdict()
    }
}

impl Request<'_> {
    pub fn analyze(&self, readers: Readers) -> Result<Analysis, Error> {
        let analysis = self.analysis(Reach::AllInPassing, readers)?;
        self.require_match(&analysis.inventory)?;
        Ok(analysis)
    }

    /// An analysis of which the `background` can be had without inflating a record again.
    pub fn analyze_keeping_contents(&self) -> Result<Analysis, Error> {
        let analysis = self.analysis(Reach::AllKept, Readers::People)?;
        self.require_match(&analysis.inventory)?;
        Ok(analysis)
    }

    /// For a form of the result that has no place for the dump's problems.
    pub fn warn_of_problems_in(&self, analysis: &Analysis) {
        self.warn_of_problems(&analysis.inventory);
    }

    pub(super) fn analysis(&self, reach: Reach, readers: Readers) -> Result<Analysis, Error> {
        let (inventory, drivers, mut examinations) =
            self.read(reach, &|view, drivers| examine::examine(view, drivers, &self.config, readers))?;
        let sift = |findings, ignored: &mut _| ignored::sift(&self.config, &inventory.cluster, findings, ignored);
        let mut ignored_outside = Vec::new();
        let unattached = sift(check_cluster(&inventory, &drivers, &mut examinations), &mut ignored_outside);
        let mut judged = Vec::new();
        for (release, mut found) in inventory.releases.iter().zip(examinations) {
            if inventory.cluster.selection.includes(release) {
                let findings = chain::causes_first(sift(std::mem::take(&mut found.findings), &mut found.ignored));
                let (standing, summary) = verdict::of(release, &found, &findings);
                judged.push((Examined { release: release.clone(), found, standing, summary }, findings));
            }
        }
        judged.sort_by_key(|(examined, _)| examined.verdict());
        let (mut releases, attached): (Vec<_>, Vec<_>) = judged.into_iter().unzip();
        let mut secrets = Secrets::default();
        for examined in &mut releases {
            secrets.absorb(&std::mem::take(&mut examined.found.secrets));
        }
        let findings =
            chain::link(chain::causes_first(unattached).into_iter().chain(attached.into_iter().flatten()).collect());
        Ok(Analysis { inventory, drivers, releases, findings, ignored_outside, secrets })
    }
}

impl Analysis {
    pub(super) fn cluster(&self) -> &Cluster {
        &self.inventory.cluster
    }

    /// Knows the secrets of every release of which anything from the dump is shown.
    pub(super) fn masker(&self) -> Masker<'_> {
        self.cluster().masker(&self.secrets)
    }
}

/// Runs the rules that look at the whole cluster. Gives each release its findings, and returns the rest.
fn check_cluster(inventory: &Inventory, drivers: &Drivers, examinations: &mut [Examination]) -> Vec<Finding> {
    let mut overview = Overview::new(inventory, drivers);
    let mut positions = HashMap::new();
    for (at, (release, found)) in inventory.releases.iter().zip(examinations.iter_mut()).enumerate() {
        positions.insert((ReleaseName::from(&**release), release.storage.clone()), at);
        for id in std::mem::take(&mut found.listed) {
            overview.listed.entry(id).or_default().push(release);
        }
    }
    let selection = &inventory.cluster.selection;
    let is_unhealthy = |finding: &&Finding| matches!(finding.rule, "workload-unhealthy" | "hook-failed");
    let of_releases = examinations.iter().flat_map(|found| &found.findings).filter(is_unhealthy);
    let told: std::collections::HashSet<_> = of_releases.flat_map(|finding| finding.objects.clone()).collect();
    let mut unattached = Vec::new();
    for finding in rules::check_cluster(&overview) {
        let in_namespace = |wanted: &String| finding.objects.iter().any(|id| id.namespace == *wanted);
        match finding.release.clone().zip(finding.storage.clone()).and_then(|key| positions.get(&key)) {
            // A release has claimed it by other means than its marks.
            _ if is_unhealthy(&&finding) && finding.objects.first().is_some_and(|id| told.contains(id)) => {}
            Some(at) => examinations[*at].findings.push(finding),
            None if selection.is_by_namespace_at_most() && selection.namespace.as_ref().is_none_or(in_namespace) => {
                unattached.push(finding);
            }
            None => {}
        }
    }
    unattached
}
