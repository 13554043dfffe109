//! Rebuilds every release's history from records, and from whatever else saw its revisions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::{Format, NAME_ANNOTATION, NAMESPACE_ANNOTATION, Payload, Release, Sighting, Storage, record, saved};
use crate::dump::{Dump, Object, Problem};

pub struct History {
    /// Sorted by namespace, name and storage.
    pub releases: Vec<Release>,
    pub problems: Vec<Problem>,
}

/// The namespace and name of the release that an object says it belongs to.
pub fn claim_of(object: &Object) -> Option<(&str, &str)> {
    let name = Some(object.mark(NAME_ANNOTATION)).filter(|name| !name.is_empty())?;
    Some((object.mark(NAMESPACE_ANNOTATION), name))
}

impl History {
    /// Only the records of releases with a `wanted` name are inflated.
    pub fn read(dump: &Dump, others: Vec<Sighting>, wanted: &(dyn Fn(&str) -> bool + Sync)) -> Self {
        let mut stored: BTreeMap<(Storage, &str), Vec<_>> = BTreeMap::new();
        for object in dump.of_kind("", "Secret").iter().chain(dump.of_kind("", "ConfigMap")) {
            if let Some((storage, name, number)) = record::identify(object) {
                stored.entry((storage, name)).or_default().push((number, object));
            }
        }
        let known = || {
            let recorded = stored.keys().filter(|(storage, _)| storage.format == Format::Helm3);
            let names = recorded.map(|(storage, name)| (storage.namespace.as_str(), *name));
            names.chain(dump.objects.iter().filter_map(|object| claim_of(object))).collect::<BTreeSet<_>>()
        };
        let (sightings, mut problems) = saved::read(dump, known);
        let decoded = stored.into_par_iter().filter(|((_, name), _)| wanted(name));
        let decoded: Vec<_> = decoded.map(|((storage, name), records)| decode(storage, name, records)).collect();
        let mut releases: BTreeMap<(String, String), Vec<Release>> = BTreeMap::new();
        for (release, found) in decoded {
            problems.extend(found);
            releases.entry((release.namespace.clone(), release.name.clone())).or_default().push(release);
        }
        for sighting in sightings.into_iter().chain(others).filter(|sighting| wanted(&sighting.name)) {
            add(&mut releases, sighting);
        }
        let mut releases: Vec<_> = releases.into_values().flatten().collect();
        releases.sort_by(|a, b| (&a.namespace, &a.name, &a.storage).cmp(&(&b.namespace, &b.name, &b.storage)));
        Self { releases, problems }
    }
}

fn decode(storage: Storage, name: &str, mut records: Vec<(u32, &Arc<Object>)>) -> (Release, Vec<Problem>) {
    records.sort_by_key(|(number, _)| *number);
    records.dedup_by_key(|(number, _)| *number);
    let decoded: Vec<_> =
        records.into_par_iter().map(|(number, object)| record::decode(object, name, number)).collect();
    let namespace =
        decoded.iter().rev().find_map(|one| one.namespace.clone()).unwrap_or_else(|| storage.namespace.clone());
    let (revisions, problems): (_, Vec<_>) = decoded.into_iter().map(|one| (one.revision, one.problem)).unzip();
    (Release { name: name.into(), namespace, storage, revisions }, problems.into_iter().flatten().collect())
}

fn add(releases: &mut BTreeMap<(String, String), Vec<Release>>, sighting: Sighting) {
    let Sighting { name, namespace, storage_namespace, format, revision } = sighting;
    // Without payloads, records kept in another namespace are filed under that one.
    let elsewhere =
        storage_namespace.clone().map(|stored_in| (stored_in, name.clone())).filter(|key| releases.contains_key(key));
    let namesakes = releases.entry(elsewhere.unwrap_or_else(|| (namespace.clone(), name.clone()))).or_default();
    let at = namesakes.iter().position(|release| release.storage.format == format).unwrap_or_else(|| {
        let stored_in =
            if format == Format::Helm2 { "kube-system" } else { storage_namespace.as_ref().unwrap_or(&namespace) };
        let storage = Storage { format, driver: None, namespace: stored_in.into() };
        namesakes.push(Release { name, namespace: namespace.clone(), storage, revisions: Vec::new() });
        namesakes.len() - 1
    });
    let release = &mut namesakes[at];
    if release.revisions.iter().all(|own| own.payload != Payload::Intact) {
        release.namespace = namespace;
    }
    let number = if revision.number == 0 { release.last().map_or(0, |last| last.number) } else { revision.number };
    match release.revisions.binary_search_by_key(&number, |own| own.number) {
        Ok(at) if matches!(release.revisions[at].payload, Payload::Absent | Payload::Masked) => {
            release.revisions[at].fill_from(revision)
        }
        // Records are the truth: other accounts may be older or newer than they are.
        Err(at) if !release.has_records() => release.revisions.insert(at, revision),
        _ => {}
    }
}
