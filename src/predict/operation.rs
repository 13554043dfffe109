//! Follows Helm's own order: history, unserved APIs, ownership, hooks, then each object.

use super::update::{refused_on_create, update};
use super::{Blocker, Effect, Method, Operation, Prediction, stored};
use crate::cluster::webhooks::{Backend, Webhook};
use crate::cluster::{Live, View};
use crate::dump::Absence;
use crate::helm::{
    Document, Hook, Manifest, POLICY_ANNOTATION, Refusal, Revision, Source, Status, add_ownership_marks,
    ownership_marks,
};
use crate::kube::{ObjectId, Shape, health, immutable};
use crate::value::{self, NULL, Select, Value};

struct Run<'a> {
    view: &'a View<'a>,
    dead_webhooks: &'a [(Webhook, Backend)],
    prediction: Prediction,
}

pub fn predict(view: &View, operation: Operation) -> Prediction {
    let prediction = Prediction {
        method: Method::of(view, view.release.last()),
        base: None,
        blockers: Vec::new(),
        unknowns: Vec::new(),
        effects: Vec::new(),
        kept: Vec::new(),
        data_lost: Vec::new(),
        hooks: Vec::new(),
    };
    let mut run = Run { view, dead_webhooks: view.cluster.dead_webhooks(), prediction };
    let sees_history =
        view.release.last().map_or(view.cluster.absence_of_records(view.release) != Absence::Unknown, |last| {
            last.source != Source::FluxHistory
        });
    if !sees_history {
        run.unknown("the release records".into());
    }
    match operation {
        Operation::Upgrade(manifest) => run.upgrade(manifest),
        Operation::Rollback(number) => run.rollback(number),
        Operation::Uninstall => run.uninstall(),
    };
    run.prediction
}

impl Run<'_> {
    fn block(&mut self, blocker: Blocker) {
        self.prediction.blockers.push(blocker);
    }

    fn unknown(&mut self, missing: String) {
        if !self.prediction.unknowns.contains(&missing) {
            self.prediction.unknowns.push(missing);
        }
    }

    fn not_collected(&mut self, id: &ObjectId) {
        let place = if id.namespace.is_empty() { String::new() } else { format!(" in {}", id.namespace) };
        self.unknown(format!("the {}{place}", id.kind.plural()));
    }

    /// Runs `work` on a revision's manifest and hooks, if the dump has them.
    fn with_revision(&mut self, revision: &Revision, work: impl FnOnce(&mut Self, &Manifest, &[Hook])) {
        let rendered = self.view.rendered(revision);
        match &rendered.manifest {
            Some(manifest) => {
                if !manifest.unreadable.is_empty() {
                    self.unknown(format!("a readable copy of every document of revision {}", revision.number));
                }
                self.check_apis(manifest, Some(revision.number));
                work(self, manifest, rendered.content.hooks.as_deref().unwrap_or_default());
            }
            None => self.unknown(format!("the manifest of revision {}", revision.number)),
        }
    }

    /// Helm's `prepareUpgrade` and `performUpgrade`, or an install where `--install` falls back to one.
    fn upgrade(&mut self, new: &Manifest) {
        let (release, client) = (self.view.release, self.view.client);
        // Helm looks at the last record in name order, where v9 comes after v10.
        let last_by_name = release.visible().max_by_key(|revision| revision.number.to_string());
        let reinstalls =
            client.at_least(3, 14, 4) && last_by_name.is_some_and(|last| last.status == Status::Uninstalled);
        if release.revisions.is_empty() || reinstalls {
            self.prediction.method = Method::of(self.view, None);
            self.check_apis(new, None);
            self.check_ownership(&Manifest::default(), new);
            return self.apply(&Manifest::default(), new, &new.hooks, "install");
        }
        let base = client.upgrade_base(release).map_err(|refusal| self.block(Blocker::History(refusal)));
        let Some(base) = base.ok().or(client.drift_base(release)) else { return };
        self.prediction.base = Some(base.number);
        self.with_revision(base, |run, old, _| {
            run.check_apis(new, None);
            run.check_ownership(old, new);
            run.apply(old, new, &new.hooks, "upgrade");
        });
    }

    /// Helm's `performRollback`, which checks no status and starts from the newest revision.
    fn rollback(&mut self, number: u32) {
        let (release, client) = (self.view.release, self.view.client);
        let Some(last) = release.last() else { return self.no_history() };
        let number = if number == 0 { last.number.saturating_sub(1) } else { number };
        let Some(target) = release.revision(number).filter(|target| target.is_visible()) else {
            return if release.has_records() {
                self.block(Blocker::NoSuchRevision(number))
            } else {
                self.unknown("the release records".into())
            };
        };
        if release.revision(last.number.saturating_add(1)).is_some() {
            self.block(Blocker::History(Refusal::NumberTaken));
        }
        let fails_at_the_end = client.between([2, 8, 2], [2, 12, 0]) || client.between([3, 0, 0], [3, 2, 0]);
        if fails_at_the_end && release.labelled_deployed().is_none() {
            self.block(Blocker::History(Refusal::NoDeployed));
        }
        (self.prediction.base, self.prediction.method) = (Some(last.number), Method::of(self.view, Some(target)));
        let takes_over = client.between([4, 0, 5], [4, 1, 0]) || client.at_least(4, 2, 0);
        self.with_revision(last, |run, old, _| {
            run.with_revision(target, |run, new, hooks| {
                for document in new.documents.iter().filter(|document| old.get(&document.id).is_none()) {
                    if !takes_over && run.view.dump.get(&document.id).is_some() {
                        run.block(Blocker::NotInBase(document.id.clone()));
                    }
                }
                run.apply(old, new, hooks, "rollback");
            });
        });
    }

    /// Helm's `Uninstall.Run`, which reads the resource policy from the stored manifest.
    fn uninstall(&mut self) {
        let Some(last) = self.view.release.last() else { return self.no_history() };
        self.prediction.base = Some(last.number);
        if last.status == Status::Uninstalled {
            return;
        }
        self.with_revision(last, |run, manifest, hooks| {
            run.run_hooks(hooks, "pre-delete");
            for document in manifest.documents.iter().rev() {
                let kept = document.within.is_root() && !document.annotation(POLICY_ANNOTATION).is_empty();
                run.delete(&document.id, |_| kept);
            }
            run.run_hooks(hooks, "post-delete");
        });
    }

    fn no_history(&mut self) {
        if self.prediction.unknowns.is_empty() {
            self.block(Blocker::History(Refusal::NoDeployed));
        }
    }

    fn check_apis(&mut self, manifest: &Manifest, revision: Option<u32>) {
        for document in &manifest.documents {
            let (api_version, kind) = (document.api_version(), &document.id.kind.name);
            let blocker =
                Blocker::UnservedApi { object: document.id.clone(), api_version: api_version.into(), revision };
            match self.view.serves(document) {
                Some(false) if !self.prediction.blockers.contains(&blocker) => self.block(blocker),
                None if crate::kube::removed::removal(api_version, kind).is_some() => {
                    self.unknown("the server's version (--kube-version)".into())
                }
                _ => {}
            }
        }
    }

    /// Helm's `existingResourceConflict`. It tells objects apart by API version too.
    fn check_ownership(&mut self, old: &Manifest, new: &Manifest) {
        for document in &new.documents {
            let listed = old.get(&document.id);
            let is_new = listed
                .is_none_or(|listed| self.view.client.major() > 2 && listed.api_version() != document.api_version());
            let Some(live) = self.view.live(&document.id).filter(|_| is_new) else { continue };
            let is_marked = ownership_marks(self.view.release)
                .iter()
                .all(|(part, key, value)| live.body["metadata"][part][key].str() == *value);
            let adopts_anything = matches!(self.view.operator, Some(crate::controllers::Operator::Flux(_)));
            if !self.view.client.at_least(3, 2, 0) {
                self.block(Blocker::NotInBase(document.id.clone()));
            } else if !is_marked && !adopts_anything {
                self.block(Blocker::NotOwned(document.id.clone()));
            }
        }
    }

    fn run_hooks(&mut self, hooks: &[Hook], event: &str) {
        let mut due: Vec<_> = hooks.iter().filter(|hook| hook.runs_at(event)).collect();
        due.sort_by_key(|hook| (hook.weight, &hook.name));
        for hook in due {
            let Some(id) = self.view.hook_object(hook) else { continue };
            let ran_before = self.prediction.hooks.iter().any(|(_, earlier)| *earlier == id);
            let stays = !hook.delete_policies.iter().any(|policy| policy == "hook-succeeded");
            if !hook.replaces_leftover(self.view.release.storage.format) {
                let method = self.prediction.method;
                let blocked = if ran_before {
                    stays && method != Method::ServerSide
                } else {
                    leftover_blocks(self.view, method, hook)
                };
                if blocked {
                    self.block(Blocker::HookLeftover(id.clone()));
                } else if self.view.dump.get(&id).is_none() && self.view.dump.absence(&id) == Absence::Unknown {
                    self.not_collected(&id);
                }
            }
            self.admit("CREATE", &id, &NULL);
            self.prediction.hooks.push((event.into(), id));
        }
    }

    /// Helm's `Client.Update`.
    fn apply(&mut self, old: &Manifest, new: &Manifest, hooks: &[Hook], action: &str) {
        self.run_hooks(hooks, &format!("pre-{action}"));
        for document in &new.documents {
            match self.view.live(&document.id) {
                Some(live) => self.update(old.get(&document.id).unwrap_or(document), document, &live),
                None if self.view.dump.absence(&document.id) == Absence::Unknown => {
                    self.not_collected(&document.id);
                    if old.get(&document.id).is_none() {
                        self.create(document);
                    }
                }
                None => self.create(document),
            }
        }
        let client = self.view.client;
        let honours_policy = client.between([2, 13, 0], [3, 0, 0]) || client.at_least(3, 2, 0);
        for document in old.documents.iter().filter(|document| new.get(&document.id).is_none()) {
            // Here the policy is read from the live object.
            self.delete(&document.id, |live| {
                honours_policy && live.dig("metadata.annotations")[POLICY_ANNOTATION].str() == "keep"
            });
        }
        self.run_hooks(hooks, &format!("post-{action}"));
    }

    fn create(&mut self, document: &Document) {
        let object = document.id.clone();
        if let Some(reason) =
            refused_on_create(&object.kind, &document.body).filter(|_| self.prediction.method == Method::ServerSide)
        {
            self.block(Blocker::Invalid { object: object.clone(), reason });
        }
        let stated = crate::kube::convert::as_stored(&object.kind, &document.body, document.api_version());
        let mut after =
            stored::create(Shape::of(&object.kind), stated.as_ref().unwrap_or(&document.body)).unwrap_or_default();
        ["apiVersion", "kind"].iter().for_each(|name| *after.slot(name) = document.body[name].clone());
        if self.view.client.at_least(3, 2, 0) {
            add_ownership_marks(&mut after, self.view.release);
        }
        self.admit("CREATE", &object, &after);
        self.prediction.effects.push(Effect { object, before: Value::Null, after });
    }

    fn update(&mut self, old: &Document, new: &Document, live: &Live) {
        let (object, method) = (new.id.clone(), self.prediction.method);
        let result = update(self.view, method, &old.body, &new.body, live);
        if !result.is_certain {
            self.unknown("managedFields (kubectl get --show-managed-fields)".into());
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
        if let Some(reason) = result.invalid.or_else(|| self.cannot_grow(live, &result.merged)) {
            self.block(Blocker::Invalid { object: object.clone(), reason });
        }
        if result.merged != live.body {
            self.prediction.effects.push(Effect { object, before: live.body.clone(), after: result.merged });
        }
    }

    fn cannot_grow(&mut self, claim: &Live, merged: &Value) -> Option<&'static str> {
        (claim.object.id.kind.is("PersistentVolumeClaim")
            && immutable::claim_size(merged) > immutable::claim_size(&claim.body))
        .then_some(())?;
        let class = crate::kube::Kind::new("storage.k8s.io", "StorageClass")
            .named("", claim.body.dig("spec.storageClassName").str());
        let expands = self.view.live(&class).map(|class| class.body["allowVolumeExpansion"].is_true());
        if expands.is_none() && !class.name.is_empty() && self.view.dump.absence(&class) == Absence::Unknown {
            self.not_collected(&class);
            return None;
        }
        let is_bound = claim.body.dig("status.phase").str() != "Pending";
        (expands != Some(true) || !is_bound)
            .then_some("a claim can grow only once bound, and if its StorageClass allows expansion")
    }

    fn delete(&mut self, id: &ObjectId, is_kept: impl Fn(&Value) -> bool) {
        let before = match self.view.live(id) {
            Some(live) => live.body.clone(),
            None if self.view.dump.absence(id) == Absence::Unknown => {
                self.not_collected(id);
                Value::map([])
            }
            None => return,
        };
        if is_kept(&before) {
            return self.prediction.kept.push(id.clone());
        }
        // A StatefulSet whose policy is to delete its claims owns them.
        let owned = self.view.dump.get(id).map_or(&[][..], |object| self.view.dump.owned_by(object));
        let with_data = [id].into_iter().chain(owned.iter().map(|object| &object.id)).filter(|id| id.kind.holds_data());
        self.prediction.data_lost.extend(with_data.cloned());
        self.prediction.effects.push(Effect { object: id.clone(), before, after: Value::Null });
    }

    fn admit(&mut self, operation: &str, id: &ObjectId, object: &Value) {
        for (webhook, backend) in self.dead_webhooks {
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
                None => self.unknown(format!("whether the webhook {name}, which has no backend, applies to {id}")),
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

/// Whether an object left from an earlier run stops a hook. Server-side, the hook is applied over
/// it, which fails only where it cannot change or has failed.
pub fn leftover_blocks(view: &View, method: Method, hook: &Hook) -> bool {
    let leftover = (!hook.replaces_leftover(view.release.storage.format)).then(|| view.live(&view.hook_object(hook)?));
    leftover.flatten().is_some_and(|live| {
        let stated = value::parse(&hook.manifest, &Select::All, view.dump.limits.tree).unwrap_or_default();
        method != Method::ServerSide
            || health::condition_is(&live.body, "Failed", "True").is_some()
            || !update(view, method, &stated, &stated, &live).immutable.is_empty()
    })
}
