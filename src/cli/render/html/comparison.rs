//! Two states of a release, object by object.

use super::sides::Sides;
use crate::query::diff::Pair;
use crate::query::model::ReleaseReport;
use crate::query::page::{Subject, Versions};

/// Further objects are folded.
const MOST_UNFOLDED: usize = 12;

#[derive(Default)]
pub struct Comparison {
    pub labels: [String; 2],
    pub changes: Vec<Change>,
    /// Objects in which only a label with the chart's version changed.
    pub relabelled: Vec<Change>,
    /// What the dump does not show on one side.
    pub unseen: Vec<String>,
}

pub struct Change {
    pub subject: String,
    pub note: &'static str,
    pub is_open: bool,
    pub sides: Sides,
}

impl Comparison {
    pub fn by_default(versions: &Versions) -> Self {
        let labels = versions.by_default.map(|at| format!("revision {}", versions.revisions[at]));
        let mut all = Self { labels, ..Self::default() };
        for Subject { name, versions: texts, by_revision } in &versions.subjects {
            match versions.by_default.map(|at| by_revision[at]) {
                [old, new] if old == new => {}
                [Some(old), Some(new)] => {
                    let (old, new) = (&texts[old], &texts[new]);
                    let group = if old.substance == new.substance { &mut all.relabelled } else { &mut all.changes };
                    group.push(Change::new(name.to_string(), &old.text, &new.text, group.len()));
                }
                _ => all.unseen.push(name.to_string()),
            }
        }
        all
    }

    pub fn against_live(release: &ReleaseReport, pairs: &[Pair]) -> Option<Self> {
        let stated = match release.base_revision {
            Some(number) if !release.rendered => format!("chart (revision {number})"),
            _ => "last applied".into(),
        };
        let change = |(at, pair): (usize, &Pair)| {
            Change::new(
                pair.object.as_ref().map(ToString::to_string).unwrap_or_default(),
                &pair.before,
                &pair.after,
                at,
            )
        };
        let changes: Vec<_> = pairs.iter().enumerate().map(change).collect();
        (!changes.is_empty()).then(|| Self { labels: [stated, "live".into()], changes, ..Self::default() })
    }
}

impl Change {
    fn new(subject: String, old: &str, new: &str, place: usize) -> Self {
        let note = match (old, new) {
            ("", _) => "added",
            (_, "") => "removed",
            _ if old == new => "a masked value changed",
            _ => "",
        };
        // A whole object is long, and its note says most of it.
        Self { subject, note, is_open: note.is_empty() && place < MOST_UNFOLDED, sides: Sides::new(old, new) }
    }
}
