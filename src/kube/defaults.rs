//! Taking out of an object what the API server filled in, so that a diff shows only what someone chose.

use super::{Fill, Shape, convert};
use crate::value::Value;

/// Removes from an object each default for which `other`, the diff's other side, has no value.
pub fn leave_out(shape: Shape, object: &mut Value, other: &Value) {
    for (name, value) in object.children_mut() {
        let name = name.unwrap_or_default();
        leave_out_within(shape.field(name), value, &other[name]);
    }
}

fn leave_out_within(shape: Shape, own: &mut Value, other: &Value) {
    if let Value::List(items) = own {
        let keys = shape.keys();
        for (at, item) in items.iter_mut().enumerate() {
            let at = if keys.is_empty() { Some(at) } else { shape.step_to(item, &keys).position(other) };
            leave_out_within(shape.item(), item, at.and_then(|at| other.items().get(at)).unwrap_or(&Value::Null));
        }
        return;
    }
    let is_noise = |(name, _): &(&str, &Value)| other.get(name).is_none() && is_filled_in(shape, own, name);
    let noise: Vec<String> = own.entries().filter(is_noise).map(|(name, _)| name.into()).collect();
    noise.iter().for_each(|name| drop(own.remove(name)));
    leave_out(shape, own, other);
}

fn is_filled_in(shape: Shape, holder: &Value, name: &str) -> bool {
    let (field, value) = (shape.field(name), &holder[name]);
    match field.fill() {
        // Of those that are never compared, these are the ones that no person writes.
        Fill::Ignored => matches!(name, "apiVersion" | "kind" | "creationTimestamp"),
        Fill::Derived => convert::derive(name, holder).as_ref() == Some(value),
        _ => field.is_default(value) || (name == "status" && shape.is_builtin() && field.is_unknown()),
    }
}
