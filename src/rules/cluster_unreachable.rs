use super::support::stopped::Stop;
use super::{Check, Rule, Severity};

pub const ENTRY: Rule = Rule {
    id: "cluster-unreachable",
    fires_when: "Helm could not reach the API server, or could not log in to it.",
    explanation: "The kubeconfig is missing or names another server, a credential has expired, the server's certificate is \
        not trusted, or the network or the server failed. An address of localhost:8080 means that no \
        kubeconfig was found. If it happened midway, the revision may be left pending.",
    what_to_do: "Make kubectl version work on the same machine, as the same user and with the same kubeconfig, then try again.",
    errors: &["cluster unreachable"],
    caused_by: &[],
    remedies: &[],
    check: Check::Anywhere(|case| stop().of_release(case), |overview| stop().of_no_release(overview)),
};

fn stop() -> Stop {
    Stop {
        rule: &ENTRY,
        severity: Severity::Warning,
        summary: "Helm could not reach the cluster",
        do_not: None,
        hints: &[("localhost:8080", "That address is the one used when no kubeconfig is found.")],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    #[test]
    fn the_tickets_error_is_a_finding_with_or_without_a_release() {
        let error = "Error: Kubernetes cluster unreachable: the server has asked for the client to provide credentials";
        assert!(Scene::history(&["deployed"]).error(error).the_finding(&ENTRY).release.is_some());
        assert!(Scene::default().neighbour().error(error).the_finding(&ENTRY).release.is_none());
    }

    #[test]
    fn similar_words_from_another_stage_are_not_this() {
        Scene::history(&["deployed"])
            .error("Error: failed to create resource: failed calling webhook \"a\": connection refused")
            .assert_silent(&ENTRY);
    }
}
