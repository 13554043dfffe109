//! Writing YAML that a 1.1 reader takes back unchanged.

use std::borrow::Cow;
use std::iter::repeat_n;

use super::scalar;
use crate::value::Value;
use crate::value::text::{is_unprintable, visible};

/// YAML allows a key without `?` to be somewhat longer.
const LONGEST_KEY: usize = 512;

/// In kubectl's layout. `serde_yaml` is asked only about unusual text: it is slow, and follows YAML 1.2, so that it
/// would leave `on` or `1_000` bare.
pub fn write(value: &Value) -> String {
    let mut text = String::new();
    node(value, 0, &mut text);
    text
}

/// The line has been written up to `column`, at which the value's further entries or items stand.
fn node(value: &Value, column: usize, out: &mut String) {
    if !has_lines(value) {
        return inline(value, column.saturating_sub(2), out);
    }
    for (at, item) in value.items().iter().enumerate() {
        out.extend(repeat_n(' ', if at == 0 { 0 } else { column }));
        out.push_str("- ");
        node(item, column + 2, out);
    }
    for (at, (key, inner)) in value.entries().enumerate() {
        out.extend(repeat_n(' ', if at == 0 { 0 } else { column }));
        write_key(key, column, out);
        if !has_lines(inner) {
            out.push(' ');
            inline(inner, column, out);
            continue;
        }
        let below = if inner.is_list() { column } else { column + 2 };
        out.push('\n');
        out.extend(repeat_n(' ', below));
        node(inner, below, out);
    }
}

fn has_lines(value: &Value) -> bool {
    !value.items().is_empty() || value.entries().len() > 0
}

fn write_key(key: &str, column: usize, out: &mut String) {
    let key = if key.contains('\n') { quoted(key).into() } else { spelled(key) };
    if key.len() <= LONGEST_KEY {
        return out.extend([&key, ":"]);
    }
    out.extend(["? ", &key, "\n", &" ".repeat(column), ":"]);
}

/// `column` is that of the key or dash before it.
fn inline(value: &Value, column: usize, out: &mut String) {
    let text = match value {
        Value::Str(text) | Value::Masked(text) => spelled(text),
        Value::Float(number) => serde_yaml::to_string(number).unwrap_or_default().trim_end().to_string().into(),
        Value::Map(_) => "{}".into(),
        _ => value.to_json().into(),
    };
    if memchr::memchr(b'\n', text.as_bytes()).is_none() {
        return out.extend([&text, "\n"]);
    }
    for (at, line) in text.split('\n').enumerate() {
        out.extend(repeat_n(' ', if at == 0 || line.is_empty() { 0 } else { column }));
        out.extend([line, "\n"]);
    }
}

/// As it would stand at the top of a document, without its last line end.
fn spelled(text: &str) -> Cow<'_, str> {
    if needs_quotes(text) {
        return quoted(text).into();
    }
    if is_surely_plain(text) {
        return text.into();
    }
    let written = serde_yaml::to_string(text).unwrap_or_default();
    // A block that keeps its blank lines is closed by a marker.
    let unclosed = written.strip_suffix("\n...\n").or(written.strip_suffix('\n'));
    unclosed.unwrap_or_default().to_string().into()
}

fn quoted(text: &str) -> String {
    visible(&Value::from(text).to_json()).into_owned()
}

fn is_surely_plain(text: &str) -> bool {
    // With no early exit, the compiler tests many bytes at once.
    let is_printable = text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    let has_indicator =
        text.ends_with([':', ' ']) || (text.contains(' ') && (text.contains(": ") || text.contains(" #")));
    is_printable && !has_indicator && (text == "." || text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/'))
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
