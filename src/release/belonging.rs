//! What belongs to a release besides the objects of its manifest: those that only text shows, and its hooks.

use std::sync::Arc;

use super::{Cluster, View, claim_of};
use crate::dump::Object;
use crate::value::Select::{self, All};
use crate::value::Value;

static LABELS: Select = Select::pick(&[("metadata", Select::pick(&[("labels", All)]))]);

pub(super) fn labels_of(object: &Object) -> Value {
    object.read(&LABELS).dig("metadata.labels").clone()
}

/// The release's name, as charts put it on what they render.
fn instance_of(object: &Object) -> Option<String> {
    let labels = labels_of(object);
    labels["app.kubernetes.io/instance"].filled().or(labels["release"].filled()).map(String::from)
}

impl Cluster {
    /// The namespace and name of each release whose marks a description shows.
    pub(super) fn described_releases(&self) -> impl Iterator<Item = (&str, &str)> {
        self.dump.statuses.all().filter(|object| !(self.needs_no_records)(object)).filter_map(|object| claim_of(object))
    }
}

impl View<'_> {
    /// Its objects that only a table or a description shows, less those that they own.
    pub fn described(&self) -> Vec<Arc<Object>> {
        let (statuses, release) = (&self.dump.statuses, self.release);
        if statuses.is_empty() || release.is_uninstalled() {
            return Vec::new();
        }
        let listed = self.listed();
        let is_own = |object: &&Arc<Object>| match claim_of(object) {
            Some(claim) => claim == (&release.namespace, &release.name),
            None if listed.contains(&object.id) => true,
            None => {
                object.id.namespace == release.namespace && instance_of(object).is_some_and(|name| name == release.name)
            }
        };
        statuses.all().filter(|object| statuses.owner_of(&object.id).is_none()).filter(is_own).cloned().collect()
    }

    /// The hook Jobs in its namespace that are its own, each with whether that is only inferred. Helm does not mark a
    /// hook, so one without the usual label counts where the namespace shows no other release.
    pub fn hook_jobs(&self) -> Vec<(Arc<Object>, bool)> {
        let (release, cluster) = (self.release, self.cluster);
        let is_alone = || {
            let marked = cluster.marked.keys().map(|(namespace, name)| (&**namespace, &**name));
            marked
                .chain(cluster.described_releases())
                .all(|(namespace, name)| namespace != release.namespace || name == release.name)
        };
        let described = self
            .dump
            .statuses
            .all()
            .filter(|object| object.id.kind.is("Job") && object.id.namespace == release.namespace);
        let jobs = self.dump.in_namespace("batch", "Job", &release.namespace).iter().chain(described);
        let own = |job: &Arc<Object>| match instance_of(job) {
            Some(name) => (name == release.name).then(|| (job.clone(), false)),
            None => is_alone().then(|| (job.clone(), true)),
        };
        jobs.filter(|job| !job.mark("helm.sh/hook").is_empty() && !(cluster.needs_no_records)(job))
            .filter_map(own)
            .collect()
    }
}
