//! The differences that a HelmRelease declares to be intended.

use regex::Regex;

use crate::release::Ignored;
use crate::value::Value;

const OPT_OUT: &str = "helm.toolkit.fluxcd.io/driftDetection=disabled";

pub fn rules(release: &Value) -> Vec<Ignored> {
    let mut rules: Vec<_> = release.dig("spec.driftDetection.ignore").items().iter().filter_map(rule).collect();
    let whole = || Ignored { pointers: vec![String::new()], ..Ignored::default() };
    rules.push(Ignored { labels: selector(OPT_OUT), ..whole() });
    rules.push(Ignored { annotations: selector(OPT_OUT), ..whole() });
    rules
}

/// None for a rule that cannot be read, which then hides nothing.
fn rule(stated: &Value) -> Option<Ignored> {
    if stated.any(&Value::is_masked) {
        return None;
    }
    let target = &stated["target"];
    let pattern =
        |field: &str| target[field].filled().map(|text| Regex::new(&format!("^(?:{text})$"))).transpose().ok();
    Some(Ignored {
        group: pattern("group")?,
        version: pattern("version")?,
        kind: pattern("kind")?,
        namespace: pattern("namespace")?,
        name: pattern("name")?,
        labels: selector(target["labelSelector"].str()),
        annotations: selector(target["annotationSelector"].str()),
        pointers: stated["paths"].items().iter().filter_map(Value::as_str).map(String::from).collect(),
    })
}

/// A selector as kubectl's `-l` takes it, as a LabelSelector.
fn selector(text: &str) -> Value {
    let mut in_set = false;
    let terms = text.split(|c| {
        in_set = c == '(' || (in_set && c != ')');
        c == ',' && !in_set
    });
    let expressions = terms.map(str::trim).filter(|term| !term.is_empty()).map(expression);
    Value::map([("matchExpressions", Value::List(expressions.collect()))])
}

fn expression(term: &str) -> Value {
    let forms = [("!=", "NotIn"), ("==", "In"), ("=", "In"), (" notin", "NotIn"), (" in", "In")];
    let compared = forms.iter().find_map(|(sign, operator)| Some((term.split_once(sign)?, *operator)));
    let ((key, values), operator) = compared.unwrap_or_else(|| match term.strip_prefix('!') {
        Some(key) => ((key, ""), "DoesNotExist"),
        None => ((term, ""), "Exists"),
    });
    let values = values.trim_matches([' ', '(', ')']).split(',').map(|value| value.trim().into());
    Value::map([("key", key.trim().into()), ("operator", operator.into()), ("values", Value::List(values.collect()))])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kube::selector::selects;
    use crate::value::doc;

    #[test]
    fn selectors_are_read_as_kubectl_reads_them() {
        let labels = doc("{tier: web, env: prod}");
        for text in ["", "tier=web", "tier==web, env in (dev, prod)", "tier,!canary", "env notin (dev),a!=b"] {
            assert!(selects(&selector(text), &labels), "{text}");
        }
        for text in ["tier=db", "tier=web,env in (dev,test)", "!tier", "canary", "env!=prod"] {
            assert!(!selects(&selector(text), &labels), "{text}");
        }
    }
}
