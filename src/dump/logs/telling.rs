//! The few lines of a log that tell why a program failed: the gravest, and of those the last.

use std::sync::LazyLock;

use regex::RegexSet;

#[derive(Clone, Debug)]
pub struct Line {
    pub number: usize,
    pub text: String,
}

/// The last lines of each gravity, the gravest first.
#[derive(Default)]
pub(super) struct Telling([Vec<Line>; GRAVITIES]);

const GRAVITIES: usize = 3;
const MOST_QUOTED: usize = 3;
const LONGEST_QUOTED: usize = 8 << 10;

/// Every line that is graded has one of these, in any case.
pub(super) const WORDS: &str = r"fatal|panic|emerg|crit|severe|err|exception|fail|warn|wrn|cannot|can't|could ?n|unable|denied|refused|not found|no such|invalid|killed|segmentation|out of memory|timed out|missing|required|caused by|[FEW][0-9]{4} ";

/// A program's own level counts before the words that it used.
const PATTERNS: [&str; 5] = [
    r#"\b(?:FATAL|PANIC|CRIT(?:ICAL)?|EMERG)\b|(?i:(?:level|severity|lvl)"?[=:] ?"?(?:fatal|panic|crit))|\[(?:emerg|crit|fatal)\]|(?:^| )(?:panic|[Ff]atal(?: error)?): |(?:^| )F[0-9]{4} [0-9]|Segmentation fault|OutOfMemoryError|exec format error"#,
    r#"\b(?:ERROR|ERR|SEVERE)\b|(?i:(?:level|severity|lvl)"?[=:] ?"?err)|\[error\]|\terror\t|(?:^| )E[0-9]{4} [0-9]|^(?:[0-9TZ:.+-]{20,} (?:std(?:out|err) [FP] )?)?(?:[Ee]rror\b|Caused by: |[A-Za-z_.$]+(?:Error|Exception)\b|Exception in )"#,
    r#"\b(?:WARN(?:ING)?|WRN)\b|(?i:(?:level|severity|lvl)"?[=:] ?"?warn)|\[warn(?:ing)?\]|(?:^| )W[0-9]{4} [0-9]"#,
    r#"\b(?:INFO|INF|DEBUG|DBG|TRACE|NOTICE)\b|(?i:(?:level|severity|lvl)"?[=:] ?"?(?:info|debug|trace))|\[(?:info|debug|notice)\]|\t(?:info|debug)\t|(?:^| )I[0-9]{4} [0-9]|^\s+(?:at |File ")"#,
    r"(?i)\b(?:error|failed|cannot|can't|could not|couldn't|unable to|denied|refused|not found|no such|invalid|killed|out of memory|timed out|is missing|is required)\b",
];

static SET: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new(PATTERNS.map(|pattern| pattern.replace(r"\b", r"(?-u:\b)"))).unwrap_or_default());

/// Lines that were chosen already.
impl FromIterator<Line> for Telling {
    fn from_iter<I: IntoIterator<Item = Line>>(lines: I) -> Self {
        Self([lines.into_iter().take(MOST_QUOTED + 1).collect(), Vec::new(), Vec::new()])
    }
}

impl Telling {
    pub fn see(&mut self, number: usize, text: &str) {
        let gravity = match SET.matches(text).iter().next() {
            Some(level @ 0..=2) => level,
            // Trouble in a line without a level, as from a shell script.
            Some(4) => 1,
            _ => return,
        };
        if text.len() > LONGEST_QUOTED {
            return;
        }
        // A line that repeats with a new time says nothing new.
        let words = |text: &'_ str| text.bytes().filter(|byte| !byte.is_ascii_digit()).collect::<Vec<_>>();
        let (lines, own) = (&mut self.0[gravity], words(text));
        lines.retain(|line| words(&line.text) != own);
        if lines.len() == MOST_QUOTED {
            lines.remove(0);
        }
        lines.push(Line { number, text: text.trim().into() });
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(Vec::is_empty)
    }

    /// A fatal line often only says that the program gives up, so an error just before it comes along.
    pub fn best(&self) -> Vec<&Line> {
        let [fatal, errors, warnings] = &self.0;
        let Some(first) = fatal.first() else {
            return if errors.is_empty() { warnings } else { errors }.iter().collect();
        };
        let before = errors.iter().rfind(|error| error.number < first.number && first.number - error.number <= 5);
        before.into_iter().chain(fatal).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::dump::logs::Scanner;

    fn quoted(log: &str) -> Vec<usize> {
        let mut scanner = Scanner::from_line(1);
        for chunk in log.as_bytes().chunks(7) {
            scanner.feed(chunk);
        }
        scanner.finish()[0].telling.best().iter().map(|line| line.number).collect()
    }

    #[test]
    fn the_gravest_lines_are_kept_in_any_logging_style() {
        assert_eq!(quoted("WARN slow\nERROR no table orders\nFATAL giving up\nINFO bye"), [2, 3]);
        assert_eq!(
            quoted("{\"level\":\"info\",\"msg\":\"0 failed\"}\n{\"level\":\"error\",\"msg\":\"no disk\"}\n"),
            [2]
        );
        assert_eq!(quoted("Traceback:\n  File \"error.py\", line 3\nKeyError: 'PORT'\n"), [3]);
        assert_eq!(quoted("starting\nsh: migrate: not found\n"), [2]);
        assert_eq!(quoted("E0102 10:00:01 no leader\nE0102 10:00:02 no leader\n"), [2]);
    }

    #[test]
    fn a_calm_or_overlong_line_is_not_quoted() {
        assert_eq!(quoted(&format!("INFO 0 jobs failed\nlistening\nERROR {}\n", "x".repeat(70_000))), [0; 0]);
    }
}
