//! What a write in the audit log changed.

use std::sync::Arc;

use super::replay::{Knowledge, Replay, outline};
use super::{Act, Field, Signature};
use crate::dump::{Bodies, Write};
use crate::kube::managed::{Actor, Entry};
use crate::kube::{convert, patch};
use crate::release::drift::{Basis, Change, Difference};
use crate::value::{ByPath, Path, Value};

/// What a request and its response show.
struct Logged {
    after: Value,
    /// Whether `after` is all of the object, and not a patch laid over what was known.
    is_whole: bool,
    /// The paths that a patch changes.
    patched: Option<Vec<Path>>,
    /// False for a request that repeats fields which it does not mean to change.
    is_narrow: bool,
}

impl<'a> Replay<'a> {
    pub fn write(&mut self, write: &'a Write, act: Act) {
        let tool = Some(write.manager().into()).filter(|_| !write.manager().is_empty());
        let act = Act { time: Some(write.time), tool, signature: Some(Signature::of(write)), ..act };
        let (before, whole) = (self.state.clone(), Path::default());
        if write.verb == "delete" {
            (self.state, self.generation) = (Arc::default(), None);
            self.unread.clear();
            if !before.is_null() {
                self.record(Act { fields: vec![Field::between(&whole, &before, &self.state)], ..act });
            }
            return;
        }
        if before.is_null() {
            (self.state, self.knowledge) = (outline(self.id), Knowledge::Partial);
        }
        self.generation = self.generation.map(|generation| generation.saturating_add(1));
        let logged = self.read_write(write);
        if write.verb == "create" && (act.is_edit || before.is_null() || self.knowledge == Knowledge::Partial) {
            if let Some(logged) = logged {
                self.see(logged.after);
            }
            return self.record(Act { fields: vec![Field::between(&whole, &Arc::default(), &self.state)], ..act });
        }
        match logged {
            Some(logged) => self.change(write, logged, act),
            None => {
                self.doubt();
                self.note_unread(write, act);
            }
        }
    }

    fn note_unread(&mut self, write: &'a Write, act: Act) {
        if act.is_edit {
            self.unread.push(write);
            self.record(act);
        }
    }

    fn change(&mut self, write: &'a Write, mut logged: Logged, act: Act) {
        let owners = Entry::list(logged.after.slot("metadata").remove("managedFields").unwrap_or_default());
        let generation = logged.after.dig("metadata.generation").int().filter(|_| logged.is_whole);
        if generation.zip(self.generation).is_some_and(|(now, explained)| now > explained) {
            self.doubt();
        }
        let (before, knowledge) = (self.state.clone(), self.knowledge);
        match logged.is_whole {
            true => self.see(std::mem::take(&mut logged.after)),
            false => self.state = Arc::new(std::mem::take(&mut logged.after)),
        }
        if knowledge == Knowledge::Partial {
            let named = logged.patched.iter().flatten().filter(|_| logged.is_narrow);
            let fields = named.map(|path| Field::new(path.clone(), Change::Added, None, &self.state));
            let fields: Vec<_> = fields.flat_map(|field| field.leaves(self.id)).collect();
            return if fields.is_empty() { self.note_unread(write, act) } else { self.record(Act { fields, ..act }) };
        }
        let patched: ByPath<()> = logged.patched.iter().flatten().collect();
        let is_own = |difference: &Difference| {
            let is_sure =
                knowledge == Knowledge::Seen || (knowledge == Knowledge::Stated && difference.basis == Basis::Stated);
            let is_named = patched.overlaps(difference.path());
            if difference.change == Change::Removed {
                return is_sure || (is_named && logged.is_narrow);
            }
            let is_owner = self.owners_of(&owners, difference).any(|owner| write.may_be(&owner.manager));
            let is_meant = if owners.is_empty() { is_named || logged.patched.is_none() } else { is_owner };
            is_meant && (is_sure || (is_named && logged.is_narrow))
        };
        let (own, others): (Vec<_>, Vec<_>) = self.differences(&before, &self.state).into_iter().partition(is_own);
        if act.is_edit && !logged.is_narrow && !others.is_empty() {
            self.unread.push(write);
        }
        self.add_earlier_edits(&others, &before, &owners, write.time);
        let is_a_controllers = Actor::of(&write.program) == Actor::Controller;
        let field = |difference: &Difference| Field {
            is_routine: is_a_controllers && (write.subresource == "scale" || difference.basis != Basis::Stated),
            ..Field::of(difference, Some(&before), &self.state)
        };
        let fields: Vec<_> = own.iter().map(field).collect();
        if !fields.is_empty() {
            self.record(Act { fields, ..act });
        }
    }

    /// None where the log does not show what the write did.
    fn read_write(&self, write: &Write) -> Option<Logged> {
        let Bodies { mut request, mut response } = write.bodies();
        let mut is_patch = write.verb == "patch";
        if write.subresource == "scale" {
            // A custom resource may keep its replicas anywhere.
            let replicas = replicas_in(&request, &response).filter(|_| self.id.kind.is_builtin())?;
            request = Value::map([("spec", Value::map([("replicas", Value::Int(replicas))]))]);
            (response, is_patch) = (Value::Null, true);
        }
        let response = self.as_object(response);
        if !is_patch {
            let after = response.or_else(|| {
                // Those in a request are from before it.
                request.get_mut("metadata")?.remove("managedFields");
                self.as_object(request)
            })?;
            return Some(Logged { after, is_whole: true, patched: None, is_narrow: false });
        }
        let is_narrow = request.get("kind").is_none();
        let patched = Some(&request).filter(|request| request.is_map() || request.is_list());
        let patched = patched.and_then(|request| self.as_object(patch::apply(self.shape, &self.state, request)?));
        let paths = patched.as_ref().map(|patched| {
            self.differences(&self.state, patched).iter().map(|difference| difference.path().clone()).collect()
        });
        let is_narrow = is_narrow && paths.is_some();
        Some(Logged { is_whole: response.is_some(), after: response.or(patched)?, patched: paths, is_narrow })
    }

    /// A body in the form in which the state is kept, if it is this object and not, say, a Status.
    pub fn as_object(&self, mut body: Value) -> Option<Value> {
        if body["kind"].str() != self.id.kind.name {
            return None;
        }
        body.remove("status");
        Some(convert::as_stored(&self.id.kind, &body, body["apiVersion"].str()).unwrap_or(body))
    }

    /// Takes in the whole object as the log shows it.
    pub fn see(&mut self, mut object: Value) {
        object.slot("metadata").remove("managedFields");
        self.generation = object.dig("metadata.generation").int();
        (self.state, self.knowledge) = (Arc::new(object), Knowledge::Seen);
    }
}

/// A Scale leaves out a zero.
fn replicas_in(request: &Value, response: &Value) -> Option<i64> {
    if let Some(scale) = [response, request].into_iter().find(|body| body["kind"].str() == "Scale") {
        return Some(scale.dig("spec.replicas").int().unwrap_or(0));
    }
    let sets_them = |operation: &&Value| operation["path"].str() == "/spec/replicas" && operation["op"].str() != "test";
    request.items().iter().rfind(sets_them).map_or(request.dig("spec.replicas"), |operation| &operation["value"]).int()
}
