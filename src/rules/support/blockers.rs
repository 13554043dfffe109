//! The rule and the remedy for each thing that can block a predicted operation.

use super::case::Case;
use super::finding::Finding;
use crate::dump::Lookup;
use crate::release::predict::Blocker;
use crate::release::webhooks;
use crate::release::{Refusal, Status};
use crate::rules::*;
use crate::value::prose::ToProse;

pub fn for_blocker(case: &Case, blocker: &Blocker) -> Finding {
    let advice = |text: &'static str| Some(Finding::default().advise(text));
    let of_history = |rule: &'static Rule| (rule.id, first_finding(rule, case, |_| true));
    let live = match blocker.objects().last().map(|id| case.view.live(id)) {
        Some(Lookup::Found(live)) => Some(live),
        _ => None,
    };
    let (rule, finding) = match blocker {
        Blocker::History(Refusal::Busy) => of_history(&operation_pending::ENTRY),
        Blocker::History(Refusal::NumberTaken) => of_history(&unreadable_record::ENTRY),
        Blocker::History(_)
            if case.release.newest_visible().is_some_and(|last| last.status == Status::Uninstalling) =>
        {
            of_history(&stuck_uninstalling::ENTRY)
        }
        Blocker::History(_) => of_history(&no_deployed_release::ENTRY),
        Blocker::NameInUse => (
            name_in_use::ENTRY.id,
            advice("Run helm upgrade without --install. Helm sorts records by name there, so v9 comes after v10."),
        ),
        Blocker::KubeVersion { revision, server } => {
            let stored = case.release.revision(*revision);
            let finding = stored.map(|stored| for_unsupported_server(case, stored, server.to_prose()));
            (kube_version_unsupported::ENTRY.id, finding)
        }
        Blocker::NoSuchRevision(_) => {
            (no_such_revision::ENTRY.id, Some(no_such_revision::advice(case, Finding::default())))
        }
        Blocker::UnservedApi { revision, .. } if *revision == case.view.base().map(|base| base.number) => {
            of_history(&removed_api::ENTRY)
        }
        Blocker::UnservedApi { revision: None, .. } => (
            removed_api::ENTRY.id,
            advice(
                "A chart may choose its APIs by what the server has, which helm template does not know. Render it again with --kube-version and --api-versions, or with --validate. If it still has this API, install the API's CRD or take a newer chart.",
            ),
        ),
        Blocker::UnservedApi { .. } => {
            (removed_api::ENTRY.id, advice("Upgrade to a chart that uses the served APIs instead."))
        }
        Blocker::NotOwned(id) => (ownership_conflict::ENTRY.id, ownership_conflict::of_object(case, id, true)),
        Blocker::NotInBase(_) => (
            ownership_conflict::ENTRY.id,
            advice("An upgrade with Helm 3.2 or later can adopt it; this operation cannot."),
        ),
        Blocker::HookLeftover(_) => {
            (hook_failed::ENTRY.id, live.map(|live| Finding::default().remedy(hook_failed::clearing(case, &live))))
        }
        Blocker::Conflict { conflicts, .. } => {
            (apply_conflict::ENTRY.id, live.map(|live| apply_conflict::of_conflicts(case, &live, conflicts, false)))
        }
        Blocker::Immutable { object, fields } => {
            let deletion = live.and_then(|live| immutable_field::deletion(case, &live.object, fields));
            (immutable_field::ENTRY.id, Some(immutable_field::advice(Finding::default().remedy(deletion), object)))
        }
        Blocker::Invalid { object, fault, blame } => {
            // Server-side apply refuses what an old CRD used to drop in silence. The CRD is then at fault, not the chart.
            let is_pruned = case.view.pruned().iter().any(|(live, paths)| {
                live.object.id == *object
                    && fault.parties.iter().all(|party| paths.iter().any(|path| path.overlaps(party)))
            });
            let stale = is_pruned.then(|| first_finding(&stale_crd::ENTRY, case, |one| one.objects.contains(object)));
            let explained = || invalid_object::explained(case, Finding::default(), object, fault, blame);
            (invalid_object::ENTRY.id, Some(stale.flatten().unwrap_or_else(explained)))
        }
        Blocker::NodePortTaken { holder, .. } => {
            (node_port_taken::ENTRY.id, Some(node_port_taken::advice(case, Finding::default(), holder)))
        }
        Blocker::NamespaceTerminating { .. } => {
            (stuck_terminating::ENTRY.id, advice("Wait until the namespace has gone; analyze says what holds it up."))
        }
        Blocker::RecordTooLarge(_) => (
            record_size::ENTRY.id,
            advice("Move large files out of the chart, or split it. Helm stops before it changes anything."),
        ),
        Blocker::Webhook { object, configuration, .. } if configuration.kind.group != webhooks::GROUP => {
            (webhook_unavailable::ENTRY.id, webhook_unavailable::of_conversion(case, &object.kind))
        }
        Blocker::Webhook { name, configuration, .. } => {
            let webhook = webhooks::all(case.dump)
                .into_iter()
                .find(|webhook| webhook.name() == name && webhook.configuration.id == *configuration);
            (webhook_unavailable::ENTRY.id, webhook.map(|webhook| webhook_unavailable::of_webhook(case, &webhook)))
        }
    };
    let mut finding = finding.unwrap_or_default();
    if finding.release.is_none() {
        finding = case.bind(finding);
    }

    (finding.rule, finding.objects) = (rule, blocker.objects());
    finding.summary = blocker.to_prose().capitalised();
    finding
}
