//! Look-ups that are built once, so that no release has to search the whole dump.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::drivers::Drivers;
use crate::dump::{Dump, Object};
use crate::kube::{Kind, ObjectId};
use crate::release::View;

/// How many of a release's newest revisions name the objects that count as its own.
const REVISIONS_SEARCHED: usize = 3;

type Objects<'a> = Vec<&'a Arc<Object>>;

pub struct Index<'a> {
    pub drivers: Drivers,
    /// Those of older snapshots too, each once.
    pub events: Objects<'a>,
    /// By their subject or, where that is gone, by the owners that its name suggests.
    events_about: HashMap<ObjectId, Objects<'a>>,
    earlier: HashMap<&'a ObjectId, Objects<'a>>,
    earlier_owned: HashMap<&'a str, Objects<'a>>,
}

/// An object of a release, as one snapshot shows it.
pub struct Member<'a> {
    pub object: &'a Arc<Object>,
    pub owner: Option<&'a ObjectId>,
    /// False if it comes from an older snapshot.
    pub is_current: bool,
}

pub struct Family<'a> {
    /// With those that are named but gone.
    pub ids: Vec<ObjectId>,
    pub members: Vec<Member<'a>>,
}

impl<'a> Index<'a> {
    pub fn new(dump: &'a Dump) -> Self {
        let mut index = Self {
            drivers: Drivers::read(dump),
            events: Vec::new(),
            events_about: HashMap::new(),
            earlier: HashMap::new(),
            earlier_owned: HashMap::new(),
        };
        for object in &dump.earlier {
            index.earlier.entry(&object.id).or_default().push(object);
            if dump.get(&object.id).is_none() {
                for uid in &object.owners {
                    index.earlier_owned.entry(uid).or_default().push(object);
                }
            }
        }
        let newest_of = |versions: &Objects<'a>| versions.iter().copied().max_by_key(|event| event.newest_time);
        let gone = index.earlier.iter().filter(|(id, _)| id.kind.is("Event") && dump.get(id).is_none());
        let mut expired: Objects = gone.filter_map(|(_, versions)| newest_of(versions)).collect();
        expired.sort_by_key(|event| &event.id);
        index.events = dump.of_kind("", "Event").iter().chain(expired).collect();
        for event in &index.events {
            let Some(subject) = event.subject.as_deref() else { continue };
            let owners = if dump.get(subject).is_none() { likely_owners(subject) } else { Vec::new() };
            for id in owners.into_iter().chain([subject.clone()]) {
                index.events_about.entry(id).or_default().push(event);
            }
        }
        index
    }

    pub fn events_of(&self, family: &Family) -> Objects<'a> {
        let mut seen = HashSet::new();
        let events = family.ids.iter().filter_map(|id| self.events_about.get(id)).flatten();
        events.copied().filter(|event| seen.insert(&event.id)).collect()
    }

    /// What a release lists, what claims it, what drives it, and all that these own.
    pub fn family(&self, view: &View<'a>) -> Family<'a> {
        let mut ids = Vec::new();
        if !view.release.is_taken_over {
            for revision in view.release.revisions.iter().rev().take(REVISIONS_SEARCHED).chain(view.base()) {
                if let Ok(manifest) = view.manifest(revision) {
                    ids.extend(manifest.documents.iter().map(|document| document.id.clone()));
                }
                ids.extend(
                    view.hooks(revision).iter().flatten().flat_map(|hook| view.hook_object(hook)).map(|(id, _)| id),
                );
            }
            ids.extend(view.listed());
            ids.extend(view.cluster.claimed_by(view.release).iter().map(|object| object.id.clone()));
            ids.extend(self.drivers.driven(view).and_then(|driven| Some(driven.object?.id.clone())));
        }
        self.family_of(view.dump, ids)
    }

    pub fn family_of(&self, dump: &'a Dump, roots: Vec<ObjectId>) -> Family<'a> {
        let mut family = Family { ids: Vec::new(), members: Vec::new() };
        let mut waiting: Vec<_> = roots.into_iter().rev().map(|id| (id, None)).collect();
        let mut seen = HashSet::new();
        while let Some((id, owner)) = waiting.pop() {
            if !seen.insert(id.clone()) {
                continue;
            }
            let current = dump.get(&id).map(|object| (object, true));
            let older = self.earlier.get(&id).into_iter().flatten().map(|object| (*object, false));
            for (object, is_current) in current.into_iter().chain(older) {
                let gone = self.earlier_owned.get(object.uid.as_str()).into_iter().flatten().copied();
                let owned = dump.owned_by(object).iter().chain(gone);
                waiting.extend(owned.map(|child| (child.id.clone(), Some(&object.id))));
                waiting.extend(claims_of(dump, object).map(|claim| (claim, Some(&object.id))));
                family.members.push(Member { object, owner, is_current });
            }
            family.ids.push(id);
        }
        family
    }
}

/// A StatefulSet does not own its claims, but their Events say why its pods wait.
fn claims_of(dump: &Dump, object: &Object) -> impl Iterator<Item = ObjectId> {
    let id = &object.id;
    let body = if id.kind.is("StatefulSet") { object.body() } else { Default::default() };
    let pods = dump.owned_by(object).iter().filter(|owned| owned.id.kind.is("Pod"));
    let templates = body.dig("spec.volumeClaimTemplates").items();
    let names = pods
        .flat_map(|pod| templates.iter().map(|claim| format!("{}-{}", claim.dig("metadata.name").str(), pod.id.name)));
    let claims: Vec<_> = names.map(|name| Kind::new("", "PersistentVolumeClaim").named(&id.namespace, &name)).collect();
    claims.into_iter()
}

/// The name before a suffix that a controller generated. Those have no vowels, so they are never words.
pub fn without_generated_suffix(name: &str) -> Option<&str> {
    let (stem, suffix) = name.rsplit_once('-')?;
    let is_generated =
        (5..=10).contains(&suffix.len()) && suffix.chars().all(|c| "bcdfghjklmnpqrstvwxz2456789".contains(c));
    is_generated.then_some(stem)
}

fn likely_owners(gone: &ObjectId) -> Vec<ObjectId> {
    let named = |group, kind, name: Option<&str>| Some(Kind::new(group, kind).named(&gone.namespace, name?));
    let stem = without_generated_suffix(&gone.name);
    let numbered = gone.name.rsplit_once('-').filter(|(_, number)| number.parse::<u64>().is_ok()).map(|(stem, _)| stem);
    let owners = match gone.kind.name.as_str() {
        "Pod" => vec![
            named("apps", "Deployment", stem.and_then(without_generated_suffix)),
            named("apps", "DaemonSet", stem),
            named("batch", "Job", stem),
            named("apps", "StatefulSet", numbered),
        ],
        "ReplicaSet" => vec![named("apps", "Deployment", stem)],
        "Job" => vec![named("batch", "CronJob", numbered)],
        _ => Vec::new(),
    };
    owners.into_iter().flatten().collect()
}
