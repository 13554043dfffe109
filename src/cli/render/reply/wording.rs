//! The report's sentences, which address the engineer, turned to the customer and fitted to a page.

use std::collections::HashSet;

use crate::cli::render::markup::escape;
use crate::query::model::FindingReport;
use crate::query::terms::text::count;
use crate::query::terms::{Shown, UNDONE_EDITS};

/// So that one release fits a page.
pub const MOST_LISTED: usize = 6;

/// A sentence with one of these is for the engineer. None can be part of a name, such as `Deployment/predictor`.
const FOR_THE_ENGINEER: &[&str] = &[
    "helm-forensics ",
    " --helm-version",
    " --kube-version",
    " --release NAME",
    " --error",
    "-n NAMESPACE",
    "JSON report",
    "end of the report",
    "see timeline",
    "`timeline ",
    "try predict",
    "`predict ",
];

/// The engineer is told what to ask for, and the customer is asked.
const TO_THE_CUSTOMER: &[(&str, &str)] = &[
    ("Ask for: ", "Send us the output of: "),
    ("Ask for ", "Send us "),
    (", ask for ", ", send us "),
    ("Collect ", "Send us "),
    ("The report on a new dump has the command", "When you are ready, ask us for the command"),
    ("the dump was made", "your data was collected"),
    ("the dump", "your data"),
    ("The dump", "Your data"),
];

/// Whole sentences, less those for the engineer, as Markdown. What stands in quotes is not ours, and stays as it is.
pub fn for_customer(text: &str) -> String {
    let kept: String = split_sentences(text).map(without_our_aside).filter(|sentence| !is_ours(sentence)).collect();
    let turned = |(at, part): (usize, &str)| match at % 2 {
        0 => TO_THE_CUSTOMER.iter().fold(part.to_string(), |part, (ours, theirs)| part.replace(ours, theirs)),
        _ => part.into(),
    };
    escape(&kept.split('"').enumerate().map(turned).collect::<Vec<_>>().join("\""))
}

/// A full stop in quotes ends none.
fn split_sentences(text: &str) -> impl Iterator<Item = &str> {
    let (mut start, mut end, mut quotes) = (0, 0, 0);
    text.split_inclusive(". ").filter_map(move |piece| {
        end += piece.len();
        quotes += piece.matches('"').count();
        (quotes % 2 == 0 || end == text.len()).then(|| &text[std::mem::replace(&mut start, end)..end])
    })
}

fn is_ours(text: &str) -> bool {
    let mut unquoted = text.split('"').step_by(2);
    unquoted.any(|part| FOR_THE_ENGINEER.iter().any(|mark| part.contains(mark)))
}

fn without_our_aside(sentence: &str) -> String {
    if let Some((start, rest)) = sentence.split_once(" (")
        && let Some((aside, end)) = rest.split_once(')')
        && is_ours(aside)
    {
        return format!("{start}{end}");
    }
    sentence.into()
}

/// Each after a space, and with its full stop.
pub fn sentences<'a>(all: impl Iterator<Item = &'a Shown>) -> String {
    let kept = all.map(|words| for_customer(words)).filter(|words| !words.is_empty());
    kept.map(|words| if words.ends_with(['.', '"']) { format!(" {words}") } else { format!(" {words}.") }).collect()
}

/// Less what the steps say in their own way.
pub fn advice(finding: &FindingReport) -> impl Iterator<Item = &Shown> {
    let comes_first = |advice: &Shown| finding.remedies.iter().any(|remedy| remedy.beforehand.contains(advice));
    finding.advice.iter().filter(move |advice| !advice.starts_with(UNDONE_EDITS) && !comes_first(advice))
}

/// Each line once. Those past the limit are joined to the last, since none may be lost.
pub fn fitted(mut lines: Vec<String>, most: usize) -> Vec<String> {
    let mut seen = HashSet::new();
    lines.retain(|line| !line.is_empty() && seen.insert(line.clone()));
    if lines.len() > most {
        let rest = lines.split_off(most - 1).join(" ");
        lines.push(rest);
    }
    lines
}

/// The lines past the limit are only counted.
pub fn cut(mut lines: Vec<String>, noun: &str) -> Vec<String> {
    if lines.len() > MOST_LISTED {
        let more = lines.split_off(MOST_LISTED - 1).len();
        lines.push(format!("And {}, which we can list for you.", count(more, &format!("more {noun}"))));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::for_customer;

    #[test]
    fn only_our_own_words_are_dropped_or_turned() {
        let quote = "\"cannot load the dump. Ask for help, or see timeline\"";
        let ours = format!("It failed (see timeline): {quote}. The dump lacks it. For another, pass --helm-version.");
        assert_eq!(for_customer(&ours), format!("It failed: {quote}. Your data lacks it."));
    }
}
