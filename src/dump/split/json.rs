//! Boundaries in JSON, and in KYAML, which differs only in its bare keys.

use std::sync::LazyLock;

use memchr::memchr3;
use regex::bytes::Regex;

use super::{Cut, Splitter};

/// Beside a List's own: that of eck-diagnostics' Secrets, and those under which clouds export their logs.
const LIST_KEYS: [&[u8]; 6] = [b"\"items\"", b" items", b"\"Items\"", b"\"events\"", b"\"logEvents\"", b"\"records\""];

static AUDIT_EVENT: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"\{"kind": ?"Event", ?"apiVersion": ?"audit\.k8s\.io/"#).ok());

#[derive(Clone, Copy)]
enum Scan {
    /// The position after the closing bracket.
    Closed(usize),
    /// The position after the `[` of a List's items.
    Items(usize),
    /// The text ended, or a new value began, at this position.
    Unclosed(usize),
}

impl Splitter<'_> {
    pub(super) fn json_value(&mut self) {
        if self.cursor.byte(0) == Some(b'[') {
            let first = self.cursor.find(1, |bytes| bytes.iter().position(|byte| !byte.is_ascii_whitespace()));
            if !matches!(first.and_then(|at| self.cursor.byte(at)), Some(b'{' | b']')) {
                return self.cursor.skip_line();
            }
            self.cursor.advance(1);
            if !self.json_items() {
                return self.cut_short();
            }
            let end = self.list_end(Vec::new());
            return (self.emit)(end);
        }
        match self.scan(0, 0, true) {
            scan @ (Scan::Closed(end) | Scan::Unclosed(end)) => {
                let document = self.document(end, matches!(scan, Scan::Unclosed(_)));
                (self.emit)(document);
            }
            Scan::Items(end) => {
                let mut envelope = self.cursor.take(end);
                if !self.json_items() {
                    return self.cut_short();
                }
                let (Scan::Closed(end) | Scan::Unclosed(end) | Scan::Items(end)) = self.scan(0, 1, false);
                envelope.push(b']');
                envelope.extend(self.cursor.take(end));
                let end = self.list_end(envelope);
                (self.emit)(end);
            }
        }
    }

    /// Passes over the time and the stream's name that an export puts before an audit event, if this line has one.
    pub(super) fn skip_to_audit_event(&mut self) -> bool {
        let head = self.cursor.peek(0, 300);
        let line = &head[..memchr::memchr(b'\n', head).unwrap_or(head.len())];
        let Some(start) = AUDIT_EVENT.as_ref().and_then(|event| Some(event.find(line)?.start())) else { return false };
        self.cursor.advance(start);
        true
    }

    /// Emits the items up to the closing bracket, and tells whether it came.
    fn json_items(&mut self) -> bool {
        (self.emit)(Cut::ListStart);
        loop {
            let is_gap = |byte: &u8| byte.is_ascii_whitespace() || *byte == b',';
            let Some(start) = self.cursor.find(0, |bytes| bytes.iter().position(|byte| !is_gap(byte))) else {
                self.cursor.advance(usize::MAX);
                return false;
            };
            let column = self.cursor.data()[..start].iter().rev().position(|byte| *byte == b'\n');
            self.cursor.advance(start);
            match self.cursor.byte(0) {
                Some(b']') => {
                    self.cursor.advance(1);
                    return true;
                }
                Some(b'{' | b'[') => {}
                _ => {
                    // Not an object: a scalar item, or a stray line, such as a warning on standard error.
                    let is_noise = super::noise::classify(&self.cursor.head_of_line(0), 0).is_some();
                    if is_noise {
                        self.line(0);
                        continue;
                    }
                    let end = self.cursor.find(0, |bytes| memchr3(b'\n', b',', b']', bytes));
                    let stray = self.document(end.unwrap_or(usize::MAX), false);
                    (self.emit)(stray);
                    continue;
                }
            }
            match column
                .and_then(|column| self.indented_item(column))
                .map_or_else(|| self.scan(0, 0, false), Scan::Closed)
            {
                Scan::Closed(end) => {
                    let item = self.document(end, false);
                    (self.emit)(item);
                }
                Scan::Unclosed(end) | Scan::Items(end) => {
                    self.cursor.advance(end);
                    return false;
                }
            }
        }
    }

    /// The end of a pretty-printed item, by indentation: quicker than counting brackets, and a
    /// stray quote or bracket cannot make it swallow its neighbours.
    fn indented_item(&mut self, column: usize) -> Option<usize> {
        if !matches!(self.cursor.peek(0, 2), b"{\n" | b"{\r") {
            return None;
        }
        let second_line = self.cursor.next_line(0);
        let end = self.cursor.block_end(second_line, column);
        if end <= second_line || self.cursor.indent(end) != column {
            return None;
        }
        match self.cursor.byte(end + column)? {
            b'}' => Some(end + column + 1),
            b'{' => Some(end - 1),
            _ => None,
        }
    }

    fn scan(&mut self, mut at: usize, mut depth: usize, stop_at_items: bool) -> Scan {
        let structural = |bytes: &[u8]| bytes.iter().position(|byte| matches!(byte, b'"' | b'{' | b'}' | b'[' | b']'));
        while let Some(found) = self.cursor.find(at, structural) {
            let (before, rest) = self.cursor.data().split_at(found);
            at = found + 1;
            match rest[0] {
                b'"' => at = self.string_end(at),
                b'[' if stop_at_items && depth == 1 && ends_with_items_key(before) => return Scan::Items(at),
                b'{' if depth > 0 && starts_anew(before) => return Scan::Unclosed(found),
                b'{' | b'[' => depth += 1,
                _ if depth <= 1 => return Scan::Closed(at),
                _ => depth -= 1,
            }
        }
        Scan::Unclosed(self.cursor.data().len())
    }

    /// No string spans a line, so a missing quote spoils one line only.
    fn string_end(&mut self, mut at: usize) -> usize {
        while let Some(found) = self.cursor.find(at, |bytes| memchr3(b'"', b'\\', b'\n', bytes)) {
            if self.cursor.data()[found] != b'\\' {
                return found + 1;
            }
            at = found + if self.cursor.byte(found + 1) == Some(b'\r') { 3 } else { 2 };
        }
        self.cursor.data().len()
    }
}

fn ends_with_items_key(text: &[u8]) -> bool {
    let key = text.trim_ascii_end().strip_suffix(b":").map(<[u8]>::trim_ascii_end).unwrap_or_default();
    LIST_KEYS.iter().any(|name| key.ends_with(name))
}

/// A brace at the start of a line, where no value is due, belongs to the next document.
fn starts_anew(before: &[u8]) -> bool {
    before.ends_with(b"\n") && !matches!(before.trim_ascii_end().last(), Some(b'[' | b',' | b':'))
}
