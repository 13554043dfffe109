//! One chain, not four findings: each finding is linked to the one that causes it.

use std::cmp::Reverse;

use crate::rules::{Finding, Severity, by_id};

pub struct Linked {
    pub id: String,
    pub caused_by: Option<String>,
    pub finding: Finding,
}

fn cause_of(findings: &[Finding], effect: &Finding) -> Option<usize> {
    if let Some((rule, object)) = &effect.cause {
        return findings.iter().position(|other| other.rule == *rule && other.objects.first() == Some(object));
    }
    let is_fault = |other: &Finding| {
        other.release == effect.release && other.storage == effect.storage && other.severity > Severity::Info
    };
    // An edit explains a conflict only on the same object.
    let fits = |other: &Finding| other.rule != "drift" || other.objects.first() == effect.objects.first();
    let rules = by_id(effect.rule).filter(|_| effect.release.is_some())?.caused_by;
    rules
        .iter()
        .find_map(|rule| findings.iter().position(|other| other.rule == *rule && is_fault(other) && fits(other)))
}

/// Each root, then what follows from it. The chain with the worst finding comes first.
pub fn causes_first(findings: Vec<Finding>) -> Vec<Finding> {
    let parents: Vec<_> = findings.iter().map(|finding| cause_of(&findings, finding)).collect();
    let lineage = |at: usize| {
        let mut line: Vec<_> = std::iter::successors(Some(at), |at| parents[*at]).take(findings.len()).collect();
        line.reverse();
        line
    };
    let lineages: Vec<_> = (0..findings.len()).map(lineage).collect();
    let mut worst = vec![Severity::Info; findings.len()];
    lineages.iter().zip(&findings).for_each(|(line, finding)| worst[line[0]] = worst[line[0]].max(finding.severity));
    let mut ordered: Vec<_> = lineages.into_iter().zip(findings).collect();
    ordered.sort_by(|(a, _), (b, _)| (Reverse(worst[a[0]]), a).cmp(&(Reverse(worst[b[0]]), b)));
    ordered.into_iter().map(|(_, finding)| finding).collect()
}

/// The findings of one release must stand together.
pub fn link(findings: Vec<Finding>) -> Vec<Linked> {
    let groups = findings.chunk_by(|a, b| (&a.release, &a.storage) == (&b.release, &b.storage));
    let with_scope = groups.flat_map(|group| group.iter().map(move |finding| (finding, group)));
    let cause = |(finding, group): (&Finding, &[Finding])| {
        let scope = if finding.cause.is_some() { &findings[..] } else { group };
        cause_of(scope, finding).map(|at| scope[at].id())
    };
    let causes: Vec<_> = with_scope.map(cause).collect();
    findings
        .into_iter()
        .zip(causes)
        .map(|(finding, caused_by)| Linked { id: finding.id(), caused_by, finding })
        .collect()
}
