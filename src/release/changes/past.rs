//! What stood at a given time. Times count in whole seconds, as Kubernetes keeps them.

use std::sync::Arc;

use super::replay::outline;
use super::{Act, Changes, Effect, Field, Version};
use crate::kube::ObjectId;
use crate::release::{Status, View};
use crate::value::time::Timestamp;
use crate::value::{Path, Value};

/// Helm's default for `--timeout`.
const USUAL_OPERATION_SECONDS: i64 = 300;

fn is_by(time: Option<Timestamp>, limit: Timestamp) -> bool {
    time.is_some_and(|time| time.as_second() <= limit.as_second())
}

impl Act {
    pub fn is_by(&self, time: Timestamp) -> bool {
        is_by(self.time, time)
    }
}

impl Field {
    /// For a field of an edit.
    pub fn is_a_hand_edit_after(&self, time: Timestamp) -> bool {
        !self.is_routine && !self.undoes_edit && !is_by(self.ended, time)
    }
}

impl Changes {
    /// The newest that had begun.
    pub fn version_at(&self, time: Timestamp) -> Option<&Version> {
        self.versions.iter().rfind(|version| is_by(version.began(), time))
    }

    /// Those that had reached the object.
    pub fn acts_by<'a>(&'a self, id: &'a ObjectId, time: Timestamp) -> impl DoubleEndedIterator<Item = &'a Act> {
        self.acts_of(id).filter(move |act| act.is_by(time) && act.effect != Effect::NotApplied)
    }

    /// As far as its changes show it. Null if it did not exist, or none is known.
    pub fn object_at(&self, id: &ObjectId, time: Timestamp) -> Value {
        let mut object = Value::Null;
        for fields in self.acts_by(id, time).flat_map(|act| act.fields.chunk_by(|a, b| Arc::ptr_eq(&a.after, &b.after)))
        {
            if object.is_null() {
                object = Value::clone(&outline(id));
            }
            Path::copy_all(fields.iter().map(|field| &field.path), &fields[0].after, &mut object);
        }
        object
    }
}

impl View<'_> {
    /// What Helm would have said then of its newest revision, and whether that is certain.
    pub fn status_at(&self, version: &Version, time: Timestamp) -> (Status, bool) {
        let revision = &version.revision;
        let pending = match revision.number {
            _ if revision.status.is_pending() => revision.status,
            _ if revision.is_rollback() => Status::PendingRollback,
            1 => Status::PendingInstall,
            _ => Status::PendingUpgrade,
        };
        let next = self.changes().version(revision.number.saturating_add(1)).and_then(Version::began);
        let writes = self.release.writes_to_records(self.dump).into_iter().filter(|(number, write)| {
            *number == revision.number
                && write.verb == "update"
                && write.is_helms()
                && next.is_none_or(|next| write.time < next)
        });
        let logged_end = writes.map(|(_, write)| write.time).max().filter(|_| revision.deleted.is_none());
        let last_sign = version.hooks.iter().map(|hook| hook.completed).chain([logged_end]).flatten().max();
        let is_recent =
            version.began().is_some_and(|began| time.as_second() - began.as_second() < USUAL_OPERATION_SECONDS);
        let is_certain = logged_end.is_some() || !is_recent || is_by(self.cluster.clock(), time);
        match revision.status {
            _ if revision.status.is_pending() || (last_sign.is_some() && !is_by(last_sign, time)) => (pending, true),
            Status::Uninstalled | Status::Uninstalling if is_by(revision.deleted, time) => (revision.status, true),
            _ if revision.failure().is_some() => (Status::Failed, is_certain),
            Status::Uninstalled | Status::Uninstalling => (Status::Deployed, is_certain),
            _ if revision.worked() => (Status::Deployed, is_certain),
            // It never finished, and was given its status later.
            Status::Failed | Status::Superseded if !revision.description.is_empty() => (pending, false),
            other => (other, is_certain),
        }
    }
}
