//! Server-side apply: stated fields are set, the applier's former fields go, and another manager's
//! field may not be changed.

use super::stored;
use crate::kube::Shape;
use crate::kube::managed::Entry;
use crate::kube::validation::Fault;
use crate::value::{NULL, Path, Step, Value};

#[derive(Clone, Debug)]
pub struct Conflict {
    pub path: Path,
    pub entry: Entry,
}

impl PartialEq for Conflict {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path && self.entry.manager == other.entry.manager
    }
}

pub struct Apply<'a> {
    /// The applier's own entries, and everyone else's.
    pub own: Vec<&'a Entry>,
    pub others: Vec<&'a Entry>,
    pub conflicts: Vec<Conflict>,
    /// What makes the server refuse the document before it merges anything.
    pub faults: Vec<Fault>,
}

impl<'a> Apply<'a> {
    pub fn new(own: Vec<&'a Entry>, others: Vec<&'a Entry>) -> Self {
        Self { own, others, conflicts: Vec::new(), faults: Vec::new() }
    }

    pub fn value(&mut self, shape: Shape, path: &Path, new: &Value, live: &Value) -> Option<Value> {
        let keys = shape.keys();
        match (new, live) {
            _ if live.is_masked() || new.is_masked() => Some(live.clone()).filter(|live| !live.is_null()),
            _ if shape.is_unknown() && live.is_null() => {
                if path.last_field() != "status" {
                    self.faults
                        .push(Fault { reason: "the API does not declare this field", parties: vec![path.clone()] });
                }
                None
            }
            (Value::Null, Value::Null) => None,
            (Value::Map(_) | Value::Null, Value::Map(_) | Value::Null) if !shape.is_atomic() => {
                self.map(shape, path, new, live)
            }
            (Value::List(_) | Value::Null, Value::List(_) | Value::Null) if !keys.is_empty() => {
                self.list(shape, path, &keys, new, live)
            }
            _ => {
                // The server compares before it normalises, so another spelling conflicts too. So does
                // setting a field that another manager set to a zero, which is owned although not stored.
                if new != live && !live.any(&Value::is_masked) {
                    let owners = self.others.iter().filter(|entry| entry.owns(path));
                    self.conflicts.extend(owners.map(|entry| Conflict { path: path.clone(), entry: (*entry).clone() }));
                }
                stored::replace(shape, new, live)
            }
        }
    }

    fn map(&mut self, shape: Shape, path: &Path, new: &Value, live: &Value) -> Option<Value> {
        let mut merged = if live.is_null() { Value::map([]) } else { live.clone() };
        for (name, stated) in new.entries() {
            let value = self.value(shape.field(name), &path.field(name), stated, &live[name]);
            let is_empty_entry = shape.is_free_map() && stated.is_zero() && !stated.is_map();
            stored::put(&mut merged, name, value.or_else(|| is_empty_entry.then(|| "".into())));
        }
        for (name, value) in live.entries().filter(|(name, _)| new.get(name).is_none()) {
            let (shape, path) = (shape.field(name), path.field(name));
            if self.own.iter().any(|entry| entry.reaches(&path)) {
                let kept = match self.others.iter().any(|entry| entry.reaches(&path)) {
                    false => stored::remove(shape, value),
                    true if (value.is_map() && !shape.is_atomic()) || !shape.keys().is_empty() => {
                        self.value(shape, &path, &NULL, value)
                    }
                    true => Some(value.clone()),
                };
                stored::put(&mut merged, name, kept);
            }
        }
        stored::unless_empty(shape, merged, live)
    }

    fn list(&mut self, shape: Shape, path: &Path, keys: &[&str], new: &Value, live: &Value) -> Option<Value> {
        let mut stated: Vec<(Step, Value)> = Vec::new();
        for (at, item) in new.items().iter().enumerate() {
            let step = shape.step_to(item, keys);
            if step.positions(new).next().is_some_and(|first| first < at) {
                let reason = "it is stated twice, which server-side apply does not allow";
                self.faults.push(Fault { reason, parties: vec![path.join(step.clone())] });
            }
            let merged = self.value(shape.item(), &path.join(step.clone()), item, step.follow(live).unwrap_or(&NULL));
            stated.extend(merged.map(|merged| (step, merged)));
        }
        let mut others = Vec::new();
        for (at, item) in live.items().iter().enumerate() {
            let step = shape.step_to(item, keys);
            if step.follow(new).is_some() {
                continue;
            }
            // Owning a field inside an item does not keep the item.
            let path = path.join(step);
            if !self.own.iter().any(|entry| entry.reaches(&path)) || self.others.iter().any(|entry| entry.owns(&path)) {
                others.push((at, item.clone()));
            }
        }
        stored::unless_empty(shape, stored::interleave(stated, others, live), live)
    }
}
