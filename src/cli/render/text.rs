//! The report for a terminal: what the dump holds, one verdict line for each release, then the findings.

use std::collections::{HashMap, HashSet};

use anstyle::Style;

use super::page::{BOLD, CYAN, DIM, GREEN, PLAIN, Page, RED, YELLOW};
use super::{Context, Renderer, Report};
use crate::query::analysis::Verdict;
use crate::query::model::{DriftReport, FindingReport, Problem, ReleaseReport, RemedyReport};
use crate::query::terms::Cause;

use crate::query::terms::Risk;
use crate::query::terms::{Evidence, Severity, Shown};

pub const ENTRY: Renderer = Renderer { name: "text", write };

/// Without -v, longer lists end in a count.
const MOST_LISTED: usize = 10;

fn write(report: &Report, context: &Context) -> String {
    let mut page = Page::default();
    opening(&mut page, report, context.verbose);
    let width = report.releases.iter().map(|release| release.title().len()).max().unwrap_or(0).min(36);
    let verdict_width =
        if report.releases.iter().any(|release| release.verdict == Verdict::Uninstalled) { 11 } else { 8 };
    for release in &report.releases {
        let label =
            format!("{:verdict_width$} {:width$}  ", release.verdict.to_string().to_uppercase(), release.title());
        match release.verdict {
            Verdict::Healthy | Verdict::Uninstalled => page.row(GREEN, &label, &release.summary),
            verdict => {
                page.hang(if verdict == Verdict::Broken { RED.bold() } else { YELLOW }, &label, &release.summary)
            }
        }
        for line in release.observations(if context.verbose { usize::MAX } else { MOST_LISTED }) {
            page.hang(PLAIN, &" ".repeat(verdict_width + 1), &line);
        }
        if let Some(unseen) = release.unseen() {
            page.hang(DIM, &" ".repeat(verdict_width + 1), &unseen);
        }
    }
    let mut writer = Writer { page, report, context, shown: HashSet::new(), cited: HashSet::new() };
    let by_id: HashMap<_, _> = report.findings.iter().map(|finding| (&finding.id, finding)).collect();
    for release in &report.releases {
        // Its verdict line has already said that the records were not collected.
        let findings = release.findings.iter().filter_map(|id| by_id.get(id).copied());
        let findings: Vec<_> =
            findings.filter(|finding| context.verbose || finding.rule != "records-not-collected").collect();
        if !findings.is_empty()
            || (context.verbose && (release.rendered || release.drift.len() + release.caveats.len() > 0))
        {
            writer.release(release, &findings);
        }
    }
    let unattached: Vec<_> = report.findings.iter().filter(|finding| finding.release.is_none()).collect();
    if !unattached.is_empty() {
        writer.heading("Outside any release");
        unattached.into_iter().for_each(|finding| writer.finding(finding, None));
    }
    writer.closing();
    writer.page.finish()
}

fn opening(page: &mut Page, report: &Report, verbose: bool) {
    let dump = &report.dump;
    page.hang(BOLD, "Dump     ", &dump.holds());
    if !dump.coverage.lacks.is_empty() {
        page.hang(BOLD, "Lacks    ", &dump.coverage.lacks.join("; "));
    }
    for input in dump.inputs.iter().filter(|input| input.superseded) {
        page.hang(
            BOLD,
            "Older    ",
            &format!(
                "{} is an earlier snapshot or another cluster, and was set aside; timeline and compare use it",
                input.path
            ),
        );
    }
    let shown = if verbose { usize::MAX } else { MOST_LISTED };
    // A bundle often has the same fault in many files.
    let runs: Vec<_> = dump.problems.chunk_by(|a, b| !verbose && a.message == b.message).collect();
    for run in runs.iter().take(shown) {
        let (Problem { place, message }, others) = (&run[0], run.len() - 1);
        let others = if others == 0 { String::new() } else { format!(" and {others} more") };
        page.hang(YELLOW, "Problem  ", &format!("{}:{}{others}: {message}", place.file, place.line));
    }
    if runs.len() > shown {
        page.hang(YELLOW, "Problem  ", &format!("and {} more; -v lists them", runs.len() - shown));
    }
    for note in report.configuration_notes(verbose) {
        page.hang(BOLD, "Config   ", &note);
    }
    report.error.iter().for_each(|error| page.hang(BOLD, "Error    ", &error.summary));
    page.blank();
    if report.releases.is_empty() {
        page.line(PLAIN, "No Helm release was found.");
    }
}

struct Writer<'a> {
    page: Page,
    report: &'a Report,
    context: &'a Context<'a>,
    /// Commands that have been printed; two findings may share a remedy.
    shown: HashSet<&'a [Shown]>,
    cited: HashSet<(usize, &'a str)>,
}

impl<'a> Writer<'a> {
    fn heading(&mut self, title: &str) {
        self.page.blank();
        self.page.line(BOLD, &format!("== {title} {}", "=".repeat(96_usize.saturating_sub(title.chars().count()))));
    }

    fn field(&mut self, style: Style, label: &str, text: &str) {
        self.page.hang(style, &format!("  {label:9}"), text);
    }

    fn release(&mut self, release: &'a ReleaseReport, findings: &[&'a FindingReport]) {
        self.heading(&release.title());
        self.page.hang(DIM, "", &release.context());
        let on_deletion = release.on_deletion.iter().filter(|_| self.context.verbose);
        release.caveats.iter().chain(on_deletion).for_each(|caveat| self.page.hang(DIM, "Note: ", caveat));
        findings.iter().for_each(|finding| self.finding(finding, Some(release)));
        for (cause, title) in [(Cause::Revision, "Left by unfinished revisions"), (Cause::Routine, "Routine changes")] {
            let entries: Vec<_> = release.drift.iter().filter(|entry| entry.cause == cause).collect();
            if self.context.verbose && !entries.is_empty() {
                self.page.blank();
                self.page.line(BOLD, title);
                entries.iter().for_each(|entry| self.drift(entry, &format!("{} ", entry.object)));
            }
        }
    }

    fn finding(&mut self, finding: &'a FindingReport, release: Option<&ReleaseReport>) {
        let style = match finding.severity {
            Severity::Error => RED.bold(),
            Severity::Warning => YELLOW.bold(),
            Severity::Info => CYAN,
        };
        self.page.blank();
        self.page.hang(
            style,
            &format!("{:11}", finding.severity.to_string()),
            &format!("{} [{}]", finding.headline(), finding.rule),
        );
        if let Some(cause) = self.report.cause_of(finding) {
            let near = cause.release == finding.release;
            self.field(
                DIM,
                "Cause",
                &if near { format!("the {} finding above", cause.rule) } else { cause.summary.to_string() },
            );
        }
        finding.duration().iter().for_each(|since| self.field(DIM, "Since", since));
        if !finding.details.is_empty() {
            self.field(DIM, "", &finding.details.join(" "));
        }
        let entries = release.map(|release| release.drift_of(finding)).unwrap_or_default();
        let shown = if self.context.verbose { usize::MAX } else { MOST_LISTED };
        entries.iter().take(shown).for_each(|entry| self.drift(entry, ""));
        if entries.len() > shown {
            self.field(DIM, "", &format!("and {} more; -v lists them", entries.len() - shown));
        }
        // A long error that a cause has cited is not repeated under its effects.
        let is_news = |evidence: &&'a Evidence<Shown>| {
            self.cited.insert((evidence.place.line, &evidence.note)) || evidence.note.len() < 40
        };
        let evidence: Vec<_> = finding.evidence.iter().filter(is_news).collect();
        for (at, evidence) in evidence.into_iter().enumerate().take(if self.context.verbose { usize::MAX } else { 4 }) {
            self.field(
                DIM,
                if at == 0 { "Evidence" } else { "" },
                &format!("{}:{} {}", evidence.place.file, evidence.place.line, evidence.note),
            );
        }
        finding.do_not.iter().for_each(|warning| self.field(RED, "Do not", warning.trim_start_matches("Do not ")));
        finding.advice.iter().for_each(|advice| self.field(GREEN, "Advice", advice));
        for (at, remedy) in finding.remedies.iter().enumerate() {
            self.remedy(finding, remedy, at);
        }
    }

    fn drift(&mut self, entry: &DriftReport, lead: &str) {
        self.field(CYAN, &format!("{:?}", entry.change), &format!("{lead}{}", entry.path));
        self.page.hang(DIM, &" ".repeat(13), &entry.story());
    }

    /// Only the best remedy's command is printed, if it is one line and pasting it in haste could lose no data.
    fn remedy(&mut self, finding: &FindingReport, remedy: &'a RemedyReport, rank: usize) {
        self.field(GREEN.bold(), if rank == 0 { "Fix" } else { "Or" }, &remedy.label());
        let is_optional = finding.severity == Severity::Info
            || (finding.severity == Severity::Warning && remedy.risk == Risk::Destructive);
        let is_long = remedy.commands.iter().any(|command| command.contains('\n'));
        if !self.context.verbose && (rank > 0 || is_optional || is_long) {
            let risk = if remedy.risk == Risk::Safe { String::new() } else { format!(" --max-risk {}", remedy.risk) };
            let choice = if rank == 0 { String::new() } else { format!(" --remedy {}", remedy.id) };
            let plan =
                format!("helm-forensics plan {} --finding {}{choice}{risk}", self.context.same_input, finding.id);
            self.page.line(if rank == 0 { PLAIN } else { DIM }, &format!("{:11}{plan}", ""));
            if rank == 0 && !is_optional {
                remedy.afterwards.iter().for_each(|next| self.field(GREEN, "Then", next));
            }
            return;
        }
        if !self.shown.insert(&remedy.commands) {
            return self.field(DIM, "", "The commands are those above.");
        }
        self.page.blank();
        remedy.commands.iter().for_each(|command| self.page.line(PLAIN, command));
        self.page.blank();
        remedy.afterwards.iter().for_each(|next| self.field(GREEN, "Then", next));
        remedy.undo.iter().for_each(|undo| self.page.row(DIM, "  Undo     ", undo));
    }

    fn closing(&mut self) {
        let risks = self
            .report
            .findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error)
            .filter_map(|finding| finding.remedies.first());
        if let Some(risk) = risks.map(|remedy| remedy.risk).max() {
            self.page.blank();
            self.page.line(BOLD, "To get the fixes for all errors as one guarded script:");
            self.page.line(
                PLAIN,
                &format!("  helm-forensics plan {} --max-risk {risk} --out repair.sh", self.context.same_input),
            );
        }
        if !self.report.dump.coverage.commands.is_empty() {
            self.page.blank();
            self.page.line(BOLD, "To fill the gaps, ask for these and pass them with the dump. They only read.");
            let coverage = &self.report.dump.coverage;
            for command in &coverage.commands {
                self.page.line(PLAIN, &format!("  {command}"));
            }
            self.page.line(BOLD, "The answers may hold secrets. To mask them, together with the dump, before sending:");
            for command in &coverage.redact_commands {
                self.page.line(PLAIN, &format!("  {command}"));
            }
        }
    }
}
