//! The audit log's writes, by the object that they are to.

use super::{Dump, Write};
use crate::kube::ObjectId;

/// By object and then by time. Logs that overlap hold an event twice.
pub(super) fn in_order(mut writes: Vec<Write>) -> Vec<Write> {
    writes.sort_by(|a, b| (a.target(), a.time, &a.id).cmp(&(b.target(), b.time, &b.id)));
    writes.dedup_by(|a, b| a.id == b.id && a.target() == b.target() && a.user == b.user && a.verb == b.verb);
    writes
}

impl Dump {
    /// In order of time.
    pub fn writes_to(&self, id: &ObjectId) -> &[Write] {
        let alike = self.writes_to_names_from(id);
        &alike[..alike.partition_point(|write| write.name == id.name)]
    }

    /// To the objects of this kind and namespace whose names start with this one's.
    pub fn writes_to_names_from(&self, id: &ObjectId) -> &[Write] {
        if self.writes.is_empty() {
            return &[];
        }
        let plural = self.plural(&id.kind);
        let first = [&*id.kind.group, &plural, &id.namespace, &id.name];
        let later = &self.writes[self.writes.partition_point(|write| write.target() < first)..];
        &later[..later.partition_point(|write| write.target()[..3] == first[..3] && write.name.starts_with(first[3]))]
    }
}
