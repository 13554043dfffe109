//! A release whose driver renders the chart and applies it, keeping no record; and whether it or Helm wrote last.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Claim, Cluster, Format, Release, Revision, Status, Storage, claim_of};
use crate::dump::{Dump, Gap, Object, Place};
use crate::kube::ObjectId;
use crate::kube::managed::Actor;
use crate::value::prose::Prose;
use crate::value::time::Timestamp;
use crate::value::{Path, Step, Value};

/// What such a driver says of a release, in place of records.
#[derive(Debug, Default)]
pub struct Rendering {
    /// Stands for what is deployed, under the number 0. Its manifest is the objects' last applied configurations.
    pub revision: Revision,
    /// Empty where they are in another cluster.
    pub objects: Vec<Listed>,
    /// Oldest first.
    pub syncs: Vec<Synced>,
    /// When and why the last attempt failed.
    pub failure: Option<(Option<Timestamp>, Prose, Place)>,
    /// None if the driver is not known to have applied anything.
    pub last_write: Option<Timestamp>,
    /// It is not the Helm release of the same name and namespace.
    pub stands_apart: bool,
    pub exemptions: Vec<Exemption>,
    /// Every set of values that the driver remembers, for the secrets in them.
    pub remembered_values: Vec<Value>,
    /// A few words on where it stands.
    pub state: Prose,
    /// Why it cannot be called healthy, though nothing may be found wrong.
    pub doubt: Option<Prose>,
    pub caveats: Vec<Prose>,
    /// What deleting the driver's own object would take with it.
    pub on_deletion: Option<Prose>,
    pub gaps: Vec<Gap>,
}

#[derive(Debug)]
pub struct Listed {
    pub id: ObjectId,
    pub agreement: Agreement,
    /// The driver applies it without keeping a last applied configuration, so one that it has is old.
    pub is_server_side: bool,
}

/// What the driver made of an object when it last compared it with its source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agreement {
    /// At this time.
    Matches(Option<Timestamp>),
    /// It differs, though it has been applied, so one that is absent was deleted.
    Departed,
    /// It differs from a source that has yet to be applied.
    Awaited,
    Unknown,
}

/// One successful application of the whole source.
#[derive(Debug)]
pub struct Synced {
    pub id: u32,
    pub time: Option<Timestamp>,
    /// A commit or a chart's version; several are joined by commas.
    pub revision: String,
    pub is_automatic: bool,
    pub user: String,
    pub place: Place,
}

/// Differences in one object that the driver is told to overlook.
#[derive(Debug, Default)]
pub struct Exemption {
    pub object: ObjectId,
    pub pointers: Vec<String>,
    pub patterns: Vec<Pattern>,
    pub managers: Vec<String>,
}

/// The paths that begin with these fields, through list items that have each of these values in some field.
#[derive(Debug, Default, PartialEq)]
pub struct Pattern {
    pub fields: Vec<String>,
    pub selected: Vec<String>,
}

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

impl Exemption {
    /// `body` is the object to which the path refers.
    pub fn covers(&self, path: &Path, body: &Value, manager: Option<&str>) -> bool {
        let pointer = path.by_position(body).pointer() + "/";
        self.pointers.iter().any(|own| pointer.strip_prefix(own.as_str()).is_some_and(|rest| rest.starts_with('/')))
            || self.patterns.iter().any(|pattern| pattern.covers(path, body))
            || self.managers.iter().any(|own| Some(own.as_str()) == manager)
    }
}

impl Pattern {
    fn covers(&self, path: &Path, body: &Value) -> bool {
        let is_item = |length: &usize| !matches!(path.0[length - 1], Step::Field(_));
        let items: Vec<_> =
            (1..=path.0.len()).filter(is_item).filter_map(|length| path.prefix(length).find(body)).collect();
        let is_met =
            |wanted: &String| items.iter().any(|item| item.entries().any(|(_, value)| value.text() == *wanted));
        path.fields().take(self.fields.len()).eq(&self.fields) && self.selected.iter().all(is_met)
    }
}

impl Listed {
    pub fn last_applied_path() -> Path {
        Path::dotted("metadata.annotations").field(LAST_APPLIED)
    }

    /// What the driver last applied to it. None if it keeps no such copy, or a person's `kubectl apply` has replaced it.
    fn last_applied(&self, dump: &Dump) -> Option<String> {
        let (object, path) = (dump.get(&self.id).filter(|_| !self.is_server_side)?, Self::last_applied_path());
        let is_by_hand = |manager: &str| Actor::of(manager) == Actor::Person;
        if object.managers.iter().any(|manager| is_by_hand(manager))
            && object.managed_fields().iter().any(|entry| is_by_hand(&entry.manager) && entry.owns(&path))
        {
            return None;
        }
        let body = Value::from_json(path.find(&object.body())?.as_str()?)?;
        let is_own = body["kind"].str() == self.id.kind.name && body.dig("metadata.name").str() == self.id.name;
        is_own.then(|| body.to_json())
    }
}

impl Rendering {
    /// As far as the objects keep it.
    pub fn manifest(&self, dump: &Dump) -> String {
        let documents = self.objects.iter().filter_map(|listed| listed.last_applied(dump));
        documents.map(|document| format!("---\n{document}\n")).collect()
    }

    pub fn live<'d>(&self, dump: &'d Dump) -> Vec<&'d Arc<Object>> {
        self.objects.iter().filter_map(|listed| dump.get(&listed.id)).collect()
    }

    /// Neither removes the other's marks, so only times can tell.
    fn wrote_after_helm(&self, release: &Release, dump: &Dump) -> bool {
        let live = self.live(dump);
        if release.revisions.is_empty() && live.iter().all(|object| claim_of(object).is_none()) {
            return true;
        }
        let Some(own) = self.last_write.map(Timestamp::as_second) else { return false };
        let is_later = |time: Option<Timestamp>| time.is_some_and(|time| time.as_second() > own);
        let helm_wrote_since = || {
            let mut entries = live.iter().flat_map(|object| object.managed_fields());
            entries.any(|entry| Actor::of(&entry.manager) == Actor::Helm && is_later(entry.time))
        };
        match release.newest() {
            Some(newest) if is_later(newest.since()) => {
                // An attempt that reached no object took nothing back.
                let is_attempt = newest.status == Status::Failed || newest.status.is_pending();
                let shows_writers = !live.is_empty() && live.iter().all(|object| !object.managers.is_empty());
                let worked_since = release.last_that_worked().is_some_and(|worked| is_later(worked.updated));
                is_attempt && shows_writers && !worked_since && !helm_wrote_since()
            }
            _ => !helm_wrote_since(),
        }
    }
}

impl Cluster {
    /// The rendering that a release's objects come from, unless Helm has written them since.
    pub fn rendering_in_force(&self, release: &Release) -> Option<Arc<Rendering>> {
        if release.rendering.is_some() || release.is_taken_over {
            return release.rendering.clone();
        }
        let mut claims = self.driver_claims.get(&release.name)?.iter().filter(|claim| claim.is_on(release));
        let is_in_force = |claim: &&Claim| {
            claim.rendering.as_ref().is_some_and(|rendering| {
                // With only undated marks on both sides, there are no records to prefer.
                let has_only_marks =
                    claim.object.is_none() && rendering.last_write.is_none() && release.revisions.is_empty();
                has_only_marks || rendering.wrote_after_helm(release, &self.dump)
            })
        };
        claims.find(is_in_force)?.rendering.clone()
    }

    /// When a rendering driver last applied a release that Helm has written since.
    pub fn rendered_before_helm(&self, release: &Release) -> Option<Timestamp> {
        let claims =
            self.driver_claims.get(&release.name).filter(|_| release.rendering.is_none() && !release.is_taken_over)?;
        claims.iter().filter(|claim| claim.is_on(release)).find_map(|claim| claim.rendering.as_ref()?.last_write)
    }

    /// What a rendering driver says of the release, whoever wrote last.
    pub fn rendering_of(&self, release: &Release) -> Option<&Rendering> {
        self.claim_on(release)?.rendering.as_deref()
    }
}

impl Release {
    /// As Helm sees it, which knows nothing of another driver.
    pub fn as_recorded(&self) -> Self {
        Self { rendering: None, ..self.clone() }
    }
}

/// The rendered releases that are none of those `known`.
pub(super) fn releases(cluster: &Cluster, known: &[&Release]) -> Vec<Release> {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for release in known {
        by_name.entry(release.name.as_str()).or_default().push(*release);
    }
    let mut releases = Vec::new();
    for (name, claims) in &cluster.driver_claims {
        let first = releases.len();
        for claim in claims {
            let Some(rendering) = &claim.rendering else { continue };
            let mut namesakes = by_name.get(name.as_str()).into_iter().flatten().copied().chain(&releases[first..]);
            if namesakes.any(|release| claim.is_on(release)) {
                continue;
            }
            // The driver's own namespace tells it from a namesake that is stored in the target's.
            let home =
                claim.object.as_ref().filter(|_| rendering.stands_apart).map(|object| object.id.namespace.to_string());
            let namespace = home.unwrap_or_else(|| claim.namespace.clone());
            let mut release =
                Release::new(name, &claim.namespace, Storage { format: Format::Helm3, driver: None, namespace });
            release.rendering = rendering.stands_apart.then(|| rendering.clone());
            releases.push(release);
        }
    }
    releases
}
