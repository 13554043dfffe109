//! Findings, matched by their ids.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::Pairs;
use crate::dump::{Complete, Gap, GapCause, Gaps, Lookup, Need, Scope};
use crate::kube::ObjectId;
use crate::mask::{Masker, Shown};
use crate::query::analysis::{Analysis, Examined, Linked};
use crate::rules::{self, Finding, ReleaseName, Severity};
use crate::value::prose::{Prose, ToProse, prose};
use crate::value::{Path, Value};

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
    pub id: Shown,
    pub rule: &'static str,
    pub severity: Severity,
    pub release: Option<ReleaseName>,
    pub objects: Vec<ObjectId>,
    pub summary: Shown,
    /// What the later dump lacks, for an unverified finding.
    pub lacks: Option<Shown>,
}

impl Findings {
    pub(super) fn new(before: &Analysis, after: &Analysis, pairs: &Pairs, masker: Masker) -> Self {
        let ids =
            |analysis: &Analysis| analysis.findings.iter().map(|linked| linked.id.clone()).collect::<HashSet<_>>();
        let (old, new) = (ids(before), ids(after));
        let change = |Linked { id, finding, .. }: &Linked, lacks| FindingChange {
            id: masker.name(id),
            rule: finding.rule,
            severity: finding.severity,
            release: finding.release.clone(),
            objects: finding.objects.clone(),
            summary: masker.show(&finding.summary),
            lacks,
        };
        let mut ignored = HashMap::<_, Vec<&Finding>>::new();
        for one in after.ignored() {
            ignored.entry(one.finding.id()).or_default().push(&one.finding);
        }
        let mut findings = Self::default();
        for linked in before.findings.iter().filter(|linked| !new.contains(&linked.id)) {
            // It is still there, and only an ignore of the later dump covers it.
            let paths = &linked.finding.paths;
            let is_it = |later: &&Finding| paths.is_empty() || paths.iter().any(|path| later.paths.contains(path));
            if ignored.get(&linked.finding.id()).is_some_and(|namesakes| namesakes.iter().any(is_it)) {
                continue;
            }
            match resolution(&linked.finding, before, after, pairs) {
                Ok(Complete { .. }) => findings.resolved.push(change(linked, None)),
                Err(gaps) => findings.unverified.push(change(linked, gaps.first().map(|gap| masker.show(lack(gap))))),
            }
        }
        for linked in &after.findings {
            let list = if old.contains(&linked.id) { &mut findings.remaining } else { &mut findings.new };
            list.push(change(linked, None));
        }
        findings
    }

    /// All but those that were resolved.
    pub fn open(&self) -> impl Iterator<Item = &FindingChange> {
        self.remaining.iter().chain(&self.new).chain(&self.unverified)
    }
}

fn lack(gap: &Gap) -> Prose {
    match gap.cause {
        GapCause::NotCollected => gap.scope.to_prose(),
        GapCause::Masked => prose!("an unmasked copy of {}", gap.scope),
        GapCause::Unreadable => prose!("a readable copy of {}", gap.scope),
    }
}

/// A finding also goes away when its evidence is left out, and that is no fix.
fn resolution(finding: &Finding, before: &Analysis, after: &Analysis, pairs: &Pairs) -> Result<Complete, Vec<Gap>> {
    let mut gaps = Gaps::default();
    let mut objects = evidence_among(finding, before);
    if let Some([Some(was), now]) =
        finding.release.as_ref().zip(finding.storage.as_ref()).and_then(|(name, storage)| pairs.get(name, storage))
    {
        match now {
            Some(now) => gaps.extend(now.found.gaps.iter().filter(|gap| bears_on(finding, gap, was)).cloned()),
            None => gaps.extend(after.cluster().absence_of_records(&was.release).err()),
        }
        let undecided = now.iter().flat_map(|now| &now.found.undecided);
        let mut of_issue = undecided.filter(|(id, _)| finding.known_issue.as_ref() == Some(id));
        if let Some(gap) = of_issue.find_map(|(_, why)| why.gap.as_deref().cloned()) {
            return Err(vec![gap]);
        }
        // A hook's Job may have been the only one, and a later revision that worked has got past it.
        let worked = now.and_then(|now| now.release.last_that_worked()).map(|revision| revision.number);
        if finding.rule == "hook-failed" && worked > was.release.newest().map(|revision| revision.number) {
            objects.clear();
        }
    }
    if finding.rule == "shared-object" {
        let losses = after.cluster().dump.facts.coverage.losses.iter().filter(|loss| loss.may_hold_a_record());
        gaps.extend(losses.map(|loss| loss.gap(Scope::UnnamedObject("record".into()))));
    }
    for id in &objects {
        match after.cluster().dump.lookup(id) {
            Lookup::Unread(gap) => gaps.add(gap),
            Lookup::Found(object) if masks_evidence(id, &finding.paths, &object.whole()) => {
                gaps.add(Gap::masked(Scope::Object(id.clone()), object.place()));
            }
            Lookup::Found(_) | Lookup::Absent(_) => {}
        }
    }
    gaps.complete(Need::Resolved { objects: &objects, paths: &finding.paths })
}

/// The objects whose state showed the fault. Records count as history, and pods come and go with their owner.
fn evidence_among(finding: &Finding, before: &Analysis) -> Vec<ObjectId> {
    let is_evidence = |(at, id): &(usize, &ObjectId)| match before.cluster().dump.lookup(id) {
        Lookup::Found(object) if object.is_record() => finding.release.is_none(),
        Lookup::Found(object) => *at == 0 || object.owners.is_empty(),
        Lookup::Absent(_) => true,
        Lookup::Unread(_) => false,
    };
    finding.objects.iter().enumerate().filter(is_evidence).map(|(_, id)| id.clone()).collect()
}

/// A Secret's data is masked in most dumps, and only drift rests on it.
fn masks_evidence(id: &ObjectId, paths: &[Path], object: &Value) -> bool {
    if !paths.is_empty() {
        let is_hidden = |path: &Path| {
            (0..=path.0.len()).any(|length| path.prefix(length).find(object).is_some_and(Value::is_masked))
        };
        return paths.iter().any(is_hidden);
    }
    let part = if id.kind.is("Secret") { Path::dotted("metadata") } else { Path::default() };
    part.find(object).is_some_and(|part| part.any(&Value::is_masked))
}

/// Whether a gap in the later dump's view of the release could be why a finding is gone.
fn bears_on(finding: &Finding, gap: &Gap, was: &Examined) -> bool {
    let rests_on_history = rules::by_id(finding.rule).is_some_and(|rule| rule.rests_on_history());
    // What the earlier dump lacked as well did not keep the fault from being seen.
    let is_new = |is_alike: fn(&Scope) -> bool| !was.found.gaps.iter().any(|old| is_alike(&old.scope));
    match &gap.scope {
        Scope::History => rests_on_history || gap.cause != GapCause::NotCollected,
        Scope::UnnamedObject(_) => true,
        Scope::Revision(..) => gap.cause != GapCause::NotCollected || is_new(|old| matches!(old, Scope::Revision(..))),
        Scope::EarlierRevisions => rests_on_history && is_new(|old| *old == Scope::EarlierRevisions),
        Scope::ManagedFields => finding.rule == "apply-conflict" || is_new(|old| *old == Scope::ManagedFields),
        Scope::ServerVersion => finding.rule == "removed-api",
        Scope::AllObjects => false,
        Scope::Object(_) | Scope::Status(_) | Scope::Field(..) | Scope::Admission(..) => true,
    }
}
