//! The document tree, and reading and writing it as YAML 1.1 and JSON.

mod by_path;
pub mod decode;
pub mod diff;
pub mod encoding;
pub mod json;
mod list;
pub mod masks;
mod members;
mod path;
mod path_pattern;
pub mod prose;
mod select;
pub mod stand_in;
pub mod text;
pub mod time;
pub mod yaml;

use std::borrow::Cow;
use std::ops::Index;

pub use by_path::{ByPath, PathSet};
pub use compact_str::CompactString as Text;
pub use list::List;
pub use members::Members;
pub use path::{Key, Path, Step};
pub use path_pattern::PathPattern;
pub use select::Select;

/// A YAML or JSON document, or a part of one.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Text),
    /// What a collector left in place of a value: unknown, so it differs from nothing.
    Masked(Text),
    List(List),
    Map(Map),
}

pub static NULL: Value = Value::Null;

/// Sorted by key, which is also the order that kubectl and Helm print.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Map(Vec<(Text, Value)>);

/// The members of the collections that a parser has begun. Gathered here, each collection gets just the memory that it needs.
struct Unfinished {
    items: Vec<Value>,
    entries: Vec<(Text, Value)>,
}

impl Unfinished {
    /// With room for a usual object, since growing costs a small one more than parsing it.
    fn new() -> Self {
        Self { items: Vec::with_capacity(16), entries: Vec::with_capacity(64) }
    }

    fn list_from(&mut self, start: usize) -> Value {
        Value::List(self.items.split_off(start).into())
    }

    fn map_from(&mut self, start: usize) -> Value {
        Value::Map(Map::new(self.entries.split_off(start)))
    }
}

/// Bounds on a single document.
#[derive(Clone, Copy, Debug)]
pub struct TreeLimits {
    pub depth: usize,
    pub alias_nodes: usize,
}

impl Default for TreeLimits {
    fn default() -> Self {
        Self { depth: 200, alias_nodes: 1_000_000 }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    /// Counted from 1 within the text that was parsed.
    pub line: usize,
    pub message: String,
}

impl SyntaxError {
    fn too_deep(limits: TreeLimits) -> String {
        format!("nested more than {} levels deep; raise --max-depth to read it", limits.depth)
    }
}

/// Reads one document of either syntax.
pub fn parse(text: &str, select: &Select, limits: TreeLimits) -> Result<Value, SyntaxError> {
    if !text.trim_start().starts_with(['{', '[']) {
        return yaml::parse(text, select, limits);
    }
    // Flow YAML opens like JSON. Where it is neither, the JSON error is the likelier to help.
    json::parse(text, select, limits).or_else(|error| yaml::parse(text, select, limits).map_err(|_| error))
}

/// As `parse`, for what a program wrote. A line break inside a JSON string is then damage, which YAML
/// would read as a space in the value.
pub fn parse_unwrapped(text: &str, select: &Select, limits: TreeLimits) -> Result<Value, SyntaxError> {
    if !text.trim_start().starts_with('{') {
        return parse(text, select, limits);
    }
    match json::parse(text, select, limits) {
        Err(error) if !error.message.starts_with("control character") => {
            yaml::parse(text, select, limits).map_err(|_| error)
        }
        result => result,
    }
}

impl Value {
    pub fn number(number: f64) -> Self {
        if number.fract() == 0.0 && number.abs() < 9e18 { Self::Int(number as i64) } else { Self::Float(number) }
    }

    pub fn map<const N: usize>(entries: [(&str, Value); N]) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self::List(items.into_iter().collect())
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Str(text) = self { Some(text) } else { None }
    }

    /// The string, or "" for anything else: Kubernetes reads an absent string as empty too.
    pub fn str(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    /// The string, unless it is absent or empty.
    pub fn filled(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    /// Any scalar as text; "" for null and for collections.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Str(text) | Self::Masked(text) => Cow::Borrowed(text),
            Self::Bool(value) => value.to_string().into(),
            Self::Int(value) => value.to_string().into(),
            Self::Float(value) => value.to_string().into(),
            Self::Null | Self::List(_) | Self::Map(_) => Cow::Borrowed(""),
        }
    }

    /// An integer, also one written as a string.
    pub fn int(&self) -> Option<i64> {
        match self {
            Self::Int(value) => Some(*value),
            Self::Str(text) => text.parse().ok(),
            _ => None,
        }
    }

    pub fn is_true(&self) -> bool {
        *self == Self::Bool(true)
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self, Self::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self, Self::List(_))
    }

    pub fn is_masked(&self) -> bool {
        matches!(self, Self::Masked(_))
    }

    /// Go's zero values, which the API server drops; a map of nothing else counts too.
    pub fn is_zero(&self) -> bool {
        match self {
            Self::Null | Self::Bool(false) | Self::Int(0) => true,
            Self::Str(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Map(map) => map.iter().all(|(_, value)| value.is_zero()),
            _ => false,
        }
    }

    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        let entries = if let Self::Map(map) = self { map.0.as_slice() } else { &[] };
        entries.iter().map(|(key, value)| (key.as_str(), value))
    }

    /// Tells a key that is absent from one that holds null, which indexing does not.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Value> {
        Some(self.entry(key)?.1)
    }

    /// As `get`, with the map's own copy of the key. Inlined, it compares with a literal key in a few instructions.
    #[inline]
    pub fn entry(&self, key: &str) -> Option<(&str, &Value)> {
        let Self::Map(map) = self else { return None };
        // In a small map, lengths alone tell most keys apart.
        let (key, value) = match map.0.len() {
            ..=12 => map.0.iter().find(|(name, _)| name.as_str() == key)?,
            _ => &map.0[map.position(key).ok()?],
        };
        Some((key, value))
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        let Self::Map(map) = self else { return None };
        map.position(key).ok().map(|at| &mut map.0[at].1)
    }

    /// Follows plain field names joined by dots.
    pub fn dig(&self, dotted: &str) -> &Value {
        dotted.split(['.']).fold(self, |value, key| &value[key])
    }

    /// The slot for a key, after turning anything but a map into an empty one.
    pub fn slot(&mut self, key: &str) -> &mut Value {
        match self {
            Self::Map(map) => {
                let at = map.position(key).unwrap_or_else(|at| {
                    map.0.insert(at, (key.into(), Self::Null));
                    at
                });
                &mut map.0[at].1
            }
            other => {
                *other = Self::Map(Map::default());
                other.slot(key)
            }
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        let Self::Map(map) = self else { return None };
        map.position(key).ok().map(|at| map.0.remove(at).1)
    }

    /// Whether this value or any inside it passes the test.
    pub fn any(&self, test: &impl Fn(&Value) -> bool) -> bool {
        test(self) || self.items().iter().any(|item| item.any(test)) || self.entries().any(|(_, item)| item.any(test))
    }

    /// A map's values with their keys, or a list's items.
    pub fn children_mut(&mut self) -> impl Iterator<Item = (Option<&str>, &mut Value)> {
        let (items, entries): (&mut [Value], &mut [(Text, Value)]) = match self {
            Self::List(items) => (items, &mut []),
            Self::Map(map) => (&mut [], &mut map.0),
            _ => (&mut [], &mut []),
        };
        let values = entries.iter_mut().map(|(key, value)| (Some(key.as_str()), value));
        items.iter_mut().map(|item| (None, item)).chain(values)
    }
}

impl Index<&str> for Value {
    type Output = Value;

    #[inline]
    fn index(&self, key: &str) -> &Value {
        self.get(key).unwrap_or(&NULL)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Str(text.into())
    }
}

impl Map {
    /// The last of several entries with one key wins, as in Helm.
    pub fn new(mut entries: Vec<(Text, Value)>) -> Self {
        if !entries.is_sorted_by(|a, b| in_order(&a.0, &b.0).is_lt()) {
            entries.reverse();
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            entries.dedup_by(|a, b| a.0 == b.0);
        }
        Self(entries)
    }

    fn position(&self, key: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(name, _)| in_order(name, key))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }
}

/// The order of strings. Most keys differ in their first byte, which spares a call to compare them.
pub fn in_order(a: &str, b: &str) -> std::cmp::Ordering {
    a.as_bytes().first().cmp(&b.as_bytes().first()).then_with(|| a.cmp(b))
}

impl IntoIterator for Map {
    type Item = (Text, Value);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl FromIterator<(Text, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (Text, Value)>>(entries: I) -> Self {
        Self::new(entries.into_iter().collect())
    }
}

/// Parses a literal in a test.
#[cfg(test)]
pub fn doc(text: &str) -> Value {
    parse(text, &Select::All, TreeLimits::default()).unwrap()
}
