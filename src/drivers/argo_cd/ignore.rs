//! `spec.ignoreDifferences`.

use std::sync::LazyLock;

use regex::Regex;

use super::Application;
use crate::kube::ObjectId;
use crate::release::{Exemption, Pattern};
use crate::value::Value;

pub fn exemptions(application: &Application) -> Vec<Exemption> {
    let mut exemptions = Vec::new();
    for rule in application.body.dig("spec.ignoreDifferences").items() {
        let texts =
            |field: &str| rule[field].items().iter().filter_map(Value::filled).map(String::from).collect::<Vec<_>>();
        for resource in application.resources.iter().filter(|resource| is_about(rule, &resource.id)) {
            exemptions.push(Exemption {
                object: resource.id.clone(),
                pointers: texts("jsonPointers"),
                patterns: texts("jqPathExpressions").iter().filter_map(|text| pattern(text)).collect(),
                managers: texts("managedFieldsManagers"),
            });
        }
    }
    exemptions
}

fn is_about(rule: &Value, id: &ObjectId) -> bool {
    let fits = |field: &str, own: &str| match rule[field].str().split_once('*') {
        Some((start, end)) => own.starts_with(start) && own.ends_with(end),
        None => rule[field].str() == own,
    };
    let is_left_open_or = |field: &str, own: &str| rule[field].is_zero() || rule[field].str() == own;
    fits("group", &id.kind.group)
        && fits("kind", &id.kind.name)
        && is_left_open_or("name", &id.name)
        && is_left_open_or("namespace", &id.namespace)
}

/// The usual jq paths: fields, `[]`, and `select(.field == "text")`. None for any other, which then excuses only
/// what Argo CD itself finds to be in sync.
fn pattern(expression: &str) -> Option<Pattern> {
    static STEP: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let steps = r#"^(?:\.?\[\]|[|?\s]|\.(?<plain>\w+)|\.?\["(?<index>[^"]*)"\]|\."(?<quoted>[^"]*)"|select\(\s*\.\w+\s*==\s*"(?<selected>[^"]*)"\s*\))"#;
        Regex::new(steps).ok()
    });
    let (mut pattern, mut rest) = (Pattern::default(), expression);
    while !rest.is_empty() {
        let step = STEP.as_ref()?.captures(rest)?;
        let text = |name: &str| step.name(name).map(|found| found.as_str().to_string());
        pattern.fields.extend(text("plain").or(text("index")).or(text("quoted")));
        pattern.selected.extend(text("selected"));
        rest = &rest[step[0].len()..];
    }
    (!pattern.fields.is_empty()).then_some(pattern)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_jq_paths_are_read_and_others_excuse_nothing() {
        let read = pattern(r#".spec.containers[]? | select(.name == "app") | .env["a.b"]"#).unwrap();
        assert_eq!((read.fields.join(" "), read.selected.join(" ")), ("spec containers env a.b".into(), "app".into()));
        assert_eq!(pattern(".spec | del(.x)"), None);
    }
}
