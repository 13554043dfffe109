//! What became of one release: its verdict, revisions, objects and hand edits.

use std::collections::{BTreeSet, HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::objects::{self, ObjectChange};
use crate::dump::Need;
use crate::kube::ObjectId;
use crate::mask::{Masker, Secrets, Shown};
use crate::query::analysis::{Analysis, Examined, Verdict};
use crate::release::drift::{Cause, Drift};
use crate::release::{Cluster, View};
use crate::release::{Revision, Status, Storage};
use crate::rules::ReleaseName;
use crate::value::Value;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReleaseChange {
    #[serde(flatten)]
    pub release: ReleaseName,
    pub storage: Storage,
    /// Null where that dump does not show the release.
    pub verdict_before: Option<Verdict>,
    pub verdict_after: Option<Verdict>,
    /// Those that were added, were removed, or changed their status.
    pub revisions: Vec<RevisionChange>,
    pub objects: Vec<ObjectChange>,
    pub edits: Vec<EditChange>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RevisionChange {
    pub revision: u32,
    /// Null for an added revision.
    pub status_before: Option<Status>,
    /// Null for one that the later dump does not have.
    pub status_after: Option<Status>,
    pub chart: Shown,
    pub description: Shown,
    pub updated: Option<Shown>,
}

/// A change made outside Helm.
#[derive(Serialize, JsonSchema)]
pub struct EditChange {
    pub object: ObjectId,
    /// Empty for a missing object.
    pub path: Shown,
    pub fate: EditFate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EditFate {
    /// The field is as the manifest says again.
    Reverted,
    /// The field is as it was, and is no longer drift.
    Adopted,
    Kept,
    New,
    /// The later dump cannot tell.
    Unverified,
}

impl ReleaseChange {
    /// None if there is nothing to tell. `of_analyses` is what the two analyses have learned.
    pub(super) fn new(analyses: [&Analysis; 2], pair: [Option<&Examined>; 2], of_analyses: &Secrets) -> Option<Self> {
        let ([before, after], clusters) = (pair, analyses.map(Analysis::cluster));
        let release = &*after.or(before)?.release;
        let (mut views, mut ids) = (Vec::new(), BTreeSet::new());
        for (analysis, examined) in analyses.into_iter().zip(pair) {
            let Some(examined) = examined else { continue };
            let view = View::new(analysis.cluster(), &examined.release);
            let driver = analysis.drivers.driven(&view).and_then(|driven| driven.object);
            ids.extend(view.listed());
            ids.extend(view.cluster.claimed_by(view.release).iter().chain(driver).map(|object| object.id.clone()));
            views.push(view);
        }
        let versions = |id: &ObjectId| clusters.map(|cluster| cluster.dump.get(id));
        ids.retain(
            |id| matches!(versions(id).map(|found| found.map(|object| object.body())), [old, new] if old != new),
        );
        let revisions = revision_pairs(before, after);
        let verdicts = pair.map(|side| side.map(|examined| examined.verdict()));
        if ids.is_empty()
            && revisions.is_empty()
            && verdicts[0] == verdicts[1]
            && pair.iter().all(|side| edits_of(*side).next().is_none())
        {
            return None;
        }
        let mut secrets = Secrets::default();
        for view in &views {
            secrets.absorb(view.secrets());
        }
        let masker = clusters[1].masker(&secrets).knowing(of_analyses);
        let change = Self {
            release: release.into(),
            storage: release.storage.clone(),
            verdict_before: verdicts[0],
            verdict_after: verdicts[1],
            revisions: revisions.into_iter().filter_map(|pair| RevisionChange::new(pair, masker)).collect(),
            objects: ids
                .iter()
                .filter_map(|id| objects::between(id, &clusters[0].dump, &clusters[1].dump, masker))
                .collect(),
            edits: edits(clusters, before, after, masker),
        };
        (change.revisions.len() + change.objects.len() + change.edits.len() > 0 || verdicts[0] != verdicts[1])
            .then_some(change)
    }
}

fn edits_of(side: Option<&Examined>) -> impl Iterator<Item = &Drift> {
    side.into_iter()
        .flat_map(|examined| &examined.found.drift)
        .map(|drifted| &drifted.entry)
        .filter(|drift| drift.cause == Cause::Edit)
}

fn edits(
    clusters: [&Cluster; 2],
    before: Option<&Examined>,
    after: Option<&Examined>,
    masker: Masker,
) -> Vec<EditChange> {
    let key = |drift: &Drift| (drift.object.clone(), drift.path().to_string());
    let [old, new] = [before, after].map(|side| edits_of(side).map(key).collect::<HashSet<_>>());
    let base = |side: Option<&Examined>| {
        let revision = side?.release.revision(side?.found.base?)?;
        Some((revision.number, revision.updated))
    };
    let has_same_base = base(before) == base(after);
    let mut bodies = HashMap::new();
    let mut fate = |drift: &Drift| {
        if new.contains(&key(drift)) {
            return EditFate::Kept;
        }
        let need =
            Need::Resolved { objects: std::slice::from_ref(&drift.object), paths: std::slice::from_ref(drift.path()) };
        let was_compared = after.is_some_and(|Examined { found, .. }| {
            let mut of_objects = found
                .gaps
                .iter()
                .filter(|gap| gap.scope.object().is_some() || gap.cause != crate::dump::GapCause::NotCollected);
            found.compared.is_some() && !of_objects.any(|gap| need.is_hindered_by(gap))
        });
        let read = |id: &ObjectId| clusters.map(|cluster| cluster.dump.get(id).map(|object| object.body()));
        let bodies = bodies.entry(drift.object.clone()).or_insert_with_key(read);
        match bodies.each_ref().map(|body| body.as_ref().map(|body| drift.path().find(body))) {
            _ if !was_compared => EditFate::Unverified,
            // Against an unchanged manifest, only the field itself can have ended the drift.
            [Some(Some(was)), Some(Some(now))] if !is_comparable(was, now) => {
                if has_same_base {
                    EditFate::Reverted
                } else {
                    EditFate::Unverified
                }
            }

            [was, now] if was == now => EditFate::Adopted,
            _ => EditFate::Reverted,
        }
    };
    let fresh = edits_of(after).filter(|drift| !old.contains(&key(drift))).map(|drift| (drift, EditFate::New));
    let all = edits_of(before).map(|drift| (drift, fate(drift))).chain(fresh);
    all.map(|(drift, fate)| EditChange { object: drift.object.clone(), path: masker.show(drift.path()), fate })
        .collect()
}

fn is_comparable(was: &Value, now: &Value) -> bool {
    let [was, now] = [was, now].map(|value| Value::from(value.to_json()));
    was.is_comparable_across_dumps(&now)
}

fn revision_pairs<'a>(before: Option<&'a Examined>, after: Option<&'a Examined>) -> Vec<[Option<&'a Revision>; 2]> {
    let releases = [before, after].map(|side| side.map(|examined| &*examined.release));
    let numbers: BTreeSet<_> =
        releases.iter().flatten().flat_map(|release| &release.revisions).map(|revision| revision.number).collect();
    let pairs = numbers.into_iter().map(|number| releases.map(|release| release?.revision(number)));
    let changes = pairs.flat_map(|pair| match pair {
        // A reinstall starts again from revision 1.
        [Some(old), Some(new)] if is_another(old, new) => vec![[Some(old), None], [None, Some(new)]],
        [Some(old), Some(new)] if old.status == new.status => Vec::new(),
        _ => vec![pair],
    });
    changes.collect()
}

fn is_another(old: &Revision, new: &Revision) -> bool {
    let began = |revision: &Revision| revision.updated.filter(|_| revision.payload == crate::release::Payload::Intact);
    began(old).zip(began(new)).is_some_and(|(old, new)| old != new)
}

impl RevisionChange {
    fn new([before, after]: [Option<&Revision>; 2], masker: Masker) -> Option<Self> {
        let revision = after.or(before)?;
        Some(Self {
            revision: revision.number,
            status_before: before.map(|revision| revision.status),
            status_after: after.map(|revision| revision.status),
            chart: masker.name(&revision.chart),
            description: masker.message(&revision.description),
            updated: revision.updated.map(|time| masker.show(time)),
        })
    }
}
