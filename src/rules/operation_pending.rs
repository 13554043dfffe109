use super::support::advice::{RETRY, against_uninstalling, with_rollback};

use super::{Case, Check, Finding, Rule, Severity};
use crate::release::View;
use crate::release::failure::Cause;
use crate::release::{Format, Payload, Revision, Status};
use crate::repair::{Remedy, Risk, catalogue, records};
use crate::value::prose::{called, in_brackets, ours, prose};

pub const ENTRY: Rule = Rule {
    id: "operation-pending",
    fires_when: "The newest revision is pending.",
    explanation: "Helm writes a pending record before it starts and replaces it when it ends. If it is killed in \
        between, or a rollback's hook fails, the record stays. From 2.16.10 and 3.4.0 that record locks the \
        release, with no timeout. Helm reads the status from the record's payload, so patching its label \
        does not unlock it.",
    what_to_do: "Make sure that no Helm is still running, then mark the revision failed in payload and label together, \
        which restarts nothing. The next upgrade starts from the last deployed revision, so an object that only \
        the pending one created stays behind if the chart omits it. For Helm 2, roll back.",
    errors: &["another operation (install/upgrade/rollback) is in progress"],
    caused_by: &[],
    remedies: &[&catalogue::UNLOCK, &catalogue::ROLLBACK],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let (view, last) = (case.view, case.release.newest_visible());
    let pending = last.filter(|last| last.status.is_pending());
    // Without the payload, Helm's own refusal outweighs a label or an older listing.
    let refused = case.reported(&Cause::Busy).filter(|_| last.is_none_or(|last| last.payload != Payload::Intact));
    let mut finding = match (pending, refused) {
        (Some(last), _) => seen(case, last),
        (None, Some(error)) => {
            let summary = "Helm's error shows that the newest revision is pending, which locks the release";
            case.cite_error(Finding::new(Severity::Error, summary), error).inferred_if(true)
        }
        (None, None) => return Vec::new(),
    };
    let known = pending.or(last.filter(|last| last.record.is_some()));
    if case.release.storage.format == Format::Helm3 {
        finding = finding.remedy(unlock(view, known));
    }
    // Helm 2 can leave a first install only by rolling back onto it.
    let onto_itself = pending.filter(|_| case.release.storage.format == Format::Helm2 && view.whole_history().is_ok());
    let target = pending.and(case.release.last_that_worked()).or(onto_itself);
    if let Some(target) = target {
        finding = with_rollback(view, finding, target.number);
    }
    let finding =
        finding.do_not("Do not set the record's status label to deployed: Helm reads the payload, and stays locked.");
    vec![against_uninstalling(case, finding)]
}

fn seen(case: &Case, last: &Revision) -> Finding {
    let locks = case.view.client.upgrade_base(case.release).is_err();
    let effect = if locks { "and Helm refuses every upgrade" } else { "which this Helm ignores but later ones refuse" };
    let summary = prose!(
        "Revision {}{} is stuck in {}, {}",
        last.number,
        in_brackets(called(&last.chart)),
        last.status,
        ours(effect)
    );
    let finding = Finding::new(if locks { Severity::Error } else { Severity::Warning }, summary)
        .since(last.since())
        .detail("Either Helm was still running when the dump was made, or it was killed before it could record the outcome.")
        .details(case.state_of_play());
    case.with_next_move(case.cite_status(finding, last))
}

pub(super) fn unlock(view: &View, revision: Option<&Revision>) -> Remedy {
    // The oldest Helm 3 versions, and some drivers, cannot upgrade from a failed revision alone.
    let others_deployed =
        view.release.visible().any(|other| other.label() == Status::Deployed && !other.status.is_pending());
    let needs_deployed = view.client.needs_deployed() || !view.policy.upgrades_failed;
    let to = if needs_deployed && !others_deployed && view.whole_history().is_ok() {
        Status::Deployed
    } else {
        Status::Failed
    };
    let step = records::set_status(view, revision, &Status::PENDING, to);
    Remedy::new(
        &catalogue::UNLOCK,
        Risk::Safe,
        prose!("Mark the pending revision {}, which unlocks the release", to),
        vec![step],
    )
    .then(RETRY)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::{OWNED, SETTINGS, Scene};

    #[test]
    fn a_pending_newest_revision_is_unlocked_in_its_payload() {
        let finding = Scene::history(&["deployed", "pending-upgrade"]).the_finding(&ENTRY);
        assert_eq!((finding.severity, finding.remedy_ids()), (Severity::Error, vec!["unlock", "rollback"]));
        assert!(finding.best_commands().contains("object store secret/sh.helm.release.v1.shop.v2"));
    }

    #[test]
    fn the_error_alone_gives_a_remedy_that_finds_the_record() {
        let scene = Scene::default().object(SETTINGS).with("metadata", OWNED);
        let finding = scene.error("another operation (install/upgrade/rollback) is in progress").the_finding(&ENTRY);
        assert!(finding.inferred && finding.best_commands().contains("object store \"$record\""));
    }

    #[test]
    fn a_pending_revision_below_the_newest_is_history() {
        Scene::history(&["superseded", "pending-upgrade", "deployed"]).assert_silent(&ENTRY);
    }
}
