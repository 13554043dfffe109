//! An object's header, and the rest of it on demand.

use std::sync::Arc;

use super::Limits;
use super::source::{Place, Source};
use super::store::Stored;
use crate::kube::managed::Entry;
use crate::kube::{Kind, ObjectId};
use crate::value::Select::{self, All, Unread};
use crate::value::time::Timestamp;
use crate::value::{Path, Text, Value, masks, yaml};

#[derive(Debug)]
pub struct Object {
    pub id: ObjectId,
    pub api_version: Text,
    pub uid: Text,
    pub resource_version: Text,
    pub created: Option<Timestamp>,
    /// The newest time in its metadata, its conditions or, for an Event, its own fields.
    pub newest_time: Option<Timestamp>,
    pub terminating: bool,
    /// The uids of its owners.
    pub owners: Box<[Text]>,
    /// The names in its managedFields.
    pub managers: Box<[Text]>,
    /// What an Event is about.
    pub subject: Option<Box<ObjectId>>,
    marks: Box<[(Text, Text)]>,
    pub(super) source: Arc<Source>,
    line: usize,
    stored: Stored,
}

/// `redact` shrinks records, so it notes the size that they had.
pub const PAYLOAD_SIZE_MARK: &str = "helm-forensics/payload-bytes";

/// The labels and annotations that a header keeps.
const MARKS: Select = Select::only(&[
    ("owner", All),
    ("name", All),
    ("status", All),
    ("version", All),
    ("OWNER", All),
    ("NAME", All),
    ("STATUS", All),
    ("VERSION", All),
    ("heritage", All),
    ("release", All),
    ("app.kubernetes.io/managed-by", All),
    ("meta.helm.sh/release-name", All),
    ("meta.helm.sh/release-namespace", All),
    ("helm.sh/hook", All),
    ("helm.sh/resource-policy", All),
    ("helm.toolkit.fluxcd.io/name", All),
    ("helm.toolkit.fluxcd.io/namespace", All),
    ("kustomize.toolkit.fluxcd.io/name", All),
    ("kustomize.toolkit.fluxcd.io/namespace", All),
    ("argocd.argoproj.io/tracking-id", All),
    ("objectset.rio.cattle.io/id", All),
    (PAYLOAD_SIZE_MARK, All),
]);

const CONDITION_TIMES: Select =
    Select::only(&[("lastTransitionTime", All), ("lastHeartbeatTime", All), ("lastUpdateTime", All)]);

pub(super) static HEADER: Select = Select::only(&[
    ("apiVersion", All),
    ("kind", All),
    ("items", All),
    (
        "metadata",
        Select::only(&[
            ("name", All),
            ("namespace", All),
            ("uid", All),
            ("resourceVersion", All),
            ("creationTimestamp", All),
            ("deletionTimestamp", All),
            ("labels", MARKS),
            ("annotations", MARKS),
            ("ownerReferences", Select::only(&[("uid", All)])),
            ("managedFields", Select::only(&[("manager", All), ("time", All), ("fieldsV1", Unread)])),
        ]),
    ),
    ("status", Select::only(&[("conditions", CONDITION_TIMES)])),
    ("involvedObject", All),
    ("regarding", All),
    ("lastTimestamp", All),
]);

static BODY: Select = Select::Fields(&[("metadata", Select::Fields(&[("managedFields", Unread)], &All))], &All);
static MANAGED_FIELDS: Select = Select::pick(&[("metadata", Select::pick(&[("managedFields", All)]))]);

impl Object {
    pub(super) fn new(header: &Value, source: Arc<Source>, line: usize, stored: Stored) -> Self {
        let metadata = &header["metadata"];
        let text = |value: &Value| Text::from(value.text());
        let each = |list: &str, field: &str| metadata[list].items().iter().map(|item| text(&item[field])).collect();
        let id_in = |typed: &Value, named: &Value| {
            Kind::of(typed["apiVersion"].str(), typed["kind"].str())
                .named(&named["namespace"].text(), &named["name"].text())
        };
        let created = metadata["creationTimestamp"].time();
        let writes = metadata["managedFields"].items().iter().map(|entry| &entry["time"]);
        let conditions = header.dig("status.conditions").items().iter().flat_map(Value::entries).map(|(_, time)| time);
        let times = writes.chain(conditions).chain([&header["lastTimestamp"]]).filter_map(Value::time);
        let marks = metadata["labels"].entries().chain(metadata["annotations"].entries());
        Self {
            id: id_in(header, metadata),
            api_version: text(&header["apiVersion"]),
            uid: text(&metadata["uid"]),
            resource_version: text(&metadata["resourceVersion"]),
            created,
            newest_time: times.chain(created).max(),
            terminating: metadata["deletionTimestamp"].time().is_some(),
            owners: each("ownerReferences", "uid"),
            managers: each("managedFields", "manager"),
            subject: header
                .get("involvedObject")
                .or(header.get("regarding"))
                .map(|about| Box::new(id_in(about, about))),
            marks: marks.map(|(key, value)| (key.into(), text(value))).collect(),
            source,
            line,
            stored,
        }
    }

    /// One of the labels and annotations in `MARKS`; "" if the object lacks it.
    pub fn mark(&self, key: &str) -> &str {
        self.marks.iter().find(|(name, _)| name == key).map_or("", |(_, value)| value)
    }

    /// Whether it is labelled as one of Helm's release records.
    pub fn is_record(&self) -> bool {
        let labelled = self.mark("owner") == "helm" && !self.mark("version").is_empty();
        self.id.kind.is_one_of(&["Secret", "ConfigMap"])
            && (labelled || self.mark("OWNER") == "TILLER" || self.id.name.starts_with("sh.helm.release.v1."))
    }

    /// kubectl-neat and kube-dump strip the server's metadata, and with it fields that a chart may set.
    pub fn is_cleaned(&self) -> bool {
        self.uid.is_empty() && self.resource_version.is_empty()
    }

    pub fn limits(&self) -> Limits {
        self.source.limits
    }

    fn text(&self) -> String {
        decode(self.stored.load(self.source.path.as_deref()).unwrap_or_default())
    }

    /// The selected fields. An object that can no longer be read is one unknown value.
    pub fn read(&self, select: &Select) -> Value {
        let parsed = masks::parse(&self.text(), select, self.source.limits.tree);
        let Some(mut value) = parsed.ok().filter(Value::is_map) else { return Value::Masked("unreadable".into()) };
        if let Some(mangled) = self.source.mangled.get() {
            masks::mark(&mut value, mangled);
        }
        if let Some(data) = value.get_mut("data").filter(|_| self.id.kind.is("Secret")) {
            masks::mark(data, &masks::hides_secret);
        }
        value
    }

    /// All but its managedFields.
    pub fn body(&self) -> Value {
        self.typed(self.read(&BODY))
    }

    pub fn whole(&self) -> Value {
        self.typed(self.read(&All))
    }

    /// The items of a typed list do not state their kind.
    fn typed(&self, mut value: Value) -> Value {
        if value.is_map() {
            *value.slot("kind") = Value::Str(self.id.kind.name.clone());
            *value.slot("apiVersion") = Value::Str(self.api_version.clone());
        }
        value
    }

    pub fn managed_fields(&self) -> Vec<Entry> {
        if self.managers.is_empty() {
            return Vec::new();
        }
        let mut value = self.read(&MANAGED_FIELDS);
        Entry::list(value.slot("metadata").remove("managedFields").unwrap_or_default())
    }

    pub fn place(&self) -> Place {
        self.source.at(self.line)
    }

    /// The line of a field or, if it is absent, of the nearest one that holds it.
    pub fn place_of(&self, path: &Path) -> Place {
        let by_position =
            if path.fields().count() == path.0.len() { path.clone() } else { path.by_position(&self.whole()) };
        self.source.at(self.line + yaml::line_of(&self.text(), &by_position) - 1)
    }
}

/// Text with plain line ends and, for a YAML list item, its dash blanked. Line numbers stay.
pub(super) fn decode(mut bytes: Vec<u8>) -> String {
    let first = bytes.iter().position(|byte| *byte != b' ').unwrap_or(0);
    if let Some([dash @ b'-', b' ' | b'\r' | b'\n', ..]) = bytes.get_mut(first..) {
        *dash = b' ';
    }
    let text = String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text.replace("\r\r\n", "\n").replace("\r\n", "\n")
    } else {
        text
    }
}
