use super::support::stopped::Stop;
use super::{Check, Rule, Severity};

pub const ENTRY: Rule = Rule {
    id: "kube-version-unsupported",
    fires_when: "The chart's kubeVersion does not include the server's version.",
    explanation: "Helm compares the server's version with the range in Chart.yaml. A vendor's suffix, as in v1.30.2-eks-1, \
        counts as a pre-release, which a range accepts only if its bounds end in -0. helm template does not \
        ask the server, and takes a version of its own unless --kube-version is given.",
    what_to_do: "Take a version of the chart whose range includes the server. If only a suffix is in the way, the chart's \
        range needs -0; for helm template, pass --kube-version.",
    errors: &["chart requires kubeVersion"],
    caused_by: &[],
    remedies: &[],
    check: Check::Anywhere(|case| stop().of_release(case), |overview| stop().of_no_release(overview)),
};

fn stop() -> Stop {
    Stop {
        rule: &ENTRY,
        severity: Severity::Error,
        summary: "The chart does not accept this version of Kubernetes",
        do_not: None,
        hints: &[],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    #[test]
    fn the_tickets_error_is_a_finding_with_or_without_a_release() {
        let error = "Error: chart requires kubeVersion: <1.20.0 which is incompatible with Kubernetes v1.33.0";
        assert!(Scene::history(&["deployed"]).error(error).the_finding(&ENTRY).release.is_some());
        assert!(Scene::default().neighbour().error(error).the_finding(&ENTRY).release.is_none());
    }

    #[test]
    fn similar_words_from_another_stage_are_not_this() {
        Scene::history(&["deployed"])
            .error("Error: no matches for kind \"Ingress\" in version \"extensions/v1beta1\"")
            .assert_silent(&ENTRY);
    }
}
