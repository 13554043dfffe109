use super::support::advice::{RETRY, what_goes};
use super::{Case, Check, Finding, Rule, Severity};
use crate::release::predict::Blocker;
use crate::release::{Format, Status};
use crate::repair::{Remedy, Risk, catalogue, helm, records};
use crate::value::prose::{listing, ours, prose};

pub const ENTRY: Rule = Rule {
    id: "stuck-uninstalling",
    fires_when: "The newest revision is uninstalling.",
    explanation: "An uninstall was killed, or a pre-delete hook failed or a removed API stopped it. Upgrades then fail \
        with \"has no deployed releases\", although the objects may all still run.",
    what_to_do: "To keep the release, mark the revision deployed again; the next upgrade recreates whatever was \
        deleted. To be rid of it, finish the uninstall without its hooks.",
    errors: &["has no deployed releases", "failed to delete release"],
    caused_by: &["removed-api"],
    remedies: &[&catalogue::KEEP_RELEASE, &catalogue::FINISH_UNINSTALL],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let Some(last) = case.release.newest_visible().filter(|last| last.status == Status::Uninstalling) else {
        return Vec::new();
    };
    let view = case.view;
    let state = case.survey.as_ref().filter(|survey| survey.compared > 0).map(|survey| {
        let gone: Vec<_> =
            survey.entries.iter().filter(|entry| entry.is_whole_object()).map(|entry| &entry.object).collect();
        if gone.is_empty() {
            "It has deleted none of the objects in the dump.".into()
        } else {
            prose!("It has already deleted {}.", listing(gone))
        }
    });
    // The uninstall overwrote the revision's own status. Beside a deployed one, it cannot have been deployed.
    let beside_deployed = case.release.before(last.number).iter().any(|earlier| earlier.label() == Status::Deployed);
    // A current Helm upgrades from a failed revision too, so that is the choice where earlier ones were not seen.
    let to = if beside_deployed || view.whole_history().is_err() { Status::Failed } else { Status::Deployed };
    let keep = match case.release.storage.format {
        Format::Helm3 => Some(records::set_status(view, Some(last), &[Status::Uninstalling], to)),
        Format::Helm2 => {
            last.record.as_ref().map(|record| records::set_labels(view, record, &[("STATUS", to.helm2_name())]))
        }
    };
    let keep = keep.map(|step| {
        Remedy::new(
            &catalogue::KEEP_RELEASE,
            Risk::Safe,
            prose!("Keep the release: mark revision {} {} again", last.number, to),
            vec![step],
        )
        .then(RETRY)
    });
    let finish = prose!("Finish the uninstall without its hooks, which deletes {}", what_goes(case.uninstall()));
    let finish = helm::uninstall(view, true)
        .map(|step| Remedy::new(&catalogue::FINISH_UNINSTALL, Risk::Destructive, finish, vec![step]));
    let (severity, effect) = match view.client.upgrade_base(case.release) {
        Ok(_) => (Severity::Warning, ""),
        Err(_) if view.whole_history().is_err() => {
            (Severity::Error, ", which blocks upgrades unless an earlier revision is deployed")
        }
        Err(_) => (Severity::Error, ", which blocks upgrades"),
    };
    let finding = Finding::new(
        severity,
        prose!("An uninstall stopped midway and left revision {} uninstalling{}", last.number, ours(effect)),
    )
    .since(last.since())
    .details(state)
    .remedy(keep);
    let finding = match case.uninstall().blockers.iter().find(|blocker| matches!(blocker, Blocker::UnservedApi { .. }))
    {
        Some(blocker) => finding.advise(prose!("The uninstall cannot be finished yet, because {}.", blocker)),
        None => finding.remedy(finish),
    };
    vec![case.cite_status(finding, last)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn claims_that_go_with_their_stateful_set_are_told_of_although_they_were_not_collected() {
        let title = |policy: &str| {
            let set = format!(
                "{{apiVersion: apps/v1, kind: StatefulSet, metadata: {{name: db}}, spec: {{volumeClaimTemplates: [{{metadata: {{name: data}}}}], \
                 persistentVolumeClaimRetentionPolicy: {{whenDeleted: {policy}}}}}}}"
            );
            Scene::default().revision("uninstalling", &set).object(&set).the_finding(&ENTRY).remedies[1]
                .title
                .unmasked()
        };
        assert!(title("Delete").ends_with("StatefulSet/db and the data there included"));
        assert!(!title("Retain").contains("data"));
    }
    use crate::rules::support::scene::Scene;

    #[test]
    fn keeping_the_release_comes_before_removing_it() {
        let finding = Scene::history(&["uninstalling"]).the_finding(&ENTRY);
        assert_eq!(finding.remedy_ids(), ["keep-release", "finish-uninstall"]);
        assert_eq!(finding.remedies[1].risk, Risk::Destructive);
    }

    #[test]
    fn a_finished_uninstall_is_no_fault() {
        Scene::history(&["uninstalled"]).assert_silent(&ENTRY);
    }
}
