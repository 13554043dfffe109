//! The values that a source gives to its chart.

use crate::release::coalesce;
use crate::value::{Select, TreeLimits, Value, masks};

/// An index costs memory for every item before it.
const MOST_ITEMS: usize = 1024;

/// None where part of them is masked or cannot be read. Value files are in the repository, and so not among them.
pub fn of(source: &Value, limits: TreeLimits) -> Option<Value> {
    let helm = &source["helm"];
    if source.is_masked()
        || ["", "parameters", "values", "valuesObject"].iter().any(|part| part_of(helm, part).is_masked())
    {
        return None;
    }
    // The object replaces the text; they are not merged.
    let inline = match (&helm["valuesObject"], helm["values"].filled()) {
        (Value::Null, Some(text)) => masks::parse(text, &Select::All, limits).ok()?,
        (object, _) => object.clone(),
    };
    let mut values = coalesce(&Value::map([]), &inline);
    for parameter in helm["parameters"].items() {
        let name = parameter["name"].filled().filter(|name| name.matches(['.', '[']).count() < limits.depth)?;
        *slot(&mut values, name)? = typed(parameter);
    }
    Some(values)
}

fn part_of<'v>(helm: &'v Value, part: &str) -> &'v Value {
    if part.is_empty() { helm } else { &helm[part] }
}

/// As `--set` reads it, or `--set-string`.
fn typed(parameter: &Value) -> Value {
    let value = &parameter["value"];
    match value.str() {
        _ if value.is_null() => "".into(),
        _ if parameter["forceString"].is_true() => value.clone(),
        "true" => Value::Bool(true),
        "false" => Value::Bool(false),
        "null" => Value::Null,
        text => text
            .parse()
            .ok()
            .filter(|number: &i64| number.to_string() == text)
            .map_or_else(|| value.clone(), Value::Int),
    }
}

/// The place of a name such as `ingress.hosts[0].name`, in which `\.` is a dot within a key.
fn slot<'v>(values: &'v mut Value, name: &str) -> Option<&'v mut Value> {
    let mut here = values;
    for part in name.replace("\\.", "\0").split('.') {
        let mut pieces = part.split('[');
        here = here.slot(&pieces.next()?.replace('\0', "."));
        for index in pieces {
            let index = index.strip_suffix(']')?.parse::<usize>().ok().filter(|index| *index < MOST_ITEMS)?;
            if !here.is_list() {
                *here = Value::list([]);
            }
            let Value::List(items) = here else { return None };
            let length = items.len().max(index + 1);
            items.resize(length, Value::Null);
            here = &mut items[index];
        }
    }
    Some(here)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::doc;

    fn values(helm: &str) -> Option<Value> {
        of(&doc(&format!("{{helm: {helm}}}")), TreeLimits::default())
    }

    #[test]
    fn parameters_win_and_the_object_replaces_the_text() {
        let parameters = r"[{name: a.b, value: '2'}, {name: 'h[1].x\.y', value: '007'}, {name: s, value: 'true', forceString: true}]";
        assert_eq!(
            values(&format!("{{values: 'gone: 1', valuesObject: {{a: {{b: 1, c: 1}}}}, parameters: {parameters}}}")),
            Some(doc("{a: {b: 2, c: 1}, h: [null, {x.y: '007'}], s: 'true'}"))
        );
        assert_eq!(values("{values: 'kept: 1'}"), Some(doc("{kept: 1}")));
        assert_eq!(values("{values: 'a: [1'}"), None);
    }
}
