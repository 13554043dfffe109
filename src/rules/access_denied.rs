use super::{Case, Check, Finding, Rule};
use crate::release::failure::Cause;
use crate::value::prose::{called, prose, short_excerpt};

pub const ENTRY: Rule = Rule {
    id: "access-denied",
    fires_when: "RBAC refused one of Helm's requests.",
    explanation: "Helm acts with the rights of whoever runs it. That account needs every verb on every kind in the chart, \
        and on the Secrets that hold the release's records. To create a Role or a binding, it must also hold \
        each right that the Role grants.",
    what_to_do: "Have the right that is named granted to that account, or turn off the part of the chart that needs it. \
        There is no command, since who may have a right is the administrator's decision.",
    errors: &["is forbidden: User \"", "attempting to grant RBAC permissions"],
    caused_by: &[],
    remedies: &[],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let refused = case.refusals().filter_map(|(cause, error)| {
        let Cause::Forbidden { object, user, right } = cause else { return None };
        let id = case.resolve(object).filter(|_| !object.name.is_empty());
        let what = id.as_ref().map(|id| prose!("{} was refused: ", id));
        let (summary, advice) = match right.strip_prefix("grant RBAC permissions not currently held:") {
            Some(rights) => (
                prose!("{}the account {} may not grant rights that it lacks itself: {}", what, called(user), short_excerpt(rights, 200)),
                "Have an administrator give that account the same rights, or create the Role and turn it off in the chart.",
            ),
            None => (
                prose!("{}the account {} may not {}", what, called(user), short_excerpt(right, 200)),
                "Have an administrator grant that right, or turn off the part of the chart that needs it.",
            ),
        };
        let finding = case.refusal(summary.capitalised(), Some(error)).keyed(user);
        let finding = match &id {
            Some(id) => finding.about(id),
            None => finding.keyed(right),
        };
        Some(finding.advise(advice).do_not("Do not bind the account to cluster-admin to get past this."))
    });
    refused.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    #[test]
    fn the_account_and_the_right_are_named() {
        let error = "clusterroles.rbac.authorization.k8s.io \"web\" is forbidden: User \"ci\" cannot get resource \"clusterroles\" at the cluster scope";
        assert_eq!(
            Scene::history(&["deployed"]).error(error).the_finding(&ENTRY).summary,
            "ClusterRole/web was refused: the account ci may not get resource \"clusterroles\" at the cluster scope"
        );
    }

    #[test]
    fn a_quota_forbids_too_but_is_no_missing_right() {
        Scene::history(&["deployed"])
            .failed_with("", "pods \"web\" is forbidden: exceeded quota: small")
            .assert_silent(&ENTRY);
    }
}
