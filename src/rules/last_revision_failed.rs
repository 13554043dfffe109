use super::support::advice::{against_uninstalling, with_predicted_rollback, with_rollback};

use super::{Case, Check, Finding, Rule, Severity};
use crate::kube::Kind;
use crate::release::failure::Cause;
use crate::release::predict::{Operation, Outcome, predict};
use crate::release::{Revision, Status};
use crate::repair::catalogue;
use crate::value::prose::{called, excerpt, in_brackets, prose, short_excerpt};

pub const ENTRY: Rule = Rule {
    id: "last-revision-failed",
    fires_when: "The newest revision failed.",
    explanation: "Helm undoes nothing when an operation fails, so the live objects may mix two revisions. A timeout \
        names no object; the finding that this one is linked to does. On a current Helm a failed revision \
        does not block the next upgrade.",
    what_to_do: "Fix the cause and upgrade again. A rollback is offered only where it would pass and change something, and \
        goes to the last revision that worked, which \"superseded\" alone does not prove.",
    errors: &[],
    caused_by: &[
        "immutable-field",
        "apply-conflict",
        "webhook-unavailable",
        "ownership-conflict",
        "invalid-object",
        "node-port-taken",
        "access-denied",
        "admission-denied",
        "hook-failed",
        "removed-api",
        "api-unavailable",
        "workload-unhealthy",
        "load-balancer-pending",
    ],
    remedies: &[&catalogue::ROLLBACK],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let Some(last) = case.release.newest_visible().filter(|last| last.status == Status::Failed) else {
        return Vec::new();
    };
    let timed_out = case.reported(&Cause::Timeout).is_some();
    // Other programs than Helm word a failure in their own way.
    let described = Some(&*last.description).filter(|text| ["fail", "rror"].iter().any(|word| text.contains(word)));
    let error = last.failure().or(described);
    // An error that no other rule explains is the best summary there is.
    let how = match error.filter(|_| case.causes().next().is_none()) {
        Some(error) => prose!(": {}", short_excerpt(error, 240)),
        None => if timed_out { ": Helm gave up waiting" } else { "" }.into(),
    };
    let can_upgrade = case.view.client.upgrade_base(case.release).is_ok();
    let mut finding = Finding::new(
        Severity::Warning,
        prose!("Revision {}{} failed{}", last.number, in_brackets(called(&last.chart)), how),
    )
    .since(last.since())
    .details(case.state_of_play());
    if can_upgrade {
        let client = case.view.client;
        finding.advice.extend(case.undone_edits());
        finding = finding
            .advise(prose!("Once the cause is fixed, upgrade again: a failed revision does not block {}.", client));
    }
    finding = match case.release.last_that_worked() {
        // A driver may itself need a deployed revision.
        Some(good) if can_upgrade && case.driven.is_none() => with_useful_rollback(case, finding, last, good),
        Some(good) => with_rollback(case.view, finding, good.number),
        None if can_upgrade => against_uninstalling(case, finding),
        None => finding,
    };
    finding = case.with_next_move(case.cite_status(finding, last));
    if let Some(error) = error {
        finding = finding.cite(last.place.clone(), excerpt(error));
    }
    finding.cause = case.causes().find_map(|(cause, _)| match cause {
        Cause::NamespaceTerminating(name) => Some(("stuck-terminating", Kind::new("", "Namespace").named("", name))),
        _ => None,
    });
    vec![finding]
}

/// Where the failure blocks nothing, a rollback is worth its risk only if it changes an object.
fn with_useful_rollback(case: &Case, finding: Finding, failed: &Revision, good: &Revision) -> Finding {
    let prediction = predict(case.view, Operation::Rollback(good.number));
    let has_just_failed = failed.description.starts_with("Rollback")
        && matches!([failed, good].map(|revision| case.view.manifest_text(revision)), [Ok(one), Ok(other)] if one == other);
    match prediction.outcome() {
        Outcome::Succeeds(_) if prediction.effects.is_empty() => {
            finding.detail(prose!("A rollback to revision {} would change no object.", good.number))
        }
        Outcome::Succeeds(_) | Outcome::Unknown(_)
            if has_just_failed && case.causes().all(|(cause, _)| !is_predictable(cause)) =>
        {
            finding.do_not(prose!(
                "Do not roll back to revision {} again before the cause is fixed: that is what just failed.",
                good.number
            ))
        }
        _ => with_predicted_rollback(case.view, finding, good.number, &prediction),
    }
}

/// Whether the prediction would know if this cause were still there.
fn is_predictable(cause: &Cause) -> bool {
    matches!(
        cause,
        Cause::Immutable(_)
            | Cause::Conflict { .. }
            | Cause::Exists(_)
            | Cause::Webhook { .. }
            | Cause::UnknownApi { .. }
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::Risk;
    use crate::rules::support::scene::{OWNED, SETTINGS, Scene};

    const CLAIM: &str = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}";

    #[test]
    fn the_rollback_skips_a_superseded_failure_and_names_the_data_that_it_loses() {
        let scene = Scene::history(&["superseded"]).failed_with("", "boom").payload("info.status", "superseded");
        let finding = scene.failed_with(CLAIM, "boom").object(CLAIM).the_finding(&ENTRY);
        let rollback = &finding.remedies[0];
        assert!(
            rollback.title.starts_with("Roll back to revision 1,")
                && rollback.title.contains("the data of PersistentVolumeClaim/data")
        );
        assert_eq!(rollback.risk, Risk::Destructive);
    }

    #[test]
    fn no_rollback_is_offered_that_would_change_nothing_or_has_just_failed() {
        let edited = SETTINGS.replace("info", "debug");
        let deployed = Scene::default().revision("deployed", SETTINGS);
        let untouched = deployed.clone().failed_with(&edited, "boom").object(SETTINGS).with("metadata", OWNED);
        assert!(untouched.the_finding(&ENTRY).remedies.is_empty());
        let again =
            deployed.revision("failed", SETTINGS).payload("info.description", "'Rollback \"shop\" failed: boom'");
        assert!(again.object(&edited).the_finding(&ENTRY).do_not[0].ends_with("what just failed."));
    }

    #[test]
    fn the_headline_keeps_a_reason_in_another_programs_words() {
        let scene = Scene::history(&["deployed", "failed"]).payload("info.description", "'error: the vault is sealed'");
        assert!(scene.the_finding(&ENTRY).summary.ends_with("failed: error: the vault is sealed"));
    }

    #[test]
    fn a_failure_that_was_rolled_back_is_history() {
        Scene::history(&["superseded", "failed", "deployed"]).assert_silent(&ENTRY);
    }
}
