//! The differences that a HelmRelease declares to be intended.

use regex::Regex;

use crate::kube::selector;
use crate::release::Ignored;
use crate::value::Value;

const OPT_OUT: &str = "helm.toolkit.fluxcd.io/driftDetection=disabled";

pub fn rules(release: &Value) -> Vec<Ignored> {
    let mut rules: Vec<_> = release.dig("spec.driftDetection.ignore").items().iter().filter_map(rule).collect();
    let whole = || Ignored { pointers: vec![String::new()], ..Ignored::default() };
    rules.extend(selector::parse(OPT_OUT).map(|labels| Ignored { labels, ..whole() }));
    rules.extend(selector::parse(OPT_OUT).map(|annotations| Ignored { annotations, ..whole() }));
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
        labels: selector::parse(target["labelSelector"].str())?,
        annotations: selector::parse(target["annotationSelector"].str())?,
        pointers: stated["paths"].items().iter().filter_map(Value::as_str).map(String::from).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kube::selector::selects;
    use crate::value::doc;

    #[test]
    fn selectors_are_read_as_kubectl_reads_them() {
        let labels = doc("{tier: web, env: prod}");
        let selector = |text: &str| rule(&doc(&format!("{{target: {{labelSelector: '{text}'}}}}"))).unwrap().labels;
        for text in ["", "tier=web", "tier==web, env in (dev, prod)", "tier,!canary", "env notin (dev),a!=b"] {
            assert!(selects(&selector(text), &labels), "{text}");
        }
        for text in ["tier=db", "tier=web,env in (dev,test)", "!tier", "canary", "env!=prod"] {
            assert!(!selects(&selector(text), &labels), "{text}");
        }
    }
}
