//! What the page's script needs beyond the page: every revision's texts, and each repair as a file.
//! These repeat each other, so each line is stored once and a text is the numbers of its lines.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::card::Card;
use crate::query::page::{Background, Subject};
use crate::query::terms::text::visible;

#[derive(Default)]
struct Lines<'a> {
    all: Vec<Cow<'a, str>>,
    numbers: HashMap<&'a str, usize>,
}

impl<'a> Lines<'a> {
    fn of(&mut self, text: &'a str) -> Vec<usize> {
        let number = |line| {
            *self.numbers.entry(line).or_insert_with(|| {
                // JSON's own escapes would be undone in the browser.
                self.all.push(visible(line));
                self.all.len() - 1
            })
        };
        text.split_terminator('\n').map(number).collect()
    }

    fn subject(&mut self, subject: &'a Subject) -> Value {
        let versions =
            subject.versions.iter().map(|one| json!({"lines": self.of(&one.text), "substance": one.substance}));
        json!({"name": visible(&subject.name), "versions": Vec::from_iter(versions), "byRevision": subject.by_revision})
    }
}

/// Without `<`, so that nothing in it can end the element that holds it.
pub fn json<'a>(cards: &[Card<'a>], background: &'a Background) -> String {
    let (mut lines, mut subjects, mut scripts) = (Lines::default(), Map::new(), Map::new());
    for card in cards {
        if let Some(versions) = card.versions {
            subjects.insert(card.id.clone(), versions.subjects.iter().map(|subject| lines.subject(subject)).collect());
        }
        for finding in card.findings().filter(|finding| !finding.remedies.is_empty()) {
            let repairs = background.repairs.get(&finding.id).into_iter().flatten();
            scripts.insert(finding.id.to_string(), repairs.map(|repair| lines.of(&repair.script)).collect());
        }
    }
    json!({"lines": lines.all, "subjects": subjects, "scripts": scripts}).to_string().replace('<', "\\u003c")
}
