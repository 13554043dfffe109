//! A short patch as one kubectl command, which carries its own guards as JSON Patch tests.

use super::words::quote;
use crate::repair::Action;
use crate::repair::action::Undo;
use crate::repair::patch::Patch;
use crate::repair::swap::Swap;
use crate::value::text::visible;
use crate::value::{Path, Value};

/// The longest patch that is still readable as one line.
const LONGEST_BYTES: usize = 700;

/// The command and its undo, if the action needs no other check.
pub fn commands(action: &Action) -> Option<(String, String)> {
    let (patch, Undo::Unpatch(undo_manager)) = (action.patch()?, action.undo()) else { return None };
    let swaps = patch.swaps.as_ref()?;
    if patch.target.uid.is_empty() || matches!(action, Action::Relabel(_, Some(_))) {
        return None;
    }
    let forward = operations(patch, swaps.iter().map(|swap| (swap, &swap.before, &swap.after)));
    let changed = swaps.iter().filter(|swap| swap.before != swap.after);
    let back = operations(patch, changed.map(|swap| (swap, &swap.after, &swap.before)));
    if forward.to_json().len() > LONGEST_BYTES {
        return None;
    }
    let command = |manager, operations| format!("kubectl {}", arguments(patch, "json", manager, operations));
    Some((command(&patch.manager, &forward), command(undo_manager, &back)))
}

/// The arguments of the kubectl command that ends a pause. It may be pasted days later, and the uid keeps it from a
/// namesake on another cluster.
pub fn resume_command(pause: &Patch, merge_patch: &Value) -> String {
    let mut merge_patch = merge_patch.clone();
    if !pause.target.uid.is_empty() {
        *merge_patch.slot("metadata").slot("uid") = pause.target.uid.as_str().into();
    }
    arguments(pause, "merge", &pause.manager, &merge_patch)
}

fn arguments(patch: &Patch, form: &str, manager: &str, content: &Value) -> String {
    let (target, content) = (&patch.target, quote(&visible(&content.to_json())));
    let scope =
        if target.id.namespace.is_empty() { String::new() } else { format!("-n {} ", quote(&target.id.namespace)) };
    let manager = target.kubectl.field_manager(manager);
    format!("{scope}patch {} --type={form}{manager} -p {content}", quote(&target.reference()))
}

/// Each swap comes with the value to test for, and the one to write.
fn operations<'s>(
    patch: &Patch,
    swaps: impl Iterator<Item = (&'s Swap, &'s Option<Value>, &'s Option<Value>)>,
) -> Value {
    let mut operations = vec![operation("test", &Path::dotted("metadata.uid"), Some(patch.target.uid.as_str().into()))];
    for (swap, from, to) in swaps {
        for (path, key) in &swap.keys {
            let test = operation("test", path, Some(key.clone()));
            if !operations.contains(&test) {
                operations.push(test);
            }
        }

        // To the API server, a field that is absent equals null.
        operations.push(operation("test", &swap.path, Some(from.clone().unwrap_or_default())));
        if from != to {
            operations.push(operation(if to.is_some() { "add" } else { "remove" }, &swap.path, to.clone()));
        }
    }
    Value::List(operations.into())
}

fn operation(op: &str, path: &Path, value: Option<Value>) -> Value {
    let mut operation = Value::map([("op", op.into()), ("path", path.pointer().into())]);
    if let Some(value) = value {
        *operation.slot("value") = value;
    }
    operation
}
