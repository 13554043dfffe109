use std::collections::BTreeMap;

use super::support::advice::RETRY;
use super::support::reported::Reported;
use super::{Case, Check, Finding, Rule, Severity};
use crate::dump::{Gap, Lookup, Scope};
use crate::kube::ObjectId;
use crate::kube::bookkeeping::is_injected_authority;
use crate::kube::managed::Actor;
use crate::release::Live;
use crate::release::failure::Cause;
use crate::release::predict::{Conflict, Method};
use crate::repair::{Remedy, Risk, catalogue, objects};
use crate::value::prose::{called, listing, ours, prose};

pub const ENTRY: Rule = Rule {
    id: "apply-conflict",
    fires_when: "Server-side apply failed, or will fail, on a field that another manager owns.",
    explanation: "Helm 4 applies new releases server-side. Whoever last changed a field owns it, and Helm may not set \
        it to anything else. So a hand edit, or an autoscaler's replicas, fails the next upgrade. A field \
        restored with kubectl patch still belongs to kubectl, and conflicts as soon as the chart changes it.",
    what_to_do: "Hand a person's edit back to Helm, or move it into the values. A field that a controller manages \
        should not be stated by the chart at all.",
    errors: &["conflict occurred while applying", "Apply failed with"],
    caused_by: &["drift"],
    remedies: &[&catalogue::HAND_BACK],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    if Method::of(case.view, case.release.newest_visible()) != Method::ServerSide {
        return Vec::new();
    }
    let mut candidates = BTreeMap::new();
    for (cause, error) in case.causes() {
        if let Cause::Conflict { object, .. } = cause
            && let Some(id) = case.resolve(object)
        {
            candidates.entry(id).or_insert(Some(error));
        }
    }
    let differing = case.drift_by_object().map(|entries| entries[0].object.clone());
    let attempted = case.next_objects().into_iter().filter(|_| case.attempt().is_some());
    for id in differing.chain(attempted) {
        candidates.entry(id).or_insert(None);
    }
    candidates.iter().filter_map(|(id, error)| of_object(case, id, *error)).collect()
}

/// `error` is the one that names the object, if any does.
fn of_object(case: &Case, id: &ObjectId, error: Option<&Reported>) -> Option<Finding> {
    let retry = case.retry_of(id);
    if retry.as_ref().is_some_and(|retry| !retry.is_certain) {
        case.view.note(Gap::not_collected(Scope::ManagedFields));
    }
    let mut finding = match (retry.filter(|retry| retry.is_certain), case.view.live(id), error) {
        (Some(retry), Lookup::Found(live), _) if !retry.conflicts.is_empty() => {
            of_conflicts(case, &live, &retry.conflicts, error.is_some())
        }
        // The conflict has ended. Only the ticket's error may be of a chart that the dump lacks.
        (Some(_), _, Some(error)) if !error.from_ticket => return None,
        (.., None) => return None,
        (.., Some(_)) => {
            let summary = prose!("Server-side apply of {} failed on a field that another manager owns", id);
            Finding::new(Severity::Error, summary).inferred_if(true)
        }
    };
    finding = finding.about(id);
    if let Some(error) = error {
        finding = case.cite_error(finding, error);
    }
    if finding.paths.iter().any(is_injected_authority) || error.is_some_and(|error| error.text.contains("caBundle")) {
        let warning =
            "Do not use --force-conflicts: it would overwrite the injected CA, and calls that rely on it would fail.";
        return Some(finding.do_not(warning));
    }
    Some(finding.advise("helm upgrade --force-conflicts also gets past this, by overwriting every such field at once."))
}

pub(super) fn of_conflicts(case: &Case, live: &Live, conflicts: &[Conflict], has_failed: bool) -> Finding {
    // A Job that injects a CA often runs kubectl, and so looks like a person.
    let is_by_hand = |conflict: &&Conflict| {
        Actor::of(&conflict.entry.manager) != Actor::Controller && !is_injected_authority(&conflict.path)
    };
    let (by_hand, by_controller): (Vec<_>, Vec<_>) = conflicts.iter().partition(is_by_hand);
    let owned =
        listing(conflicts.iter().map(|conflict| prose!("{} owns {}", called(&conflict.entry.manager), conflict.path)));
    let summary = prose!(
        "{} on {}, because {}",
        ours(if has_failed { "The upgrade failed" } else { "The next upgrade will fail" }),
        live.object.id,
        owned
    );
    let mut finding =
        Finding::new(Severity::Error, summary).since(conflicts.iter().filter_map(|conflict| conflict.entry.time).min());
    finding.paths = conflicts.iter().map(|conflict| conflict.path.clone()).collect();
    finding.managers = conflicts.iter().map(|conflict| Some(conflict.entry.manager.clone())).collect();
    for Conflict { path, entry } in conflicts.iter().take(10) {
        finding = finding.cite(live.place_of(path), prose!("{}, owned by {}", path, called(&entry.manager)));
    }
    let claims = live.managed().iter().map(|entry| {
        let is_own = |conflict: &&&Conflict| {
            (&conflict.entry.manager, conflict.entry.applied, &conflict.entry.subresource)
                == (&entry.manager, entry.applied, &entry.subresource)
        };
        (
            entry,
            by_hand
                .iter()
                .filter(is_own)
                .map(|conflict| conflict.path.clone())
                .filter(|path| entry.owns(path))
                .collect::<Vec<_>>(),
        )
    });
    let claims: Vec<_> = claims.filter(|(_, paths)| !paths.is_empty()).collect();
    if !claims.is_empty() {
        let title = "Hand the edited fields back to Helm; their values stay until the next upgrade overwrites them";
        let steps = vec![objects::disown(case.view.cluster, &live.object, &claims)];
        finding = finding
            .remedy(Remedy::new(&catalogue::HAND_BACK, Risk::Safe, title, steps).then(RETRY))
            .advise("To keep an edit, put the same value into the release's values first.");
    }
    if !by_controller.is_empty() {
        let managed = listing(by_controller.iter().map(|conflict| &conflict.path));
        finding = finding
            .advise(prose!("Take {} out of the chart: a controller manages it, and would claim it again.", managed));
    }
    finding
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::{SETTINGS, Scene};

    fn scene(level: &str) -> Scene {
        let owner = "[{manager: kubectl-edit, operation: Update, fieldsV1: {'f:data': {'f:level': {}}}}]";
        let live = Scene::default().revision("deployed", SETTINGS).payload("apply_method", "ssa").object(SETTINGS);
        live.with("data.level", level).with("metadata.managedFields", owner)
    }

    #[test]
    fn a_conflict_is_raised_before_the_upgrade_meets_it() {
        let finding = scene("debug").the_finding(&ENTRY);
        assert_eq!(
            finding.summary,
            "The next upgrade will fail on ConfigMap/settings, because kubectl-edit owns data.level"
        );
        assert!(finding.best_commands().contains(r#",subresource=].fieldsV1["f:data"]'"#));
    }

    #[test]
    fn an_injected_authority_is_never_handed_back() {
        let api = "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.example.com, namespace: ''}, spec: {caBundle: ''}}";
        let owner = "[{manager: kubectl-patch, operation: Update, fieldsV1: {'f:spec': {'f:caBundle': {}}}}]";
        let scene = Scene::default().revision("deployed", api).payload("apply_method", "ssa").object(api);
        let finding = scene.with("spec.caBundle", "Q0E=").with("metadata.managedFields", owner).the_finding(&ENTRY);
        assert!(finding.remedies.is_empty() && finding.do_not[0].contains("--force-conflicts"));
    }

    #[test]
    fn an_equal_value_or_a_client_side_helm_does_not_conflict() {
        scene("info").assert_silent(&ENTRY);
        scene("debug").helm("3.19").assert_silent(&ENTRY);
    }
}
