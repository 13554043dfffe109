//! The further names of secrets that `mask.keys` gives.
//!
//! They are kept for the whole process, so that no path to an output can be without them, not even an error's. Only
//! the command line sets them, and they can only hide more.

use std::ops::Range;
use std::sync::OnceLock;

use regex::Regex;

use super::keys::words;

struct Keys {
    spellings: Vec<String>,
    /// Finds a part of each key, however its words are joined.
    hint: Regex,
}

static KEYS: OnceLock<Keys> = OnceLock::new();

/// Call it once, before anything is read.
pub fn hide_values_of(keys: &[String]) -> Result<(), regex::Error> {
    if keys.is_empty() {
        return Ok(());
    }
    let parts =
        keys.iter().map(|key| regex::escape(&words(key).pop().filter(|_| key.is_ascii()).unwrap_or(key.clone())));
    let hint = Regex::new(&format!("(?i){}", parts.collect::<Vec<_>>().join("|")))?;
    KEYS.get_or_init(|| Keys { spellings: keys.iter().map(|key| spelling(key)).collect(), hint });
    Ok(())
}

pub fn has_keys() -> bool {
    KEYS.get().is_some()
}

/// The same for `tenantId`, `TENANT_ID` and `--tenant-id`.
fn spelling(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a name is one of the keys, or ends with the words of one, as `APP_TENANT` does.
pub fn is_key(name: &str) -> bool {
    let Some(keys) = KEYS.get().filter(|keys| name.len() <= 400 && keys.hint.is_match(name)) else { return false };
    let before = [' '].into_iter().chain(name.chars());
    let after = name.chars().skip(1).chain([' ']);
    let opens_word = |(before, (at, letter), after): (char, (usize, char), char)| {
        let is_first_capital = letter.is_uppercase() && (!before.is_uppercase() || after.is_lowercase());
        (!before.is_alphanumeric() || is_first_capital).then_some(at)
    };
    let mut starts = before.zip(name.char_indices()).zip(after).filter_map(|((a, b), c)| opens_word((a, b, c)));
    starts.any(|at| keys.spellings.contains(&spelling(&name[at..])))
}

/// Where a text may mention one of the keys.
pub fn hints(text: &str) -> impl Iterator<Item = Range<usize>> {
    KEYS.get().into_iter().flat_map(|keys| keys.hint.find_iter(text)).map(|found| found.range())
}
