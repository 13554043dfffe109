//! Undoes what terminals, pipelines, mail and chat do to a dump, before it is split. Every line keeps its number.

mod lines;
mod margins;
mod prefix;
mod retyped;

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};

use fearless_simd::{Level, dispatch};
use memchr::memrchr;

pub(super) use margins::{FLATTENED, has_one_level, is_flattened, wrapping_hint};
pub use prefix::plain;
pub(super) use retyped::{CURLED, Retyped, may_be_curled, single_spaced};

use crate::value::decode;
use lines::Lines;

const BUFFER_BYTES: usize = 128 << 10;
/// A longer line is restored in parts.
const LONGEST_PART: u64 = 2 << 20;

/// A stream of text as it was before it was pasted. Lines that show no sign of that pass unread.
pub(super) struct Restored<'a, R> {
    input: BufReader<R>,
    lines: Lines,
    /// How much of the input's buffer is known to need no change.
    untouched: usize,
    part: io::Cursor<Vec<u8>>,
    is_within_line: bool,
    /// Set at the first change, from when offsets into the stream say nothing of the file.
    altered: &'a Cell<bool>,
}

impl<'a, R: Read> Restored<'a, R> {
    pub fn new(input: R, altered: &'a Cell<bool>) -> Self {
        let (input, part) = (BufReader::with_capacity(BUFFER_BYTES, input), io::Cursor::default());
        Self { input, lines: Lines::default(), untouched: 0, part, is_within_line: false, altered }
    }

    /// Finds the next run of untouched lines, or else restores one line.
    fn refill(&mut self) -> io::Result<()> {
        let ahead = self.input.fill_buf()?;
        if !self.is_within_line && !self.lines.needs_every_line() {
            // A line that goes on past the buffer is searched when it is whole.
            let whole_lines = &ahead[..memrchr(b'\n', ahead).map_or(0, |end| end + 1)];
            let before_sign = &ahead[..first_sign(whole_lines).unwrap_or(whole_lines.len())];
            if let Some(end) = memrchr(b'\n', before_sign) {
                self.untouched = end + 1;
                return Ok(());
            }
        }
        self.part.set_position(0);
        let part = self.part.get_mut();
        part.clear();
        let read = self.input.by_ref().take(LONGEST_PART).read_until(b'\n', part);
        // What came before an error is still of use, and the next read meets the error again.
        if part.is_empty() {
            return read.map(drop);
        }
        let is_rest = std::mem::replace(&mut self.is_within_line, !part.ends_with(b"\n"));
        if !self.lines.needs_every_line() && first_sign(part).is_none() {
            return Ok(());
        }
        let text = decode::text(part);
        let line = text.trim_end_matches(['\r', '\n']);
        let restored = if is_rest { prefix::without_escapes(line) } else { self.lines.restore(line)? };
        if matches!(restored, Cow::Owned(_)) || restored.len() != line.len() {
            *part = [&restored, &text[line.len()..]].concat().into_bytes();
            self.altered.set(true);
        }
        Ok(())
    }
}

impl<R: Read> Read for Restored<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut has_ended = false;
        while !has_ended && self.untouched == 0 && self.part.fill_buf()?.is_empty() {
            self.refill()?;
            has_ended = self.input.fill_buf().is_ok_and(<[u8]>::is_empty);
        }
        if self.untouched == 0 {
            return self.part.read(buffer);
        }
        let most = self.untouched.min(buffer.len());
        let count = self.input.read(&mut buffer[..most])?;
        self.untouched -= count;
        Ok(count)
    }
}

/// Whether a byte, after another, is rare in what kubectl prints and common in pasted text. It has no branch, so that
/// the compiler tests many bytes at once.
#[inline(always)]
fn is_sign(before: u8, byte: u8) -> bool {
    let ends_line = (byte == b'\n') | (byte == b'\r');
    let is_letter = byte.wrapping_sub(b'a') < 26;
    let starts_usually = is_letter | ends_line | (byte == b' ') | (byte == b'-') | (byte == b'{') | (byte == b'}');
    // 0xc2 is the first byte of a no-break space.
    let is_rare = ((byte < b' ') & !ends_line) | (byte == 0xc2) | (byte == b'`');
    let ends_a_prefix = (before == b'|') & (byte == b' ');
    is_rare
        | ends_a_prefix
        | ((before == b'\n') & !starts_usually)
        | ((before == b' ') & ends_line)
        | ((before == b'{') & is_letter)
}

/// In text that starts with a line.
fn first_sign(text: &[u8]) -> Option<usize> {
    dispatch!(Level::new(), _ => first_sign_by_blocks(text))
}

/// Inlined, it is compiled for each width of vector that a processor may have.
#[inline(always)]
fn first_sign_by_blocks(text: &[u8]) -> Option<usize> {
    const BLOCK: usize = 128;
    if is_sign(b'\n', *text.first()?) {
        return Some(0);
    }
    for (number, (before, bytes)) in text.chunks(BLOCK).zip(text[1..].chunks(BLOCK)).enumerate() {
        // Most of a dump is base64, which this quicker test passes.
        let is_in_a_word = |byte: &u8| (byte.wrapping_sub(b'+') <= b'z' - b'+') & (*byte != b'`');
        if is_in_a_word(&before[0]) && bytes.iter().fold(true, |all, byte| all & is_in_a_word(byte)) {
            continue;
        }
        let signs = || before.iter().zip(bytes).map(|(before, byte)| is_sign(*before, *byte));
        if signs().fold(false, |any, sign| any | sign) {
            return signs().position(|sign| sign).map(|at| number * BLOCK + at + 1);
        }
    }
    None
}

#[cfg(test)]
mod tests;
