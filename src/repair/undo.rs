//! How steps are taken back: as commands to paste, or as the `undo.sh` in a plan's backup folder.

use std::collections::HashSet;

use super::shell::{functions_for, or_stop};
use super::{Phase, Remedy, Step};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Undo {
    Command(String),
    /// A command that takes a file of the backup folder.
    FromBackup {
        before: String,
        file: String,
        after: String,
    },
}

/// Where a release's history stood in the dump.
#[derive(Clone, Debug)]
pub(super) struct HistoryMark {
    /// Prints the number of the newest revision.
    pub read_newest: String,
    pub highest: u32,
}

impl Undo {
    fn command(&self, path_of: impl Fn(&str) -> String) -> String {
        match self {
            Self::Command(command) => command.clone(),
            Self::FromBackup { before, file, after } => format!("{before} \"{}\"{after}", path_of(file)),
        }
    }
}

/// Last first, each with the number of the first step that calls for it.
fn in_order<'a>(steps: &[&'a Step]) -> Vec<(usize, &'a Undo)> {
    let mut seen = HashSet::new();
    let numbered = steps.iter().zip(1..).flat_map(|(step, number)| step.undo.iter().map(move |undo| (number, undo)));
    let mut undos: Vec<_> = numbered.filter(|(_, undo)| seen.insert(*undo)).collect();
    undos.reverse();
    undos
}

/// A pasted command cannot know its folder, so it takes the newest that has the object.
pub(super) fn commands(steps: &[&Step]) -> Vec<String> {
    let newest = |file: &str| format!("$(ls -t helm-forensics-backup.*/{file} | head -n 1)");
    in_order(steps).into_iter().map(|(_, undo)| undo.command(newest)).collect()
}

/// Takes back only the steps that began, and refuses once Helm has moved on, since old backups would then undo its work.
pub(super) fn script(remedies: &[&Remedy], steps: &[&Step]) -> Option<String> {
    let undos = Some(in_order(steps)).filter(|undos| !undos.is_empty())?;
    let runs_helm = |remedy: &Remedy| remedy.steps.iter().any(|step| step.phase == Phase::Helm);
    let mut marks: Vec<(&str, u32)> = Vec::new();
    for (remedy, mark) in remedies.iter().filter_map(|remedy| Some((remedy, remedy.history_mark.as_ref()?))) {
        let limit = mark.highest.saturating_add(runs_helm(remedy).into());
        match marks.iter_mut().find(|(read, _)| *read == mark.read_newest) {
            Some((_, known)) => *known = limit.max(*known),
            None => marks.push((&mark.read_newest, limit)),
        }
    }
    let reason = "Helm has made a new revision since the repair, and these backups would undo its work.";
    let guards = marks.iter().map(|(read, limit)| or_stop(&format!("[ \"0$({read})\" -le {limit} ]"), reason));
    let commands = undos.iter().map(|(step, undo)| {
        format!("[ \"$begun\" -lt {step} ] || {} || status=1", undo.command(|file| format!("$dir/{file}")))
    });
    let body: String = guards.chain(commands).map(|line| line + "\n").collect();
    let start =
        "export MSYS_NO_PATHCONV=1; dir=$(dirname \"$0\"); begun=$(grep -c '' \"$dir/steps\") || exit; status=0";
    Some(format!("{start}\n{}{body}exit \"$status\"\n", functions_for(&body)))
}
