//! The tokens that `redact` writes in place of a value, and which of them can be compared.

use super::encoding::text_from_base64;
use super::{Value, masks};

/// A stand-in is this, then `SERIES-ID`. Version 0.1 wrote only a number.
pub const PREFIX: &str = "hf-stand-in-";
/// Begins a series that was made with a key, and so means the same in every copy.
pub const KEYED: char = 'k';
/// Ends the stand-in of a salted hash, which differs from one run of a chart to the next although its password does not.
pub const SALTED: &str = "-salted";
/// Layers of base64 that are looked through.
const DEPTH: usize = 4;

/// The length of the stand-in that the text begins with.
pub fn length(text: &str) -> Option<usize> {
    let digits = |text: &str| text.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')).count();
    let rest = text.strip_prefix(PREFIX)?;
    let lead = usize::from(rest.starts_with(KEYED));
    let series = lead + digits(&rest[lead..]);
    let id = rest[series..].strip_prefix('-').map(digits).filter(|id| *id > 0).map_or(0, |id| id + 1);
    let mark = if id > 0 && rest[series + id..].starts_with(SALTED) { SALTED.len() } else { 0 };
    (series > 0).then_some(PREFIX.len() + series + id + mark)
}

pub fn is_one(text: &str) -> bool {
    length(text) == Some(text.len())
}

/// The series of the first stand-in in the text, at any depth of base64.
fn series(text: &str, depth: usize) -> Option<String> {
    if text.len() <= PREFIX.len() {
        return None;
    }
    if let Some(at) = text.find(PREFIX) {
        let token = &text[at..][PREFIX.len()..length(&text[at..])?];
        return Some(token.split_once('-').map_or("", |(series, _)| series).into());
    }
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '+' | '/'));
    let decode = |word: &str| text_from_base64(&format!("{word}{}", &"==="[..word.len().wrapping_neg() % 4]));
    words.filter(|word| depth > 0 && word.len() > PREFIX.len()).find_map(|word| series(&decode(word)?, depth - 1))
}

impl Value {
    /// Makes each text with a stand-in an unknown value, for where it would meet real values.
    pub fn forget_stand_ins(&mut self) {
        masks::mark(self, &|text| series(text, DEPTH).is_some());
    }

    /// Whether this text stands where a real value was, or has such a part.
    pub fn has_stand_in(&self) -> bool {
        series(self.str(), DEPTH).is_some()
    }

    /// Whether two values of one dump were redacted apart, so that nothing tells whether they were equal.
    pub fn is_redacted_apart_from(&self, other: &Self) -> bool {
        series(self.str(), DEPTH) != series(other.str(), DEPTH) && self.has_stand_in() && other.has_stand_in()
    }

    /// Whether comparing this with a value of another dump tells anything. Stand-ins need a common key for that.
    pub fn is_comparable_across_dumps(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|value| series(value.str(), DEPTH));
        own == theirs && own.is_none_or(|series| series.starts_with(KEYED))
    }
}
