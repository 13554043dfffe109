//! What differs between two versions of a tree, in words that hold no secret.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use crate::mask::{MASK, Masker, Root};
use crate::release::drift::Change;
use crate::value::text::{one_line, shorten};
use crate::value::{Key, Path, Step, Value};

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
    let mut found = Vec::new();
    walk(&Path::default(), Some(before), Some(after), &mut found);
    if found.is_empty() {
        return Vec::new();
    }
    let (before, after) = (masker.tree(before, root), masker.tree(after, root));
    let describe = |(path, change): (Path, Change)| FieldChange::new(change, (&path, &before), (&path, &after), masker);
    found.into_iter().map(describe).collect()
}

fn walk(path: &Path, before: Option<&Value>, after: Option<&Value>, found: &mut Vec<(Path, Change)>) {
    let (before, after) = match (before, after) {
        _ if before == after => return,
        (Some(before), Some(after)) => (before, after),
        (None, _) => return found.push((path.clone(), Change::Added)),
        (_, None) => return found.push((path.clone(), Change::Removed)),
    };
    match (before, after) {
        (Value::Masked(_), _) | (_, Value::Masked(_)) => {}
        (Value::Map(_) | Value::Null, Value::Map(_)) | (Value::Map(_), Value::Null) => {
            for (key, _) in before.entries().chain(after.entries().filter(|(key, _)| before.get(key).is_none())) {
                walk(&path.field(key), before.get(key), after.get(key), found);
            }
        }
        (Value::List(old), Value::List(new)) => match (by_name(old), by_name(new)) {
            (Some(old_named), Some(new_named)) => {
                let mut seen = HashSet::new();
                for name in old.iter().chain(new).map(|item| item["name"].str()).filter(|name| seen.insert(*name)) {
                    let key = Key { name: "name".into(), value: name.into(), implied: false };
                    let (old, new) = (old_named.get(name).copied(), new_named.get(name).copied());
                    walk(&path.join(Step::Item([key].into())), old, new, found);
                }
            }
            _ => (0..old.len().max(new.len()))
                .for_each(|at| walk(&path.join(Step::Index(at)), old.get(at), new.get(at), found)),
        },
        _ => found.push((path.clone(), Change::Changed)),
    }
}

/// None unless every item has a name of its own.
fn by_name(items: &[Value]) -> Option<HashMap<&str, &Value>> {
    let named: HashMap<_, _> = items.iter().filter_map(|item| Some((item["name"].filled()?, item))).collect();
    (named.len() == items.len()).then_some(named)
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
