//! Orders the steps of one or more remedies, and writes them as a POSIX sh script.

use std::collections::HashSet;

use crate::mask::Shown;

use super::shell::{functions_for, quote};
use super::{Phase, Remedy, Risk, Step, undo};
use crate::value::text::{count, one_line, visible};

/// A remedy, with the finding that it answers.
pub struct Planned<'a> {
    /// Remedies of one group are those of one release.
    pub group: String,
    pub finding: Shown,
    /// The remedy's title and closing instructions, masked.
    pub title: Shown,
    pub afterwards: Vec<Shown>,
    pub remedy: &'a Remedy,
}

pub struct Plan<'a> {
    included: Vec<Planned<'a>>,
    /// Each with the `--max-risk` that would include it.
    withheld: Vec<(Planned<'a>, Risk)>,
}

const SETTINGS: &str = "set -eu; umask 077; export LC_ALL=C MSYS_NO_PATHCONV=1\n";

/// The steps in their order, each subject once. A controller that any remedy leaves suspended is not resumed.
fn ordered<'a>(remedies: &[&'a Remedy]) -> Vec<&'a Step> {
    let has = |remedy: &Remedy, phase| remedy.steps.iter().any(|step| step.phase == phase);
    let held = remedies.iter().filter(|remedy| !has(remedy, Phase::Resume)).flat_map(|remedy| &remedy.steps);
    let held: HashSet<_> = held.filter(|step| step.phase == Phase::Pause).flat_map(|step| &step.backups).collect();
    let mut steps: Vec<_> = remedies.iter().flat_map(|remedy| &remedy.steps).collect();
    steps.sort_by_key(|step| step.phase);
    let mut subjects = HashSet::new();
    steps.retain(|step| {
        subjects.insert(&step.subject)
            && !(step.phase == Phase::Resume && step.backups.iter().any(|object| held.contains(object)))
    });
    steps
}

fn distinct<'a>(lines: impl Iterator<Item = &'a String>) -> String {
    let mut seen = HashSet::new();
    lines.filter(|line| seen.insert(*line)).flat_map(|line| [line, "\n"]).collect()
}

/// Checks everything, then backs everything up, and only then changes anything.
fn body(remedies: &[&Remedy], steps: &[&Step], narrated: bool, after_backup: &str) -> String {
    let heading = |text: &str| if narrated { format!("\n# {text}\n") } else { String::new() };
    let guards =
        remedies.iter().flat_map(|remedy| &remedy.history_guards).chain(steps.iter().flat_map(|step| &step.guards));
    let mut text = heading("Check that this is the cluster of the dump, and that it has not moved on.");
    text += "echo \"Context: $(kubectl config current-context)\"\n";
    text += &distinct(guards);
    text += &heading("Back up all that will change. The folder holds secrets; delete it when all is well.");
    text += "dir=$(mktemp -d helm-forensics-backup.XXXXXX); echo \"Backups, which hold secrets: $dir\"\n";
    text += &distinct(steps.iter().flat_map(|step| &step.backups));
    text += after_backup;
    for (at, step) in steps.iter().enumerate() {
        if narrated || steps.len() > 1 {
            text += &format!("{}step {}\n", if narrated { "\n" } else { "" }, quote(&step.title));
        }
        text.extend(step.commands.iter().flat_map(|command| [command, "\n"]));
        if step.phase == Phase::Resume && steps.get(at + 1).is_some_and(|next| next.phase != Phase::Resume) {
            text += "paused=''\n";
        }
    }
    text
}

/// One remedy as a block to paste, and its undo. It runs in a shell of its own, so a failure does not close the user's.
pub(super) fn block(remedy: &Remedy) -> (Vec<String>, Vec<String>) {
    let steps = ordered(&[remedy]);
    let body = body(&[remedy], &steps, false, "");
    let functions: String = functions_for(&body).split_inclusive('\n').filter(|line| !line.starts_with('#')).collect();
    // The braces make the shell read all of it first, so that no command can take the rest for its input.
    (vec![format!("sh <<'REPAIR'\n{{\n{SETTINGS}{functions}{body}}} </dev/null\nREPAIR")], undo::commands(&steps))
}

fn comment(text: &str) -> String {
    textwrap::wrap(&visible(&one_line(text)), 98).iter().map(|line| format!("# {line}\n")).collect()
}

impl<'a> Plan<'a> {
    pub fn new(wanted: Vec<Planned<'a>>, max_risk: Risk) -> Self {
        // Running Helm, or waking a controller, presumes that the release's other repairs have been made.
        let needed = |planned: &Planned| {
            let depends = !planned.group.is_empty()
                && planned.remedy.steps.iter().any(|step| matches!(step.phase, Phase::Helm | Phase::Reconcile));
            let earlier = wanted.iter().filter(|other| depends && other.group == planned.group);
            earlier.map(|other| other.remedy.risk).fold(planned.remedy.risk, Risk::max)
        };
        let risks: Vec<_> = wanted.iter().map(needed).collect();
        let (included, withheld): (Vec<_>, _) = wanted.into_iter().zip(risks).partition(|(_, risk)| *risk <= max_risk);
        Self { included: included.into_iter().map(|(planned, _)| planned).collect(), withheld }
    }

    /// What was left out, and the flag that brings it in.
    pub fn omission(&self) -> Option<String> {
        let risk = self.withheld.iter().map(|(_, risk)| *risk).max()?;
        let repairs = count(self.withheld.len(), "repair");
        Some(format!(
            "Left out for its risk, and shown as comments: {repairs}. To include, make the plan again with --max-risk {risk}."
        ))
    }

    /// `preface` says where the plan comes from, and `closing` what no command can do.
    pub fn script(&self, preface: &[String], closing: &[String]) -> String {
        let mut text = String::from("#!/bin/sh\n");
        text.extend(preface.iter().map(|paragraph| comment(paragraph)));
        for Planned { finding, remedy, title, .. } in &self.included {
            let proof = if remedy.proven { "" } else { ", unproven" };
            text +=
                &format!("#\n{}{}", comment(finding), comment(&format!("Repair ({}{proof}): {}.", remedy.risk, title)));
        }
        let remedies: Vec<_> = self.included.iter().map(|planned| planned.remedy).collect();
        let say = |line: &str| format!("printf '%s\\n' {}\n", quote(line));
        if remedies.is_empty() {
            text += "\necho 'This plan changes nothing.'\n";
        } else {
            let steps = ordered(&remedies);
            let undo =
                undo::script(&remedies, &steps).map(|undo| format!("cat >\"$dir/undo.sh\" <<'UNDO'\n{undo}UNDO\n"));
            let mut body = body(&remedies, &steps, true, undo.as_deref().unwrap_or_default());
            body += "\necho 'Done.'\n";
            if undo.is_some() {
                body += "echo \"To undo, before Helm runs again: sh $dir/undo.sh\"\n";
            }
            text += &format!("# shellcheck disable=SC2016\n{SETTINGS}\n{}{body}", functions_for(&body));
        }
        let afterwards: Vec<_> = self
            .included
            .iter()
            .flat_map(|planned| &planned.afterwards)
            .map(Shown::as_str)
            .chain(closing.iter().map(String::as_str))
            .map(say)
            .collect();
        text += &distinct(afterwards.iter());
        for (Planned { finding, remedy, title, .. }, risk) in &self.withheld {
            text += &format!(
                "\n{}{}",
                comment(finding),
                comment(&format!("Left out (needs --max-risk {risk}): {}.", title))
            );
            let commands = ordered(&[remedy]).into_iter().flat_map(|step| &step.commands);
            text.extend(commands.flat_map(|command| command.lines()).map(|line| format!("#   {line}\n")));
        }
        text.extend(self.omission().map(|omission| format!("\necho {} >&2\n", quote(&omission))));
        text
    }
}
