//! The report for a ticket's internal note: verdicts; then for each release its story, what is wrong, what not to do,
//! and the repairs, with scripts and evidence folded.

use std::collections::HashSet;

use super::markup::{bullets, cell, code, escape, fenced};
use super::sections::{Section, Step, afterwards, beforehand};
use super::{Context, Printer, Renderer, Report};
use crate::query::analysis::Readers;
use crate::query::model::{DriftReport, DumpSummary, FindingReport, RemedyReport};
use crate::query::terms::text::count;

pub const ENTRY: Renderer = Renderer { name: "markdown", readers: Readers::People, write };

const MOST_DIFF_LINES: usize = 40;

fn write(report: &Report, _: &Context, out: &mut Printer) {
    let mut text = String::from("# Helm release report\n\n");
    if !report.releases.is_empty() {
        text += "| Verdict | Release | Why |\n|---|---|---|\n";
        for release in &report.releases {
            let why =
                release.unseen().map_or(release.summary.to_string(), |unseen| format!("{}. {unseen}", release.summary));
            text += &format!("| **{}** | {} | {} |\n", release.verdict, cell(&release.title()), cell(&why));
        }
        text += "\n";
    }
    text.extend(report.error.iter().map(|error| format!("**The reported error.** {}\n\n", escape(&error.summary))));
    out.text(&text);
    report.sections().iter().for_each(|section| out.text(&of_section(section)));
    out.text(&of_dump(&report.dump));
    out.text(&bullets(report.configuration_notes(true).iter().map(|note| escape(note))));
    out.text(&format!("Made by helm-forensics {}.\n", report.tool_version));
}

fn of_section(section: &Section) -> String {
    let observations = section.release.map(|release| release.observations(10)).unwrap_or_default();
    if section.findings.is_empty() && observations.is_empty() {
        return String::new();
    }
    let mut text = format!("## {}\n\n", escape(&section.title()));
    if let Some(release) = section.release {
        let paragraphs = [release.account.story.join(" "), release.context()];
        text.extend(paragraphs.iter().filter(|words| !words.is_empty()).map(|words| escape(words) + "\n\n"));
    }
    text += &bullets(observations.iter().map(|line| escape(line)));
    let steps = section.steps();
    let remedies = || steps.iter().flat_map(Step::remedies);
    let mut said: HashSet<&str> =
        remedies().flat_map(|one| one.beforehand.iter().chain(&one.afterwards)).map(|one| one.as_str()).collect();
    for finding in &section.findings {
        text += &of_finding(finding, section, &mut said);
    }
    let (needed, optional): (Vec<_>, Vec<_>) = steps.iter().partition(|step| step.is_needed());
    if !needed.is_empty() {
        text += &format!("### To repair the errors\n\n{}", of_steps(&needed));
    }
    if !optional.is_empty() {
        text += if needed.is_empty() { "### To repair it\n\n" } else { "### If you want to repair the rest\n\n" };
        text.extend(optional.chunks(1).map(of_steps));
    }
    let evidence = section.findings.iter().flat_map(|finding| {
        finding
            .evidence
            .iter()
            .map(|one| format!("{}: {} {}", finding.rule, code(&one.place.to_string()), escape(&one.note)))
    });
    text + &folded("Evidence", &bullets(evidence))
}

fn of_finding<'a>(finding: &'a FindingReport, section: &Section, said: &mut HashSet<&'a str>) -> String {
    let mut text = format!("**{}** ({}): {}", finding.severity, code(finding.rule), escape(&finding.headline()));
    match section.cause_of(finding) {
        Some(cause) if cause.is_in_same_section => {
            text += &format!(" It is caused by {}, above.", code(cause.finding.rule))
        }
        Some(cause) => text += &format!(" Its cause: {}", escape(&cause.finding.headline())),
        None => {}
    }
    text.extend(finding.duration().map(|since| format!(" Since {since}.")));
    text.extend(finding.details.iter().map(|detail| format!(" {}", escape(detail))));
    let mut lines: Vec<_> = section.edits_of(finding).into_iter().map(of_edit).collect();
    for warning in finding.do_not.iter().filter(|warning| said.insert(warning)) {
        lines.push(format!("**Do not** {}", escape(warning.trim_start_matches("Do not "))));
    }
    lines.extend(finding.advice.iter().filter(|advice| said.insert(advice)).map(|advice| escape(advice)));
    text + "\n\n" + &bullets(lines)
}

fn of_edit(entry: &DriftReport) -> String {
    let Some(lines) = entry.diff_lines(MOST_DIFF_LINES) else {
        return format!("{}: {}{}{}", code(&entry.path), entry.values_as(code), escape(&entry.author()), entry.fate());
    };
    let diff = textwrap::indent(fenced("diff", &lines.join("\n")).trim_end(), "  ");
    format!("{}: chart (-) and live (+) differ{}{}\n{diff}", code(&entry.path), escape(&entry.author()), entry.fate())
}

fn of_steps(steps: &[&Step]) -> String {
    let remedies = || steps.iter().flat_map(|step| step.remedies());
    let mut text = bullets(beforehand(remedies()).into_iter().map(|first| format!("**First:** {}", escape(first))));
    for step in steps {
        text += &format!("**Fix** {}\n\n", label(step.remedy));
        for (finding, remedy) in step.findings.iter().zip(step.remedies()) {
            text += &commands(finding, remedy, remedy.is_fit_to_paste());
        }
        for finding in &step.findings {
            for other in finding.remedies.iter().skip(1) {
                text += &format!("**Or** {}\n\n{}", label(other), commands(finding, other, false));
            }
        }
    }
    text + &bullets(afterwards(remedies()).into_iter().map(|next| format!("**Then:** {}", escape(next))))
}

fn label(remedy: &RemedyReport) -> String {
    format!("({}{}): {}.", remedy.risk, if remedy.proven { "" } else { ", unproven" }, escape(&remedy.title))
}

fn commands(finding: &FindingReport, remedy: &RemedyReport, is_open: bool) -> String {
    let script = remedy.commands.text();
    let undo = (!remedy.undo.is_empty()).then(|| fenced("sh", &remedy.undo.join("\n")));
    if is_open {
        return fenced("sh", &script) + &folded("To undo", &undo.unwrap_or_default());
    }
    let body = format!(
        "For: {}\n\n{}{}",
        escape(&finding.headline()),
        fenced("sh", &script),
        undo.map(|undo| format!("To undo:\n\n{undo}")).unwrap_or_default()
    );
    folded(&format!("The commands ({})", count(script.lines().count(), "line")), &body)
}

/// The summary is HTML, so it takes only our own words.
fn folded(summary: &str, body: &str) -> String {
    if body.is_empty() {
        String::new()
    } else {
        format!("<details><summary>{summary}</summary>\n\n{body}</details>\n\n")
    }
}

fn of_dump(dump: &DumpSummary) -> String {
    let mut text = format!("## The dump\n\nIt holds {}.\n\n", escape(&dump.holds()));
    let lacks = dump.coverage.lacks.iter().map(|lack| format!("It lacks {}", escape(lack)));
    let problems =
        dump.problems.iter().map(|one| format!("{}: {}", code(&one.place.to_string()), escape(&one.message)));
    let inputs = dump.inputs.iter().map(|input| {
        let age = if input.superseded { ", and is an older snapshot" } else { "" };
        format!("{} has the SHA-256 {}{age}", code(&input.path), code(&input.sha256))
    });
    text += &bullets(lacks.chain(problems).chain(inputs));
    let requests = [
        ("These read-only commands fill the gaps:", &dump.coverage.commands),
        (
            "What you ask for may hold secrets. To mask it, together with the dump, before it is sent:",
            &dump.coverage.redact_commands,
        ),
    ];
    for (lead, commands) in requests.into_iter().filter(|(_, commands)| !commands.is_empty()) {
        text += &format!("{lead}\n\n{}", fenced("sh", &commands.join("\n")));
    }
    text
}
