use super::support::argo::{Synced, replacements};
use super::{Case, Check, Finding, Rule, Severity};
use crate::drivers::argo_cd::{Application, Culprit, repairs};
use crate::repair::catalogue;
use crate::value::Value;
use crate::value::prose::{called, excerpt, in_brackets, listing, ours, prose, short_excerpt};

pub const ENTRY: Rule = Rule {
    id: "argo-sync-failed",
    fires_when: "An Argo CD Application's last sync failed, or its chart cannot be rendered.",
    explanation: "Argo CD renders the chart and applies it, keeping no Helm record. It does not try a failed commit again \
        by itself, and objects other than those at fault may have been applied. When rendering fails it tries no sync at \
        all, and its last one still reads Succeeded.",
    what_to_do: "Fix the cause in the source, or in the cluster, and sync again. No Helm command helps. An object with an \
        immutable field is deleted first, a StatefulSet or Deployment without its pods.",
    errors: &[
        "one or more synchronization tasks",
        "one or more objects failed to apply",
        "Failed to load target state",
        "Failed last sync attempt",
        "Failed sync attempt",
    ],
    caused_by: &["immutable-field", "hook-failed"],
    remedies: &[&catalogue::ARGO_SYNC, &catalogue::DELETE_KEEPING_PODS, &catalogue::DELETE_FOR_RECREATION],
    check: Check::Objects(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let Some(synced) = Synced::of(case) else { return Vec::new() };
    let finding = match synced.application.blocking_condition() {
        Some(condition) => of_condition(synced.application, condition),
        None if synced.application.has_failed() => of_attempt(&synced),
        None => return Vec::new(),
    };
    vec![synced.warn_of_deletion(finding)]
}

fn of_condition(application: &Application, condition: &Value) -> Finding {
    let (id, message) = (&application.object.id, condition["message"].str());
    // Helm's own words follow its command line.
    let cause =
        message.rsplit_once(": Error: ").map_or(message, |(_, helms)| helms.split("\n\n").next().unwrap_or(helms));
    let what = if message.contains("generate manifest") { "render the chart of" } else { "compare" };
    Finding::new(Severity::Error, prose!("Argo CD cannot {} {}: {}", ours(what), id, short_excerpt(cause, 200)))
        .about(id)
        .since(condition["lastTransitionTime"].time())
        .detail(
            "It syncs nothing until this is fixed, whatever its last sync says. What it applied before stays as it is.",
        )
        .cite(
            application.place_of("status.conditions"),
            prose!("{}: {}", called(condition["type"].str()), excerpt(message)),
        )
        .advise(
            "Fix what the error names, in the repository or in the Application. Argo CD then compares again by itself.",
        )
}

fn of_attempt(synced: &Synced) -> Finding {
    let application = synced.application;
    let (id, attempt, culprits) = (&application.object.id, application.attempt(), application.culprits());
    let on = match culprits.as_slice() {
        [] => prose!(": {}", short_excerpt(attempt["message"].str(), 200)),
        _ => prose!(" on {}", listing(culprits.iter().map(|culprit| &culprit.id))),
    };
    let has_moved_on = application.has_moved_on() && !attempt["syncResult"].is_null();
    let severity = if has_moved_on || !synced.is_in_force() { Severity::Warning } else { Severity::Error };
    let mut finding = Finding::new(severity, prose!("The last sync of {} failed{}", id, on))
        .about(id)
        .involving(culprits.iter().map(|culprit| &culprit.id).filter(|_| application.is_local))
        .since(attempt["finishedAt"].time().or(attempt["startedAt"].time()));
    let place = application.place_of("status.operationState");
    for culprit in &culprits {
        finding = finding.cite(place.clone(), prose!("{}: {}", culprit.id, excerpt(culprit.message)));
    }
    if culprits.is_empty() {
        finding = finding.cite(place, excerpt(attempt["message"].str()));
    }
    let is_unready = |culprit: &&Culprit| culprit.id.kind.is_workload() && !culprit.was_refused;
    if let Some(workload) = culprits.iter().find(is_unready).filter(|_| application.is_local) {
        finding.cause = Some(("workload-unhealthy", workload.id.clone()));
    }
    if !synced.is_in_force() {
        return finding.detail(synced.helm_wrote_last());
    }
    if has_moved_on {
        let title = prose!("Sync the source as it is now{}", in_brackets(repairs::revision_to_sync(application)));
        return synced.offer_sync(finding.detail("Its source has changed since, which may have fixed this."), title);
    }
    if application.is_automated() && !application.is_syncing() {
        finding = finding.detail("Argo CD does not try this revision again by itself.");
    }
    if culprits.iter().any(|culprit| synced.is_immutable(culprit)) {
        return match replacements(synced) {
            Ok(remedy) => finding.remedy(remedy),
            Err(advice) => finding.advise(advice),
        };
    }
    let finding = finding
        .advise("Fix the cause first. If that takes a new commit, sync that one; this revision would fail again.");
    let title = prose!("Once the cause is fixed in the cluster, sync {} again", repairs::revision_to_sync(application));
    synced.offer_sync(finding, title)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::argo_scene::{DB, failing_on, synced};
    use crate::rules::{hook_failed, immutable_field};

    const FIXED: &str = "'StatefulSet.apps \"db\" is invalid: spec: Forbidden: updates to statefulset spec for fields other than replicas are forbidden'";

    fn refused(group: &str, kind: &str, message: &str) -> String {
        format!(
            "{{group: '{group}', kind: {kind}, namespace: store, name: db, status: SyncFailed, message: {message}}}"
        )
    }

    #[test]
    fn an_immutable_field_is_got_past_and_the_same_commit_synced_without_pruning() {
        let scene = failing_on(&[&refused("apps", "StatefulSet", FIXED)]).object(DB);
        let commands = scene.the_finding(&ENTRY).best_commands();
        let (deletion, request) =
            (commands.find("/statefulsets/db Orphan").unwrap(), commands.find(r#""sync":{"revision":"abc"}"#).unwrap());
        assert!(deletion < request && !commands.contains("expect metadata.generation"), "{commands}");
        assert_eq!(scene.the_finding(&immutable_field::ENTRY).remedy_ids(), ["delete-keeping-pods"]);
    }

    #[test]
    fn nothing_is_deleted_that_the_sync_might_not_bring_back() {
        let (db, other) = (refused("apps", "StatefulSet", FIXED), refused("", "Service", "denied"));
        let remote = failing_on(&[&db]).with("spec.destination.server", "'https://far.example.com'");
        let running = failing_on(&[&db]).with("operation", "{sync: {}}");
        for scene in [failing_on(&[&db, &other]), remote, running] {
            assert!(scene.object(DB).the_finding(&ENTRY).remedies.is_empty());
        }
        let newer = failing_on(&[&db]).with("status.sync.revision", "def").object(DB);
        assert_eq!(newer.the_finding(&ENTRY).remedy_ids(), ["argo-sync"]);
        let claim = refused(
            "",
            "PersistentVolumeClaim",
            "'PersistentVolumeClaim \"db\" is invalid: spec is immutable after creation'",
        );
        let scene = failing_on(&[&claim]).object("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: db}}");
        assert!(scene.the_finding(&ENTRY).remedies.is_empty());
    }

    #[test]
    fn a_hook_that_is_gone_is_still_named() {
        let scene = failing_on(&[
            "{group: batch, kind: Job, namespace: store, name: migrate, hookType: PreSync, hookPhase: Failed}",
        ]);
        assert_eq!(scene.the_finding(&hook_failed::ENTRY).summary, "The PreSync hook Job/migrate failed");
        assert_eq!(scene.the_finding(&ENTRY).remedy_ids(), ["argo-sync"]);
    }

    #[test]
    fn a_workload_that_never_got_ready_is_the_cause_though_all_is_applied() {
        let unready = failing_on(&[
            "{group: apps, kind: StatefulSet, namespace: store, name: db, status: Synced, hookPhase: Failed}",
        ])
        .with("status.sync.status", "Synced");
        unready.assert_silent(&ENTRY);
        assert_eq!(
            unready.with("status.health.status", "Degraded").the_finding(&ENTRY).cause.unwrap().0,
            "workload-unhealthy"
        );
    }

    #[test]
    fn a_failed_rendering_counts_though_the_last_sync_succeeded() {
        let condition = "[{type: ComparisonError, message: 'failed to generate manifest: exit status 1: Error: level is required'}]";
        let finding = synced().with("status.conditions", condition).the_finding(&ENTRY);
        assert_eq!(finding.summary, "Argo CD cannot render the chart of Application/shop: level is required");
    }

    #[test]
    fn a_failure_that_a_revert_overcame_is_history() {
        failing_on(&[&refused("apps", "StatefulSet", FIXED)])
            .with("status.sync", "{status: Synced, revision: def}")
            .assert_silent(&ENTRY);
    }
}
