//! The secret values seen so far, to be recognised wherever else they turn up.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::patterns;
use super::position::{self, Position, Root};
use crate::value::encoding::text_from_base64;
use crate::value::yaml::chunks;
use crate::value::{Select, TreeLimits, Value, masks};

/// Shorter values occur by chance in ordinary text.
const SHORTEST_CREDENTIAL: usize = 4;
/// A Secret also holds user names, hosts and ports.
const SHORTEST_OTHER: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Secrets {
    /// In the order of learning, with whether to search for each in other text.
    values: Vec<(Arc<str>, bool)>,
    numbers: HashMap<Arc<str>, usize>,
    /// Spellings to search for, with their numbers.
    spellings: HashMap<String, usize>,
    /// Their lengths by their first bytes, so that a search does not grow with their count.
    lengths: HashMap<[u8; SHORTEST_CREDENTIAL], BTreeSet<usize>>,
}

/// What a value in a Secret stands for: its decoded text or, if it is binary, its base64.
pub fn plain_text(value: &Value, position: Position) -> String {
    let text = value.text();
    let is_encoded = matches!(position, Position::SecretData { encoded: true, .. });
    is_encoded.then(|| text_from_base64(&text)).flatten().unwrap_or_else(|| text.into_owned())
}

/// A whole object inside a string, as in the last-applied annotation.
pub fn embedded_object(text: &str) -> Option<Value> {
    (text.starts_with('{') && text.contains("\"kind\"")).then(|| Value::from_json(text))?
}

/// As a credential these are placeholders, and searching for them would mask ordinary prose.
fn is_common_word(value: &str) -> bool {
    ["password", "secret", "token", "username", "default"].contains(&value)
}

impl Secrets {
    pub fn learn(&mut self, mut tree: Value, root: Root) {
        position::walk(&mut tree, root, &mut |value, position| {
            let text = plain_text(value, position);
            match position {
                Position::Identity => return,
                _ if value.is_masked() && position != Position::Ordinary => {}
                Position::Ordinary => {
                    embedded_object(&text).into_iter().for_each(|inner| self.learn(inner, Root::Object))
                }
                Position::SecretData { sensitive: false, .. } => self.add(&text, text.len() >= SHORTEST_OTHER),
                _ => self.add(&text, true),
            }
            self.learn_text(&text);
        });
    }

    pub fn learn_text(&mut self, text: &str) {
        patterns::find(text).into_iter().for_each(|range| self.add(&text[range], true));
    }

    /// `thorough` reads every document, where otherwise only the Secrets are read.
    pub fn learn_manifest(&mut self, manifest: &str, thorough: bool) {
        for (_, _, chunk) in chunks(manifest) {
            if thorough || chunk.lines().any(|line| line.contains("kind") && line.contains("Secret")) {
                match masks::parse(chunk, &Select::All, TreeLimits::default()) {
                    Ok(object) => self.learn(object, Root::Object),
                    Err(_) => self.learn_text(chunk),
                }
            }
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        other.values.iter().for_each(|(value, searched)| self.add(value, *searched));
    }

    fn add(&mut self, value: &str, search: bool) {
        let number = self.numbers.get(value).copied().unwrap_or_else(|| {
            let value = Arc::<str>::from(value);
            self.values.push((value.clone(), false));
            self.numbers.insert(value, self.values.len());
            self.values.len()
        });
        let searched = &mut self.values[number - 1].1;
        let bare = value.trim();
        if !search
            || *searched
            || patterns::is_setting(bare)
            || is_common_word(bare)
            || masks::has_mark(bare)
            || super::is_stand_in(bare)
        {
            return;
        }
        *searched = true;
        let mut spellings = vec![bare.to_string()];
        if bare.len() < 256 {
            let json = Value::from(bare).to_json();
            let in_url = |byte: u8| {
                if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
                    char::from(byte).into()
                } else {
                    format!("%{byte:02X}")
                }
            };
            spellings.extend([json[1..json.len() - 1].into(), bare.bytes().map(in_url).collect()]);
            spellings.dedup();
        }
        for spelling in spellings {
            if let Some(start) = spelling.as_bytes().first_chunk() {
                self.lengths.entry(*start).or_default().insert(spelling.len());
                self.spellings.entry(spelling).or_insert(number);
            }
        }
    }

    pub fn count(&self) -> usize {
        self.values.len()
    }

    /// The same for equal values, and never derived from the value itself.
    pub fn number(&self, value: &str) -> Option<usize> {
        self.numbers.get(value).copied()
    }

    /// Where known values occur, with their numbers. A short one must stand as a word of its own.
    pub fn find(&self, text: &str) -> Vec<(Range<usize>, usize)> {
        let bytes = text.as_bytes();
        let in_word = |at: Option<usize>| at.and_then(|at| bytes.get(at)).is_some_and(u8::is_ascii_alphanumeric);
        let mut found = Vec::new();
        for at in 0..if self.spellings.is_empty() { 0 } else { bytes.len() } {
            let lengths = bytes[at..].first_chunk().and_then(|start| self.lengths.get(start));
            for end in lengths.into_iter().flatten().map(|length| at + length) {
                let stands_alone = end - at >= SHORTEST_OTHER || !(in_word(at.checked_sub(1)) || in_word(Some(end)));
                let number = text.get(at..end).filter(|_| stands_alone).and_then(|part| self.spellings.get(part));
                found.extend(number.map(|number| (at..end, *number)));
            }
        }
        found
    }
}
