//! The numbered steps: what comes before the script, the script, and what follows it.

use std::collections::HashSet;

use super::facts::{edits, is_undone};
use super::wording::{advice, cut, fitted, for_customer, sentences};
use crate::cli::render::Context;
use crate::cli::render::markup::escape;
use crate::cli::render::sections::{Section, afterwards, beforehand};
use crate::query::commands::Commands;
use crate::query::model::{FindingReport, ReleaseReport, RemedyReport};
use crate::query::terms::{RETRY, Risk, UNDONE_EDITS};

/// Before the script, and after it. With its own two, that makes ten for a release.
const MOST_BEFORE: usize = 2;
const MOST_AFTER: usize = 6;

const DRY_RUN: &str = "Run `sh repair.sh --dry-run` with the attached script. It checks that the cluster is still as \
    in your data, and changes nothing.";

const KEEP: &str = "If you still need the hand changes above, put them into your values or your chart";
const SCRIPT_MAY_UNDO: &str = "**The script or the next upgrade may undo the hand changes above.** If you still need \
    them, tell us before you go on, and put them into your values or your chart.";

/// Those of one release. Each is Markdown.
pub struct Steps<'a> {
    release: Option<&'a ReleaseReport>,
    before: Vec<String>,
    /// What the script does for this release.
    remedies: Vec<&'a RemedyReport>,
    after: Vec<String>,
}

impl<'a> Steps<'a> {
    pub fn new(section: &Section<'a>, context: &Context) -> Self {
        let (planned, others): (Vec<&FindingReport>, Vec<_>) =
            section.findings.iter().partition(|finding| context.planned.contains(finding.id.as_str()));
        let remedies: Vec<_> = planned.iter().filter_map(|finding| finding.remedies.first()).collect();
        let mut before: Vec<_> =
            beforehand(remedies.iter().copied()).into_iter().map(|one| for_customer(one)).collect();
        let mut after = Vec::new();
        // An edit must be saved before the first step that can undo it, and only a safe script undoes none.
        if let Some(release) = section.release.filter(|release| edits(release).next().is_some()) {
            let values = values_that_keep_edits(section);
            if remedies.iter().any(|remedy| remedy.risk > Risk::Safe) {
                before.push(format!("{SCRIPT_MAY_UNDO}{values}"));
            } else if edits(release).any(is_undone) {
                after.push(format!("{KEEP} before the next upgrade.{values}"));
            } else {
                after.push(format!("{KEEP}.{values} If not, tell us, and we will send commands that take them back."));
            }
        }

        let in_script: HashSet<_> = remedies.iter().map(|remedy| &remedy.commands).collect();
        let unplanned = others.into_iter().filter(|finding| finding.rule != "drift");
        let mut before_upgrade = cut(unplanned.filter_map(|finding| by_hand(finding, &in_script)).collect(), "step");
        for next in afterwards(remedies.iter().copied()).into_iter().filter(|next| !next.starts_with(UNDONE_EDITS)) {
            if next.as_str() == RETRY {
                after.append(&mut before_upgrade);
            }
            after.push(for_customer(next));
        }
        after.extend(before_upgrade);
        Self {
            release: section.release,
            before: fitted(before, MOST_BEFORE),
            remedies,
            after: fitted(after, MOST_AFTER),
        }
    }

    pub fn use_script(&self) -> bool {
        !self.remedies.is_empty()
    }

    /// For the end of the release's own part.
    pub fn alone(self) -> String {
        let mut steps = self.before.clone();
        if self.use_script() {
            steps.push(DRY_RUN.into());
            steps.push(run(&self.remedies, &self.changes()));
        }
        steps.extend(self.after);
        if steps.is_empty() { String::new() } else { format!("**What to do**\n{}", numbered(&steps)) }
    }

    fn subject(&self) -> String {
        self.release.map_or("what is outside your releases".into(), |release| escape(&release.title()))
    }

    /// Sentences, each after a space.
    fn changes(&self) -> String {
        let mut seen = HashSet::new();
        let titles = self.remedies.iter().map(|remedy| &remedy.title).filter(|title| seen.insert(*title));
        titles.map(|title| format!(" {}.", escape(title))).collect()
    }
}

/// One list for all the releases that the script repairs.
pub fn together(all: &[Steps]) -> String {
    if all.is_empty() {
        return String::new();
    }
    let first = all.iter().filter(|own| !own.before.is_empty());
    let mut steps: Vec<_> = first.map(|own| format!("For {}: {}", own.subject(), own.before.join(" "))).collect();
    let remedies: Vec<_> = all.iter().flat_map(|own| own.remedies.iter().copied()).collect();
    let changes: String = all.iter().map(|own| format!("\n- For {}:{}", own.subject(), own.changes())).collect();
    steps.push(DRY_RUN.into());
    steps.push(run(&remedies, &changes));
    for own in all.iter().filter(|own| !own.after.is_empty()) {
        steps.push(format!("Then, for {}:\n- {}", own.subject(), own.after.join("\n- ")));
    }
    format!("## What to do\n\n{}", numbered(&steps))
}

/// A step's further lines are indented under it.
fn numbered(steps: &[String]) -> String {
    let item = |(step, number): (&String, usize)| {
        let label = format!("{number}. ");
        format!("{label}{}\n", step.replace('\n', &format!("\n{}", " ".repeat(label.len()))))
    };
    steps.iter().zip(1..).map(item).collect::<String>() + "\n"
}

/// The step that runs the script. What it costs comes first, since a reader may stop at the command.
fn run(remedies: &[&RemedyReport], changes: &str) -> String {
    let (lead, comfort) = match remedies.iter().map(|remedy| remedy.risk).max() {
        Some(Risk::Safe) => ("Run", " No pod restarts, and nothing is lost."),
        Some(Risk::Disruptive) => ("This step can interrupt your application, so choose a good time. Then run", ""),
        _ => ("**This step can destroy data. Talk to us first.** Only then run", ""),
    };
    let is_proven = remedies.iter().all(|remedy| remedy.proven);
    let doubt =
        if is_proven { "" } else { "We have not been able to test this kind of repair on a setup like yours. " };
    format!("{doubt}{lead} `sh repair.sh`.{comfort} It makes a backup, and then does this:{changes}")
}

/// What is to be done about a finding that the script leaves alone.
fn by_hand(finding: &FindingReport, in_script: &HashSet<&Commands>) -> Option<String> {
    let mut words = sentences(advice(finding));
    if let Some(remedy) = finding.remedies.first().filter(|remedy| !in_script.contains(&remedy.commands)) {
        words += &format!(" If you ask, we will send a script that does this: {}.", escape(&remedy.title));
    }
    let words = Some(words.trim_start()).filter(|words| !words.is_empty())?;
    let object = finding.objects.first().filter(|id| !id.name.starts_with("sh.helm.release."));
    Some(match object.map(|id| escape(&id.to_string())) {
        Some(subject) if !words.starts_with(&subject) => format!("For {subject}: {words}"),
        _ => words.into(),
    })
}

/// The values that the drift findings' advice names, as sentences after a space. The upgrade is a step of its own.
fn values_that_keep_edits(section: &Section) -> String {
    let advice = section.findings.iter().filter(|finding| finding.rule == "drift").flat_map(|finding| &finding.advice);
    let named = advice.filter_map(|one| one.strip_prefix("To keep it, set the value ")?.rsplit_once(", and upgrade."));
    let (settings, remarks): (Vec<_>, String) = named.unzip();
    if settings.is_empty() {
        return String::new();
    }
    format!(" {}", escape(&format!("To keep them, set {}.{remarks}", settings.join("; "))))
}
