//! Actions on release records. A record holds every secret of its release, so it is decoded, changed and encoded
//! where it is, and never passes through the script.

use super::action::Phase;
use super::objects::{Deletion, Dependents};
use super::target::Target;
use super::{Action, Draft};
use crate::release::{Payload, Record, Revision, Source, Status, View};
use crate::value::time::Timestamp;
use crate::value::{Path, Text};

/// A release's records, and where they stood in the dump.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct History {
    pub namespace: String,
    pub resource: String,
    pub selector: String,
    /// The newest revision's number and, if its record was seen, that one's uid and status label.
    pub newest: Vec<String>,
}

/// When Helm last wrote an unfinished revision. A dump cannot prove that it has died since.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Idle {
    Since(Timestamp),
    /// The script reads the time in the record.
    ByRecord,
    /// Only the user can tell.
    Unknown,
}

/// A change to the payload of a Helm 3 or 4 record.
#[derive(Clone, Debug, PartialEq)]
pub struct RecordEdit {
    pub(super) target: Target,
    /// As "revision 2 of store/shop".
    revision: String,
    /// Empty where the dump does not have the record.
    pub(super) resource_version: Text,
    pub(super) status: Option<StatusChange>,
    pub(super) lines: Vec<LineEdit>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct StatusChange {
    pub from: Vec<Status>,
    pub to: Status,
    pub idle: Option<Idle>,
}

/// A change to lines of a stored manifest. Lines are emptied rather than removed, so that others keep their numbers.
#[derive(Clone, Debug, PartialEq)]
pub enum LineEdit {
    Replace {
        line: usize,
        old: String,
        new: String,
    },
    /// `holding` is a line among them and its known text.
    Blank {
        first: usize,
        last: usize,
        holding: (usize, String),
    },
}

/// What the dump saw of an unreadable record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Damage {
    pub bytes: usize,
    pub is_undecodable: bool,
}

impl History {
    /// None where the dump knows of no record, and the actions need none.
    pub fn of(view: &View, actions: &[Action]) -> Option<Self> {
        let (release, format) = (view.release, view.release.storage.format);
        let [owner, name, _, status] = format.labels();
        let is_listed = |revision: &&Revision| revision.record.as_ref().is_none_or(|record| !record.labels_lost);
        // Flux's history may lag behind the records.
        let is_sure = |revision: &&Revision| revision.number > 0 && revision.source != Source::FluxHistory;
        let mut newest = Vec::new();
        if let Some(revision) = release.revisions.iter().rfind(is_listed).filter(is_sure) {
            newest.push(revision.number.to_string());
            let object = revision.record.as_ref().map(|record| &record.object);
            if let Some(object) = object.filter(|object| !object.uid.is_empty()) {
                newest.extend([object.uid.to_string(), object.mark(status).into()]);
            }
        }
        let finds_record = |action: &Action| action.phase() == Phase::Helm || action.object().name.is_empty();
        if newest.is_empty() && !actions.iter().any(finds_record) {
            return None;
        }
        Some(Self {
            namespace: release.storage.namespace.clone(),
            resource: release.storage.driver().kind().resource(),
            selector: format!("{owner}={},{name}={}", format.owner(), release.name),
            newest,
        })
    }
}

impl Idle {
    pub(super) fn of(view: &View, revision: Option<&Revision>) -> Self {
        let written = revision.and_then(|revision| revision.record.as_ref()?.object.newest_time);
        let readable = revision.filter(|revision| revision.payload == Payload::Intact);
        match readable.and_then(|revision| revision.since().max(written)) {
            Some(time) => Self::Since(time),
            None if view.client.major() == 2 => Self::Unknown,
            None => Self::ByRecord,
        }
    }
}

impl RecordEdit {
    fn of(view: &View, revision: Option<&Revision>) -> Self {
        let which = revision.map_or("the newest revision".into(), |revision| format!("revision {}", revision.number));
        let record = revision.and_then(|revision| revision.record.as_ref());
        Self {
            target: target(view, revision),
            revision: format!("{which} of {}", view.release),
            resource_version: record.map(|record| record.object.resource_version.clone()).unwrap_or_default(),
            status: None,
            lines: Vec::new(),
        }
    }

    pub(super) fn title(&self) -> String {
        let revision = &self.revision;
        match (&self.status, self.lines.is_empty()) {
            (Some(change), true) => format!("Mark {revision} as {}", change.to),
            (Some(change), false) => format!("Rewrite the stored manifest of {revision}, and mark it as {}", change.to),
            (None, _) => format!("Rewrite the stored manifest of {revision}"),
        }
    }

    /// Both changes as one write, unless they change the same part.
    pub(super) fn joined(&self, other: &Self) -> Option<Self> {
        let same_status = self.status.is_none() || other.status.is_none() || self.status == other.status;
        let same_lines = self.lines.is_empty() || other.lines.is_empty() || self.lines == other.lines;
        if !same_status || !same_lines {
            return None;
        }
        let lines = if self.lines.is_empty() { &other.lines } else { &self.lines };
        Some(Self { status: self.status.clone().or(other.status.clone()), lines: lines.clone(), ..self.clone() })
    }
}

/// Whether Helm may still be at work on a revision with this status.
pub(super) fn may_be_running(status: Status) -> bool {
    status.is_pending() || status == Status::Uninstalling
}

/// Without a revision, the script finds the newest record when it runs.
pub(super) fn target(view: &View, revision: Option<&Revision>) -> Target {
    if let Some(record) = revision.and_then(|revision| revision.record.as_ref()) {
        return Target::seen(view.cluster, &record.object);
    }
    let storage = &view.release.storage;
    let name = revision.map(|revision| view.release.record_name(revision.number)).unwrap_or_default();
    Target::unseen(view.cluster, &storage.driver().kind().named(&storage.namespace, &name), "v1")
}

/// Sets a Helm 3 or 4 record's status in payload and label together, if it is one of `from`.
pub fn set_status(view: &View, revision: Option<&Revision>, from: &[Status], to: Status) -> Action {
    let idle = from.iter().copied().any(may_be_running).then(|| Idle::of(view, revision));
    let status = Some(StatusChange { from: from.to_vec(), to, idle });
    Action::EditRecord(RecordEdit { status, ..RecordEdit::of(view, revision) })
}

pub fn rewrite_manifest(view: &View, revision: &Revision, edits: &[LineEdit]) -> Action {
    Action::EditRecord(RecordEdit { lines: edits.to_vec(), ..RecordEdit::of(view, Some(revision)) })
}

/// Sets labels only, which is all that can be done to a Helm 2 record.
pub fn set_labels(view: &View, record: &Record, labels: &[(&str, &str)]) -> Action {
    let wanted: Vec<_> = labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let title = format!("Label {} with {}", record.object.id.in_full(), wanted.join(", "));
    let mut draft = Draft::new(view.cluster, &record.object, title);
    for (key, value) in labels {
        draft = draft.set(&Path::dotted("metadata.labels").field(key), (*value).into());
    }
    let is_its = |revision: &&Revision| revision.record.as_ref().is_some_and(|own| own.object.id == record.object.id);
    let revision = view.release.revisions.iter().filter(|revision| may_be_running(revision.status)).find(is_its);
    let unlocks = revision.is_some()
        && labels.iter().any(|(key, value)| *key == record.format.labels()[3] && !may_be_running(Status::parse(value)));
    Action::Relabel(draft.finish(), unlocks.then(|| Idle::of(view, revision)))
}

pub fn delete(view: &View, record: &Record) -> Action {
    let damage = |_| Damage { bytes: record.size, is_undecodable: !record.unpacks };
    Action::Delete(Deletion {
        is_record: true,
        damage: record.damage.as_ref().map(damage),
        ..Deletion::of(view.cluster, &record.object, Dependents::Delete)
    })
}
