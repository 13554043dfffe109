//! What a CustomResourceDefinition freezes, and what one lacks that another has.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::value::{Path, Step, Value};

/// `self == oldSelf`, or the same of one field, on either side.
static UNCHANGED: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^(self|oldSelf)((?:\.\w+)*)==(self|oldSelf)((?:\.\w+)*)$").ok());

/// The entry of `spec.versions` with this name, and its position.
pub fn version<'a>(definition: &'a Value, name: &str) -> Option<(usize, &'a Value)> {
    definition.dig("spec.versions").items().iter().enumerate().find(|(_, entry)| entry["name"].str() == name)
}

/// The API version to use for the kind that a definition serves: the one that it stores, if it serves that.
pub fn served_api(definition: &Value) -> Option<String> {
    let served = definition.dig("spec.versions").items().iter().filter(|entry| entry["served"].is_true());
    let best = served.min_by_key(|entry| !entry["storage"].is_true())?;
    Some(format!("{}/{}", definition.dig("spec.group").filled()?, best["name"].filled()?))
}

/// The fields whose change the definition's rules refuse.
pub fn frozen(definition: &Value, version_name: &str, before: &Value, after: &Value) -> Vec<Path> {
    let mut found = Vec::new();
    if let Some((_, entry)) = version(definition, version_name) {
        find_frozen(entry.dig("schema.openAPIV3Schema"), &Path::default(), before, after, &mut found);
    }
    found
}

fn find_frozen(schema: &Value, path: &Path, before: &Value, after: &Value, found: &mut Vec<Path>) {
    // A rule with `oldSelf` runs only where there is both an old and a new value.
    if before == after || before.is_null() || after.is_null() || before.is_masked() || !schema.is_map() {
        return;
    }
    let rules = schema["x-kubernetes-validations"].items().iter().map(|validation| validation["rule"].str());
    for field in rules.flat_map(|rule| rule.split("&&").filter(|_| !rule.contains(['|', '?']))).filter_map(kept_by) {
        let (old, new) = (field.find(before), field.find(after));
        let whole = Path([path.0.clone(), field.0.clone()].concat());
        if old != new && !old.is_some_and(|old| old.any(&Value::is_masked)) && !found.contains(&whole) {
            found.push(whole);
        }
    }
    for (name, old) in before.entries() {
        let inner = schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
        find_frozen(inner, &path.field(name), old, &after[name], found);
    }
    let keys = schema["x-kubernetes-list-map-keys"].items();
    if keys.is_empty() {
        return;
    }
    let key_of = |item: &Value| keys.iter().map(|key| item[key.str()].to_json()).collect::<Vec<_>>();
    let new_items: HashMap<_, _> = after.items().iter().rev().map(|item| (key_of(item), item)).collect();
    for (at, old) in before.items().iter().enumerate() {
        if let Some(new) = new_items.get(&key_of(old)) {
            find_frozen(&schema["items"], &path.join(Step::Index(at)), old, new, found);
        }
    }
}

/// The field that a CEL expression keeps as it is; the root for the value itself.
fn kept_by(expression: &str) -> Option<Path> {
    let bare: String = expression.chars().filter(|c| !c.is_whitespace() && !"()".contains(*c)).collect();
    let parts = UNCHANGED.as_ref()?.captures(&bare)?;
    (parts[1] != parts[3] && parts[2] == parts[4]).then(|| Path::dotted(&parts[2]))
}

/// Whether the server drops this field from a custom resource, because the definition does not declare it.
pub fn prunes(definition: &Value, version_name: &str, path: &Path) -> bool {
    let Some((_, entry)) = version(definition, version_name).filter(|_| !path.is_under("metadata")) else {
        return false;
    };
    let mut schema = entry.dig("schema.openAPIV3Schema");
    for step in &path.0 {
        if !schema.is_map() || schema["properties"].is_masked() {
            return false;
        }
        schema = match step {
            Step::Field(name) => match schema["properties"].get(name) {
                Some(declared) => declared,
                None if schema["additionalProperties"].is_map() => &schema["additionalProperties"],
                None => return !keeps_unknown(schema) && !definition.dig("spec.preserveUnknownFields").is_true(),
            },
            _ => &schema["items"],
        };
    }
    false
}

fn keeps_unknown(schema: &Value) -> bool {
    !schema["x-kubernetes-preserve-unknown-fields"].is_zero() || !schema["additionalProperties"].is_null()
}

/// A field that one definition declares and another does not.
#[derive(Debug)]
pub struct MissingField {
    /// In the custom resource, without steps into lists.
    pub field: Path,
    /// Where its schema belongs in the definition that lacks it.
    pub at: Path,
    pub schema: Value,
}

/// The outermost fields that `newer` declares and `live` would prune, in the versions that both have.
pub fn missing_fields(newer: &Value, live: &Value) -> Vec<MissingField> {
    let mut found = Vec::new();
    for entry in newer.dig("spec.versions").items() {
        let name = entry["name"].str();
        let Some((position, own)) = version(live, name) else { continue };
        let at = Path::dotted("spec.versions").join(Step::Index(position)).field("schema").field("openAPIV3Schema");
        let mut pending =
            vec![(Path::default(), at, entry.dig("schema.openAPIV3Schema"), own.dig("schema.openAPIV3Schema"))];
        while let Some((field, at, newer, live)) = pending.pop() {
            if !live.is_map() || live["properties"].is_masked() {
                continue;
            }
            for part in ["items", "additionalProperties"] {
                pending.push((field.clone(), at.field(part), &newer[part], &live[part]));
            }

            for (key, schema) in newer["properties"].entries() {
                let (field, at) = (field.field(key), at.field("properties").field(key));
                match live["properties"].get(key) {
                    Some(own) => pending.push((field, at, schema, own)),
                    None if keeps_unknown(live)
                        || (field.0.len() == 1 && matches!(key, "apiVersion" | "kind" | "metadata")) => {}
                    None => found.push(MissingField { field, at, schema: schema.clone() }),
                }
            }
        }
    }
    found.sort_by(|a, b| a.at.cmp(&b.at));
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::doc;

    fn definition(spec: &str) -> Value {
        doc(&format!(
            "spec: {{versions: [{{name: v1, schema: {{openAPIV3Schema: {{properties: {{spec: {spec}}}}}}}}}]}}"
        ))
    }

    #[test]
    fn a_rule_freezes_its_own_value_or_a_field_once_that_is_set() {
        let rules = definition(
            "{x-kubernetes-validations: [{rule: 'oldSelf.zone == self.zone'}, {rule: 'self.size == oldSelf.size || self.open'}], \
             properties: {region: {x-kubernetes-validations: [{rule: self == oldSelf}]}}}",
        );
        let refused = |before: &str| frozen(&rules, "v1", &doc(before), &doc("spec: {region: b, zone: b, size: 2}"));
        assert_eq!(refused("spec: {region: a, zone: a, size: 1}"), ["spec.zone", "spec.region"].map(Path::dotted));
        assert_eq!(refused("spec: {zone: b}"), []);
    }

    #[test]
    fn only_a_field_that_would_be_pruned_is_missing() {
        let newer = definition("{properties: {size: {}, colour: {}}}");
        let missing =
            |live: &str| missing_fields(&newer, &definition(live)).into_iter().map(|one| one.field).collect::<Vec<_>>();
        assert_eq!(missing("{properties: {size: {}, old: {}}}"), [Path::dotted("spec.colour")]);
        assert_eq!(missing("{x-kubernetes-preserve-unknown-fields: true}"), []);
    }
}
