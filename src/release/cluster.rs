//! Joins each release to its history, its driver, its live objects and the coverage.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, OnceLock};

use super::webhooks::{self, Backend, Webhook};
use super::{Claim, Claims};
use rayon::prelude::*;

use crate::dump::{Absence, Dump, Object, Problem};
use crate::kube::{Version, removed};
use crate::mask::{Masker, Root, Secrets, Style};
use crate::release::failure::normalise;
use crate::release::{Driver, Format, History, Release, Storage, claim_of};
use crate::value::Text;
use crate::value::time::Timestamp;

/// What the dump lacks and the ticket says.
#[derive(Clone, Debug, Default)]
pub struct Ticket {
    pub helm_version: Option<Version>,
    pub kube_version: Option<Version>,
    pub captured_at: Option<Timestamp>,
    pub error: Option<String>,
}

/// The releases that the user asked about.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub namespace: Option<String>,
    pub release: Option<String>,
    pub format: Option<Format>,
}

pub struct Cluster {
    pub dump: Dump,
    pub ticket: Ticket,
    pub selection: Selection,
    /// Sorted by namespace and name. Those outside the selection may be here too.
    pub releases: Vec<Release>,
    pub driver_claims: Vec<Claim>,
    pub problems: Vec<Problem>,
    /// Objects without an owner, by the namespace and name of the release that they say they belong to.
    claims: BTreeMap<(String, String), Vec<Arc<Object>>>,
    error_subject: Option<usize>,
    secrets: OnceLock<Secrets>,
    dead_webhooks: OnceLock<Vec<(Webhook, Backend)>>,
    is_name: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

/// Which records to inflate.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Rules that compare releases with each other need them all.
    Everything,
    SelectedName,
}

impl Selection {
    pub fn includes(&self, release: &Release) -> bool {
        self.namespace.as_ref().is_none_or(|wanted| [&release.namespace, &release.storage.namespace].contains(&wanted))
            && self.release.as_ref().is_none_or(|wanted| *wanted == release.name)
            && self.format.is_none_or(|wanted| wanted == release.storage.format)
    }
}

impl Cluster {
    pub fn new(dump: Dump, drivers: Claims, ticket: Ticket, selection: Selection, reach: Reach) -> Self {
        let wanted =
            |name: &str| reach == Reach::Everything || selection.release.as_ref().is_none_or(|only| only == name);
        let History { releases, problems } = History::read(&dump, drivers.remembered, &wanted);
        let mut claims: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for object in dump.objects.iter().filter(|object| object.owners.is_empty()) {
            if let Some((namespace, name)) = claim_of(object).or_else(|| tiller_claim(object)) {
                claims.entry((namespace.to_string(), name.to_string())).or_default().push(object.clone());
            }
        }
        let problems = dump.problems.iter().cloned().chain(problems).collect();
        let is_name = name_test(&dump, &releases);
        let mut cluster = Self {
            dump,
            ticket,
            selection,
            releases,
            driver_claims: drivers.releases,
            problems,
            claims,
            error_subject: None,
            secrets: OnceLock::new(),
            dead_webhooks: OnceLock::new(),
            is_name,
        };
        cluster.add_releases_without_history(drivers.needs_no_records);
        cluster.error_subject = cluster.find_error_subject();
        cluster
    }

    /// Releases that objects, a HelmRelease or the ticket name, but of which no revision was seen.
    fn add_releases_without_history(&mut self, needs_no_records: fn(&Object) -> bool) {
        let mut unseen = BTreeSet::new();
        let mut consider = |namespace: &str, name: &str, format, stored_in: &str| {
            let known = |release: &Release| {
                release.name == name
                    && [&release.namespace, &release.storage.namespace].contains(&&namespace.to_string())
            };
            let exact = self.named(namespace, name).next().is_some();
            if !exact && !self.releases.iter().any(known) && !unseen.iter().any(|(a, b, _)| a == namespace && b == name)
            {
                unseen.insert((
                    namespace.to_string(),
                    name.to_string(),
                    Storage { format, driver: None, namespace: stored_in.into() },
                ));
            }
        };
        for claim in &self.driver_claims {
            let Some(stored_in) = &claim.storage_namespace else { continue };
            if !self.releases.iter().any(|release| claim.is_on(release)) {
                consider(&claim.namespace, &claim.name, Format::Helm3, stored_in);
            }
        }
        for ((namespace, name), objects) in &self.claims {
            match objects
                .iter()
                .filter(|object| !needs_no_records(object))
                .map(|object| claim_of(object).is_some())
                .max()
            {
                Some(true) => consider(namespace, name, Format::Helm3, namespace),
                // Tiller's names are unique in a cluster, and its labels name no namespace.
                Some(false) if !namespace.is_empty() && self.releases.iter().all(|release| release.name != *name) => {
                    consider(namespace, name, Format::Helm2, "kube-system");
                }
                _ => {}
            }
        }
        if let (Some(_), Some(namespace), Some(name)) =
            (&self.ticket.error, &self.selection.namespace, &self.selection.release)
        {
            consider(namespace, name, Format::Helm3, namespace);
        }
        self.releases.extend(unseen.into_iter().map(|(namespace, name, storage)| Release {
            name,
            namespace,
            storage,
            revisions: Vec::new(),
        }));
        self.releases.sort_by(|a, b| (&a.namespace, &a.name).cmp(&(&b.namespace, &b.name)));
    }

    pub fn selected(&self) -> Vec<&Release> {
        self.releases.iter().filter(|release| self.selection.includes(release)).collect()
    }

    /// There are several where one name has records in different storage.
    pub fn named(&self, namespace: &str, name: &str) -> impl Iterator<Item = &Release> {
        let start = self.releases.partition_point(|release| (&*release.namespace, &*release.name) < (namespace, name));
        self.releases[start..].iter().take_while(move |release| release.namespace == namespace && release.name == name)
    }

    /// The ticket's error, if it is about this release.
    pub fn ticket_error_for(&self, release: &Release) -> Option<&str> {
        let subject = self.releases.get(self.error_subject?)?;
        self.ticket.error.as_deref().filter(|_| std::ptr::eq(subject, release))
    }

    /// The only selected release that the error names or, if it names none, the only one selected.
    fn find_error_subject(&self) -> Option<usize> {
        let error = normalise(self.ticket.error.as_deref()?) + " ";
        let is_named = |at: &usize| {
            let release = &self.releases[*at];
            let name = &release.name;
            // An object often bears a release's name, so a bare quoted word will not do.
            let mentions = [
                format!("\"{name}\" has no"),
                format!("\"{name}\" failed"),
                format!("set to \"{name}\""),
                format!("release {name} "),
                format!("release {release} "),
                format!("v1.{name}.v"),
            ];
            mentions.iter().any(|mention| error.contains(mention))
        };
        let selected: Vec<_> =
            (0..self.releases.len()).filter(|at| self.selection.includes(&self.releases[*at])).collect();
        let named: Vec<_> = selected.iter().copied().filter(is_named).collect();
        if let [only] = if named.is_empty() { selected } else { named }[..] { Some(only) } else { None }
    }

    /// Also those whose records were not inflated.
    pub fn release_names(&self) -> BTreeSet<&str> {
        let recorded = self.dump.objects.iter().filter_map(|object| Some(crate::release::record::identify(object)?.1));
        recorded.chain(self.releases.iter().map(|release| release.name.as_str())).collect()
    }

    pub fn claimed_by(&self, release: &Release) -> &[Arc<Object>] {
        self.claims.get(&(release.namespace.clone(), release.name.clone())).map_or(&[], Vec::as_slice)
    }

    pub fn clock(&self) -> Option<Timestamp> {
        self.ticket.captured_at.or(self.dump.clock())
    }

    pub fn server_version(&self) -> Option<Version> {
        self.ticket.kube_version.or(self.dump.facts.server_version)
    }

    /// The server's version or, failing that, one that it is no older than.
    pub fn least_server_version(&self) -> Option<Version> {
        self.server_version().or(self.dump.facts.kubelet_version)
    }

    /// Whether the server serves an API. None where the dump cannot tell.
    pub fn serves(&self, api_version: &str, kind: &str) -> Option<bool> {
        let served = &self.dump.facts.served;
        match removed::removal(api_version, kind) {
            _ if served.contains(&format!("{api_version}/{kind}")) => Some(true),
            Some(removal) if self.least_server_version().is_some_and(|server| removal.applies_to(server)) => {
                Some(false)
            }
            Some(_) => self.server_version().map(|_| true),
            None => None,
        }
    }

    /// How sure we can be that a release for which the dump has no record has none.
    pub fn absence_of_records(&self, release: &Release) -> Absence {
        let of =
            |driver: Driver| self.dump.facts.coverage.absence_of_records(&driver.kind(), &release.storage.namespace);
        if release.storage.format == Format::Helm2 { Absence::Unknown } else { of(Driver::Secret) }
    }

    /// The webhooks that refuse every request that they match, since nothing answers for them.
    pub fn dead_webhooks(&self) -> &[(Webhook, Backend)] {
        self.dead_webhooks.get_or_init(|| {
            let closed = webhooks::all(&self.dump).into_iter().filter(Webhook::fails_closed);
            let backends = closed.map(|webhook| (webhook.backend(&self.dump), webhook));
            backends
                .filter(|(backend, _)| *backend != Backend::NotKnownDead)
                .map(|(backend, webhook)| (webhook, backend))
                .collect()
        })
    }

    /// The values in the dump's live Secrets.
    pub fn secrets(&self) -> &Secrets {
        if let Some(secrets) = self.secrets.get() {
            return secrets;
        }
        // Not inside `get_or_init`: a thread that waits there could be handed work that needs the result.
        let live: Vec<_> = self
            .dump
            .of_kind("", "Secret")
            .iter()
            .chain(&self.dump.earlier)
            .filter(|object| object.id.kind.is("Secret") && !object.is_record())
            .collect();
        let learn = |objects: &[&Arc<Object>]| {
            let mut secrets = Secrets::default();
            objects.iter().for_each(|object| secrets.learn(object.body(), Root::Object));
            secrets
        };
        let mut all = Secrets::default();
        live.par_chunks(64).map(learn).collect::<Vec<_>>().iter().for_each(|part| all.absorb(part));
        self.secrets.get_or_init(|| all)
    }

    pub fn masker<'a>(&'a self, own: &'a Secrets, style: Style) -> Masker<'a> {
        Masker { style, known: [self.secrets(), own], is_name: &self.is_name }
    }
}

/// Helm 2 adds no marks, but its charts label what they render.
fn tiller_claim(object: &Object) -> Option<(&str, &str)> {
    let name = Some(object.mark("release")).filter(|name| !name.is_empty() && object.mark("heritage") == "Tiller")?;
    Some((&object.id.namespace, name))
}

fn name_test(dump: &Dump, releases: &[Release]) -> Box<dyn Fn(&str) -> bool + Send + Sync> {
    let ids = dump.objects.iter().filter(|object| object.subject.is_none()).map(|object| &object.id);
    let names = ids.flat_map(|id| [id.name.clone(), id.namespace.clone()]);
    let names: HashSet<Text> =
        names.chain(releases.iter().flat_map(|release| [&release.name, &release.namespace].map(Text::from))).collect();
    Box::new(move |word| names.contains(word))
}
