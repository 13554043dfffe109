use super::support::advice::{RETRY, against_uninstalling, assumed_client};
use super::{Case, Check, Finding, Rule, Severity};
use crate::release::failure::Cause;
use crate::release::{Format, Refusal, Revision, Status};
use crate::repair::{Remedy, Risk, catalogue, records};
use crate::value::prose::prose;

pub const ENTRY: Rule = Rule {
    id: "no-deployed-release",
    fires_when: "This Helm version would refuse with \"has no deployed releases\".",
    explanation: "Helm 2.7.1 and later, Helm 3.0 to 3.2.0, and 3.2.2 upgrade only from a revision whose label says \
        deployed, so a failed first install blocks them. Later versions upgrade from a failed revision and \
        need no repair. They give this error when the release has no record, is uninstalled or half \
        uninstalled, or, in 3.5.3 to 3.8.2, when a history without a deployed revision is at its limit.",
    what_to_do: "On the versions that need it, label the newest record deployed. In Helm 3 that record is the Secret \
        sh.helm.release.v1.NAME.vN, not NAME.vN as is often quoted.",
    errors: &["has no deployed releases", "name that is still in use"],
    caused_by: &["last-revision-failed"],
    remedies: &[&catalogue::LABEL_DEPLOYED, &catalogue::KEEP_RELEASE],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let (client, refused) = (case.view.client, case.reported(&Cause::NoDeployed));
    let Some(last) = case.release.newest_visible() else {
        return refused
            .filter(|_| case.release.revisions.is_empty())
            .map(|error| case.cite_error(without_history(case), error))
            .into_iter()
            .collect();
    };
    // A saved manifest says nothing of the history.
    if last.number == 0 {
        return refused.map(|error| case.cite_error(without_history(case), error)).into_iter().collect();
    }
    // A deployed revision may be among those that were not seen, unless Helm itself has said that there is none.
    let is_shown = || refused.is_some() || case.view.whole_history().is_ok();
    let at_history_limit = client.between([3, 5, 3], [3, 9, 0])
        && case.release.labelled_deployed().is_none()
        && case.release.revisions.len() >= 10;
    let finding = match last.status {
        // These have rules of their own, with better remedies.
        status if status.is_pending() || status == Status::Uninstalling => return Vec::new(),
        Status::Uninstalled if refused.is_some() => Finding::new(Severity::Info, "The release was uninstalled with its history kept, so there is nothing to upgrade")
            .advise("To install it again, use helm install --replace."),
        Status::Uninstalled => return Vec::new(),
        _ if (client.upgrade_base(case.release).err() == Some(Refusal::NoDeployed) || at_history_limit) && is_shown() => {
            blocked(case, last).inferred_if(at_history_limit)
        }
        _ if refused.is_some() && case.release.labelled_deployed().is_none() => {
            Finding::new(Severity::Info, prose!("No revision is deployed, but {} would upgrade this release as it is", client))
                .advise("The error comes from Helm 3.0 to 3.2.0, 3.2.2, or 3.5.3 to 3.8.2. Use a newer Helm, or pass that version with --helm-version.")
        }
        _ => return Vec::new(),
    };
    vec![case.cite_status(finding, last)]
}

fn blocked(case: &Case, last: &Revision) -> Finding {
    let (view, format) = (case.view, case.release.storage.format);
    let step = match &last.record {
        Some(record) => {
            Some(records::set_labels(view, record, &[(format.labels()[3], format.status_name(Status::Deployed))]))
        }
        None => {
            (format == Format::Helm3).then(|| records::set_status(view, Some(last), &[last.status], Status::Deployed))
        }
    };
    let mut title = prose!("Label revision {} deployed, so that Helm can upgrade from it", last.number);
    // The label makes Helm the owner of all that the revision lists, even of what it failed to create.
    let foreign =
        case.causes().find_map(|(cause, _)| if let Cause::Exists(named) = cause { case.resolve(named) } else { None });
    if let Some(id) = &foreign {
        title += prose!("; Helm then takes {} for its own, and deletes it if a later chart omits it", id);
    }
    let risk = foreign.map_or(Risk::Safe, |_| Risk::Destructive);
    let mut finding = Finding::new(
        Severity::Error,
        prose!("No revision is deployed, so {} refuses to upgrade: \"has no deployed releases\"", view.client),
    )
    .since(last.since())
    .details(assumed_client(view))
    .remedy(step.map(|step| Remedy::new(&catalogue::LABEL_DEPLOYED, risk, title, vec![step]).then(RETRY)));
    if format == Format::Helm2 {
        finding = finding
                .advise("Helm 2 sends only what differs from that revision, so check afterwards for fields that it never applied.")
                .do_not("Do not use helm upgrade --force: here it deletes every object of the release and installs again.");
    }
    against_uninstalling(case, finding)
}

fn without_history(case: &Case) -> Finding {
    let view = case.view;
    if case.release.revisions.is_empty() && view.cluster.absence_of_records(case.release).is_ok() {
        return Finding::new(Severity::Error, "The release has no record, so there is nothing to upgrade")
            .inferred_if(true)
            .advise("Check the namespace and HELM_DRIVER. If they are right, helm upgrade --install installs it and adopts the objects that have its labels and annotations.");
    }
    let from = if view.client.needs_deployed() { Status::Failed } else { Status::Uninstalling };
    let step = (case.release.storage.format == Format::Helm3)
        .then(|| records::set_status(view, None, &[from], Status::Deployed));
    let title = prose!("Mark the newest revision deployed, if it proves to be {}", from);
    Finding::new(
        Severity::Error,
        prose!(
            "Helm finds no deployed revision; with {} the likeliest cause is a newest revision that is {}",
            view.client,
            from
        ),
    )
    .inferred_if(true)
    .details(assumed_client(view))
    .remedy(step.map(|step| Remedy::new(&catalogue::KEEP_RELEASE, Risk::Safe, title, vec![step]).then(RETRY)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    #[test]
    fn old_clients_get_the_label_patch_with_the_real_name() {
        let helm3 = Scene::history(&["failed"]).helm("3.2.2").the_finding(&ENTRY).best_commands();
        assert!(
            helm3.starts_with("kubectl -n store patch secret/sh.helm.release.v1.shop.v1 ")
                && helm3.contains(r#"/labels/status","value":"deployed""#)
        );
        let helm2 = Scene::default().tiller(4).the_finding(&ENTRY).best_commands();
        assert!(
            helm2.starts_with("kubectl -n kube-system patch configmap/shop.v1 ")
                && helm2.contains(r#"/labels/STATUS","value":"DEPLOYED""#)
        );
    }

    #[test]
    fn the_label_is_not_safe_where_the_install_met_anothers_object() {
        let scene = Scene::default().failed_with("", "configmaps \"theirs\" already exists").helm("3.1.0");
        assert_eq!(scene.the_finding(&ENTRY).remedies[0].risk, Risk::Destructive);
    }

    #[test]
    fn a_current_client_needs_nothing_and_a_pending_release_gets_no_label_patch() {
        Scene::history(&["failed"]).assert_silent(&ENTRY);
        Scene::default().tiller(6).assert_silent(&ENTRY);
    }
}
