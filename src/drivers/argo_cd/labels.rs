//! What a chart's own labels say of the objects that Argo CD applied.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::dump::Object;
use crate::value::{Select, Value};

pub struct Labels {
    /// Name and version. Empty where no object has the label.
    pub chart: String,
    pub app_version: String,
}

pub fn of_object(object: &Object) -> Value {
    static LABELS: Select = Select::pick(&[("metadata", Select::pick(&[("labels", Select::All)]))]);
    object.read(&LABELS).dig("metadata.labels").clone()
}

pub fn chart_in(labels: &Value) -> Option<&str> {
    labels["helm.sh/chart"].filled().or(labels["chart"].filled().filter(|_| labels["heritage"].str() == "Helm"))
}

/// Subcharts label their objects too, so the chart called `name` goes before the commonest.
pub fn of(objects: &[&Arc<Object>], name: &str) -> Labels {
    let mut seen = BTreeMap::<String, (usize, String)>::new();
    for labels in objects.iter().map(|object| of_object(object)) {
        let Some(chart) = chart_in(&labels) else { continue };
        let (number, app_version) = seen.entry(chart.into()).or_default();
        *number += 1;
        if let Some(version) = labels["app.kubernetes.io/version"].filled() {
            *app_version = version.into();
        }
    }
    let is_named = |chart: &str| {
        let version = chart.strip_prefix(name).and_then(|rest| rest.strip_prefix('-'));
        version.is_some_and(|version| version.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()))
    };
    let best = seen.into_iter().max_by_key(|(chart, (number, _))| (is_named(chart), *number));
    let (chart, (_, app_version)) = best.unwrap_or_default();
    Labels { chart, app_version }
}
