use super::{Case, Check, Finding, Rule};
use crate::kube::Kind;
use crate::release::failure::Cause;
use crate::release::webhooks;
use crate::value::prose::{called, prose, short_excerpt};

pub const ENTRY: Rule = Rule {
    id: "admission-denied",
    fires_when: "A webhook or a policy that works refused an object.",
    explanation: "The request reached an admission webhook, a ValidatingAdmissionPolicy or Pod Security, which said no. \
        Nothing is broken, and the same object will be refused every time.",
    what_to_do: "Change the chart's values to meet the reason that is quoted, or ask the policy's owner for an exception.",
    errors: &["denied the request", "denied request", "violates PodSecurity"],
    caused_by: &[],
    remedies: &[],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let denied = case.refusals().filter_map(|(cause, error)| {
        let Cause::Denied { object, policy, reason } = cause else { return None };
        let id = case.resolve(object).filter(|_| !object.name.is_empty());
        let what = id.as_ref().map_or("one of the chart's objects".into(), |id| prose!("{}", id));
        let summary = prose!("The policy {} refused {}: {}", called(policy), what, short_excerpt(reason, 200));
        let mut finding = case.refusal(summary, Some(error)).keyed(policy);
        if let Some(id) = &id {
            finding = finding.about(id);
        }
        let webhook = webhooks::all(case.dump).into_iter().find(|webhook| webhook.name() == policy);
        let declared = case.dump.get(&Kind::new(webhooks::GROUP, "ValidatingAdmissionPolicy").named("", policy));
        if let Some(source) = webhook.as_ref().map(|webhook| &webhook.configuration).or(declared) {
            finding = finding.involving([&source.id]).cite(source.place(), "where the policy is set up");
        }
        let warning = "Do not delete the policy or its webhook: it guards the whole cluster. A failurePolicy of Ignore has no effect on a refusal.";
        Some(finding.advise(ENTRY.what_to_do).do_not(warning))
    });
    denied.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::Severity;
    use crate::rules::support::scene::{SETTINGS, Scene};

    fn denied() -> Scene {
        let error = "cannot patch \"settings\" with kind ConfigMap: admission webhook \"owners.example.com\" denied the request: an owner label is needed";
        Scene::history(&["superseded"]).failed_with(SETTINGS, error)
    }

    #[test]
    fn the_policy_and_its_reason_are_named_also_after_a_rollback() {
        assert_eq!(
            denied().the_finding(&ENTRY).summary,
            "The policy owners.example.com refused ConfigMap/settings: an owner label is needed"
        );
        let undone = denied().revision("deployed", "").payload("info.description", "Rollback to 1");
        assert_eq!(undone.the_finding(&ENTRY).severity, Severity::Warning);
    }

    #[test]
    fn an_upgrade_that_got_past_it_ends_it() {
        denied().revision("deployed", SETTINGS).assert_silent(&ENTRY);
    }
}
