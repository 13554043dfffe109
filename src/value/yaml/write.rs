//! Writing YAML that a 1.1 reader takes back unchanged.

use std::cell::RefCell;

use serde::{Serialize, Serializer};

use super::scalar;
use crate::value::Value;
use crate::value::encoding::{is_base64_byte, short_digest};
use crate::value::text::{is_unprintable, visible};

const LONG_WORD: usize = 200;

/// `serde_yaml` follows YAML 1.2 and would leave `on` or `1_000` bare. Such strings go through it as
/// a token, which is then replaced by the quoted text.
pub fn write(value: &Value) -> String {
    let mut token = String::from("quoted_");
    loop {
        let tokens = Tokens { token: &token, replaced: RefCell::default() };
        let text = serde_yaml::to_string(&WithTokens(value, &tokens)).unwrap_or_default();
        let (parts, replaced) = (Vec::from_iter(text.split(&token)), tokens.replaced.into_inner());
        if parts.len() == replaced.len() + 1 {
            return parts
                .into_iter()
                .zip(replaced.iter().map(String::as_str).chain([""]))
                .flat_map(<[&str; 2]>::from)
                .collect();
        }
        // Some text holds the token itself.
        token = format!("{token}{}_", short_digest(&text, 8));
    }
}

struct Tokens<'a> {
    token: &'a str,
    /// What stands in the place of each, in order.
    replaced: RefCell<Vec<String>>,
}

impl Tokens<'_> {
    fn write<S: Serializer>(&self, text: String, out: S) -> Result<S::Ok, S::Error> {
        self.replaced.borrow_mut().push(text);
        out.serialize_str(self.token)
    }
}

struct WithTokens<'a, T>(T, &'a Tokens<'a>);

impl Serialize for WithTokens<'_, &Value> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(value, tokens) = *self;
        match value {
            // The emitter takes long over each character, and a record is mostly one such word.
            Value::Str(text) if is_a_long_word(text) => tokens.write(text.to_string(), out),
            Value::Str(text) | Value::Masked(text) => WithTokens(text.as_str(), tokens).serialize(out),
            Value::List(items) => out.collect_seq(items.iter().map(|item| WithTokens(item, tokens))),
            Value::Map(map) => {
                out.collect_map(map.iter().map(|(key, value)| (WithTokens(key, tokens), WithTokens(value, tokens))))
            }
            scalar => scalar.serialize(out),
        }
    }
}

impl Serialize for WithTokens<'_, &str> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(text, tokens) = *self;
        if !needs_quotes(text) {
            return out.serialize_str(text);
        }
        tokens.write(visible(&Value::from(text).to_json()).into_owned(), out)
    }
}

fn is_a_long_word(text: &str) -> bool {
    text.len() > LONG_WORD
        && text.starts_with(char::is_alphabetic)
        && text.bytes().fold(true, |all, byte| all & is_base64_byte(byte))
}

fn needs_quotes(text: &str) -> bool {
    // Other 1.1 readers take these for dates and base-60 numbers.
    let like_a_time = text.starts_with(|c: char| c.is_ascii_digit())
        && text.contains([':', '-'])
        && text.chars().all(|c| c.is_ascii_digit() || ":-+.TZ ".contains(c));
    // Only within double quotes can a direction mark be escaped.
    let has_marks = !text.is_ascii() && text.chars().any(|c| !c.is_ascii() && is_unprintable(c));
    like_a_time || has_marks || text == "<<" || text == "=" || scalar::typed(text).is_some()
}
