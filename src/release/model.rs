//! A release and its revisions. A revision keeps a summary; its content is decoded again when asked for.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Status, record};
use crate::dump::{Object, Place};
use crate::kube::Kind;
use crate::mask::{Root, Secrets};
use crate::value::time::Timestamp;
use crate::value::{Path, Value};

#[derive(Clone, Debug)]
pub struct Release {
    pub name: String,
    /// Where its objects go, which for Helm 2 and Flux need not be where its records are.
    pub namespace: String,
    pub storage: Storage,
    /// Ascending; empty for a release known only from its objects.
    pub revisions: Vec<Revision>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Storage {
    pub format: Format,
    /// Null where no record was seen.
    pub driver: Option<Driver>,
    pub namespace: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Helm2,
    /// Helm 4 shares it.
    #[default]
    Helm3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Driver {
    Secret,
    ConfigMap,
}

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
}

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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Payload {
    Intact,
    Masked,
    #[default]
    Absent,
    Damaged,
}

/// Each part is None where the dump does not have it.
#[derive(Clone, Debug, Default)]
pub struct Content {
    pub values: Option<Value>,
    pub chart_values: Option<Value>,
    pub manifest: Option<String>,
    pub hooks: Option<Vec<Hook>>,
    pub notes: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Hook {
    pub name: String,
    pub kind: String,
    pub path: String,
    pub manifest: String,
    pub events: Vec<String>,
    pub weight: i64,
    pub delete_policies: Vec<String>,
    pub phase: String,
    pub started: Option<Timestamp>,
    pub completed: Option<Timestamp>,
}

pub(super) fn values_digest(text: &str) -> u64 {
    if matches!(text.trim(), "" | "{}") { 0 } else { BuildHasherDefault::<DefaultHasher>::default().hash_one(text) }
}

impl Content {
    /// Without `thorough`, only the user's values and the manifests' Secrets are read.
    pub fn teach(&self, secrets: &mut Secrets, thorough: bool) {
        for values in self.values.iter().chain(self.chart_values.as_ref().filter(|_| thorough)) {
            secrets.learn(values.clone(), Root::Values);
        }
        for manifest in self.manifest.iter().chain(self.hooks.iter().flatten().map(|hook| &hook.manifest)) {
            secrets.learn_manifest(manifest, thorough);
        }
        if let Some(notes) = &self.notes {
            secrets.learn_text(notes);
        }
    }
}

impl Driver {
    pub fn kind(self) -> Kind {
        Kind::new("", if self == Self::Secret { "Secret" } else { "ConfigMap" })
    }
}

impl Format {
    /// The keys of a record's owner, name, version and status labels.
    pub fn labels(self) -> [&'static str; 4] {
        if self == Self::Helm2 {
            ["OWNER", "NAME", "VERSION", "STATUS"]
        } else {
            ["owner", "name", "version", "status"]
        }
    }

    pub fn owner(self) -> &'static str {
        if self == Self::Helm2 { "TILLER" } else { "helm" }
    }

    pub fn status_name(self, status: Status) -> &'static str {
        if self == Self::Helm2 { status.helm2_name() } else { status.name() }
    }
}

impl Storage {
    /// Each major's own default where no record was seen.
    pub fn driver(&self) -> Driver {
        self.driver.unwrap_or(if self.format == Format::Helm2 { Driver::ConfigMap } else { Driver::Secret })
    }
}

impl Release {
    pub fn newest(&self) -> Option<&Revision> {
        self.revisions.last()
    }

    /// The revisions that Helm can see; it silently skips the others.
    pub fn visible(&self) -> impl DoubleEndedIterator<Item = &Revision> {
        self.revisions.iter().filter(|revision| revision.is_visible())
    }

    pub fn last(&self) -> Option<&Revision> {
        self.visible().next_back()
    }

    /// Helm finds the deployed revision by its label alone.
    pub fn labelled_deployed(&self) -> Option<&Revision> {
        self.visible().rfind(|revision| revision.label() == Status::Deployed)
    }

    pub fn last_that_worked(&self) -> Option<&Revision> {
        self.visible().rfind(|revision| revision.worked())
    }

    pub fn revision(&self, number: u32) -> Option<&Revision> {
        self.revisions.binary_search_by_key(&number, |revision| revision.number).ok().map(|at| &self.revisions[at])
    }

    pub fn before(&self, number: u32) -> &[Revision] {
        &self.revisions[..self.revisions.partition_point(|revision| revision.number < number)]
    }

    pub fn has_records(&self) -> bool {
        self.storage.driver.is_some()
    }

    pub fn is_uninstalled(&self) -> bool {
        self.newest().is_some_and(|revision| revision.status == Status::Uninstalled)
    }

    pub fn record_name(&self, number: u32) -> String {
        let prefix = if self.storage.format == Format::Helm2 { "" } else { "sh.helm.release.v1." };
        format!("{prefix}{}.v{number}", self.name)
    }

    /// The failed revision that this rollback directly followed, as one by `--atomic` does.
    /// Helm records an automatic rollback like a manual one, so the two cannot be told apart for certain.
    pub fn undone_by(&self, rollback: &Revision) -> Option<&Revision> {
        let failed = self.before(rollback.number).last().filter(|previous| previous.failure().is_some())?;
        rollback.rollback_target().map(|_| failed)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.namespace, if self.namespace.is_empty() { "" } else { "/" }, self.name)
    }
}

impl Revision {
    pub fn label(&self) -> Status {
        self.record.as_ref().map_or(self.status, |record| record.label)
    }

    pub fn is_visible(&self) -> bool {
        self.payload != Payload::Damaged && self.record.as_ref().is_none_or(|record| !record.labels_lost)
    }

    pub fn content(&self) -> Content {
        match (&self.record, &self.saved) {
            (Some(record), _) if self.payload == Payload::Intact => record::content(record),
            (_, saved) => saved.as_deref().cloned().unwrap_or_default(),
        }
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

impl Hook {
    pub fn runs_at(&self, event: &str) -> bool {
        self.events.iter().any(|own| own == event)
    }

    /// Whether Helm removes a leftover before running it again. Helm 2 has no such default.
    pub fn replaces_leftover(&self, format: Format) -> bool {
        let by_default = self.delete_policies.is_empty() && format == Format::Helm3;
        by_default || self.delete_policies.iter().any(|policy| policy == "before-hook-creation")
    }

    /// From the annotations of a rendered document; None if it is no hook.
    pub fn annotated(body: &Value, text: &str) -> Option<Self> {
        let annotations = body.dig("metadata.annotations");
        let words = |key: &str| {
            annotations[key]
                .str()
                .split(',')
                .map(|word| word.trim().to_lowercase())
                .filter(|word| !word.is_empty())
                .collect()
        };
        annotations.get("helm.sh/hook")?;
        let (path, manifest) =
            text.strip_prefix("# Source: ").and_then(|rest| rest.split_once('\n')).unwrap_or(("", text));
        Some(Self {
            name: body.dig("metadata.name").text().into(),
            kind: body["kind"].str().into(),
            path: path.into(),
            manifest: manifest.trim_end().into(),
            events: words("helm.sh/hook"),
            weight: annotations["helm.sh/hook-weight"].int().unwrap_or(0),
            delete_policies: words("helm.sh/hook-delete-policy"),
            ..Self::default()
        })
    }
}
