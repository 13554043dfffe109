//! One revision of a release: a summary that is always at hand, and the way to its content.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::payload::{Kept, Summary};
use super::record::{self, Unreadable};
use super::{Content, Format, Status, payload_json};
use crate::dump::{Gap, Object, PAYLOAD_SIZE_MARK, Part, Place, Scope};
use crate::value::Path;
use crate::value::time::Timestamp;

#[derive(Clone, Debug, Default)]
pub struct Revision {
    /// 0 for a saved manifest whose revision is not known; Helm too takes 0 for the newest.
    pub number: u32,
    pub source: Source,
    pub payload: Payload,
    /// The payload's if that is intact.
    pub status: Status,
    /// Name and version, joined as Helm prints them.
    pub chart: String,
    pub app_version: String,
    /// The chart's `kubeVersion`: empty if it has none, and None if its metadata was not seen.
    pub kube_range: Option<String>,
    pub description: String,
    pub updated: Option<Timestamp>,
    /// The same time with the client's offset, as Helm prints it.
    pub updated_text: String,
    pub deleted: Option<Timestamp>,
    /// Equal for equal user values; 0 where there are none, or they are not known.
    pub values_digest: u64,
    pub server_side: bool,
    pub written_by_helm4: bool,
    pub from_fleet: bool,
    pub record: Option<Record>,
    /// What Helm's saved output gave, where the payload is not at hand.
    pub saved: Option<Box<Content>>,
    pub place: Place,
}

/// The Secret or ConfigMap in which Helm keeps a revision.
#[derive(Clone, Debug)]
pub struct Record {
    pub object: Arc<Object>,
    pub format: Format,
    pub label: Status,
    /// Helm lists records by their name and owner labels, and overlooks one that lost either.
    pub labels_lost: bool,
    /// What counts against the API server's limit.
    pub size: usize,
    pub damage: Option<String>,
    /// Whether its base64 and gzip are sound, whatever is inside them.
    pub unpacks: bool,
    /// Helm could read it; it is past our limit.
    pub is_too_large: bool,
    /// None once the work on its release is done.
    pub(super) kept: Option<Kept>,
}

/// A revision as its record gives it, with the release that the payload names. Names are empty where unread.
#[derive(Clone)]
pub struct Recorded {
    pub revision: Revision,
    pub name: String,
    pub namespace: String,
}

/// What told us of a revision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    #[default]
    Record,
    HelmOutput,
    BundleSummary,
    RancherApp,
    FluxHistory,
}

/// The state in which the dump has a record's payload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Payload {
    Intact,
    Masked,
    #[default]
    Absent,
    Damaged,
}

impl From<Summary> for Revision {
    fn from(summary: Summary) -> Self {
        Self {
            number: summary.number,
            status: summary.status,
            chart: summary.chart,
            app_version: summary.app_version,
            kube_range: summary.kube_range,
            description: summary.description,
            updated: summary.updated,
            updated_text: summary.updated_text,
            deleted: summary.deleted,
            values_digest: summary.values_digest,
            server_side: summary.server_side,
            written_by_helm4: summary.written_by_helm4,
            from_fleet: summary.from_fleet,
            ..Self::default()
        }
    }
}

impl Recorded {
    /// Inflates the record. As in Helm, the payload says which revision it is; the labels speak only where it cannot.
    pub fn read(object: &Arc<Object>, reader: &mut payload_json::Reader) -> Self {
        let format = record::format_of(object);
        let [owner, _, _, status] = format.labels().map(|key| object.mark(key));
        let (size, payload) = record::open_over(std::mem::take(&mut reader.spent), object);
        let mut record = Record {
            object: object.clone(),
            format,
            label: Status::parse(status),
            labels_lost: owner != format.owner() && !(owner.is_empty() && object.has_masked_marks),
            size: object.mark(PAYLOAD_SIZE_MARK).parse().unwrap_or(size),
            damage: None,
            unpacks: payload.is_ok(),
            is_too_large: matches!(payload, Err(Unreadable::TooLarge)),
            kept: None,
        };
        let mut summary = Summary { status: record.label, updated: object.created, ..Summary::default() };
        let read = payload.and_then(|payload| {
            let read = record::read_payload(format, &payload, reader);
            reader.spent = payload;
            read
        });
        let state = match read {
            Ok((own, kept)) => {
                summary = own;
                record.kept = Some(kept);
                Payload::Intact
            }
            Err(Unreadable::Absent | Unreadable::TooLarge) => Payload::Absent,
            Err(Unreadable::Masked) => Payload::Masked,
            Err(Unreadable::Damaged(cause)) => {
                record.damage = Some(cause);
                Payload::Damaged
            }
        };
        if status.is_empty() && object.has_masked_marks {
            record.label = summary.status;
        }
        if summary.number == 0 {
            summary.number = record::stated_number(object).unwrap_or(0);
        }
        let (name, namespace) = (std::mem::take(&mut summary.name), std::mem::take(&mut summary.namespace));
        let revision = Revision { payload: state, record: Some(record), place: object.place(), ..summary.into() };
        Self { revision, name, namespace }
    }
}

impl Revision {
    /// Why the dump does not show a part of it.
    pub fn gap(&self, part: Part) -> Gap {
        let scope = Scope::Revision(self.number, part);
        match self.payload {
            Payload::Masked => Gap::masked(scope, self.place.clone()),
            Payload::Absent if !self.record.as_ref().is_some_and(|record| record.is_too_large) => {
                Gap::not_collected(scope)
            }
            _ => Gap::unreadable(scope, self.place.clone()),
        }
    }

    pub fn label(&self) -> Status {
        self.record.as_ref().map_or(self.status, |record| record.label)
    }

    pub fn is_visible(&self) -> bool {
        self.payload != Payload::Damaged && self.record.as_ref().is_none_or(|record| !record.labels_lost)
    }

    pub fn content(&self) -> Content {
        self.content_beyond(None)
    }

    /// It may lack the parts that are the same in `earlier`.
    pub(super) fn content_beyond(&self, earlier: Option<&Self>) -> Content {
        match (&self.record, &self.saved) {
            (Some(record), _) if self.payload == Payload::Intact => {
                record::content(&record.object, record.kept.as_ref(), earlier.and_then(Self::kept_json))
            }
            (_, saved) => saved.as_deref().cloned().unwrap_or_default(),
        }
    }

    /// False too where only reading both would tell.
    pub(super) fn has_manifest_of(&self, other: &Self) -> bool {
        self.kept_json().zip(other.kept_json()).is_some_and(|(a, b)| payload_json::have_one_manifest(a, b))
    }

    fn kept_json(&self) -> Option<&Kept> {
        self.record.as_ref().filter(|record| record.format == Format::Helm3)?.kept.as_ref()
    }

    /// Helm's error, if the description holds one.
    pub fn failure(&self) -> Option<&str> {
        let is_ours = ["Release ", "Upgrade ", "Rollback "].iter().any(|start| self.description.starts_with(start));
        let (_, error) = self.description.split_once("\" failed").filter(|_| is_ours)?;
        Some(error.trim_start_matches([':', ' ']))
    }

    /// "Superseded" does not prove it: Helm also supersedes failed and pending revisions, but keeps their description.
    pub fn worked(&self) -> bool {
        let unfinished = ["Preparing upgrade", "Initial install underway"].contains(&self.description.as_str());
        matches!(self.status, Status::Deployed | Status::Superseded) && self.failure().is_none() && !unfinished
    }

    /// One that failed too.
    pub fn is_rollback(&self) -> bool {
        self.status == Status::PendingRollback || self.description.starts_with("Rollback ")
    }

    pub fn rollback_target(&self) -> Option<u32> {
        self.description.strip_prefix("Rollback to ")?.parse().ok()
    }

    /// When its present status began, at the latest time that the dump shows.
    pub fn since(&self) -> Option<Timestamp> {
        self.updated.max(self.deleted)
    }

    pub fn place_of_label(&self) -> Place {
        let label =
            |record: &Record| record.object.place_of(&Path::dotted("metadata.labels").field(record.format.labels()[3]));
        self.record.as_ref().map_or_else(|| self.place.clone(), label)
    }
}
