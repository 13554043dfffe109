//! One difference between the chart and a live object, in words or as a diff by line.

use similar::{ChangeTag, TextDiff};

use crate::query::model::DriftReport;
use crate::query::terms::text::{one_line, shorten};
use crate::query::terms::{Change, Fate, ShownValue};

const LONGEST_VALUE: usize = 80;
const LONGEST_LINE: usize = 300;

impl DriftReport {
    pub fn values(&self) -> String {
        self.values_as(str::to_string)
    }

    /// With each value set by `quote`.
    pub fn values_as(&self, quote: fn(&str) -> String) -> String {
        let (chart, live) = brief_pair(&self.expected, &self.actual);
        let (chart, live) = (quote(&chart), quote(&live));
        match self.change {
            _ if self.path.is_empty() => "is absent".into(),
            Change::Changed if self.expected.is_null() && self.on_upgrade.is_none() => format!("live {live}"),
            Change::Changed if chart == live => format!("chart {chart}, live {live} (they differ)"),
            Change::Changed => format!("chart {chart}, live {live}"),
            Change::Added => format!("not in the chart, live {live}"),
            Change::Removed => format!("chart {chart}, live none"),
        }
    }

    pub fn author(&self) -> String {
        match (self.revision, &self.actor, &self.manager) {
            (Some(number), ..) => format!(", by revision {number}"),
            (_, Some(user), Some(tool)) => format!(", by {user} with {tool}"),
            (_, Some(who), None) | (_, None, Some(who)) => format!(", by {who}"),
            (None, None, None) => String::new(),
        }
    }

    pub fn fate(&self) -> &'static str {
        match self.on_upgrade {
            Some(Fate::Reverted) => "; an upgrade undoes it",
            Some(Fate::Kept) => "; an upgrade keeps it",
            Some(Fate::Conflict) => "; an upgrade fails on it",
            None => "",
        }
    }

    /// For texts that one line cannot show: each line that differs after `-` for the chart's and `+` for the live one.
    pub fn diff_lines(&self, most: usize) -> Option<Vec<String>> {
        let (chart, live) = (self.expected.as_str()?, self.actual.as_str()?);
        let has_lines = [chart, live].iter().any(|text| text.trim_end().contains('\n'));
        if chart == live || !(has_lines || one_line(chart) == one_line(live)) {
            return None;
        }
        let diff = TextDiff::from_lines(chart, live);
        let changes: Vec<_> = diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal).collect();
        let words =
            |tag| changes.iter().filter(move |change| change.tag() == tag).map(|change| change.value().trim_end());
        // Quotes show what differs only at the ends of lines.
        let needs_quotes = words(ChangeTag::Delete).eq(words(ChangeTag::Insert));
        let line = |change: &similar::Change<&str>| match needs_quotes {
            true => format!("{} {:?}", change.tag(), shorten(change.value(), LONGEST_LINE)),
            false => format!("{} {}", change.tag(), shorten(change.value().trim_end(), LONGEST_LINE)),
        };
        let mut lines: Vec<_> = changes.iter().take(most).map(line).collect();
        if changes.len() > most {
            lines.push(format!("  and {} more lines that differ", changes.len() - most));
        }
        Some(lines)
    }
}

/// Two values on one line. Long ones start near their first difference.
fn brief_pair(a: &ShownValue, b: &ShownValue) -> (String, String) {
    let [a, b] = [a, b]
        .map(|value| if value.is_masked() { value.text() } else { value.json() }.replace("\"<masked>\"", "<masked>"));
    let shared = a.chars().zip(b.chars()).take_while(|(x, y)| x == y).count();
    let skipped = if a.len().max(b.len()) > LONGEST_VALUE { shared.saturating_sub(30) } else { 0 };
    let brief = |text: &str| {
        let rest = shorten(&text.chars().skip(skipped).collect::<String>(), LONGEST_VALUE);
        if skipped > 0 { format!("...{rest}") } else { rest }
    };
    (brief(&a), brief(&b))
}
