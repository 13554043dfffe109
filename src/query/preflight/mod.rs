//! `preflight`: whether each release can go to another Kubernetes, or to Helm 4.

mod helm4;
mod kubernetes;
mod report;

pub use kubernetes::KubeTarget;
pub use report::{PreflightReport, ReleaseAnswer};

use super::{Error, Request};
use crate::drivers::Drivers;
use crate::dump::{Gap, Gaps, Lookup, Part, Scope};
use crate::kube::Version;
use crate::release::{Payload, Reach, View};
use crate::rules::{Case, Finding, RETRY, Severity, check_release};
use crate::value::prose::{Prose, listing, ours, prose};

/// Where the releases are to go.
pub struct Target {
    pub kubernetes: Option<KubeTarget>,
    pub helm: Option<Version>,
}

/// Their findings, unless they are only information, show a history that is locked or damaged.
const HISTORY_RULES: &[&str] = &[
    "operation-pending",
    "no-deployed-release",
    "stuck-uninstalling",
    "unreadable-record",
    "label-payload-mismatch",
    "multiple-deployed",
    "removed-api",
];

/// What the checks of one release found.
#[derive(Default)]
struct Checks {
    blockers: Vec<Finding>,
    /// In all that the checks consulted.
    gaps: Gaps,
    /// What no fuller dump would settle.
    doubts: Vec<Prose>,
    notes: Vec<Prose>,
}

impl Request<'_> {
    pub fn preflight(&self, target: &Target) -> Result<PreflightReport, Error> {
        let answer = |view: &View, drivers: &Drivers| {
            view.cluster
                .selection
                .includes(view.release)
                .then(|| ReleaseAnswer::new(view, check(view, drivers, target)))
        };
        let (inventory, _, answers) = self.read(Reach::AllInPassing, &answer)?;
        self.require_match(&inventory)?;
        self.warn_of_superseded(&inventory);
        Ok(PreflightReport::new(&inventory, target, answers.into_iter().flatten().collect()))
    }
}

fn check(view: &View, drivers: &Drivers, target: &Target) -> Checks {
    let (release, mut checks) = (view.release, Checks::default());
    if release.is_taken_over {
        checks
            .notes
            .push("This is Tiller's old copy. Helm 3 or 4 now manages the release, and its answer counts.".into());
        return checks;
    }
    let case = Case::new(view, drivers);
    let is_history = |finding: &Finding| HISTORY_RULES.contains(&finding.rule) && finding.severity > Severity::Info;
    let (of_history, others): (Vec<_>, Vec<_>) = check_release(&case).into_iter().partition(is_history);
    checks.blockers = of_history;
    let ((), gaps) = view.tracking(|| {
        read_history(view);
        if release.is_uninstalled() && release.rendering.is_none() {
            return checks.notes.push("It is uninstalled, so there is nothing to move.".into());
        }
        if let Some(kubernetes) = &target.kubernetes {
            kubernetes::check(&case, kubernetes, &mut checks);
        }
        if let Some(helm) = target.helm {
            helm4::check(&case, helm, &mut checks);
        }
    });
    checks.gaps.extend(gaps.iter().cloned());
    // No upgrade has been tried, so there is none to run again.
    for next in checks.blockers.iter_mut().flat_map(|one| &mut one.remedies).flat_map(|remedy| &mut remedy.afterwards) {
        if *next == ours(RETRY) {
            *next = "Make a new dump, and run preflight again.".into();
        }
    }
    if let Some((attempt, base)) =
        case.attempt().zip(view.base()).filter(|(attempt, base)| attempt.number != base.number)
    {
        let (number, status) = (attempt.number, attempt.status);
        checks.notes.push(prose!(
            "Revision {} is {}, so the chart that is checked is that of revision {}.",
            number,
            status,
            base.number
        ));
    }
    let is_untold = |finding: &&Finding| checks.blockers.iter().all(|blocker| blocker.rule != finding.rule);
    let errors = others.iter().filter(|finding| finding.severity == Severity::Error).filter(is_untold);
    let rules: std::collections::BTreeSet<_> = errors.map(|finding| ours(finding.rule)).collect();
    if !rules.is_empty() {
        checks.notes.push(prose!("It already has other errors: {}. Run analyze to see them.", listing(rules)));
    }
    checks
}

/// A record that was not read may be locked or damaged, so the view must note it.
fn read_history(view: &View) {
    let release = view.release;
    if release.rendering.is_some() {
        return;
    }
    if let Lookup::Absent(_) = view.newest() {
        view.note(Gap::not_collected(Scope::History));
    }
    view.whole_history().ok();
    let is_hidden = |payload| matches!(payload, Payload::Masked | Payload::Absent);
    let hidden = release.revisions.iter().rfind(|revision| revision.record.is_some() && is_hidden(revision.payload));
    for gap in release.gaps.iter().cloned().chain(hidden.map(|revision| revision.gap(Part::Record))) {
        view.note(gap);
    }
}
