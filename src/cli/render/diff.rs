//! Unified diffs, object by object.

use super::page::{BOLD, CYAN, DIM, GREEN, PLAIN, Page, RED};
use crate::query::diff::{ChartDiff, DiffReport, ObjectDiff};
use crate::query::terms::Change;
use crate::query::terms::text::listing;

impl ObjectDiff {
    pub fn write(&self, page: &mut Page, from: &str, to: &str) {
        let name = self.object.as_ref().map_or("user values".into(), |id| id.in_full().to_string());
        let side = |label: &str, absent: Change| {
            format!("{name} ({label}{})", if self.change == absent { ": absent" } else { "" })
        };
        page.blank();
        page.line(BOLD, &format!("--- {}\n+++ {}", side(from, Change::Added), side(to, Change::Removed)));
        self.notes.iter().for_each(|note| page.row(DIM, "# ", note));
        for line in self.diff.lines() {
            let styles = [('+', GREEN), ('-', RED), ('@', CYAN)];
            page.line(
                styles.into_iter().find(|(sign, _)| line.starts_with(*sign)).map_or(PLAIN, |(_, style)| style),
                line,
            );
        }
    }
}

impl ChartDiff {
    fn write(&self, page: &mut Page) {
        let title = if self.before == self.after {
            format!("{}, changed", self.after)
        } else {
            format!("{} -> {}", self.before, self.after)
        };
        page.row(BOLD, "Chart: ", &title);
        for subchart in &self.subcharts {
            let [before, after] =
                [&subchart.before, &subchart.after].map(|version| version.as_deref().unwrap_or("not in use"));
            page.row(PLAIN, "  subchart ", &format!("{}: {before} -> {after}", subchart.name));
        }
        for default in &self.defaults {
            let [before, after] =
                [&default.change.before, &default.change.after].map(|value| value.as_deref().unwrap_or("not set"));
            let remark = if default.overridden { " (the user's values override it)" } else { "" };
            page.row(PLAIN, "  default  ", &format!("{}: {before} -> {after}{remark}", default.change.path));
        }
    }
}

impl DiffReport {
    pub fn text(&self) -> String {
        let mut page = Page::default();
        let from = format!("revision {}", self.from);
        let to = match self.to {
            Some(number) => format!("revision {number}"),
            None if self.values_files.is_empty() => "live".into(),
            None => listing(&self.values_files),
        };
        self.chart.iter().for_each(|chart| chart.write(&mut page));
        if self.changes.is_empty() && self.chart.is_none() {
            let limit = if self.is_complete { "" } else { " in what could be compared" };
            page.line(PLAIN, &format!("{}: no difference between {from} and {to}{limit}.", self.release));
        }
        self.changes.iter().for_each(|change| change.write(&mut page, &from, &to));
        for note in &self.notes {
            page.blank();
            page.hang(DIM, "", note);
        }
        page.finish()
    }
}
