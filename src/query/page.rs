//! What the HTML report shows beyond the analysis: each release's timeline and diffs, masked.

use std::collections::HashMap;

use rayon::prelude::*;

use super::analysis::{Analysis, Examined, Verdict};
use super::diff::{Pair, against_live, between_revisions};
use super::timeline::{self, ShownEntry, Window};
use crate::mask::{Numbering, Shown};
use crate::release::View;
use crate::release::drift::Survey;
use crate::value::prose::prose;

/// With more releases than this, one without findings gets only a short timeline and no diff.
const MOST_IN_FULL: usize = 50;

#[derive(Default)]
pub struct Background {
    /// In the order of the report's releases.
    pub releases: Vec<ReleaseBackground>,
    /// What belongs to no release.
    pub surroundings: Vec<ShownEntry>,
    pub reveals_secrets: bool,
}

#[derive(Default)]
pub struct ReleaseBackground {
    pub story: Vec<ShownEntry>,
    pub is_in_full: bool,
    pub comparisons: Vec<TwoStates>,
}

/// Two states of a release, by their names, and the objects that differ between them.
pub struct TwoStates {
    pub from: Shown,
    pub to: Shown,
    pub pairs: Vec<Pair>,
}

impl Analysis {
    pub fn background(&self, all_in_full: bool) -> Background {
        let mut stories: HashMap<_, Vec<ShownEntry>> = HashMap::new();
        for entry in timeline::entries(&self.inventory, Window::default()) {
            stories.entry(entry.release.clone().zip(entry.storage.clone())).or_default().push(entry);
        }
        let compare = |examined: &Examined| {
            let is_in_full =
                all_in_full || self.releases.len() <= MOST_IN_FULL || examined.verdict() <= Verdict::AtRisk;
            let view = View::new(self.cluster(), &examined.release);
            let comparisons = if is_in_full { comparisons(&view) } else { Vec::new() };
            ReleaseBackground { story: Vec::new(), is_in_full, comparisons }
        };
        let mut releases: Vec<_> = self.releases.par_iter().map(compare).collect();
        for (background, Examined { release, .. }) in releases.iter_mut().zip(&self.releases) {
            background.story =
                stories.remove(&Some(((&**release).into(), release.storage.clone()))).unwrap_or_default();
        }
        let surroundings = stories.remove(&None).unwrap_or_default();
        Background { releases, surroundings, reveals_secrets: self.masker().reveals() }
    }
}

/// The newest revision against the one before, and the manifest against the live objects.
fn comparisons(view: &View) -> Vec<TwoStates> {
    let numbering = Numbering::default();
    let masker = view.masker().numbered(&numbering);
    let title = |number: u32| masker.show(prose!("revision {}", number));
    let mut all = Vec::new();
    if let Some([from, to]) = view.release.revisions.last_chunk()
        && let Ok(pairs) = between_revisions(view, masker, from, to)
    {
        all.push(TwoStates { from: title(from.number), to: title(to.number), pairs });
    }
    if let Some((base, survey)) = view.base().zip(Survey::of_base(view)) {
        let pairs = against_live(view, masker, base, &survey, false);
        let from = if view.release.rendering.is_some() { "last applied".into() } else { title(base.number) };
        all.push(TwoStates { from, to: "live".into(), pairs });
    }
    all.retain(|states| !states.pairs.is_empty());
    all
}
