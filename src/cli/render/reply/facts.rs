//! What the reply tells of one release before its steps.

use std::collections::HashMap;

use super::wording::{MOST_LISTED, advice, cut, fitted, for_customer, sentences};
use crate::cli::render::Context;
use crate::cli::render::markup::{bullets, code, escape};
use crate::cli::render::sections::Section;
use crate::query::model::{DriftReport, FindingReport, ReleaseReport};
use crate::query::terms::{Cause, Fate};

const MOST_DIFF_LINES: usize = 4;

pub fn write(section: &Section, context: &Context) -> String {
    let mut text = match section.release {
        Some(release) => format!("## Release {}\n\n", escape(&release.title())),
        None => "## Outside your Helm releases\n\n".into(),
    };
    if let Some(release) = section.release.filter(|release| !release.account.story.is_empty()) {
        text += &format!("**What happened.** {}\n\n", for_customer(&release.account.story.join(" ")));
    }
    // Edits have a part of their own, and their warnings are about a repair that the reply does not offer.
    let faults = || section.findings.iter().filter(|finding| finding.rule != "drift");
    text += &part("What is wrong", cut(faults().map(|finding| fault(finding, context)).collect(), "problem"));
    if let Some(release) = section.release {
        text += &part("What runs now", running(release));
        text += &part("What was changed by hand", hand_edits(release));
    }
    let warnings = faults().flat_map(|finding| &finding.do_not).map(|warning| for_customer(warning));
    text + &part("What not to do", fitted(warnings.collect(), MOST_LISTED))
}

fn part(title: &str, lines: Vec<String>) -> String {
    if lines.is_empty() { String::new() } else { format!("**{title}**\n{}", bullets(lines)) }
}

/// Where the script repairs it, its advice is another way and no step.
fn fault(finding: &FindingReport, context: &Context) -> String {
    let doubt = if finding.inferred { " This follows from your data, which does not show it directly." } else { "" };
    let other_ways = advice(finding).filter(|_| context.planned.contains(finding.id.as_str()));
    format!("{}.{doubt}{}", escape(&finding.summary), sentences(finding.details.iter().chain(other_ways)))
}

fn running(release: &ReleaseReport) -> Vec<String> {
    let revisions: HashMap<_, _> = release.running.iter().map(|one| (&one.object, one.revision)).collect();
    let lines = release.account.workloads.iter().map(|workload| {
        let revision = revisions.get(&workload.object).map(|number| format!(" It is as in revision {number}."));
        // While a rollout hangs, the pods that serve have an older image.
        escape(&(workload.sentence_with("set to run ") + &revision.unwrap_or_default()))
    });
    cut(lines.collect(), "workload")
}

pub fn edits(release: &ReleaseReport) -> impl Iterator<Item = &DriftReport> {
    release.drift.iter().filter(|entry| entry.cause == Cause::Edit && !entry.path.is_empty())
}

/// An upgrade that gets past a conflict undoes the edit too.
pub fn is_undone(entry: &DriftReport) -> bool {
    matches!(entry.on_upgrade, Some(Fate::Reverted | Fate::Conflict))
}

/// Those that an upgrade undoes come first, and are all listed.
fn hand_edits(release: &ReleaseReport) -> Vec<String> {
    let (undone, others): (Vec<_>, Vec<_>) = edits(release).partition(|entry| is_undone(entry));
    let mut lines: Vec<_> = undone.into_iter().map(hand_edit).collect();
    lines.extend(cut(others.into_iter().map(hand_edit).collect(), "change"));
    fitted(lines, MOST_LISTED)
}

fn hand_edit(entry: &DriftReport) -> String {
    let fate = match entry.on_upgrade {
        Some(Fate::Reverted) => " **The next upgrade undoes this.**",
        Some(Fate::Conflict) => " **The next upgrade fails on this or, once that is repaired, undoes it.**",
        Some(Fate::Kept) => " An upgrade keeps this.",
        None => "",
    };
    format!("{}, {}: {}.{fate}", escape(&entry.object.to_string()), code(&entry.path), values(entry))
}

fn values(entry: &DriftReport) -> String {
    if let Some(lines) = entry.diff_lines(MOST_DIFF_LINES) {
        let side = |line: &String| match line.split_at_checked(1) {
            Some(("-", words)) => format!("chart {}", code(words)),
            Some(("+", words)) => format!("live {}", code(words)),
            _ => escape(line),
        };
        return lines.iter().map(side).collect::<Vec<_>>().join(", ");
    }
    if entry.expected.str() == entry.actual.str() && entry.actual.str().starts_with("<masked") {
        return "a secret value was changed".into();
    }
    entry.values_as(code)
}
