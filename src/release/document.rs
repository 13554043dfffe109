//! A revision as the document that Helm keeps of it, whatever told us of the revision.

use super::{Content, Format, Hook, Payload, Revision, View, record};
use crate::value::Select::{self, All};
use crate::value::{Value, decode, json};

/// The chart's files are of no use here, and Helm does not print the resources that it may have stored.
static PRINTED: Select = Select::Fields(
    &[("chart", Select::pick(&[("metadata", All)])), ("info", Select::Fields(&[("resources", Select::Unread)], &All))],
    &All,
);

/// The labels by which Helm's storage keeps its books.
const STORAGE_LABELS: [&str; 6] = ["name", "owner", "status", "version", "createdAt", "modifiedAt"];

impl View<'_> {
    /// As this client would write it, with the chart's metadata and the release's `labels`. What the dump does not
    /// show is left out. Helm hides its storage's own labels only when it is asked for a revision by number.
    pub fn document(&self, revision: &Revision, is_by_number: bool) -> Value {
        let mut document = stored(revision).unwrap_or_else(|| rebuilt(revision));
        *document.slot("name") = self.release.name.as_str().into();
        *document.slot("namespace") = self.release.namespace.as_str().into();
        *document.slot("version") = Value::Int(revision.number.into());
        *document.slot("labels") = revision.record_labels();
        if is_by_number {
            STORAGE_LABELS.iter().for_each(|key| drop(document.slot("labels").remove(key)));
        }
        let is_helm4 = self.client.major() >= 4;
        if !is_helm4 {
            document.remove("apply_method");
        }
        // Helm 3 writes a time that is not set as "", and Helm 4 not at all.
        let spell_times = |holder: &mut Value, keys: &[&str]| {
            for key in keys.iter().filter(|key| holder[key].time().is_none()).collect::<Vec<_>>() {
                if is_helm4 { drop(holder.remove(key)) } else { *holder.slot(key) = "".into() }
            }
        };
        spell_times(document.slot("info"), &["first_deployed", "last_deployed", "deleted"]);
        for (_, hook) in document.get_mut("hooks").into_iter().flat_map(Value::children_mut) {
            spell_times(hook.slot("last_run"), &["started_at", "completed_at"]);
        }
        document
    }
}

impl Revision {
    /// Null without a record.
    pub fn record_labels(&self) -> Value {
        static LABELS: Select = Select::pick(&[("metadata", Select::pick(&[("labels", All)]))]);
        self.record
            .as_ref()
            .map(|record| record.object.read(&LABELS).dig("metadata.labels").clone())
            .unwrap_or_default()
    }
}

fn stored(revision: &Revision) -> Option<Value> {
    let record = revision.record.as_ref().filter(|record| record.format == Format::Helm3)?;
    let payload = record::open(&record.object).1.ok().filter(|_| revision.payload == Payload::Intact)?;
    json::parse(&decode::text(&payload), &PRINTED, record.object.limits().tree).ok()
}

fn rebuilt(revision: &Revision) -> Value {
    let Content { values, manifest, hooks, notes, .. } = revision.content();
    let (chart, version) = super::name_and_version(&revision.chart);
    let version = version.unwrap_or_default();
    let metadata = Value::map([
        ("name", chart.into()),
        ("version", version.into()),
        ("appVersion", revision.app_version.as_str().into()),
    ]);
    let updated = match revision.updated {
        Some(time) if revision.updated_text.is_empty() => time.to_string(),
        _ => revision.updated_text.clone(),
    };
    let info = without_empty([
        ("last_deployed", updated.into()),
        ("deleted", revision.deleted.map(|time| time.to_string()).unwrap_or_default().into()),
        ("description", revision.description.as_str().into()),
        ("status", revision.status.name().into()),
        ("notes", notes.unwrap_or_default().into()),
    ]);
    without_empty([
        ("info", info),
        ("chart", Value::map([("metadata", metadata)])),
        ("config", values.unwrap_or_default()),
        ("manifest", manifest.unwrap_or_default().into()),
        ("hooks", Value::List(hooks.unwrap_or_default().into_iter().map(hook).collect())),
        ("apply_method", if revision.server_side { "ssa" } else { "" }.into()),
    ])
}

fn hook(hook: Hook) -> Value {
    let words = |words: Vec<String>| Value::List(words.into_iter().map(Value::from).collect());
    let [started, completed] =
        [hook.started, hook.completed].map(|time| time.map(|time| time.to_string()).unwrap_or_default().into());
    let mut fields = without_empty([
        ("name", hook.name.into()),
        ("kind", hook.kind.into()),
        ("path", hook.path.into()),
        ("manifest", hook.manifest.into()),
        ("events", words(hook.events)),
        ("weight", Value::Int(hook.weight)),
        ("delete_policies", words(hook.delete_policies)),
    ]);
    *fields.slot("last_run") =
        Value::map([("started_at", started), ("completed_at", completed), ("phase", hook.phase.into())]);
    fields
}

/// Go's `omitempty`.
fn without_empty<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let filled = fields.into_iter().filter(|(_, value)| !value.is_zero() || value.entries().next().is_some());
    Value::Map(filled.map(|(key, value)| (key.into(), value)).collect())
}
