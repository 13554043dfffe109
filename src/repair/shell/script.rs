//! Whole scripts: a plan, and one remedy as a block to paste.
//!
//! All code stands in one pair of braces, so the shell reads it to the end before it runs any. A script that was cut
//! off is then a syntax error, and no command can take the rest of it for its input.

use super::helpers::Helpers;
use super::words::{comment, sentence};
use super::{one_line, steps, summary, undo};
use crate::mask::Shown;
use crate::repair::Remedy;
use crate::repair::action::Undo;
use crate::repair::plan::{Omission, Plan};
use crate::repair::sequence::{Sequence, Step};
use crate::value::encoding::short_digest;

const FOLDER: &str = "helm-forensics-backup";

/// Every line ends in a comment or a quoted string, so that it still works if it ends in a CR.
const SHELL_CHECK: &str = r#"line_end='
' # One character, unless the file was saved with CRLF. zsh and other shells do not split words as sh does.
[ "${#line_end}" = 1 ] && (words='a b'; set -- $words; [ $# = 2 ]) || { echo 'This script needs sh, and LF line ends. Nothing was changed.' >&2; exit 2; } #
"#;

/// Each script uses only part of what its helpers define, and they set the variables that its steps read.
const SHELLCHECK: &str = "# shellcheck disable=SC2015,SC2016,SC2034,SC2086,SC2119,SC2120,SC2154,SC2317,SC2329\n";

const STEPS_LEGEND: &str = "\
# ==== THE STEPS ====
# They are gone through twice. The first time only checks: `release`, `object` and `expect` compare the cluster with the
# dump, and `put`, `drop` and `hold` note the fields to set, to remove, and to find unchanged. The second time, each step
# ends in one write, which the server refuses if those fields have changed meanwhile.
";

const UNDO_HEADING: &str = "\
#!/bin/sh
# Takes back what the repair wrote, last first. The journal beside this file says which steps were made.
# It stops where someone has changed a field since, and changes nothing once Helm has made a newer revision.
# Run it with sh. With --dry-run it changes nothing.
";

/// The parts of a script that differ between a plan and a block.
struct Frame<'a> {
    folder: &'a str,
    is_narrated: bool,
    /// What it prints when all is done.
    closing: &'a [&'a Shown],
}

pub fn plan(plan: &Plan, origin: &[Shown], closing: &[Shown]) -> String {
    let mut text = format!("#!/bin/sh\n{}", summary::write(plan, origin));
    text += &omitted(plan);
    let closing: Vec<_> = summary::notes(plan, |planned| &planned.afterwards).into_iter().chain(closing).collect();
    text += &format!("#\n{SHELLCHECK}{SHELL_CHECK}{{\n");
    if plan.steps.is_empty() {
        text += "echo 'This plan changes nothing.'\n";
        text.extend(closing.iter().map(|line| format!("printf '%s\\n' {}\n", sentence(line))));
    } else {
        text += &code(&plan.steps, &Frame { folder: FOLDER, is_narrated: true, closing: &closing });
        let beforehand = summary::notes(plan, |planned| &planned.beforehand);
        text.extend(beforehand.iter().map(|note| format!("say {} >&2\n", sentence(&format!("NOTE: {note}")))));
        text += "main \"$@\"\n";
    }
    text.extend(plan.omission().map(|omission| format!("echo {} >&2; ", sentence(&omission))));
    text + "}\n"
}

/// The command of a remedy that needs no block, and its undo.
pub fn in_one_line(remedy: &Remedy) -> Option<(String, String)> {
    let [action] = remedy.actions() else { return None };
    one_line::commands(action)
}

/// The commands of one remedy. A block runs in a shell of its own, so a failure leaves the user's open.
pub fn pasted(remedy: &Remedy) -> String {
    if let Some((command, _)) = in_one_line(remedy) {
        return command;
    }
    let steps = Sequence::of(remedy);
    let code = code(&steps, &Frame { folder: &folder_of(&steps), is_narrated: false, closing: &[] });
    format!("sh <<'REPAIR'\n{{\n{code}main \"$@\"\n}}\nREPAIR")
}

pub fn pasted_undo(remedy: &Remedy) -> Option<String> {
    if let Some((_, undo)) = in_one_line(remedy) {
        return Some(undo);
    }
    let steps = Sequence::of(remedy);
    can_be_undone(&steps).then(|| format!("sh \"$(ls -td {}.*/ | head -n 1)undo.sh\"", folder_of(&steps)))
}

/// The undo finds the folder of this very repair among those of others.
fn folder_of(steps: &[Step]) -> String {
    let identities: Vec<_> = steps.iter().map(|step| (step.action.title(), &step.action.target().uid)).collect();
    format!("{FOLDER}.{}", short_digest(&format!("{identities:?}"), 6))
}

fn can_be_undone(steps: &[Step]) -> bool {
    steps.iter().any(|step| !matches!(step.action.undo(), Undo::Impossible | Undo::Needless))
}

/// The steps, then the text of `undo.sh`, then the helpers.
fn code(steps: &[Step], frame: &Frame) -> String {
    let Some(first) = steps.first() else { return "main() { :; }\n".into() };
    let mut helpers = Helpers::new(first.action.target().kubectl);
    let narration = |text: &'static str| if frame.is_narrated { text } else { "" };
    let function = |steps: Vec<Vec<String>>| {
        let steps: Vec<String> =
            steps.iter().map(|lines| lines.iter().map(|line| format!("  {line}\n")).collect()).collect();
        format!("steps() {{\n{}}}\n", steps.join(narration("\n")))
    };
    let mut text = format!("{}{}", narration("\n"), narration(STEPS_LEGEND));
    text += &function(steps::write(steps, &mut helpers));

    let mut closing: Vec<_> = frame.closing.iter().map(|line| format!("say {}", sentence(line))).collect();
    if can_be_undone(steps) {
        closing.insert(0, "say \"To undo, before Helm runs again: sh $dir/undo.sh\"".into());
    }
    text += narration("\n");
    text += &format!("closing() {{\n  {}\n}}\n", if closing.is_empty() { ":".into() } else { closing.join("\n  ") });

    text += narration("\n# ==== THE UNDO ====\n# This, with the helpers, is saved as undo.sh in the backup folder.\n");
    text += &format!("undo_script() {{ cat <<'UNDO'\n{}{}", narration(UNDO_HEADING), narration(SHELLCHECK));
    text += &format!("{}{{\n{}", SHELL_CHECK, function(undo::write(steps, &mut helpers)));
    text += "closing() { say \"$(account | sed '/^STILL/,$d')\"; }\nundoing=undo\nUNDO\n}\n";

    text += narration(
        "\n# ==== THE HELPERS ====\n# Nothing below is particular to this cluster. It is kept as text so that undo.sh \
         gets a copy.\n",
    );
    text += &format!("helpers() {{ cat <<'HELPERS'\n{}HELPERS\n}}\n", helpers.text(frame.is_narrated));
    text + &format!("eval \"$(helpers)\"\nundoing='' folder={}\n", frame.folder)
}

/// The remedies that the plan does not make, as comments.
fn omitted(plan: &Plan) -> String {
    let mut text = String::new();
    for (planned, omission) in &plan.omitted {
        let why = match omission {
            Omission::Risk(risk) => format!("needs --max-risk {risk}"),
            Omission::Contradiction(step) => format!("contradicts \"{step}\""),
        };
        text += "#\n";
        text += &comment("  - ", &planned.finding);
        text += &comment("    ", &format!("Left out ({why}): {}.", planned.title));
        text.extend(Sequence::of(planned.remedy).iter().map(|step| summary::step("      - ", &step.action)));
    }
    if text.is_empty() { text } else { format!("#\n# WHAT IT LEAVES OUT\n{text}") }
}
