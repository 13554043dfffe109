//! Whether a value may be behind a field. Templates are never run, so all there is to go by is text and names.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use crate::kube::ObjectId;
use crate::value::encoding::text_from_base64;
use crate::value::{Path, Step, Value};

/// Finds the values that may be in a field, so that not every value is tried on every field. Like `FieldIndex`, it
/// may find too many, but misses none that `occurrences` would find.
pub struct ValueIndex(HashMap<String, Vec<usize>>);

/// Finds the fields that a value may be in.
pub struct FieldIndex(HashMap<String, Vec<usize>>);

impl ValueIndex {
    /// Each text is filed under the rarest of its words.
    pub fn new(texts: &[(usize, Cow<str>)]) -> Self {
        let mut counts = HashMap::<_, usize>::new();
        for word in texts.iter().flat_map(|(_, text)| all_words(text)) {
            *counts.entry(word).or_default() += 1;
        }
        let mut index = HashMap::<_, Vec<_>>::new();
        for (position, text) in texts {
            let rarest = all_words(text).into_iter().min_by_key(|word| (word.is_empty(), counts[word]));
            index.entry(rarest.unwrap_or_default().into()).or_default().push(*position);
        }
        Self(index)
    }

    /// Their positions, in ascending order.
    pub fn values_in(&self, field: &str) -> BTreeSet<usize> {
        all_words(field).into_iter().filter_map(|word| self.0.get(word)).flatten().copied().collect()
    }
}

impl FieldIndex {
    pub fn new<'t>(texts: impl Iterator<Item = &'t str>) -> Self {
        let mut index = HashMap::<_, Vec<_>>::new();
        for (position, text) in texts.enumerate() {
            for word in all_words(text) {
                index.entry(word.into()).or_default().push(position);
            }
        }
        Self(index)
    }

    /// Their positions, in ascending order.
    pub fn fields_with(&self, value: &str) -> &[usize] {
        let with_word = |word| self.0.get(word).map_or(&[][..], Vec::as_slice);
        all_words(value).into_iter().map(with_word).min_by_key(|fields| fields.len()).unwrap_or_default()
    }
}

/// With the empty word, which stands for values that have no other.
fn all_words(text: &str) -> BTreeSet<&str> {
    text.split(|c: char| !c.is_alphanumeric()).chain([""]).collect()
}

/// As a template wrote it, before any base64.
pub fn field_text(id: &ObjectId, path: &Path, value: Option<&Value>) -> String {
    let text = value.filter(|value| !value.is_masked()).map(Value::text).unwrap_or_default();
    let is_encoded = id.kind.is("Secret") && path.is_under("data");
    is_encoded.then(|| text_from_base64(&text)).flatten().unwrap_or_else(|| text.into_owned())
}

/// Where a value stands in a text, other than as part of a longer word or number.
pub fn occurrences(text: &str, value: &str) -> Vec<usize> {
    fn goes_on(mut beyond: impl Iterator<Item = char>, is_number: bool) -> bool {
        match beyond.next() {
            Some('.') if is_number => beyond.next().is_some_and(|c| c.is_ascii_digit()),
            next => next.is_some_and(char::is_alphanumeric),
        }
    }
    let starts = text.match_indices(value).map(|(at, _)| at).filter(|_| !value.is_empty());
    let is_whole = |at: &usize| {
        !goes_on(text[..*at].chars().rev(), value.starts_with(|c: char| c.is_ascii_digit()))
            && !goes_on(text[at + value.len()..].chars(), value.ends_with(|c: char| c.is_ascii_digit()))
    };
    starts.filter(is_whole).collect()
}

/// The end of a path, which says what the field is.
pub fn name_of(field: &Path) -> String {
    let words = field.0[field.0.len().saturating_sub(3)..].iter().flat_map(|step| match step {
        Step::Field(name) => vec![name.as_str()],
        Step::Item(keys) => keys.iter().map(|key| key.value.as_str()).collect(),
        Step::Index(_) => Vec::new(),
    });
    words.collect::<Vec<_>>().join(" ")
}

/// Whether half of the first name's words or more are in the second.
pub fn is_called_like(name: &str, other: &str) -> bool {
    shared_words(name, other) >= words(name).len().div_ceil(2).max(1)
}

/// Whether a text is unlikely to be in a field by chance, as a short one or a plain word may be.
pub fn is_distinctive(text: &str) -> bool {
    text.len() >= 8 && !text.chars().all(|c| c.is_ascii_lowercase())
}

/// How many words of the first name are in the second, whole or by their start: `max` is in `maxReplicas`.
pub fn shared_words(name: &str, other: &str) -> usize {
    let others = words(other);
    let is_like = |a: &String, b: &String| {
        let common = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
        a == b || common >= a.len().min(b.len()).clamp(3, 7)
    };
    words(name).iter().filter(|word| others.iter().any(|other| is_like(word, other))).count()
}

fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut previous, mut letters) = (String::new(), ' ', name.chars().peekable());
    while let Some(c) = letters.next() {
        let ends_acronym = previous.is_uppercase() && letters.peek().is_some_and(|next| next.is_lowercase());
        if c.is_uppercase() && (previous.is_lowercase() || ends_acronym) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    spaced
        .split_whitespace()
        .map(|word| word.strip_suffix('s').unwrap_or(word).into())
        .filter(|word: &String| word.len() > 1)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_not_found_inside_a_longer_word_or_number() {
        assert_eq!(occurrences("pool: 5, max: 50, v1.5, 5.2, x5, 5.", "5"), [6, 33]);
    }

    #[test]
    fn names_are_alike_if_half_of_the_words_are() {
        assert!(is_called_like("targetCPUUtilizationPercentage", "target averageUtilization"));
        assert!(is_called_like("replicaCount", "spec replicas"));
        assert!(!is_called_like("shareProcessNamespace", "metadata name"));
    }

    #[test]
    fn an_index_misses_no_value_that_is_in_a_field() {
        let field = "url=http://db-1.example:5432/?a=b";
        let values = ["db-1.example", "5432", "/?a", "://db-1", "?", "543", "other"];
        let texts: Vec<_> = values.into_iter().map(Cow::from).enumerate().collect();
        assert_eq!(ValueIndex::new(&texts).values_in(field), [0, 1, 2, 3, 4].into());
        let of_fields = FieldIndex::new([field].into_iter());
        assert_eq!(values.map(|value| of_fields.fields_with(value).len()), [1, 1, 1, 1, 1, 0, 0]);
    }
}
