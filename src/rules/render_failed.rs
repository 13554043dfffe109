use super::support::stopped::Stop;
use super::{Check, Rule, Severity};

pub const ENTRY: Rule = Rule {
    id: "render-failed",
    fires_when: "Helm could not turn the chart and its values into objects.",
    explanation: "A template met a value that is missing or of another type, the chart's own check or schema refused the \
        values, or the result is not YAML. Helm stops before it writes a revision, so the cluster shows \
        nothing of it. With --reuse-values, the new chart's defaults are left out, which often causes this.",
    what_to_do: "Fix the value or the template that the error names, and try it with helm template. If the command has \
        --reuse-values, pass the values as a file instead.",
    errors: &["nil pointer evaluating", "execution error at", "YAML parse error on", "don't meet the specifications"],
    caused_by: &[],
    remedies: &[],
    check: Check::Anywhere(|case| stop().of_release(case), |overview| stop().of_no_release(overview)),
};

fn stop() -> Stop {
    Stop {
        rule: &ENTRY,
        severity: Severity::Error,
        summary: "The chart could not be rendered with these values",
        do_not: None,
        hints: &[(
            "already defined at line",
            "A template writes one key twice. helm template lets that pass, and a post-renderer such as Flux's does not.",
        )],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    #[test]
    fn the_tickets_error_is_a_finding_with_or_without_a_release() {
        let error = "Error: execution error at (shop/templates/web.yaml:4:7): a region is needed";
        assert!(Scene::history(&["deployed"]).error(error).the_finding(&ENTRY).release.is_some());
        assert!(Scene::default().neighbour().error(error).the_finding(&ENTRY).release.is_none());
    }

    #[test]
    fn similar_words_from_another_stage_are_not_this() {
        Scene::history(&["deployed"])
            .error("Error: cannot patch \"web\": spec.template: Required value")
            .assert_silent(&ENTRY);
    }
}
