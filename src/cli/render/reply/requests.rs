//! What the reply asks the customer to send.

use crate::cli::render::Report;
use crate::cli::render::markup::fenced;
use crate::query::terms::{GapCause, Severity};

/// The engineer's command that writes `collect.sh`, if the reply asks the customer to run that.
pub fn collect_command(report: &Report) -> Option<&str> {
    let commands = &report.dump.coverage.commands;
    if let Some(command) = commands.iter().find(|command| command.starts_with("helm-forensics collect")) {
        return command.split("  #").next();
    }
    // Without any release, the dump may simply have left Helm's records out.
    let is_blank = report.releases.is_empty() && report.findings.iter().all(|one| one.severity == Severity::Info);
    is_blank.then_some("helm-forensics collect > collect.sh")
}

pub fn write(report: &Report, has_steps: bool) -> String {
    let coverage = &report.dump.coverage;
    let mut commands: Vec<_> = coverage.commands.iter().map(|command| command.as_str()).collect();
    commands.retain(|command| command.starts_with("kubectl "));
    let mut attached = "";
    if collect_command(report).is_some() {
        commands.push("sh collect.sh > dump.yaml");
        attached = "; `collect.sh` is attached";
    }
    let mut text = String::new();
    let mut gaps = report.releases.iter().flat_map(|release| &release.gaps);
    if !report.dump.problems.is_empty() && gaps.any(|gap| gap.cause == GapCause::Unreadable) {
        text += "A part of what you sent could not be read. Please send it again as attached files, not as pasted text.\n\n";
    }
    if !commands.is_empty() {
        text +=
            &format!("Please run these commands, and send us the files that they write. They only read{attached}.\n");
        text += &fenced("sh", &commands.join("\n"));
    }
    if has_steps {
        text += "If a step fails, stop, and send us its whole output. ";
    }
    if !commands.is_empty() || !coverage.redact_commands.is_empty() {
        text += "What you send may hold passwords. We can give you a tool that first hides them or, if you prefer, all free text.\n";
    }
    if text.is_empty() { text } else { format!("## What to send us\n\n{text}") }
}
