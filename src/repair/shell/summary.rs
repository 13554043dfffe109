//! The comment with which a plan opens: what it changes and why, in plain words, for whoever must approve it.

use std::collections::HashMap;

use super::words::comment;
use crate::mask::Shown;
use crate::repair::action::Undo;
use crate::repair::guard::Expected;
use crate::repair::patch::{Change, Operand, Patch};
use crate::repair::plan::{Plan, Planned};
use crate::repair::records::LineEdit;
use crate::repair::sequence::Sequence;
use crate::repair::{Action, PAUSE_MARK, Remedy, Risk};
use crate::value::Value;
use crate::value::text::shorten;

const HOW_TO_RUN: &str = "\
#   sh THIS-FILE --dry-run   Makes the checks, has the server try each write, and changes nothing.
#   sh THIS-FILE             Makes the checks, backs up into a new folder here, and then makes the changes.
#
# It uses the current kubectl context; KUBECTL=oc names another client. It changes nothing unless each object is as the
# dump saw it and you may make each write. It never overwrites a change made after its checks. The folder gets an
# account of what was done, and undo.sh, which takes back only that.
";

/// One write, as the opening comment tells it.
pub struct StepInWords {
    pub title: Shown,
    pub details: Vec<Shown>,
}

impl Remedy {
    pub fn in_words(&self) -> Vec<StepInWords> {
        let told = |action: &Action| StepInWords {
            title: Shown::command(action.title()),
            details: details(action).into_iter().map(Shown::command).collect(),
        };
        Sequence::of(self).iter().map(|step| told(&step.action)).collect()
    }
}

pub fn write(plan: &Plan, origin: &[Shown]) -> String {
    let mut text = String::from("# WHAT THIS SCRIPT CHANGES\n#\n");
    if plan.steps.is_empty() {
        text += "#   Nothing.\n";
    }
    for (own, number) in plan.steps.iter().zip(1..) {
        text += &step(&format!("{number:3}. "), &own.action);
    }
    if let Some(risk) = plan.included.iter().map(|planned| planned.remedy.risk).max() {
        let meaning = match risk {
            Risk::Safe => "no pod restarts, and nothing is lost",
            Risk::Disruptive => "pods may restart, an object be recreated, or someone's edit be undone",
            Risk::Destructive => "DATA OR HISTORY MAY BE LOST. The next section says what",
        };
        text += &format!("#\n{}", comment("  ", &format!("The risk is {risk}: {meaning}.")));
    }
    let mut section = |heading: &str, body: String| {
        if !body.is_empty() {
            text += &format!("#\n# {heading}\n#\n{body}");
        }
    };
    let list = |items: Vec<&Shown>| items.iter().map(|item| comment("  - ", item)).collect();
    section("WHY", plan.included.iter().map(reason).collect());
    section("BEFORE YOU RUN IT", list(notes(plan, |planned| &planned.beforehand)));
    section("AFTERWARDS", list(notes(plan, |planned| &planned.afterwards)));
    section("HOW TO RUN IT", if plan.steps.is_empty() { String::new() } else { HOW_TO_RUN.into() });
    section("WHERE IT COMES FROM", origin.iter().map(|line| comment("  ", line)).collect());
    text
}

/// An action's title after `lead`, and below it what changes.
pub fn step(lead: &str, action: &Action) -> String {
    let indent = " ".repeat(lead.len() + 2);
    let details: String = details(action).iter().map(|detail| comment(&indent, detail)).collect();
    comment(lead, &format!("{}.", action.title())) + &details
}

/// Each note of the included remedies, once.
pub fn notes<'p>(plan: &'p Plan, of: for<'o> fn(&'o Planned) -> &'o Vec<Shown>) -> Vec<&'p Shown> {
    let mut seen = std::collections::HashSet::new();
    plan.included.iter().flat_map(of).filter(|note| seen.insert(note.as_str())).collect()
}

fn reason(Planned { finding, title, remedy, .. }: &Planned) -> String {
    let proof = if remedy.proven { "" } else { ", unproven" };
    comment("  - ", finding) + &comment("    ", &format!("Repair ({}{proof}): {title}.", remedy.risk))
}

fn details(action: &Action) -> Vec<String> {
    let mut details = match action {
        Action::Patch(patch)
        | Action::Relabel(patch, _)
        | Action::Pause { patch, .. }
        | Action::Wake(patch)
        | Action::Request(patch) => edits(patch),
        Action::Disown(patch) => patch.held().map(|path| format!("{path}: changes owner, but not value")).collect(),
        Action::EditRecord(edit) => {
            let line = |edit: &LineEdit| match edit {
                LineEdit::Replace { line, old, new } => format!("line {line}: from {old} to {new}"),
                LineEdit::Blank { first, last, holding } => format!("lines {first} to {last} ({}): emptied", holding.1),
            };
            edit.lines.iter().map(line).chain(["Only Helm's record changes, and no running object.".into()]).collect()
        }
        Action::Helm(command) => vec![command.run.text()],
        Action::HandOver { .. } => vec!["No value changes.".into()],
        Action::EndPause(_) | Action::Create(_) | Action::Delete(_) => Vec::new(),
    };
    if action.patch().is_some_and(Patch::restarts_pods) {
        details.push("Its pods restart.".into());
    }
    if matches!(action.undo(), Undo::Impossible) {
        details.push("This cannot be undone.".into());
    }
    details
}

fn edits(patch: &Patch) -> Vec<String> {
    let shown = |value: &Value| shorten(&value.to_json(), 120);
    // Of several guards on one field, the first is its value.
    let old: HashMap<_, _> = patch.expected.iter().rev().map(|(path, expected)| (path, expected)).collect();
    let mut lines = Vec::new();
    for edit in &patch.edits {
        let new = match &edit.change {
            Change::Put(..) if edit.path.last_field() == PAUSE_MARK => {
                lines.push(format!("The annotation {PAUSE_MARK} notes this, so that a later dump shows it."));
                continue;
            }
            Change::Put(Operand::Literal(value), _) => Some(shown(value)),
            Change::Put(Operand::Stated(_), _) => Some("the value in Helm's record, which is not shown".into()),
            Change::Put(Operand::Now, _) => Some("the current time".into()),
            Change::Drop => None,
            Change::Hold => continue,
        };
        let change = match (old.get(&edit.path), new) {
            (Some(Expected::Equal(old)), Some(new)) => format!("from {} to {new}", shown(old)),
            (Some(Expected::Equal(old)), None) => format!("removed; it is {}", shown(old)),
            (Some(Expected::Absent), Some(new)) => format!("added, as {new}"),
            (_, Some(new)) => format!("set to {new}"),
            (_, None) => "removed".into(),
        };
        lines.push(format!("{}: {change}", edit.path));
    }
    lines
}
