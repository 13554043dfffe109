//! `objects`: what a dump holds, as `kubectl get` would show it.

mod state;

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

pub use crate::dump::Pattern;

use super::{Error, Request};
use crate::dump::{Object, Place};
use crate::kube::ObjectId;
use crate::mask::{Masker, NoDump, Root, Secrets, Shown, ShownValue};
use crate::release::{Inventory, Reach, Selection, View, claim_of, record};
use crate::value::prose::{Prose, called, listing, prose};
use crate::value::time;

pub struct ObjectRow {
    pub id: ObjectId,
    /// Such as `2/3 ready`; empty for a kind that has no state.
    pub state: Shown,
    /// By the dump's own clock.
    pub age: Option<Shown>,
    pub place: Place,
}

impl ObjectRow {
    pub(super) fn new(object: &Object, masker: Masker, clock: Option<time::Timestamp>) -> Self {
        Self {
            id: object.id.clone(),
            state: masker.show(state::of(object)),
            age: object.created.zip(clock).map(|(created, now)| masker.name(&time::between(created, now))),
            place: object.place(),
        }
    }
}

impl Request<'_> {
    /// By kind, namespace and name.
    pub fn object_rows(mut self, patterns: &[Pattern]) -> Result<Vec<ObjectRow>, Error> {
        let selection = std::mem::take(&mut self.selection);
        let inventory = self.inventory(Reach::AllInPassing)?;
        let (masker, clock) = (inventory.cluster.masker(&NoDump), inventory.cluster.clock());
        let row = |object: &&Object| ObjectRow::new(object, masker, clock);
        Ok(self.chosen(&inventory, &selection, patterns)?.par_iter().map(row).collect())
    }

    /// The same objects, whole. As in kubectl, their managedFields come only on request.
    pub fn objects(mut self, patterns: &[Pattern], with_managers: bool) -> Result<Vec<ShownValue>, Error> {
        // An object may repeat a secret of any release, so all are read.
        let selection = std::mem::take(&mut self.selection);
        let (inventory, _, of_releases) = self.read(Reach::AllInPassing, &|view: &View, _| view.secrets().clone())?;
        let chosen = self.chosen(&inventory, &selection, patterns)?;
        let mut secrets = Secrets::default();
        let of_objects: Vec<_> = inventory.cluster.dump.objects.par_chunks(64).map(secrets_in).collect();
        for part in of_releases.iter().chain(&of_objects) {
            secrets.absorb(part);
        }
        let masker = inventory.cluster.masker(&secrets);
        Ok(chosen.par_iter().map(|object| shown(object, masker, with_managers)).collect())
    }

    fn chosen<'a>(
        &self,
        inventory: &'a Inventory,
        selection: &Selection,
        patterns: &[Pattern],
    ) -> Result<Vec<&'a Object>, Error> {
        self.warn_of_problems(inventory);
        let dump = &inventory.cluster.dump;
        let mut chosen = Vec::new();
        for of_kind in dump.objects.chunk_by(|a, b| a.id.kind == b.id.kind) {
            let kind = &of_kind[0].id.kind;
            let patterns_of_kind: Vec<_> =
                patterns.iter().filter(|one| one.has_kind(kind, &dump.plural(kind))).collect();
            let is_named = |name: &str| patterns.is_empty() || patterns_of_kind.iter().any(|one| one.has_name(name));
            let objects = of_kind.iter().map(Arc::as_ref);
            chosen.extend(objects.filter(|object| is_named(&object.id.name) && is_selected(object, selection)));
        }
        if chosen.is_empty() {
            return Err(Error::new(no_match(&dump.objects)));
        }
        chosen.sort_by_key(|object| (&object.id.kind.name, &object.id));
        Ok(chosen)
    }
}

fn is_selected(object: &Object, selection: &Selection) -> bool {
    let release = record::identify(object).map(|(_, name)| name).or(claim_of(object).map(|(_, name)| name));
    selection.namespace.as_ref().is_none_or(|name| object.id.namespace == *name)
        && selection.release.as_ref().is_none_or(|name| release.unwrap_or(object.mark("release")) == name)
}

/// An empty List would read as the cluster's answer, and the dump may only lack the kind.
fn no_match(objects: &[Arc<Object>]) -> Prose {
    let kinds: BTreeSet<_> = objects.iter().map(|object| object.id.kind.name.as_str()).collect();
    if kinds.is_empty() {
        return "the dump holds no objects; ask for `kubectl get ... -o yaml`".into();
    }
    prose!(
        "the dump holds no such object, though the cluster may. Its kinds are {}; `objects DUMP` lists all",
        listing(kinds.into_iter().map(called))
    )
}

fn secrets_in(objects: &[Arc<Object>]) -> Secrets {
    let mut secrets = Secrets::default();
    for object in objects.iter().filter(|object| !object.is_record()) {
        secrets.learn(&object.body(), Root::Object);
    }
    secrets
}

fn shown(object: &Object, masker: Masker, with_managers: bool) -> ShownValue {
    let mut tree = object.whole();
    if let Some(metadata) = tree.get_mut("metadata").filter(|_| !with_managers) {
        metadata.remove("managedFields");
    }
    // A record holds every secret of its release, also where it is a ConfigMap.
    if let Some(data) = tree.get_mut("data").filter(|_| object.is_record() && !masker.reveals()) {
        for (_, payload) in data.children_mut() {
            *payload = crate::mask::MASK.into();
        }
    }
    masker.tree(&tree, Root::Object)
}
