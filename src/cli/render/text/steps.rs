//! What to run. A command of one line is printed; a script is written by `plan`.

use super::Writer;
use crate::cli::render::page::{BOLD, DIM, GREEN, PLAIN};
use crate::cli::render::sections::{Section, Step, afterwards, beforehand};
use crate::query::model::RemedyReport;
use crate::query::terms::text::listing;
use crate::query::terms::{Risk, Severity};

impl<'a> Writer<'a> {
    pub(super) fn steps(&mut self, section: &Section<'a>) {
        let (needed, optional): (Vec<_>, Vec<_>) = section.steps().into_iter().partition(Step::is_needed);
        self.needed_steps += needed.len();
        if !needed.is_empty() {
            self.page.blank();
            self.page.line(BOLD, "To repair the errors:");
            self.group(&needed);
        }
        if !optional.is_empty() {
            self.page.blank();
            self.page.line(BOLD, if needed.is_empty() { "To repair it:" } else { "If you want to repair the rest:" });
            for step in optional.chunks(1).take(self.most) {
                self.group(step);
            }
            if optional.len() > self.most {
                self.field(DIM, "", &format!("and {} more; -v lists them", optional.len() - self.most));
            }
        }
    }

    /// Steps that are made together, between what comes before and after them all.
    fn group(&mut self, steps: &[Step<'a>]) {
        let remedies = || steps.iter().flat_map(Step::remedies);
        for first in beforehand(remedies()) {
            self.field(GREEN, " First", first);
        }
        for step in steps {
            self.step(step);
        }
        for next in afterwards(remedies()) {
            self.field(GREEN, " Then", next);
        }
    }

    fn step(&mut self, step: &Step<'a>) {
        let objects = step.findings.iter().filter_map(|finding| finding.objects.first());
        let unnamed: Vec<_> = objects.map(ToString::to_string).filter(|id| !step.remedy.title.contains(id)).collect();
        let is_of_objects = step.findings.len() > 1 || !step.is_needed();
        let subject =
            if is_of_objects && !unnamed.is_empty() { format!(" For {}.", listing(unnamed)) } else { String::new() };
        self.field(GREEN.bold(), " Fix", &format!("{}{subject}", step.remedy.label()));
        let is_worth_printing = step.findings[0].severity > Severity::Info && step.findings.len() <= self.most;
        if (step.remedy.is_fit_to_paste() && is_worth_printing) || self.context.verbose {
            step.remedies().for_each(|remedy| self.commands(remedy));
        } else {
            self.page.line(PLAIN, &format!("{:9}{}", "", self.plan_command(step, step.remedy, "")));
        }
        for (rank, other) in step.findings[0].remedies.iter().enumerate().skip(1) {
            self.field(GREEN, " Or", &other.label());
            if !self.context.verbose {
                let command = self.plan_command(step, other, &format!(" --remedy {}", other.id));
                self.page.line(DIM, &format!("{:9}{command}", ""));
                continue;
            }
            step.findings
                .iter()
                .filter_map(|finding| finding.remedies.get(rank))
                .for_each(|remedy| self.commands(remedy));
        }
    }

    /// At the margin, so that a block can be copied whole.
    fn commands(&mut self, remedy: &RemedyReport) {
        self.page.line(PLAIN, &remedy.commands.text());
        remedy.undo.iter().for_each(|undo| self.page.row(DIM, " Undo    ", undo));
    }

    fn plan_command(&self, step: &Step, remedy: &RemedyReport, choice: &str) -> String {
        let findings: String = step.findings.iter().map(|finding| format!(" --finding {}", finding.id)).collect();
        let risk = if remedy.risk == Risk::Safe { String::new() } else { format!(" --max-risk {}", remedy.risk) };
        format!("helm-forensics plan {}{findings}{choice}{risk} --out repair.sh", self.context.same_input)
    }
}
