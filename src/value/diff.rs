//! Where two trees differ letter for letter. What the API server makes of a value is `release::drift`'s matter.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::{Key, Path, Step, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Changed,
    Added,
    Removed,
}

#[derive(Default)]
pub struct Diff {
    pub changes: Vec<(Path, Change)>,
    /// Where a mask on either side leaves it unknown.
    pub masked: Vec<Path>,
}

/// Gives the step to an item of the list at a path, or None to pair that list's items by position.
pub type StepTo<'a> = &'a dyn Fn(&Path, &Value) -> Option<Step>;

pub fn between(before: &Value, after: &Value, step_to: StepTo) -> Diff {
    let mut diff = Diff::default();
    diff.walk(&Path::default(), Some(before), Some(after), step_to);
    diff
}

/// With one change for each leaf of what was added or removed whole.
pub fn leaves_between(before: &Value, after: &Value, step_to: StepTo) -> Vec<(Path, Change)> {
    let mut found = Vec::new();
    for (path, change) in between(before, after, step_to).changes {
        let whole =
            path.find(if change == Change::Removed { before } else { after }).filter(|_| change != Change::Changed);
        found.extend(leaves(&path, whole.unwrap_or(&Value::Null), step_to).into_iter().map(|leaf| (leaf, change)));
    }
    found
}

/// The paths of the scalars, and of the empty maps and lists, within the value at `path`.
pub fn leaves(path: &Path, value: &Value, step_to: StepTo) -> Vec<Path> {
    let steps =
        steps_to(path, value.items(), step_to).unwrap_or_else(|| (0..value.items().len()).map(Step::Index).collect());
    let fields = value.entries().map(|(key, inner)| (Step::Field(key.into()), inner));
    let children = fields.chain(steps.into_iter().zip(value.items()));
    let found: Vec<_> = children.flat_map(|(step, inner)| leaves(&path.join(step), inner, step_to)).collect();
    if found.is_empty() { vec![path.clone()] } else { found }
}

/// Keys serve only if every item has one of its own.
fn steps_to(path: &Path, items: &[Value], step_to: StepTo) -> Option<Vec<Step>> {
    let steps: Vec<_> = items.iter().map(|item| step_to(path, item)).collect::<Option<_>>()?;
    (steps.iter().collect::<HashSet<_>>().len() == items.len()).then_some(steps)
}

/// For trees without a schema, in which a name is the usual key.
pub fn by_name(_: &Path, item: &Value) -> Option<Step> {
    Some(Step::Item(vec![Key { name: "name".into(), value: item["name"].filled()?.into(), implied: false }]))
}

impl Diff {
    fn walk(&mut self, path: &Path, before: Option<&Value>, after: Option<&Value>, step_to: StepTo) {
        let (before, after) = match (before, after) {
            _ if before == after => return,
            (Some(before), Some(after)) => (before, after),
            (None, _) => return self.changes.push((path.clone(), Change::Added)),
            (_, None) => return self.changes.push((path.clone(), Change::Removed)),
        };
        match (before, after) {
            (Value::Masked(_), _) | (_, Value::Masked(_)) => self.masked.push(path.clone()),
            (Value::Map(_) | Value::Null, Value::Map(_)) | (Value::Map(_), Value::Null) => {
                for (key, _) in before.entries().chain(after.entries().filter(|(key, _)| before.get(key).is_none())) {
                    self.walk(&path.field(key), before.get(key), after.get(key), step_to);
                }
            }
            (Value::List(old), Value::List(new)) => self.lists(path, old, new, step_to),
            _ => self.changes.push((path.clone(), Change::Changed)),
        }
    }

    fn lists(&mut self, path: &Path, old: &[Value], new: &[Value], step_to: StepTo) {
        let Some((old_steps, new_steps)) = steps_to(path, old, step_to).zip(steps_to(path, new, step_to)) else {
            for at in 0..old.len().max(new.len()) {
                self.walk(&path.join(Step::Index(at)), old.get(at), new.get(at), step_to);
            }
            return;
        };
        let old_items: HashMap<_, _> = old_steps.iter().zip(old).collect();
        let new_items: HashMap<_, _> = new_steps.iter().zip(new).collect();
        for step in old_steps.iter().chain(new_steps.iter().filter(|step| !old_items.contains_key(step))) {
            self.walk(&path.join(step.clone()), old_items.get(step).copied(), new_items.get(step).copied(), step_to);
        }
    }
}
