//! Restores one line after another. The lines of a value are indented, so what stands at the margin is not
//! the cluster's; anything further in is changed only once the margin has shown the same damage.

use std::borrow::Cow;
use std::io;
use std::sync::LazyLock;

use regex::Regex;

use super::prefix::{after_quotes, after_stamp, without_escapes};
use crate::dump::split;

const NO_BREAK: char = '\u{a0}';
/// A terminal that pads its lines is no narrower.
const NARROWEST: usize = 40;

/// The first line of what kubectl prints.
static OPENING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"^ {0,2}(---\s*$|(- )?(apiVersion|kind):\s|[\[{]\s*$|\[?\{\s*"(apiVersion|kind|type)")"#).ok()
});

/// Markdown's and Jira's. Markdown's names a language only where the line ends after it.
static FENCE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(```|~~~)([a-z]+ *$)?|\{(code|noformat)(:[a-z=|]+)?\}").ok());

#[derive(Default)]
pub struct Lines {
    /// Between the marks that `kubectl cluster-info dump` puts round a container's log.
    in_log: bool,
    in_fence: bool,
    in_quote: bool,
    is_quote_tight: bool,
    /// Set once a dump has begun behind a timestamp: the spaces that stood between the two. Until then the text is
    /// a log, whose times are evidence.
    after_stamps: Option<usize>,
    is_padded: bool,
}

impl Lines {
    /// Whether even a line with no sign of damage may change what is known.
    pub fn needs_every_line(&self) -> bool {
        self.in_log || self.in_quote || self.after_stamps.is_some()
    }

    pub fn restore<'a>(&mut self, line: &'a str) -> io::Result<Cow<'a, str>> {
        if self.in_log || line.starts_with("==== START logs") {
            self.in_log = !line.contains("==== END logs");
            return Ok(line.into());
        }
        if line.eq_ignore_ascii_case("Content-Transfer-Encoding: quoted-printable") {
            return Err(io::Error::other("it is an encoded mail; save its text or attachment from a mail program"));
        }
        let shown = without_escapes(line);
        let unquoted = self.unquoted(&shown);
        let spaced = with_plain_spaces(unquoted);
        let unstamped = self.unstamped(&spaced);
        let unfenced = self.unfenced(unstamped);
        let restored = self.unpadded(unfenced);
        Ok(if restored == line { line.into() } else { restored.to_string().into() })
    }

    fn unquoted<'a>(&mut self, line: &'a str) -> &'a str {
        let is_prompt = || !self.in_quote && split::is_command_or_helm_output(line);
        let Some(rest) = after_quotes(line, true).filter(|_| !is_prompt()) else {
            (self.in_quote, self.is_quote_tight) = (false, false);
            return line;
        };
        self.in_quote = true;
        self.is_quote_tight |= rest.starts_with(|c: char| !c.is_whitespace());
        after_quotes(line, self.is_quote_tight).unwrap_or(rest)
    }

    fn unstamped<'a>(&mut self, line: &'a str) -> &'a str {
        let Some(rest) = after_stamp(line) else { return line };
        let content = rest.trim_start_matches(' ');
        let margin = rest.len() - content.len();
        if self.after_stamps.is_none() && margin <= 1 && (opens_a_dump(content) || split::opens_helm_output(content)) {
            self.after_stamps = Some(margin);
        }
        self.after_stamps.map_or(line, |gap| &rest[gap.min(margin)..])
    }

    fn unfenced<'a>(&mut self, mut line: &'a str) -> &'a str {
        let Some(fences) = FENCE.as_ref() else { return line };
        let is_indented = line.starts_with(' ');
        if !self.in_fence && !is_indented {
            let Some(fence) = fences.find(line) else { return line };
            let (before, after) = (&line[..fence.start()], &line[fence.end()..]);
            if opens_a_dump(before) || !(opens_a_dump(after) || (before.is_empty() && after.trim().is_empty())) {
                return line;
            }
            (self.in_fence, line) = (true, after);
        }
        let Some(fence) = fences.find_iter(line).last().filter(|_| self.in_fence) else { return line };
        let (before, after) = (&line[..fence.start()], &line[fence.end()..]);
        // Markdown in a value has its fences on lines of their own, or in pairs.
        let may_close = !is_indented || (!before.trim().is_empty() && !fences.is_match(before));
        if !may_close || !after.trim().is_empty() {
            return line;
        }
        self.in_fence = false;
        before
    }

    /// kubectl quotes a value whose lines end in a space, so none is lost.
    fn unpadded<'a>(&mut self, line: &'a str) -> &'a str {
        self.is_padded |= line.len() >= NARROWEST && line.ends_with("    ") && opens_a_dump(line);
        if self.is_padded { line.trim_end_matches(' ') } else { line }
    }
}

fn opens_a_dump(line: &str) -> bool {
    OPENING.as_ref().is_some_and(|opening| opening.is_match(line))
}

/// HTML keeps spaces by writing some or all of them as no-break ones. One that stands alone among plain
/// spaces is the value's own.
fn with_plain_spaces(line: &str) -> Cow<'_, str> {
    let first_space = line.strip_prefix(' ').unwrap_or(line).chars().find(|c| matches!(*c, ' ' | NO_BREAK));
    let is_at_margin = line.strip_prefix(' ').is_none_or(|rest| rest.starts_with(NO_BREAK));
    if first_space != Some(NO_BREAK) || !is_at_margin || line.starts_with(['{', '[']) {
        return line.into();
    }
    let content = line.trim_start_matches([' ', NO_BREAK, '-']);
    if !content.contains(' ') {
        return line.replace(NO_BREAK, " ").into();
    }
    let mut restored = line[..line.len() - content.len()].replace(NO_BREAK, " ");
    let mut rest = content.chars().peekable();
    while let Some(c) = rest.next() {
        let is_in_run = restored.ends_with([' ', ':']) || matches!(rest.peek(), Some(&(' ' | NO_BREAK)));
        restored.push(if c == NO_BREAK && is_in_run { ' ' } else { c });
    }
    restored.into()
}
