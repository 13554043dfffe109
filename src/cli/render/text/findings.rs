//! What is wrong with a release, and what not to do about it.

use std::collections::HashMap;

use super::Writer;
use crate::cli::render::page::{CYAN, DIM, GREEN, PLAIN, RED, YELLOW};
use crate::cli::render::sections::{Section, afterwards};
use crate::query::analysis::Verdict;
use crate::query::model::{DriftReport, FindingReport};
use crate::query::terms::Severity;

/// A note of evidence that is longer quotes an error, and a shorter one only names what the finding has told.
const LONGEST_POINTER: usize = 70;

impl<'a> Writer<'a> {
    pub(super) fn findings(&mut self, section: &Section<'a>) {
        // The steps below say these.
        let best = || section.findings.iter().filter_map(|finding| finding.remedies.first());
        self.said.extend(afterwards(best()).into_iter().map(|next| next.as_str()));
        self.said.extend(best().flat_map(|remedy| &remedy.beforehand).map(|first| first.as_str()));
        let mut counts = HashMap::<&str, usize>::new();
        self.page.blank();
        let mut previous = None;
        for finding in &section.findings {
            let is_fault = finding.severity > Severity::Info || finding.release.is_none();
            if finding.caused_by.is_none() && previous.replace(finding.rule) != Some(finding.rule) && is_fault {
                self.page.blank();
            }
            let count = counts.entry(finding.rule).or_default();
            *count += 1;
            if *count <= self.most || finding.severity == Severity::Error {
                self.finding(finding, section);
            } else if *count == self.most + 1 {
                self.field(DIM, "", &format!("-v lists the other {} findings.", finding.rule));
            }
        }
    }

    fn finding(&mut self, finding: &'a FindingReport, section: &Section<'a>) {
        let style = match finding.severity {
            Severity::Error => RED.bold(),
            Severity::Warning => YELLOW.bold(),
            Severity::Info => CYAN,
        };
        let verbose = self.context.verbose;
        if verbose {
            self.page.blank();
        }
        let cause = section.cause_of(finding);
        let tags = [
            Some(finding.rule.to_string()),
            cause.filter(|cause| cause.is_in_same_section).map(|cause| format!("caused by {}", cause.finding.rule)),
            finding.age.as_ref().filter(|_| cause.is_none() && !verbose).map(|age| format!("{age} before the dump")),
            finding.evidence.first().filter(|_| !verbose).map(|first| self.places.cite(&first.place)),
        ];
        let tags: Vec<_> = tags.into_iter().flatten().collect();
        self.field(style, &finding.severity.to_string(), &format!("{} [{}]", finding.headline(), tags.join(", ")));
        if let Some(cause) = cause.filter(|cause| !cause.is_in_same_section) {
            self.field(DIM, " Cause", &cause.finding.summary);
        }
        let is_broken = section.release.is_some_and(|release| release.verdict == Verdict::Broken);
        let is_aside = finding.severity == Severity::Info && is_broken && !verbose;
        if !is_aside {
            self.reasons(finding, section);
        }
        for warning in &finding.do_not {
            if self.said.insert(warning) {
                self.field(RED, " Do not", warning.trim_start_matches("Do not "));
            }
        }
        for advice in finding.advice.iter().filter(|_| !is_aside) {
            if self.said.insert(advice) {
                self.field(GREEN, " Advice", advice);
            }
        }
    }

    fn reasons(&mut self, finding: &'a FindingReport, section: &Section) {
        // The context above names the Helm.
        let details =
            finding.details.iter().map(|detail| detail.as_str()).filter(|detail| !detail.contains("--helm-version"));
        let details = details.collect::<Vec<_>>().join(" ");
        if !details.is_empty() {
            self.field(DIM, "", &details);
        }
        let entries = section.edits_of(finding);
        let has_one_author = entries.windows(2).all(|pair| pair[0].author() == pair[1].author());
        for entry in entries.iter().take(self.most) {
            let is_named = has_one_author && finding.summary.ends_with(&entry.author());
            self.difference(entry, "", !is_named);
        }
        if entries.len() > self.most {
            self.field(DIM, "", &format!("and {} more; -v lists them", entries.len() - self.most));
        }
        if self.context.verbose {
            if let Some(since) = finding.duration() {
                self.field(DIM, " Since", &since);
            }
            for (at, evidence) in finding.evidence.iter().enumerate() {
                self.field(
                    DIM,
                    if at == 0 { "Evidence" } else { "" },
                    &format!("{} {}", evidence.place, evidence.note),
                );
            }
            return;
        }
        let quotes = finding.evidence.iter().filter(|one| one.note.len() > LONGEST_POINTER && one.note.contains(": "));
        for quote in quotes.filter(|one| !details.contains(&*one.note) && !finding.summary.contains(&*one.note)).take(2)
        {
            if self.said.insert(&quote.note) {
                self.field(DIM, " Error", &format!("{} [{}]", quote.note, self.places.cite(&quote.place)));
            }
        }
    }

    pub(super) fn difference(&mut self, entry: &DriftReport, lead: &str, names_author: bool) {
        let lines = entry.diff_lines(self.most);
        let values = if lines.is_some() { "chart (-) and live (+) differ".into() } else { entry.values() };
        let author = if names_author { entry.author() } else { String::new() };
        let label = format!(" {:?}", entry.change);
        self.field(CYAN, &label, &format!("{lead}{}: {values}{author}{}", entry.path, entry.fate()));
        for line in lines.unwrap_or_default() {
            let style = [('-', RED), ('+', GREEN)].into_iter().find(|(sign, _)| line.starts_with(*sign));
            self.page.line(style.map_or(PLAIN, |(_, style)| style), &format!("{:11}{line}", ""));
        }
    }
}
