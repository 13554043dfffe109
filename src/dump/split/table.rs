//! The extent of a table from `kubectl get`.

use super::{Cut, Splitter, noise};

impl Splitter<'_> {
    /// `get all` prints several under one command, so the prompt stays.
    pub(super) fn table(&mut self) {
        let line = self.cursor.line;
        let mut text = self.cursor.take_line();
        while self.cursor.byte(0).is_some() && text.len() < self.cursor.limit && is_a_row(&self.cursor.head_of_line(0))
        {
            text.push_str(&self.cursor.take_line());
        }
        (self.emit)(Cut::Table { text, line, prompt: self.prompt.clone() });
    }
}

fn is_a_row(line: &str) -> bool {
    let first_cell = line.split([' ', '\t']).next().unwrap_or_default();
    let starts_like_one = first_cell.starts_with(|c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '<');
    let has_cells = line.contains("  ") || line.contains('\t');
    starts_like_one && has_cells && !first_cell.ends_with(':') && noise::classify(line, 0).is_none()
}
