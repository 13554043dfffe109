//! Spellings that Go's parser reads and the specification forbids. Where the full parser stops at
//! one, it is respelt on its own line and the text is read again.

use granit_parser::{ErrorKind, ScanError};

use super::events::parser;

/// The text with the fault mended; None where Go refuses it too.
pub fn respell(text: &str, error: &ScanError) -> Option<String> {
    let at = error.marker().byte_offset()?;
    let (before, after) = text.split_at_checked(at)?;
    match error.kind() {
        ErrorKind::CommentNotSeparated => Some(format!("{before} {after}")),
        // A comment after an empty block of text, further out than that text would have stood.
        ErrorKind::InvalidBlockScalarIndent if after.starts_with('#') => {
            Some([before.trim_end_matches(' '), after].concat())
        }
        ErrorKind::UnknownQuotedScalarEscape => {
            let backslash = at + escaped_apostrophe(after)?;
            Some([&text[..backslash], &text[backslash + 1..]].concat())
        }
        ErrorKind::TabInBlockIndentation | ErrorKind::TabInIndentation | ErrorKind::TabInPlainScalar => {
            // Where an unquoted value ends the line above, the error points at that value.
            let mut start = before.rfind('\n').map_or(0, |end| end + 1);
            for line in text[start..].split_inclusive('\n') {
                if margin_of(line).contains('\t') {
                    break;
                }
                start += line.len();
            }
            let (above, line) = text.split_at(start);
            let (margin, content) = line.split_at(margin_of(line).len());
            if margin.is_empty() || !ends_in_flow_or_quote(above) {
                return None;
            }
            Some([above, &" ".repeat(margin.len()), content].concat())
        }
        _ => None,
    }
}

fn margin_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn escaped_apostrophe(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        if byte == b'\\' && bytes.next()?.1 == b'\'' {
            return Some(at);
        }
    }
    None
}

/// Indentation means nothing there, so a tab is only space.
fn ends_in_flow_or_quote(text: &str) -> bool {
    let error = parser(text).find_map(Result::err);
    error.is_some_and(|error| {
        matches!(error.kind(), ErrorKind::UnclosedFlowCollection { .. } | ErrorKind::UnclosedQuotedScalar)
    })
}
