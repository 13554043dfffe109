//! Bytes to an indexed set of objects, with what was collected and what could not be read.
//! This is the only module that reads dumps.

mod assemble;
mod chart;
mod containers;
mod contents;
mod coverage;
mod digest;
mod ending;
mod evidence;
mod fact;
mod intake;
mod layouts;
mod limits;
pub mod logs;
mod loss;
mod merge;
mod object;
mod on_disk;
mod paste;
mod pattern;
mod payload;
mod piece;
mod readers;
mod snapshots;
mod sort;
mod source;
mod split;
mod statuses;
mod store;
mod walk;
mod watch;
mod writes;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

pub use coverage::Coverage;
pub use evidence::{Absence, Complete, Gap, GapCause, Gaps, Lookup, Need, Part, Scope};
pub use fact::{Form, HelmOutput};
pub use layouts::{Facts, collection_document};
pub use limits::Limits;
pub use logs::Log;
pub use loss::{Extent, Loss};
pub use object::{Object, PAYLOAD_SIZE_MARK};
pub use pattern::Pattern;
pub use readers::audit::{Bodies, Write};
pub use readers::{ATTACHMENT_KIND, OWN_API_VERSION};
pub use source::{Input, Place, Problem};
pub use statuses::Statuses;
pub use walk::{Origin, reaches};

use crate::kube::{Kind, ObjectId};
use crate::value::time::Timestamp;
use crate::value::{Text, stand_in};

/// All that was read from the inputs of one run.
pub struct Dump {
    /// Distinct, and sorted by identity.
    pub objects: Vec<Arc<Object>>,
    pub inputs: Vec<Input>,
    pub problems: Vec<Problem>,
    pub helm_output: Vec<HelmOutput>,
    /// The objects that only a table or `kubectl describe` shows.
    pub statuses: Statuses,
    pub logs: Vec<Log>,
    /// From audit logs, those of earlier snapshots too.
    pub writes: Vec<Write>,
    /// The time of the first of them.
    pub audit_start: Option<Timestamp>,
    pub facts: Facts,
    /// The newest time in any object: the dump was made no earlier.
    pub newest_time: Option<Timestamp>,
    pub has_managed_fields: bool,
    pub limits: Limits,
    /// Objects of earlier snapshots that the newest one has changed or dropped.
    pub earlier: Vec<Arc<Object>>,
    /// The files of which only the earliest write was kept.
    thinned_logs: BTreeSet<String>,
    by_id: foldhash::HashSet<object::ById>,
    owned: foldhash::HashMap<Text, Vec<Arc<Object>>>,
    events: foldhash::HashMap<ObjectId, Vec<Arc<Object>>>,
    log_owners: OnceLock<logs::Owners>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {0}: {1}. Check the path; a dump is a file, a folder, an archive, or - for standard input")]
    Unreadable(String, std::io::Error),
    #[error(
        "{0} and {1} come from different clusters (the uid of {2} differs). Pass them separately, one cluster to a run"
    )]
    DifferentClusters(String, String, String),
    #[error(
        "{0} has one uid at {1} and another at {2}, so these show two clusters, or one at two times. Pass them separately; `compare` takes two times"
    )]
    TwoUids(String, Place, Place),
}

impl Dump {
    /// `progress` is told the bytes read so far, and their total if it is known.
    pub fn read(
        origins: &[Origin],
        limits: Limits,
        progress: &(dyn Fn(u64, Option<u64>) + Sync),
    ) -> Result<Self, Error> {
        assemble::assemble(intake::read(origins, limits, intake::Sought::All, progress)?, limits)
    }

    /// For asking what an object that is there holds. That one is not there shows nothing; see `lookup`.
    pub fn get(&self, id: &ObjectId) -> Option<&Arc<Object>> {
        self.by_id.get(id).map(|found| &found.0)
    }

    /// Each kind of which it has an object.
    pub fn kinds(&self) -> impl Iterator<Item = &Kind> {
        let first_after =
            |kind: &&Kind| self.objects.get(self.objects.partition_point(|object| object.id.kind <= **kind));
        let first = self.objects.first().map(|object| &object.id.kind);
        std::iter::successors(first, move |kind| first_after(kind).map(|object| &object.id.kind))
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
        self.owned_by_uid(&owner.uid)
    }

    pub fn owned_by_uid(&self, uid: &str) -> &[Arc<Object>] {
        self.owned.get(uid).map_or(&[], Vec::as_slice)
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
        self.get(&definitions.named("", &self.facts.coverage.resource(kind)))
    }

    pub fn lookup(&self, id: &ObjectId) -> Lookup<&Arc<Object>> {
        if let Some(object) = self.get(id) {
            return Lookup::Found(object);
        }
        self.facts.coverage.absence(id).map_or_else(Lookup::Unread, Lookup::Absent)
    }

    /// Whether the objects of a kind that the dump holds for a namespace are all that there were.
    pub fn covers(&self, kind: &Kind, namespace: &str) -> Result<Absence, Gap> {
        self.facts.coverage.absence(&kind.named(namespace, ""))
    }

    /// Whether a stand-in in one of these objects means nothing in the other, since they were not redacted together.
    pub fn are_redacted_apart(&self, a: &Object, b: &Object) -> bool {
        let [first, second] = [a, b].map(|object| self.facts.stand_in_series.get(&object.source.name));
        let share_a_key = first == second && first.is_none_or(|series| series.starts_with(stand_in::KEYED));
        !share_a_key && a.source.name != b.source.name
    }

    pub fn plural(&self, kind: &Kind) -> String {
        self.facts.coverage.plural(kind)
    }

    pub fn namespaces(&self) -> BTreeSet<&str> {
        let one_of_each_run = self.objects.chunk_by(|a, b| a.id.namespace == b.id.namespace).map(|run| &run[0]);
        one_of_each_run
            .chain(self.statuses.all())
            .map(|object| object.id.namespace.as_str())
            .filter(|name| !name.is_empty())
            .collect()
    }
}
