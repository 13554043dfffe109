//! What differs between two versions of a tree, in words that hold no secret.

use schemars::JsonSchema;
use serde::Serialize;

use crate::mask::{MASK, Masker, Root};
use crate::release::drift::Change;
use crate::value::text::{one_line, shorten};
use crate::value::{Path, Value, diff};

const LONGEST_VALUE: usize = 80;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct FieldChange {
    pub path: String,
    pub change: Change,
    /// Masked, then shortened to one line. Null for an added field.
    pub before: Option<String>,
    /// Null for a removed field.
    pub after: Option<String>,
}

/// The real values are compared and the masked ones shown, so a changed secret is still seen to change.
pub fn between(before: &Value, after: &Value, root: Root, masker: Masker) -> Vec<FieldChange> {
    let found = diff::between(before, after, &diff::by_name).changes;
    if found.is_empty() {
        return Vec::new();
    }
    let (before, after) = (masker.tree(before, root), masker.tree(after, root));
    let describe = |(path, change): (Path, Change)| FieldChange::new(change, (&path, &before), (&path, &after), masker);
    found.into_iter().map(describe).collect()
}

impl FieldChange {
    /// Each side is a path and the masked tree in which it lies.
    pub(super) fn new(change: Change, before: (&Path, &Value), after: (&Path, &Value), masker: Masker) -> Self {
        let path = masker.text(&if change == Change::Removed { before.0 } else { after.0 }.to_string()).into_owned();
        let show = |(path, tree): (&Path, &Value)| match path.find(tree) {
            Some(value @ (Value::Map(_) | Value::List(_) | Value::Null)) => value.to_json(),
            Some(Value::Masked(_)) | None => MASK.into(),
            Some(value) => Some(one_line(&value.text())).filter(|text| !text.is_empty()).unwrap_or("\"\"".into()),
        };
        let (before, after) =
            ((change != Change::Added).then(|| show(before)), (change != Change::Removed).then(|| show(after)));
        let common =
            before.iter().zip(&after).map(|(a, b)| a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count()).sum();
        let [before, after] = [before, after].map(|text| text.map(|text| excerpt(&text, common)));
        Self { path, change, before, after }
    }

    pub fn sentence(&self) -> String {
        match (&self.before, &self.after) {
            (Some(before), Some(after)) if before == after => format!("{} changed ({after})", self.path),
            (Some(before), Some(after)) => format!("{}: {before} -> {after}", self.path),
            (None, Some(after)) => format!("{} added: {after}", self.path),
            _ => format!("{} removed", self.path),
        }
    }
}

/// Two long texts are shown from near where they part, after their `common` characters.
fn excerpt(text: &str, common: usize) -> String {
    match text.char_indices().nth(common.saturating_sub(LONGEST_VALUE / 4)).filter(|_| common > LONGEST_VALUE * 3 / 4) {
        Some((at, _)) => format!("...{}", shorten(&text[at..], LONGEST_VALUE)),
        None => shorten(text, LONGEST_VALUE),
    }
}

/// The first lines, and how many more there are.
pub fn at_most(most: usize, mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > most + 1 {
        let more = lines.split_off(most).len();
        lines.push(format!("and {more} more changes"));
    }
    lines
}
