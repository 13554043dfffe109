//! What Helm sends for each object of a manifest, and whether the API server admits it.

use std::collections::BTreeSet;

use super::operation::Simulation;
use super::update::{faults_on_create, update};
use super::{Blame, Blocker, Effect, Method, blame, losses, stored, take_over};
use crate::dump::{Gap, GapCause, Lookup, Scope};
use crate::kube::validation::Fault;
use crate::kube::{Kind, ObjectId, Shape, convert, definition, immutable, version_in};
use crate::release::cluster::node_ports;
use crate::release::webhooks::Backend;
use crate::release::{Document, Hook, Live, Manifest, POLICY_ANNOTATION, add_ownership_marks, webhooks};
use crate::value::{Path, Value};

impl Simulation<'_> {
    /// Helm's `Client.Update`.
    pub(super) fn apply(&mut self, old: &Manifest, new: &Manifest, hooks: &[Hook], action: &str) {
        self.run_hooks(hooks, &format!("pre-{action}"));
        let starts_from_live =
            action == "rollback" && self.prediction.method == Method::ThreeWay && self.rollback_takes_over();
        for document in &new.documents {
            self.convert(document);
            match self.view.live_of(document) {
                Lookup::Found(live) => match old.get(&document.id) {
                    None if starts_from_live => self.take_over(document, &live),
                    base => self.update(&base.unwrap_or(document).body, document, &live),
                },
                // Kubernetes empties a namespace that is being deleted, so the object is gone or soon will be.
                Lookup::Unread(_) if old.get(&document.id).is_some() => self.check_namespace(&document.id),
                Lookup::Unread(_) | Lookup::Absent(_) => self.create(document),
            }
        }
        let client = self.view.client;
        let honours_policy = client.between([2, 13, 0], [3, 0, 0]) || client.at_least(3, 2, 0);
        for document in old.documents.iter().filter(|document| new.get(&document.id).is_none()) {
            // Here the policy is read from the live object.
            self.delete(document, |live| {
                honours_policy && live.dig("metadata.annotations")[POLICY_ANNOTATION].str() == "keep"
            });
        }
        self.run_hooks(hooks, &format!("post-{action}"));
    }

    fn create(&mut self, document: &Document) {
        let object = document.id.clone();
        for fault in faults_on_create(self.view, self.prediction.method, &object.kind, &document.body) {
            self.block(Blocker::Invalid { object: object.clone(), fault, blame: Blame::Chart });
        }
        self.check_namespace(&object);
        self.check_node_ports(&object, &document.body);
        let stated = convert::as_stored(&object.kind, &document.body, document.api_version());
        let mut after =
            stored::create(Shape::of(&object.kind), stated.as_ref().unwrap_or(&document.body)).unwrap_or_default();
        for name in ["apiVersion", "kind"] {
            *after.slot(name) = document.body[name].clone();
        }
        if self.view.client.at_least(3, 2, 0) {
            add_ownership_marks(&mut after, self.view.release);
        }
        self.admit("CREATE", &object, &after);
        self.prediction.effects.push(Effect { object, before: Value::Null, after });
    }

    /// With the live object as its base, the patch removes all that the manifest does not state.
    fn take_over(&mut self, new: &Document, live: &Live) {
        match take_over::fault(&new.id.kind, &new.body, &live.body) {
            Some(fault) => self.block(Blocker::Invalid { object: new.id.clone(), fault, blame: Blame::Change }),
            None => self.update(&live.body, new, live),
        }
    }

    fn update(&mut self, base: &Value, new: &Document, live: &Live) {
        let (object, method) = (new.id.clone(), self.prediction.method);
        let result = update(self.view, method, base, &new.body, live);
        if !result.is_certain {
            self.view.note(Gap::not_collected(Scope::ManagedFields));
        }
        if result.merged != live.body
            || method == Method::ServerSide
            || (method == Method::ThreeWay && !is_spelt_as(&new.body, &live.body))
        {
            self.admit("UPDATE", &object, &result.merged);
        }
        if !result.conflicts.is_empty() {
            self.block(Blocker::Conflict { object: object.clone(), conflicts: result.conflicts });
        }
        if !result.immutable.is_empty() {
            self.block(Blocker::Immutable { object: object.clone(), fields: result.immutable });
        }
        for fault in result.faults.into_iter().chain(self.cannot_grow(live, &result.merged)) {
            let blame = blame::of(self.view, method, [base, &new.body], live, &fault);
            self.block(Blocker::Invalid { object: object.clone(), fault, blame });
        }
        if result.merged != live.body || *base != new.body {
            let lost = self.view.with_shape(&live.object, |shape| losses::of(shape, new, &live.body, &result.merged));
            self.prediction.losses.extend(lost);
        }
        if result.merged != live.body {
            self.check_node_ports(&object, &result.merged);
            self.prediction.effects.push(Effect { object, before: live.body.clone(), after: result.merged });
        }
    }

    fn check_namespace(&mut self, object: &ObjectId) {
        let namespace = Kind::new("", "Namespace").named("", &object.namespace);
        let is_terminating = self.view.dump.get(&namespace).is_some_and(|namespace| namespace.terminating);
        let tells_it = |told: &Blocker| matches!(told, Blocker::NamespaceTerminating { namespace: other, .. } if *other == namespace);
        if is_terminating && !self.prediction.blockers.iter().any(tells_it) {
            self.block(Blocker::NamespaceTerminating { object: object.clone(), namespace });
        }
    }

    /// Helm deletes last, so only a Service that it has updated before this one can have let go of a port.
    fn check_node_ports(&mut self, object: &ObjectId, wanted: &Value) {
        if !object.kind.is("Service") {
            return;
        }
        for port in node_ports(wanted).collect::<BTreeSet<_>>() {
            let is_untouched = |holder: &&ObjectId| *holder != object && !self.written_services.contains(*holder);
            let in_cluster = self.view.cluster.holder_of(port).map(|holder| &holder.id).filter(is_untouched);
            if let Some(holder) = in_cluster.or(self.claimed_ports.get(&port)).cloned() {
                self.block(Blocker::NodePortTaken { object: object.clone(), port, holder });
            }
            self.claimed_ports.entry(port).or_insert_with(|| object.clone());
        }
        self.written_services.insert(object.clone());
    }

    /// The server calls a conversion webhook for any version but the one that it stores.
    fn convert(&mut self, document: &Document) {
        let Some((object, body)) =
            self.view.dump.definition_of(&document.id.kind).zip(self.view.definition(&document.id.kind))
        else {
            return;
        };
        let version = definition::version(&body, version_in(document.api_version()));
        let Some(webhook) = webhooks::of_conversion(object, &body)
            .filter(|_| version.is_some_and(|(_, entry)| !entry["storage"].is_true()))
        else {
            return;
        };
        let backend = webhook.backend(self.view.dump);
        if backend != Backend::NotKnownDead {
            self.block(Blocker::Webhook {
                object: document.id.clone(),
                configuration: object.id.clone(),
                name: webhook.name().into(),
                backend,
            });
        }
    }

    fn cannot_grow(&self, claim: &Live, merged: &Value) -> Option<Fault> {
        let grows = immutable::claim_size(merged) > immutable::claim_size(&claim.body);
        if !claim.object.id.kind.is("PersistentVolumeClaim") || !grows {
            return None;
        }
        let class = claim.body.dig("spec.storageClassName");
        let expands = match class
            .filled()
            .map(|name| self.view.live(&Kind::new("storage.k8s.io", "StorageClass").named("", name)))
        {
            Some(Lookup::Found(class)) if class.body["allowVolumeExpansion"].is_masked() => {
                self.view.note_mask(&class, Path::dotted("allowVolumeExpansion"));
                return None;
            }
            Some(Lookup::Found(class)) => class.body["allowVolumeExpansion"].is_true(),
            Some(Lookup::Unread(_)) => return None,
            None if class.is_masked() => return None,
            Some(Lookup::Absent(_)) | None => false,
        };
        let is_bound = claim.body.dig("status.phase").str() != "Pending";
        let reason = "a claim can grow only once bound, and if its StorageClass allows expansion";
        (!expands || !is_bound).then(|| Fault { reason, parties: vec![Path::dotted(immutable::CLAIM_SIZE)] })
    }

    pub(super) fn delete(&mut self, document: &Document, is_kept: impl Fn(&Value) -> bool) {
        let id = &document.id;
        let before = match self.view.live(id) {
            Lookup::Found(live) => live.body.clone(),
            // It is taken to be there, so that no loss goes untold.
            Lookup::Unread(_) => Value::map([]),
            Lookup::Absent(_) => return,
        };
        if is_kept(&before) {
            return self.prediction.kept.push(id.clone());
        }
        // A StatefulSet whose policy is to delete its claims owns them.
        let owned = self.view.dump.get(id).map_or(&[][..], |object| self.view.dump.owned_by(object));
        let with_data = [id].into_iter().chain(owned.iter().map(|object| &object.id)).filter(|id| id.kind.holds_data());
        let mut lost: Vec<_> = with_data.cloned().collect();
        // Where those were not collected, it stands for them.
        let spec = before.get("spec").unwrap_or(&document.body["spec"]);
        if lost.is_empty()
            && spec.dig("persistentVolumeClaimRetentionPolicy.whenDeleted").str() == "Delete"
            && !spec["volumeClaimTemplates"].items().is_empty()
        {
            lost.push(id.clone());
        }
        self.prediction.data_lost.extend(lost);
        self.prediction.effects.push(Effect { object: id.clone(), before, after: Value::Null });
    }

    pub(super) fn admit(&mut self, operation: &str, id: &ObjectId, object: &Value) {
        for kind in webhooks::KINDS.map(|name| Kind::new(webhooks::GROUP, name)) {
            // Few dumps hold webhooks, so only one that was collected and then lost counts.
            if let Some(gap) = self.view.dump.covers(&kind, "").err().filter(|gap| gap.cause != GapCause::NotCollected)
            {
                self.view.note(Gap { scope: Scope::UnnamedObject(kind.name.into()), ..gap });
            }
        }
        for (webhook, backend) in self.view.cluster.dead_webhooks() {
            let name = webhook.name().to_string();
            match webhook.intercepts(self.view.dump, operation, id, object) {
                Some(true) => {
                    let configuration = webhook.configuration.id.clone();
                    return self.block(Blocker::Webhook {
                        object: id.clone(),
                        configuration,
                        name,
                        backend: backend.clone(),
                    });
                }
                None => drop(self.view.note(Gap::not_collected(Scope::Admission(name, id.clone())))),
                Some(false) => {}
            }
        }
    }
}

/// Whether the live object holds every stated value letter for letter, so that Helm sends no patch.
fn is_spelt_as(stated: &Value, live: &Value) -> bool {
    match stated {
        Value::Map(fields) => live.is_map() && fields.iter().all(|(name, inner)| is_spelt_as(inner, &live[name])),
        Value::List(items) => {
            items.len() == live.items().len() && items.iter().zip(live.items()).all(|(a, b)| is_spelt_as(a, b))
        }
        _ => stated == live,
    }
}
