//! A report's findings by release, and their repairs as steps.

use std::collections::{HashMap, HashSet};

use super::Report;
use crate::query::model::{DriftReport, FindingReport, ReleaseReport, RemedyReport};
use crate::query::terms::{Cause, ObjectId, Place, RETRY, Risk, Severity, Shown, UNDONE_EDITS};

/// The findings of one release, or those outside any.
#[derive(Default)]
pub struct Section<'a> {
    pub release: Option<&'a ReleaseReport>,
    /// Each cause before its effects.
    pub findings: Vec<&'a FindingReport>,
    /// The findings that caused these, by their own ids.
    causes: HashMap<&'a Shown, CausedBy<'a>>,
    /// The hand edits that the configuration does not accept.
    edits: HashMap<&'a ObjectId, Vec<&'a DriftReport>>,
}

/// A finding's cause, and where the report tells of it.
#[derive(Clone, Copy)]
pub struct CausedBy<'a> {
    pub finding: &'a FindingReport,
    pub is_in_same_section: bool,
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
        let mut sections = Vec::new();
        for release in &self.releases {
            let findings = release.findings.iter().filter_map(|id| by_id.get(id).copied());
            sections.push(Section::new(Some(release), findings.collect(), &by_id));
        }
        let outside: Vec<_> = self.findings.iter().filter(|finding| finding.release.is_none()).collect();
        if !outside.is_empty() {
            sections.push(Section::new(None, outside, &by_id));
        }
        sections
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
    fn new(
        release: Option<&'a ReleaseReport>,
        findings: Vec<&'a FindingReport>,
        by_id: &HashMap<&Shown, &'a FindingReport>,
    ) -> Self {
        let own: HashSet<_> = findings.iter().map(|finding| &finding.id).collect();
        let mut causes = HashMap::new();
        for &finding in findings.iter().filter_map(|effect| by_id.get(effect.caused_by.as_ref()?)) {
            causes.insert(&finding.id, CausedBy { finding, is_in_same_section: own.contains(&finding.id) });
        }
        let mut edits = HashMap::<_, Vec<_>>::new();
        for entry in release.iter().flat_map(|release| &release.drift) {
            if entry.cause == Cause::Edit && !entry.ignored {
                edits.entry(&entry.object).or_default().push(entry);
            }
        }
        Self { release, findings, causes, edits }
    }

    pub fn cause_of(&self, finding: &FindingReport) -> Option<CausedBy<'a>> {
        self.causes.get(finding.caused_by.as_ref()?).copied()
    }

    /// The edits that a drift finding is about.
    pub fn edits_of(&self, finding: &FindingReport) -> Vec<&'a DriftReport> {
        let object = finding.objects.first().filter(|_| finding.rule == "drift");
        object.and_then(|id| self.edits.get(id)).cloned().unwrap_or_default()
    }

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

/// What must come before some remedies, each thing once.
pub fn beforehand<'a>(remedies: impl Iterator<Item = &'a RemedyReport>) -> Vec<&'a Shown> {
    let mut seen = HashSet::new();
    remedies.flat_map(|remedy| &remedy.beforehand).filter(|first| seen.insert(*first)).collect()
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
        self.commands.is_one_line()
    }

    /// Pasted in haste, a command that is shown unasked must lose no data.
    pub fn is_fit_to_paste(&self) -> bool {
        self.is_one_line() && self.risk < Risk::Destructive
    }
}
