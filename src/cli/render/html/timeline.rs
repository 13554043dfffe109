//! A release's timeline: its rows, and above them an overview with one group of marks for each revision.

use crate::query::model::RevisionReport;
use crate::query::timeline::{ShownEntry, Tone, Topic};

const MOST_ENTRIES: usize = 300;
const MOST_ENTRIES_IN_BRIEF: usize = 5;
/// Earlier rows are folded.
const MOST_UNFOLDED: usize = 40;

#[derive(Default)]
pub struct Timeline<'a> {
    pub rows: Vec<Row<'a>>,
    pub left_out: usize,
}

pub struct Row<'a> {
    pub entry: &'a ShownEntry,
    pub number: usize,
    pub class: &'static str,
    /// Unless the row before has it too.
    pub day: Option<String>,
}

impl<'a> Timeline<'a> {
    /// A long one loses its ordinary Events first, and then its beginning.
    pub fn new(entries: &'a [ShownEntry], revisions: &[RevisionReport], is_in_full: bool, verbose: bool) -> Self {
        let most = match (verbose, is_in_full) {
            (true, _) => usize::MAX,
            (_, true) => MOST_ENTRIES,
            _ => MOST_ENTRIES_IN_BRIEF,
        };
        let mut kept: Vec<_> = entries.iter().filter(|entry| verbose || entry.tone != Tone::Routine).collect();
        if kept.len() > most {
            kept.retain(|entry| entry.tone > Tone::Normal || !matches!(entry.topic, Topic::Event | Topic::Condition));
        }
        kept.drain(..kept.len().saturating_sub(most));
        let folded = folded(kept.len());
        let row = |(number, entry): (usize, &&'a ShownEntry)| Row {
            entry,
            number,
            class: class(entry, revisions),
            day: Some(entry.day()).filter(|day| number == 0 || number == folded || kept[number - 1].day() != *day),
        };
        Self { rows: kept.iter().enumerate().map(row).collect(), left_out: entries.len() - kept.len() }
    }

    pub fn folded_and_open(&self) -> (&[Row<'a>], &[Row<'a>]) {
        self.rows.split_at(folded(self.rows.len()))
    }

    /// Each group but perhaps the first begins with a revision. Few rows need no overview.
    pub fn overview(&self) -> Vec<&[Row<'a>]> {
        if self.rows.len() <= MOST_ENTRIES_IN_BRIEF {
            return Vec::new();
        }
        self.rows.chunk_by(|_, next| next.begins().is_none()).collect()
    }
}

/// A few rows are not worth a fold.
fn folded(rows: usize) -> usize {
    if rows > MOST_UNFOLDED + 10 { rows - MOST_UNFOLDED } else { 0 }
}

impl Row<'_> {
    /// The revision that begins with it.
    pub fn begins(&self) -> Option<u32> {
        self.entry.revision.filter(|_| self.entry.topic == Topic::Revision)
    }

    pub fn is_edit(&self) -> bool {
        matches!(self.entry.topic, Topic::Edit | Topic::Audit)
    }

    pub fn moment(&self) -> String {
        self.entry.time.map(|time| format!("{}, {}", time.strftime("%b %-d"), self.entry.clock())).unwrap_or_default()
    }
}

fn class(entry: &ShownEntry, revisions: &[RevisionReport]) -> &'static str {
    let begun = entry.revision.filter(|_| entry.topic == Topic::Revision);
    let at = begun.and_then(|number| revisions.binary_search_by_key(&number, |revision| revision.revision).ok());
    match (at, entry.tone, entry.topic) {
        (Some(at), ..) => revisions[at].tone(),
        (_, Tone::Failure, _) => "failure",
        (_, Tone::Warning, _) => "warning",
        (.., Topic::Revision | Topic::Hook | Topic::Rollout | Topic::Outcome) => "normal",
        _ => "plain",
    }
}
