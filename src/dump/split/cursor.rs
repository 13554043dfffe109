//! A window onto a stream. Positions count from the first byte not yet consumed.

use std::io::{self, Read};

use fearless_simd::{Level, dispatch};
use memchr::{memchr, memchr_iter};

use crate::value::decode;

pub struct Cursor<'a> {
    reader: &'a mut dyn Read,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    ended: bool,
    overflow: bool,
    pub limit: usize,
    pub line: usize,
    pub offset: Option<u64>,
    pub error: Option<io::Error>,
}

/// The buffer starts small for the sake of many small files, and grows to this as a stream goes on.
const USUAL_SIZE: usize = 256 << 10;

impl<'a> Cursor<'a> {
    pub fn new(reader: &'a mut dyn Read, line: usize, offset: Option<u64>, limit: usize) -> Self {
        Self {
            reader,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            ended: false,
            overflow: false,
            limit,
            line,
            offset,
            error: None,
        }
    }

    pub fn data(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// Reads more; false at the end of the stream, or when the window is at its limit.
    pub fn fill(&mut self) -> bool {
        self.overflow |= self.data().len() >= self.limit;
        if self.ended || self.overflow {
            return false;
        }
        if self.end == self.buffer.len() {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
            if self.buffer.len() < USUAL_SIZE || self.end > self.buffer.len() / 2 {
                self.buffer.resize((self.buffer.len() * 2).max(8192).min(self.limit.saturating_add(USUAL_SIZE)), 0);
            }
        }
        match self.reader.read(&mut self.buffer[self.end..]) {
            Ok(0) => self.ended = true,
            Ok(count) => self.end += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => (self.ended, self.error) = (true, Some(error)),
        }
        !self.ended
    }

    /// False once a read has failed or the window has overflowed.
    pub fn is_sound(&self) -> bool {
        self.error.is_none() && !self.overflow
    }

    pub fn take_overflow(&mut self) -> bool {
        std::mem::take(&mut self.overflow)
    }

    #[inline]
    pub fn byte(&mut self, at: usize) -> Option<u8> {
        while self.start + at >= self.end {
            if !self.fill() {
                return None;
            }
        }
        Some(self.buffer[self.start + at])
    }

    pub fn peek(&mut self, at: usize, length: usize) -> &[u8] {
        self.byte(at + length);
        let rest = self.data().get(at..).unwrap_or_default();
        &rest[..length.min(rest.len())]
    }

    /// The first position from `at` on that `search` finds, reading on as needed.
    #[inline]
    pub fn find(&mut self, mut at: usize, search: impl Fn(&[u8]) -> Option<usize>) -> Option<usize> {
        loop {
            if let Some(found) = self.data().get(at..).and_then(&search) {
                return Some(at + found);
            }
            at = at.max(self.data().len());
            if !self.fill() {
                return None;
            }
        }
    }

    pub fn next_line(&mut self, at: usize) -> usize {
        self.find(at, |bytes| memchr(b'\n', bytes)).map_or_else(|| self.data().len(), |end| end + 1)
    }

    pub fn indent(&mut self, at: usize) -> usize {
        let content = self.find(at, |bytes| bytes.iter().position(|byte| !matches!(byte, b' ' | b'\t')));
        content.unwrap_or(self.data().len()).saturating_sub(at)
    }

    /// From the line at `at`, the first line with content indented by `column` or less; or else the end.
    pub fn block_end(&mut self, mut at: usize, column: usize) -> usize {
        loop {
            let margin = self.peek(at, column + 1);
            match margin.iter().find(|byte| !matches!(byte, b' ' | b'\t')) {
                None if margin.is_empty() => return self.data().len(),
                None | Some(b'\r' | b'\n') => {
                    let text = self.data();
                    at = self.next_line(dispatch!(Level::new(), _ => past_deeper_lines(text, at, column)));
                }
                Some(_) => return at,
            }
        }
    }

    /// Enough of a line to tell what it is, without its line end.
    pub fn head_of_line(&mut self, at: usize) -> String {
        let head = self.peek(at, 400);
        decode::text(head[..memchr(b'\n', head).unwrap_or(head.len())].trim_ascii_end()).into_owned()
    }

    pub fn advance(&mut self, length: usize) {
        let length = length.min(self.data().len());
        self.line += memchr_iter(b'\n', &self.data()[..length]).count();
        self.offset = self.offset.map(|offset| offset + length as u64);
        self.start += length;
    }

    pub fn take(&mut self, length: usize) -> Vec<u8> {
        let bytes = self.data()[..length.min(self.data().len())].to_vec();
        self.advance(length);
        bytes
    }

    pub fn take_line(&mut self) -> String {
        let end = self.next_line(0);
        decode::text(&self.take(end)).replace("\r\n", "\n")
    }

    /// Holds no more than a buffer of the line, however long it is.
    pub fn skip_line(&mut self) {
        loop {
            let found = memchr(b'\n', self.data());
            self.advance(found.map_or(self.data().len(), |end| end + 1));
            if found.is_some() || !self.fill() {
                return;
            }
        }
    }
}

/// A position from `at` on, such that each line that starts between the two is indented by more than `column`.
/// It tests whole blocks with no branch, so that the compiler takes many bytes at once.
#[inline(always)]
fn past_deeper_lines(text: &[u8], mut at: usize, column: usize) -> usize {
    const BLOCK: usize = 128;
    // The cost grows with the column, and no list's items stand further in.
    const WIDEST: usize = 12;
    while let Some(window) = text.get(at..=at + BLOCK + column).filter(|_| column <= WIDEST) {
        let mut unlike_spaces = [0_u8; BLOCK];
        for shifted in window[1..].windows(BLOCK) {
            unlike_spaces.iter_mut().zip(shifted).for_each(|(bits, byte)| *bits |= byte ^ b' ');
        }
        let starts_shallow_line = |(byte, bits): (&u8, u8)| (*byte == b'\n') & (bits != 0);
        if window.iter().zip(unlike_spaces).map(starts_shallow_line).fold(false, |any, starts| any | starts) {
            break;
        }
        // A long line is passed over in one search.
        let rest = &text[at + BLOCK..];
        at += BLOCK + memchr(b'\n', rest).unwrap_or(rest.len());
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_ends_at_its_first_shallow_line_wherever_that_falls() {
        for (column, filler) in [0, 2, 8, 13].into_iter().flat_map(|column| (0..400).map(move |size| (column, size))) {
            let (margin, long) = (" ".repeat(column), "x".repeat(filler));
            let inside = format!("{margin} a\n\n{margin}\tb\r\n\r\n{margin} {long}\n")
                + &format!("{margin} c\n").repeat(filler / 4);
            for last in ["", "}", &format!("{margin}}}\n{inside}"), &format!("}}\n{inside}")] {
                let text = format!("{inside}{last}");
                assert_eq!(Cursor::new(&mut text.as_bytes(), 1, None, usize::MAX).block_end(0, column), inside.len());
            }
        }
    }
}
