//! One chain, not four findings: each finding is linked to the one that causes it.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::rules::{Finding, Severity, by_id};

/// A finding with its id, and that of its cause.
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
    // Another object's fault does not explain these.
    let is_of_one_object =
        matches!(effect.rule, "apply-conflict" | "workload-unhealthy" | "service-selects-nothing" | "not-applied");
    let fits =
        |other: &Finding| !is_of_one_object || effect.objects.first().is_some_and(|id| other.objects.contains(id));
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
    for (line, finding) in lineages.iter().zip(&findings) {
        worst[line[0]] = worst[line[0]].max(finding.severity);
    }
    let mut ordered: Vec<_> = lineages.into_iter().zip(findings).collect();
    ordered.sort_by(|(a, _), (b, _)| (Reverse(worst[a[0]]), a).cmp(&(Reverse(worst[b[0]]), b)));
    ordered.into_iter().map(|(_, finding)| finding).collect()
}

/// The findings of one release must stand together.
pub fn link(findings: Vec<Finding>) -> Vec<Linked> {
    let ids = ids_of(&findings);
    let mut causes = Vec::new();
    for group in findings.chunk_by(|a, b| (&a.release, &a.storage) == (&b.release, &b.storage)) {
        let start = causes.len();
        for finding in group {
            let cause = match finding.cause {
                Some(_) => cause_of(&findings, finding),
                None => cause_of(group, finding).map(|at| start + at),
            };
            causes.push(cause.map(|at| ids[at].clone()));
        }
    }
    findings
        .into_iter()
        .zip(ids)
        .zip(causes)
        .map(|((finding, id), caused_by)| Linked { id, caused_by, finding })
        .collect()
}

/// Where namesakes in different storage would share an id, the one in Helm's usual storage keeps it.
fn ids_of(findings: &[Finding]) -> Vec<String> {
    let rank = |finding: &'_ Finding| {
        let place = finding.release.as_ref().zip(finding.storage.as_ref());
        (place.is_some_and(|(release, storage)| release.namespace != storage.namespace), finding.storage.clone())
    };
    let mut keepers = HashMap::new();
    for finding in findings {
        let keeper = keepers.entry(finding.id()).or_insert(finding);
        if rank(finding) < rank(keeper) {
            *keeper = finding;
        }
    }
    let id = |finding: &Finding| match finding.id() {
        id if keepers[&id].storage == finding.storage => id,
        _ => finding.id_with_storage(),
    };
    findings.iter().map(id).collect()
}
