//! Where Helm's own text ends. Nothing marks that, and people paste a dump right after it.

use super::noise::{self, Noise};
use super::yaml::key_of;
use super::{Cut, Splitter};
use crate::value::decode;

/// More top-level keys than any object has before its metadata.
const MOST_KEYS: usize = 12;

impl Splitter<'_> {
    /// The rows of `helm list` or `helm history`.
    pub(super) fn helm_table(&mut self) {
        self.capture(|_, row| row.contains('\t') || row.trim().contains("  "));
    }

    /// The text of `helm status` or `helm get`.
    pub(super) fn helm_text(&mut self) {
        // What follows `# Source:` is the chart's, whatever it looks like.
        let mut follows_source = self.cursor.head_of_line(0).starts_with("# Source: ");
        self.capture(|splitter, line| {
            let is_other = !follows_source && splitter.is_at_other_output(line);
            let opens_object = line.starts_with(['{', '[']) || key_of(line) == Some("apiVersion");
            follows_source = line.starts_with("# Source: ") || (follows_source && !opens_object);
            !is_other
        });
    }

    /// Keeps lines whole for as long as they pass the test and no new command starts.
    fn capture(&mut self, mut belongs: impl FnMut(&mut Self, &str) -> bool) {
        let line = self.cursor.line;
        let mut text = self.cursor.take_line();
        while self.cursor.byte(0).is_some() && text.len() < self.cursor.limit {
            let head = self.cursor.head_of_line(0);
            if matches!(noise::classify(&head, 0), Some(Noise::Prompt | Noise::HelmTable)) || !belongs(self, &head) {
                break;
            }
            text.push_str(&self.cursor.take_line());
        }
        (self.emit)(Cut::Text { text, line, prompt: std::mem::take(&mut self.prompt) });
    }

    /// Whether kubectl's output, or Helm's on another release, starts with this line.
    fn is_at_other_output(&mut self, line: &str) -> bool {
        if line.starts_with('{') {
            let start = decode::text(self.cursor.peek(0, 4096));
            let has = |key: &&str| start.contains(&format!("\"{key}\":"));
            return (has(&"apiVersion") && ["items", "uid", "resourceVersion"].iter().any(has)) || has(&"gitVersion");
        }
        match key_of(line) {
            Some("NAME") => {
                let next = self.cursor.next_line(0);
                self.cursor.head_of_line(next).starts_with("LAST DEPLOYED: ")
            }
            Some("clientVersion" | "serverVersion") => line.ends_with(':'),
            Some("apiVersion") => self.is_at_live_yaml(),
            _ => false,
        }
    }

    /// A List, or an object with the server's metadata. Notes may show an object as an example, which has neither.
    fn is_at_live_yaml(&mut self) -> bool {
        let mut at = 0;
        for _ in 0..MOST_KEYS {
            let (head, next) = (self.cursor.head_of_line(at), self.cursor.next_line(at));
            match key_of(&head) {
                Some("items") => return true,
                Some("apiVersion") if at > 0 => return false,
                Some("metadata") => {
                    let end = self.cursor.block_end(next, 0);
                    let mut fields = self.cursor.peek(next, end - next).split(|byte| *byte == b'\n');
                    return fields
                        .any(|field| field.starts_with(b"  uid: ") || field.starts_with(b"  resourceVersion: "));
                }
                None if !head.starts_with("- ") => return false,
                _ => at = self.cursor.block_end(next, 0),
            }
        }
        false
    }
}
