//! What differs between two versions of a tree, in words that hold no secret.

use schemars::JsonSchema;
use serde::Serialize;

use crate::mask::{Masker, Root, Shown, ShownValue};
use crate::release::drift::Change;

use crate::value::prose::{Prose, prose};
use crate::value::{Path, Value, diff};

const LONGEST_VALUE: usize = 80;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct FieldChange {
    pub path: Shown,
    pub change: Change,
    /// Masked, then shortened to one line. Null for an added field.
    pub before: Option<Shown>,
    /// Null for a removed field.
    pub after: Option<Shown>,
}

/// The real values are compared and the masked ones shown, so a changed secret is still seen to change.
pub fn between(before: &Value, after: &Value, root: Root, masker: Masker) -> Vec<FieldChange> {
    described(diff::between(before, after, &diff::by_name).changes, before, after, root, masker)
}

pub fn described(
    found: Vec<(Path, Change)>,
    before: &Value,
    after: &Value,
    root: Root,
    masker: Masker,
) -> Vec<FieldChange> {
    if found.is_empty() {
        return Vec::new();
    }
    let (before, after) = (masker.tree(before, root), masker.tree(after, root));
    let describe = |(path, change): (Path, Change)| FieldChange::new(change, (&path, &before), (&path, &after), masker);
    found.into_iter().map(describe).collect()
}

impl FieldChange {
    /// Each side is a path and the masked tree in which it lies.
    pub(super) fn new(
        change: Change,
        before: (&Path, &ShownValue),
        after: (&Path, &ShownValue),
        masker: Masker,
    ) -> Self {
        let path = masker.show(if change == Change::Removed { before.0 } else { after.0 });
        let show = |(path, tree): (&Path, &ShownValue)| tree.at(path).text().brief(usize::MAX);
        let (before, after) =
            ((change != Change::Added).then(|| show(before)), (change != Change::Removed).then(|| show(after)));
        let common =
            before.iter().zip(&after).map(|(a, b)| a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count()).sum();
        let [before, after] = [before, after].map(|text| text.map(|text| near_difference(&text, common)));
        Self { path, change, before, after }
    }

    pub fn sentence(&self) -> Prose {
        match (&self.before, &self.after) {
            (Some(before), Some(after)) if before == after => prose!("{} changed ({})", self.path, after),
            (Some(before), Some(after)) => prose!("{}: {} -> {}", self.path, before, after),
            (None, Some(after)) => prose!("{} added: {}", self.path, after),
            _ => prose!("{} removed", self.path),
        }
    }
}

/// Two long texts are shown from near where they part, after their `common` characters.
fn near_difference(text: &Shown, common: usize) -> Shown {
    text.brief_from(if common > LONGEST_VALUE * 3 / 4 { common - LONGEST_VALUE / 4 } else { 0 }, LONGEST_VALUE)
}

/// The first lines, and how many more there are.
pub fn at_most(most: usize, mut lines: Vec<Prose>) -> Vec<Prose> {
    if lines.len() > most + 1 {
        let more = lines.split_off(most).len();
        lines.push(prose!("and {} more changes", more));
    }
    lines
}
