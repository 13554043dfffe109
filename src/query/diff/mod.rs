//! `diff`: two revisions, or a revision and the live objects, as unified diffs of masked YAML.

mod chart;
mod pairs;
mod values_file;

pub use chart::ChartDiff;
pub use pairs::{Pair, against_live, between_revisions};
use schemars::JsonSchema;
use serde::Serialize;
use similar::TextDiff;

use super::model::InputSummary;
use super::one_release::OneRelease;
use super::{Error, SCHEMA_VERSION};
use crate::kube::ObjectId;
use crate::mask::{Masker, Numbering, Shown};
use crate::release::drift::{Cause, Survey};
use crate::release::{Revision, View};
use crate::rules::ReleaseName;
use crate::value::diff::Change;
use crate::value::prose::{Prose, ToProse, count, listing, prose};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiffReport {
    pub schema_version: u32,
    pub tool_version: &'static str,
    pub inputs: Vec<InputSummary>,
    pub release: ReleaseName,
    pub from: u32,
    /// Null for the live objects, and for files of values.
    pub to: Option<u32>,
    /// The files that the user's values were compared with.
    pub values_files: Vec<Shown>,
    /// Between two revisions whose charts differ.
    pub chart: Option<ChartDiff>,
    pub changes: Vec<ObjectDiff>,
    /// False where a gap in the dump may hide further changes.
    pub is_complete: bool,
    /// What was left out or could not be compared.
    pub notes: Vec<Shown>,
}

#[derive(Serialize, JsonSchema)]
pub struct ObjectDiff {
    /// Null for the user's values.
    pub object: Option<ObjectId>,
    pub change: Change,
    pub notes: Vec<Shown>,
    /// Unified hunks of masked YAML.
    pub diff: Shown,
}

impl From<Pair> for ObjectDiff {
    fn from(Pair { object, before, after, notes }: Pair) -> Self {
        let change = if before.is_empty() {
            Change::Added
        } else if after.is_empty() {
            Change::Removed
        } else {
            Change::Changed
        };
        Self {
            object,
            change,
            notes,
            diff: Shown::derive([&before, &after], |[before, after]| {
                TextDiff::from_lines(before, after).unified_diff().context_radius(3).to_string()
            }),
        }
    }
}

impl OneRelease {
    /// Without `to`, against the live objects. Without `from`, from the revision before `to`, or from the base.
    pub fn diff(&self, from: Option<u32>, to: Option<u32>, with_routine: bool) -> Result<DiffReport, Error> {
        let view = self.view();
        let to = to.map(|number| self.revision(Some(number))).transpose()?;
        let from = self.earlier_side(&view, from, to)?;
        let numbering = Numbering::default();

        let masker = view.masker().numbered(&numbering);
        let mut notes = Vec::new();
        if view.rendering_behind(from).is_some() {
            notes.push("Argo CD keeps no revisions, so 0 stands for each object's last applied configuration.".into());
        }
        let pairs = match to {
            Some(to) => between_revisions(&view, masker, from, to),
            None => Survey::of(&view, from).map(|survey| {
                let routine = survey.entries.iter().filter(|entry| entry.cause == Cause::Routine).count();
                if routine > 0 && !with_routine {
                    notes.push(prose!("Left out: {}, which -v shows.", count(routine, "routine change")));
                }
                against_live(&view, masker, from, &survey, with_routine)
            }),
        };
        let pairs = pairs.map_err(|gap| self.lacks(gap.scope.to_prose()))?;
        let chart = to.and_then(|to| ChartDiff::between(&view, masker, from, to));
        Ok(DiffReport { chart, to: to.map(|to| to.number), ..DiffReport::new(&view, masker, from, pairs, notes) })
    }

    fn earlier_side<'a>(
        &'a self,
        view: &View<'a>,
        from: Option<u32>,
        to: Option<&'a Revision>,
    ) -> Result<&'a Revision, Error> {
        let by_default = to.map_or(view.base(), |to| view.release.before(to.number).last().or(Some(to)));
        match by_default.filter(|base| from.is_none() && view.rendering_behind(base).is_some()) {
            Some(last_applied) => Ok(last_applied),
            None => self.revision(from.or(by_default.map(|revision| revision.number))),
        }
    }
}

impl DiffReport {
    fn new(view: &View, masker: Masker, from: &Revision, pairs: Vec<Pair>, mut notes: Vec<Prose>) -> Self {
        let gaps = view.gaps();
        if gaps.iter().next().is_some() {
            notes.push(prose!("Not compared: {}.", listing(gaps.iter().map(|gap| gap.sentence()))));
        }
        Self {
            schema_version: SCHEMA_VERSION,
            tool_version: env!("CARGO_PKG_VERSION"),
            inputs: InputSummary::all(view.cluster),
            release: view.release.into(),
            from: from.number,
            to: None,
            values_files: Vec::new(),
            chart: None,
            changes: pairs.into_iter().map(Into::into).collect(),
            is_complete: gaps.iter().next().is_none(),
            notes: masker.each(notes),
        }
    }
}
