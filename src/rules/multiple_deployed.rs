use super::{Case, Check, Finding, Rule, Severity};
use crate::release::{Format, Payload, Revision, Status};
use crate::repair::{Remedy, Risk, catalogue, records};
use crate::value::prose::{listing, prose};

pub const ENTRY: Rule = Rule {
    id: "multiple-deployed",
    fires_when: "More than one revision is deployed.",
    explanation: "It follows a restore from a backup, an install --replace, or two Helms running at once. Helm builds \
        on the highest, and an upgrade supersedes only that one. Before 2.16.4 and 3.0.3 it could pick any \
        of them.",
    what_to_do: "Mark the older ones superseded.",
    errors: &[],
    caused_by: &[],
    remedies: &[&catalogue::SUPERSEDE],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let is_deployed =
        |revision: &&Revision| revision.status == Status::Deployed && revision.label() == Status::Deployed;
    let deployed: Vec<_> = case.release.visible().filter(is_deployed).filter(|_| case.release.has_records()).collect();
    let Some((newest, older @ [_, ..])) = deployed.split_last() else { return Vec::new() };
    let supersede = |revision: &&Revision| match case.release.storage.format {
        Format::Helm3 => Some(records::set_status(case.view, Some(revision), &[Status::Deployed], Status::Superseded)),
        Format::Helm2 => Some(records::set_labels(case.view, revision.record.as_ref()?, &[("STATUS", "SUPERSEDED")])),
    };
    // If Helm cannot read the newest, an older one is its base and must stay deployed.
    let is_in_doubt = newest.payload != Payload::Intact;
    let numbers = |revisions: &[&Revision]| listing(revisions.iter().map(|revision| revision.number));
    let remedy = Remedy::new(
        &catalogue::SUPERSEDE,
        Risk::Safe,
        prose!("Mark revision {} superseded", numbers(older)),
        older.iter().filter_map(supersede).collect(),
    );
    let mut finding = Finding::new(Severity::Warning, prose!("Revisions {} are each marked deployed", numbers(&deployed)))
        .detail("Helm builds on the highest and never supersedes the others, so tools that ask for the deployed revision may get the wrong one.")
        .inferred_if(is_in_doubt)
        .remedy((!is_in_doubt).then_some(remedy));
    for revision in deployed.iter().rev().take(10) {
        finding = case.cite_status(finding, revision);
    }
    vec![finding]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    #[test]
    fn only_the_older_revision_is_superseded() {
        let commands = Scene::history(&["deployed", "deployed"]).the_finding(&ENTRY).best_commands();
        assert!(
            commands.contains("object store secret/sh.helm.release.v1.shop.v1")
                && !commands.contains("object store secret/sh.helm.release.v1.shop.v2")
        );
    }

    #[test]
    fn a_deployed_revision_below_failed_ones_is_normal() {
        Scene::history(&["deployed", "failed", "failed"]).assert_silent(&ENTRY);
    }
}
