//! The audit log's writes, by the object that they are to.

use std::collections::HashSet;

use aho_corasick::AhoCorasick;

use super::fact::{Fact, Reading};
use super::intake::{self, Sought};
use super::{Dump, Error, Origin, Write};
use crate::kube::ObjectId;
use crate::value::Text;

/// The memory that writes may take while it is not known which of them matter.
pub(super) const MOST_BYTES: usize = 16 << 20;

/// In the name of a record.
const BEFORE_REVISION: &str = ".v";

/// Drops all writes but the earliest, which tells when the log begins. False if there is none.
pub(super) fn keep_earliest(readings: &mut Vec<Reading>) -> bool {
    let order = |write: &Write| (write.time, write.line);
    let Some(earliest) = readings.iter().filter_map(Reading::write).map(order).min() else { return false };
    readings.retain(|reading| reading.write().is_none_or(|write| order(write) == earliest));
    readings.dedup_by(|a, b| matches!((a, b), (Reading::Irrelevant(_), Reading::Irrelevant(_))));
    readings.shrink_to_fit();
    true
}

/// By object and then by time. Logs that overlap hold an event twice.
pub(super) fn in_order(mut writes: Vec<Write>) -> Vec<Write> {
    writes.sort_by(|a, b| (a.target(), a.time, &a.id).cmp(&(b.target(), b.time, &b.id)));
    writes.dedup_by(|a, b| a.id == b.id && a.target() == b.target() && a.user == b.user && a.verb == b.verb);
    writes
}

impl Dump {
    /// Whether the logs hold too many writes to keep, so that `read_writes` must fetch those that matter.
    pub fn lacks_writes(&self) -> bool {
        !self.thinned_logs.is_empty()
    }

    /// Fetches the writes to whatever may be a record, and to the objects of these namespaces and names. `origins` are
    /// those that the dump was read from.
    pub fn read_writes(
        &mut self,
        origins: &[Origin],
        objects: &HashSet<[Text; 2]>,
        progress: &(dyn Fn(u64, Option<u64>) + Sync),
    ) -> Result<(), Error> {
        let is_wanted = &|write: &Write| {
            let may_be_record =
                matches!(&*write.resource, "secrets" | "configmaps") && write.name.contains(BEFORE_REVISION);
            may_be_record || objects.contains(&[write.namespace.clone(), write.name.clone()])
        };
        // JSON may have escaped any other character.
        let words = objects.iter().filter_map(|[_, name]| {
            name.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.').max_by_key(|word| word.len())
        });
        let hints = &AhoCorasick::new(words.chain([BEFORE_REVISION]))
            .map_err(|error| Error::Unreadable("the audit log".into(), std::io::Error::other(error)))?;
        let files = &std::mem::take(&mut self.thinned_logs);
        let harvest = intake::read(origins, self.limits, Sought::Writes { files, hints, is_wanted }, progress)?;
        let mut writes = std::mem::take(&mut self.writes);
        for reading in harvest.files.into_iter().flat_map(|(_, readings)| readings) {
            if let Reading::Fact(Fact::Write(write)) = reading {
                writes.push(*write);
            }
        }
        self.writes = in_order(writes);
        Ok(())
    }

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
