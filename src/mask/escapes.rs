//! Text reduced to what no escaping changes, so that a value is recognised however it was quoted or wrapped.

use std::ops::Range;

use super::pattern::Pattern;

/// The escapes of JSON, Go, Python, URLs and XML.
static ESCAPE: Pattern = Pattern::new(
    r"\\+(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|x[0-9a-fA-F]{2}|[0-3][0-7]{2}|[nrt])|%(?:25)*[0-9a-fA-F]{2}|&(?:amp;)*(?:#[0-9]{1,6}|#[xX][0-9a-fA-F]{1,5}|amp|lt|gt|quot|apos);",
);

/// The letters and digits of a text, and all that is not ASCII.
#[derive(Default)]
pub struct Skeleton {
    pub bytes: Vec<u8>,
    /// Where each byte came from.
    sources: Vec<Range<u32>>,
}

impl Skeleton {
    /// One for the text as it is and, if it seems to hold escapes, one for what they stand for.
    pub fn readings(text: &str) -> Vec<Self> {
        let mut literal = Self { bytes: Vec::with_capacity(text.len()), sources: Vec::with_capacity(text.len()) };
        literal.add_plain(text, 0..text.len());
        if !text.contains(['\\', '%', '&']) {
            return vec![literal];
        }
        let (mut unescaped, mut done) = (Self::default(), 0);
        for escape in ESCAPE.ranges(text) {
            unescaped.add_plain(text, done..escape.start);
            unescaped.add(&meaning(&text[escape.clone()]), escape.clone());
            done = escape.end;
        }
        unescaped.add_plain(text, done..text.len());
        if done == 0 { vec![literal] } else { vec![literal, unescaped] }
    }

    fn add_plain(&mut self, text: &str, part: Range<usize>) {
        for (at, c) in text[part.clone()].char_indices() {
            let source = part.start + at..part.start + at + c.len_utf8();
            self.add(&text.as_bytes()[source.clone()], source);
        }
    }

    fn add(&mut self, bytes: &[u8], source: Range<usize>) {
        for byte in bytes.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()) {
            self.bytes.push(*byte);
            self.sources.push(source.start as u32..source.end as u32);
        }
    }

    /// The part of the text that a part of the skeleton came from.
    pub fn source(&self, part: Range<usize>) -> Range<usize> {
        self.sources[part.start].start as usize..self.sources[part.end - 1].end as usize
    }

    /// Whether a word of the text begins or ends before this byte.
    pub fn is_boundary(&self, at: usize) -> bool {
        at == 0 || at >= self.bytes.len() || self.sources[at - 1].end < self.sources[at].start
    }
}

fn meaning(escape: &str) -> Vec<u8> {
    let number = |digits: &str, radix| u32::from_str_radix(digits, radix).unwrap_or_default();
    let character = |code| char::from_u32(code).map(|c| c.to_string().into_bytes()).unwrap_or_default();
    let body = escape.trim_start_matches('\\');
    if let Some(code) = body.strip_suffix(';').and_then(|entity| Some(entity.split_once('#')?.1)) {
        return character(code.strip_prefix(['x', 'X']).map_or_else(|| number(code, 10), |hex| number(hex, 16)));
    }
    match body.as_bytes() {
        [b'u' | b'U', ..] => character(number(&body[1..], 16)),
        [b'x' | b'%', ..] => vec![number(&body[body.len() - 2..], 16) as u8],
        [b'0'..=b'3', ..] => vec![number(body, 8) as u8],
        _ => Vec::new(),
    }
}
