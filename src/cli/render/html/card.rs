//! One release as the page shows it.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::comparison::Comparison;
use super::edit::Edit;
use super::timeline::Timeline;
use crate::cli::render::sections::Section;
use crate::cli::render::{Context, Report};
use crate::query::analysis::Verdict;
use crate::query::model::{FindingReport, RemedyReport, RevisionReport};
use crate::query::page::{Background, ReleaseBackground, Repair, StepInWords, Versions};
use crate::query::terms::{Payload, Risk, Severity, Shown, Status};
use crate::query::timeline::Topic;

const MOST_IN_STRIP: usize = 12;
/// With more troubled releases than this, only the worst is open.
const MOST_UNFOLDED: usize = 3;

#[derive(Default)]
pub struct Card<'a> {
    pub id: String,
    pub section: Section<'a>,
    pub is_open: bool,
    /// The errors, with their causes and effects. They are told together: reasons, then warnings, then repairs.
    pub urgent: Vec<&'a FindingReport>,
    /// Each of these is told by itself.
    pub others: Vec<&'a FindingReport>,
    pub timeline: Timeline<'a>,
    pub versions: Option<&'a Versions>,
    pub between_revisions: Option<Comparison>,
    pub against_live: Option<Comparison>,
    /// Its diffs were left out, for the size of the report.
    pub is_brief: bool,
}

/// A finding's warnings or its advice. They may say "it", so among those of other findings they name theirs.
pub struct Sayings<'a> {
    pub about: Option<&'a FindingReport>,
    pub lines: Vec<&'a Shown>,
}

/// A remedy as the page offers it.
pub struct Offer<'a> {
    pub finding: &'a FindingReport,
    pub remedy: &'a RemedyReport,
    /// Its place among the finding's remedies.
    pub rank: usize,
    pub steps: &'a [StepInWords],
}

/// Worst first. What lies outside any release comes after those that are in trouble.
pub fn all<'a>(report: &'a Report, context: &'a Context) -> Vec<Card<'a>> {
    let mut sections = report.sections();
    let outside = sections.pop_if(|section| section.release.is_none());
    let troubled = report.releases.iter().filter(|release| release.verdict <= Verdict::AtRisk).count();
    let of_release = |(at, (section, background)): (usize, (Section<'a>, &'a ReleaseBackground))| {
        let release = &report.releases[at];
        Card {
            is_open: report.releases.len() == 1
                || (release.verdict <= Verdict::AtRisk && (at == 0 || troubled <= MOST_UNFOLDED)),
            timeline: Timeline::new(&background.entries, &release.revisions, background.is_in_full, context.verbose),
            versions: background.versions.as_ref(),
            between_revisions: background.versions.as_ref().map(Comparison::by_default),
            against_live: Comparison::against_live(release, &background.against_live),
            is_brief: !background.is_in_full,
            ..Card::of(section)
        }
    };
    let mut cards: Vec<_> =
        sections.into_par_iter().zip(&context.background.releases).enumerate().map(of_release).collect();
    name_all(&mut cards);

    let section = outside.unwrap_or_default();
    let findings = &section.findings;
    let outside = Card {
        id: "outside".into(),
        is_open: (1..=MOST_UNFOLDED).contains(&findings.len())
            || (troubled == 0 && findings.iter().any(|finding| finding.severity == Severity::Error)),
        timeline: Timeline::new(&context.background.surroundings, &[], true, context.verbose),
        ..Card::of(section)
    };
    if !outside.section.findings.is_empty() {
        cards.insert(report.releases.partition_point(|release| release.verdict < Verdict::Healthy), outside);
    } else if outside.timeline.rows.iter().any(|row| row.entry.topic != Topic::Gap) {
        cards.push(outside);
    }
    cards
}

/// Ids that an address can hold as they are, and that stay the same in the next report.
fn name_all(cards: &mut [Card]) {
    let mut uses = HashMap::<String, usize>::new();
    for card in cards {
        let name = card.title().replace(|c: char| !c.is_ascii_alphanumeric() && !"/-.".contains(c), "");
        let id = format!("release/{name}");
        let number = uses.entry(id.clone()).and_modify(|number| *number += 1).or_insert(1);
        card.id = if *number == 1 { id } else { format!("{id}~{number}") };
    }
}

impl<'a> Card<'a> {
    /// Each cause comes before its effects, and the chains that hold an error come first.
    fn of(section: Section<'a>) -> Self {
        let findings = &section.findings;
        let last_error = findings.iter().rposition(|finding| finding.severity == Severity::Error);
        let (mut card, mut urgent_ids) = (Self::default(), HashSet::new());
        for (at, finding) in findings.iter().copied().enumerate() {
            if Some(at) <= last_error || finding.caused_by.as_ref().is_some_and(|cause| urgent_ids.contains(cause)) {
                urgent_ids.insert(&finding.id);
                card.urgent.push(finding);
            } else {
                card.others.push(finding);
            }
        }
        Self { section, ..card }
    }

    pub fn title(&self) -> String {
        self.section.title()
    }

    pub fn findings(&self) -> impl Iterator<Item = &'a FindingReport> {
        self.urgent.iter().chain(&self.others).copied()
    }

    pub fn severity(&self) -> String {
        self.findings().map(|finding| finding.severity).max().map_or("none".into(), |worst| worst.to_string())
    }

    pub fn tone(&self) -> String {
        self.section.release.map_or_else(|| self.severity(), |release| release.verdict.to_string())
    }

    /// The newest revisions, and how many came before them.
    pub fn strip(&self) -> (usize, &[RevisionReport]) {
        let all = self.section.release.map_or(&[][..], |release| &release.revisions);
        let earlier = all.len().saturating_sub(MOST_IN_STRIP);
        (earlier, &all[earlier..])
    }

    /// How a revision is named in the list to choose from.
    pub fn choice(&self, number: &u32) -> String {
        let all = self.section.release.map_or(&[][..], |release| &release.revisions);
        match all.binary_search_by_key(number, |revision| revision.revision) {
            Ok(at) => format!("{number}: {}, {}", all[at].state(), all[at].chart),
            Err(_) => number.to_string(),
        }
    }

    /// Whether the urgent finding at this place follows from the one above it.
    pub fn follows(&self, at: &usize) -> bool {
        at.checked_sub(1).is_some_and(|before| self.urgent[*at].caused_by.as_ref() == Some(&self.urgent[before].id))
    }

    /// These come after the repair, whose last step may be an upgrade that they bear on.
    pub fn first_lesser_warning(&self) -> Option<&'a FindingReport> {
        self.others.iter().copied().find(|finding| finding.severity == Severity::Warning)
    }

    pub fn warnings(&self) -> Vec<Sayings<'a>> {
        self.pooled(|finding| &finding.do_not)
    }

    pub fn advice(&self) -> Vec<Sayings<'a>> {
        self.pooled(|finding| &finding.advice)
    }

    /// What the urgent findings say, each thing once.
    fn pooled(&self, of: fn(&FindingReport) -> &[Shown]) -> Vec<Sayings<'a>> {
        let lines = |finding: &&'a FindingReport| Sayings::lines(finding, of(finding));
        let (mut seen, mut repeated) = (HashSet::new(), HashSet::new());
        // What several findings say is about none of them alone.
        let shared = self.urgent.iter().flat_map(lines).filter(|line| !seen.insert(*line) && repeated.insert(*line));
        let shared = Sayings { about: None, lines: shared.collect() };
        let own = self.urgent.iter().map(|finding| Sayings {
            about: Some(*finding).filter(|_| self.urgent.len() > 1),
            lines: lines(finding).filter(|line| !repeated.contains(line)).collect(),
        });
        [shared].into_iter().chain(own).filter(|sayings| !sayings.lines.is_empty()).collect()
    }

    /// The risk of one script for all its errors, where they need several repairs.
    pub fn risk_of_several(offers: &[Offer]) -> Option<Risk> {
        let risks: Vec<_> = offers.iter().filter(|offer| offer.is_open()).map(|offer| offer.remedy.risk).collect();
        risks.iter().copied().max().filter(|_| risks.len() > 1)
    }

    /// The flags with which `plan` makes those repairs.
    pub fn selection(offers: &[Offer]) -> String {
        offers.iter().filter(|offer| offer.is_open()).map(|offer| format!(" --finding {}", offer.finding.id)).collect()
    }

    /// Those for errors come first. Two findings may share a remedy, which is then offered once.
    pub fn offers(&self, background: &'a Background) -> Vec<Offer<'a>> {
        let (mut seen, mut best) = (HashSet::new(), HashSet::new());
        let mut all: Vec<_> = self.urgent.iter().flat_map(|finding| Offer::all(finding, background)).collect();
        all.sort_by_key(|offer| offer.finding.severity != Severity::Error);
        // One error's second choice must not stand for another's first.
        all.retain(|offer| {
            seen.insert(&offer.remedy.commands) | (offer.is_open() && best.insert(&offer.remedy.commands))
        });
        all
    }

    pub fn edits(&self, finding: &FindingReport) -> Vec<Edit<'a>> {
        self.section.edits_of(finding).into_iter().map(Edit::new).collect()
    }

    /// What it says while it is closed. A healthy release's summary only repeats the line above.
    pub fn headline(&self) -> Option<&Shown> {
        let troubled = self.section.release.filter(|release| release.verdict != Verdict::Healthy);
        troubled.map(|release| &release.summary).or(self.findings().next().map(|first| &first.summary))
    }
}

impl<'a> Sayings<'a> {
    /// For a place within the finding itself.
    pub fn own(finding: &'a FindingReport, lines: &'a [Shown]) -> Vec<Self> {
        let lines: Vec<_> = Self::lines(finding, lines).collect();
        Vec::from_iter((!lines.is_empty()).then_some(Self { about: None, lines }))
    }

    /// What must come before a repair is told with that repair.
    fn lines(finding: &'a FindingReport, all: &'a [Shown]) -> impl Iterator<Item = &'a Shown> {
        all.iter().filter(|line| !finding.remedies.iter().any(|remedy| remedy.beforehand.contains(line)))
    }
}

impl<'a> Offer<'a> {
    pub fn all(finding: &'a FindingReport, background: &'a Background) -> Vec<Self> {
        let repairs = background.repairs.get(&finding.id).map_or(&[][..], Vec::as_slice);
        let offer = |(rank, remedy)| Self {
            finding,
            remedy,
            rank,
            steps: repairs.get(rank).map_or(&[][..], |repair: &Repair| &repair.steps),
        };
        finding.remedies.iter().enumerate().map(offer).collect()
    }

    /// Its own, or a browser would number the second download, and the reader might run the first.
    pub fn file_name(&self) -> String {
        let digest = self.finding.id.rsplit('-').next().unwrap_or_default();
        format!("repair-{digest}-{}.sh", self.rank + 1)
    }

    pub fn is_open(&self) -> bool {
        self.rank == 0 && self.finding.severity == Severity::Error
    }
}

impl RevisionReport {
    /// Helm supersedes a failed or unfinished revision too, but keeps its description.
    pub(super) fn tone(&self) -> &'static str {
        let never_finished = ["Preparing upgrade", "Initial install underway"].contains(&self.description.as_str());
        let has_failed = self.description.contains("\" failed") || (never_finished && !self.status.is_pending());
        if self.payload == Payload::Damaged || has_failed { Status::Failed.name() } else { self.status.name() }
    }

    pub(super) fn state(&self) -> &'static str {
        if self.payload == Payload::Damaged { "unreadable" } else { self.tone() }
    }
}
