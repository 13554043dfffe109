//! What belongs to a release besides the objects of its manifest: those that only text shows, and its hooks.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::{Cluster, Release, View, claim_of};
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

/// By the namespace and the release that they say they belong to. The release is empty where they do not say.
type ByRelease = HashMap<(String, String), Vec<Arc<Object>>>;

#[derive(Default)]
pub(super) struct Belongings {
    /// What only a table or a description shows, less what that owns.
    described: ByRelease,
    hook_jobs: ByRelease,
    /// The releases that marks show in each namespace.
    marked: HashMap<String, HashSet<String>>,
}

impl Belongings {
    pub fn of(cluster: &Cluster) -> Self {
        let (mut all, statuses) = (Self::default(), &cluster.dump.statuses);
        let by_label = |object: &Object| (object.id.namespace.to_string(), instance_of(object).unwrap_or_default());
        for object in statuses.all().filter(|object| statuses.owner_of(&object.id).is_none()) {
            let claimed = claim_of(object).map(|(namespace, name)| (namespace.into(), name.into()));
            all.described.entry(claimed.unwrap_or_else(|| by_label(object))).or_default().push(object.clone());
        }
        for job in
            cluster.dump.of_kind("batch", "Job").iter().chain(statuses.all().filter(|object| object.id.kind.is("Job")))
        {
            if !job.mark("helm.sh/hook").is_empty() && !(cluster.needs_no_records)(job) {
                all.hook_jobs.entry(by_label(job)).or_default().push(job.clone());
            }
        }
        let marked = cluster.marked.keys().map(|(namespace, name)| (&**namespace, &**name));
        for (namespace, name) in marked.chain(cluster.described_releases()) {
            all.marked.entry(namespace.into()).or_default().insert(name.into());
        }
        all
    }

    pub fn described_of(&self, release: &Release) -> &[Arc<Object>] {
        among(&self.described, &release.namespace, &release.name)
    }
}

fn among<'a>(objects: &'a ByRelease, namespace: &str, release: &str) -> &'a [Arc<Object>] {
    objects.get(&(namespace.into(), release.into())).map_or(&[], Vec::as_slice)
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
        let is_unclaimed =
            |object: &&Arc<Object>| claim_of(object).is_none() && statuses.owner_of(&object.id).is_none();
        let listed = self.listed().into_iter().filter_map(|id| statuses.get(&id)).filter(is_unclaimed);
        let own: BTreeMap<_, _> =
            listed.chain(self.cluster.belongings().described_of(release)).map(|object| (&object.id, object)).collect();
        own.into_values().cloned().collect()
    }

    /// The hook Jobs in its namespace that are its own, each with whether that is only inferred. Helm does not mark a
    /// hook, so one without the usual label counts where the namespace shows no other release.
    pub fn hook_jobs(&self) -> Vec<(Arc<Object>, bool)> {
        let (Release { namespace, name, .. }, all) = (self.release, self.cluster.belongings());
        let is_alone = all.marked.get(namespace).is_none_or(|names| names.iter().all(|other| other == name));
        let labelled = among(&all.hook_jobs, namespace, name).iter().map(|job| (job.clone(), false));
        let unlabelled =
            among(&all.hook_jobs, namespace, "").iter().take_while(|_| is_alone).map(|job| (job.clone(), true));
        labelled.chain(unlabelled).collect()
    }
}
