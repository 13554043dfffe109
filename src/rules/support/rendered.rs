//! The faults that other rules find in Helm's records, found for a release that Argo CD renders.

use std::cell::LazyCell;

use super::argo::{Synced, replacements};
use super::case::Case;
use super::finding::{Finding, Severity};
use super::why;
use crate::drivers::argo_cd::repairs;
use crate::dump::Lookup;
use crate::release::Live;
use crate::release::drift::{Cause, Drift};
use crate::repair::quote;
use crate::rules::{Rule, drift, hook_failed, immutable_field, missing_object, workload_unhealthy};
use crate::value::prose::{ToProse, called, excerpt, prose};

type Find = fn(&Case) -> Vec<Finding>;

pub const CHECKS: [(&Rule, Find); 5] = [
    (&immutable_field::ENTRY, immutable_fields),
    (&hook_failed::ENTRY, hooks),
    (&workload_unhealthy::ENTRY, degraded),
    (&drift::ENTRY, edits),
    (&missing_object::ENTRY, absences),
];

/// The Application, if the failure of its last sync is still that of its source.
fn failing<'a>(case: &'a Case<'a>) -> Option<Synced<'a>> {
    let synced = Synced::of(case)?;
    let application = synced.application;
    (application.is_local && application.has_failed() && !application.has_moved_on()).then_some(synced)
}

fn immutable_fields(case: &Case) -> Vec<Finding> {
    let Some(synced) = failing(case) else { return Vec::new() };
    let (application, mut findings) = (synced.application, Vec::new());
    let replacement = LazyCell::new(|| replacements(&synced).ok());
    for culprit in application.culprits().iter().filter(|culprit| synced.is_immutable(culprit)) {
        let id = &culprit.id;
        if matches!(case.view.live(id), Lookup::Absent(_)) {
            continue;
        }
        let summary = prose!("The chart changes a field of {} that the API server does not allow to change", id);
        let finding = Finding::new(Severity::Error, summary)
            .about(id)
            .since(application.attempt()["finishedAt"].time())
            .cite(application.place_of("status.operationState"), prose!("{}: {}", id, excerpt(culprit.message)))
            .do_not("Do not sync with Force or Replace to get past this: a replace is refused too, and Force deletes the object with all that it owns.")
            .remedy((*replacement).clone());
        findings.push(immutable_field::advice(finding, id));
    }
    findings
}

fn hooks(case: &Case) -> Vec<Finding> {
    let Some(synced) = failing(case) else { return Vec::new() };
    let (application, mut findings) = (synced.application, Vec::new());
    for culprit in application.culprits() {
        let (Some(phase), id) = (culprit.hook, &culprit.id) else { continue };
        let mut finding = Finding::new(Severity::Warning, prose!("The {} hook {} failed", called(phase), id))
            .about(id)
            .cite(application.place_of("status.operationState"), prose!("{}: {}", id, excerpt(culprit.message)));
        if phase == "PreSync" {
            finding = finding.detail("That sync applied none of the chart's other objects.");
        }
        if let Lookup::Found(live) = case.view.live(id) {
            finding = why::trace(case.dump, &live).add_to(finding);
            if id.kind.is_one_of(&["Job", "Pod"]) {
                let reference = quote(&format!("{}/{}", id.kind.resource(), id.name));
                finding = finding.advise(prose!(
                    "Read its log before the next sync replaces it: kubectl -n {} logs {}",
                    called(quote(&id.namespace)),
                    called(reference)
                ));
            }
        }
        findings.push(finding);
    }
    findings
}

/// Argo CD's word that something is unwell, where no workload in the dump shows it.
fn degraded(case: &Case) -> Vec<Finding> {
    let Some(Synced { application, .. }) = Synced::of(case).filter(|synced| synced.application.health() == "Degraded")
    else {
        return Vec::new();
    };
    let workloads = case.view.objects().into_iter().filter(|object| object.id.kind.is_workload());
    let mut workloads = workloads.map(|object| Live::new(&object));
    if application.is_frozen() || workloads.any(|live| case.view.rollout(&live).is_ok_and(|rollout| !rollout.complete))
    {
        return Vec::new();
    }
    let (id, status) = (&application.object.id, &application.body["status"]);
    let unwell = status["resources"].items().iter().filter(|item| item.dig("health.status").str() == "Degraded");
    let details = unwell.map(|item| {
        prose!(
            "{}/{}: {}.",
            called(item["kind"].str()),
            called(item["name"].str()),
            excerpt(item.dig("health.message").str())
        )
    });
    let finding = Finding::new(Severity::Warning, prose!("Argo CD finds {} degraded", id))
        .about(id)
        .details(details.take(5))
        .since(status.dig("health.lastTransitionTime").time())
        .cite(application.place_of("status.health"), "status.health.status is Degraded")
        .ask(if application.is_local {
            "No workload in the dump shows why. `argocd app get` names the object."
        } else {
            "Collect the cluster that it deploys to, which shows why."
        });
    vec![finding]
}

fn edits(case: &Case) -> Vec<Finding> {
    case.drift_by_object().filter_map(|entries| edits_of_object(case, entries)).collect()
}

fn edits_of_object(case: &Case, entries: &[Drift]) -> Option<Finding> {
    let edits: Vec<_> = entries.iter().filter(|entry| entry.cause == Cause::Edit && !entry.is_whole_object()).collect();
    let id = &edits.first()?.object;
    let object = case.dump.get(id)?;
    let mut finding = drift::of_edits(id, &edits, "Argo CD").inferred_if(Synced::of(case).is_none());
    finding.paths = edits.iter().map(|edit| edit.path().clone()).collect();
    for edit in edits.iter().take(10) {
        finding = finding.cite(object.place_of(&edit.difference.live_path), edit.path().to_prose());
    }
    if edits.iter().any(|edit| edit.difference.contradicts_manifest()) {
        finding = finding.detail("The next sync puts back what the source states.");
    }
    if edits.iter().any(|edit| !edit.difference.contradicts_manifest()) {
        finding = finding.detail("A sync leaves what was added by hand, so remove that by hand.");
    }
    Some(finding.advise("To keep an edit, put it into the Application's source."))
}

fn absences(case: &Case) -> Vec<Finding> {
    let (Some(synced), mut findings) = (Synced::of(case), Vec::new()) else { return Vec::new() };
    for entry in case.survey.iter().flat_map(|survey| survey.edits()).filter(|entry| entry.is_whole_object()) {
        let (id, application) = (&entry.object, synced.application);
        let Lookup::Absent(absence) = case.view.live(id) else { continue };
        let severity = if id.kind.is_one_of(missing_object::ESSENTIAL) { Severity::Error } else { Severity::Warning };
        let finding = Finding::new(severity, prose!("{} was synced, but is no longer in the cluster", id))
            .about(id)
            .inferred_if(absence.is_inferred())
            .cite(application.place_of("status.resources"), prose!("{} lists it as OutOfSync", application.object.id));
        let empty = id.kind.is("PersistentVolumeClaim").then(|| prose!(", empty,"));
        let title = prose!(
            "Sync {} again, which creates it{} and undoes every edit to the other objects",
            repairs::revision_to_sync(application),
            empty
        );
        findings.push(synced.offer_sync(finding, title));
    }
    findings
}
