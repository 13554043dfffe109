//! The words of a message that are not known to be harmless.

use std::ops::Range;

use super::harmless;
use super::pattern::Pattern;
use crate::kube::{self, Kind};
use crate::value::{masks, stand_in};

/// A time, a name with a colon in it, or else a run of what is neither space nor punctuation between words.
static WORD: Pattern = Pattern::new(
    r#"(?x) \\[nrt] | [0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+(?:Z|[+-][0-9:]+)? | <masked[^>]*> | system:[a-z0-9:.-]*[a-z0-9]
    | [^\s"'`\\,;:=()\[\]{}<>|&“”‘’│╷╵]+"#,
);
static API_VERSION: Pattern = Pattern::new(r"^(?:[a-z0-9.-]+/)?v[0-9]+(?:(?:alpha|beta)[0-9]+)?$");
static RECORD: Pattern = Pattern::new(r"^(?:sh\.helm\.release\.v1\.)?(?<release>.+)\.v[0-9]+$");
static WELL_KNOWN_KEY: Pattern = Pattern::new(r"^(?:[a-z.]+\.)?(?:kubernetes\.io|helm\.sh|k8s\.io)/[A-Za-z-]+$");

pub struct Wording<'a> {
    /// Whether something in the dump is called so.
    pub is_name: &'a dyn Fn(&str) -> bool,
    /// After a credential's name, a long number may be the credential.
    pub allows_long_numbers: bool,
}

impl Wording<'_> {
    /// Neighbours are joined, so that a sentence in other words is one unknown.
    pub fn unknown_words(&self, text: &str) -> Vec<Range<usize>> {
        let mut unknown = harmless::addresses(text);
        unknown.retain(|address| !(self.is_name)(&text[address.clone()]) && !self.is_resource(&text[address.clone()]));
        let (mut words, mut done) = (Vec::<Range<usize>>::new(), 0);
        for at in WORD.ranges(text).filter(|at| !text[at.clone()].starts_with('\\')) {
            // An image's name has a colon in it.
            let run = text[at.start..]
                .bytes()
                .take(200)
                .take_while(|byte| byte.is_ascii_alphanumeric() || b"./:@_-".contains(byte));
            let whole = text[at.start..at.start + run.count()].trim_end_matches([':', '.']);
            if whole.contains(':') && (self.is_name)(whole) {
                done = at.start + whole.len();
                unknown.retain(|address| address.end <= at.start || address.start >= done);
            }
            let word = text[at.clone()].trim_end_matches(['.', '!', '?']);
            let is_quoted = text[..at.start].ends_with(['"', '\'']) && text[at.end..].starts_with(['"', '\'', '\\']);
            if at.start < done || self.is_harmless(word, is_quoted) {
                continue;
            }
            match words.last_mut() {
                Some(last) if text[last.end..at.start].bytes().all(|byte| byte == b' ') => {
                    last.end = at.start + word.len()
                }
                _ => words.push(at.start..at.start + word.len()),
            }
        }
        unknown.extend(words);
        unknown
    }

    fn is_harmless(&self, word: &str, is_quoted: bool) -> bool {
        let is_long_number = word.len() > 3 && word.bytes().all(|byte| byte.is_ascii_digit());
        if is_long_number {
            return self.allows_long_numbers;
        }
        let is_placeholder =
            stand_in::is_one(word) || word.starts_with("<masked") || (word.len() < 13 && masks::has_mark(word));
        let is_short_flag = word.len() == 2 && word.starts_with('-');
        if is_placeholder
            || is_short_flag
            || (word.len() < 4 && !word.contains(char::is_alphanumeric))
            || self.is_term(word)
        {
            return true;
        }
        if word.starts_with("system:") {
            return word.split(':').all(|part| self.is_harmless(part, false));
        }
        // In quotes, an everyday word is a value.
        if is_quoted && !word.contains(['.', '/']) {
            return false;
        }
        let is_word = |part: &str| {
            let is_boast =
                part.len() > 8 && ["password", "secret"].iter().any(|word| part.to_lowercase().contains(word));
            self.is_term(part)
                || harmless::is_message_word(part)
                || (!is_boast && harmless::is_made_of(part, harmless::is_message_word))
        };
        word.trim_start_matches(['*', '$', '#'])
            .split(['/', '@', '?'])
            .all(|segment| self.is_term(segment) || segment.split('.').all(is_word))
    }

    /// A name, a setting, or one of the API's own terms.
    fn is_term(&self, word: &str) -> bool {
        let is_record = || RECORD.captures(word).any(|record| (self.is_name)(&record["release"]));
        harmless::is_setting(word)
            || (self.is_name)(word)
            || kube::is_api_term(word)
            || self.is_resource(word)
            || API_VERSION.is_match(word)
            || WELL_KNOWN_KEY.is_match(word)
            || is_record()
    }

    /// Such as `jobs`, `Deployment.apps` or `widgets.example.com`.
    fn is_resource(&self, word: &str) -> bool {
        let (kind, group) = word.split_once('.').unwrap_or((word, ""));
        match Kind::builtin(kind) {
            Some(builtin) => group.is_empty() || builtin.group == group,
            None => (self.is_name)(kind) && (self.is_name)(group),
        }
    }
}
