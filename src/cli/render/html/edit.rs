//! One hand edit: the chart's value beside the live one.

use super::sides::Sides;
use crate::query::model::DriftReport;
use crate::query::terms::{Change, Fate, ShownValue};

pub struct Edit<'a> {
    pub entry: &'a DriftReport,
    pub sides: Sides,
    /// What the two sides cannot show.
    pub remark: &'static str,
}

impl<'a> Edit<'a> {
    pub fn new(entry: &'a DriftReport) -> Self {
        let chart = if entry.change == Change::Added { String::new() } else { text(&entry.expected) };
        let live = if entry.change == Change::Removed { String::new() } else { text(&entry.actual) };
        let sides = Sides::new(&chart, &live);
        let remark = match entry.change {
            Change::Added => "Added: the chart does not have it.",
            Change::Removed => "Removed: the live object does not have it.",
            _ if entry.expected.is_null() && entry.on_upgrade.is_none() => "The dump does not show the chart's value.",
            _ if chart == live => "The two values differ, in a part that is masked.",
            _ if chart.ends_with('\n') && !live.ends_with('\n') => "The live text has no line break at its end.",
            _ if live.ends_with('\n') && !chart.ends_with('\n') => "The chart's text has no line break at its end.",
            _ => "",
        };
        Self { entry, sides, remark }
    }

    pub fn fate(&self) -> Option<(&'static str, &'static str)> {
        let class = match self.entry.on_upgrade? {
            Fate::Reverted => "reverted",
            Fate::Kept => "kept",
            Fate::Conflict => "conflict",
        };
        Some((class, self.entry.fate().trim_start_matches("; ")))
    }
}

fn text(value: &ShownValue) -> String {
    match value {
        _ if value.is_null() => String::new(),
        _ if value.is_map() || value.is_list() => value.yaml().to_string(),
        _ => value.text().to_string(),
    }
}
