//! `compare`: two dumps of one cluster. Did the fix work, and what else changed?

mod findings;
mod objects;
mod releases;
mod report;

use std::collections::{BTreeMap, BTreeSet};

pub use findings::{FindingChange, Findings};
pub use objects::Fate;
use rayon::prelude::*;
pub use releases::{EditFate, ReleaseChange};
pub use report::{ComparisonReport, Side};
use schemars::JsonSchema;
use serde::Serialize;

use super::analysis::{Analysis, Examined, Readers};
use super::{Error, Request, request};
use crate::dump::Dump;
use crate::kube::Kind;
use crate::mask::Shown;
use crate::release::{Driver, Format, Reach, Storage};
use crate::rules::ReleaseName;
use crate::value::stand_in;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// Reasons to doubt that these are an earlier and a later dump of one cluster, or that all could be compared.
    pub caveats: Vec<Shown>,
    pub findings: Findings,
    /// Those in which anything changed or an edit remains.
    pub releases: Vec<ReleaseChange>,
    pub unchanged_releases: usize,
}

/// Each release, as the earlier and the later dump have it.
struct Pairs<'a>(BTreeMap<PairKey, [Option<&'a Examined>; 2]>);

/// A dump without records shows no storage driver, so that is part of the key only where one name has two.
type PairKey = (ReleaseName, Format, String, Option<Driver>);

/// Only one of the two need match the selection.
pub fn compare(mut earlier: Request, mut later: Request) -> Result<ComparisonReport, Error> {
    // The error was seen before the fix, and the time given is that of the latest dump.
    (earlier.ticket.captured_at, later.ticket.error) = (None, None);
    let (before, after) =
        (earlier.analysis(Reach::AllKept, Readers::Programs)?, later.analysis(Reach::AllKept, Readers::Programs)?);
    earlier.warn_of_problems_in(&before);
    if !request::is_matched(&before.inventory) {
        later.require_match(&after.inventory)?;
    }
    later.warn_of_problems_in(&after);
    Ok(ComparisonReport::new(before.cluster(), after.cluster(), Comparison::new(&before, &after)))
}

impl<'a> Pairs<'a> {
    fn new(analyses: [&'a Analysis; 2]) -> Self {
        let mut pairs = BTreeMap::<PairKey, [Option<&Examined>; 2]>::new();
        for (side, analysis) in analyses.into_iter().enumerate() {
            for examined @ Examined { release, .. } in &analysis.releases {
                let Storage { format, driver, namespace } = release.storage.clone();
                let has_twin = |analysis: &&Analysis| {
                    let namesakes = analysis.inventory.named(&release.namespace, &release.name);
                    namesakes
                        .filter(|other| other.storage.format == format && other.storage.namespace == namespace)
                        .count()
                        > 1
                };
                let driver = driver.filter(|_| analyses.iter().any(has_twin));
                pairs.entry(((&**release).into(), format, namespace, driver)).or_default()[side] = Some(examined);
            }
        }
        Self(pairs)
    }

    fn get(&self, name: &ReleaseName, storage: &Storage) -> Option<[Option<&'a Examined>; 2]> {
        let with = |driver| self.0.get(&(name.clone(), storage.format, storage.namespace.clone(), driver));
        with(storage.driver).or_else(|| with(None)).copied()
    }
}

impl Comparison {
    fn new(before: &Analysis, after: &Analysis) -> Self {
        let pairs = Pairs::new([before, after]);
        let (old, new) = (before.cluster(), after.cluster());
        let mut secrets = old.secrets().clone();
        secrets.absorb(&before.secrets);
        secrets.absorb(&after.secrets);
        let changes = pairs.0.par_iter().filter_map(|(_, pair)| ReleaseChange::new([before, after], *pair, &secrets));
        let releases: Vec<_> = changes.collect();
        let mut caveats = Vec::new();
        if new.clock().is_some() && old.clock() > new.clock() {
            caveats
                .push("the first dump holds later times than the second; were they given in the wrong order?".into());
        }
        if are_strangers(&old.dump, &new.dump) {
            caveats.push("the dumps come from different clusters: kube-system has another uid".into());
        }
        let series = [old, new].map(|cluster| BTreeSet::from_iter(cluster.dump.facts.stand_in_series.values()));
        if series[0] != series[1] || series[0].iter().any(|series| !series.starts_with(stand_in::KEYED)) {
            caveats.push(
                "redacted values were not compared; for that, make both copies with the same `redact --key FILE`"
                    .into(),
            );
        }
        let unchanged_releases = pairs.0.len() - releases.len();
        Self {
            caveats,
            findings: Findings::new(before, after, &pairs, new.masker(&secrets)),
            unchanged_releases,
            releases,
        }
    }
}

fn are_strangers(before: &Dump, after: &Dump) -> bool {
    let id = Kind::new("", "Namespace").named("", "kube-system");
    before.get(&id).zip(after.get(&id)).is_some_and(|(a, b)| a.uid != b.uid && !a.uid.is_empty() && !b.uid.is_empty())
}
