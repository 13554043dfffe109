use super::support::advice::RETRY;
use super::support::deletion::cost_of_deleting;

use super::support::{unrecorded_hooks, why};
use super::{Case, Check, Finding, Rule, Severity};
use crate::dump::Lookup;
use crate::kube::health::condition_is;
use crate::release::Live;
use crate::release::failure::Cause;
use crate::release::predict::{Method, leftover_blocks};
use crate::release::{Format, Hook, Revision, Status};
use crate::repair::objects::Dependents;
use crate::repair::{Remedy, Risk, catalogue, objects};
use crate::value::prose::{called, in_brackets, listing, ours, prose};

pub const ENTRY: Rule = Rule {
    id: "hook-failed",
    fires_when: "A hook failed or hangs, or its leftover blocks the next run.",
    explanation: "Helm waits for a hook's Job or Pod, and fails the operation if that fails. The object stays behind. \
        Unless the hook's delete policy has before-hook-creation, which is Helm 3's default only when no \
        policy is stated, the next run fails because it already exists.",
    what_to_do: "Read the hook's log and fix what it reports. Delete a leftover that blocks, and add \
        before-hook-creation to the hook's delete policy.",
    errors: &["hooks failed", "failed pre-install", "failed post-install", "warning: Hook ", "BackoffLimitExceeded"],
    caused_by: &[],
    remedies: &[&catalogue::CLEAR_HOOK],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let last = case.release.newest_visible().filter(|_| case.view.base().is_some());
    let Some((last, Ok(hooks))) = last.map(|last| (last, case.view.hooks(last))) else {
        return unrecorded_hooks::with_jobs(case, leftovers_by_error(case));
    };
    let mut findings: Vec<_> = hooks.iter().filter_map(|hook| of_hook(case, last, hook)).collect();
    if findings.is_empty() {
        findings = leftovers_by_error(case);
    }
    findings
}

fn of_hook(case: &Case, last: &Revision, hook: &Hook) -> Option<Finding> {
    let is_unfinished = case.attempt().is_some() || last.status == Status::Uninstalling;
    let (id, _) = case.view.hook_object(hook).ok()?;
    let on_upgrade = hook.runs_at("pre-upgrade") || hook.runs_at("post-upgrade");
    let blocks = on_upgrade && leftover_blocks(case.view, Method::of(case.view, Some(last)), hook);
    if !blocks && !is_unfinished {
        return None;
    }
    let live = match case.view.live(&id) {
        Lookup::Found(live) => Some(live),
        // The record alone tells how it ended.
        Lookup::Absent(_) | Lookup::Unread(_) => None,
    };
    let job_failed = live.as_ref().is_some_and(|live| {
        condition_is(&live.body, "Failed", "True").is_some() || live.body.dig("status.phase").str() == "Failed"
    });
    let job_done = live.as_ref().is_some_and(|live| {
        condition_is(&live.body, "Complete", "True").is_some() || live.body.dig("status.phase").str() == "Succeeded"
    });
    // A rollback copies its target's hooks with their old results, and Helm 2 records none.
    let in_this_run = is_unfinished && !hook.runs_at("test") && (hook.started >= last.updated || hook.phase.is_empty());
    let failed = in_this_run
        && (hook.phase == "Failed"
            || (job_failed && (hook.phase == "Running" || case.release.storage.format == Format::Helm2)));
    let hangs = in_this_run && hook.phase == "Running" && !job_done && !failed;
    let events = listing(hook.events.iter().map(called));
    let summary = match (failed, hangs, blocks) {
        (true, _, true) => prose!("The {} hook {} failed, and its leftover blocks the next upgrade", events, id),
        (true, ..) => prose!("The {} hook {} failed", events, id),
        (_, true, _) => prose!("The {} hook {} had not finished when Helm last wrote the record", events, id),
        (.., true) => prose!("The {} hook {} is left from an earlier run, and blocks the next upgrade", events, id),
        _ => return None,
    };
    let mut finding = Finding::new(if blocks { Severity::Error } else { Severity::Warning }, summary)
        .about(&id)
        .since(hook.started)
        .cite(
            last.place.clone(),
            prose!("revision {} has the hook {}{}", last.number, called(&hook.path), in_brackets(called(&hook.phase))),
        );
    if blocks {
        finding = finding.advise("Add before-hook-creation to its helm.sh/hook-delete-policy, or this will recur.");
    }
    let Some(live) = live else { return Some(finding) };
    if hangs {
        finding = finding.advise(prose!(
            "{} goes on without Helm. Before you upgrade again, let it finish, or find out why it hangs and then delete it.",
            id
        ));
    }
    let why = why::trace(case.dump, &live);
    let has_log = why.has_log();
    finding = why.add_to(finding).cite(live.object.place(), prose!("{} is still there", id));
    if id.kind.is_one_of(&["Job", "Pod"]) && (failed || hangs) && !has_log {
        finding = finding.ask(why::ask_for_log(&id, "", false));
    }
    Some(finding.remedy(blocks.then(|| clearing(case, &live))))
}

pub(super) fn clearing(case: &Case, live: &Live) -> Remedy {
    let (object, id) = (&live.object, &live.object.id);
    let has_ended = ["Failed", "Complete"].iter().any(|name| condition_is(&live.body, name, "True").is_some());
    let (risk, dependents, effect) = match cost_of_deleting(object) {
        _ if id.kind.holds_data() => (Risk::Destructive, Dependents::Delete, ours(", with its data")),
        _ if id.kind.is("Job") && has_ended => {
            (Risk::Safe, Dependents::Keep, ours("; its pods stay, so that their logs can be read"))
        }
        _ if id.kind.is_one_of(&["Job", "Pod"]) => {
            (Risk::Disruptive, Dependents::Delete, ours(", which stops it and loses its log"))
        }
        // A hook's ConfigMap carries a script, but its Secret may be the only copy of a password drawn at random.
        (Risk::Destructive, loss) if !id.kind.is("ConfigMap") => {
            (Risk::Destructive, Dependents::Delete, prose!("; {}", ours(loss)))
        }
        _ => (Risk::Disruptive, Dependents::Delete, ours("; the next upgrade creates it again")),
    };
    let step = objects::delete(case.view.cluster, object, dependents);
    Remedy::new(&catalogue::CLEAR_HOOK, risk, prose!("Delete the leftover {}{}", id, effect), vec![step]).then(RETRY)
}

/// Where the hooks are not in the dump, or the failing one belongs to a chart that left no revision.
fn leftovers_by_error(case: &Case) -> Vec<Finding> {
    let Some((event, error)) = case
        .causes()
        .find_map(|(cause, error)| if let Cause::Hook { event } = cause { Some((event, error)) } else { None })
    else {
        return Vec::new();
    };
    let leftover =
        error.causes.iter().find_map(|cause| if let Cause::Exists(named) = cause { case.resolve(named) } else { None });
    let finding = match leftover.as_ref().map(|id| (id, case.view.live(id))) {
        Some((id, Lookup::Found(live))) => {
            let is_hook = !live.object.mark("helm.sh/hook").is_empty();
            Finding::new(
                Severity::Error,
                prose!("The {} hook cannot run, because {} already exists", called(event), id),
            )
            .about(id)
            .remedy(is_hook.then(|| clearing(case, &live)))
        }
        Some((_, Lookup::Absent(_))) => return Vec::new(),
        _ => Finding::new(Severity::Warning, prose!("A {} hook failed", called(event))).involving(&leftover),
    };
    vec![case.cite_error(finding, error)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    const JOB: &str = "{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, status: {conditions: [{type: Failed, status: 'True'}]}}";

    fn scene(status: &str, policy: &str) -> Scene {
        let run = "{phase: Failed, started_at: '2026-01-01T00:00:01Z'}";
        let hooks = format!(
            "[{{name: migrate, manifest: \"{JOB}\", events: [pre-upgrade], delete_policies: [{policy}], last_run: {run}}}]"
        );
        Scene::history(&["superseded", status]).payload("hooks", &hooks).object(JOB)
    }

    #[test]
    fn only_a_leftover_that_blocks_is_deleted() {
        assert_eq!(scene("failed", "hook-succeeded").the_finding(&ENTRY).remedy_ids(), ["clear-hook"]);
        assert!(scene("failed", "").the_finding(&ENTRY).remedies.is_empty());
    }

    #[test]
    fn deleting_a_leftover_that_may_hold_data_is_destructive() {
        let risk = |api: &str, kind: &str| {
            let object = format!("{{apiVersion: {api}, kind: {kind}, metadata: {{name: db}}}}");
            let hooks =
                format!("[{{name: db, manifest: '{object}', events: [pre-upgrade], delete_policies: [hook-failed]}}]");
            Scene::history(&["deployed"]).payload("hooks", &hooks).object(&object).the_finding(&ENTRY).remedies[0].risk
        };
        assert_eq!(risk("postgresql.cnpg.io/v1", "Cluster"), Risk::Destructive);
        assert_eq!(risk("v1", "Secret"), Risk::Destructive);
        assert_eq!(risk("v1", "ServiceAccount"), Risk::Disruptive);
    }

    #[test]
    fn a_leftover_that_helm_replaces_is_no_fault() {
        scene("deployed", "before-hook-creation").assert_silent(&ENTRY);
    }
}
