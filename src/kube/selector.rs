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

/// The LabelSelector for a query as `-l` takes it, such as `tier=front,env notin (a,b),!old`.
pub fn parse(query: &str) -> Option<Value> {
    let mut depth = 0;
    let ends_term = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    };
    let terms = query.split(ends_term).map(str::trim).filter(|term| !term.is_empty());
    Some(Value::map([("matchExpressions", Value::List(terms.map(expression).collect::<Option<_>>()?))]))
}

fn expression(term: &str) -> Option<Value> {
    let (key, operator, values) = if let Some((key, value)) = term.split_once("!=") {
        (key, "NotIn", vec![value])
    } else if let Some((key, value)) = term.split_once("==").or(term.split_once('=')) {
        (key, "In", vec![value])
    } else if let Some((head, listed)) = term.strip_suffix(')').and_then(|term| term.split_once('(')) {
        let (key, word) = head.trim().rsplit_once(' ')?;
        let operator = ["In", "NotIn"].into_iter().find(|operator| operator.to_lowercase() == word)?;
        (key, operator, listed.split(',').collect())
    } else {
        term.strip_prefix('!').map_or((term, "Exists", Vec::new()), |key| (key, "DoesNotExist", Vec::new()))
    };
    let is_word = |text: &str| text.trim().chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    if key.trim().is_empty() || !is_word(key) || !values.iter().all(|value| is_word(value)) {
        return None;
    }
    let values = Value::List(values.into_iter().map(|value| value.trim().into()).collect());
    Some(Value::map([("key", key.trim().into()), ("operator", operator.into()), ("values", values)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_selects_as_kubectls_does() {
        let labels = crate::value::doc("{tier: front, env: prod}");
        let holds = |query: &str| parse(query).map(|selector| selects(&selector, &labels));
        for query in ["tier=front", "tier == front,env in (dev, prod)", "old!=x,!old,env", "env notin (dev)", ""] {
            assert_eq!(holds(query), Some(true), "{query}");
        }
        for query in ["tier=back", "tier=front,env!=prod", "!env", "old"] {
            assert_eq!(holds(query), Some(false), "{query}");
        }
        assert_eq!(["=a", "a b", "a within (b)", "a in (b"].map(holds), [None; 4]);
    }
}
