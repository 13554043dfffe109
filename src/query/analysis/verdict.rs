use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::Examined;
use crate::release::drift::Cause;
use crate::release::{Source, Status};
use crate::rules::Severity;
use crate::value::text::count;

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

/// The verdict, and a line that says why. A release is healthy only on evidence that was collected.
pub(super) fn of(examined: &Examined) -> (Verdict, String) {
    let faults: Vec<_> = examined.findings.iter().filter(|finding| finding.severity > Severity::Info).collect();
    if let Some(root) = faults.first() {
        return match faults.iter().find(|finding| finding.severity == Severity::Error) {
            Some(error) if root.severity < Severity::Error => {
                (Verdict::Broken, format!("{}, which leads to {}", root.summary, error.rule))
            }
            Some(_) => (Verdict::Broken, root.summary.clone()),
            None => (Verdict::AtRisk, root.summary.clone()),
        };
    }
    let Some(last) = examined.release.last() else {
        return (Verdict::Unknown, "its records were not collected".into());
    };
    let revision =
        if last.number == 0 { "a saved manifest".into() } else { format!("revision {} {}", last.number, last.status) };
    let state = if last.chart.is_empty() { revision } else { format!("{revision}, {}", last.chart) };
    let unseen = match examined.compared {
        _ if last.status == Status::Uninstalled => {
            return (Verdict::Uninstalled, format!("{state}; its history is kept"));
        }
        _ if last.source == Source::FluxHistory => "only Flux's account of it was collected",
        None => "its manifest was not collected",
        Some(_) if last.status != Status::Deployed => "its present state was not collected",
        Some(0) if !examined.not_collected.is_empty() => "its objects were not collected",
        Some(_) if !examined.sees_health => "the status of its workloads was not collected",
        Some(_) => return (Verdict::Healthy, state + &remarks(examined)),
    };
    (Verdict::Unknown, format!("{state}; {unseen}"))
}

fn remarks(examined: &Examined) -> String {
    let release = examined.release;
    let routine = examined.drift.iter().filter(|drifted| drifted.entry.cause == Cause::Routine).count();
    let undone = release
        .last()
        .and_then(|last| release.undone_by(last))
        .map(|failed| format!("; it rolled back the failed {}", failed.number));
    let has_failed =
        release.revisions.iter().any(|revision| revision.status == Status::Failed || revision.failure().is_some());
    let remarks = [
        has_failed.then(|| undone.unwrap_or_else(|| "; it has failed before".into()) + " (see timeline)"),
        (routine > 0).then(|| format!("; {}", count(routine, "routine change"))),
        (!examined.not_collected.is_empty())
            .then(|| format!("; {} not collected", count(examined.not_collected.len(), "object"))),
    ];
    remarks.into_iter().flatten().collect()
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
