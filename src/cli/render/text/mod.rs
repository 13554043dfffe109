//! The report for a terminal: what the dump holds and a verdict for each release; then, release by release, its story,
//! what is wrong and what not to do, and last what to run.

mod findings;
mod steps;

use std::collections::HashSet;

use anstyle::Style;

use super::page::{BOLD, DIM, GREEN, PLAIN, Page, RED, WIDTH, YELLOW};
use super::sections::{Places, Section};
use super::{Context, Printer, Renderer, Report};
use crate::query::analysis::{Readers, Verdict};
use crate::query::model::{Problem, ReleaseReport};
use crate::query::terms::{Cause, Risk};

pub const ENTRY: Renderer = Renderer { name: "text", readers: Readers::People, write };

/// Without -v, longer lists end in a count.
const MOST_LISTED: usize = 10;

struct Writer<'a> {
    page: Page,
    report: &'a Report,
    context: &'a Context<'a>,
    places: Places<'a>,
    /// How long a list may be.
    most: usize,
    /// What this section has said, which another finding need not repeat.
    said: HashSet<&'a str>,
    /// How many steps the plan for all errors would make.
    needed_steps: usize,
}

fn write(report: &Report, context: &Context, out: &mut Printer) {
    let most = if context.verbose { usize::MAX } else { MOST_LISTED };
    let mut writer = Writer {
        page: Page::default(),
        report,
        context,
        places: report.places(),
        most,
        said: HashSet::new(),
        needed_steps: 0,
    };
    let mut sections = report.sections();
    for section in &mut sections {
        // The verdict says that already.
        section.findings.retain(|finding| context.verbose || finding.rule != "records-not-collected");
    }
    let has_more = |release: &ReleaseReport| release.rendered || release.drift.len() + release.caveats.len() > 0;
    let is_shown =
        |section: &Section| !section.findings.is_empty() || (context.verbose && section.release.is_some_and(has_more));
    writer.opening();
    writer.verdicts(sections.iter().filter_map(|section| Some((section.release?, is_shown(section)))));
    for section in sections.iter().filter(|section| is_shown(section)) {
        writer.section(section);
        out.styled(&writer.page.take_written());
    }
    writer.closing(sections.iter().any(is_shown));
    out.styled(&writer.page.finish());
}

impl<'a> Writer<'a> {
    fn field(&mut self, style: Style, label: &str, text: &str) {
        self.page.hang(style, &format!("{label:9}"), text);
    }

    fn opening(&mut self) {
        let dump = &self.report.dump;
        self.field(BOLD, "Dump", &dump.holds());
        if !dump.coverage.lacks.is_empty() {
            self.field(BOLD, "Lacks", &dump.coverage.lacks.join("; "));
        }
        for input in dump.inputs.iter().filter(|input| input.superseded) {
            let fate = "is an earlier snapshot or another cluster, and was set aside; timeline and compare use it";
            self.field(BOLD, "Older", &format!("{} {fate}", input.path));
        }
        // A bundle often has the same fault in many files.
        let runs: Vec<_> = dump.problems.chunk_by(|a, b| !self.context.verbose && a.message == b.message).collect();
        for run in runs.iter().take(self.most) {
            let (Problem { place, message }, others) = (&run[0], run.len() - 1);
            let others = if others == 0 { String::new() } else { format!(" and {others} more") };
            self.field(YELLOW, "Problem", &format!("{place}{others}: {message}"));
        }
        if runs.len() > self.most {
            self.field(YELLOW, "Problem", &format!("and {} more; -v lists them", runs.len() - self.most));
        }
        for note in self.report.configuration_notes(self.context.verbose) {
            self.field(BOLD, "Config", &note);
        }
        if let Some(error) = &self.report.error {
            self.field(BOLD, "Error", &error.summary);
        }
        self.page.blank();
        if self.report.releases.is_empty() {
            self.page.line(PLAIN, "No Helm release was found.");
        }
    }

    /// Each release comes with whether it has a section below.
    fn verdicts(&mut self, releases: impl Iterator<Item = (&'a ReleaseReport, bool)>) {
        let all = &self.report.releases;
        let name_width = all.iter().map(|release| release.title().len()).max().unwrap_or(0).min(36);
        let width = if all.iter().any(|release| release.verdict == Verdict::Uninstalled) { 11 } else { 8 };
        let indent = " ".repeat(width + 1);
        for (release, has_section) in releases {
            let label =
                format!("{:width$} {:name_width$}  ", release.verdict.to_string().to_uppercase(), release.title());
            let style = if release.verdict == Verdict::Broken { RED.bold() } else { YELLOW };
            match release.verdict {
                Verdict::Healthy | Verdict::Uninstalled => self.page.row(GREEN, &label, &release.summary),
                // A long name would leave its reason a narrow column.
                _ if label.len() * 3 > *WIDTH && label.len() + release.summary.len() > *WIDTH => {
                    self.page.line(style, label.trim_end());
                    self.page.hang(PLAIN, &indent, &release.summary);
                }
                _ => self.page.hang(style, &label, &release.summary),
            }
            for line in release.observations(self.most).iter().filter(|_| !has_section) {
                self.page.hang(PLAIN, &indent, line);
            }
            if let Some(unseen) = release.unseen_citing(&|place| self.places.cite(place)) {
                self.page.hang(DIM, &indent, &unseen);
            }
        }
    }

    fn section(&mut self, section: &Section<'a>) {
        let title = section.title();
        self.said.clear();
        self.page.blank();
        self.page.line(BOLD, &format!("== {title} {}", "=".repeat(WIDTH.saturating_sub(title.chars().count() + 4))));
        if let Some(release) = section.release {
            self.background(release);
        }
        self.findings(section);
        if let Some(release) = section.release.filter(|_| self.context.verbose) {
            self.other_differences(release, Cause::Revision, "Left by unfinished revisions");
            self.other_differences(release, Cause::Routine, "Routine changes");
        }
        self.steps(section);
    }

    fn background(&mut self, release: &ReleaseReport) {
        if !release.account.story.is_empty() {
            self.field(BOLD, "Story", &release.account.story.join(" "));
        }
        let on_deletion = release.on_deletion.iter().filter(|_| self.context.verbose);
        // They limit what "no drift" means, which is not the question while it is broken.
        let caveats = release
            .caveats
            .iter()
            .filter(|_| self.context.verbose || release.rendered || release.verdict != Verdict::Broken);
        let notes = caveats.chain(on_deletion).map(|note| format!(" {}.", note.trim_end_matches('.')));
        self.field(DIM, "Context", &(release.context() + &notes.collect::<String>()));
        for line in release.observations(self.most) {
            self.field(DIM, "", &line);
        }
    }

    fn other_differences(&mut self, release: &ReleaseReport, cause: Cause, title: &str) {
        let mut entries = release.drift.iter().filter(|entry| entry.cause == cause).peekable();
        if entries.peek().is_some() {
            self.page.blank();
            self.page.line(BOLD, title);
        }
        for entry in entries {
            self.difference(entry, &format!("{} ", entry.object), true);
        }
    }

    fn closing(&mut self, has_findings: bool) {
        // What can lose data is chosen one repair at a time.
        if let Some(risk) = self.report.risk_of_plan().filter(|risk| self.needed_steps > 1 && *risk < Risk::Destructive)
        {
            self.page.blank();
            self.page.line(BOLD, "To get the repairs of all errors as one guarded script:");
            let input = self.context.same_input;
            self.page.line(PLAIN, &format!("  helm-forensics plan {input} --max-risk {risk} --out repair.sh"));
        }
        let coverage = &self.report.dump.coverage;
        let requests = [
            ("To fill the gaps, ask for these and pass them with the dump. They only read.", &coverage.commands),
            (
                "What you ask for may hold secrets. To mask it, together with the dump, before it is sent:",
                &coverage.redact_commands,
            ),
        ];
        if !coverage.redact_commands.is_empty() {
            self.page.blank();
        }
        for (lead, commands) in requests.into_iter().filter(|(_, commands)| !commands.is_empty()) {
            self.page.hang(BOLD, "", lead);
            for command in commands {
                self.page.line(PLAIN, &format!("  {command}"));
            }
        }
        if has_findings && !self.context.verbose {
            self.page.hang(
                DIM,
                "",
                "-v shows all evidence and whole scripts. -o reply writes the answer to the customer.",
            );
        }
    }
}
