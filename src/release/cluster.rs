//! The cluster as the dump and the ticket show it: all that surrounds a release, and needs no record opened.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::autoscalers::Autoscalers;
use super::belonging::Belongings;
use super::logged::{self, Logged};
use super::opened::Opened;
use super::pods::PodIndex;
use super::webhooks::{self, Backend, Webhook};
use super::{Claim, Claims, Driver, Format, Release, Selection, Ticket, claim_of, record};
use crate::dump::{Absence, Dump, Gap, Object, Scope};
use crate::kube::{Kind, ObjectId, Version, references, removed};
use crate::mask::{Knowledge, Level, Masker, Root, Secrets};
use crate::value::time::Timestamp;
use crate::value::{Select, Text, Value};

type ByRelease = BTreeMap<(String, String), Vec<Arc<Object>>>;

pub struct Cluster {
    pub dump: Dump,
    pub ticket: Ticket,
    pub selection: Selection,
    /// Set where the ticket's error comes from a log.
    pub(super) logged: Option<Logged>,
    /// By the release's name.
    pub(super) driver_claims: BTreeMap<String, Vec<Claim>>,
    pub(super) needs_no_records: fn(&Object) -> bool,
    /// Objects without an owner, by the namespace and name of the release that they say they belong to.
    pub(super) marked: ByRelease,
    /// Objects that bear Helm's marks, with the release in them masked.
    pub(super) marked_unreadably: Vec<Arc<Object>>,
    troubled: HashSet<String>,
    /// Releases whose records some program keeps in a form of its own.
    stored_otherwise: HashSet<String>,
    /// Whether a manifest from outside the dump is to be compared with it.
    pub(super) has_proposal: bool,
    pub(super) opened: Opened,
    secrets: OnceLock<Secrets>,
    autoscalers: OnceLock<Autoscalers>,
    belongings: OnceLock<Belongings>,
    dead_webhooks: OnceLock<Vec<(Webhook, Backend)>>,
    node_ports: OnceLock<HashMap<i64, Arc<Object>>>,
    secrets_due: OnceLock<HashSet<ObjectId>>,
    pods: Mutex<HashMap<String, Arc<OnceLock<Arc<PodIndex>>>>>,
    is_name: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

impl Cluster {
    pub fn new(mut dump: Dump, claims: Claims, mut ticket: Ticket, selection: Selection) -> Self {
        let logged = logged::complete(&mut ticket, &mut dump);
        let (is_name, (marked, marked_unreadably)) = rayon::join(|| name_test(&dump), || marked(&dump));
        let mut driver_claims = BTreeMap::<_, Vec<_>>::new();
        for claim in claims.releases {
            driver_claims.entry(claim.name.clone()).or_default().push(claim);
        }
        let lookalikes =
            dump.of_kind("", "Secret").iter().filter(|object| object.has_a_records_name() && !object.is_record());
        let stored_otherwise = lookalikes.filter_map(|object| Some(record::in_name(object)?.0.to_string())).collect();
        Self {
            is_name,
            opened: Opened::new(&dump),
            dump,
            ticket,
            selection,
            logged,
            driver_claims,
            needs_no_records: claims.needs_no_records,
            marked,
            marked_unreadably,
            troubled: claims.troubled,
            stored_otherwise,
            has_proposal: false,
            secrets: OnceLock::new(),
            autoscalers: OnceLock::new(),
            belongings: OnceLock::new(),
            dead_webhooks: OnceLock::new(),
            node_ports: OnceLock::new(),
            secrets_due: OnceLock::new(),
            pods: Mutex::default(),
        }
    }

    pub fn claim_on(&self, release: &Release) -> Option<&Claim> {
        self.driver_claims.get(&release.name)?.iter().find(|claim| claim.is_on(release))
    }

    /// Whether its driver reports trouble, so that the rules on drivers will come back to it.
    pub fn is_troubled(&self, release: &Release) -> bool {
        self.troubled.contains(&release.name)
    }

    /// The objects that bear the release's marks.
    pub fn claimed_by(&self, release: &Release) -> &[Arc<Object>] {
        self.marked.get(&(release.namespace.clone(), release.name.clone())).map_or(&[], Vec::as_slice)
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

    /// What it shows that the dump has no record of a release.
    pub fn absence_of_records(&self, release: &Release) -> Result<Absence, Gap> {
        if let Some(gap) = &release.open_history {
            return Err(gap.clone());
        }
        // Tiller may run in any namespace.
        if release.storage.format == Format::Helm2 || self.stored_otherwise.contains(&release.name) {
            return Err(Gap::not_collected(Scope::History));
        }
        self.dump.facts.coverage.absence_of_records(&Driver::Secret.kind(), &release.storage.namespace)
    }

    pub(super) fn autoscalers(&self) -> &Autoscalers {
        self.autoscalers.get_or_init(|| Autoscalers::of(&self.dump))
    }

    pub(super) fn belongings(&self) -> &Belongings {
        self.belongings.get_or_init(|| Belongings::of(self))
    }

    /// The Service that has a node port.
    pub fn holder_of(&self, node_port: i64) -> Option<&Arc<Object>> {
        let index = self.node_ports.get_or_init(|| {
            let mut index = HashMap::new();
            for service in self.dump.of_kind("", "Service") {
                index.extend(node_ports(&service.body()).map(|port| (port, service.clone())));
            }
            index
        });
        index.get(&node_port)
    }

    /// Whether an object in the cluster asks a controller to make this Secret.
    pub fn is_due_from_a_controller(&self, secret: &ObjectId) -> bool {
        let made_by = |maker: &Arc<Object>| {
            let name = references::secret_made_by(&maker.id.kind, &maker.body())?;
            Some(Kind::new("", "Secret").named(&maker.id.namespace, &name))
        };
        let makers = references::SECRET_MAKERS.iter().flat_map(|(group, kind, _)| self.dump.of_kind(group, kind));
        self.secrets_due.get_or_init(|| makers.filter_map(made_by).collect()).contains(secret)
    }

    /// Built on first use, since most Services select a workload of their own release.
    pub fn pods_in(&self, namespace: &str) -> Arc<PodIndex> {
        let slot = self.pods.lock().entry(namespace.into()).or_default().clone();
        slot.get_or_init(|| Arc::new(PodIndex::of_namespace(&self.dump, namespace))).clone()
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

    /// What is secret whichever release is looked at: live Secrets, the values that drivers keep in their own
    /// objects, and the credentials in the ticket.
    pub fn secrets(&self) -> &Secrets {
        if let Some(secrets) = self.secrets.get() {
            return secrets;
        }
        // The strict level must know every name too, or it would hide them in messages.
        let is_read_whole = |object: &Object| object.id.kind.name == "Secret" || self.ticket.masking == Level::Strict;
        // Not inside `get_or_init`: a thread that waits there could be handed work that needs the result.
        let live: Vec<_> = self
            .dump
            .objects
            .iter()
            .chain(&self.dump.earlier)
            .filter(|object| !object.is_record() && (is_read_whole(object) || !object.id.kind.is_builtin()))
            .collect();
        let learn = |objects: &[&Arc<Object>]| {
            let mut secrets = Secrets::default();
            for object in objects {
                static SPEC: Select = Select::pick(&[("kind", Select::All), ("spec", Select::All)]);
                secrets.learn(&if is_read_whole(object) { object.whole() } else { object.read(&SPEC) }, Root::Object);
            }
            secrets
        };
        let mut all = Secrets::default();
        all.learn_text(self.ticket.error.as_deref().unwrap_or_default());
        all.learn_text(self.failed_command().map_or("", |command| &command.text));
        live.par_chunks(64).map(learn).collect::<Vec<_>>().iter().for_each(|part| all.absorb(part));
        self.secrets.get_or_init(|| all)
    }

    /// Takes in the manifest of an upgrade that is only proposed.
    pub fn propose(&mut self, manifest: &str) {
        self.has_proposal = true;
        self.secrets();
        if let Some(secrets) = self.secrets.get_mut() {
            secrets.learn_documents(manifest, Root::Object);
        }
    }

    /// `of_releases` is what their views have learned.
    pub fn masker<'a>(&'a self, of_releases: &'a dyn Knowledge) -> Masker<'a> {
        Masker::new(self.ticket.masking, [self, of_releases])
    }
}

impl Knowledge for Cluster {
    fn secrets(&self) -> Option<&Secrets> {
        Some(self.secrets())
    }

    fn is_identity(&self, word: &str) -> bool {
        (self.is_name)(word)
    }
}

/// Those that a Service states or was given.
pub fn node_ports(service: &Value) -> impl Iterator<Item = i64> {
    let ports = service.dig("spec.ports").items().iter().map(|port| &port["nodePort"]);
    ports.chain([service.dig("spec.healthCheckNodePort")]).filter_map(Value::int).filter(|port| *port > 0)
}

/// `Cluster::marked` and `Cluster::marked_unreadably`.
fn marked(dump: &Dump) -> (ByRelease, Vec<Arc<Object>>) {
    let (mut marked, mut unreadably) = (ByRelease::new(), Vec::new());
    for object in dump.objects.iter().filter(|object| object.owners.is_empty()) {
        match claim_of(object).or_else(|| tiller_claim(object)) {
            Some((namespace, name)) => marked.entry((namespace.into(), name.into())).or_default().push(object.clone()),
            None if object.has_masked_marks && !object.is_record() => unreadably.push(object.clone()),
            None => {}
        }
    }
    (marked, unreadably)
}

/// Helm 2 adds no marks, but its charts label what they render.
fn tiller_claim(object: &Object) -> Option<(&str, &str)> {
    let name = Some(object.mark("release")).filter(|name| !name.is_empty() && object.mark("heritage") == "Tiller")?;
    Some((&object.id.namespace, name))
}

/// Tells whether a word is the name of an object, a namespace or a release.
fn name_test(dump: &Dump) -> Box<dyn Fn(&str) -> bool + Send + Sync> {
    let mut names = foldhash::HashSet::<Text>::default();
    for object in dump.objects.iter().chain(dump.statuses.all()).filter(|object| object.subject.is_none()) {
        names.extend([object.id.name.clone(), object.id.namespace.clone()]);
        names.extend(record::identify(object).map(|(_, name)| name.into()));
        names.extend(claim_of(object).into_iter().flat_map(|(namespace, name)| [namespace.into(), name.into()]));
    }
    Box::new(move |word| names.contains(word))
}
