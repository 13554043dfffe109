//! Secrets by how they look in free text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use super::position::is_sensitive;

/// Each marks the secret as `secret`; where it has a `key`, that must be a sensitive one.
const PATTERNS: &[&str] = &[
    r"(?<secret>-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----[ -~\r\n\t]*?(?:-----END [A-Z ]*-----|$))",
    r"://[A-Za-z0-9._~%+-]*:(?<secret>[!#-&(-.0-~]+)@",
    r"://(?<secret>[A-Za-z0-9_-]{20,})@",
    r"(?:Bearer|Basic) (?<secret>[A-Za-z0-9._~+/=-]{16,})",
    r"(?<secret>eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*)",
    r"hooks\.slack\.com/services/(?<secret>[A-Za-z0-9/]+)",
    r"\[\](?:uint8|byte)\{(?<secret>0x[0-9a-fx, ]+)\}",
];

/// These are tried only on text that has one of the `HINTS`, since they are slow.
const KEYED_PATTERNS: &[&str] = &[
    r#"(?<key>[A-Za-z0-9_.-]+)=["']?(?<secret>[!#%(-+\--:=?-\[\]-~][!#-%(-+\--:<-\[\]-~]*)"#,
    r#"\\?"(?<key>[A-Za-z0-9_.-]+)\\?" ?: ?\\?"(?<secret>[ !#-\[\]-~]+)"#,
    r#"[Nn]ame\\?"?: ?\\?"(?<key>[A-Za-z0-9_.-]+)\\?", ?\\?"?[Vv]alue\\?"?: ?\\?"(?<secret>[ !#-\[\]-~]+)"#,
    r#"(?m)^[ \t-]*(?<key>[A-Za-z0-9_.-]+)(?: ?: +| += +)["']?(?<secret>[!#%(-;=?-Z\\-z~][!#-&(-~]*)["',;]*[ \t\r]*$"#,
];
const HINTS: &str = "pass|pwd|secret|token|cred|key|auth|dsn|salt|connection";

fn compile(patterns: &[&str]) -> Vec<Regex> {
    patterns.iter().filter_map(|pattern| Regex::new(pattern).ok()).collect()
}

static PLAIN: LazyLock<Vec<Regex>> = LazyLock::new(|| compile(PATTERNS));
static KEYED: LazyLock<Vec<Regex>> = LazyLock::new(|| compile(KEYED_PATTERNS));
static HINT: LazyLock<Option<Regex>> =
    LazyLock::new(|| RegexBuilder::new(HINTS).case_insensitive(true).unicode(false).build().ok());

/// Words that switch a credential off or on, rather than being one.
pub fn is_setting(value: &str) -> bool {
    ["true", "false", "null", "none", "yes", "no", "on", "off", "enabled", "disabled"]
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word))
}

pub fn find(text: &str) -> Vec<Range<usize>> {
    if !text.contains([':', '=', ' ', '.']) {
        return Vec::new();
    }
    let has_hint = text.contains([':', '=']) && HINT.as_ref().is_none_or(|hint| hint.is_match(text));
    let patterns = PLAIN.iter().chain(if has_hint { KEYED.as_slice() } else { &[] });
    let found = patterns.filter(|pattern| pattern.is_match(text)).flat_map(|pattern| pattern.captures_iter(text));
    found
        .filter(|found| found.name("key").is_none_or(|key| is_sensitive(key.as_str())))
        .filter_map(|found| found.name("secret"))
        // `$(PASSWORD)` and `${PASSWORD}` refer to a secret kept elsewhere.
        .filter(|secret| {
            !is_setting(secret.as_str())
                && !["$(", "${", "<masked"].iter().any(|lead| secret.as_str().starts_with(lead))
        })
        .map(|secret| secret.range())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        assert_eq!((PLAIN.len(), KEYED.len(), HINT.is_some()), (PATTERNS.len(), KEYED_PATTERNS.len(), true));
    }
}
