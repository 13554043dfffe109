use crate::value::Value;

/// Whether a LabelSelector selects these labels. An empty or absent one selects all.
pub fn selects(selector: &Value, labels: &Value) -> bool {
    let holds = |expression: &Value| {
        let label = labels.get(expression["key"].str());
        let listed = label.is_some_and(|label| expression["values"].items().contains(label));
        match expression["operator"].str() {
            "In" => listed,
            "NotIn" => !listed,
            "Exists" => label.is_some(),
            _ => label.is_none(),
        }
    };
    selector["matchLabels"].entries().all(|(key, value)| labels[key] == *value)
        && selector["matchExpressions"].items().iter().all(holds)
}
