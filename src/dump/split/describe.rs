//! The extent of `kubectl describe` output. It prints a ConfigMap's files as they are, and YAML among
//! them is no object of the cluster.

use super::noise::{self, Noise};
use super::{Cut, Splitter};

impl Splitter<'_> {
    /// At a `Name:` line. Every description has these among its first fields.
    pub(super) fn is_at_description(&mut self) -> bool {
        let head = self.cursor.peek(0, 2048);
        [&b"\nLabels:  "[..], b"\nAnnotations:  "].iter().any(|field| memchr::memmem::find(head, field).is_some())
    }

    pub(super) fn description(&mut self) {
        let (start, mut text) = (self.cursor.line, self.cursor.take_line());
        let (mut is_secret, mut in_files) = (false, false);
        while self.cursor.byte(0).is_some() {
            let line = self.cursor.head_of_line(0);
            let begins_other_output = match noise::classify(&line, 0) {
                Some(Noise::Description) => self.is_at_description(),
                None => line.starts_with("apiVersion:") || line == "{" || line == "---",
                Some(_) => true,
            };
            if begins_other_output && !in_files {
                break;
            }
            if line.starts_with("Events:") || line == "BinaryData" {
                in_files = false;
            } else if !in_files {
                // A Secret has a type, and gives only the sizes of its data.
                is_secret |= line.starts_with("Type:");
                in_files = line == "Data" && !is_secret;
            }
            if in_files || text.len() >= self.cursor.limit {
                self.cursor.skip_line();
            } else {
                text.push_str(&self.cursor.take_line());
            }
        }
        (self.emit)(Cut::Description { text, line: start });
    }
}
