//! All the releases of a dump. One worker takes a group of records, inflates each once, and has its
//! releases examined while their contents are at hand; only summaries outlive the group.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rayon::prelude::*;

use super::groups::{self, Key};
use super::{Cluster, Format, Release, Sighting, Storage, View, history, rendered, saved, unrecorded};
use crate::dump::{Object, Problem};

pub struct Inventory {
    pub cluster: Cluster,
    /// Sorted by namespace, name and storage. Those outside the selection may be here too.
    pub releases: Vec<Arc<Release>>,
    /// The dump's, and those of its records.
    pub problems: Vec<Problem>,
}

/// Which records are inflated, and for how long their contents stay in memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Rules that compare releases need them all. Contents go as soon as their release has been examined.
    AllInPassing,
    /// For a question that comes back to the contents. They are kept packed.
    AllKept,
    /// Only the records of the selected name, which are kept.
    SelectedName,
    /// None of them, for work that opens each record itself.
    NoRecords,
}

/// A release, and what came of examining it. None while that waits for the other releases to be known.
type Visited<T> = (Release, Option<Box<T>>);

/// The work that all groups share.
struct Visit<'a, T> {
    cluster: &'a Cluster,
    groups: &'a BTreeMap<Key, Vec<Arc<Object>>>,
    reach: Reach,
    examine: &'a (dyn Fn(&View) -> T + Sync),
    has_met_a_selected_release: AtomicBool,
}

impl Inventory {
    /// The results of `examine` are in the order of the releases. `progress` is told the groups done, and their number.
    pub fn read<T: Send>(
        cluster: Cluster,
        remembered: Vec<Sighting>,
        reach: Reach,
        examine: &(dyn Fn(&View) -> T + Sync),
        progress: &(dyn Fn(u64, Option<u64>) + Sync),
    ) -> (Self, Vec<T>) {
        let groups = groups::of(&cluster.dump);
        let is_wanted = |name: &str| {
            reach != Reach::SelectedName || cluster.selection.release.as_ref().is_none_or(|only| only == name)
        };
        let (mut sightings, saved_problems) =
            saved::read(&cluster.dump, &cluster.selection, || known_names(&cluster, &groups));
        sightings.extend(remembered);
        sightings.retain(|sighting| is_wanted(&sighting.name));
        let (mut grouped, ungrouped) = sort_sightings(sightings, &groups);
        let work: Vec<_> = groups
            .keys()
            .filter(|key| reach != Reach::NoRecords && is_wanted(&key.1))
            .map(|key| (key, grouped.remove(key)))
            .collect();

        let visit =
            Visit { cluster: &cluster, groups: &groups, reach, examine, has_met_a_selected_release: false.into() };
        let (done, total) = (AtomicU64::new(0), work.len() as u64);
        let visit_group = |(key, sightings): (&Key, Option<_>)| {
            progress(done.fetch_add(1, Ordering::Relaxed), Some(total));
            visit.group(key, sightings.unwrap_or_default())
        };
        // Releases differ much in size, so they are handed out one by one.
        let (visited, record_problems): (Vec<_>, Vec<_>) =
            work.into_par_iter().with_max_len(1).map(visit_group).unzip();
        let mut visited: Vec<_> = visited.into_iter().flatten().collect();

        let recorded: Vec<_> = visited.iter().map(|(release, _)| release).collect();
        let others = unrecorded::releases(&cluster, &recorded, ungrouped);
        visited.extend(others.into_iter().filter(|release| is_wanted(&release.name)).map(|release| (release, None)));
        let rendered = rendered::releases(&cluster, &Vec::from_iter(visited.iter().map(|(release, _)| release)));
        visited.extend(rendered.into_iter().filter(|release| is_wanted(&release.name)).map(|release| (release, None)));
        visited.sort_by(|(a, _), (b, _)| (&a.namespace, &a.name, &a.storage).cmp(&(&b.namespace, &b.name, &b.storage)));
        relate(&cluster, &mut visited);
        let finish = |(mut release, examined): Visited<T>| {
            let examined = examined.map_or_else(|| visit.release(&mut release), |examined| *examined);
            (Arc::new(release), examined)
        };
        let (releases, results) = visited.into_par_iter().map(finish).unzip();
        let problems = cluster.dump.problems.iter().cloned().chain(saved_problems);
        let problems = problems.chain(record_problems.into_iter().flatten()).collect();
        (Self { cluster, releases, problems }, results)
    }

    pub fn selected(&self) -> Vec<&Release> {
        self.releases
            .iter()
            .map(|release| &**release)
            .filter(|release| self.cluster.selection.includes(release))
            .collect()
    }

    /// There are several where one name has records in different storage.
    pub fn named(&self, namespace: &str, name: &str) -> impl Iterator<Item = &Release> {
        let start = self.releases.partition_point(|release| (&*release.namespace, &*release.name) < (namespace, name));
        let from_there = self.releases[start..].iter().map(|release| &**release);
        from_there.take_while(move |release| release.namespace == namespace && release.name == name)
    }
}

impl<T> Visit<'_, T> {
    fn group(&self, key: &Key, sightings: Vec<Sighting>) -> (Vec<Visited<T>>, Vec<Problem>) {
        let mut problems = Vec::new();
        let is_a_group = |name: &str| self.groups.contains_key(&(key.0.clone(), name.into()));
        let mut releases = history::decode(key, &self.groups[key], &self.cluster.opened, &is_a_group, &mut problems);
        for sighting in sightings {
            if let Some(release) = releases.iter_mut().find(|release| release.name == sighting.name) {
                release.add_sighting(sighting);
            }
        }
        let visit = |mut release: Release| {
            release.weigh_losses(&self.cluster.dump);
            if self.waits_for_others(&release) {
                release.pack_contents();
                return (release, None);
            }
            let examined = self.release(&mut release);
            (release, Some(Box::new(examined)))
        };
        (releases.into_iter().map(visit).collect(), problems)
    }

    /// Whether `relate` may have something to say of it.
    fn waits_for_others(&self, release: &Release) -> bool {
        let cluster = self.cluster;
        let may_be_taken_over = release.storage.format == Format::Helm2;
        if cluster.ticket.error.is_none() || !cluster.selection.includes(release) {
            return may_be_taken_over;
        }
        // An error that names no release is about the only one selected, so a second cannot be its subject.
        let is_first = !self.has_met_a_selected_release.swap(true, Ordering::Relaxed);
        may_be_taken_over || is_first || cluster.error_names(release)
    }

    fn release(&self, release: &mut Release) -> T {
        release.rendering = self.cluster.rendering_in_force(release);
        let examined = (self.examine)(&View::new(self.cluster, release));
        match self.reach {
            Reach::SelectedName => {}
            Reach::AllInPassing if !self.cluster.is_troubled(release) => release.drop_contents(),
            _ => release.pack_contents(),
        }
        examined
    }
}

/// What can be said of a release only beside the others.
fn relate<T>(cluster: &Cluster, visited: &mut [Visited<T>]) {
    for namesakes in visited.chunk_by_mut(|(a, _), (b, _)| a.namespace == b.namespace && a.name == b.name) {
        let has_successor =
            namesakes.iter().any(|(other, _)| other.storage.format == Format::Helm3 && !other.revisions.is_empty());
        for (release, _) in namesakes {
            release.is_taken_over = has_successor && release.storage.format == Format::Helm2;
        }
    }
    if cluster.ticket.error.is_none() {
        return;
    }
    let mut selected: Vec<_> = visited.iter_mut().map(|(release, _)| release).collect();
    selected.retain(|release| cluster.selection.includes(release));
    if cluster.commanded_release().is_some() || selected.iter().any(|release| cluster.error_names(release)) {
        selected.retain(|release| cluster.error_names(release));
    }
    if let [only] = selected.as_mut_slice() {
        only.is_error_subject = !cluster.has_overcome_error(only);
    }
}

/// The namespace and name of each release that records or marks show, for Helm output that names none.
fn known_names<'a, V>(cluster: &'a Cluster, groups: &'a BTreeMap<Key, V>) -> BTreeSet<(&'a str, &'a str)> {
    let recorded = groups.keys().filter(|(storage, _)| storage.format == Format::Helm3);
    let names = recorded.map(|(storage, name)| (storage.namespace.as_str(), name.as_str()));
    let in_text =
        cluster.described_releases().chain(cluster.commanded_release().filter(|(namespace, _)| !namespace.is_empty()));
    names.chain(cluster.dump.objects.iter().filter_map(|object| super::claim_of(object))).chain(in_text).collect()
}

/// Gives each sighting to the group of records that it is about, and returns those that have none.
fn sort_sightings<V>(
    sightings: Vec<Sighting>,
    groups: &BTreeMap<Key, V>,
) -> (HashMap<Key, Vec<Sighting>>, Vec<Sighting>) {
    let mut storages = HashMap::<_, Vec<&Storage>>::new();
    for (storage, name) in groups.keys() {
        // Tiller keeps all its records in one namespace, which its output does not give.
        let namespace = if storage.format == Format::Helm2 { "" } else { &storage.namespace };
        storages.entry((storage.format, namespace, name.as_str())).or_default().push(storage);
    }
    let (mut grouped, mut ungrouped) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for sighting in sightings {
        let namespace = match sighting.format {
            Format::Helm2 => "",
            Format::Helm3 => sighting.storage_namespace.as_ref().unwrap_or(&sighting.namespace),
        };
        let storage = storages.get(&(sighting.format, namespace, &sighting.name)).map(|found| found[0].clone());
        match storage {
            Some(storage) => grouped.entry((storage, sighting.name.clone())).or_default().push(sighting),
            None => ungrouped.push(sighting),
        }
    }
    (grouped, ungrouped)
}
