//! What `preflight` prints: one line for each release, then what stands in the way.

use super::page::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW};
use crate::query::preflight::{PreflightReport, ReleaseAnswer};
use crate::query::terms::Format;
use crate::query::terms::text::listing;

const INDENT: &str = "           ";
/// Without -v, longer lists end in a count.
const MOST_LISTED: usize = 5;

impl PreflightReport {
    pub fn text(&self, verbose: bool) -> String {
        let mut page = Page::default();
        let most = if verbose { usize::MAX } else { MOST_LISTED };
        self.opening(&mut page, most);
        page.blank();
        for release in &self.releases {
            release.line(&mut page, most);
        }
        for release in self.releases.iter().filter(|release| !release.blockers.is_empty()) {
            page.blank();
            page.line(BOLD, &format!("== {}", release.title()));
            for blocker in &release.blockers {
                blocker.write(&mut page, verbose);
            }
        }
        if self.releases.iter().any(|release| release.unknown.iter().any(|why| why.starts_with("the dump lacks"))) {
            page.blank();
            page.line(PLAIN, "`helm-forensics collect` prints a read-only script that makes a complete dump.");
        }
        page.finish()
    }

    fn opening(&self, page: &mut Page, most: usize) {
        if let Some(target) = &self.to_kube {
            let today = self.kubernetes.as_ref().map_or(String::new(), |today| format!(", from {today}"));
            let scope = "This checks the stored manifests, the charts' kubeVersion and the histories; not whether \
                         the programs in the pods work there.";
            page.hang(BOLD, "To         ", &format!("Kubernetes {target}{today}. {scope}"));
        }
        if let Some(target) = &self.to_helm {
            let scope = "This checks a first upgrade with --server-side=true, and the same chart and values. Without \
                         that flag, Helm 4 keeps a Helm 3 release client-side, where no field can conflict.";
            page.hang(BOLD, "To         ", &format!("Helm {target}. {scope}"));
        }
        let counts = [(Some(false), "no-go"), (None, "unknown"), (Some(true), "go")].map(|(go, word)| {
            let count = self.releases.iter().filter(|release| release.go == go).count();
            (count > 0).then(|| format!("{count} {word}"))
        });
        match listing(counts.iter().flatten()) {
            counts if counts.is_empty() => page.hang(YELLOW, "Releases   ", "None was found, so nothing was checked."),
            counts => page.hang(BOLD, "Releases   ", &counts),
        }
        for problem in self.problems.iter().take(most) {
            page.hang(
                YELLOW,
                "Problem    ",
                &format!("{}:{}: {}", problem.place.file, problem.place.line, problem.message),
            );
        }
        if self.problems.len() > most {
            page.hang(YELLOW, "Problem    ", &format!("and {} more; -v lists them", self.problems.len() - most));
        }
        if !self.problems.is_empty() {
            page.hang(YELLOW, INDENT, "What was not read may hold further releases.");
        }
    }
}

impl ReleaseAnswer {
    fn title(&self) -> String {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        let chart = self.chart.as_ref().map_or(String::new(), |chart| format!(" ({chart})"));
        let tiller = if self.storage.format == Format::Helm2 { ", in Helm 2" } else { "" };
        format!("{}{slash}{}{chart}{tiller}", self.namespace, self.name)
    }

    fn line(&self, page: &mut Page, most: usize) {
        let (style, label) = match self.go {
            Some(true) => (GREEN, "GO         "),
            Some(false) => (RED.bold(), "NO-GO      "),
            None => (YELLOW, "UNKNOWN    "),
        };
        let mut rules: Vec<_> = self.blockers.iter().map(|blocker| blocker.rule).collect();
        let mut seen = std::collections::HashSet::new();
        rules.retain(|rule| seen.insert(*rule));
        let rules = if rules.is_empty() { String::new() } else { format!(": {}", rules.join(", ")) };
        page.hang(style, label, &format!("{}{rules}", self.title()));
        for why in self.unknown.iter().take(most) {
            page.hang(PLAIN, INDENT, &format!("Not checked in full: {why}."));
        }
        if self.unknown.len() > most {
            page.hang(PLAIN, INDENT, &format!("And {} more; -v lists them.", self.unknown.len() - most));
        }
        for note in &self.notes {
            page.hang(DIM, INDENT, note);
        }
    }
}
