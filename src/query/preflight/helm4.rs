//! What a first `helm upgrade --server-side=true` with the same chart and values would meet.

use super::Checks;
use crate::dump::{Gap, Scope};
use crate::kube::Version;
use crate::query::predict::Forecast;
use crate::release::predict::{Blocker, Operation};
use crate::release::{Client, Format};
use crate::rules::{Case, Finding, Severity};
use crate::value::prose::{listing, prose};

pub(super) fn check(case: &Case, helm: Version, checks: &mut Checks) {
    let release = case.release;
    if release.rendering.is_some() {
        return checks.doubts.push("Argo CD applies it, so the Helm on your machine plays no part".into());
    }
    if release.storage.format == Format::Helm2 {
        return checks.blockers.push(of_tiller(case));
    }
    let Some(Ok(manifest)) = case.view.base().map(|base| case.view.manifest(base)) else {
        return checks.gaps.extend(case.view.base().is_none().then(|| Gap::not_collected(Scope::History)));
    };
    let with_helm4 = case.view.for_client(Client { version: helm, assumed: false });
    let forecast = Forecast::new(&with_helm4, case.drivers, Operation::Upgrade(&manifest), Some(true));
    checks.gaps.extend(forecast.prediction.gaps().cloned());
    for (blocker, finding) in forecast.prediction.blockers.iter().zip(forecast.blockers) {
        // The same fault, with the repair for the Helm that is in use today.
        let is_told = |told: &Finding| match blocker {
            Blocker::History(_) | Blocker::UnservedApi { .. } => told.rule == finding.rule,
            _ => false,
        };
        if !checks.blockers.iter().any(is_told) {
            checks.blockers.push(finding);
        }
    }
    if !forecast.lost_edits.is_empty() {
        let edits = forecast.lost_edits.iter().map(|(object, path)| prose!("{} {}", object, path));
        checks.notes.push(prose!("The upgrade will undo the hand edits to {}.", listing(edits)));
    }
    if let Some(driven) = &case.driven {
        checks.notes.push(prose!("{} runs Helm for it, so that program decides which Helm is used.", driven));
    }
}

fn of_tiller(case: &Case) -> Finding {
    let mut finding = Finding::new(Severity::Error, "Its records are Tiller's, which Helm 4 cannot read")
        .advise("Convert the release with helm-2to3 and Helm 3, then check a new dump.")
        .do_not("Do not run helm upgrade --install: Helm 4 would take it for a new release.");
    finding.rule = "no-deployed-release";
    finding.of(case.release)
}
