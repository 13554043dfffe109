//! The answer of `preflight`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Checks, Target};
use crate::dump::{Complete, Need};
use crate::mask::{NoDump, Shown};
use crate::query::SCHEMA_VERSION;
use crate::query::model::{InputSummary, Problem};
use crate::query::predict::BlockerReport;
use crate::release::predict::missing;
use crate::release::{Inventory, Storage, View};
use crate::value::prose::prose;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PreflightReport {
    pub schema_version: u32,
    pub tool_version: &'static str,
    pub inputs: Vec<InputSummary>,
    /// The server's version today.
    pub kubernetes: Option<Shown>,
    pub to_kube: Option<Shown>,
    pub to_helm: Option<Shown>,
    /// Those that cannot go come first, then those of which the dump cannot tell.
    pub releases: Vec<ReleaseAnswer>,
    /// What could not be read. It may have held further releases.
    pub problems: Vec<Problem>,
}

#[derive(Serialize, JsonSchema)]
pub struct ReleaseAnswer {
    pub name: Shown,
    pub namespace: Shown,
    pub storage: Storage,
    pub chart: Option<Shown>,
    /// Null where the dump cannot tell.
    pub go: Option<bool>,
    pub blockers: Vec<BlockerReport>,
    /// Why the checks are not complete.
    pub unknown: Vec<Shown>,
    pub notes: Vec<Shown>,
}

impl ReleaseAnswer {
    pub(super) fn new(view: &View, Checks { blockers, gaps, doubts, notes }: Checks) -> Self {
        let go = match gaps.complete(Need::Succeeds) {
            // A newer revision may have removed each blocker.
            _ if view.release.open_history.is_some() && view.release.rendering.is_none() => None,
            _ if !blockers.is_empty() => Some(false),
            Ok(Complete { .. }) if doubts.is_empty() => Some(true),
            _ => None,
        };
        let is_quiet = go == Some(true) && notes.is_empty();
        let masker = if is_quiet { view.cluster.masker(&NoDump) } else { view.masker() };
        let lacks = missing(gaps.iter(), view.dump).into_iter().map(|lack| prose!("the dump lacks {}", lack));
        let chart = view.base().or(view.release.newest_visible()).filter(|revision| !revision.chart.is_empty());
        Self {
            name: masker.name(&view.release.name),
            namespace: masker.name(&view.release.namespace),
            storage: view.release.storage.clone(),
            chart: chart.map(|revision| masker.name(&revision.chart)),
            go,
            blockers: blockers.into_iter().map(|finding| BlockerReport::new(finding, masker)).collect(),
            unknown: masker.each(lacks.chain(doubts)),
            notes: masker.each(notes),
        }
    }
}

impl PreflightReport {
    pub(super) fn new(inventory: &Inventory, target: &Target, mut releases: Vec<ReleaseAnswer>) -> Self {
        let (cluster, masker) = (&inventory.cluster, inventory.cluster.masker(&NoDump));
        releases.sort_by_key(|release| [Some(false), None, Some(true)].iter().position(|go| *go == release.go));
        let problems = inventory.problems.iter();
        Self {
            schema_version: SCHEMA_VERSION,
            tool_version: env!("CARGO_PKG_VERSION"),
            inputs: InputSummary::all(cluster),
            kubernetes: cluster.server_version().map(|version| masker.show(version)),
            to_kube: target.kubernetes.as_ref().map(|version| masker.show(version)),
            to_helm: target.helm.map(|version| masker.show(version)),
            releases,
            problems: problems
                .map(|one| Problem { place: one.place.clone(), message: masker.message(&one.message) })
                .collect(),
        }
    }
}
