//! JSON in and out.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};

use super::{Select, SyntaxError, TreeLimits, Unfinished, Value};

pub fn parse(text: &str, select: &Select, limits: TreeLimits) -> Result<Value, SyntaxError> {
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    let value = Builder { select, limits, depth: 0, unfinished: &mut Unfinished::new() }.deserialize(&mut reader);
    value.and_then(|value| reader.end().map(|()| value)).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        SyntaxError { line: error.line().max(1), message: cause.into() }
    })
}

impl Value {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// The tree of a result's JSON.
    pub fn of(result: &impl Serialize) -> Self {
        let limits = TreeLimits { depth: usize::MAX, ..TreeLimits::default() };
        parse(&serde_json::to_string(result).unwrap_or_default(), &Select::All, limits).unwrap_or_default()
    }

    /// For JSON held in a string, where anything unreadable counts as absent.
    pub fn from_json(text: &str) -> Option<Value> {
        parse(text, &Select::All, TreeLimits::default()).ok()
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => out.serialize_unit(),
            Self::Bool(value) => out.serialize_bool(*value),
            Self::Int(value) => out.serialize_i64(*value),
            Self::Float(value) => out.serialize_f64(*value),
            Self::Str(text) | Self::Masked(text) => out.serialize_str(text),
            Self::List(items) => out.collect_seq(items.iter()),
            Self::Map(map) => out.collect_map(map.iter()),
        }
    }
}

struct Builder<'a> {
    select: &'a Select,
    limits: TreeLimits,
    depth: usize,
    unfinished: &'a mut Unfinished,
}

#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl Builder<'_> {
    fn check_depth<E: de::Error>(&self) -> Result<(), E> {
        if self.depth >= self.limits.depth {
            return Err(E::custom(SyntaxError::too_deep(self.limits)));
        }
        Ok(())
    }

    fn inner<'a>(&'a mut self, select: &'a Select) -> Builder<'a> {
        Builder { select, limits: self.limits, depth: self.depth + 1, unfinished: self.unfinished }
    }
}

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, reader: D) -> Result<Value, D::Error> {
        match self.select {
            Select::Unread => reader.deserialize_ignored_any(IgnoredAny).map(|_| Value::Null),
            _ => reader.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Builder<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Int(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(i64::try_from(value).map_or(Value::Float(value as f64), Value::Int))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(Value::number(value))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(if self.select.builds() { text.into() } else { Value::Null })
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Value, A::Error> {
        self.check_depth()?;
        let start = self.unfinished.items.len();
        while let Some(item) = list.next_element_seed(self.inner(self.select))? {
            if self.select.builds() {
                self.unfinished.items.push(item);
            }
        }
        Ok(self.unfinished.list_from(start))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Value, A::Error> {
        self.check_depth()?;
        let start = self.unfinished.entries.len();
        while let Some(Name(key)) = map.next_key()? {
            let select = self.select.field(&key);
            let value = map.next_value_seed(self.inner(select))?;
            if select.builds() {
                self.unfinished.entries.push((key.into(), value));
            }
        }
        Ok(self.unfinished.map_from(start))
    }
}
