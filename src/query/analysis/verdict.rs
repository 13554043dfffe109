//! One word for the state of a release, and a line that says why.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::Examination;
use crate::dump::{Complete, Gap, GapCause, Need, Scope};
use crate::release::drift::Cause;
use crate::release::{Release, Source, Status};
use crate::rules::{Finding, Severity};
use crate::value::prose::{Prose, called, count, ours, prose};

/// A verdict with what it rests on. Only evidence that was read can make a release healthy.
pub(super) enum Standing {
    Broken,
    AtRisk,
    Unknown,
    Healthy(Complete),
    Uninstalled,
}

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Broken,
    AtRisk,
    Unknown,
    Healthy,
    Uninstalled,
}

impl Standing {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Broken => Verdict::Broken,
            Self::AtRisk => Verdict::AtRisk,
            Self::Unknown => Verdict::Unknown,
            Self::Healthy(Complete { .. }) => Verdict::Healthy,
            Self::Uninstalled => Verdict::Uninstalled,
        }
    }
}

impl Examination {
    /// What "healthy" would need of this release.
    pub fn need(&self) -> Need<'static> {
        Need::Healthy { base: self.base }
    }
}

/// `findings` have their causes first.
pub(super) fn of(release: &Release, found: &Examination, findings: &[Finding]) -> (Standing, Prose) {
    let faults: Vec<_> = findings.iter().filter(|finding| finding.severity > Severity::Info).collect();
    if let Some(root) = faults.first() {
        return match faults.iter().find(|finding| finding.severity == Severity::Error) {
            Some(error) if root.severity < Severity::Error => {
                (Standing::Broken, prose!("{}, which leads to {}", root.summary, ours(error.rule)))
            }
            Some(_) => (Standing::Broken, root.summary.clone()),
            None => (Standing::AtRisk, root.summary.clone()),
        };
    }
    let evidence = found.gaps.complete(found.need());
    if let Some(rendering) = &release.rendering {
        let state = &rendering.state;
        return match (&rendering.doubt, evidence) {
            (Some(doubt), _) => (Standing::Unknown, prose!("{}; {}", state, doubt)),
            (None, Err(gaps)) => (Standing::Unknown, prose!("{}; {}", state, first_of(release, &gaps))),
            (None, Ok(complete)) if found.compared.is_some() => {
                (Standing::Healthy(complete), prose!("{}{}", state, remarks(release, found)))
            }
            (None, Ok(_)) => (Standing::Unknown, prose!("{}; its present state was not collected", state)),
        };
    }
    let seen = |with_chart| found.observed.as_ref().map(|observed| observed.in_brief(with_chart));
    let Some(newest) = release.newest_visible() else {
        let lack = evidence.err().map_or("it has no records".into(), |gaps| first_of(release, &gaps));
        return (Standing::Unknown, prose!("{}{}", seen(true), lack));
    };
    let revision = if newest.number == 0 {
        "a saved manifest".into()
    } else {
        prose!("revision {} {}", newest.number, newest.status)
    };
    let state = if newest.chart.is_empty() { revision } else { prose!("{}, {}", revision, called(&newest.chart)) };
    let has_ignored_fault = found.ignored.iter().any(|one| one.finding.severity == Severity::Error);
    let knows_newest = found.gaps.iter().all(|gap| gap.scope != Scope::History);
    match evidence {
        _ if newest.status == Status::Uninstalled && knows_newest => {
            (Standing::Uninstalled, prose!("{}; its history is kept", state))
        }
        Err(gaps) => {
            (Standing::Unknown, prose!("{}; {}{}", state, seen(newest.chart.is_empty()), first_of(release, &gaps)))
        }
        Ok(complete) if (newest.status == Status::Deployed || has_ignored_fault) && found.compared.is_some() => {
            (Standing::Healthy(complete), prose!("{}{}", state, remarks(release, found)))
        }
        Ok(_) => (Standing::Unknown, prose!("{}; its present state was not collected", state)),
    }
}

/// The gap that says most: damage before masks, and those before what was never asked for.
fn first_of(release: &Release, gaps: &[Gap]) -> Prose {
    let Some(gap) = gaps.iter().min_by_key(|gap| std::cmp::Reverse(gap.cause)) else { return Prose::default() };
    match (&gap.scope, gap.cause, release.newest_visible()) {
        (Scope::History, GapCause::NotCollected, None) => "its records were not collected".into(),
        (Scope::History, GapCause::NotCollected, Some(newest)) if newest.source == Source::FluxHistory => {
            "only Flux's account of it was collected".into()
        }
        _ => gap.sentence(),
    }
}

fn remarks(release: &Release, found: &Examination) -> Prose {
    let mut remarks = Prose::default();
    if release.rendering.is_some() {
        remarks += if release.revisions.is_empty() { "" } else { "; Helm's records are stale" };
    } else if let Some(failed) = release.newest_visible().and_then(|newest| release.undone_by(newest)) {
        remarks += prose!("; it rolled back the failed {} (see timeline)", failed.number);
    } else if release.revisions.iter().any(|revision| revision.status == Status::Failed || revision.failure().is_some())
    {
        remarks += "; it has failed before (see timeline)";
    }
    let routine = found.drift.iter().filter(|drifted| drifted.entry.cause == Cause::Routine).count();
    if routine > 0 {
        remarks += prose!("; {}", count(routine, "routine change"));
    }
    if !found.ignored.is_empty() {
        remarks += prose!("; {} ignored", count(found.ignored.len(), "finding"));
    }
    if !found.not_collected.is_empty() {
        remarks += prose!("; {} not collected", count(found.not_collected.len(), "object"));
    }
    remarks
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Broken => "broken",
            Self::AtRisk => "at-risk",
            Self::Unknown => "unknown",
            Self::Healthy => "healthy",
            Self::Uninstalled => "uninstalled",
        })
    }
}
