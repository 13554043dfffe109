//! Follows one object through its revisions and the audit log, up to the dump and beyond it.

use std::collections::hash_map::{Entry, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use super::versions::{LONGEST_OPERATION_SECONDS, Stated};
use super::{Act, Effect, Field, Signature, Version};
use crate::dump::Write;
use crate::kube::managed::Actor;
use crate::kube::{ObjectId, Shape, bookkeeping};
use crate::release::View;
use crate::release::drift::{self, Change, Difference, Drift};
use crate::value::time::Timestamp;
use crate::value::{ByPath, Path, Step, Value, diff};

/// An edit that the dump shows. Where there is no manifest, it may come with an earlier form of its object.
pub type Lasting = (Drift, Option<Rc<Value>>);

/// How far the state that was followed can be trusted.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Knowledge {
    /// It holds only what patches have set.
    Partial,
    /// Writes may have been missed.
    Assumed,
    /// Its stated fields are right: Helm has set them, and the log shows all that followed.
    Stated,
    /// The log has shown it whole, and all that followed.
    Seen,
}

pub(super) struct Replay<'a> {
    pub view: &'a View<'a>,
    pub id: &'a ObjectId,
    pub shape: Shape<'a>,
    pub writes: &'a [Write],
    /// Null while the object does not exist.
    pub state: Arc<Value>,
    pub knowledge: Knowledge,
    /// The highest that the writes seen so far can explain.
    pub generation: Option<i64>,
    /// What the last revision to reach the object stated for it.
    pub applied: Option<(&'a Version, &'a Arc<Stated>)>,
    /// The last of those that is known to have set each field that it states.
    pub reset: Option<(&'a Version, &'a Arc<Stated>)>,
    /// The last revision that was compared. Any between it and the next were not seen.
    pub last_read: u32,
    /// Writes that may have changed any field.
    pub unread: Vec<&'a Write>,
    /// The edits that are in force, each as the position of its act and that of its field.
    pub open: ByPath<(usize, usize)>,
    pub acts: Vec<Act>,
}

enum Event<'a> {
    /// With Helm's first write to the object.
    Revision(&'a Version, Option<&'a Write>),
    Edit(&'a Write),
    /// Another write of Helm's, perhaps for a revision that the dump lacks.
    Deployment(&'a Write, Option<u32>),
}

/// Its acts, and who made each of `edits`, where that is certain.
pub fn of_object(
    view: &View,
    id: &ObjectId,
    versions: &[Version],
    starts: &[(Timestamp, u32)],
    edits: &[Lasting],
) -> (Vec<Act>, Vec<(Path, Signature)>) {
    let run = |shape: Shape| {
        let mut replay = Replay {
            view,
            id,
            shape,
            writes: view.dump.writes_to(id),
            state: outline(id),
            knowledge: Knowledge::Partial,
            generation: None,
            applied: None,
            reset: None,
            last_read: 0,
            unread: Vec::new(),
            open: ByPath::default(),
            acts: Vec::new(),
        };
        let events = replay.events(versions, starts);
        let before_dump = events.iter().rposition(|event| replay.precedes_dump(event)).map_or(0, |last| last + 1);
        replay.follow(&events[..before_dump]);
        let signed = replay.meet_dump(edits);
        replay.follow(&events[before_dump..]);
        (replay.acts, signed)
    };
    match view.dump.get(id) {
        Some(object) => view.with_shape(object, run),
        None => run(Shape::of(&id.kind)),
    }
}

impl<'a> Replay<'a> {
    fn events(&self, versions: &'a [Version], starts: &[(Timestamp, u32)]) -> Vec<Event<'a>> {
        let (mut events, mut firsts) = (Vec::new(), HashMap::new());
        for write in self.writes.iter().filter(|write| matches!(&*write.subresource, "" | "scale")) {
            let (mut number, mut version) = under_way(write, versions, starts);
            let starter = version.and_then(|version| version.signature.as_ref());
            let is_starter = starter.is_some_and(|starter| starter.user == write.actor());
            let is_helms = match Actor::of(&write.program) {
                Actor::Helm => true,
                Actor::Person => false,
                _ => is_starter || write.may_be(&self.view.policy.field_manager),
            };
            if !is_helms || write.subresource == "scale" {
                events.push((Some(write.time), Event::Edit(write)));
                continue;
            }
            // Another user's Helm is at work on another release, or on a revision that is not seen.
            let is_anothers = starter.is_some() && !is_starter;
            if is_anothers || version.is_some_and(|version| is_of_uninstall(write, version)) {
                (number, version) = (None, None);
            }
            match version.map(|version| firsts.entry(version.revision.number)) {
                Some(Entry::Vacant(first)) => drop(first.insert(write)),
                _ => events.push((Some(write.time), Event::Deployment(write, number))),
            }
        }
        // Clients' clocks may disagree, but revisions keep their order.
        let mut latest = None;
        let revisions = versions.iter().map(|version| {
            let write = firsts.get(&version.revision.number).copied();
            latest = latest.max(write.map(|write| write.time).or(version.began()));
            (latest, Event::Revision(version, write))
        });
        let mut events: Vec<_> = revisions.chain(events).collect();
        events.sort_by_key(|(time, _)| *time);
        events.into_iter().map(|(_, event)| event).collect()
    }

    /// A log may go on after the dump was made. The dump's clock is only a lower bound.
    fn precedes_dump(&self, event: &Event) -> bool {
        let (Event::Edit(write) | Event::Deployment(write, _)) = event else { return true };
        if self.view.cluster.clock().is_none_or(|clock| write.time.as_second() <= clock.as_second()) {
            return true;
        }
        let in_dump = self.view.dump.get(self.id).and_then(|object| object.resource_version.parse::<i64>().ok());
        let written = || write.bodies().response.dig("metadata.resourceVersion").int();
        in_dump.is_some_and(|in_dump| written().is_some_and(|written| written <= in_dump))
    }

    fn follow(&mut self, events: &[Event<'a>]) {
        for event in events {
            match *event {
                Event::Revision(version, write) => self.deploy(version, write),
                Event::Edit(write) => self.write(write, Act { is_edit: true, ..self.act() }),
                // Helm deletes and makes a hook at each run.
                Event::Deployment(..) if self.applied.is_some_and(|(_, stated)| stated.is_hook) => {}
                Event::Deployment(write, revision) => self.write(write, Act { revision, ..self.act() }),
            }
        }
    }

    pub fn act(&self) -> Act {
        Act { object: self.id.clone(), ..Act::default() }
    }

    /// Adds an act, which ends the edits that it replaces.
    pub fn record(&mut self, mut act: Act) {
        for field in act.fields.iter().filter(|_| act.effect != Effect::NotApplied) {
            for (earlier, at) in self.open.remove_within(&field.path) {
                self.acts[earlier].fields[at].ended = act.time;
            }
        }
        for (at, field) in act.fields.iter_mut().enumerate().filter(|_| act.is_edit) {
            let stated = self.applied.map(|(_, stated)| field.path.find(&stated.body));
            field.undoes_edit = stated.is_some_and(|stated| self.same(&field.path, stated, field.new_value()));
            field.is_routine |= bookkeeping::is_routine_mark(&field.path)
                || self.applied.is_some_and(|(_, stated)| stated.is_hook)
                || self.view.policy.ignores(self.id, &field.after, &field.path);
            if !field.undoes_edit {
                self.open.insert(field.path.clone(), (self.acts.len(), at));
            }
        }
        self.acts.push(act);
    }

    /// Outer ones first.
    pub fn open_edits(&self) -> impl Iterator<Item = &Field> {
        self.open.all().map(|(act, at)| &self.acts[*act].fields[*at])
    }

    /// The edits in force at, within or around a path.
    pub fn edits_near<'s>(&'s self, path: &'s Path) -> impl Iterator<Item = (&'s Act, &'s Field)> {
        self.open.overlapping(path).map(|(act, at)| (&self.acts[*act], &self.acts[*act].fields[*at]))
    }

    /// Whether the server would keep the first value as the second.
    pub fn same(&self, path: &Path, stated: Option<&Value>, actual: Option<&Value>) -> bool {
        let shape = self.shape.at(path);
        match (stated.filter(|value| !value.is_null()), actual.filter(|value| !value.is_null())) {
            (Some(stated), Some(actual)) if path.is_root() => {
                !self.differences(stated, actual).iter().any(Difference::contradicts_manifest)
            }
            (Some(stated), Some(actual)) => {
                !drift::compare(shape, stated, actual).iter().any(Difference::contradicts_manifest)
            }
            (None, Some(only)) | (Some(only), None) => shape.is_default(only) && !shape.keeps_zero(),
            (None, None) => true,
        }
    }

    /// What the server works out by itself is left out.
    pub fn differences(&self, before: &Value, after: &Value) -> Vec<Difference> {
        let mut found = drift::compare_objects(&self.id.kind, self.shape, before, after).differences;
        found.retain(|difference| difference.basis != drift::Basis::Derived);
        found
    }

    /// Whether each revision sets a stated field again, even if the chart has not changed it.
    pub fn resets_stated_fields(&self, version: &Version) -> bool {
        let is_three_way =
            self.view.release.storage.format == crate::release::Format::Helm3 && self.id.kind.is_builtin();
        is_three_way || version.revision.server_side
    }
}

/// The revision that had last begun, and its record if the dump has that.
fn under_way<'a>(
    write: &Write,
    versions: &'a [Version],
    starts: &[(Timestamp, u32)],
) -> (Option<u32>, Option<&'a Version>) {
    let begun = starts[..starts.partition_point(|(start, _)| *start <= write.time)].last();
    let is_recent = |start: Timestamp| write.time.as_second() - start.as_second() < LONGEST_OPERATION_SECONDS;
    let Some(&(start, number)) = begun.filter(|(start, _)| is_recent(*start)) else { return (None, None) };
    match versions.binary_search_by_key(&number, |version| version.revision.number).map(|at| &versions[at]) {
        Ok(version) if version.began() == Some(start) => (Some(number), Some(version)),
        // An earlier installation had a revision of the same number.
        Ok(_) => (None, None),
        Err(_) => (Some(number), None),
    }
}

/// An uninstall makes no revision, but leaves its time in the last one.
fn is_of_uninstall(write: &Write, version: &Version) -> bool {
    const CLOCK_SKEW_SECONDS: i64 = 2;
    let has_begun = |time: Timestamp| time.as_second() <= write.time.as_second() + CLOCK_SKEW_SECONDS;
    write.verb == "delete" && version.revision.deleted.is_some_and(has_begun)
}

impl Field {
    pub(super) fn of(difference: &Difference, before: Option<&Arc<Value>>, after: &Arc<Value>) -> Self {
        let field = Self::new(difference.path().clone(), difference.change, before, after);
        Self { earlier_path: difference.stated_path.clone(), ..field }
    }

    /// For a path at which two objects are known to differ.
    pub(super) fn between(path: &Path, before: &Arc<Value>, after: &Arc<Value>) -> Self {
        let lacks = |object: &Value| path.find(object).is_none_or(Value::is_null);
        let change = match (lacks(before), lacks(after)) {
            (true, _) => Change::Added,
            (_, true) => Change::Removed,
            _ => Change::Changed,
        };
        Self::new(path.clone(), change, Some(before), after)
    }
}

/// An object of which nothing is known but what it is, which the masker needs.
pub(super) fn outline(id: &ObjectId) -> Arc<Value> {
    let metadata = Value::map([("name", id.name.as_str().into())]);
    Arc::new(Value::map([("kind", id.kind.name.as_str().into()), ("metadata", metadata)]))
}

/// The step to a list's item, as drift writes it.
pub(super) fn step_to(object: Shape, path: &Path, item: &Value) -> Option<Step> {
    let list = object.at(path);
    match list.keys() {
        keys if !keys.is_empty() => Some(list.step_to(item, &keys)),
        _ if object.is_builtin() => None,
        _ => diff::by_name(path, item),
    }
}

/// Whether a leaf only says which object or item it is in, or is the server's own.
pub(super) fn is_identity(path: &Path) -> bool {
    if let [.., Step::Item(keys), Step::Field(name)] = path.0.as_slice() {
        return keys.iter().any(|key| key.name == name);
    }
    let is_marks = path.is_under("metadata.labels") || path.is_under("metadata.annotations");
    let is_own = ["apiVersion", "kind", "metadata", "status"].iter().any(|part| path.is_under(part));
    (is_own && !is_marks) || bookkeeping::is_bookkeeping(path)
}
