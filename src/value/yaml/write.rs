//! Writing YAML that a 1.1 reader takes back unchanged.

use super::scalar;
use crate::value::Value;
use crate::value::text::{is_unprintable, visible};

/// `serde_yaml` follows YAML 1.2 and would leave `on` or `1_000` bare. Such strings go through it as
/// numbered tokens, which are then replaced by the quoted text.
pub fn write(value: &Value) -> String {
    let mut token = String::from("quoted_");
    while value.any(&|inner| inner.text().contains(&token) || inner.entries().any(|(key, _)| key.contains(&token))) {
        token.push('_');
    }
    let mut quoted = Vec::new();
    let text = serde_yaml::to_string(&with_tokens(value, &token, &mut quoted)).unwrap_or_default();
    let mut parts = text.split(token.as_str());
    let mut written = parts.next().unwrap_or_default().to_string();
    for part in parts {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_digit());
        let original = part[..part.len() - rest.len()].parse().ok().and_then(|number: usize| quoted.get(number));
        written.extend([original.map_or("", String::as_str), rest]);
    }
    written
}

fn with_tokens(value: &Value, token: &str, quoted: &mut Vec<String>) -> serde_yaml::Value {
    use serde_yaml::Value as Yaml;
    match value {
        Value::Str(text) | Value::Masked(text) if needs_quotes(text) => {
            quoted.push(visible(&value.to_json()).into_owned());
            Yaml::String(format!("{token}{}", quoted.len() - 1))
        }
        Value::List(items) => Yaml::Sequence(items.iter().map(|item| with_tokens(item, token, quoted)).collect()),
        Value::Map(map) => Yaml::Mapping(
            map.iter()
                .map(|(key, value)| (with_tokens(&key.into(), token, quoted), with_tokens(value, token, quoted)))
                .collect(),
        ),
        scalar => serde_yaml::to_value(scalar).unwrap_or_default(),
    }
}

fn needs_quotes(text: &str) -> bool {
    // Other 1.1 readers take these for dates and base-60 numbers.
    let like_a_time = text.starts_with(|c: char| c.is_ascii_digit())
        && text.contains([':', '-'])
        && text.chars().all(|c| c.is_ascii_digit() || ":-+.TZ ".contains(c));
    // Only within double quotes can a direction mark be escaped.
    let has_marks = text.chars().any(|c| !c.is_ascii() && is_unprintable(c));
    like_a_time || has_marks || text == "<<" || text == "=" || scalar::typed(text).is_some()
}
