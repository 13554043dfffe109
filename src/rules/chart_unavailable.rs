use super::support::stopped::Stop;
use super::{Check, Rule, Severity};

pub const ENTRY: Rule = Rule {
    id: "chart-unavailable",
    fires_when: "Helm could not find, download or load the chart or one of its dependencies.",
    explanation: "The repository or registry could not be reached or refused the login, it has no such chart or version, \
        the local index is old, or the chart's folder lacks its dependencies. The release is untouched.",
    what_to_do: "Check the chart's name and version, and that this machine can reach the repository and is logged in to \
        it. Run helm repo update for a repository, or helm dependency build for a folder.",
    errors: &["failed to download", "not a valid chart repository", "missing in charts/ directory"],
    caused_by: &[],
    remedies: &[],
    check: Check::Anywhere(|case| stop().of_release(case), |overview| stop().of_no_release(overview)),
};

fn stop() -> Stop {
    Stop {
        rule: &ENTRY,
        severity: Severity::Error,
        summary: "The chart could not be fetched or loaded",
        do_not: None,
        hints: &[("missing in charts/", "The chart's dependencies were not built.")],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    #[test]
    fn the_tickets_error_is_a_finding_with_or_without_a_release() {
        let error = "Error: could not download oci://example.com/shop: 401 Unauthorized";
        assert!(Scene::history(&["deployed"]).error(error).the_finding(&ENTRY).release.is_some());
        assert!(Scene::default().neighbour().error(error).the_finding(&ENTRY).release.is_none());
    }

    #[test]
    fn similar_words_from_another_stage_are_not_this() {
        Scene::history(&["deployed"]).error("Error: secrets \"shop\" not found").assert_silent(&ENTRY);
    }
}
