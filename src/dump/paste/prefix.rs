//! Colour, and what a pipeline or a mail program puts before each line.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// In order: the job and step of `gh run view --log`; a time, a tag in brackets or the line number of `cat -n`;
/// GitLab's stream number. Compose names the container before a bar.
const STAMP: &str = r"(?x-u) ^ (?: [!-~][\ -~]* \t [\ -~]+ \t (?u:\x{feff})? )??
    (?: (?: \d{4}[-/]\d\d[-/]\d\d[T\ ] | [A-Z][a-z]{2}\ [\ \d]\d\  )? \d\d:\d\d:\d\d (?:[.,]\d+)? (?: Z | [+-]\d\d:?\d\d )?
        (?: \ [0-9a-f]{2}[OE] )? (?: [\ \t] | $ )
      | (?: \[ [\w\ :./+,-]{1,120} \] :? (?: [\ \t] | $ ) )+
      | (?: [\w.-]+ \ + )? \| (?: \  | $ )
      | \ * \d+ \t )";

static STAMPS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(STAMP).ok());

/// A line as its program printed it: without colour, mail quotes or a timestamp.
pub fn plain(line: &str) -> String {
    let line = without_escapes(line);
    let line = after_quotes(&line, false).unwrap_or(&line);
    after_stamp(line).unwrap_or(line).into()
}

/// What a terminal would show of a line.
pub fn without_escapes(line: &str) -> Cow<'_, str> {
    if !line.contains('\u{1b}') {
        return line.into();
    }
    let stripped = anstream::adapter::strip_str(line).to_string();
    // A carriage return has the rest of the line written over its start.
    stripped.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default().to_string().into()
}

pub fn after_stamp(line: &str) -> Option<&str> {
    Some(&line[STAMPS.as_ref()?.find(line)?.end()..])
}

/// `is_tight` where the mail program puts no space after the last mark.
pub fn after_quotes(line: &str, is_tight: bool) -> Option<&str> {
    let mut rest = line.strip_prefix('>')?;
    while let Some(inner) = rest.strip_prefix('>').or_else(|| rest.strip_prefix(" >")) {
        rest = inner;
    }
    Some(if is_tight { rest } else { rest.strip_prefix([' ', '\u{a0}']).unwrap_or(rest) })
}
