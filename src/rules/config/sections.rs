//! The keys of a configuration. The reader checks a file against them, and the JSON Schema is written from them.

pub struct Key {
    pub name: &'static str,
    pub is_required: bool,
    pub meaning: &'static str,
}

const fn optional(name: &'static str, meaning: &'static str) -> Key {
    Key { name, is_required: false, meaning }
}

const fn required(name: &'static str, meaning: &'static str) -> Key {
    Key { name, is_required: true, meaning }
}

pub const TOP: &[Key] = &[
    optional("ignore", "Findings that the team accepts"),
    optional("knownIssues", "Faults of the team's own charts"),
    optional("mask", "Further secrets"),
];

pub const IGNORE: &[Key] = &[
    optional("rule", "A rule's id; * is a wildcard"),
    optional("release", "NAME or NAMESPACE/NAME; * is a wildcard"),
    optional("object", "KIND or KIND/NAME; * is a wildcard"),
    optional("path", "A field, with all that is below it; * is a wildcard"),
    optional("manager", "The field manager that made the change; * is a wildcard"),
    optional("knownIssue", "A known issue's id; * is a wildcard"),
    required("reason", "Why the finding is accepted"),
    optional("until", "The last day on which this holds, by the dump's clock in UTC"),
];

pub const KNOWN_ISSUE: &[Key] = &[
    required("id", "A name that no other known issue has"),
    required("when", "A CEL expression over chart, values, release, kubernetes and objects"),
    optional("severity", "error, warning or info; warning if it is left out"),
    required("summary", "What is wrong, in one sentence"),
    optional("advice", "What to do"),
    optional("link", "Where to read more"),
];

pub const MASK: &[Key] = &[optional("keys", "Names of keys whose values are secret")];

#[cfg(test)]
pub fn schema() -> serde_json::Value {
    use serde_json::{Value, json};

    fn section(keys: &[Key]) -> Value {
        let property = |key: &Key| {
            let list_of = |items: Value| json!({"type": ["array", "null"], "items": items});
            let mut property = match key.name {
                "ignore" => list_of(section(IGNORE)),
                "knownIssues" => list_of(section(KNOWN_ISSUE)),
                "mask" => section(MASK),
                "keys" => list_of(json!({"type": "string"})),
                "id" | "knownIssue" => json!({"type": ["string", "integer"]}),
                "severity" => json!({"enum": ["error", "warning", "info"]}),
                "rule" => {
                    let ids: Vec<_> = crate::rules::RULES.iter().map(|rule| rule.id).collect();
                    json!({"anyOf": [{"enum": ids}, {"type": "string", "pattern": "\\*"}]})
                }
                "until" => json!({"type": "string", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}"}),
                _ => json!({"type": "string", "minLength": 1}),
            };
            property["description"] = key.meaning.into();
            (key.name.to_string(), property)
        };
        let properties: serde_json::Map<_, _> = keys.iter().map(property).collect();
        let required: Vec<_> = keys.iter().filter(|key| key.is_required).map(|key| key.name).collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }

    let mut schema = section(TOP);
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["title"] = "helm-forensics configuration".into();
    schema
}
