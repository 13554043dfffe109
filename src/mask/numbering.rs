//! Telling masked values apart without giving them away.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};

use hmac::{Hmac, KeyInit, Mac};
use parking_lot::Mutex;
use sha2::Sha256;

use crate::value::encoding::hex;
use crate::value::stand_in::{KEYED, PREFIX, SALTED};

/// Why a value was replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    InSecret,
    UnderName,
    InText,
    Repeated,
    NotKnownHarmless,
    /// It could not be read, so it has no stand-in.
    NotUnderstood,
}

/// Numbers values in the order in which they are met, so one thread must meet them.
#[derive(Default)]
pub struct Numbering(Mutex<HashMap<String, usize>>);

impl Numbering {
    pub(super) fn number(&self, value: &str) -> usize {
        let mut numbers = self.0.lock();
        let next = numbers.len() + 1;
        *numbers.entry(value.into()).or_insert(next)
    }
}

/// What a masker replaced, in order.
#[derive(Default)]
pub struct Replaced {
    values: Mutex<Vec<(Reason, String)>>,
    lacked_a_stand_in: AtomicBool,
}

impl Replaced {
    pub fn has(&self, wanted: Reason) -> bool {
        self.values.lock().iter().any(|(reason, _)| *reason == wanted)
    }

    /// Whether a value had no stand-in yet, so that what was written with it is wrong.
    pub fn is_provisional(&self) -> bool {
        self.lacked_a_stand_in.load(Ordering::Relaxed)
    }

    pub fn absorb(&self, other: &Self) {
        self.values.lock().extend_from_slice(&other.values.lock());
        self.lacked_a_stand_in.fetch_or(other.is_provisional(), Ordering::Relaxed);
    }

    pub(super) fn note(&self, reason: Reason, value: &str) {
        self.values.lock().push((reason, value.into()));
    }
}

/// The stand-ins of one copy.
pub struct StandIns {
    /// Begins each of them, so that those of different copies are not taken for comparable.
    series: String,
    key: Option<Hmac<Sha256>>,
    /// Each value's number, and why it was first replaced.
    seen: HashMap<String, (usize, Reason)>,
}

fn signed(key: &Hmac<Sha256>, purpose: &str, value: &str, bytes: usize) -> String {
    hex(&key.clone().chain_update(purpose).chain_update(value).finalize().into_bytes()[..bytes])
}

impl StandIns {
    /// They are numbers, and say nothing about the value. `series` is in hexadecimal digits.
    pub fn numbered(series: String) -> Self {
        Self { series, key: None, seen: HashMap::new() }
    }

    /// They are derived from the value, in a way that only the key's holder can repeat.
    pub fn keyed(key: &[u8]) -> Option<Self> {
        let key = Hmac::new_from_slice(key).ok()?;
        Some(Self { series: format!("{KEYED}{}", signed(&key, "series", "", 4)), key: Some(key), seen: HashMap::new() })
    }

    pub fn series(&self) -> &str {
        &self.series
    }

    /// Gives a stand-in to each value.
    pub fn admit(&mut self, replaced: Replaced) {
        for (reason, value) in replaced.values.into_inner() {
            let number = self.seen.len() + 1;
            let entry = self.seen.entry(value).or_insert((number, reason));
            entry.1 = entry.1.min(reason);
        }
    }

    pub(super) fn token(&self, reason: Reason, value: &str, replaced: &Replaced) -> String {
        replaced.note(reason, value);
        let id = match (&self.key, self.seen.get(value)) {
            (Some(key), _) => signed(key, "value:", value, 10),
            (None, Some((number, _))) => number.to_string(),
            (None, None) => {
                replaced.lacked_a_stand_in.store(true, Ordering::Relaxed);
                "0".into()
            }
        };
        format!("{PREFIX}{}-{id}{}", self.series, if super::salted::is_only_hashes(value) { SALTED } else { "" })
    }

    /// How many distinct values were replaced for each reason.
    pub fn tally(&self) -> BTreeMap<Reason, usize> {
        let mut tally = BTreeMap::new();
        for (_, reason) in self.seen.values() {
            *tally.entry(*reason).or_default() += 1;
        }
        tally
    }
}
