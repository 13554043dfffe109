//! One release with all that bears on it. Manifests and objects are parsed on first use, and
//! dropped with the view, so that memory does not grow with the number of releases.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use rayon::prelude::*;

use super::{ApplyPolicy, Cluster};
use crate::dump::{Dump, Object};
use crate::kube::managed::{Actor, Entry};
use crate::kube::{Kind, ObjectId, Shape};
use crate::mask::{Masker, Root, Secrets, Style};
use crate::release::{Client, Content, Document, Hook, Manifest, NAME_ANNOTATION, Release, Revision};
use crate::value::{self, Path, Select, Value};

pub struct View<'a> {
    pub cluster: &'a Cluster,
    pub dump: &'a Dump,
    pub release: &'a Release,
    pub client: Client,
    pub policy: ApplyPolicy,
    rendered: RefCell<HashMap<u32, Rc<Rendered>>>,
    live: RefCell<HashMap<ObjectId, Rc<Live>>>,
    definitions: RefCell<HashMap<Kind, Rc<Value>>>,
    secrets: OnceCell<Secrets>,
}

/// A revision's content, with its manifest read.
pub struct Rendered {
    pub content: Content,
    /// None where the dump does not have it.
    pub manifest: Option<Manifest>,
}

pub struct Live {
    pub object: Arc<Object>,
    pub body: Value,
    managed: OnceCell<Vec<Entry>>,
}

impl Live {
    pub fn new(object: &Arc<Object>) -> Self {
        Self { object: object.clone(), body: object.body(), managed: OnceCell::new() }
    }

    pub fn managed(&self) -> &[Entry] {
        self.managed.get_or_init(|| self.object.managed_fields())
    }

    /// A program that embeds Helm goes by its own name, and is known by having written Helm's marks.
    pub fn actor(&self, entry: &Entry) -> Actor {
        let wrote_marks =
            || entry.subresource.is_empty() && entry.owns(&Path::dotted("metadata.annotations").field(NAME_ANNOTATION));
        match Actor::of(&entry.manager) {
            Actor::Controller if wrote_marks() => Actor::Helm,
            actor => actor,
        }
    }
}

impl<'a> View<'a> {
    pub fn new(cluster: &'a Cluster, release: &'a Release) -> Self {
        Self {
            cluster,
            dump: &cluster.dump,
            release,
            client: Client::for_release(release, cluster.ticket.helm_version),
            policy: cluster
                .driver_claims
                .iter()
                .find(|claim| claim.is_on(release))
                .map_or(ApplyPolicy::PLAIN_HELM, |claim| claim.policy),
            rendered: RefCell::default(),
            live: RefCell::default(),
            definitions: RefCell::default(),
            secrets: OnceCell::new(),
        }
    }

    /// The revision that drift is measured against. An uninstalled release has none, and nor has
    /// Tiller's copy of one that Helm 3 has taken over.
    pub fn base(&self) -> Option<&'a Revision> {
        self.client.drift_base(self.release).filter(|_| !self.release.is_uninstalled() && self.successor().is_none())
    }

    /// The Helm 3 release that has taken this Helm 2 release over.
    pub fn successor(&self) -> Option<&'a Release> {
        let mut namesakes = self.cluster.named(&self.release.namespace, &self.release.name);
        namesakes.find(|other| other.storage.format > self.release.storage.format && !other.revisions.is_empty())
    }

    pub fn rendered(&self, revision: &Revision) -> Rc<Rendered> {
        let mut cache = self.rendered.borrow_mut();
        let read = || {
            let content = revision.content();
            let manifest = content.manifest.clone().map(|text| self.parse_manifest(text));
            Rc::new(Rendered { content, manifest })
        };
        cache.entry(revision.number).or_insert_with(read).clone()
    }

    pub fn parse_manifest(&self, text: String) -> Manifest {
        Manifest::parse(text, &self.release.namespace, self.dump, self.dump.limits.tree)
    }

    /// The object that a hook creates.
    pub fn hook_object(&self, hook: &Hook) -> Option<ObjectId> {
        let body = value::parse(&hook.manifest, &Select::All, self.dump.limits.tree).ok()?;
        let namespace = body.dig("metadata.namespace").filled().unwrap_or(&self.release.namespace);
        Some(Kind::of(body["apiVersion"].str(), body["kind"].filled()?).named(namespace, &hook.name))
    }

    pub fn live(&self, id: &ObjectId) -> Option<Rc<Live>> {
        let object = self.dump.get(id)?;
        Some(self.live.borrow_mut().entry(id.clone()).or_insert_with(|| Rc::new(Live::new(object))).clone())
    }

    /// Whether the server serves a document's API. None where the dump cannot tell.
    pub fn serves(&self, document: &Document) -> Option<bool> {
        let (kind, api_version) = (&document.id.kind, document.api_version());
        if self.dump.get(&document.id).is_some_and(|object| object.api_version == api_version)
            && self.cluster.ticket.kube_version.is_none()
        {
            return Some(true);
        }
        let Some(definition) = self.definition(kind) else { return self.cluster.serves(api_version, &kind.name) };
        let versions = definition.dig("spec.versions").items();
        let is_it =
            |version: &Value| api_version.rsplit('/').next() == version["name"].as_str() && version["served"].is_true();
        (!versions.is_empty()).then(|| versions.iter().any(is_it))
    }

    fn definition(&self, kind: &Kind) -> Option<Rc<Value>> {
        let found = (!kind.is_builtin()).then(|| self.dump.definition_of(kind))??;
        Some(self.definitions.borrow_mut().entry(kind.clone()).or_insert_with(|| Rc::new(found.body())).clone())
    }

    /// Runs `work` with the object's shape: built in, or from its definition if the dump has that.
    pub fn with_shape<T>(&self, object: &Object, work: impl FnOnce(Shape) -> T) -> T {
        let kind = &object.id.kind;
        let Some(definition) = self.definition(kind) else { return work(Shape::of(kind)) };
        work(Shape::defined_by(&definition, object.api_version.rsplit('/').next().unwrap_or_default()))
    }

    /// The base revision's objects if its manifest is known, or else those that claim the release.
    pub fn objects(&self) -> Vec<Arc<Object>> {
        let rendered = self.base().map(|base| self.rendered(base));
        match rendered.as_ref().map(|rendered| &rendered.manifest) {
            Some(Some(manifest)) => {
                manifest.documents.iter().filter_map(|document| self.dump.get(&document.id)).cloned().collect()
            }
            None if !self.release.revisions.is_empty() => Vec::new(),
            _ => self.cluster.claimed_by(self.release).to_vec(),
        }
    }

    /// What the base manifest lists, each object once.
    pub fn listed(&self) -> BTreeSet<ObjectId> {
        let rendered = self.base().map(|base| self.rendered(base));
        let manifests = rendered.iter().flat_map(|rendered| &rendered.manifest);
        manifests.flat_map(|manifest| &manifest.documents).map(|document| document.id.clone()).collect()
    }

    /// The secrets of every revision. Reading them all is costly, so it waits until something is to be shown.
    pub fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| {
            let newest = self.release.newest().map(|revision| revision.number);
            let base = self.base().map(|revision| revision.number);
            let learn = |revision: &Revision| {
                let mut secrets = Secrets::default();
                // An error may quote any part of its revision's manifest.
                let thorough = [newest, base].contains(&Some(revision.number)) || revision.failure().is_some();
                revision.content().teach(&mut secrets, thorough);
                secrets
            };
            let mut all = Secrets::default();
            self.release.revisions.par_iter().map(learn).collect::<Vec<_>>().iter().for_each(|part| all.absorb(part));
            self.objects().iter().for_each(|object| all.learn(object.body(), Root::Object));
            all
        })
    }

    /// The release's secrets, if anything has needed them.
    pub fn into_secrets(self) -> Secrets {
        self.secrets.into_inner().unwrap_or_default()
    }

    pub fn masker(&self, style: Style) -> Masker<'_> {
        self.cluster.masker(self.secrets(), style)
    }
}
