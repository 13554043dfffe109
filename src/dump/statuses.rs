//! Objects that only a table or `kubectl describe` shows. They are kept apart from the dump's objects, so that
//! neither drift, nor absence, nor a repair can rest on them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::source::Source;
use super::store::Stored;
use super::{Dump, Object};
use crate::kube::health::condition_is;
use crate::kube::{Kind, ObjectId};
use crate::value::{Path, Text, Value};

/// What text says of one object or event, under the field names that the object itself has.
pub(super) struct Status {
    /// An event's is that of its subject. The namespace is empty where the text gives none.
    id: ObjectId,
    is_event: bool,
    pub owner: Option<(Kind, Text)>,
    body: Value,
    pub source: Arc<Source>,
    line: usize,
}

#[derive(Default)]
pub struct Statuses {
    objects: BTreeMap<ObjectId, Arc<Object>>,
    owners: HashMap<ObjectId, ObjectId>,
    owned: HashMap<ObjectId, Vec<Arc<Object>>>,
    events: HashMap<ObjectId, Vec<Arc<Object>>>,
}

/// The labels and annotations that say whose an object is. Others may hold anything.
const MARKS: &[&str] =
    &["meta.helm.sh/", "helm.sh/", "app.kubernetes.io/", "argocd.argoproj.io/", "kustomize.toolkit."];
const OLD_MARKS: &[&str] = &["chart", "release", "heritage"];

/// A row's cells, which tabs or several spaces divide. The last takes the rest.
pub(super) fn cells(row: &str, most: usize) -> Vec<&str> {
    static GAP: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"[ \t]{2,}|\t").ok());
    GAP.iter().flat_map(|gap| gap.splitn(row.trim(), most)).collect()
}

/// A list of one condition.
pub(super) fn condition(name: &str, holds: bool) -> Value {
    Value::list([Value::map([("type", name.into()), ("status", if holds { "True" } else { "False" }.into())])])
}

fn is_a_name(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.')) && !text.starts_with('-')
}

impl Status {
    /// None where the name could not be an object's, as in a damaged or masked row.
    pub fn new(source: &Arc<Source>, line: usize, id: ObjectId) -> Option<Self> {
        let is_named = !id.name.is_empty() && is_a_name(&id.name) && is_a_name(&id.namespace);
        is_named.then(|| Self { id, is_event: false, owner: None, body: Value::map([]), source: source.clone(), line })
    }

    /// None for routine events. A claim's are kept, since they tell what it waits for.
    pub fn event(
        source: &Arc<Source>,
        line: usize,
        about: ObjectId,
        [sort, reason, message]: [&str; 3],
    ) -> Option<Self> {
        if sort != "Warning" && !(sort == "Normal" && about.kind.is("PersistentVolumeClaim")) {
            return None;
        }
        let body = Value::map([("type", sort.into()), ("reason", reason.into()), ("message", message.into())]);
        Some(Self { is_event: true, body, ..Self::new(source, line, about)? })
    }

    /// Reads what `Statuses::to_copy` gave.
    pub fn from_copy(source: &Arc<Source>, line: usize, attachment: &Value) -> Option<Self> {
        let body = attachment.get("described")?.clone();
        let id = |value: &Value| {
            Kind::new(value["group"].str(), value["kind"].str()).named(value["namespace"].str(), value["name"].str())
        };
        let owner = attachment.get("owner").map(id).map(|owner| (owner.kind, owner.name));
        let is_event = body["kind"].str() == "Event";
        Some(Self { is_event, owner, body, ..Self::new(source, line, id(&attachment["about"]))? })
    }

    pub fn set(&mut self, dotted: &str, value: Value) {
        *Path::dotted(dotted).fields().fold(&mut self.body, Value::slot) = value;
    }

    /// For a StatefulSet, of which no text tells how far an update has come.
    pub fn set_ready_replicas(&mut self, ready: i64, wanted: i64) {
        for (field, number) in
            [("spec.replicas", wanted), ("status.updatedReplicas", wanted), ("status.readyReplicas", ready)]
        {
            self.set(field, Value::Int(number));
        }
    }

    pub fn set_images<'a>(&mut self, images: impl Iterator<Item = &'a str>) {
        let containers = images.map(|image| Value::map([("image", image.into())]));
        self.set("spec.template.spec.containers", Value::List(containers.collect()));
    }

    pub fn set_marks<'a>(&mut self, part: &str, all: impl Iterator<Item = (&'a str, &'a str)>) {
        let is_mark = |key: &str| MARKS.iter().any(|start| key.starts_with(start)) || OLD_MARKS.contains(&key);
        for (key, value) in all.filter(|(key, _)| is_mark(key)) {
            *self.body.slot("metadata").slot(part).slot(key) = value.trim().into();
        }
    }

    /// The owners that its name allows, the nearest first. Controllers name an object by adding to their own name.
    fn possible_owners(&self) -> Vec<ObjectId> {
        let named = |kind: &str, name: &str| Kind::builtin(kind).map(|kind| kind.named(&self.id.namespace, name));
        let above_replica_set = |name: &str| named("Deployment", name.rsplit_once('-')?.0);
        let owners = match (&self.owner, &*self.id.kind.name, self.id.name.rsplit_once('-')) {
            (Some((kind, name)), ..) if kind.is("ReplicaSet") => {
                vec![named("ReplicaSet", name), above_replica_set(name)]
            }
            (Some((kind, name)), ..) => vec![Some(kind.named(&self.id.namespace, name))],
            (None, "ReplicaSet", _) => vec![above_replica_set(&self.id.name)],
            (None, "Pod", Some((stem, end))) if end.len() == 5 => {
                vec![named("ReplicaSet", stem), named("DaemonSet", stem), named("Job", stem), above_replica_set(stem)]
            }
            (None, "Pod", Some((stem, end))) if end.parse::<u32>().is_ok() => vec![named("StatefulSet", stem)],
            _ => Vec::new(),
        };
        owners.into_iter().flatten().collect()
    }

    fn into_object(mut self) -> Arc<Object> {
        let (kind, name) = if self.is_event {
            (Kind::new("", "Event"), "".into())
        } else {
            (self.id.kind.clone(), self.id.name.clone())
        };
        self.set("apiVersion", if kind.group.is_empty() { "v1".into() } else { format!("{}/v1", kind.group).into() });
        self.set("kind", Value::Str(kind.name));
        self.set("metadata.name", Value::Str(name));
        self.set("metadata.namespace", Value::Str(self.id.namespace.clone()));
        // One line of JSON, so that each field is cited at the line where the text began.
        let stored = Stored::pack(self.body.to_json().as_bytes());
        Arc::new(Object::new(&self.body, self.source, self.line, stored))
    }
}

impl Statuses {
    /// The dump's own objects outrank text, which may be of another moment.
    pub(super) fn new(mut all: Vec<Status>, dump: &Dump) -> Self {
        find_namespaces(&mut all, dump);
        let (events, mut others): (Vec<_>, Vec<_>) = all.into_iter().partition(|status| status.is_event);
        others.retain(|status| {
            dump.get(&status.id).is_none() && dump.covers(&status.id.kind, &status.id.namespace).is_err()
        });
        let mut distinct = BTreeMap::<ObjectId, Status>::new();
        for status in others {
            // A description says more than a row; of two alike, the later is the newer.
            let detail = |status: &Status| status.body.dig("metadata.annotations").is_map() || status.owner.is_some();
            if distinct.get(&status.id).is_none_or(|earlier| detail(&status) >= detail(earlier)) {
                distinct.insert(status.id.clone(), status);
            }
        }
        let mut statuses = Self::default();
        for (id, status) in &distinct {
            let is_known = |owner: &ObjectId| distinct.contains_key(owner) || dump.get(owner).is_some();
            statuses
                .owners
                .extend(status.possible_owners().into_iter().find(is_known).map(|owner| (id.clone(), owner)));
        }
        count_ready_pods(&mut distinct, &statuses.owners);
        for (id, status) in distinct {
            let object = status.into_object();
            if let Some(owner) = statuses.owners.get(&id) {
                statuses.owned.entry(owner.clone()).or_default().push(object.clone());
            }
            statuses.objects.insert(id, object);
        }
        for event in events.into_iter().filter(|event| dump.events_about(&event.id).is_empty()) {
            statuses.events.entry(event.id.clone()).or_default().push(event.into_object());
        }
        statuses
    }

    /// In the order of their ids.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Object>> {
        self.objects.values()
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.events.is_empty()
    }

    pub fn get(&self, id: &ObjectId) -> Option<&Arc<Object>> {
        self.objects.get(id)
    }

    pub fn owner_of(&self, id: &ObjectId) -> Option<&ObjectId> {
        self.owners.get(id)
    }

    pub fn owned_by(&self, owner: &ObjectId) -> &[Arc<Object>] {
        self.owned.get(owner).map_or(&[], Vec::as_slice)
    }

    /// In the order printed.
    pub fn events_about(&self, id: &ObjectId) -> &[Arc<Object>] {
        self.events.get(id).map_or(&[], Vec::as_slice)
    }

    /// Each object and event, with what a copy needs besides its body, which goes under `described`.
    pub fn to_copy(&self) -> Vec<(&Object, Value)> {
        let value = |id: &ObjectId| {
            let parts =
                [("group", &id.kind.group), ("kind", &id.kind.name), ("namespace", &id.namespace), ("name", &id.name)];
            Value::map(parts.map(|(key, part)| (key, Value::Str(part.clone()))))
        };
        let mut all = Vec::new();
        for (id, object) in &self.objects {
            let mut envelope = Value::map([("about", value(id))]);
            if let Some(owner) = self.owner_of(id) {
                *envelope.slot("owner") = value(owner);
            }
            all.push((&**object, envelope));
        }
        for id in self.subjects() {
            all.extend(self.events_about(id).iter().map(|event| (&**event, Value::map([("about", value(id))]))));
        }
        all
    }

    /// The objects that events are about, in the order of their ids.
    pub fn subjects(&self) -> BTreeSet<&ObjectId> {
        self.events.keys().collect()
    }
}

/// A table without its command names no namespace. Its rows are all in one, so a row that is known elsewhere tells it.
fn find_namespaces(all: &mut [Status], dump: &Dump) {
    let lacks = |status: &Status| status.id.namespace.is_empty() && status.id.kind.is_namespaced() == Some(true);
    if !all.iter().any(lacks) {
        return;
    }
    let mut homes = HashMap::<(Kind, Text), BTreeSet<Text>>::new();
    for id in dump.objects.iter().map(|object| &object.id).chain(all.iter().map(|status| &status.id)) {
        if !id.namespace.is_empty() {
            homes.entry((id.kind.clone(), id.name.clone())).or_default().insert(id.namespace.clone());
        }
    }
    for file in all.chunk_by_mut(|a, b| Arc::ptr_eq(&a.source, &b.source)) {
        let ids = file
            .iter()
            .filter(|status| lacks(status))
            .flat_map(|status| status.possible_owners().into_iter().chain([status.id.clone()]));
        let mut votes = BTreeMap::<&Text, usize>::new();
        for namespace in ids.filter_map(|id| homes.get(&(id.kind, id.name))).flatten() {
            *votes.entry(namespace).or_default() += 1;
        }
        let most = votes.values().max().copied();
        votes.retain(|_, count| Some(*count) == most);
        let [namespace] = votes.into_keys().collect::<Vec<_>>()[..] else { continue };
        for status in file.iter_mut().filter(|status| lacks(status)) {
            status.id.namespace = namespace.clone();
        }
    }
}

/// A StatefulSet's description does not say how many pods are ready, but those of all its pods do.
fn count_ready_pods(all: &mut BTreeMap<ObjectId, Status>, owners: &HashMap<ObjectId, ObjectId>) {
    let mut counts = HashMap::<&ObjectId, (i64, i64)>::new();
    for (pod, owner) in owners.iter().filter(|(_, owner)| owner.kind.is("StatefulSet")) {
        let (seen, ready) = counts.entry(owner).or_default();
        *seen += 1;
        *ready += i64::from(all.get(pod).is_some_and(|pod| condition_is(&pod.body, "Ready", "True").is_some()));
    }
    for (owner, (seen, ready)) in counts {
        if let Some(set) = all.get_mut(owner).filter(|set| set.body["status"].is_null())
            && let Some(wanted) = set.body.dig("spec.replicas").int().filter(|wanted| seen >= *wanted)
        {
            set.set_ready_replicas(ready, wanted);
        }
    }
}
