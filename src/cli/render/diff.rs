//! Unified diffs, object by object.

use schemars::JsonSchema;
use serde::Serialize;
use similar::TextDiff;

use super::page::{BOLD, CYAN, DIM, GREEN, PLAIN, Page, RED};
use crate::kube::ObjectId;
use crate::query::analysis::diff::Pair;
use crate::query::model::InputSummary;
use crate::release::drift::Change;
use crate::rules::ReleaseName;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiffReport {
    pub schema_version: u32,
    pub tool_version: &'static str,
    pub inputs: Vec<InputSummary>,
    pub release: ReleaseName,
    pub from: u32,
    /// Null for the live objects.
    pub to: Option<u32>,
    pub changes: Vec<ObjectDiff>,
    /// What was left out or could not be compared.
    pub notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct ObjectDiff {
    /// Null for the user's values.
    pub object: Option<ObjectId>,
    pub change: Change,
    pub notes: Vec<String>,
    /// Unified hunks of masked YAML.
    pub diff: String,
}

impl From<Pair> for ObjectDiff {
    fn from(Pair { object, before, after, notes }: Pair) -> Self {
        let change = if before.is_empty() {
            Change::Added
        } else if after.is_empty() {
            Change::Removed
        } else {
            Change::Changed
        };
        Self {
            object,
            change,
            notes,
            diff: TextDiff::from_lines(&before, &after).unified_diff().context_radius(3).to_string(),
        }
    }
}

impl ObjectDiff {
    pub fn write(&self, page: &mut Page, from: &str, to: &str) {
        let name = self.object.as_ref().map_or("user values".into(), ObjectId::in_full);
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

impl DiffReport {
    pub fn text(&self) -> String {
        let mut page = Page::default();
        let (from, to) =
            (format!("revision {}", self.from), self.to.map_or("live".into(), |number| format!("revision {number}")));
        if self.changes.is_empty() {
            page.line(PLAIN, &format!("{}: no difference between {from} and {to}.", self.release));
        }
        self.changes.iter().for_each(|change| change.write(&mut page, &from, &to));
        for note in &self.notes {
            page.blank();
            page.hang(DIM, "", note);
        }
        page.finish()
    }
}
