//! A list whose items are found by their keys, in a time that does not grow with its length.

use std::fmt;
use std::ops::{Deref, DerefMut};

use foldhash::HashMap;
use once_cell::race::OnceBox;

use super::{Key, Text, Value};

/// Up to this length, looking at each item is as quick as an index.
const SHORT: usize = 16;

#[derive(Default)]
pub struct List {
    items: Vec<Value>,
    /// Built by the first search, and dropped by any change.
    index: OnceBox<Index>,
}

/// Where the items are, by the value of one field.
struct Index {
    field: Text,
    positions: HashMap<Text, Vec<usize>>,
}

impl List {
    /// The positions of the items that have these keys, in order.
    pub fn matching(&self, keys: &[Key]) -> impl DoubleEndedIterator<Item = usize> {
        let indexed = self.indexed(keys);
        let others = 0..if indexed.is_some() { 0 } else { self.items.len() };
        let candidates = indexed.unwrap_or_default().iter().copied().chain(others);
        candidates.filter(move |at| keys.iter().all(|key| key.matches(&self.items[*at])))
    }

    /// The items that have one of the keys. None where every item must be looked at.
    fn indexed(&self, keys: &[Key]) -> Option<&[usize]> {
        let mut stated = keys.iter().filter(|key| !key.implied && self.items.len() > SHORT);
        let field = &stated.clone().next()?.name;
        let index = self.index.get_or_init(|| {
            let mut positions = HashMap::<_, Vec<_>>::default();
            for (at, item) in self.items.iter().enumerate() {
                positions.entry(item[field].text().into()).or_default().push(at);
            }
            Box::new(Index { field: field.clone(), positions })
        });
        let key = stated.find(|key| key.name == index.field)?;
        Some(index.positions.get(&key.value).map_or(&[], Vec::as_slice))
    }
}

impl Deref for List {
    type Target = Vec<Value>;

    fn deref(&self) -> &Vec<Value> {
        &self.items
    }
}

impl DerefMut for List {
    fn deref_mut(&mut self) -> &mut Vec<Value> {
        self.index = OnceBox::new();
        &mut self.items
    }
}

impl From<Vec<Value>> for List {
    fn from(items: Vec<Value>) -> Self {
        Self { items, index: OnceBox::new() }
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl IntoIterator for List {
    type Item = Value;
    type IntoIter = std::vec::IntoIter<Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.into_iter()
    }
}

impl Clone for List {
    fn clone(&self) -> Self {
        self.items.clone().into()
    }
}

impl PartialEq for List {
    fn eq(&self, other: &Self) -> bool {
        self.items == other.items
    }
}

impl fmt::Debug for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.items.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::doc;

    fn key(name: &str, value: &str, implied: bool) -> Key {
        Key { name: name.into(), value: value.into(), implied }
    }

    #[test]
    fn a_long_list_finds_twins_implied_keys_and_what_was_changed() {
        let mut ports: List = (0..40).map(|port| doc(&format!("{{port: {}, name: p{port}}}", port % 20))).collect();
        let keys = [key("port", "3", false), key("protocol", "TCP", true)];
        assert_eq!(Vec::from_iter(ports.matching(&keys)), [3, 23]);
        assert_eq!(Vec::from_iter(ports.matching(&[key("name", "p23", false)])), [23]);
        *ports[3].slot("protocol") = "UDP".into();
        ports.remove(0);
        assert_eq!(Vec::from_iter(ports.matching(&keys)), [22]);
        assert_eq!(ports.matching(&[key("port", "20", false)]).count(), 0);
    }
}
