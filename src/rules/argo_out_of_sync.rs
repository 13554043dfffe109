use std::collections::BTreeSet;

use super::support::argo::Synced;
use super::{Case, Check, Finding, Rule, Severity};
use crate::drivers::argo_cd::repairs;
use crate::kube::ObjectId;
use crate::kube::managed::Actor;
use crate::repair::catalogue;
use crate::value::prose::{Prose, called, excerpt, in_brackets, listing, prose};

pub const ENTRY: Rule = Rule {
    id: "argo-out-of-sync",
    fires_when: "An Argo CD Application is out of sync.",
    explanation: "Its objects differ from its source: someone edited or deleted one, a commit has not been synced, an \
        object waits to be pruned, or Helm has written since. If self-heal syncs again and again to no effect, the server \
        or a controller changes what Argo CD applies.",
    what_to_do: "Sync, which undoes the edits. To keep an edit, pause automatic sync until it is in the source. For an object \
        that never compares equal, state in the chart what the server fills in, or add the field to ignoreDifferences.",
    errors: &[],
    caused_by: &["argo-sync-failed", "missing-object", "drift"],
    remedies: &[&catalogue::ARGO_SYNC, &catalogue::ARGO_PAUSE],
    check: Check::Objects(check),
};

/// With this many attempts in a row, self-heal is not going to succeed.
const FUTILE_ATTEMPTS: i64 = 2;

fn check(case: &Case) -> Vec<Finding> {
    let synced = Synced::of(case).filter(|synced| synced.application.sync_status() == "OutOfSync");
    synced.iter().map(of_application).collect()
}

fn of_application(synced: &Synced) -> Finding {
    let application = synced.application;
    let (id, attempt) = (&application.object.id, application.attempt());
    let (pruned, differing): (Vec<_>, Vec<_>) = application
        .resources
        .iter()
        .filter(|resource| resource.is_out_of_sync)
        .partition(|resource| resource.awaits_pruning);
    let [pruned, differing] =
        [pruned, differing].map(|some| some.into_iter().map(|resource| &resource.id).collect::<Vec<_>>());
    let all = [&differing[..], &pruned].concat();
    let within = (!all.is_empty()).then(|| prose!(" in {}", listing(&all)));
    let mut finding = Finding::new(Severity::Warning, prose!("{} is out of sync{}", id, within))
        .about(id)
        .involving(all.iter().copied().filter(|_| application.is_local))
        .cite(application.place_of("status.sync.status"), "status.sync.status is OutOfSync");
    if !synced.is_in_force() {
        let finding = finding
            .detail(synced.helm_wrote_last())
            .do_not(prose!("Do not sync {} until its source says what Helm deployed: a sync would undo that.", id))
            .advise("Decide which of the two is to deploy the release, and retire the other.");
        return synced.warn_of_deletion(offer_pause(synced, finding, "so that Argo CD leaves Helm's work alone"));
    }
    if !pruned.is_empty() {
        finding = finding.advise(prose!(
            "The source no longer has {}. If that is meant, sync with pruning from Argo CD, which deletes it.",
            listing(&pruned)
        ));
    }
    if let Some(data) = pruned.iter().find(|id| id.kind.holds_data()) {
        finding = finding.do_not(prose!(
            "Do not prune {} before its data is safe; helm.sh/resource-policy does not protect it.",
            data
        ));
    }
    if application.has_failed() {
        return finding;
    }
    let conditions = application.body.dig("status.conditions").items().iter();
    let refusals = conditions.filter(|condition| condition["type"].str() == "SyncError");
    finding = synced.warn_of_deletion(finding).details(refusals.map(|condition| excerpt(condition["message"].str())));
    if application.is_syncing() {
        let message = attempt["message"].str();
        let is_awaited = |id: &&ObjectId| message.contains(&format!("{}/{}", id.kind.name, id.name));
        let awaited = application.resources.iter().map(|resource| &resource.id).find(is_awaited);
        finding.cause = awaited.filter(|_| application.is_local).map(|id| ("workload-unhealthy", id.clone()));
        return finding
            .since(attempt["startedAt"].time())
            .detail(prose!("A sync is under way{}.", in_brackets(excerpt(message))));
    }
    if differing.is_empty() {
        return finding;
    }
    let attempts = attempt.dig("operation.sync.autoHealAttemptsCount").int().unwrap_or(0);
    if application.heals_itself() && attempts >= FUTILE_ATTEMPTS && !application.has_moved_on() {
        return never_in_sync(synced, finding, &differing, attempts);
    }
    let revision = repairs::revision_to_sync(application);
    let title = if application.was_applied_in_full() {
        finding = finding
            .detail(prose!(
                "Its source{} was synced in full, so the difference arose in the cluster.",
                in_brackets(&revision)
            ))
            .details(editors(synced, &differing));
        prose!("Sync {} again, which undoes the edits, creates what is missing and may restart pods", revision)
    } else {
        finding = finding.detail(prose!(
            "Its source as it is now{} has not been synced, and the dump does not show what that changes.",
            in_brackets(&revision)
        ));
        prose!("Sync, which deploys {} and undoes any edits", revision)
    };
    if differing
        .iter()
        .any(|id| application.is_local && id.kind.is("PersistentVolumeClaim") && synced.case.dump.get(id).is_none())
    {
        finding = finding
            .advise("A sync creates a missing claim empty. Look first for a Released volume that still has the data.");
    }
    offer_pause(synced, synced.offer_sync(finding, title), "which keeps the edits until they are in the source")
}

fn never_in_sync(synced: &Synced, finding: Finding, differing: &[&ObjectId], attempts: i64) -> Finding {
    let mut finding = finding.details(editors(synced, differing)).detail(prose!(
        "Self-heal has synced it {} times in a row, and each sync succeeded, so another will not help. The server, a webhook or a controller changes what Argo CD applies.",
        attempts
    ));
    let has_claim_templates = |id: &&ObjectId| {
        id.kind.is("StatefulSet")
            && synced.case.dump.get(id).is_some_and(|object| object.body().dig("spec.volumeClaimTemplates").is_list())
    };
    if synced.application.is_local
        && synced.application.has_option("ServerSideApply=true")
        && differing.iter().any(has_claim_templates)
    {
        finding = finding.detail("Under ServerSideApply=true the likely field is spec.volumeClaimTemplates, to whose items the server adds apiVersion, kind and defaults.");
    }
    let finding = finding.advise("`argocd app diff` shows the field. State it in the chart as the cluster has it, or add it to the Application's ignoreDifferences.");
    offer_pause(synced, finding, "which stops the loop but repairs nothing")
}

/// Who else has written objects that have no last applied configuration to compare with.
fn editors(synced: &Synced, differing: &[&ObjectId]) -> Option<Prose> {
    let (case, mut written) = (synced.case, Vec::new());
    let drifted: BTreeSet<_> = case.survey.iter().flat_map(|survey| survey.edits()).map(|edit| &edit.object).collect();
    let has_drift = |id: &ObjectId| drifted.contains(id);
    for object in
        differing.iter().filter(|id| synced.application.is_local && !has_drift(id)).filter_map(|id| case.dump.get(id))
    {
        let people: BTreeSet<_> =
            object.managers.iter().filter(|manager| Actor::of(manager) == Actor::Person).collect();
        if !people.is_empty() {
            written.push(prose!("{} ({})", object.id, listing(people.into_iter().map(called))));
        }
    }
    (!written.is_empty()).then(|| prose!("Written by hand: {}.", listing(written)))
}

fn offer_pause(synced: &Synced, finding: Finding, purpose: &'static str) -> Finding {
    if !synced.application.is_automated() {
        return finding;
    }
    match repairs::pausing(synced.case.view.cluster, synced.application, &synced.case.drivers.applications, purpose) {
        Ok(remedy) => finding.remedy(remedy),
        Err(advice) => finding.advise(advice),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::argo_scene::{applied, edited, out_of_sync, synced};
    use crate::rules::support::scene::{SETTINGS, Scene};
    use crate::rules::{drift, left_paused, missing_object};

    const PARENT: &str = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: root, namespace: argocd}, \
        spec: {destination: {name: in-cluster}, syncPolicy: {automated: {selfHeal: true}}}, \
        status: {sourceType: Directory, resources: [{group: argoproj.io, kind: Application, namespace: argocd, name: shop}]}}";

    fn paused(scene: Scene) -> Vec<String> {
        let remedies = scene.the_finding(&ENTRY).remedies;
        let pauses = remedies.iter().filter(|remedy| remedy.kind.id == "argo-pause");
        pauses.flat_map(|remedy| remedy.actions()).map(|action| action.object().name.to_string()).collect()
    }

    #[test]
    fn an_edit_is_drift_from_the_last_applied_configuration_and_a_sync_undoes_it() {
        let scene = edited(out_of_sync());
        assert_eq!(scene.the_finding(&ENTRY).remedy_ids(), ["argo-sync", "argo-pause"]);
        assert_eq!(scene.the_finding(&drift::ENTRY).paths[0].to_string(), "data.level");
    }

    #[test]
    fn what_argo_cd_is_told_to_ignore_or_finds_in_sync_is_no_drift() {
        for how in
            ["jsonPointers: [/data/level]", "jqPathExpressions: [.data.level]", "managedFieldsManagers: [kubectl-edit]"]
        {
            let ignoring = |kind: &str| {
                edited(out_of_sync().with("spec.ignoreDifferences", &format!("[{{kind: {kind}, {how}}}]")))
            };
            ignoring("ConfigMap").assert_silent(&drift::ENTRY);
            ignoring("Secret").the_finding(&drift::ENTRY);
        }
        edited(synced()).assert_silent(&drift::ENTRY);
        applied(synced()).assert_silent(&ENTRY);
    }

    #[test]
    fn an_absent_object_is_missing_only_if_it_was_once_applied_here() {
        let without = |scene: Scene| scene.neighbour().object(SETTINGS).with("metadata.namespace", "other");
        without(out_of_sync()).the_finding(&missing_object::ENTRY);
        without(out_of_sync().with("status.sync.revision", "def")).assert_silent(&missing_object::ENTRY);
        without(out_of_sync().with("spec.destination.server", "'https://far.example.com'"))
            .assert_silent(&missing_object::ENTRY);
    }

    #[test]
    fn a_loop_of_self_heal_gets_no_further_sync() {
        let scene = out_of_sync()
            .with("spec.syncPolicy.automated.selfHeal", "true")
            .with("status.operationState.operation.sync.autoHealAttemptsCount", "3");
        assert_eq!(scene.the_finding(&ENTRY).remedy_ids(), ["argo-pause"]);
    }

    #[test]
    fn the_parent_is_paused_first_and_a_pause_that_would_not_hold_is_not_offered() {
        assert_eq!(paused(out_of_sync().object(PARENT)), ["root", "shop"]);
        assert_eq!(
            paused(out_of_sync().with("metadata.ownerReferences", "[{kind: ApplicationSet, uid: set}]")),
            [""; 0]
        );
        let tracked = "{argocd.argoproj.io/tracking-id: 'root:argoproj.io/Application:argocd/shop'}";
        assert_eq!(paused(out_of_sync().with("metadata.annotations", tracked)), [""; 0]);
    }

    #[test]
    fn a_plans_pause_is_reported_while_it_holds() {
        let marked = synced().with("metadata.annotations", r#"{helm-forensics/paused-from: '{"prune":true}'}"#);
        marked.assert_silent(&left_paused::ENTRY);
        assert_eq!(
            marked.with("spec.syncPolicy.automated", "null").the_finding(&left_paused::ENTRY).remedy_ids(),
            ["argo-resume"]
        );
    }
}
