//! What a patch makes of an object. An audit event does not give a patch's type, so its form must tell.

use super::Shape;
use crate::value::{NULL, Path, Step, Value};

/// None for a JSON Patch that does not fit the object.
pub fn apply(shape: Shape, object: &Value, patch: &Value) -> Option<Value> {
    if !patch.is_list() {
        return Some(merge(shape, object, patch));
    }
    let mut patched = object.clone();
    for operation in patch.items() {
        operate(&mut patched, operation)?;
    }
    Some(patched)
}

/// A strategic merge, which for a custom resource is a plain one.
fn merge(shape: Shape, old: &Value, patch: &Value) -> Value {
    if let (Value::List(items), Some(key)) = (patch, shape.merge_key()) {
        return merge_items(shape.item(), key, old.items(), items);
    }
    if !patch.is_map() {
        return patch.clone();
    }
    let starts_anew = !old.is_map() || patch["$patch"].str() == "replace";
    let mut merged = if starts_anew { Value::map([]) } else { old.clone() };
    if let Some(kept) = patch.get("$retainKeys") {
        for (key, _) in old.entries().filter(|(key, _)| !kept.items().iter().any(|name| name.str() == *key)) {
            merged.remove(key);
        }
    }
    for (key, value) in patch.entries().filter(|(key, _)| !key.starts_with('$')) {
        if value.is_null() || value["$patch"].str() == "delete" {
            merged.remove(key);
        } else {
            *merged.slot(key) = merge(shape.field(key), &merged[key], value);
        }
    }
    merged
}

fn merge_items(shape: Shape, key: &str, old: &[Value], patch: &[Value]) -> Value {
    let starts_anew = patch.iter().any(|item| item["$patch"].str() == "replace" && item.get(key).is_none());
    let mut merged = if starts_anew { Vec::new() } else { old.to_vec() };
    for item in patch.iter().filter(|item| item.get(key).is_some()) {
        match merged.iter().position(|own| own[key] == item[key]) {
            _ if item["$patch"].str() == "delete" => merged.retain(|own| own[key] != item[key]),
            Some(at) => merged[at] = merge(shape, &merged[at], item),
            None => merged.push(merge(shape, &NULL, item)),
        }
    }
    Value::List(merged.into())
}

fn operate(object: &mut Value, operation: &Value) -> Option<()> {
    let (pointer, from) = (operation["path"].as_str()?, operation["from"].str());
    let value = match operation["op"].str() {
        "test" => return Some(()),
        "remove" => return take(object, pointer).map(drop),
        "add" => operation["value"].clone(),
        "replace" => {
            // The field may hold a default of the server's, which a manifest does not show.
            take(object, pointer);
            operation["value"].clone()
        }
        "move" => take(object, from)?,
        "copy" => path_of(object, from)?.find(object)?.clone(),
        _ => return None,
    };
    match holder_of(object, pointer)? {
        (Value::List(items), Step::Index(at)) if at <= items.len() => items.insert(at, value),
        (map @ Value::Map(_), Step::Field(name)) => *map.slot(&name) = value,
        _ => return None,
    }
    Some(())
}

fn take(object: &mut Value, pointer: &str) -> Option<Value> {
    match holder_of(object, pointer)? {
        (Value::List(items), Step::Index(at)) if at < items.len() => Some(items.remove(at)),
        (map, Step::Field(name)) => map.remove(&name),
        _ => None,
    }
}

fn holder_of<'a>(object: &'a mut Value, pointer: &str) -> Option<(&'a mut Value, Step)> {
    let mut path = path_of(object, pointer)?;
    let last = path.0.pop()?;
    Some((path.find_mut(object)?, last))
}

fn path_of(object: &Value, pointer: &str) -> Option<Path> {
    let (mut path, mut value) = (Path::default(), object);
    for part in pointer.strip_prefix('/')?.split('/') {
        let step = match value {
            Value::List(items) if part == "-" => Step::Index(items.len()),
            Value::List(_) => Step::Index(part.parse().ok()?),
            _ => Step::Field(part.replace("~1", "/").replace("~0", "~").into()),
        };
        value = step.follow(value).unwrap_or(&NULL);
        path.0.push(step);
    }
    Some(path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kube::Kind;
    use crate::value::doc;

    fn patched(patch: &str) -> Option<Value> {
        let pod = doc("{spec: {containers: [{name: a, image: one, args: [x]}, {name: b}], nodeName: n1}}");
        apply(Shape::of(&Kind::new("", "Pod")), &pod, &doc(patch)).map(|pod| pod["spec"].clone())
    }

    #[test]
    fn a_strategic_patch_pairs_items_by_key() {
        let patch =
            "{spec: {nodeName: null, containers: [{name: a, args: [z]}, {name: b, $patch: delete}, {name: c}]}}";
        assert_eq!(patched(patch), Some(doc("{containers: [{name: a, image: one, args: [z]}, {name: c}]}")));
    }

    #[test]
    fn a_json_patch_goes_by_position_or_does_not_fit() {
        let patch = "[{op: remove, path: /spec/containers/1}, {op: add, path: /spec/containers/0/args/-, value: z},
            {op: move, from: /spec/nodeName, path: /spec/a~1b}, {op: replace, path: /spec/containers/0/image, value: two}]";
        assert_eq!(patched(patch), Some(doc("{containers: [{name: a, image: two, args: [x, z]}], a/b: n1}")));
        assert_eq!(patched("[{op: replace, path: /spec/containers/5/image, value: two}]"), None);
    }
}
