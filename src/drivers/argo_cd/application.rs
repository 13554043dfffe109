//! An Application, and what its status says.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use crate::dump::{Dump, Object, Place};
use crate::kube::{Kind, ObjectId};
use crate::repair::Action;
use crate::value::encoding::from_base64;
use crate::value::time::Timestamp;
use crate::value::{Path, Value};

pub struct Application {
    pub object: Arc<Object>,
    pub body: Value,
    /// Its destination is the cluster that it is in.
    pub is_local: bool,
    /// What it last compared, without hooks.
    pub resources: Vec<Resource>,
    positions: HashMap<ObjectId, usize>,
    /// The position, among all, of another that applies this one.
    pub(super) parent: Option<usize>,
    /// Drafted once, since the pause of each of its children starts with it.
    pub(super) pause: OnceLock<Action>,
}

pub struct Resource {
    pub id: ObjectId,
    pub is_synced: bool,
    pub is_out_of_sync: bool,
    /// The source no longer has it.
    pub awaits_pruning: bool,
}

/// An object on which the last sync failed.
pub struct Culprit<'a> {
    pub id: ObjectId,
    /// Such as `PreSync`, if it is a hook.
    pub hook: Option<&'a str>,
    /// The server would not take it. Otherwise it was applied, and did not become healthy.
    pub was_refused: bool,
    pub message: &'a str,
}

/// The conditions that keep Argo CD from comparing or from syncing at all.
const BLOCKING: [&str; 3] = ["ComparisonError", "InvalidSpecError", "UnknownError"];

pub fn all(dump: &Dump) -> Vec<Application> {
    let objects = dump.of_kind("argoproj.io", "Application");
    let local_names = if objects.is_empty() { Vec::new() } else { local_names(dump, objects) };
    let read = |object: &Arc<Object>| {
        let body = object.body();
        let destination = body.dig("spec.destination");
        let is_local = is_own_address(destination["server"].str())
            || (destination["server"].is_zero() && local_names.iter().any(|name| name == destination["name"].str()));
        let listed = body.dig("status.resources").items().iter().filter(|item| !item["hook"].is_true());
        let resources = listed.map(|item| Resource {
            id: id_of(item),
            is_synced: item["status"].str() == "Synced",
            is_out_of_sync: item["status"].str() == "OutOfSync",
            awaits_pruning: item["requiresPruning"].is_true() && item["status"].str() == "OutOfSync",
        });
        let resources: Vec<_> = resources.collect();
        let positions = resources.iter().enumerate().rev().map(|(at, resource)| (resource.id.clone(), at)).collect();
        Application {
            object: object.clone(),
            is_local,
            resources,
            positions,
            parent: None,
            pause: OnceLock::new(),
            body,
        }
    };
    let mut all: Vec<_> = objects.par_iter().map(read).collect();
    let mut parents = Vec::new();
    for (parent, application) in all.iter().enumerate().filter(|(_, application)| application.is_local) {
        let children = application.resources.iter().filter_map(|resource| position_of(&all, &resource.id));
        parents.extend(children.filter(|child| *child != parent).map(|child| (child, parent)));
    }
    for (child, parent) in parents {
        all[child].parent.get_or_insert(parent);
    }
    all
}

/// They are in the order of their ids.
pub(super) fn position_of(all: &[Application], id: &ObjectId) -> Option<usize> {
    all.binary_search_by(|application| application.object.id.cmp(id)).ok()
}

fn is_own_address(server: &str) -> bool {
    let host = server.trim_end_matches('/').trim_end_matches(":443").trim_end_matches(".cluster.local");
    host == "https://kubernetes.default.svc"
}

/// A Secret beside the Applications may give their own cluster another name.
fn local_names(dump: &Dump, applications: &[Arc<Object>]) -> Vec<String> {
    let mut names = vec!["in-cluster".to_string()];
    for group in applications.chunk_by(|a, b| a.id.namespace == b.id.namespace) {
        for secret in
            dump.in_namespace("", "Secret", &group[0].id.namespace).iter().filter(|secret| !secret.is_record())
        {
            let body = secret.body();
            let text = |key: &str| {
                String::from_utf8(from_base64(body["data"][key].str()).unwrap_or_default()).unwrap_or_default()
            };
            if body.dig("metadata.labels")["argocd.argoproj.io/secret-type"].str() == "cluster"
                && is_own_address(&text("server"))
            {
                names.extend(Some(text("name")).filter(|name| !name.is_empty()));
            }
        }
    }
    names
}

fn id_of(item: &Value) -> ObjectId {
    let api_version = format!("{}/{}", item["group"].str(), item["version"].str());
    Kind::of(&api_version, item["kind"].str()).named(item["namespace"].str(), &item["name"].text())
}

/// The one revision of a status, a result or a history entry, or those of its several sources.
pub(super) fn revisions_in(holder: &Value) -> Vec<&str> {
    holder["revisions"].items().iter().chain([&holder["revision"]]).filter_map(Value::filled).collect()
}

pub(super) fn sources_in(holder: &Value) -> Vec<&Value> {
    match holder["sources"].items() {
        [] => holder.get("source").into_iter().collect(),
        several => several.iter().collect(),
    }
}

impl Application {
    pub fn place_of(&self, dotted: &str) -> Place {
        self.object.place_of(&Path::dotted(dotted))
    }

    pub fn sync_status(&self) -> &str {
        self.body.dig("status.sync.status").str()
    }

    pub fn health(&self) -> &str {
        self.body.dig("status.health.status").str()
    }

    /// The last attempt to sync.
    pub fn attempt(&self) -> &Value {
        self.body.dig("status.operationState")
    }

    pub fn is_automated(&self) -> bool {
        let automated = self.body.dig("spec.syncPolicy.automated");
        automated.is_map() && automated["enabled"] != Value::Bool(false)
    }

    pub fn heals_itself(&self) -> bool {
        self.is_automated() && self.body.dig("spec.syncPolicy.automated.selfHeal").is_true()
    }

    /// Its status is then as old as the annotation, and it takes no request.
    pub fn is_frozen(&self) -> bool {
        self.body.dig("metadata.annotations")["argocd.argoproj.io/skip-reconcile"].text() == "true"
    }

    pub fn is_syncing(&self) -> bool {
        !self.body["operation"].is_null() || matches!(self.attempt()["phase"].str(), "Running" | "Terminating")
    }

    /// Whether a sync option such as `Replace=true` is set for all of its objects.
    pub fn has_option(&self, option: &str) -> bool {
        self.body.dig("spec.syncPolicy.syncOptions").items().iter().any(|own| own.str() == option)
    }

    pub fn lists(&self, id: &ObjectId) -> Option<&Resource> {
        self.resources.get(*self.positions.get(id)?)
    }

    pub fn blocking_condition(&self) -> Option<&Value> {
        self.body.dig("status.conditions").items().iter().find(|condition| BLOCKING.contains(&condition["type"].str()))
    }

    /// Whether what it now compares with is another revision, or other values, than the last attempt had.
    pub fn has_moved_on(&self) -> bool {
        let (now, then) = (self.body.dig("status.sync"), &self.attempt()["syncResult"]);
        let (sources, earlier) = (sources_in(&now["comparedTo"]), sources_in(then));
        revisions_in(now) != revisions_in(then) || (!sources.is_empty() && !earlier.is_empty() && sources != earlier)
    }

    /// Whether all of the present source was applied, so that what differs now has changed in the cluster.
    pub fn was_applied_in_full(&self) -> bool {
        let last = self.body.dig("status.history").items().last();
        last.is_some_and(|last| revisions_in(last) == revisions_in(self.body.dig("status.sync")))
            && (self.attempt().is_null() || (!self.has_moved_on() && self.attempt()["phase"].str() == "Succeeded"))
    }

    fn results(&self) -> &[Value] {
        self.attempt().dig("syncResult.resources").items()
    }

    /// The objects that the last attempt created or updated.
    pub(super) fn last_applied(&self) -> HashSet<ObjectId> {
        if self.attempt().dig("operation.sync.dryRun").is_true() {
            return HashSet::new();
        }
        self.results().iter().filter(|result| result["status"].str() == "Synced").map(id_of).collect()
    }

    /// Those of the last attempt, less the objects that have since come to match.
    pub fn culprits(&self) -> Vec<Culprit<'_>> {
        let mut culprits = Vec::new();
        for result in self.results() {
            let was_refused = result["status"].str() == "SyncFailed";
            if !was_refused && !matches!(result["hookPhase"].str(), "Failed" | "Error") {
                continue;
            }
            // A result gives the destination's namespace even to an object that has none.
            let stated = id_of(result);
            let unscoped = ObjectId { namespace: "".into(), ..stated.clone() };
            let listed = self.lists(&stated).or_else(|| self.lists(&unscoped));
            let hook = result["hookType"].filled();
            if was_refused && hook.is_none() && listed.is_some_and(|listed| listed.is_synced) {
                continue;
            }
            let id = listed.map_or(stated, |listed| listed.id.clone());
            culprits.push(Culprit { id, hook, was_refused, message: result["message"].str() });
        }
        culprits
    }

    /// Whether the last attempt failed, or is being retried, and nothing has overcome that.
    pub fn has_failed(&self) -> bool {
        let phase = self.attempt()["phase"].str();
        let is_retrying = phase == "Running" && self.attempt()["retryCount"].int() > Some(0);
        let lasts = |culprit: &Culprit| culprit.hook.is_some() || self.health() != "Healthy";
        let is_unmended = || !self.has_moved_on() && self.culprits().iter().any(lasts);
        (matches!(phase, "Failed" | "Error") || is_retrying) && (self.sync_status() != "Synced" || is_unmended())
    }

    /// Self-heal and a sync that failed midway write too, and leave no history.
    pub(super) fn last_write(&self) -> Option<Timestamp> {
        let attempt = self.attempt();
        let is_write =
            |result: &Value| result["hookType"].is_zero() && matches!(result["status"].str(), "Synced" | "Pruned");
        let has_written = !attempt.dig("operation.sync.dryRun").is_true() && self.results().iter().any(is_write);
        let attempted = attempt["finishedAt"].time().or(attempt["startedAt"].time()).filter(|_| has_written);
        self.body
            .dig("status.history")
            .items()
            .iter()
            .filter_map(|sync| sync["deployedAt"].time())
            .chain(attempted)
            .max()
    }
}
