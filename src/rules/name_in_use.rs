use super::support::stopped::Stop;
use super::{Check, Rule, Severity};

pub const ENTRY: Rule = Rule {
    id: "name-in-use",
    fires_when: "An install names a release that the namespace already has.",
    explanation: "helm install refuses a name that has any history in the namespace, even that of a failed, pending or \
        uninstalled release, which helm list may not show. Terraform meets this when the release is missing \
        from its state.",
    what_to_do: "See with helm history what the release is. If it is the one meant, use helm upgrade, or import it into \
        Terraform's state; otherwise choose another name.",
    errors: &["name that is still in use"],
    caused_by: &[],
    remedies: &[],
    check: Check::Anywhere(|case| stop().of_release(case), |overview| stop().of_no_release(overview)),
};

fn stop() -> Stop {
    Stop {
        rule: &ENTRY,
        severity: Severity::Warning,
        summary: "An install named a release that already exists",
        do_not: Some(
            "Do not uninstall the release to free its name: that deletes its objects, and any claims among them.",
        ),
        hints: &[],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    #[test]
    fn the_tickets_error_is_a_finding_with_or_without_a_release() {
        let error = "Error: cannot reuse a name that is still in use";
        assert!(Scene::history(&["deployed"]).error(error).the_finding(&ENTRY).release.is_some());
        assert!(Scene::default().neighbour().error(error).the_finding(&ENTRY).release.is_none());
    }

    #[test]
    fn similar_words_from_another_stage_are_not_this() {
        Scene::history(&["deployed"]).error("Error: configmaps \"shop\" already exists").assert_silent(&ENTRY);
    }
}
