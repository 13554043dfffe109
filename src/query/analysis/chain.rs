//! One chain, not four findings: each finding is linked to the one that causes it.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::kube::ObjectId;
use crate::rules::{Finding, Severity, by_id};

/// A finding with its id, and that of its cause.
pub struct Linked {
    pub id: String,
    pub caused_by: Option<String>,
    pub finding: Finding,
}

/// For each finding, the position of the first that causes it.
fn causes(findings: &[Finding]) -> Vec<Option<usize>> {
    let (mut by_subject, mut faults) = (HashMap::new(), HashMap::new());
    for (at, finding) in findings.iter().enumerate() {
        by_subject.entry((finding.rule, finding.objects.first())).or_insert(at);
        if finding.severity > Severity::Info {
            for object in finding.objects.iter().map(Some).chain([None]) {
                faults.entry((finding.rule, &finding.release, &finding.storage, object)).or_insert(at);
            }
        }
    }
    let cause_of = |at: usize| {
        let effect = &findings[at];
        if let Some((rule, object)) = &effect.cause {
            return by_subject.get(&(*rule, Some(object))).copied();
        }
        // Another object's fault does not explain these.
        let is_of_one_object =
            matches!(effect.rule, "apply-conflict" | "workload-unhealthy" | "service-selects-nothing" | "not-applied");
        let object: Option<&ObjectId> = if is_of_one_object { Some(effect.objects.first()?) } else { None };
        let rules = by_id(effect.rule).filter(|_| effect.release.is_some())?.caused_by;
        rules.iter().find_map(|rule| faults.get(&(*rule, &effect.release, &effect.storage, object)).copied())
    };
    (0..findings.len()).map(cause_of).collect()
}

/// Each root, then what follows from it. The chain with the worst finding comes first.
pub fn causes_first(findings: Vec<Finding>) -> Vec<Finding> {
    let (causes, mut effects) = (causes(&findings), vec![Vec::new(); findings.len()]);
    for (at, cause) in causes.iter().enumerate() {
        if let Some(cause) = cause {
            effects[*cause].push(at);
        }
    }
    // Findings that cause each other have no root, so the first of them stands in for one.
    let roots = (0..findings.len()).filter(|at| causes[*at].is_none()).chain(0..findings.len());
    let mut unplaced: Vec<_> = findings.into_iter().map(Some).collect();
    let mut chains = Vec::new();
    for root in roots {
        let (mut chain, mut pending) = (Vec::new(), vec![root]);
        while let Some(at) = pending.pop() {
            if let Some(finding) = unplaced[at].take() {
                chain.push(finding);
                pending.extend(effects[at].iter().rev());
            }
        }
        chains.push(chain);
    }
    chains.sort_by_cached_key(|chain| Reverse(chain.iter().map(|finding| finding.severity).max()));
    chains.into_iter().flatten().collect()
}

pub fn link(findings: Vec<Finding>) -> Vec<Linked> {
    let (ids, causes) = (ids_of(&findings), causes(&findings));
    let linked = |(at, finding): (usize, Finding)| Linked {
        id: ids[at].clone(),
        caused_by: causes[at].map(|cause| ids[cause].clone()),
        finding,
    };
    findings.into_iter().enumerate().map(linked).collect()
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
