//! One release as the page shows it.

use std::collections::{HashMap, HashSet};

use super::drawing::Drawing;
use super::sides::Difference;
use crate::query::model::Report;
use crate::query::model::{DriftReport, FindingReport, ReleaseReport, RevisionReport};
use crate::query::terms::Payload;
use crate::query::timeline::{ShownEntry, Tone, Topic};

const MOST_IN_STRIP: usize = 12;
const MOST_ENTRIES: usize = 60;
const MOST_ENTRIES_IN_BRIEF: usize = 5;

type Findings<'a> = HashMap<&'a str, &'a FindingReport>;

#[derive(Default)]
pub struct Card<'a> {
    /// None for what lies outside any release.
    pub release: Option<&'a ReleaseReport>,
    pub is_open: bool,
    pub findings: Vec<&'a FindingReport>,
    /// Each from a root cause to an effect that has none of its own.
    pub chains: Vec<Vec<&'a FindingReport>>,
    pub story: Vec<&'a ShownEntry>,
    pub entries_left_out: usize,
    pub drawing: Option<Drawing>,
    pub differences: Vec<Difference>,
}

impl<'a> Card<'a> {
    pub fn of_release(release: &'a ReleaseReport, by_id: &Findings<'a>) -> Self {
        let findings = release.findings.iter().filter_map(|id| by_id.get(id.as_str()).copied()).collect();
        Self { release: Some(release), ..Self::of_findings(findings, by_id) }
    }

    pub fn outside(report: &'a Report, by_id: &Findings<'a>) -> Self {
        let findings: Vec<_> = report.findings.iter().filter(|finding| finding.release.is_none()).collect();
        Self { is_open: (1..=super::MOST_UNFOLDED).contains(&findings.len()), ..Self::of_findings(findings, by_id) }
    }

    fn of_findings(findings: Vec<&'a FindingReport>, by_id: &Findings<'a>) -> Self {
        let causes: HashSet<_> = findings.iter().filter_map(|finding| finding.caused_by.as_ref()).collect();
        let chain = |effect: &&'a FindingReport| {
            let mut seen = HashSet::new();
            let causes =
                std::iter::successors(Some(*effect), |finding| by_id.get(finding.caused_by.as_deref()?).copied());
            let mut chain: Vec<_> = causes.take_while(|finding| seen.insert(&finding.id)).collect();
            chain.reverse();
            chain
        };
        let effects = findings.iter().filter(|finding| finding.caused_by.is_some() && !causes.contains(&finding.id));
        Self { chains: effects.map(chain).collect(), findings, ..Self::default() }
    }

    /// A long story loses its ordinary Events first, and then its beginning.
    pub fn with_story(self, entries: &'a [ShownEntry], in_full: bool, verbose: bool) -> Self {
        let most = if verbose {
            usize::MAX
        } else if in_full {
            MOST_ENTRIES
        } else {
            MOST_ENTRIES_IN_BRIEF
        };
        let is_ordinary =
            |entry: &ShownEntry| entry.tone <= Tone::Normal && matches!(entry.topic, Topic::Event | Topic::Condition);
        let mut story: Vec<_> = entries.iter().filter(|entry| verbose || entry.tone != Tone::Routine).collect();
        if story.len() > most {
            story.retain(|entry| !is_ordinary(entry));
        }
        story.drain(..story.len().saturating_sub(most));
        Self {
            drawing: Drawing::of(&story).filter(|_| in_full),
            entries_left_out: entries.len() - story.len(),
            story,
            ..self
        }
    }

    pub fn severity(&self) -> String {
        self.findings.iter().map(|finding| finding.severity).max().map_or("none".into(), |worst| worst.to_string())
    }

    pub fn tone(&self) -> String {
        self.release.map_or_else(|| self.severity(), |release| release.verdict.to_string())
    }

    /// The newest revisions, and how many came before them.
    pub fn strip(&self) -> (usize, &[RevisionReport]) {
        let all = self.release.map_or(&[][..], |release| &release.revisions);
        let earlier = all.len().saturating_sub(MOST_IN_STRIP);
        (earlier, &all[earlier..])
    }

    pub fn edits(&self, finding: &FindingReport) -> Vec<&DriftReport> {
        self.release.map(|release| release.drift_of(finding)).unwrap_or_default()
    }

    /// Advice may end in a command.
    pub fn split_command(advice: &str) -> (&str, &str) {
        let start = [": kubectl ", ": helm ", ": helm-forensics "].iter().filter_map(|lead| advice.find(lead)).min();
        advice.split_at(start.map_or(advice.len(), |at| at + 2))
    }

    /// The day of an entry, unless the one before has it too.
    pub fn new_day(&self, at: &usize) -> Option<String> {
        let day = self.story.get(*at)?.day();
        at.checked_sub(1).is_none_or(|before| self.story[before].day() != day).then_some(day)
    }
}

impl RevisionReport {
    /// Helm supersedes a failed revision too, but keeps its description.
    pub(super) fn tone(&self) -> &'static str {
        if self.payload == Payload::Damaged || self.description.contains("\" failed") {
            "failed"
        } else {
            self.status.name()
        }
    }
}

impl ShownEntry {
    pub(super) fn class(&self) -> &'static str {
        match (self.tone, self.topic) {
            (Tone::Failure, _) => "failure",
            (Tone::Warning, _) => "warning",
            (_, Topic::Revision | Topic::Hook | Topic::Rollout | Topic::Outcome) => "normal",
            _ => "plain",
        }
    }
}
