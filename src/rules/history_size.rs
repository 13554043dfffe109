use super::{Case, Check, Finding, Rule, Severity};
use crate::release::Revision;
use crate::value::prose::{ours, prose};

pub const ENTRY: Rule = Rule {
    id: "history-size",
    fires_when: "Over 100 records pile up, or a controller loops on identical revisions.",
    explanation: "Every Helm command reads the whole history, and every record takes room in etcd. Helm 2 and \
        Terraform keep all revisions by default. A controller that upgrades again and again with no change \
        also pushes every useful rollback target out of a limited history.",
    what_to_do: "Upgrade once with --history-max 10, or set Tiller's --history-max, Terraform's max_history or Flux's \
        maxHistory. For a loop, find what the controller sees as changed.",
    errors: &[],
    caused_by: &[],
    remedies: &[],
    check: Check::Release(check),
};

const MOST_RECORDS: usize = 100;
const LOOP_LENGTH: usize = 5;

fn check(case: &Case) -> Vec<Finding> {
    let Some(newest) = case.release.newest() else { return Vec::new() };
    let total = case.release.revisions.len();
    let summary = match &case.driven {
        Some(driven) if driven.driver.makes_revisions() && loops(case) => {
            prose!(
                "{} keeps upgrading with no change: the last {} revisions are identical",
                ours(driven.driver.name()),
                LOOP_LENGTH
            )
        }
        _ if total > MOST_RECORDS => prose!("The release keeps {} records", total),
        _ => return Vec::new(),
    };
    vec![case.cite_status(Finding::new(Severity::Warning, summary), newest).advise(ENTRY.what_to_do)]
}

/// Retries of a failure are no loop, and nor are upgrades days apart, such as those after a restart.
fn loops(case: &Case) -> bool {
    let Some(recent @ [first, .., last]) = case.release.revisions.last_chunk::<LOOP_LENGTH>() else { return false };
    let within_a_day =
        first.updated.zip(last.updated).is_some_and(|(start, end)| end.as_second() - start.as_second() < 86_400);
    let alike = |revision: &Revision| {
        revision.worked() && revision.values_digest == last.values_digest && revision.chart == last.chart
    };
    if !within_a_day || !recent.iter().all(alike) {
        return false;
    }
    let manifest = case.view.manifest_text(last);
    manifest.is_ok() && recent.iter().all(|revision| case.view.manifest_text(revision) == manifest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    #[test]
    fn a_pile_of_records_and_a_controllers_loop_are_reported() {
        assert!(Scene::history(&["superseded"; 101]).the_finding(&ENTRY).summary.contains("101 records"));
        let looping =
            Scene::history(&["superseded"; 5]).payload("chart.metadata.annotations", "{fleet.cattle.io/bundle-id: b}");
        assert!(looping.the_finding(&ENTRY).summary.starts_with("Fleet keeps upgrading"));
    }

    #[test]
    fn a_pipeline_that_redeploys_is_no_loop() {
        Scene::history(&["superseded"; 100]).assert_silent(&ENTRY);
    }
}
