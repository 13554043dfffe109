//! What to do when an object appears more than once.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::slice::ParallelSliceMut;

use super::{Error, Input, Object};
use crate::kube::ObjectId;
use crate::value::Value;

/// Captures further apart than this are snapshots, even where no release changed between them.
const SNAPSHOT_SECONDS: i64 = 600;

/// One copy of each object, sorted. The higher resourceVersion wins, then the fuller copy.
pub fn distinct(mut objects: Vec<Arc<Object>>) -> Vec<Arc<Object>> {
    objects.par_sort_by(|a, b| a.id.cmp(&b.id));
    let best = objects.chunk_by(|a, b| a.id == b.id).filter_map(|copies| match copies {
        [only] => Some(only),
        _ => copies.iter().rev().max_by_key(|copy| {
            let unmasked = !copy.id.kind.is("Secret") || !copy.body().any(&Value::is_masked);
            (copy.resource_version.parse::<u64>().ok(), unmasked, !copy.managers.is_empty())
        }),
    });
    best.cloned().collect()
}

/// A few objects are made once in a cluster's life, so two versions of one mean two clusters.
pub fn refuse_different_clusters(objects: &[Arc<Object>], inputs: &[Input]) -> Result<(), Error> {
    let mut seen: HashMap<&ObjectId, (String, &Object)> = HashMap::new();
    for object in objects {
        let ObjectId { kind, namespace, name } = &object.id;
        let identity = match (&*kind.name, &**namespace, &**name) {
            ("Namespace", "", "kube-system" | "default") | ("Service", "default", "kubernetes") => {
                object.uid.to_string()
            }
            ("ConfigMap", "kube-system" | "default", "kube-root-ca.crt") => object.uid.to_string(),
            _ => continue,
        };
        match seen.get(&object.id) {
            _ if identity.is_empty() => {}
            Some((known, first)) if *known != identity => {
                let apart = first.source.input != object.source.input;
                let path =
                    |of: &Object| if apart { inputs[of.source.input].path.clone() } else { of.source.name.clone() };
                return Err(Error::DifferentClusters(path(first), path(object), format!("the uid of {}", object.id)));
            }
            _ => drop(seen.insert(&object.id, (identity, object))),
        }
    }
    Ok(())
}

/// Marks each input whose objects a clearly later input holds as well.
pub fn older_snapshots(objects: &[Arc<Object>], inputs: usize) -> Vec<bool> {
    if inputs < 2 {
        return vec![false; inputs];
    }
    let mut contents = vec![HashMap::new(); inputs];
    let mut clocks = vec![(0, 0); inputs];
    // Events and pods come and go, so they say little about whether two captures cover the same ground.
    for object in objects {
        let clock = &mut clocks[object.source.input];
        clock.0 = clock.0.max(object.newest_time.map_or(0, |time| time.as_second()));
        clock.1 = clock.1.max(object.resource_version.parse::<u64>().unwrap_or(0));
        if !object.id.kind.is_one_of(&["Event", "Pod"]) {
            contents[object.source.input].insert(&object.id, &**object);
        }
    }
    let replaces = |old: usize, new: usize| {
        let pairs: Vec<_> =
            contents[old].iter().filter_map(|(id, before)| Some((before, contents[new].get(id)?))).collect();
        let moved_on = pairs.iter().any(|(before, after)| {
            before.uid != after.uid || (before.is_record() && before.resource_version != after.resource_version)
        });
        pairs.len() * 2 > contents[old].len() && (moved_on || clocks[new].0 - clocks[old].0 > SNAPSHOT_SECONDS)
    };
    (0..inputs).map(|old| (0..inputs).any(|new| clocks[new] > clocks[old] && replaces(old, new))).collect()
}
