//! What the HTML report shows beyond the analysis: timelines, revisions to compare, and repairs as files. All masked.

mod versions;

use std::collections::HashMap;

use rayon::prelude::*;
pub use versions::{Subject, Versions};

use super::analysis::{Analysis, Examined, Linked, Verdict};
use super::diff::{Pair, against_live};
use super::timeline::{self, ShownEntry, Window};
use crate::mask::{Numbering, Shown};
use crate::release::View;
use crate::release::drift::Survey;
use crate::repair::Remedy;
pub use crate::repair::StepInWords;

/// With more releases than this, one without findings gets only a short timeline and no diff.
const MOST_IN_FULL: usize = 50;

#[derive(Default)]
pub struct Background<'a> {
    /// In the order of the report's releases.
    pub releases: Vec<ReleaseBackground>,
    /// What belongs to no release.
    pub surroundings: Vec<ShownEntry>,
    /// By the finding's id, in the order of its remedies.
    pub repairs: HashMap<Shown, Vec<Repair<'a>>>,
    pub reveals_secrets: bool,
}

#[derive(Default)]
pub struct ReleaseBackground {
    pub entries: Vec<ShownEntry>,
    pub is_in_full: bool,
    /// None with fewer than two revisions that can be read.
    pub versions: Option<Versions>,
    /// The objects that are not as the chart states them.
    pub against_live: Vec<Pair>,
}

pub struct Repair<'a> {
    pub steps: Vec<StepInWords>,
    analysis: &'a Analysis,
    finding: &'a Linked,
    remedy: &'a Remedy,
}

impl Repair<'_> {
    /// What `plan` writes for this remedy alone. Scripts are too large to keep.
    pub fn script(&self) -> Shown {
        Shown::command(self.analysis.plan_of_one(self.finding, self.remedy))
    }
}

impl Analysis {
    pub fn background(&self, all_in_full: bool) -> Background<'_> {
        let mut entries: HashMap<_, Vec<ShownEntry>> = HashMap::new();
        for entry in timeline::entries(&self.inventory, Window::default()) {
            entries.entry(entry.release.clone().zip(entry.storage.clone())).or_default().push(entry);
        }
        let compare = |examined: &Examined| {
            if all_in_full || self.releases.len() <= MOST_IN_FULL || examined.verdict() <= Verdict::AtRisk {
                return in_full(&View::new(self.cluster(), &examined.release), all_in_full);
            }
            ReleaseBackground::default()
        };
        let mut releases: Vec<_> = self.releases.par_iter().with_max_len(1).map(compare).collect();
        for (background, Examined { release, .. }) in releases.iter_mut().zip(&self.releases) {
            background.entries =
                entries.remove(&Some(((&**release).into(), release.storage.clone()))).unwrap_or_default();
        }
        Background {
            releases,
            surroundings: entries.remove(&None).unwrap_or_default(),
            repairs: self.findings.par_iter().map(|linked| self.repairs(linked)).collect(),
            reveals_secrets: self.masker().reveals(),
        }
    }

    fn repairs<'a>(&'a self, linked: &'a Linked) -> (Shown, Vec<Repair<'a>>) {
        let repairs = linked.finding.remedies.iter().map(|remedy| Repair {
            steps: remedy.in_words(),
            analysis: self,
            finding: linked,
            remedy,
        });
        (self.masker().name(&linked.id), repairs.collect())
    }
}

fn in_full(view: &View, without_limit: bool) -> ReleaseBackground {
    let numbering = Numbering::default();
    let masker = view.masker().numbered(&numbering);
    let live = view.base().zip(Survey::of_base(view));
    ReleaseBackground {
        entries: Vec::new(),
        is_in_full: true,
        versions: Versions::of(view, masker, without_limit),
        against_live: live.map(|(base, survey)| against_live(view, masker, base, &survey, false)).unwrap_or_default(),
    }
}
