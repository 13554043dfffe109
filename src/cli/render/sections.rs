//! A report's findings by release, and their repairs as steps.

use std::collections::{HashMap, HashSet};

use super::Report;
use crate::query::model::{FindingReport, ReleaseReport, RemedyReport};
use crate::query::terms::{Place, RETRY, Risk, Severity, Shown, UNDONE_EDITS};

/// The findings of one release, or those outside any.
pub struct Section<'a> {
    pub release: Option<&'a ReleaseReport>,
    /// Each cause before its effects.
    pub findings: Vec<&'a FindingReport>,
}

/// Findings whose best remedies read alike.
pub struct Step<'a> {
    pub findings: Vec<&'a FindingReport>,
    pub remedy: &'a RemedyReport,
}

/// Cites places without the folders that all inputs share.
pub struct Places<'a> {
    only_input: Option<&'a str>,
    shared_folder: &'a str,
}

impl Report {
    pub fn sections(&self) -> Vec<Section<'_>> {
        let by_id: HashMap<_, _> = self.findings.iter().map(|finding| (&finding.id, finding)).collect();
        let of_release = |release| Section {
            release: Some(release),
            findings: release.findings.iter().filter_map(|id| by_id.get(id).copied()).collect(),
        };
        let outside: Vec<_> = self.findings.iter().filter(|finding| finding.release.is_none()).collect();
        let outside = (!outside.is_empty()).then_some(Section { release: None, findings: outside });
        self.releases.iter().map(of_release).chain(outside).collect()
    }

    /// The risk of a plan for all errors. None if no error has a remedy.
    pub fn risk_of_plan(&self) -> Option<Risk> {
        let errors = self.findings.iter().filter(|finding| finding.severity == Severity::Error);
        errors.filter_map(|finding| Some(finding.remedies.first()?.risk)).max()
    }

    pub fn places(&self) -> Places<'_> {
        let mut paths = self.dump.inputs.iter().map(|input| input.path.as_str());
        let first = paths.next().unwrap_or_default();
        let shared = paths.fold(first.len(), |most, path| {
            first.bytes().zip(path.bytes()).take(most).take_while(|(a, b)| a == b).count()
        });
        let end = first.as_bytes()[..shared].iter().rposition(|byte| *byte == b'/').map_or(0, |at| at + 1);
        Places { only_input: (self.dump.inputs.len() == 1).then_some(first), shared_folder: &first[..end] }
    }
}

impl Places<'_> {
    pub fn cite(&self, Place { file, line }: &Place) -> String {
        let within =
            self.only_input.and_then(|input| file.strip_prefix(input)).map(|rest| rest.trim_start_matches(['!', '/']));
        let short = within.filter(|rest| !rest.is_empty()).or(file.strip_prefix(self.shared_folder));
        format!("{}:{line}", short.unwrap_or(file))
    }
}

impl<'a> Section<'a> {
    pub fn title(&self) -> String {
        self.release.map_or("Outside any release".into(), ReleaseReport::title)
    }

    /// Those for errors come first. Two findings may share a remedy, which then counts once.
    pub fn steps(&self) -> Vec<Step<'a>> {
        let mut findings = self.findings.clone();
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let (mut steps, mut places, mut seen) = (Vec::<Step>::new(), HashMap::new(), HashSet::new());
        for (finding, remedy) in findings.into_iter().filter_map(|finding| Some((finding, finding.remedies.first()?))) {
            if !seen.insert(&remedy.commands) {
                continue;
            }
            let likeness = (finding.severity as u8, remedy.label(), remedy.is_one_line(), finding.remedies.len());
            let at = *places.entry(likeness).or_insert(steps.len());
            match steps.get_mut(at) {
                Some(step) => step.findings.push(finding),
                None => steps.push(Step { findings: vec![finding], remedy }),
            }
        }
        steps
    }
}

impl<'a> Step<'a> {
    pub fn is_needed(&self) -> bool {
        self.findings[0].severity == Severity::Error
    }

    pub fn remedies(&self) -> impl Iterator<Item = &'a RemedyReport> {
        self.findings.iter().filter_map(|finding| finding.remedies.first())
    }
}

/// What follows some remedies, each thing once. The upgrade waits for all of them.
pub fn afterwards<'a>(remedies: impl Iterator<Item = &'a RemedyReport>) -> Vec<&'a Shown> {
    let mut seen = HashSet::new();
    let mut all: Vec<_> = remedies.flat_map(|remedy| &remedy.afterwards).filter(|next| seen.insert(*next)).collect();
    if let Some(upgrade) = all.iter().position(|next| next.as_str() == RETRY) {
        all[..=upgrade].sort_by_key(|next| (next.as_str() == RETRY, next.starts_with(UNDONE_EDITS)));
    }
    all
}

impl RemedyReport {
    pub fn is_one_line(&self) -> bool {
        self.commands.iter().all(|command| !command.contains('\n'))
    }
}
