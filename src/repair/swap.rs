//! A patch as whole fields with literal values, in which form one command can carry both it and its guards.

use super::guard::Screened;
use super::patch::{Change, Operand, Patch, at_stake};
use crate::kube::{Fill, Shape};
use crate::value::{Path, Step, Value};

/// A field before and after, by position, with the keys of the list items on the way to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Swap {
    pub path: Path,
    pub keys: Vec<(Path, Value)>,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

/// None unless each edit, and its undo, can be written with literal values.
pub fn swaps(patch: &Patch, before: &Screened, after: &Value) -> Option<Vec<Swap>> {
    let shape = Shape::of(&patch.target.id.kind);
    let mut paths: Vec<Path> = Vec::new();
    for edit in &patch.edits {
        // The undo tests for what was written, so the server must store it as it was sent.
        let is_stored_as_sent = match &edit.change {
            Change::Put(Operand::Literal(value), _) => {
                !value.is_map() && !value.is_list() && !edit.path.fields().any(|name| name == "resources")
            }
            Change::Drop => *shape.at(&edit.path).fill() == Fill::Nobody,
            // It spans a script's checks and its write, which one command does at once.
            Change::Hold if !patch.expected.iter().any(|(path, _)| *path == edit.path) => continue,
            Change::Hold => true,
            Change::Put(..) => false,
        };
        if !is_stored_as_sent || edit.path.is_under("metadata.managedFields") {
            return None;
        }
        let path = widened(shape, at_stake(&edit.path), &before.value, after);
        if !paths.iter().any(|known| path.starts_with(known)) {
            paths.retain(|known| !known.starts_with(&path));
            paths.push(path);
        }
    }
    paths.iter().map(|path| swap(shape, path, before, after)).collect()
}

/// The nearest field that is in a map both before and after, so that no position shifts.
fn widened(shape: Shape, mut path: Path, before: &Value, after: &Value) -> Path {
    while path.0.len() > 1 {
        let above = path.prefix(path.0.len() - 1);
        let stays = above.find(before).is_some_and(Value::is_map) && stored(shape, &above, after).is_some();
        if stays {
            break;
        }
        path = above;
    }
    path
}

fn swap(shape: Shape, path: &Path, object: &Screened, after: &Value) -> Option<Swap> {
    let live = &object.value;
    let before = if path.find(live).is_some() { Some(object.literal(path)?.clone()) } else { None };
    let mut keys = Vec::new();
    for (at, step) in path.0.iter().enumerate() {
        let (Step::Item(own), item) = (step, path.prefix(at + 1)) else { continue };
        for key in own {
            keys.push((item.by_position(live).field(&key.name), item.field(&key.name).find(live)?.clone()));
        }
    }
    let (last, above) = path.0.split_last()?;
    let by_position = Path(above.to_vec()).by_position(live).join(last.clone());
    Some(Swap { path: by_position, keys, before, after: stored(shape, path, after).cloned() })
}

/// The server drops a list or a free map that has become empty.
fn stored<'v>(shape: Shape, path: &Path, root: &'v Value) -> Option<&'v Value> {
    let is_dropped = |value: &Value| match value {
        Value::List(items) => items.is_empty(),
        _ => shape.at(path).is_free_map() && value.entries().next().is_none(),
    };
    path.find(root).filter(|value| !is_dropped(value))
}
