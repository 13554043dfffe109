//! Which live items of a list without keys are worth comparing with a stated one.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use crate::value::Value;

/// In a list of up to so many items, each is tried. In a longer one, so many of those that look alike.
const MOST_TRIED: usize = 32;
/// Of a long list, so many are tried for being next in order.
const NEXT_TRIED: usize = 2;

/// An item's position, after whether it has a mask. Such an item agrees with too much, so it is tried last.
type Rank = (bool, usize);

/// The live items that no stated one has taken yet.
pub struct Partners<'v> {
    items: &'v [Value],
    free: BTreeSet<Rank>,
    /// Those that hold each scalar. Empty for a short list.
    holders: HashMap<Cow<'v, str>, BTreeSet<Rank>>,
}

impl<'v> Partners<'v> {
    pub fn among(items: &'v [Value]) -> Self {
        let mut partners = Self { items, free: BTreeSet::new(), holders: HashMap::new() };
        for (at, item) in items.iter().enumerate() {
            let rank = (item.any(&Value::is_masked), at);
            partners.free.insert(rank);
            for scalar in partners.telling_scalars(item) {
                partners.holders.entry(scalar).or_default().insert(rank);
            }
        }
        partners
    }

    pub fn are_few(&self) -> bool {
        self.items.len() <= MOST_TRIED
    }

    /// A partner holds the stated item's rarest scalar, unless the server has respelt it.
    pub fn likely_for(&self, stated: &Value) -> Vec<usize> {
        let scalars = self.telling_scalars(stated);
        let holders = scalars.iter().filter_map(|scalar| self.holders.get(&**scalar));
        let alike = holders.min_by_key(|holders| holders.len()).into_iter().flatten().take(MOST_TRIED);
        let next = self.free.iter().take(if self.are_few() { MOST_TRIED } else { NEXT_TRIED });
        BTreeSet::from_iter(alike.chain(next)).into_iter().map(|(_, at)| *at).collect()
    }

    pub fn take(&mut self, at: usize) {
        let item = &self.items[at];
        let rank = (item.any(&Value::is_masked), at);
        self.free.remove(&rank);
        for scalar in self.telling_scalars(item) {
            self.holders.entry(scalar).or_default().remove(&rank);
        }
    }

    pub fn left(self) -> Vec<usize> {
        self.free.into_iter().map(|(_, at)| at).collect()
    }

    fn telling_scalars<'i>(&self, item: &'i Value) -> Vec<Cow<'i, str>> {
        let (mut scalars, mut pending) = (Vec::new(), if self.are_few() { Vec::new() } else { vec![item] });
        while let Some(value) = pending.pop() {
            pending.extend(value.items().iter().chain(value.entries().map(|(_, inner)| inner)));
            // The server drops a zero.
            if !value.is_map() && !value.is_list() && !value.is_zero() {
                scalars.push(value.text());
            }
        }
        scalars
    }
}
