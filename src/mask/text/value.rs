//! How far a credential reaches in a text whose syntax we do not know.

use std::ops::Range;

use super::Found;
use crate::mask::harmless;
use crate::mask::keys::{self, Credential};
use crate::mask::pattern::Pattern;

/// Perhaps escaped, in a text that is itself quoted.
static OPENING_QUOTE: Pattern = Pattern::new(r#"^(?:[bru]?\\*(?:"""|'''|["'`])|%22|&quot;)"#);
static ENTRY: Pattern = Pattern::new(r#"^(?:- +)*(?:["']?(?<key>[A-Za-z0-9_./-]+)["']? *(?::(?: +|$)|= *))?"#);
/// What Go prints for a field that is not set, and what other tools print for one that they hide.
static NOTHING: Pattern =
    Pattern::new(r"^(?:\(\*|\[\][A-Za-z0-9.]+\(nil\)|<masked|<set to the key |[0-9]+ bytes$|\*+$)");

/// Looking further for a value's end would make the work on one long line grow with its square.
const LONGEST_VALUE: usize = 4 << 10;

fn first_word(text: &str) -> &str {
    let ends = |(at, c): &(usize, char)| c.is_whitespace() || *at >= LONGEST_VALUE;
    text.char_indices().find(ends).map_or(text, |(at, _)| &text[..at])
}

pub fn line_end(text: &str, from: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[from..]).map_or(text.len(), |at| from + at)
}

/// The lines after the one that ends at `end`.
pub fn lines_after(text: &str, end: usize) -> impl Iterator<Item = Range<usize>> {
    let next = |end: usize| (end < text.len()).then(|| end + 1..line_end(text, end + 1));
    std::iter::successors(next(end), move |line| next(line.end))
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let start = range.start + indent(&text[range.clone()]);
    start..start + text[start..range.end].trim_end().len()
}

/// Where the quote closes, passing over one that is escaped or doubled.
fn closing(text: &str, quote: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let at = from + text[from..].find(quote)?;
        let backslashes = at - text[..at].trim_end_matches('\\').len();
        from = at + quote.len();
        if quote == "'" && text[from..].starts_with('\'') {
            from += 1;
        } else if backslashes.is_multiple_of(2) {
            return Some(at);
        }
    }
}

/// The length up to the bracket that closes the first one.
fn bracketed(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    for (at, byte) in text.bytes().take(LONGEST_VALUE).enumerate() {
        match byte {
            b'[' | b'{' | b'(' => depth += 1,
            b']' | b'}' | b')' if depth <= 1 => return Some(at + 1),
            b']' | b'}' | b')' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The credential at the start of `rest`, which is the rest of a line. It reaches further if a quote or a bracket
/// is still open there. None if a setting or a reference stands there instead.
pub fn on_line(text: &str, rest: Range<usize>, credential: Credential) -> Option<Found> {
    let rest = trimmed(text, rest);
    let line = &text[rest.clone()];
    let is_punctuation = line.bytes().all(|byte| b"\"'`\\,;)]}[{/> ".contains(&byte));
    if NOTHING.is_match(line) || (is_punctuation && !matches!(line, "\"\"\"" | "'''")) {
        return None;
    }
    let found = |value: Range<usize>, extent| {
        let may_be_name = !credential.is_certain() && Credential::Unlikely.spares(&text[value.clone()]);
        Found { value, extent, may_be_name }
    };
    if let Some(opening) = OPENING_QUOTE.first(line) {
        let (quote, start) = (line[opening.clone()].trim_start_matches(['b', 'r', 'u']), rest.start + opening.end);
        let Some(end) = closing(&text[start..], quote).map(|length| start + length) else {
            return Some(Found::exactly(start..rest.end));
        };
        let closed = end + quote.len();
        let last = if closed > rest.end { trimmed(text, closed..line_end(text, closed)).end } else { rest.end };
        let after = text[closed..last].trim_start();
        let stands_alone =
            after.is_empty() || text[closed..].starts_with([' ', ',', ';', ')', ']', '}', '/', '>', '\\']);
        if (stands_alone && credential.spares(&text[start..end])) || harmless::is_reference(line.trim_matches('"')) {
            return None;
        }
        let ends_there = after.bytes().all(|byte| b",;)]}/> ".contains(&byte));
        return Some(found(start..end, if ends_there { start..end } else { rest.start..last }));
    }
    if line.starts_with("{{") && harmless::is_reference(line) {
        return None;
    }
    // A setting may be followed at once by the next, but so may a part of a password by the rest.
    let ends = |c: char| c.is_whitespace() || ",;&<\"'\\".contains(c);
    let head = line.split(ends).next().unwrap_or_default();
    let is_setting = harmless::is_switch(head) || harmless::is_reference(head);
    if is_setting || (!credential.is_certain() && !head.is_empty() && credential.spares(head)) {
        return None;
    }
    let is_group = line.starts_with(['[', '{', '(']) || line.starts_with("map[") || line.starts_with("$(");
    let group = if is_group { bracketed(&text[rest.start..]) } else { None };
    let word = &text[rest.start..][..group.unwrap_or_else(|| first_word(line).len())];
    let is_spared = |value: &str| !value.is_empty() && credential.spares(value);
    if is_spared(word) || is_spared(word.trim_end_matches([',', ';', ')', ']', '}', '"', '\'', '.'])) {
        return None;
    }
    let value = rest.start..rest.start + word.len();
    let last = if value.end > rest.end { trimmed(text, value.end..line_end(text, value.end)).end } else { rest.end };
    Some(found(value.clone(), rest.start..last.max(value.end)))
}

/// Lines that are text throughout.
pub fn plain_lines(text: &str, lines: impl Iterator<Item = Range<usize>>) -> Vec<Found> {
    lines.map(|line| Found::exactly(trimmed(text, line))).collect()
}

/// The values in lines of `key: value`, `key = value` or `- value`, less those that only describe a credential.
pub fn entries(text: &str, lines: impl Iterator<Item = Range<usize>>) -> Vec<Found> {
    let (mut found, mut skipped_below, mut text_below) = (Vec::<Found>::new(), None, None);
    for line in lines {
        let (column, content) = (indent(&text[line.clone()]), trimmed(text, line));
        if content.is_empty()
            || skipped_below.is_some_and(|above| column > above)
            || found.last().is_some_and(|last| last.extent.end >= content.end)
        {
            continue;
        }
        if text_below.is_some_and(|above| column > above) {
            found.push(Found::exactly(content));
            continue;
        }
        let Some(entry) = ENTRY.captures(&text[content.clone()]).next() else { continue };
        let (rest, key) = (content.start + entry[0].len()..content.end, entry.name("key"));
        let key_column = column + key.map_or(0, |key| key.start());
        let own = key.and_then(|key| Credential::named(key.as_str()));
        skipped_below = key.filter(|key| own.is_none() && keys::is_descriptive(key.as_str())).map(|_| key_column);
        text_below = text[rest.clone()].starts_with(['|', '>']).then_some(key_column);
        if skipped_below.is_none() && text_below.is_none() && !text[content].starts_with('#') {
            found.extend(on_line(text, rest, own.unwrap_or(Credential::Certain)));
        }
    }
    found
}
