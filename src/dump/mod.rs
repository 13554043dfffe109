//! Bytes to an indexed set of objects, with what was collected and what could not be read.
//! This is the only module that reads dumps.

mod assemble;
mod containers;
mod coverage;
mod ending;
mod intake;
mod layouts;
mod limits;
mod merge;
mod object;
mod piece;
mod source;
mod split;
mod store;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

pub use coverage::{Absence, Coverage};
pub use layouts::{ATTACHMENT_KIND, COLLECTION_KIND, Facts, OWN_API_VERSION};
pub use limits::Limits;
pub use object::{Object, PAYLOAD_SIZE_MARK};
pub use source::{Attachment, Input, Note, Place, Problem};

use crate::kube::{Kind, ObjectId};
use crate::value::Text;
use crate::value::time::Timestamp;

pub struct Dump {
    /// Distinct, and sorted by identity.
    pub objects: Vec<Arc<Object>>,
    pub inputs: Vec<Input>,
    pub problems: Vec<Problem>,
    /// Documents that are not objects, such as `helm history -o json` or audit events.
    pub notes: Vec<Note>,
    /// Text that is not a document, such as `helm get manifest`.
    pub attachments: Vec<Attachment>,
    pub facts: Facts,
    /// The newest time in any object: the dump was made no earlier.
    pub newest_time: Option<Timestamp>,
    pub has_managed_fields: bool,
    pub limits: Limits,
    /// Objects of earlier snapshots that the newest one has changed or dropped.
    pub earlier: Vec<Arc<Object>>,
    owned: HashMap<Text, Vec<Arc<Object>>>,
    events: HashMap<ObjectId, Vec<Arc<Object>>>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {0}: {1}. Check the path; a dump is a file, a folder, an archive, or - for standard input")]
    Unreadable(String, std::io::Error),
    #[error("{0} and {1} come from different clusters ({2} differs). Pass them separately, one cluster to a run")]
    DifferentClusters(String, String, String),
}

impl Dump {
    /// `progress` is told the bytes read so far, and their total if it is known.
    pub fn read(
        paths: &[PathBuf],
        limits: Limits,
        progress: &(dyn Fn(u64, Option<u64>) + Sync),
    ) -> Result<Self, Error> {
        assemble::assemble(intake::read(paths, limits, progress)?, limits)
    }

    pub fn get(&self, id: &ObjectId) -> Option<&Arc<Object>> {
        self.objects.binary_search_by(|object| object.id.cmp(id)).ok().map(|at| &self.objects[at])
    }

    pub fn of_kind(&self, group: &str, name: &str) -> &[Arc<Object>] {
        let kind = Kind::new(group, name);
        let start = self.objects.partition_point(|object| object.id.kind < kind);
        &self.objects[start..self.objects.partition_point(|object| object.id.kind <= kind)]
    }

    pub fn in_namespace(&self, group: &str, name: &str, namespace: &str) -> &[Arc<Object>] {
        let all = self.of_kind(group, name);
        let start = all.partition_point(|object| object.id.namespace.as_str() < namespace);
        &all[start..all.partition_point(|object| object.id.namespace.as_str() <= namespace)]
    }

    /// The objects that name this one as their owner.
    pub fn owned_by(&self, owner: &Object) -> &[Arc<Object>] {
        self.owned.get(&owner.uid).map_or(&[], Vec::as_slice)
    }

    pub fn events_about(&self, id: &ObjectId) -> &[Arc<Object>] {
        self.events.get(id).map_or(&[], Vec::as_slice)
    }

    /// The dump's own clock, against which every age is measured.
    pub fn clock(&self) -> Option<Timestamp> {
        self.facts.captured_at.or(self.newest_time)
    }

    pub fn definition_of(&self, kind: &Kind) -> Option<&Arc<Object>> {
        let definitions = Kind::new("apiextensions.k8s.io", "CustomResourceDefinition");
        self.get(&definitions.named("", &format!("{}.{}", kind.plural(), kind.group)))
    }

    pub fn absence(&self, id: &ObjectId) -> Absence {
        self.facts.coverage.absence(&id.kind, &id.namespace)
    }

    pub fn namespaces(&self) -> BTreeSet<&str> {
        self.objects.iter().map(|object| object.id.namespace.as_str()).filter(|name| !name.is_empty()).collect()
    }
}
