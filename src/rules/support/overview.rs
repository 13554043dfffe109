//! What a rule on the whole cluster is given.

use std::sync::OnceLock;

use foldhash::{HashMap, HashMapExt};

use super::finding::Finding;
use super::reported::Reported;
use crate::drivers::Drivers;
use crate::dump::{Dump, Object};
use crate::kube::ObjectId;
use crate::release::failure::Cause;
use crate::release::{Cluster, Inventory, Release, View, claim_of};

/// The whole cluster, once each release has been examined.
pub struct Overview<'a> {
    pub inventory: &'a Inventory,
    pub cluster: &'a Cluster,
    pub drivers: &'a Drivers,
    pub dump: &'a Dump,
    /// The releases whose base manifest lists each object.
    pub listed: HashMap<ObjectId, Vec<&'a Release>>,
    by_name: HashMap<&'a str, Vec<&'a Release>>,
    errors: OnceLock<Vec<(&'a Release, Reported)>>,
}

impl<'a> Overview<'a> {
    pub fn new(inventory: &'a Inventory, drivers: &'a Drivers) -> Self {
        let cluster = &inventory.cluster;
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for release in &inventory.releases {
            by_name.entry(release.name.as_str()).or_default().push(&**release);
        }
        Self {
            inventory,
            cluster,
            drivers,
            dump: &cluster.dump,
            listed: HashMap::new(),
            by_name,
            errors: OnceLock::new(),
        }
    }

    /// The releases of this name, in any namespace.
    pub fn namesakes(&self, name: &str) -> impl Iterator<Item = &'a Release> {
        self.by_name.get(name).into_iter().flatten().copied()
    }

    /// The releases whose present error has such a cause, each with that error.
    pub fn failing_with<'s>(
        &'s self,
        is_wanted: impl Fn(&Cause) -> bool + 's,
    ) -> impl Iterator<Item = &'s (&'a Release, Reported)> {
        let errors = self.errors.get_or_init(|| {
            let of_release = |release: &'a Release| {
                Reported::all_of(self.cluster, release).into_iter().map(move |error| (release, error))
            };
            self.inventory.releases.iter().flat_map(|release| of_release(release)).collect()
        });
        errors.iter().filter(move |(_, error)| error.causes.iter().any(&is_wanted))
    }

    /// The release that an object belongs to, by a manifest or by its own marks.
    pub fn release_of(&self, object: &Object) -> Option<&Release> {
        let by_marks = || claim_of(object).and_then(|(namespace, name)| self.inventory.named(namespace, name).next());
        self.listed.get(&object.id).and_then(|releases| releases.first().copied()).or_else(by_marks)
    }

    pub fn attribute(&self, finding: Finding, object: &Object) -> Finding {
        match self.release_of(object) {
            Some(release) => finding.of(release),
            None => finding,
        }
    }

    /// The release that a HelmRelease drives.
    pub fn driven_by(&self, id: &ObjectId) -> Option<View<'_>> {
        let flux = self.drivers.helm_release(id)?;
        // Where each tenant has a release of one name, the namespace finds it sooner.
        let in_target =
            self.inventory.named(&flux.target_namespace, &flux.release_name).find(|release| flux.drives(release));
        let release = in_target.or_else(|| self.namesakes(&flux.release_name).find(|release| flux.drives(release)))?;
        Some(View::new(self.cluster, release))
    }
}
