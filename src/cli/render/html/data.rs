//! What the page's script needs beyond the page: every revision's texts, and each repair as a file.
//! These repeat each other, so each line is stored once and a text is the numbers of its lines.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Serialize, Serializer};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::card::Card;
use crate::query::page::{Background, Subject};
use crate::query::terms::text::visible;

/// The numbers of a text's lines.
type Numbers = Vec<u32>;
/// The first and last of each run of consecutive numbers. Most of a script is the functions that all scripts have.
type Runs = Box<[[u32; 2]]>;

fn runs(numbers: &[u32]) -> Runs {
    numbers.chunk_by(|a, b| a + 1 == *b).map(|run| [run[0], run[run.len() - 1]]).collect()
}

#[derive(Default, Serialize)]
pub struct Data {
    lines: Lines,
    /// By the card's id.
    subjects: BTreeMap<String, Vec<Box<RawValue>>>,
    /// By the finding's id.
    scripts: BTreeMap<String, Vec<Runs>>,
}

/// Each with its number.
#[derive(Default)]
struct Lines(HashMap<Box<str>, u32>);

impl Serialize for Lines {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut lines = Vec::from_iter(&self.0);
        lines.sort_unstable_by_key(|(_, number)| **number);
        // JSON's own escapes would be undone in the browser.
        out.collect_seq(lines.into_iter().map(|(line, _)| visible(line)))
    }
}

impl Data {
    pub fn of(cards: &[Card], background: &Background) -> Self {
        let mut data = Self::default();
        for card in cards {
            if let Some(versions) = card.versions {
                let subjects = versions.subjects.iter().map(|subject| data.subject(subject)).collect();
                data.subjects.insert(card.id.clone(), subjects);
            }
            for finding in card.findings().filter(|finding| !finding.remedies.is_empty()) {
                let repairs = background.repairs.get(&finding.id).into_iter().flatten();
                let scripts = repairs.map(|repair| runs(&data.numbered(&repair.script()))).collect();
                data.scripts.insert(finding.id.to_string(), scripts);
            }
        }
        data
    }

    fn numbered(&mut self, text: &str) -> Numbers {
        let Lines(numbers) = &mut self.lines;
        let number = |line: &str| {
            let next = numbers.len() as u32;
            numbers.get(line).copied().unwrap_or_else(|| *numbers.entry(line.into()).or_insert(next))
        };
        text.split_terminator('\n').map(number).collect()
    }

    fn subject(&mut self, subject: &Subject) -> Box<RawValue> {
        let versions: Vec<_> = subject
            .versions
            .iter()
            .map(|one| json!({"lines": self.numbered(&one.text), "substance": one.substance}))
            .collect();
        // A tree of numbers takes many times the memory of its text.
        let tree = json!({"name": visible(&subject.name), "versions": versions, "byRevision": subject.by_revision});
        to_raw_value(&tree).unwrap_or_default()
    }
}
