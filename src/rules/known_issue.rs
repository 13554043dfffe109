use super::config::{KnownIssue, Subject};
use super::{Case, Check, Finding, Rule};
use crate::value::prose::{called, configured, prose};

pub const ENTRY: Rule = Rule {
    id: "known-issue",
    fires_when: "An entry of knownIssues in the configuration matches.",
    explanation: "A team describes the faults of its own charts in a file that it passes with --config. Each entry has a \
        condition on the chart, the computed values, the server's version and the live objects. A condition that \
        needs a missing key or a value that was not read does not match, and -v says so.",
    what_to_do: "Follow the entry's advice and link.",
    errors: &[],
    caused_by: &[],
    remedies: &[],
    check: Check::Objects(check),
};

fn check(case: &Case) -> Vec<Finding> {
    if case.config.known_issues.is_empty() || (case.release.is_uninstalled() && case.release.rendering.is_none()) {
        return Vec::new();
    }
    let (mut subject, mut findings) = (Subject::new(case.view), Vec::new());
    for issue in &case.config.known_issues {
        match subject.decide(&issue.when) {
            Ok(true) => findings.push(finding(case, issue, &subject)),
            Ok(false) => {}
            Err(why) => case.undecided.borrow_mut().push((issue.id.clone(), why)),
        }
    }
    findings
}

fn finding(case: &Case, issue: &KnownIssue, subject: &Subject) -> Finding {
    let summary = prose!("{}: {}", configured(&issue.id), configured(issue.summary.trim_end_matches('.')));
    let mut finding = Finding::new(issue.severity, summary).keyed(&issue.id);
    finding.known_issue = Some(issue.id.clone());
    finding.advice.extend(issue.advice.iter().map(configured));
    finding.advice.extend(issue.link.iter().map(|link| prose!("Read more: {}", configured(link))));
    if let Some(revision) = subject.revision.as_ref().ok().filter(|revision| !revision.chart.is_empty()) {
        finding = finding.cite(revision.place.clone(), prose!("the release has the chart {}", called(&revision.chart)));
    } else if let Some(object) = case.view.objects().first() {
        finding = finding.cite(object.place(), prose!("{} belongs to the release", object.id));
    }
    if subject.has_inferred_chart && issue.when.uses("chart") {
        finding = finding.inferred_if(true).detail("The chart is known only from the labels of the release's objects.");
    }
    finding.cite(issue.place.clone(), "the condition of this entry is true")
}
