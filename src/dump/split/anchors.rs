//! Anchors that the items of a list share. PyYAML writes one wherever two objects hold the same mapping.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::Cut;
use crate::dump::Limits;
use crate::value::{Select, decode, masks};

/// It also matches inside text, which costs only a needless look.
static MENTION: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?-u)(?:[:,-] +|\[)([&*])([\w.-]+)(?:[\s,\]}]|$)").ok());

/// The items so far that may define an anchor.
pub struct Anchors {
    /// Each with the earlier ones that it refers to.
    items: Vec<(Vec<u8>, BTreeSet<usize>)>,
    by_name: HashMap<Vec<u8>, usize>,
    limits: Limits,
    /// Bytes that may still be kept, read again or written out. Past that, an alias is reported as unknown.
    budget: usize,
}

impl Anchors {
    pub fn new(limits: Limits) -> Self {
        Self { items: Vec::new(), by_name: HashMap::new(), limits, budget: limits.object_bytes }
    }

    /// Makes an item that refers to earlier ones readable on its own.
    pub fn resolve(&mut self, item: &mut Cut) {
        let Cut::Document { bytes, offset, .. } = item else { return };
        let may_be_a_mention = |at: usize| {
            let (before, after) = bytes.split_at(at);
            // With no anchor so far, no alias can be resolved.
            matches!(before, [.., b' ' | b'['])
                && (after[0] == b'&' || !self.by_name.is_empty())
                && !after.starts_with(b"&&")
        };
        if !memchr::memchr2_iter(b'&', b'*', bytes).any(may_be_a_mention) {
            return;
        }
        let (mut defined, mut needed) = (Vec::new(), BTreeSet::new());
        for mention in MENTION.iter().flat_map(|mention| mention.captures_iter(bytes)) {
            match &mention[1] {
                b"&" => defined.push(mention[2].to_vec()),
                _ => needed.extend(self.by_name.get(&mention[2])),
            }
        }
        let expanded = self.expand(bytes, &needed);
        if !defined.is_empty() && self.spend(bytes.len()).is_some() {
            self.by_name.extend(defined.into_iter().map(|name| (name, self.items.len())));
            self.items.push((bytes.clone(), needed));
        }
        if let Some(json) = expanded {
            (*bytes, *offset) = (json.into_bytes(), None);
        }
    }

    /// The item as JSON. None where it needs no other, or cannot be read with them either.
    fn expand(&mut self, item: &[u8], needed: &BTreeSet<usize>) -> Option<String> {
        let tree = self.limits.tree;
        let parse = |bytes: &[u8], select| masks::parse(&decode::text(bytes), select, tree).ok();
        if needed.is_empty() || parse(item, &Select::Nothing).is_some() {
            return None;
        }
        let (mut waiting, mut parts) = (needed.clone(), vec![item]);
        while let Some(at) = waiting.pop_last() {
            let (text, needs) = &self.items[at];
            self.budget = self.budget.saturating_sub(text.len());
            if self.budget == 0 {
                return None;
            }
            waiting.extend(needs);
            parts.push(text);
        }
        parts.reverse();
        let json = parse(&parts.concat(), &Select::All)?.items().last()?.to_json();
        self.spend(json.len())?;
        Some(json)
    }

    fn spend(&mut self, bytes: usize) -> Option<()> {
        self.budget = self.budget.saturating_sub(bytes);
        (self.budget > 0).then_some(())
    }
}
