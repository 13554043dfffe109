//! An object's header, and the rest of it on demand.

use std::borrow::{Borrow, Cow};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::loss::Extent;
use super::source::{Place, Source};
use super::store::Stored;
use super::{Limits, payload};
use crate::kube::managed::Entry;
use crate::kube::{Kind, ObjectId, health};
use crate::value::Select::{self, All, Unread};
use crate::value::time::Timestamp;
use crate::value::{self, Path, Step, Text, Value, decode, masks, yaml};

/// A Kubernetes object: what is needed to find it, and a handle to its text.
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
    /// It has a condition of the type Progressing, as nearly every Deployment does.
    pub reports_progress: bool,
    /// The uids of its owners.
    pub owners: Box<[Text]>,
    /// The names in its managedFields.
    pub managers: Box<[Text]>,
    /// What an Event is about.
    pub subject: Option<Box<ObjectId>>,
    /// Another tool masked its kind, name or namespace, so it could be any object.
    pub has_masked_identity: bool,
    /// Another tool masked something that says whose it is, so a mark that it lacks may have been there.
    pub has_masked_marks: bool,
    /// It came in a list that was read to its end.
    pub in_whole_list: bool,
    /// A Secret whose collector left its data out.
    pub(super) lacks_data: bool,
    /// Anywhere in its text.
    pub(super) may_have_mask: bool,
    /// Its `data.release` is the text at `payload::span`.
    pub(super) has_plain_payload: bool,
    has_helms_type: bool,
    has_other_type: bool,
    marks: Box<[(&'static str, Text)]>,
    pub(super) source: Arc<Source>,
    line: usize,
    stored: Stored,
}

/// `redact` shrinks records, so it notes the size that they had.
pub const PAYLOAD_SIZE_MARK: &str = "helm-forensics/payload-bytes";

/// The labels that a header keeps, and then the annotations. A mark counts only in its own place.
const LABELS: Select = Select::only(&[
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
    ("helm.toolkit.fluxcd.io/name", All),
    ("helm.toolkit.fluxcd.io/namespace", All),
    ("kustomize.toolkit.fluxcd.io/name", All),
    ("kustomize.toolkit.fluxcd.io/namespace", All),
    ("helmcharts.helm.cattle.io/configHash", All),
]);
const ANNOTATIONS: Select = Select::only(&[
    ("meta.helm.sh/release-name", All),
    ("meta.helm.sh/release-namespace", All),
    ("helm.sh/hook", All),
    ("helm.sh/resource-policy", All),
    ("argocd.argoproj.io/tracking-id", All),
    ("argocd.argoproj.io/sync-options", All),
    ("objectset.rio.cattle.io/id", All),
    (PAYLOAD_SIZE_MARK, All),
]);

const CONDITION: Select =
    Select::only(&[("type", All), ("lastTransitionTime", All), ("lastHeartbeatTime", All), ("lastUpdateTime", All)]);

pub(super) static HEADER: Select = Select::only(&[
    ("apiVersion", All),
    ("kind", All),
    ("items", All),
    ("type", All),
    ("data", Select::only(&[("release", All)])),
    (
        "metadata",
        Select::only(&[
            ("name", All),
            ("namespace", All),
            ("uid", All),
            ("resourceVersion", All),
            ("creationTimestamp", All),
            ("deletionTimestamp", All),
            ("labels", LABELS),
            ("annotations", ANNOTATIONS),
            ("ownerReferences", Select::only(&[("uid", All)])),
            ("managedFields", Select::only(&[("manager", All), ("time", All), ("fieldsV1", Unread)])),
        ]),
    ),
    ("status", Select::only(&[("conditions", CONDITION)])),
    ("involvedObject", All),
    ("regarding", All),
    ("lastTimestamp", All),
]);

static BODY: Select = Select::Fields(&[("metadata", Select::Fields(&[("managedFields", Unread)], &All))], &All);
static WITHOUT_FIELD_SETS: Select = Select::Fields(
    &[("metadata", Select::Fields(&[("managedFields", Select::Fields(&[("fieldsV1", Unread)], &All))], &All))],
    &All,
);
static MANAGED_FIELDS: Select = Select::pick(&[("metadata", Select::pick(&[("managedFields", All)]))]);

impl Object {
    pub(super) fn new(header: &Value, source: Arc<Source>, line: usize, stored: Stored) -> Self {
        let metadata = &header["metadata"];
        let text = |value: &Value| if value.is_masked() { Text::default() } else { value.text().into() };
        let identity = [&header["apiVersion"], &header["kind"], &metadata["name"], &metadata["namespace"]];
        let has_masked_identity = identity.into_iter().any(Value::is_masked);
        let each = |list: &str, field: &str| metadata[list].items().iter().map(|item| text(&item[field])).collect();
        let id_in = |typed: &Value, named: &Value| {
            Kind::of(typed["apiVersion"].str(), typed["kind"].str())
                .named(&named["namespace"].text(), &named["name"].text())
        };
        let created = metadata["creationTimestamp"].time();
        let writes = metadata["managedFields"].items().iter().map(|entry| &entry["time"]);
        let conditions = header.dig("status.conditions").items();
        let changes =
            conditions.iter().flat_map(Value::entries).filter(|(key, _)| *key != "type").map(|(_, time)| time);
        let times = writes.chain(changes).chain([&header["lastTimestamp"]]).filter_map(Value::time);
        // The full YAML parser builds every key, whatever was selected.
        let kept = |part: &'static str, select: &'static Select| {
            metadata[part].entries().filter_map(|(key, value)| Some((select.names().find(|name| *name == key)?, value)))
        };
        let marks = kept("labels", &LABELS).chain(kept("annotations", &ANNOTATIONS));
        Self {
            id: id_in(header, metadata),
            api_version: text(&header["apiVersion"]),
            uid: text(&metadata["uid"]),
            resource_version: text(&metadata["resourceVersion"]),
            created,
            newest_time: times.chain(created).max(),
            terminating: metadata["deletionTimestamp"].time().is_some() || metadata["deletionTimestamp"].is_masked(),
            reports_progress: !health::condition(header, "Progressing").is_null(),
            has_masked_identity,
            has_masked_marks: ["labels", "annotations", "ownerReferences"]
                .iter()
                .any(|part| metadata[part].any(&Value::is_masked)),
            in_whole_list: false,
            lacks_data: false,
            may_have_mask: true,
            has_plain_payload: false,
            has_helms_type: header["type"].str() == "helm.sh/release.v1",
            has_other_type: !matches!(header["type"].str(), "" | "Opaque" | "helm.sh/release.v1"),
            owners: each("ownerReferences", "uid"),
            // A masked list has a manager, of unknown name.
            managers: if metadata["managedFields"].is_masked() {
                [Text::default()].into()
            } else {
                each("managedFields", "manager")
            },
            subject: header
                .get("involvedObject")
                .or(header.get("regarding"))
                .map(|about| Box::new(id_in(about, about))),
            marks: marks.filter(|_| !has_masked_identity).map(|(key, value)| (key, text(value))).collect(),
            source,
            line,
            stored,
        }
    }

    /// One of `LABELS` or `ANNOTATIONS`; "" if the object lacks it.
    pub fn mark(&self, key: &str) -> &str {
        self.marks.iter().find(|(name, _)| *name == key).map_or("", |(_, value)| value)
    }

    /// Whether it is one of Helm's release records, even if it has lost a label.
    pub fn is_record(&self) -> bool {
        if !self.id.kind.is_one_of(&["Secret", "ConfigMap"]) || self.has_masked_identity {
            return false;
        }
        let is_labelled =
            self.mark("OWNER") == "TILLER" || (self.mark("owner") == "helm" && !self.mark("version").is_empty());
        let is_tillers = self.has_masked_marks && !self.mark("NAME").is_empty() && !self.mark("VERSION").is_empty();
        // OLM keeps an index of its own under the name of a record.
        let is_anothers = self.has_other_type && self.mark("owner") != "helm";
        is_labelled || is_tillers || self.has_helms_type || (self.has_a_records_name() && !is_anothers)
    }

    pub fn has_a_records_name(&self) -> bool {
        self.id.name.starts_with("sh.helm.release.v1.")
    }

    /// What is unknown because its identity is masked, or all the labels that would show it to be a record.
    pub(super) fn hidden_by_masks(&self) -> Option<Extent> {
        if masks::has_mark(&self.id.kind.name) {
            return Some(self.with_text(|text| Extent::of_object("", text)));
        }
        let may_be_a_record =
            self.has_masked_marks && self.id.kind.is_one_of(&["Secret", "ConfigMap"]) && self.id.name.contains(".v");
        if !self.has_masked_identity && (!may_be_a_record || self.is_record()) {
            return None;
        }
        Some(self.with_text(|text| Extent::of_object(&self.id.kind.name, text)))
    }

    /// For the items of a typed list, which state no kind of their own.
    pub(super) fn assume_kind(&mut self, kind: &Kind, api_version: &str) {
        if self.id.kind.name.is_empty() {
            self.id.kind = kind.clone();
            self.api_version = api_version.into();
        }
    }

    /// kubectl-neat and kube-dump strip the server's metadata, and with it fields that a chart may set.
    pub fn is_cleaned(&self) -> bool {
        self.uid.is_empty() && self.resource_version.is_empty()
    }

    pub fn limits(&self) -> Limits {
        self.source.limits
    }

    fn with_text<T>(&self, read: impl FnOnce(&str) -> T) -> T {
        read(&text_of(&mut self.stored.load(self.source.on_disk.as_ref()).unwrap_or_default()))
    }

    /// The selected fields. An object that can no longer be read is one unknown value.
    pub fn read(&self, select: &Select) -> Value {
        let limits = self.source.limits.tree;
        let parsed = self.with_text(|text| masks::parse_with(value::parse, text, self.may_have_mask, select, limits));
        let Some(mut value) = parsed.ok().filter(Value::is_map) else { return Value::Masked("unreadable".into()) };
        if let Some(mangled) = self.source.mangled.get() {
            masks::mark(&mut value, mangled);
        }
        if self.lacks_data && !self.is_record() && value["data"].is_null() {
            *value.slot("data") = Value::Masked("not collected".into());
        }
        if let Some(data) = value.get_mut("data").filter(|_| self.id.kind.is("Secret")) {
            masks::mark(data, &masks::hides_secret);
        }
        value
    }

    /// The text of `data.release`, where it can be had without parsing.
    pub fn with_plain_payload<T>(&self, read: impl FnOnce(&str) -> T) -> Option<T> {
        if !self.has_plain_payload || self.source.mangled.get().is_some() {
            return None;
        }
        self.with_text(|text| Some(read(&text[payload::span(text)?])))
    }

    /// All but its managedFields.
    pub fn body(&self) -> Value {
        self.typed(self.read(&BODY))
    }

    /// All but the `fieldsV1` of its managedFields.
    pub fn without_field_sets(&self) -> Value {
        self.typed(self.read(&WITHOUT_FIELD_SETS))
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
        let tree = || if path.is_under("metadata") { self.whole() } else { self.body() };
        let has_keys = path.0.iter().any(|step| matches!(step, Step::Item(_)));
        let by_position = if has_keys { path.by_position(&tree()) } else { path.clone() };
        self.source.at(self.line + self.with_text(|text| yaml::line_of(text, &by_position)) - 1)
    }
}

/// An object as a set finds it.
pub(super) struct ById(pub Arc<Object>);

impl Borrow<ObjectId> for ById {
    fn borrow(&self) -> &ObjectId {
        &self.0.id
    }
}

impl Hash for ById {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.id.hash(state);
    }
}

impl PartialEq for ById {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

impl Eq for ById {}

/// Text with plain line ends and, for a YAML list item, its dash blanked. Line numbers stay.
pub(super) fn text_of(bytes: &mut [u8]) -> Cow<'_, str> {
    let first = bytes.iter().position(|byte| *byte != b' ').unwrap_or(0);
    if let Some([dash @ b'-', b' ' | b'\r' | b'\n', ..]) = bytes.get_mut(first..) {
        *dash = b' ';
    }
    let text = decode::text(bytes);
    if let Cow::Owned(changed) = decode::with_lf(&text) { changed.into() } else { text }
}
