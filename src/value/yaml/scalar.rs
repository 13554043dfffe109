//! What an unquoted scalar means in YAML 1.1, as Go's yaml.v2 decides it.

use crate::value::{Text, Value};

pub fn resolve(text: &str) -> Value {
    typed(text).unwrap_or_else(|| text.into())
}

/// Keys are resolved too, then turned back into strings: `yes` is the key "true".
pub fn key(text: &str) -> Text {
    match typed(text) {
        Some(Value::Null) | None => text.into(),
        Some(value) => value.text().into(),
    }
}

/// None for a string.
pub fn typed(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::Null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Some(Value::Bool(true)),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Some(Value::Bool(false))
        }
        _ if text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '-' | '+' | '.')) => number(text),
        _ => None,
    }
}

fn number(text: &str) -> Option<Value> {
    if !text.bytes().all(|byte| byte.is_ascii_hexdigit() || b"+-._xXoO".contains(&byte)) {
        return None;
    }
    if text.contains('_') {
        return number(&text.replace('_', ""));
    }
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'o' | b'O', ..] => (8, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', _, ..] => (8, digits),
        _ => (10, digits),
    };
    match i64::from_str_radix(digits, radix) {
        Ok(value) if !digits.starts_with(['-', '+']) => {
            Some(Value::Int(if text.starts_with('-') { -value } else { value }))
        }
        _ => text.parse().ok().filter(|value: &f64| value.is_finite()).map(Value::number),
    }
}
