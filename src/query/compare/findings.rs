//! Findings, matched by their ids.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::Pairs;
use crate::dump::Absence;
use crate::kube::ObjectId;
use crate::query::analysis::{Analysis, Linked};
use crate::release::{Payload, Release};
use crate::rules::{Finding, ReleaseName, Severity};

#[derive(Default, Serialize, JsonSchema)]
pub struct Findings {
    pub resolved: Vec<FindingChange>,
    /// As the later dump has them.
    pub remaining: Vec<FindingChange>,
    pub new: Vec<FindingChange>,
    /// No longer reported, but the later dump lacks what would show them.
    pub unverified: Vec<FindingChange>,
}

#[derive(Serialize, JsonSchema)]
pub struct FindingChange {
    pub id: String,
    pub rule: &'static str,
    pub severity: Severity,
    pub release: Option<ReleaseName>,
    pub objects: Vec<ObjectId>,
    pub summary: String,
    /// What the later dump lacks, for an unverified finding.
    pub lacks: Option<String>,
}

impl Findings {
    pub(super) fn new(before: &Analysis, after: &Analysis, pairs: &Pairs) -> Self {
        let ids =
            |analysis: &Analysis| analysis.findings.iter().map(|linked| linked.id.clone()).collect::<HashSet<_>>();
        let (old, new) = (ids(before), ids(after));
        let change = |Linked { id, finding, .. }: &Linked, lacks| FindingChange {
            id: id.clone(),
            rule: finding.rule,
            severity: finding.severity,
            release: finding.release.clone(),
            objects: finding.objects.clone(),
            summary: after.masker().text(&before.masker().text(&finding.summary)).into(),
            lacks,
        };
        let mut findings = Self::default();
        for linked in before.findings.iter().filter(|linked| !new.contains(&linked.id)) {
            let lacks = lacks(&linked.finding, before, after, pairs);
            if lacks.is_some() { &mut findings.unverified } else { &mut findings.resolved }.push(change(linked, lacks));
        }
        for linked in &after.findings {
            if old.contains(&linked.id) { &mut findings.remaining } else { &mut findings.new }
                .push(change(linked, None));
        }
        findings
    }

    /// All but those that were resolved.
    pub fn open(&self) -> impl Iterator<Item = &FindingChange> {
        self.remaining.iter().chain(&self.new).chain(&self.unverified)
    }
}

/// A finding also goes away when its evidence is left out, and that is no fix.
fn lacks(finding: &Finding, before: &Analysis, after: &Analysis, pairs: &Pairs) -> Option<String> {
    let (old, new) = (&before.cluster.dump, &after.cluster.dump);
    let key = finding
        .release
        .clone()
        .zip(finding.storage.as_ref())
        .map(|(name, storage)| (name, storage.format, &*storage.namespace));
    if let Some([Some(was), now]) = key.and_then(|key| pairs.get(&key).copied()) {
        let has_payload = |release: &Release| release.newest().is_some_and(|newest| newest.payload == Payload::Intact);
        match now.map(|now| now.release).filter(|release| !release.revisions.is_empty()) {
            None if was.release.revisions.is_empty() && now.is_some() => {}
            None if after.cluster.absence_of_records(was.release) == Absence::Unknown => {
                return Some("the release's records".into());
            }
            Some(release) if has_payload(was.release) && !has_payload(release) => {
                return Some("a readable copy of the newest record".into());
            }
            // A hook's Job may have been the only one, and a later revision that worked has got past it.
            Some(release)
                if finding.rule == "hook-failed"
                    && release.last_that_worked().map(|one| one.number)
                        > was.release.newest().map(|one| one.number) =>
            {
                return None;
            }
            _ => {}
        }
    }
    let subject = finding
        .objects
        .first()
        .filter(|id| old.get(id).is_none_or(|object| !object.is_record() || finding.release.is_none()))
        .filter(|id| old.get(id).is_some() || old.absence(id) != Absence::Unknown)?;
    (new.get(subject).is_none() && new.absence(subject) == Absence::Unknown).then(|| subject.to_string())
}
