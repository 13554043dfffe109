//! One object, updated by one of the three merges.

use std::borrow::Cow;
use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::server_side::{Apply, Conflict};
use super::{Method, client_side, stored};
use crate::kube::managed::Entry;
use crate::kube::validation::{self, Fault};
use crate::kube::{Kind, Shape, convert, definition, immutable, version_in};
use crate::release::add_ownership_marks;
use crate::release::drift::{Drift, compare_objects};
use crate::release::{Live, View};
use crate::value::{Path, PathSet, Value};

/// What the server makes of one object's update.
pub struct Update {
    pub merged: Value,
    pub conflicts: Vec<Conflict>,
    /// Fields that the API server refuses to change.
    pub immutable: Vec<Path>,
    pub faults: Vec<Fault>,
    /// Server-side apply cannot be followed without managedFields.
    pub is_certain: bool,
}

/// What the next upgrade does to a drifted field, if the chart leaves that field as it is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Reverted,
    Kept,
    Conflict,
}

/// `base` and `new` are the object as the old and the new manifest state it.
pub fn update(view: &View, method: Method, base: &Value, new: &Value, live: &Live) -> Update {
    let kind = &live.object.id.kind;
    let only_string_data = new["stringData"].is_map() && new["data"].is_null();
    let (string_data, stated_base) = (&new["stringData"], base);
    let (base, mut new) =
        (comparable(kind, &without_dropped_string_data(base, new), live), comparable(kind, new, live));
    if view.client.at_least(3, 2, 0) {
        add_ownership_marks(&mut new, view.release);
    }
    let knows_owners = || !live.object.managers.is_empty() && !live.managed().iter().any(|entry| entry.is_masked);
    let is_certain = method != Method::ServerSide || knows_owners();
    let (mut merged, mut conflicts, mut faults) = (live.body.clone(), Vec::new(), Vec::new());
    let current = merged_part(&live.body);
    view.with_shape(&live.object, |shape| {
        if current.any(&Value::is_masked) || new.any(&Value::is_masked) {
            for path in compare_objects(kind, shape, &new, &current).masked {
                view.note_mask(live, path);
            }
        }
        let result = if method == Method::ServerSide && is_certain {
            let is_own = |entry: &&_| is_applier(view, entry);
            let (own, others) = live.managed().iter().partition(is_own);
            let mut apply = Apply::new(own, others);
            let mut result = apply.value(shape, &Path::default(), &new, &current);
            // `data` that only the applier has a claim in goes whole, with the keys that earlier stringData left.
            let has_claim = |entries: &[&Entry]| entries.iter().any(|entry| entry.reaches(&Path::dotted("data")));
            if only_string_data
                && has_claim(&apply.own)
                && !has_claim(&apply.others)
                && !current.any(&Value::is_masked)
                && let Some(secret) = &mut result
            {
                stored::put(secret, "data", new.get("data").cloned());
            }
            conflicts = apply.conflicts;
            faults = apply.faults;
            result
        } else {
            client_side::merge(
                shape,
                &base,
                &new,
                &current,
                method != Method::TwoWay && (kind.is_builtin() || !is_certain),
            )
        };
        if result.as_ref() != Some(&current) {
            write_back(&mut merged, &current, &result.unwrap_or_default());
        }
    });
    // A key given as stringData is owned under that name.
    let forces = view.policy.forces_conflicts;
    conflicts.retain(|conflict| {
        !(forces || (conflict.path.is_under("data") && string_data.get(conflict.path.last_field()).is_some()))
    });
    stored::settle(kind, stated_base, &live.body, &mut merged);
    if merged != live.body {
        // A server that took the live object does not mind what that has too.
        let tolerated = validation::faults(kind, &live.body);
        faults.extend(validation::faults(kind, &merged).into_iter().filter(|fault| !tolerated.contains(fault)));
    }
    let mut immutable = immutable::refused(kind, &live.body, &merged);
    if let Some(rules) = view.definition(kind).filter(|_| merged != live.body) {
        let version = version_in(&live.object.api_version);
        immutable.extend(definition::frozen(&rules, version, &live.body, &merged));
    }
    Update { immutable, merged, conflicts, faults, is_certain }
}

/// Why the server would refuse to create this object.
pub fn faults_on_create(view: &View, method: Method, kind: &Kind, new: &Value) -> Vec<Fault> {
    let mut apply = Apply::new(Vec::new(), Vec::new());
    if method == Method::ServerSide {
        let rules = view.definition(kind);
        let version = version_in(new["apiVersion"].str());
        let shape = rules.as_ref().map_or(Shape::of(kind), |rules| Shape::defined_by(rules, version));
        apply.value(shape, &Path::default(), &merged_part(new), &Value::Null);
    }
    [apply.faults, validation::faults(kind, new)].concat()
}

/// Before the first server-side apply of a release, Helm turns what it wrote client-side into its own applied fields.
fn is_applier(view: &View, entry: &Entry) -> bool {
    let is_converted = || entry.subresource.is_empty() && view.base().is_some_and(|base| !base.server_side);
    entry.manager == view.policy.field_manager && (entry.applied || is_converted())
}

/// Taking a key out of `stringData` does not take it out of `data`.
fn without_dropped_string_data<'a>(base: &'a Value, new: &Value) -> Cow<'a, Value> {
    let Some(data) = base.get("stringData") else { return Cow::Borrowed(base) };
    let kept = data.entries().filter(|(key, _)| new["stringData"].get(key).is_some());
    let mut base = base.clone();
    *base.slot("stringData") = Value::Map(kept.map(|(key, value)| (key.into(), value.clone())).collect());
    Cow::Owned(base)
}

fn comparable(kind: &Kind, stated: &Value, live: &Live) -> Value {
    let mut part = merged_part(convert::as_stored(kind, stated, &live.object.api_version).as_ref().unwrap_or(stated));
    for path in convert::not_comparable(kind, stated["apiVersion"].str(), &live.object.api_version) {
        path.prefix(path.0.len() - 1).find_mut(&mut part).and_then(|parent| parent.remove(path.last_field()));
    }
    part
}

/// An object without its identity and status.
fn merged_part(object: &Value) -> Value {
    let is_merged = |name: &str| !matches!(name, "apiVersion" | "kind" | "metadata" | "status");
    let mut part = Value::Map(
        object
            .entries()
            .filter(|(name, _)| is_merged(name))
            .map(|(name, value)| (name.into(), value.clone()))
            .collect(),
    );
    let marks = object["metadata"].entries().filter(|(name, _)| matches!(*name, "labels" | "annotations"));
    *part.slot("metadata") = Value::Map(marks.map(|(name, value)| (name.into(), value.clone())).collect());
    part
}

fn write_back(object: &mut Value, before: &Value, after: &Value) {
    for (name, _) in before.entries().chain(after.entries()).filter(|(name, _)| *name != "metadata") {
        stored::put(object, name, after.get(name).cloned());
    }
    for name in ["labels", "annotations"] {
        stored::put(object.slot("metadata"), name, after["metadata"].get(name).cloned());
    }
}

impl Update {
    /// The fate of each of these differences. None where the dump cannot tell.
    pub fn fates(&self, entries: &[Drift], live: &Value) -> Vec<Option<Fate>> {
        let conflicts: PathSet = self.conflicts.iter().map(|conflict| &conflict.path).collect();
        // The edits to a list without keys all have that list for their unit.
        let mut is_kept = HashMap::new();
        let mut fate = |entry: &Drift| {
            if conflicts.overlaps(entry.path()) {
                return Fate::Conflict;
            }
            let is_kept = is_kept
                .entry(entry.difference.unit())
                .or_insert_with_key(|unit| unit.find(&self.merged) == unit.find(live));
            if *is_kept { Fate::Kept } else { Fate::Reverted }
        };
        entries.iter().map(|entry| self.is_certain.then(|| fate(entry))).collect()
    }
}
