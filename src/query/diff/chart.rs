//! What differs between the charts of two revisions, whatever the user's values make of it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::mask::{Masker, Root, Shown};
use crate::release::changes::values::is_copied_global;
use crate::release::changes::wording::{self, FieldChange};
use crate::release::chart::{Chart, Dependency};
use crate::release::{Revision, View};
use crate::value::{Path, diff};

#[derive(Serialize, JsonSchema)]
pub struct ChartDiff {
    /// Name and version.
    pub before: Shown,
    pub after: Shown,
    pub subcharts: Vec<SubchartChange>,
    pub defaults: Vec<DefaultChange>,
}

/// A version is null where the subchart is not in use, and a range where the chart has no lock.
#[derive(Serialize, JsonSchema)]
pub struct SubchartChange {
    pub name: Shown,
    pub before: Option<Shown>,
    pub after: Option<Shown>,
}

#[derive(Serialize, JsonSchema)]
pub struct DefaultChange {
    #[serde(flatten)]
    pub change: FieldChange,
    /// The user's values set it in the later revision, so the default has no effect.
    pub overridden: bool,
}

impl ChartDiff {
    /// None if nothing differs.
    pub(super) fn between(view: &View, masker: Masker, from: &Revision, to: &Revision) -> Option<Self> {
        let (subcharts, defaults) =
            (subcharts(masker, from, to).unwrap_or_default(), defaults(view, masker, from, to).unwrap_or_default());
        let differs = from.chart != to.chart || !subcharts.is_empty() || !defaults.is_empty();
        differs.then(|| Self { before: masker.name(&from.chart), after: masker.name(&to.chart), subcharts, defaults })
    }
}

fn subcharts(masker: Masker, from: &Revision, to: &Revision) -> Option<Vec<SubchartChange>> {
    let (old, new) = (Chart::of(from)?.dependencies(), Chart::of(to)?.dependencies());
    let version =
        |all: &[Dependency], name: &str| all.iter().find(|one| one.name == name).map(|one| masker.name(&one.version));
    let dropped = old.iter().filter(|one| new.iter().all(|other| other.name != one.name));
    let change = |Dependency { name, .. }: &Dependency| SubchartChange {
        name: masker.name(name),
        before: version(&old, name),
        after: version(&new, name),
    };
    Some(new.iter().filter(|one| !old.contains(one)).chain(dropped).map(change).collect())
}

/// None where the dump lacks either chart; the view has noted that.
fn defaults(view: &View, masker: Masker, from: &Revision, to: &Revision) -> Option<Vec<DefaultChange>> {
    let (old, new) = (view.chart_values(from).ok()?, view.chart_values(to).ok()?);
    let [old_user, new_user] = [from, to].map(|revision| view.values(revision).unwrap_or_default());
    // `--reuse-values` writes the user's earlier values into the chart's.
    let is_users = |path: &Path| {
        from.chart == to.chart
            && path.find(&old_user).is_some_and(|own| [&old, &new].iter().any(|chart| path.find(chart) == Some(own)))
    };
    let mut found = diff::leaves_between(&old, &new, &diff::by_name);
    found.retain(|(path, _)| !is_copied_global(path) && !is_users(path));
    let overridden: Vec<_> = found.iter().map(|(path, _)| path.find(&new_user).is_some()).collect();
    let shown = wording::described(found, &old, &new, Root::Values, masker);
    Some(shown.into_iter().zip(overridden).map(|(change, overridden)| DefaultChange { change, overridden }).collect())
}
