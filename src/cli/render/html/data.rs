//! What the page's script needs beyond the page: every revision's texts, and each repair as a file.
//! These repeat each other, so each line is stored once and a text is the numbers of its lines.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Serialize;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::card::Card;
use crate::query::page::{Background, Subject};
use crate::query::terms::text::visible;

/// The numbers of a text's lines.
type Numbers = Vec<u32>;

#[derive(Default, Serialize)]
struct Data<'a> {
    lines: Vec<String>,
    #[serde(skip)]
    numbers: HashMap<String, u32>,
    /// By the card's id.
    subjects: BTreeMap<&'a str, Vec<Box<RawValue>>>,
    /// By the finding's id.
    scripts: BTreeMap<&'a str, Vec<Numbers>>,
}

impl Data<'_> {
    fn numbered(&mut self, text: &str) -> Numbers {
        let number = |line: &str| {
            self.numbers.get(line).copied().unwrap_or_else(|| {
                // JSON's own escapes would be undone in the browser.
                self.lines.push(visible(line).into_owned());
                *self.numbers.entry(line.into()).or_insert(self.lines.len() as u32 - 1)
            })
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

/// Without `<`, so that nothing in it can end the element that holds it.
pub fn json(cards: &[Card], background: &Background) -> String {
    let mut data = Data::default();
    for card in cards {
        if let Some(versions) = card.versions {
            let subjects = versions.subjects.iter().map(|subject| data.subject(subject)).collect();
            data.subjects.insert(&card.id, subjects);
        }
        for finding in card.findings().filter(|finding| !finding.remedies.is_empty()) {
            let repairs = background.repairs.get(&finding.id).into_iter().flatten();
            let scripts = repairs.map(|repair| data.numbered(&repair.script())).collect();
            data.scripts.insert(&finding.id, scripts);
        }
    }
    serde_json::to_string(&data).unwrap_or_default().replace('<', "\\u003c")
}
