//! A line-based parser for the YAML that kubectl and charts write, several times quicker than
//! events. Like Go's parser, it accepts flow collections and quoted text at any indentation.
//! On anything else, valid or not, it answers None.

use std::borrow::Cow;

use fearless_simd::{Level, dispatch};
use memchr::{memchr, memchr3};

use super::locate::Seeker;
use super::scalar;
use crate::value::{Path, Select, Step, Text, TreeLimits, Unfinished, Value};

pub fn parse(text: &str, select: &Select, max_depth: usize) -> Option<Value> {
    Some(parse_noting_repeats(text, select, max_depth)?.0)
}

/// With whether any map repeats a key.
pub fn parse_noting_repeats(text: &str, select: &Select, max_depth: usize) -> Option<(Value, bool)> {
    let mut parser = Quick::new(text, max_depth, Seeker::default());
    Some((parser.document(select)?, parser.has_repeated_key))
}

/// Where the deepest part of a path begins that the text has.
pub fn offset_of(text: &str, path: &Path) -> Option<usize> {
    let mut parser = Quick::new(text, TreeLimits::default().depth, Seeker::new(path));
    parser.document(&Select::Nothing).map(|_| parser.seeker.offset.min(text.len()))
}

/// Control codes, which YAML forbids, and byte order marks, whose meaning depends on their place.
fn has_odd_characters(text: &str) -> bool {
    // With no early exit, the compiler tests many bytes at once.
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') | (byte == b'\n') | (byte == b'\t');
    if dispatch!(Level::new(), _ => text.bytes().fold(true, |all, byte| all & is_plain(byte))) {
        return false;
    }
    text.chars()
        .any(|c| (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}'))
}

/// Between values, `at` is on the first character of a line that has content.
pub(super) struct Quick<'a> {
    pub text: &'a str,
    pub bytes: &'a [u8],
    pub at: usize,
    pub line_start: usize,
    depth_left: usize,
    has_repeated_key: bool,
    seeker: Seeker<'a>,
    unfinished: Unfinished,
}

/// YAML bounds a key without `?` at 1024 characters. Near that, the full parser decides.
const LONGEST_KEY: usize = 512;

/// A key, and whether it was unquoted.
type RawKey<'a> = (Cow<'a, str>, bool);

impl<'a> Quick<'a> {
    fn new(text: &'a str, depth_left: usize, seeker: Seeker<'a>) -> Self {
        Self {
            text,
            bytes: text.as_bytes(),
            at: 0,
            line_start: 0,
            depth_left,
            has_repeated_key: false,
            seeker,
            unfinished: Unfinished::new(),
        }
    }

    fn document(&mut self, select: &Select) -> Option<Value> {
        if has_odd_characters(self.text) {
            return None;
        }
        self.seek_content()?;
        if self.column() < 0 {
            return Some(Value::Null);
        }
        let value = self.node(-1, select)?;
        (self.column() < 0).then_some(value)
    }

    /// Just after a key, which lies on one line.
    fn enter_field(&mut self, (key, _): &RawKey) {
        self.seeker.enter(self.at, |step| step.name().is_some_and(|name| name == key || name == scalar::key(key)));
    }

    fn enter_item(&mut self, position: usize) {
        self.seeker.enter(self.at, |step| *step == Step::Index(position));
    }

    /// The end of the text reads as the end of a line.
    pub fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(b'\n')
    }

    pub fn is_blank(&self, at: usize) -> bool {
        matches!(self.byte(at), b' ' | b'\n' | b'\t')
    }

    /// -1 at the end of the text.
    pub fn column(&self) -> isize {
        if self.at >= self.bytes.len() { -1 } else { (self.at - self.line_start) as isize }
    }

    pub fn line_end(&self, from: usize) -> usize {
        self.bytes.get(from..).and_then(|rest| memchr(b'\n', rest)).map_or(self.bytes.len(), |found| from + found)
    }

    pub fn after_spaces(&self, mut at: usize) -> usize {
        while self.bytes.get(at..at + 4) == Some(b"    ") {
            at += 4;
        }
        while self.byte(at) == b' ' {
            at += 1;
        }
        at
    }

    pub fn skip_blanks(&mut self) {
        while matches!(self.byte(self.at), b' ' | b'\t') {
            self.at += 1;
        }
    }

    /// From the start of a line to the next content, past blank lines and comments.
    pub fn seek_content(&mut self) -> Option<()> {
        while self.at < self.bytes.len() {
            self.line_start = self.at;
            self.at = self.after_spaces(self.at);
            match self.byte(self.at) {
                b'\n' | b'#' => self.at = self.line_end(self.at) + 1,
                b'\t' => {
                    self.skip_blanks();
                    if !self.at_line_end() {
                        return None;
                    }
                    self.at = self.line_end(self.at) + 1;
                }
                _ if self.at == self.line_start && self.at_document_marker() => return None,
                _ => break,
            }
        }
        Some(())
    }

    pub fn at_document_marker(&self) -> bool {
        matches!(self.bytes.get(self.at..self.at + 3), Some(b"---" | b"...")) && self.is_blank(self.at + 3)
    }

    fn at_line_end(&self) -> bool {
        matches!(self.byte(self.at), b'\n' | b'#')
    }

    /// Only a comment may remain on this line.
    pub fn finish_line(&mut self) -> Option<()> {
        self.skip_blanks();
        if !self.at_line_end() {
            return None;
        }
        self.at = if self.byte(self.at) == b'\n' { self.at } else { self.line_end(self.at) } + 1;
        self.seek_content()
    }

    fn at_dash(&self) -> bool {
        self.byte(self.at) == b'-' && self.is_blank(self.at + 1)
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Option<Value>) -> Option<Value> {
        self.depth_left = self.depth_left.checked_sub(1)?;
        let value = read(self);
        self.depth_left += 1;
        value
    }

    fn node(&mut self, parent: isize, select: &Select) -> Option<Value> {
        let (start, line_start, column) = (self.at, self.line_start, self.column());
        if self.at_dash() {
            return self.nested(|parser| parser.list(column, select));
        }
        match self.key() {
            Some(key) => self.nested(|parser| parser.map(column, key, select)),
            None => {
                (self.at, self.line_start) = (start, line_start);
                self.inline(parent, select)
            }
        }
    }

    fn list(&mut self, column: isize, select: &Select) -> Option<Value> {
        let (start, mut count) = (self.unfinished.items.len(), 0);
        while self.column() == column && self.at_dash() {
            self.at = self.after_spaces(self.at + 1);
            if self.at_line_end() {
                self.finish_line()?;
            }
            self.enter_item(count);
            let item = if self.column() > column { self.node(column, select)? } else { Value::Null };
            self.seeker.leave();
            count += 1;
            if select.builds() {
                self.unfinished.items.push(item);
            }
        }
        (self.column() <= column).then(|| self.unfinished.list_from(start))
    }

    fn map(&mut self, column: isize, mut key: RawKey<'a>, select: &Select) -> Option<Value> {
        let start = self.unfinished.entries.len();
        loop {
            let inner = select.field(&key.0);
            self.enter_field(&key);
            self.skip_blanks();
            let value = if !self.at_line_end() {
                self.inline(column, inner)?
            } else {
                self.finish_line()?;
                self.block_below(column, inner)?
            };
            self.seeker.leave();
            if inner.builds() {
                self.unfinished.entries.push((Self::key_text(key), value));
            }
            if self.column() != column {
                return (self.column() < column).then(|| self.map_from(start));
            }
            key = self.key()?;
        }
    }

    fn map_from(&mut self, start: usize) -> Value {
        let (count, map) = (self.unfinished.entries.len() - start, self.unfinished.map_from(start));
        self.has_repeated_key |= map.entries().len() < count;
        map
    }

    /// The value on the lines after a key. A list may stand at the key's own column.
    fn block_below(&mut self, column: isize, select: &Select) -> Option<Value> {
        let inside = |parser: &Self| parser.column() > column || (parser.column() == column && parser.at_dash());
        if matches!(select, Select::Unread) {
            while inside(self) {
                self.at = self.line_end(self.at) + 1;
                self.seek_content()?;
            }
        }
        if inside(self) { self.node(column, select) } else { Some(Value::Null) }
    }

    fn key_text((text, plain): RawKey<'a>) -> Text {
        if plain { scalar::key(&text) } else { text.into() }
    }

    /// Reads a key and its colon.
    fn key(&mut self) -> Option<RawKey<'a>> {
        if matches!(self.byte(self.at), b'"' | b'\'') {
            let line = self.line_start;
            let text = self.quoted()?;
            self.at = self.after_spaces(self.at) + 1;
            let is_key = line == self.line_start && self.byte(self.at - 1) == b':' && self.is_blank(self.at);
            return (is_key && text.len() <= LONGEST_KEY).then_some((text, false));
        }
        if !self.starts_plain() {
            return None;
        }
        let end = self.plain_end(self.at);
        let text = self.text.get(self.at..end)?.trim_end_matches([' ', '\t']);
        self.at = end + 1;
        (self.byte(end) == b':' && text != "<<" && text.len() <= LONGEST_KEY).then_some((Cow::Borrowed(text), true))
    }

    pub fn starts_plain(&self) -> bool {
        match self.byte(self.at) {
            b'-' | b'?' | b':' => !self.is_blank(self.at + 1),
            b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' | b'|' | b'>' | b'%' | b'@' | b'`' => false,
            byte => !matches!(byte, b'"' | b'\'' | b'\t' | b'\n'),
        }
    }

    /// Where unquoted text stops: at the line's end, at a key's colon, or at a comment.
    pub fn plain_end(&self, mut at: usize) -> usize {
        while let Some(found) = self.bytes.get(at..).and_then(|rest| memchr3(b'\n', b':', b'#', rest)) {
            at += found;
            match self.bytes[at] {
                b':' if !self.is_blank(at + 1) => at += 1,
                b'#' if at > 0 && !self.is_blank(at - 1) => at += 1,
                _ => return at,
            }
        }
        self.bytes.len()
    }

    /// A value that starts on the current line.
    fn inline(&mut self, parent: isize, select: &Select) -> Option<Value> {
        let built = select.builds();
        match self.byte(self.at) {
            b'|' | b'>' => self.block_scalar(parent, built).map(Value::from),
            b'"' | b'\'' | b'[' | b'{' => {
                let value = self.flow(select)?;
                self.finish_line().map(|()| value)
            }
            _ => self.plain(parent).map(|text| if built { scalar::resolve(&text) } else { Value::Null }),
        }
    }

    fn flow(&mut self, select: &Select) -> Option<Value> {
        match self.byte(self.at) {
            b'[' => self.nested(|parser| parser.flow_list(select)),
            b'{' => self.nested(|parser| parser.flow_map(select)),
            b'"' | b'\'' => {
                self.quoted().map(|text| if select.builds() { Value::Str(text.into()) } else { Value::Null })
            }
            _ => self.flow_plain().map(scalar::resolve),
        }
    }

    fn flow_plain(&mut self) -> Option<&'a str> {
        if !self.starts_plain() {
            return None;
        }
        let start = self.at;
        loop {
            match self.byte(self.at) {
                b',' | b'[' | b']' | b'{' | b'}' | b'\n' => break,
                b':' if self.is_blank(self.at + 1) => break,
                b':' if b",[]{}".contains(&self.byte(self.at + 1)) => return None,
                b'#' if self.is_blank(self.at - 1) => break,
                _ => self.at += 1,
            }
        }
        Some(self.text.get(start..self.at)?.trim_end_matches([' ', '\t']))
            .filter(|text| text.len() > 1 || !"-?:".contains(text))
    }

    /// The next byte that matters inside a flow collection.
    fn flow_peek(&mut self) -> Option<u8> {
        loop {
            match self.bytes.get(self.at)? {
                b' ' | b'\t' => self.at += 1,
                b'#' => self.at = self.line_end(self.at),
                b'\n' => {
                    self.line_start = self.at + 1;
                    self.at = self.after_spaces(self.line_start);
                }
                byte => return Some(*byte),
            }
        }
    }

    /// Calls `entry` for each entry between a pair of brackets.
    fn flow_entries(&mut self, close: u8, mut entry: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.at += 1;
        while self.flow_peek()? != close {
            entry(self)?;
            match self.flow_peek()? {
                b',' => self.at += 1,
                byte if byte == close => {}
                _ => return None,
            }
        }
        self.at += 1;
        Some(())
    }

    fn flow_list(&mut self, select: &Select) -> Option<Value> {
        let start = self.unfinished.items.len();
        self.flow_entries(b']', |parser| {
            parser.enter_item(parser.unfinished.items.len() - start);
            let item = parser.flow(select)?;
            parser.unfinished.items.push(item);
            parser.seeker.leave();
            Some(())
        })?;
        Some(self.unfinished.list_from(start))
    }

    fn flow_map(&mut self, select: &Select) -> Option<Value> {
        let start = self.unfinished.entries.len();
        self.flow_entries(b'}', |parser| {
            let line = parser.line_start;
            let key = match parser.byte(parser.at) {
                b'"' | b'\'' => (parser.quoted()?, false),
                _ => (Cow::Borrowed(parser.flow_plain().filter(|text| *text != "<<")?), true),
            };
            if parser.flow_peek()? != b':' || parser.line_start != line {
                return None;
            }
            parser.at += 1;
            let inner = select.field(&key.0);
            parser.enter_field(&key);
            let value = if matches!(parser.flow_peek()?, b',' | b'}') { Value::Null } else { parser.flow(inner)? };
            parser.seeker.leave();
            if inner.builds() {
                parser.unfinished.entries.push((Self::key_text(key), value));
            }
            Some(())
        })?;
        Some(self.map_from(start))
    }
}
