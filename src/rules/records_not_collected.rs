use super::{Case, Check, Finding, Rule, Severity};
use crate::value::prose::{count, prose};

pub const ENTRY: Rule = Rule {
    id: "records-not-collected",
    fires_when: "Objects name a release, but the dump has no records to judge by.",
    explanation: "Most vendor bundles leave Secrets out, and Helm keeps its records in Secrets. With the SQL driver \
        they are not in the cluster at all. The release's state is then unknown, which is not the same as \
        missing.",
    what_to_do: "Collect the records; the end of the report has the command.",
    errors: &[],
    caused_by: &[],
    remedies: &[],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let cluster = case.view.cluster;
    let unseen = case.release.revisions.is_empty() && cluster.absence_of_records(case.release).is_err();
    let claimed @ [first, ..] = cluster.claimed_by(case.release) else { return Vec::new() };
    let summary =
        prose!("The release is known only from {}; its records were not collected", count(claimed.len(), "object"));
    let finding = Finding::new(Severity::Info, summary).cite(first.place(), prose!("{} names the release", first.id));
    unseen.then_some(finding).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::{OWNED, SETTINGS, Scene};

    #[test]
    fn objects_without_any_record_say_so() {
        assert_eq!(
            Scene::default().object(SETTINGS).with("metadata", OWNED).the_finding(&ENTRY).severity,
            Severity::Info
        );
    }

    #[test]
    fn what_argo_cd_rendered_needs_no_record() {
        let tracked = "{annotations: {argocd.argoproj.io/tracking-id: 'shop:/ConfigMap:store/settings'}}";
        Scene::default().object(SETTINGS).with("metadata", OWNED).with("metadata", tracked).assert_silent(&ENTRY);
    }
}
