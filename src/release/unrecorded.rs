//! Releases of which the dump has no record, but which Helm's output, a driver, an object, a log or the ticket names.

use std::collections::{BTreeMap, HashSet};

use super::{Cluster, Format, Release, Sighting, Storage, claim_of};

/// The releases found so far, by namespace, name and format.
struct Found<'a> {
    releases: BTreeMap<(String, String, Format), Release>,
    recorded: HashSet<(&'a str, &'a str, Format)>,
    /// Each namespace in which a release has its objects or its records, with its name.
    places: HashSet<(String, String)>,
}

pub fn releases(cluster: &Cluster, recorded: &[&Release], sightings: Vec<Sighting>) -> Vec<Release> {
    let mut found = Found { releases: BTreeMap::new(), recorded: HashSet::new(), places: HashSet::new() };
    for release in recorded {
        found.recorded.insert((&release.namespace, &release.name, release.storage.format));
        found.note_places(release);
    }
    for sighting in sightings {
        found.add_sighting(sighting);
    }
    for claim in cluster.driver_claims.values().flatten() {
        match &claim.storage_namespace {
            Some(stored_in) if !found.has(stored_in, &claim.name) => {
                found.add_named(&claim.namespace, &claim.name, Format::Helm3, stored_in);
            }
            _ => {}
        }
    }
    let names: HashSet<_> = found.places.iter().map(|(_, name)| name.clone()).collect();
    for ((namespace, name), objects) in &cluster.marked {
        let mut expecting = objects.iter().filter(|object| !(cluster.needs_no_records)(object)).peekable();
        if expecting.peek().is_none() {
            continue;
        }
        if expecting.any(|object| claim_of(object).is_some()) {
            found.add_named(namespace, name, Format::Helm3, namespace);
        } else if !namespace.is_empty() && !names.contains(name) {
            // Tiller's names are unique in a cluster, and its labels name no namespace.
            found.add_named(namespace, name, Format::Helm2, TILLERS_NAMESPACE);
        }
    }
    for (namespace, name) in cluster.described_releases() {
        found.add_named(namespace, name, Format::Helm3, namespace);
    }
    if let Some((namespace, name)) = cluster.commanded_release()
        && (!namespace.is_empty() || found.places.iter().all(|(_, other)| other != name))
    {
        found.add_named(namespace, name, Format::Helm3, namespace);
    }
    let selection = &cluster.selection;
    if let (Some(_), Some(namespace), Some(name)) = (&cluster.ticket.error, &selection.namespace, &selection.release) {
        found.add_named(namespace, name, Format::Helm3, namespace);
    }
    let mut releases: Vec<_> = found.releases.into_values().collect();
    for release in &mut releases {
        release.weigh_losses(&cluster.dump);
    }
    releases
}

const TILLERS_NAMESPACE: &str = "kube-system";

impl Found<'_> {
    fn note_places(&mut self, release: &Release) {
        for namespace in [&release.namespace, &release.storage.namespace] {
            self.places.insert((namespace.clone(), release.name.clone()));
        }
    }

    fn has(&self, namespace: &str, name: &str) -> bool {
        self.places.contains(&(namespace.into(), name.into()))
    }

    fn add(&mut self, namespace: &str, name: &str, format: Format, stored_in: &str) -> &mut Release {
        let release = Release::new(name, namespace, Storage { format, driver: None, namespace: stored_in.into() });
        self.note_places(&release);
        self.releases.entry((namespace.into(), name.into(), format)).or_insert(release)
    }

    fn add_named(&mut self, namespace: &str, name: &str, format: Format, stored_in: &str) {
        if !self.has(namespace, name) {
            self.add(namespace, name, format, stored_in);
        }
    }

    fn add_sighting(&mut self, sighting: Sighting) {
        let Sighting { name, namespace, storage_namespace, format, .. } = &sighting;
        // Its records are in another namespace, and were read.
        if self.recorded.contains(&(namespace.as_str(), name.as_str(), *format)) {
            return;
        }
        let stored_in = match format {
            Format::Helm2 => TILLERS_NAMESPACE,
            Format::Helm3 => storage_namespace.as_ref().unwrap_or(namespace),
        };
        self.add(namespace, name, *format, stored_in).add_sighting(sighting);
    }
}
