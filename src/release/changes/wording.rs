//! What differs between two versions of a tree, in words that hold no secret.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::Field;
use crate::mask::{Masker, Root, Shown, ShownValue};
use crate::release::drift::Change;
use crate::value::prose::{Prose, prose};
use crate::value::{Path, Value};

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

/// A value that was there but is not known is given as none.
pub fn of_fields<'a>(fields: impl IntoIterator<Item = &'a Field>, masker: Masker) -> Vec<FieldChange> {
    let mut trees = MaskedTrees::new(masker);
    let describe = |field: &Field| {
        let after = trees.of(&field.after);
        let before = field.before.as_ref().map(|before| trees.of(before));
        let change = if before.is_none() && field.change == Change::Changed { Change::Added } else { field.change };
        FieldChange::new(change, (&field.earlier_path, &before.unwrap_or_default()), (&field.path, &after), masker)
    };
    fields.into_iter().map(describe).collect()
}

/// Masks each object once, however many of its fields are shown. The objects must outlive it.
pub struct MaskedTrees<'a> {
    masker: Masker<'a>,
    known: HashMap<*const Value, Rc<ShownValue>>,
}

impl<'a> MaskedTrees<'a> {
    pub fn new(masker: Masker<'a>) -> Self {
        Self { masker, known: HashMap::new() }
    }

    pub fn of(&mut self, object: &Arc<Value>) -> Rc<ShownValue> {
        let mask = || Rc::new(self.masker.tree(object, Root::Object));
        self.known.entry(Arc::as_ptr(object)).or_insert_with(mask).clone()
    }
}

/// Most charts put their version on every object, so these change with every upgrade.
pub fn is_version_label(path: &Path) -> bool {
    let mut fields = path.fields().rev();
    matches!(
        (fields.next(), fields.next()),
        (Some("helm.sh/chart" | "app.kubernetes.io/version" | "chart"), Some("labels"))
    )
}

impl FieldChange {
    /// Such as `changed the value size from 1 to 2`.
    pub fn phrase(&self, subject: Prose) -> Prose {
        match (&self.before, &self.after) {
            (Some(before), Some(after)) if before == after => prose!("changed {}", subject),
            (Some(before), Some(after)) => prose!("changed {} from {} to {}", subject, before, after),
            (None, Some(after)) => prose!("set {} to {}", subject, after),
            _ => prose!("removed {}", subject),
        }
    }

    /// Each side is a path and the masked tree in which it lies.
    pub fn new(change: Change, before: (&Path, &ShownValue), after: (&Path, &ShownValue), masker: Masker) -> Self {
        let path = masker.show(if change == Change::Removed { before.0 } else { after.0 });
        let [mut before, mut after] = [before, after].map(|(path, tree)| tree.at(path).text());
        let own_lines = [[&before, &after], [&after, &before]].map(|texts| Shown::derive(texts, lines_not_in));
        if change == Change::Changed && own_lines.iter().all(|lines| !lines.trim().is_empty()) {
            [before, after] = own_lines;
        }
        let show = |text: Shown| text.brief(usize::MAX);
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

/// Of a file, only the lines that changed are worth showing.
fn lines_not_in([text, other]: [&str; 2]) -> String {
    let shared: HashSet<_> = other.lines().collect();
    text.lines().filter(|line| !shared.contains(line)).collect::<Vec<_>>().join("\n")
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
