//! Text and trees that have passed the masker. Nothing else reaches an output.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, Serializer};

use super::{Level, MASK, Masker, NoDump};
use crate::value::encoding::text_from_base64;
use crate::value::prose::{ToProse, never_masked};
use crate::value::text::{one_line, shorten};
use crate::value::{Path, Value, yaml};

/// Masked text. It can be read as a `str`, and made only by the masker or from our own words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub struct Shown(pub(super) String);

/// A masked tree. In our own JSON a masked value is `{"masked": true}`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShownValue(pub(super) Value);

impl Shown {
    /// For what is said where no dump has been read. Credentials in it are known only by their names and their look.
    pub fn without_dump(prose: impl ToProse) -> Self {
        Masker::new(Level::Standard, [&NoDump; 2]).show(prose)
    }

    /// Commands are never scrubbed as text: they are built from values that the masker has passed.
    pub fn command(shell: String) -> Self {
        Self(shell)
    }

    /// On one line, and cut after `most` characters. Half a secret would not be recognised, so this comes after masking.
    pub fn brief(&self, most: usize) -> Self {
        Self(shorten(&one_line(&self.0), most))
    }

    /// The same, but from the character at `start`.
    pub fn brief_from(&self, start: usize, most: usize) -> Self {
        let line = one_line(&self.0);
        match line.char_indices().nth(start).filter(|_| start > 0) {
            Some((at, _)) => Self(format!("...{}", shorten(&line[at..], most))),
            None => self.brief(most),
        }
    }

    /// Makes other text of masked texts, such as their diff. `write` is a plain function, so it has nothing else at hand.
    pub fn derive<const N: usize>(parts: [&Self; N], write: fn([&str; N]) -> String) -> Self {
        Self(write(parts.map(|part| part.0.as_str())))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

never_masked!(Shown);

impl From<&'static str> for Shown {
    fn from(words: &'static str) -> Self {
        Self(words.into())
    }
}

impl FromIterator<Shown> for Shown {
    fn from_iter<I: IntoIterator<Item = Shown>>(parts: I) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}

impl Deref for Shown {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Shown {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl std::borrow::Borrow<str> for Shown {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl ShownValue {
    /// The part at a path. If a key on the way was masked, so is the part.
    pub fn at(&self, path: &Path) -> Self {
        Self(path.find(&self.0).cloned().unwrap_or_else(|| MASK.into()))
    }

    /// What base64 text stands for, for a Secret's data that is revealed.
    pub fn decoded(self) -> Self {
        self.0.as_str().and_then(text_from_base64).map_or(self, |text| Self(text.into()))
    }

    /// As Helm and kubectl would write it, with `<masked>` for a masked value.
    pub fn yaml(&self) -> Shown {
        Shown(yaml::write(&self.0))
    }

    pub fn json(&self) -> Shown {
        Shown(self.0.to_json())
    }

    /// A scalar bare, and anything else as JSON.
    pub fn text(&self) -> Shown {
        match &self.0 {
            Value::Masked(_) => MASK.into(),
            Value::Map(_) | Value::List(_) | Value::Null => self.json(),
            Value::Str(text) if text.trim().is_empty() => self.json(),
            scalar => Shown(scalar.text().into()),
        }
    }
}

impl From<ShownValue> for Value {
    fn from(shown: ShownValue) -> Self {
        shown.0
    }
}

impl Deref for ShownValue {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Serialize for ShownValue {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        Marked(&self.0).serialize(out)
    }
}

struct Marked<'a>(&'a Value);

impl Serialize for Marked<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::List(items) => out.collect_seq(items.iter().map(Marked)),
            Value::Map(fields) => out.collect_map(fields.iter().map(|(key, value)| (key, Marked(value)))),
            value if value.is_masked() || value.str() == MASK => out.collect_map([("masked", true)]),
            scalar => scalar.serialize(out),
        }
    }
}

macro_rules! schema_as {
    ($kind:ty, $like:ty) => {
        impl JsonSchema for $kind {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                <$like>::schema_name()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                <$like>::json_schema(generator)
            }
        }
    };
}
schema_as!(Shown, String);
schema_as!(ShownValue, serde_json::Value);
