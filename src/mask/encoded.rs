//! Text inside other text: base64, hexadecimal and gzip.

use std::io::Read;
use std::ops::Range;

use super::pattern::Pattern;
use crate::value::decode;
use crate::value::encoding::{GZIP_MAGIC, from_base64};

/// Long lines of base64 that follow each other are one word.
static WORD: Pattern = Pattern::new(r"(?:[A-Za-z0-9+/]{60,}\r?\n[ \t]*)*[A-Za-z0-9+/]{8,}={0,2}");
const MOST_INFLATED: u64 = 16 << 20;

/// A word of a text, and what it decodes to.
pub struct Encoded {
    pub place: Range<usize>,
    /// None where it is packed and cannot be opened, so that nothing can be said for it.
    pub text: Option<String>,
}

pub fn is_text(bytes: &[u8]) -> bool {
    let odd = bytes.iter().filter(|byte| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace()).count();
    bytes.len() >= 4
        && (odd <= bytes.len() / 16 || (bytes.len() > 8 && odd < bytes.len() / 2 && str::from_utf8(bytes).is_ok()))
}

pub fn find(text: &str) -> Vec<Encoded> {
    let mut found = Vec::new();
    for place in WORD.ranges(text) {
        let word = &text[place.clone()];
        if word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase() || byte == b'/') {
            continue;
        }
        let digits: Vec<u8> = word.bytes().filter(|byte| !byte.is_ascii_whitespace() && *byte != b'=').collect();
        // A word that was cut, or that follows other letters, may begin at any of four places.
        let readings = (0..4).filter_map(|skipped| unpadded_base64(&digits[skipped..])).chain(hexadecimal(&digits));
        let mut binary = None;
        let count = found.len();
        for bytes in readings {
            if bytes.starts_with(GZIP_MAGIC) {
                found.push(Encoded { place: place.clone(), text: inflate(&bytes) });
            } else if is_text(&bytes) {
                found.push(Encoded { place: place.clone(), text: Some(decode::text(&bytes).into()) });
            } else {
                binary = binary.or(Some(bytes));
            }
        }
        // A binary file may have text in it.
        if let Some(bytes) = binary.filter(|bytes| found.len() == count && bytes.len() > 48) {
            let runs = bytes.split(|byte| !byte.is_ascii_graphic() && *byte != b' ').filter(|run| run.len() >= 8);
            let strings: Vec<_> = runs.map(decode::text).collect();
            found.push(Encoded { place, text: Some(strings.join("\n")) });
        }
    }
    found
}

fn unpadded_base64(digits: &[u8]) -> Option<Vec<u8>> {
    let mut padded = digits.to_vec();
    padded.resize(digits.len().next_multiple_of(4), b'A');
    let mut bytes = from_base64(padded)?;
    bytes.truncate(digits.len() * 3 / 4);
    Some(bytes)
}

fn hexadecimal(digits: &[u8]) -> Option<Vec<u8>> {
    let value = |digit: u8| char::from(digit).to_digit(16);
    digits.chunks_exact(2).map(|pair| Some((value(pair[0])? << 4 | value(pair[1])?) as u8)).collect()
}

fn inflate(packed: &[u8]) -> Option<String> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(packed).take(MOST_INFLATED).read_to_end(&mut bytes).ok()?;
    String::from_utf8(bytes).ok().filter(|text| (text.len() as u64) < MOST_INFLATED)
}
