use super::{Case, Check, Finding, Rule, Severity};
use crate::release::failure::Cause;
use crate::value::prose::{listing, prose};

pub const ENTRY: Rule = Rule {
    id: "no-such-revision",
    fires_when: "A rollback names a revision that the release does not have.",
    explanation: "Helm keeps ten revisions unless told otherwise, and prunes the oldest. A rollback without a number goes to \
        the one before the newest, which a first install does not have. Helm stops before it changes anything.",
    what_to_do: "Choose a revision from the history. If the one you need was pruned, upgrade to its chart and values instead.",
    errors: &["release has no "],
    caused_by: &[],
    remedies: &[],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let Some(error) = case.reported(&Cause::NoSuchRevision) else { return Vec::new() };
    let finding = Finding::new(Severity::Warning, "The rollback named a revision that the release does not have");
    vec![advice(case, case.cite_error(finding, error))]
}

pub(super) fn advice(case: &Case, finding: Finding) -> Finding {
    let worked: Vec<_> =
        case.release.visible().rev().filter(|revision| revision.worked()).map(|revision| revision.number).collect();
    let choice = (!worked.is_empty()).then(|| prose!(" Of those in the dump, these worked: {}.", listing(worked)));
    finding.advise(prose!("It may have been pruned.{}", choice))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    #[test]
    fn the_revisions_that_worked_are_offered() {
        let finding = Scene::history(&["superseded", "deployed", "failed"])
            .error("Error: release has no 77 version")
            .the_finding(&ENTRY);
        assert!(finding.advice[0].ends_with("these worked: 2 and 1."));
    }

    #[test]
    fn a_release_with_no_deployed_revision_is_another_fault() {
        Scene::history(&["failed"]).error("\"shop\" has no deployed releases").assert_silent(&ENTRY);
    }
}
