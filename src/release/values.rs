//! The user's values laid over the chart's: Helm's `CoalesceValues`, whose handling of null has changed three times.

use super::Client;
use crate::value::Value;

/// When a user's null below the top level is removed, rather than kept as a value.
#[derive(Clone, Copy)]
enum NullRemoved {
    IfChartHasKey,
    Always,
    IfChartHasValue,
}

/// As Helm 3 did for most of its life.
pub fn coalesce(chart: &Value, user: &Value) -> Value {
    overlay(chart, user, NullRemoved::IfChartHasKey, NullRemoved::IfChartHasKey)
}

impl Client {
    /// What `helm get values --all` shows.
    pub fn computed_values(self, chart: &Value, user: &Value) -> Value {
        if self.assumed && self.major() < 4 {
            return coalesce(chart, user);
        }
        let below = if self.between([3, 20, 1], [4, 0, 0]) || self.at_least(4, 1, 3) {
            NullRemoved::IfChartHasValue
        } else if self.at_least(3, 19, 5) {
            NullRemoved::Always
        } else {
            NullRemoved::IfChartHasKey
        };
        let mut chart = chart.clone();
        if self.at_least(4, 2, 0) {
            // A null that the user has for a null of the chart's top level must still find it there.
            let shared = |(key, value): &(&str, &Value)| value.is_null() && user.get(key).is_some();
            let kept: Vec<String> = chart.entries().filter(shared).map(|(key, _)| key.into()).collect();
            drop_nulls(&mut chart);
            kept.iter().for_each(|key| *chart.slot(key) = Value::Null);
        }
        overlay(&chart, user, NullRemoved::IfChartHasKey, below)
    }
}

fn overlay(chart: &Value, user: &Value, here: NullRemoved, below: NullRemoved) -> Value {
    let mut merged = chart.clone();
    for (key, value) in user.entries() {
        let is_removed = match here {
            NullRemoved::IfChartHasKey => chart.get(key).is_some(),
            NullRemoved::Always => true,
            NullRemoved::IfChartHasValue => !chart[key].is_null(),
        };
        match (&chart[key], value) {
            (_, Value::Null) if is_removed => drop(merged.remove(key)),
            (inner @ Value::Map(_), Value::Map(_)) => *merged.slot(key) = overlay(inner, value, below, below),
            _ => *merged.slot(key) = value.clone(),
        }
    }
    merged
}

/// Lists are left as they are.
fn drop_nulls(values: &mut Value) {
    let Value::Map(map) = values else { return };
    *map = std::mem::take(map).into_iter().filter(|(_, value)| !value.is_null()).collect();
    values.children_mut().for_each(|(_, value)| drop_nulls(value));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::doc;

    #[test]
    fn each_helm_has_its_own_way_with_null() {
        let chart = doc("{a: null, both: null, b: {c: null, set: 1, unset: null}, list: [null]}");
        let user = doc("{both: null, own: null, b: {set: null, unset: null, own: null}}");
        let expected = [
            ("3.19.0", "{a: null, own: null, b: {c: null, own: null}, list: [null]}"),
            ("4.0.0", "{a: null, own: null, b: {c: null}, list: [null]}"),
            ("3.20.1", "{a: null, own: null, b: {c: null, own: null, unset: null}, list: [null]}"),
            ("4.2.0", "{own: null, b: {own: null, unset: null}, list: [null]}"),
        ];
        for (version, values) in expected {
            let client = Client { version: version.parse().unwrap(), assumed: false };
            assert_eq!(client.computed_values(&chart, &user), doc(values), "{version}");
        }
    }
}
