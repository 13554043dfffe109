//! Side-by-side diffs: the manifest against the live objects, and the newest revision against the one before.

use similar::{DiffTag, TextDiff};

use crate::query::diff::Pair;
use crate::query::page::TwoStates;
use crate::query::terms::text::shorten;

const MOST_OBJECTS: usize = 20;
const MOST_ROWS: usize = 120;
const LONGEST_LINE: usize = 600;
const CONTEXT_LINES: usize = 2;

/// Two states of a release.
pub struct Difference {
    pub from: String,
    pub to: String,
    pub tables: Vec<Table>,
    pub objects_left_out: usize,
}

pub struct Table {
    pub subject: String,
    pub rows: Vec<[Cell; 2]>,
    pub rows_left_out: usize,
}

#[derive(Clone, Default)]
pub struct Cell {
    pub class: &'static str,
    pub text: String,
}

impl Difference {
    pub fn new(TwoStates { from, to, pairs }: &TwoStates) -> Self {
        let tables: Vec<_> = pairs.iter().take(MOST_OBJECTS).map(Table::new).collect();
        Self { from: from.to_string(), to: to.to_string(), objects_left_out: pairs.len() - tables.len(), tables }
    }
}

impl Table {
    fn new(pair: &Pair) -> Self {
        let (old, new): (Vec<_>, Vec<_>) = (pair.before.lines().collect(), pair.after.lines().collect());
        let mut rows = Vec::new();
        for hunk in TextDiff::from_slices(&old, &new).grouped_ops(CONTEXT_LINES) {
            let gap = Cell { class: "soft", text: "...".into() };
            rows.extend((!rows.is_empty()).then(|| [gap.clone(), gap]));
            for (tag, left, right) in hunk.iter().map(|step| step.as_tag_tuple()) {
                let cell = |line: Option<&&str>, class| {
                    let class = if tag == DiffTag::Equal { "" } else { class };
                    line.map(|line| Cell { class, text: shorten(line, LONGEST_LINE) }).unwrap_or_default()
                };
                let (left, right) = (&old[left], &new[right]);
                rows.extend(
                    (0..left.len().max(right.len()))
                        .map(|at| [cell(left.get(at), "removed"), cell(right.get(at), "added")]),
                );
            }
        }
        let name = pair.object.as_ref().map_or("User values".into(), ToString::to_string);
        let subject = if rows.is_empty() { format!("{name}: a masked value changed") } else { name };
        Self { subject, rows_left_out: rows.split_off(rows.len().min(MOST_ROWS)).len(), rows }
    }
}
