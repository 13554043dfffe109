//! Inputs that show two clusters, or one cluster at two times. Mixed, they would show a state that never was.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use foldhash::HashMapExt;

use super::contents::Contents;
use super::source::{Problem, Source};
use super::{Error, Input, Object};
use crate::kube::ObjectId;

/// Inputs further apart than this are snapshots, even where no release changed between them.
const SNAPSHOT_SECONDS: i64 = 600;

/// The objects of one input or one file.
#[derive(Default)]
struct Snapshot<'a> {
    /// Events and pods come and go, so they say little about whether two captures cover the same ground.
    lasting: HashMap<&'a ObjectId, &'a Object>,
    /// The newest time and the highest resourceVersion.
    clock: (i64, u64),
}

/// Keeps the newest snapshot, and returns the objects of the others. What cannot be told apart is refused.
pub(super) fn set_older_aside(contents: &mut Contents, inputs: &mut [Input]) -> Result<Vec<Arc<Object>>, Error> {
    let conflicts = conflicts_in(&contents.objects);
    if let Some((first, second)) =
        conflicts.iter().find(|(first, second)| is_made_once(&first.id) && first.uid != second.uid)
    {
        let apart = first.source.input != second.source.input;
        let path = |of: &Object| if apart { inputs[of.source.input].path.clone() } else { of.source.name.clone() };
        return Err(Error::DifferentClusters(path(first), path(second), first.id.to_string()));
    }
    if inputs.len() > 1 {
        let snapshots = snapshots_by(&contents.objects, |source| Some(source.input));
        for (at, old) in &snapshots {
            inputs[*at].superseded = snapshots.values().any(|new| new.replaces(old));
        }
    }
    let mut earlier = contents.set_aside(&|source| inputs[source.input].superseded);
    if conflicts.is_empty() {
        return Ok(earlier);
    }
    let older_files = older_files(&contents.objects);
    earlier.extend(contents.set_aside(&|source| older_files.contains_key(&source.name)));
    for (old, new) in older_files {
        let message = format!("an earlier snapshot of the cluster than {new}, so it was set aside");
        contents.problems.push(Problem { place: super::Place { file: old, line: 1 }, message });
    }
    match conflicts_in(&contents.objects)
        .iter()
        .find(|(first, second)| !comes_and_goes(first) && first.uid != second.uid)
    {
        Some((first, second)) => Err(Error::TwoUids(first.id.in_full().to_string(), first.place(), second.place())),
        None => Ok(earlier),
    }
}

/// Each pair of copies of one object that cannot be of one moment: with two uids, or of a record that Helm wrote again.
fn conflicts_in(objects: &[Arc<Object>]) -> Vec<(Arc<Object>, Arc<Object>)> {
    let mut firsts = foldhash::HashMap::with_capacity(objects.len());
    let mut conflicts = Vec::new();
    for object in objects.iter().filter(|object| !object.uid.is_empty() && !object.has_masked_identity) {
        let first: &Arc<Object> = firsts.entry(&object.id).or_insert(object);
        if first.uid != object.uid || (object.is_record() && first.resource_version != object.resource_version) {
            conflicts.push((first.clone(), object.clone()));
        }
    }
    conflicts
}

/// These are made once in a cluster's life, so two of one mean two clusters.
fn is_made_once(id: &ObjectId) -> bool {
    matches!(
        (&*id.kind.name, &*id.namespace, &*id.name),
        ("Namespace", "", "kube-system" | "default")
            | ("Service", "default", "kubernetes")
            | ("ConfigMap", "kube-system" | "default", "kube-root-ca.crt")
    )
}

/// Controllers make these again under the same name, even between two requests of one collector.
fn comes_and_goes(object: &Object) -> bool {
    object.id.kind.is_one_of(&["Pod", "Event", "Lease"]) || !object.owners.is_empty()
}

/// Each file that a later one replaces, with that one. They must share a uid, which shows one cluster.
fn older_files(objects: &[Arc<Object>]) -> BTreeMap<String, String> {
    let conflicts = conflicts_in(objects);
    let lasting = conflicts.iter().filter(|(first, _)| !comes_and_goes(first));
    let pairs: BTreeSet<_> = lasting.map(|(a, b)| (a.source.name.as_str(), b.source.name.as_str())).collect();
    let names: HashSet<_> = pairs.iter().flat_map(|(a, b)| [*a, *b]).collect();
    let snapshots = snapshots_by(objects, |source| names.get(source.name.as_str()).copied());
    let mut older = BTreeMap::new();
    for (old, new) in pairs.iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
        let Some((before, after)) = snapshots.get(old).zip(snapshots.get(new)) else { continue };
        if after.replaces(before) && after.in_common(before).any(|(a, b)| a.uid == b.uid && !a.uid.is_empty()) {
            older.insert(old.to_string(), new.to_string());
        }
    }
    older
}

fn snapshots_by<K: Ord>(objects: &[Arc<Object>], key: impl Fn(&Source) -> Option<K>) -> BTreeMap<K, Snapshot<'_>> {
    let mut snapshots = BTreeMap::<K, Snapshot>::new();
    for object in objects {
        let Some(key) = key(&object.source) else { continue };
        let snapshot = snapshots.entry(key).or_default();
        snapshot.clock.0 = snapshot.clock.0.max(object.newest_time.map_or(0, |time| time.as_second()));
        snapshot.clock.1 = snapshot.clock.1.max(object.resource_version.parse().unwrap_or(0));
        if !object.id.kind.is_one_of(&["Event", "Pod"]) {
            snapshot.lasting.insert(&object.id, object);
        }
    }
    snapshots
}

impl<'a> Snapshot<'a> {
    fn in_common(&self, other: &Self) -> impl Iterator<Item = (&'a Object, &'a Object)> {
        other.lasting.iter().filter_map(|(id, theirs)| Some((*self.lasting.get(id)?, *theirs)))
    }

    /// Whether this one is clearly later, and holds most of what the old one does.
    fn replaces(&self, old: &Self) -> bool {
        if self.clock <= old.clock {
            return false;
        }
        let has_moved_on = self.in_common(old).any(|(after, before)| {
            before.uid != after.uid || (before.is_record() && before.resource_version != after.resource_version)
        });
        let is_much_later = self.clock.0 - old.clock.0 > SNAPSHOT_SECONDS;
        self.in_common(old).count() * 2 > old.lasting.len() && (has_moved_on || is_much_later)
    }
}
