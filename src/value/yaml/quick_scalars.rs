//! The quick parser's three kinds of text: unquoted, quoted and block.

use std::borrow::Cow;
use std::iter::repeat_n;

use memchr::{memchr_iter, memchr3};

use super::quick::Quick;

/// One line break folds into a space; of several, all but the first remain.
fn fold(text: &mut String, breaks: usize) {
    text.extend(if breaks == 1 { repeat_n(' ', 1) } else { repeat_n('\n', breaks.saturating_sub(1)) });
}

impl<'a> Quick<'a> {
    pub fn plain(&mut self, parent: isize) -> Option<Cow<'a, str>> {
        if !self.starts_plain() {
            return None;
        }
        let mut text = Cow::Borrowed("");
        loop {
            let end = self.plain_end(self.at);
            let line = self.text.get(self.at..end)?.trim_end_matches([' ', '\t']);
            if text.is_empty() {
                text = Cow::Borrowed(line);
            } else {
                text.to_mut().push_str(line);
            }
            self.at = end;
            self.finish_line()?;
            if self.column() <= parent {
                return Some(text);
            }
            let gap = self.bytes.get(end..self.at).filter(|gap| !gap.contains(&b'#'))?;
            fold(text.to_mut(), memchr_iter(b'\n', gap).count());
        }
    }

    pub fn quoted(&mut self) -> Option<Cow<'a, str>> {
        let quote = self.byte(self.at);
        let escape = if quote == b'"' { b'\\' } else { quote };
        let mut text = String::new();
        self.at += 1;
        loop {
            let end = self.at + memchr3(quote, escape, b'\n', self.bytes.get(self.at..)?)?;
            let run = self.text.get(self.at..end)?;
            self.at = end + 1;
            match self.bytes[end] {
                b'\n' => {
                    text.push_str(run.trim_end_matches([' ', '\t']));
                    fold(&mut text, self.skip_breaks()?);
                }
                b'\\' if self.byte(self.at) == b'\n' => {
                    self.at += 1;
                    text.push_str(run);
                    text.extend(repeat_n('\n', self.skip_breaks()? - 1));
                }
                b'\\' => {
                    text.push_str(run);
                    text.push(self.escaped()?);
                }
                b'\'' if self.byte(self.at) == b'\'' => {
                    self.at += 1;
                    text.extend([run, "'"]);
                }
                _ if text.is_empty() => return Some(Cow::Borrowed(run)),
                _ => return Some(Cow::Owned(text + run)),
            }
        }
    }

    /// Just after a line break, skips blank lines and indentation, and counts the breaks.
    fn skip_breaks(&mut self) -> Option<usize> {
        let mut breaks = 1;
        loop {
            self.line_start = self.at;
            if self.at_document_marker() {
                return None;
            }
            self.skip_blanks();
            if *self.bytes.get(self.at)? != b'\n' {
                return Some(breaks);
            }
            self.at += 1;
            breaks += 1;
        }
    }

    fn escaped(&mut self) -> Option<char> {
        let code = self.byte(self.at);
        self.at += 1;
        let digits = match code {
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            b'"' | b'\\' | b'/' | b' ' | b'\t' | b'\'' => return Some(char::from(code)),
            _ => {
                let at = b"0abtnvfreN_LP".iter().position(|letter| *letter == code)?;
                return "\0\x07\x08\t\n\x0b\x0c\r\x1b\u{85}\u{a0}\u{2028}\u{2029}".chars().nth(at);
            }
        };
        let hex = self.text.get(self.at..self.at + digits).filter(|hex| !hex.starts_with('+'))?;
        self.at += digits;
        char::from_u32(u32::from_str_radix(hex, 16).ok()?)
    }

    pub fn block_scalar(&mut self, parent: isize, built: bool) -> Option<String> {
        let folded = self.byte(self.at) == b'>';
        let (mut chomping, mut indent) = (None, None);
        self.at += 1;
        while !self.is_blank(self.at) {
            match self.byte(self.at) {
                sign @ (b'+' | b'-') if chomping.is_none() => chomping = Some(sign),
                digit @ b'1'..=b'9' if indent.is_none() => {
                    indent = Some(parent.max(0) as usize + usize::from(digit - b'0'))
                }
                _ => return None,
            }
            self.at += 1;
        }
        self.skip_blanks();
        if parent < 0 || !matches!(self.byte(self.at), b'\n' | b'#') {
            return None;
        }
        self.at = self.line_end(self.at) + 1;

        let mut text = String::new();
        let (mut breaks, mut widest_blank, mut previous_was_flush) = (0, 0, None);
        while self.at < self.bytes.len() {
            let content = self.after_spaces(self.at);
            let (spaces, end) = (content - self.at, self.line_end(content));
            if content == end && indent.is_none_or(|indent| spaces <= indent) {
                widest_blank = widest_blank.max(spaces);
            } else {
                let indent = *indent.get_or_insert(spaces.max(widest_blank).max(parent as usize + 1));
                if spaces < indent && self.byte(content) == b'\t' {
                    return None;
                }
                if spaces < indent {
                    break;
                }
                let line = self.text.get(self.at + indent..end)?;
                let flush = !line.starts_with([' ', '\t']);
                if built && folded && flush && previous_was_flush == Some(true) {
                    fold(&mut text, breaks);
                    text.push_str(line);
                } else if built {
                    text.extend(repeat_n('\n', breaks));
                    text.push_str(line);
                }
                (breaks, previous_was_flush) = (0, Some(flush));
            }
            breaks += usize::from(end < self.bytes.len());
            self.at = end + 1;
        }
        let kept = match chomping {
            Some(b'+') => breaks,
            None if previous_was_flush.is_some() => breaks.min(1),
            _ => 0,
        };
        text.extend(repeat_n('\n', if built { kept } else { 0 }));
        self.seek_content().map(|()| text)
    }
}
