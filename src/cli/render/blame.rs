//! What `blame` prints.

use similar::{ChangeTag, TextDiff};

use super::markup::{code, escape};
use super::page::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW};
use crate::query::blame::{BlameReport, Blamed};
use crate::query::terms::text::count;
use crate::query::terms::{Change, Effect, Source};
use crate::query::timeline::Precision;

/// The fields of an object that was created or deleted are listed only if no more than this were asked for.
const MOST_OF_A_WHOLE: usize = 4;
const NOTHING: &str = "The dump shows no such field or value, at any time.";

impl BlameReport {
    /// The changes that were made together.
    fn groups(&self) -> impl Iterator<Item = &[Blamed]> {
        self.changes.chunk_by(|a, b| {
            (&a.time, a.revision, &a.object, &a.evidence) == (&b.time, b.revision, &b.object, &b.evidence)
        })
    }

    pub fn text(&self, verbose: bool) -> String {
        let mut page = Page::default();
        page.line(BOLD, &format!("Changes to {}, oldest first", self.release));
        for group in self.groups() {
            page.blank();
            page.hang(
                if group[0].source == Source::Edit { YELLOW } else { BOLD },
                &(group[0].when() + "  "),
                &heading(group),
            );
            for change in listed(group, verbose) {
                page.row(PLAIN, "    ", &(change.summary() + &change.remarks()));
                for line in change.changed_lines() {
                    page.line(if line.starts_with('-') { RED } else { GREEN }, &format!("      {line}"));
                }
            }
            for evidence in &group[0].evidence {
                let note = if verbose { format!(" {}", evidence.note) } else { String::new() };
                page.line(DIM, &format!("    {}{note}", evidence.place));
            }
        }
        page.blank();
        if self.changes.is_empty() {
            page.line(PLAIN, NOTHING);
        }
        self.unknown.iter().for_each(|sentence| page.hang(DIM, "Not known: ", sentence));
        page.finish().trim_end_matches('\n').to_string() + "\n"
    }

    pub fn markdown(&self, verbose: bool) -> String {
        let mut text = format!("# Changes to {}\n\n", escape(&self.release.to_string()));
        for group in self.groups() {
            let places: Vec<_> = group[0].evidence.iter().map(|one| code(&one.place.to_string())).collect();
            text += &format!("- {}: {} ({})\n", group[0].when(), escape(&heading(group)), places.join(", "));
            for change in listed(group, verbose) {
                text += &format!("  - {}{}\n", code(&change.summary()), escape(&change.remarks()));
                text.extend(change.changed_lines().iter().map(|line| format!("    - {}\n", code(line))));
            }
        }
        if self.changes.is_empty() {
            text += &format!("{NOTHING}\n");
        }
        text.extend(self.unknown.iter().map(|sentence| format!("\nNot known: {}\n", escape(sentence))));
        text
    }
}

fn listed(group: &[Blamed], verbose: bool) -> &[Blamed] {
    if group[0].whole_object && group.len() > MOST_OF_A_WHOLE && !verbose { &[] } else { group }
}

fn heading(group: &[Blamed]) -> String {
    let first = &group[0];
    let mut text = match (first.revision, first.source) {
        (Some(number), Source::Rollback) => format!("Revision {number}, a rollback"),
        (Some(number), _) => format!("Revision {number}"),
        (None, Source::Edit) if group.iter().all(|change| change.routine) => "Routine change".into(),
        (None, Source::Edit) => "Hand edit".into(),
        (None, _) => "Helm".into(),
    };
    text.extend(first.actor.iter().map(|actor| format!(", by {actor}")));
    text.extend(first.manager.iter().map(|manager| format!(" with {manager}")));
    text.extend(first.object.iter().map(|object| format!(": {object}")));
    if first.whole_object {
        text += match (first.change, first.precision) {
            (Change::Removed, _) => " deleted",
            (_, Precision::Exact) => " created",
            _ => " first appears",
        };
        if group.len() > MOST_OF_A_WHOLE {
            text += &format!(", with {} that -v lists", count(group.len(), "field"));
        }
    }
    text + match first.effect {
        Some(Effect::NotApplied) => ". This was not applied.",
        Some(Effect::Unknown) => ". The revision did not succeed, so this may not have been applied.",
        _ => "",
    }
}

impl Blamed {
    fn when(&self) -> String {
        self.time.as_ref().map_or("Undated".into(), |time| format!("{} {time}", self.precision.word()).trim().into())
    }

    fn is_of_lines(&self) -> bool {
        [&self.before, &self.after].iter().any(|side| side.str().trim_end().contains('\n'))
    }

    fn summary(&self) -> String {
        let (path, before, after) = (&self.path, self.before.text(), self.after.text());
        match self.change {
            Change::Removed if self.is_of_lines() => format!("{path} removed"),
            Change::Removed => format!("{path} removed; it was {before}"),
            _ if self.is_of_lines() && self.before.is_null() => {
                format!("{path}: {} of text", count(after.lines().count(), "line"))
            }
            _ if self.before.is_null() => format!("{path}: {after}"),
            _ if before == after => format!("{path} changed, in a part that is masked"),
            _ if self.is_of_lines() => format!("{path} changed"),
            _ => format!("{path}: {before} -> {after}"),
        }
    }

    fn changed_lines(&self) -> Vec<String> {
        if !self.is_of_lines() || self.before.is_null() || self.after.is_null() {
            return Vec::new();
        }
        let (before, after) = (self.before.text(), self.after.text());
        let diff = TextDiff::from_lines(before.as_str(), after.as_str());
        let changed = diff.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal);
        changed.map(|line| format!("{} {}", line.tag(), line.value().trim_end_matches(['\r', '\n']))).collect()
    }

    fn remarks(&self) -> String {
        let origin = match (self.source, self.value.as_ref().filter(|_| self.object.is_some())) {
            _ if self.undoes_edit => Some("undoes a hand edit".into()),
            (Source::Chart, Some(value)) => Some(format!("from the chart's default {value}")),
            (_, Some(value)) => Some(format!("from the value {value}")),
            (Source::Values, None) => Some("from the user's values".into()),
            (Source::Chart, None) => Some("from the chart".into()),
            _ => None,
        };
        let remarks: Vec<_> = origin.into_iter().chain(self.until.iter().map(|time| format!("until {time}"))).collect();
        if remarks.is_empty() { String::new() } else { format!("  ({})", remarks.join("; ")) }
    }
}
