//! The report for a ticket: verdict, cause, commands, what not to do, then evidence.

use std::collections::HashMap;

use super::{Context, Renderer, Report};
use crate::query::model::{FindingReport, ReleaseReport};
use crate::query::terms::text::{one_line, visible};

pub const ENTRY: Renderer = Renderer { name: "markdown", write };

/// Text that stays text: no markup, link, mention or table cell can start in it.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for word in one_line(&visible(text)).split(' ') {
        let is_plain = !word.contains(['\\', '`', '*', '_', '[', ']', '<', '>', '|', '~', '&', '#', '@', '$', '{'])
            && !word.contains("://")
            && !word.contains("www.");
        escaped.extend([if escaped.is_empty() { "" } else { " " }, &if is_plain { word.into() } else { code(word) }]);
    }
    escaped
}

fn backticks(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(least - 1) + 1)
}

pub fn code(text: &str) -> String {
    let text = one_line(&visible(text)).replace('|', "\\|");
    let (ticks, pad) = (backticks(&text, 1), if text.contains('`') { " " } else { "" });
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

pub fn fenced(language: &str, text: &str) -> String {
    let fence = backticks(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n\n", visible(text.trim_end()))
}

fn write(report: &Report, _: &Context) -> String {
    let mut text = String::from("# Helm release report\n\n");
    if !report.releases.is_empty() {
        text += "| Verdict | Release | Why |\n|---|---|---|\n";
        for release in &report.releases {
            let why =
                release.unseen().map_or(release.summary.to_string(), |unseen| format!("{}. {unseen}", release.summary));
            text += &format!("| **{}** | {} | {} |\n", release.verdict, escape(&release.title()), escape(&why));
        }
        text += "\n";
    }
    for release in &report.releases {
        let lines = release.observations(10);
        if !lines.is_empty() {
            text += &format!(
                "What the dump shows of {}:\n\n{}",
                escape(&release.title()),
                bullets(lines.iter().map(|line| escape(line)))
            );
        }
    }
    text.extend(report.error.iter().map(|error| format!("**The reported error.** {}\n\n", escape(&error.summary))));
    let owners = report.releases.iter().flat_map(|release| release.findings.iter().map(move |id| (id, release)));
    let (owners, mut current) = (owners.collect::<HashMap<_, _>>(), None);
    for finding in &report.findings {
        let release = owners.get(&finding.id).copied();
        let title = release.map_or("Outside any release".into(), ReleaseReport::title);
        if current.replace(title.clone()).as_ref() != Some(&title) {
            text += &format!(
                "## {}\n\n{}",
                escape(&title),
                release.map_or(String::new(), |release| escape(&release.context()) + "\n\n")
            );
        }
        text += &section(report, finding, release);
    }
    let dump = &report.dump;
    text += &format!("## The dump\n\nIt holds {}.\n\n", escape(&dump.holds()));
    text += &bullets(report.configuration_notes(true).iter().map(|note| escape(note)));
    let problems = dump
        .problems
        .iter()
        .map(|one| format!("{}: {}", code(&format!("{}:{}", one.place.file, one.place.line)), escape(&one.message)));
    let inputs = dump.inputs.iter().map(|input| {
        format!(
            "{} has the SHA-256 {}{}",
            code(&input.path),
            code(&input.sha256),
            if input.superseded { ", and is an older snapshot" } else { "" }
        )
    });
    text += &bullets(
        dump.coverage.lacks.iter().map(|lack| format!("It lacks {}", escape(lack))).chain(problems).chain(inputs),
    );
    if !dump.coverage.commands.is_empty() {
        text +=
            &format!("These read-only commands fill the gaps:\n\n{}", fenced("sh", &dump.coverage.commands.join("\n")));
        let redact = fenced("sh", &dump.coverage.redact_commands.join("\n"));
        text +=
            &format!("The answers may hold secrets. To mask them, together with the dump, before sending:\n\n{redact}");
    }
    text + &format!("Made by helm-forensics {}.\n", report.tool_version)
}

fn bullets(items: impl Iterator<Item = String>) -> String {
    let list: String = items.map(|item| format!("- {item}\n")).collect();
    if list.is_empty() { list } else { list + "\n" }
}

/// Prose that may end in a command.
fn instruction(text: &str) -> String {
    match [": kubectl ", ": helm "].iter().filter_map(|lead| text.find(lead)).min() {
        Some(at) => format!("{}: {}", escape(&text[..at]), code(&text[at + 2..])),
        None => escape(text),
    }
}

fn section(report: &Report, finding: &FindingReport, release: Option<&ReleaseReport>) -> String {
    let mut text = format!("### {}: {}\n\n", finding.severity, escape(&finding.headline()));
    let cause = report.cause_of(finding).map(|cause| format!("Caused by: {}", escape(&cause.headline())));
    let since = finding.duration().map(|since| format!("Since {since}."));
    let details = finding.details.iter().map(|detail| escape(detail));
    let edits = release
        .into_iter()
        .flat_map(|release| release.drift_of(finding))
        .map(|entry| format!("{}: {}", code(&entry.path), code(&entry.story())));
    text += &bullets(
        [format!("Rule {}.", code(finding.rule))].into_iter().chain(cause).chain(since).chain(details).chain(edits),
    );
    if let Some(remedy) = finding.remedies.first() {
        text += &format!(
            "**Fix** ({}{}): {}.\n\n",
            remedy.risk,
            if remedy.proven { "" } else { ", unproven" },
            escape(&remedy.title)
        );
        text += &fenced("sh", &remedy.commands.join("\n"));
        text.extend(
            (!remedy.undo.is_empty()).then(|| format!("To undo:\n\n{}", fenced("sh", &remedy.undo.join("\n")))),
        );
    }
    let afterwards = finding
        .remedies
        .iter()
        .take(1)
        .flat_map(|remedy| &remedy.afterwards)
        .chain(&finding.advice)
        .map(|advice| instruction(advice));
    let others =
        finding.remedies.iter().skip(1).map(|remedy| format!("Instead ({}): {}.", remedy.risk, escape(&remedy.title)));
    let warnings =
        finding.do_not.iter().map(|warning| format!("**Do not** {}", escape(warning.trim_start_matches("Do not "))));
    text += &bullets(afterwards.chain(others).chain(warnings));
    let evidence = finding
        .evidence
        .iter()
        .map(|one| format!("{} {}", code(&format!("{}:{}", one.place.file, one.place.line)), escape(&one.note)));
    text + "Evidence:\n\n" + &bullets(evidence)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_from_a_dump_stays_text() {
        assert_eq!(escape("a <img> [x](y) a|b @team `c`"), r"a `<img>` `[x](y)` `a\|b` `@team` `` `c` ``");
        assert!(fenced("sh", "```\n# heading").starts_with("````sh\n"));
    }
}
