//! The `steps` function of `undo.sh`: the plan's steps, last first, each taken back only if the journal has it as done.

use std::collections::{HashMap, HashSet};

use super::helpers::{Helper, Helpers};
use super::steps::Lines;
use super::words::{quote, sentence};
use crate::repair::Action;
use crate::repair::action::{Phase, Undo};
use crate::repair::helm::Verb;
use crate::repair::sequence::{Numbers, Step};

pub fn write(steps: &[Step], helpers: &mut Helpers) -> Vec<Vec<String>> {
    let numbered = || steps.iter().enumerate().map(|(at, step)| (at + 1, step));
    let (numbers, mut helm_steps) = (Numbers::of(steps), HashMap::<_, Vec<_>>::new());
    for (number, step) in numbered().filter(|(_, step)| step.action.phase() == Phase::Helm) {
        helm_steps.entry(step.history).or_default().push((number, step));
    }
    let deletes_record = |step: &&Step| matches!(&step.action, Action::Delete(deletion) if deletion.is_record);
    let emptied: HashSet<_> = steps.iter().filter(deletes_record).map(|step| step.history).collect();
    let mut written = Vec::new();
    for (number, step) in numbered().rev() {
        let title = sentence(&step.action.title());
        let mut lines = Lines::new(helpers);
        if let Some(history) = step.history {
            lines.release(history, if emptied.contains(&step.history) { " may-be-gone" } else { "" });
        }
        match undo_of(&step.action, &numbers) {
            Undo::Needless => continue,
            Undo::Impossible => {
                written.push(vec![format!("lasting {number} {title}")]);
                continue;
            }
            Undo::Unpatch(manager) => lines.call(Helper::Patch, format!("unpatch {}", quote(manager))),
            Undo::Uncreate(dependents) => {
                let (path, policy) = (quote(&step.action.target().path()), dependents.propagation_policy());
                lines.call(Helper::UndoObjects, format!("uncreate {path} {policy}"));
            }
            Undo::Undelete => {
                lines.call(Helper::UndoObjects, format!("undelete {}", quote(&step.action.target().collection_path())));
            }
            Undo::RollForward(command) => {
                lines.object(&command.record);
                lines.helm_client(command);
                lines.on_way_back("expect_objects", command);
                if let Some(way_back) = &command.way_back {
                    lines.run_helm(&way_back.run, Verb::Rollback);
                }
            }
        }
        let mut condition = String::new();
        for (later, helm) in helm_steps.get(&step.history).into_iter().flatten().filter(|(later, _)| *later > number) {
            let rest = if matches!(helm.action.undo(), Undo::RollForward(_)) { " reversible" } else { "" };
            condition += &format!("clear_of {later}{rest} && ");
        }
        condition += &format!("taking_back {number} {title}");
        if step.action.phase() == Phase::Pause {
            let ending = numbers.find(step.action.object(), |other| *other == step.action.ending());
            condition.extend(ending.map(|(later, _)| format!(" {later}")));
        }
        let body = lines.lines.iter().map(|line| format!("  {line}"));
        written.push([format!("if {condition}; then")].into_iter().chain(body).chain(["fi".into()]).collect());
    }
    written
}

/// Pausing again is done in the name in which the pause was made.
fn undo_of<'s>(action: &'s Action, numbers: &Numbers<'s>) -> Undo<'s> {
    match action {
        Action::EndPause(target) => {
            numbers.pause_of(&target.id).map_or(Undo::Needless, |(_, pause)| Undo::Unpatch(&pause.manager))
        }
        _ => action.undo(),
    }
}
