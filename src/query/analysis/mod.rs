//! Runs the rules, links causes, and gives verdicts.

mod chain;
pub mod diff;
mod examine;
pub mod forecast;
mod gaps;
mod report;
mod verdict;

use std::collections::HashMap;

pub use chain::Linked;
pub use examine::{Drifted, Examined};
pub use gaps::Gaps;
use rayon::prelude::*;
pub use report::shown;
pub use verdict::Verdict;

use crate::drivers::Drivers;
use crate::mask::{Masker, Secrets, Style};
use crate::release::{Cluster, View};
use crate::rules::{self, Finding, Overview};

pub struct Analysis<'a> {
    pub cluster: &'a Cluster,
    /// The selected releases, worst first.
    pub releases: Vec<Examined<'a>>,
    /// In the order of their releases, each cause before its effects.
    pub findings: Vec<Linked>,
    pub gaps: Gaps,
    secrets: Secrets,
    style: Style,
}

impl<'a> Analysis<'a> {
    /// `progress` is called once for each release of the cluster.
    pub fn run(cluster: &'a Cluster, style: Style, progress: &(dyn Fn() + Sync)) -> Self {
        cluster.secrets();
        let drivers = &Drivers::read(&cluster.dump);
        let examine = |release| {
            progress();
            examine::examine(cluster, drivers, release, style)
        };
        let mut releases: Vec<_> = cluster.releases.par_iter().map(examine).collect();
        let mut overview = Overview { cluster, drivers, dump: &cluster.dump, listed: HashMap::new() };
        for examined in &mut releases {
            for id in std::mem::take(&mut examined.listed) {
                overview.listed.entry(id).or_default().push(examined.release);
            }
        }
        releases.retain(|examined| cluster.selection.includes(examined.release));
        let positions: HashMap<_, _> =
            releases.iter().map(|one| (one.release.into(), one.release.storage.clone())).zip(0..).collect();
        let mut unattached = Vec::new();
        for finding in rules::check_cluster(&overview) {
            match finding.release.clone().zip(finding.storage.clone()) {
                Some(key) => {
                    positions.get(&key).into_iter().for_each(|at: &usize| releases[*at].findings.push(finding.clone()))
                }
                None => unattached.extend(is_selected(cluster, &finding).then_some(finding)),
            }
        }
        releases.par_iter_mut().for_each(|examined| {
            if examined.secrets.count() == 0 && !examined.findings.is_empty() {
                examined.secrets = View::new(cluster, examined.release).secrets().clone();
            }
            examined.findings = chain::causes_first(std::mem::take(&mut examined.findings));
            (examined.verdict, examined.summary) = verdict::of(examined);
        });
        releases.sort_by_key(|examined| examined.verdict);
        let mut secrets = Secrets::default();
        releases.iter_mut().for_each(|examined| secrets.absorb(&std::mem::take(&mut examined.secrets)));
        let attached = releases.iter_mut().flat_map(|examined| std::mem::take(&mut examined.findings));
        let findings = chain::link(chain::causes_first(unattached).into_iter().chain(attached).collect());
        Self { cluster, gaps: Gaps::of(cluster, &releases), releases, findings, secrets, style }
    }

    /// Knows the secrets of every release of which anything from the dump is shown.
    pub fn masker(&self) -> Masker<'_> {
        self.cluster.masker(&self.secrets, self.style)
    }
}

fn is_selected(cluster: &Cluster, finding: &Finding) -> bool {
    let selection = &cluster.selection;
    let in_namespace = |wanted: &String| finding.objects.iter().any(|id| id.namespace == *wanted);
    selection.release.is_none() && selection.format.is_none() && selection.namespace.as_ref().is_none_or(in_namespace)
}
