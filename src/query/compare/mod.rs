//! Two dumps of one cluster: did the fix work, and what else changed?

mod findings;
mod objects;
mod releases;

use std::collections::BTreeMap;

pub use findings::{FindingChange, Findings};
pub use objects::Fate;
use rayon::prelude::*;
pub use releases::{EditFate, ReleaseChange};
use schemars::JsonSchema;
use serde::Serialize;

use crate::dump::Dump;
use crate::kube::Kind;
use crate::mask::Style;
use crate::query::analysis::{Analysis, Examined};
use crate::release::Format;
use crate::rules::ReleaseName;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// Reasons to doubt that these are an earlier and a later dump of one cluster.
    pub caveats: Vec<String>,
    pub findings: Findings,
    /// Those in which anything changed or an edit remains.
    pub releases: Vec<ReleaseChange>,
    pub unchanged_releases: usize,
}

/// One release in the earlier and the later dump. The driver is no part of the key, since a dump without records has none.
type Pairs<'a> = BTreeMap<(ReleaseName, Format, &'a str), [Option<&'a Examined<'a>>; 2]>;

impl Comparison {
    pub fn new(before: &Analysis, after: &Analysis, style: Style) -> Self {
        let mut pairs = Pairs::new();
        for (side, analysis) in [before, after].into_iter().enumerate() {
            for examined in &analysis.releases {
                let release = examined.release;
                pairs.entry((release.into(), release.storage.format, &release.storage.namespace)).or_default()[side] =
                    Some(examined);
            }
        }
        let mut secrets = before.cluster.secrets().clone();
        secrets.absorb(after.cluster.secrets());
        let changes = pairs
            .par_iter()
            .filter_map(|(_, pair)| ReleaseChange::new([before.cluster, after.cluster], *pair, &secrets, style));
        let releases: Vec<_> = changes.collect();
        let is_reversed = after.cluster.clock().is_some() && before.cluster.clock() > after.cluster.clock();
        let caveats = [
            is_reversed
                .then_some("the first dump holds later times than the second; were they given in the wrong order?"),
            are_strangers(&before.cluster.dump, &after.cluster.dump)
                .then_some("the dumps come from different clusters: kube-system has another uid"),
        ];
        Self {
            caveats: caveats.into_iter().flatten().map(String::from).collect(),
            findings: Findings::new(before, after, &pairs),
            unchanged_releases: pairs.len() - releases.len(),
            releases,
        }
    }
}

fn are_strangers(before: &Dump, after: &Dump) -> bool {
    let id = Kind::new("", "Namespace").named("", "kube-system");
    before.get(&id).zip(after.get(&id)).is_some_and(|(a, b)| a.uid != b.uid && !a.uid.is_empty() && !b.uid.is_empty())
}
