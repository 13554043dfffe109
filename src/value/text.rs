//! Text from a dump stays text wherever it is shown.

use std::borrow::Cow;

/// What a terminal or an editor would obey rather than show: control codes, and marks that reorder text.
pub fn is_unprintable(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// With each unprintable character written as JSON would escape it, so JSON text stays JSON.
pub fn visible(text: &str) -> Cow<'_, str> {
    // With no early exit, the compiler tests many bytes at once.
    if text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~' | b'\n')) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match is_unprintable(c) && !text[at..].starts_with("\r\n") {
            true => shown.push_str(&format!("\\u{:04x}", u32::from(c))),
            false => shown.push(c),
        }
    }
    shown.into()
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn shorten(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.into(), |(at, _)| format!("{}...", &text[..at]))
}

/// Keeps more of the end, where a Go error has its cause.
pub fn shorten_middle(text: &str, most: usize) -> String {
    let (length, head) = (text.chars().count(), most * 2 / 5);
    if length <= most {
        return text.into();
    }
    let tail: String = text.chars().skip(length - (most - head)).collect();
    let start: String = text.chars().take(head).collect();
    // Half a word misleads, unless the word is most of what is kept.
    let start = start.rsplit_once(' ').filter(|(_, half)| half.len() < 30).map_or(&*start, |(whole, _)| whole);
    let tail = tail.split_once(' ').filter(|(half, _)| half.len() < 30).map_or(&*tail, |(_, whole)| whole);
    format!("{start} ... {tail}")
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b and c`, or `a, b, c, d, e, f and 2 more`.
pub fn listing<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    const MOST: usize = 6;
    let mut words: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if words.len() > MOST + 1 {
        let more = words.split_off(MOST).len();
        words.push(format!("{more} more"));
    }
    match words.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => words.concat(),
    }
}
