//! Password hashes with a salt: bcrypt and its kin give another each time for the same password.

use super::pattern::Pattern;
use crate::value::stand_in::{self, SALTED};

static HASH: Pattern = Pattern::new(
    r"\$(?:2[abxy]?|apr1|[156y]|argon2[a-z]*|scrypt|pbkdf2[a-z0-9-]*)\$[A-Za-z0-9_./$=,+-]{20,}|\{SSHA[0-9]*\}[A-Za-z0-9+/=]+",
);

/// Whether each line is such a hash, perhaps after its user's name.
pub(super) fn is_only_hashes(text: &str) -> bool {
    let is_hash = |line: &str| {
        let hash = line.split_once(':').map_or(line, |(_, hash)| hash).trim();
        HASH.first(hash) == Some(0..hash.len())
    };
    text.contains(['$', '{']) && text.trim().lines().all(is_hash)
}

/// The text less its salted hashes, and the stand-ins of such.
pub fn unsalted(text: &str) -> String {
    if stand_in::is_one(text) && text.ends_with(SALTED) {
        return String::new();
    }
    let (mut rest, mut done) = (String::new(), 0);
    for hash in HASH.ranges(text) {
        rest += &text[done..hash.start];
        done = hash.end;
    }
    rest + &text[done..]
}
