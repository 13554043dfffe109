//! Hand edits where no manifest can be compared: the fields that a person's tool owns, and Helm does not.

use std::collections::HashSet;
use std::rc::Rc;

use super::cause::WHOLE_OBJECT_WRITERS;
use super::{Cause, Change, Difference, Drift};
use crate::dump::Lookup;
use crate::kube::managed::{Actor, Entry};
use crate::kube::{Shape, bookkeeping};
use crate::release::{Live, View};
use crate::value::{Path, Value};

/// One object's edits.
pub struct Inferred {
    pub live: Rc<Live>,
    /// Each with the object as it was at that path, where something shows that.
    pub entries: Vec<(Drift, Option<Rc<Value>>)>,
}

pub fn infer(view: &View) -> Vec<Inferred> {
    let has_manifest = view.base().is_some_and(|base| view.manifest(base).is_ok());
    if has_manifest || view.release.rendering.is_some() || view.release.is_uninstalled() || view.release.is_taken_over {
        return Vec::new();
    }
    let mut found = Vec::new();
    for object in view.cluster.claimed_by(view.release) {
        if object.managers.iter().any(|manager| Actor::of(manager) == Actor::Person)
            && let Lookup::Found(live) = view.live(&object.id)
        {
            let entries = view.with_shape(object, |shape| of_object(view, &live, shape));
            found.extend((!entries.is_empty()).then_some(Inferred { live, entries }));
        }
    }
    found
}

fn of_object(view: &View, live: &Live, shape: Shape) -> Vec<(Drift, Option<Rc<Value>>)> {
    let helms: Vec<_> = live.managed().iter().filter(|entry| live.actor(entry) == Actor::Helm).collect();
    // What Helm never wrote was applied by hand as a whole, which is no edit.
    if helms.is_empty() || live.managed().iter().any(|entry| entry.is_masked) {
        return Vec::new();
    }
    let helms_last = helms.iter().filter_map(|entry| entry.time).max();
    let is_an_editor = |entry: &&Entry| {
        // Such a writer before Helm made an object that Helm then adopted.
        let came_first = WHOLE_OBJECT_WRITERS.contains(&&*entry.manager) && entry.time <= helms_last;
        live.actor(entry) == Actor::Person && entry.subresource != "status" && !came_first
    };
    let earlier = earlier_states(view, live);
    let (mut entries, mut told) = (Vec::new(), HashSet::new());
    for entry in live.managed().iter().filter(is_an_editor) {
        let mut owned = Vec::new();
        collect(entry.fields(), &live.body, shape, Path::default(), &mut owned);
        for (path, is_new) in owned {
            let Some(actual) = path.find(&live.body).filter(|value| !value.any(&Value::is_masked)) else { continue };
            let is_stated = path.is_under("metadata.labels")
                || path.is_under("metadata.annotations")
                || !(path.is_under("metadata") || path.is_under("status"));
            let is_default = WHOLE_OBJECT_WRITERS.contains(&&*entry.manager) && shape.at(&path).is_default(actual);

            if !is_stated
                || is_default
                || bookkeeping::is_bookkeeping(&path)
                || helms.iter().any(|helm| helm.reaches(&path))
                || !told.insert(path.clone())
            {
                continue;
            }
            let before = earlier
                .iter()
                .find(|(part, state)| path.is_under(part) && path.find(state) != Some(actual))
                .map(|(_, state)| state);
            let is_added = before.map_or(is_new, |state| path.find(state).is_none());
            let is_routine =
                bookkeeping::is_routine_mark(&path) || view.policy.ignores(&live.object.id, &live.body, &path);
            let drift = Drift {
                object: live.object.id.clone(),
                difference: Difference::at(path, if is_added { Change::Added } else { Change::Changed }),
                cause: if is_routine { Cause::Routine } else { Cause::Edit },
                manager: Some(entry.manager.clone()),
                time: entry.time,
                revision: None,
                is_unapplied: false,
            };
            entries.push((drift, before.cloned()));
        }
    }
    entries
}

/// The paths that a managedFields tree holds, each with whether its manager made the whole list item.
fn collect(fields: &Value, value: &Value, shape: Shape, path: Path, found: &mut Vec<(Path, bool)>) {
    let is_a_set = fields.entries().any(|(key, _)| key.starts_with("v:"));
    if fields.entries().next().is_none() || is_a_set {
        return found.extend((!path.is_root()).then_some((path, false)));
    }
    for (key, inner) in fields.entries() {
        match key.split_once(':') {
            Some(("f", name)) => collect(inner, &value[name], shape.field(name), path.field(name), found),
            Some(("k", json)) => {
                let Some(keys) = Value::from_json(json) else { continue };
                let step = shape.step_to(&keys, &keys.entries().map(|(name, _)| name).collect::<Vec<_>>());
                match step.follow(value) {
                    Some(_) if inner.get(".").is_some() => found.push((path.join(step), true)),
                    Some(item) => collect(inner, item, shape.item(), path.join(step), found),
                    None => {}
                }
            }
            _ => {}
        }
    }
}

/// Earlier forms of the object, the newest first, each with the part of the object that it shows.
fn earlier_states(view: &View, live: &Live) -> Vec<(&'static str, Rc<Value>)> {
    let number =
        |body: &Value| body.dig("metadata.annotations")["deployment.kubernetes.io/revision"].text().parse::<u64>().ok();
    let sets = view.dump.owned_by(&live.object).iter().filter(|object| object.id.kind.is("ReplicaSet"));
    let mut sets: Vec<_> = sets.map(|set| set.body()).filter(|set| number(set) < number(&live.body)).collect();
    sets.sort_by_key(|set| std::cmp::Reverse(number(set)));
    let mut states = Vec::new();
    for set in sets {
        let mut state = live.body.clone();
        *state.slot("spec").slot("template") = set.dig("spec.template").clone();
        states.push(("spec.template", Rc::new(state)));
    }
    let applied = live.body.dig("metadata.annotations")["kubectl.kubernetes.io/last-applied-configuration"].str();
    if let Some(applied) = Value::from_json(applied).filter(|applied| applied["kind"] == live.body["kind"]).map(Rc::new)
    {
        states.extend(["spec", "data", "metadata"].map(|part| (part, applied.clone())));
    }
    states
}
