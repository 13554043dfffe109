use super::{Case, Check, Finding, Rule, Severity};
use crate::repair::{Remedy, Risk, catalogue, records};
use crate::value::prose::{called, count, prose};

pub const ENTRY: Rule = Rule {
    id: "helm2-leftovers",
    fires_when: "Tiller still holds a release that Helm 3 or 4 now manages.",
    explanation: "A migration copies the records and leaves Tiller's in place. Tiller still believes that it owns the \
        objects, so a Helm 2 upgrade or delete would change or remove them under the new release.",
    what_to_do: "Delete Tiller's records with kubectl, never with helm delete.",
    errors: &[],
    caused_by: &[],
    remedies: &[&catalogue::DELETE_TILLER_RECORDS],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let Some(newest) = case.release.newest().filter(|_| case.release.is_taken_over && case.release.has_records())
    else {
        return Vec::new();
    };
    let steps: Vec<_> = case
        .release
        .revisions
        .iter()
        .filter_map(|revision| Some(records::delete(case.view, revision.record.as_ref()?)))
        .collect();
    let title = prose!(
        "Delete Tiller's {}, which loses the Helm 2 history and touches no live object",
        count(steps.len(), "record")
    );
    let summary = prose!(
        "Tiller still has this release in {}, although Helm 3 or 4 now manages it",
        called(&case.release.storage.namespace)
    );
    let finding = Finding::new(Severity::Warning, summary)
        .remedy(Remedy::new(&catalogue::DELETE_TILLER_RECORDS, Risk::Destructive, title, steps))
        .do_not("Do not run Helm 2's helm delete: it removes the live objects, which the new release now owns.");
    vec![case.cite_status(finding, newest)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    #[test]
    fn tillers_records_go_with_kubectl() {
        let commands = Scene::history(&["deployed"]).tiller(1).the_finding(&ENTRY).best_commands();
        assert!(
            commands.contains("delete /api/v1/namespaces/kube-system/configmaps/shop.v1")
                && !commands.contains("helm delete")
        );
    }

    #[test]
    fn a_release_that_only_tiller_has_is_no_leftover() {
        Scene::default().revision_of("blog", "deployed", "").tiller(1).assert_silent(&ENTRY);
    }
}
