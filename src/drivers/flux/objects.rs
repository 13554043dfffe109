//! Flux's HelmRelease and Kustomization.

use std::sync::Arc;

use crate::dump::{Dump, Object, Place};
use crate::kube::ObjectId;
use crate::kube::health::{condition, condition_is};
use crate::release::{Format, Release, Revision, Sighting, Source, Status};
use crate::value::encoding::short_digest;
use crate::value::{Path, Step, Value};

/// What both kinds share.
pub struct Resource {
    pub object: Arc<Object>,
    pub body: Value,
}

/// A HelmRelease, with the release that it has made: its status says which, and failing that its spec.
pub struct HelmRelease {
    pub resource: Resource,
    pub release_name: String,
    pub target_namespace: String,
    pub storage_namespace: String,
}

/// In the order of their ids.
pub fn kustomizations(dump: &Dump) -> Vec<Resource> {
    dump.of_kind("kustomize.toolkit.fluxcd.io", "Kustomization").iter().map(Resource::new).collect()
}

/// In the order of their ids.
pub fn helm_releases(dump: &Dump) -> Vec<HelmRelease> {
    dump.of_kind("helm.toolkit.fluxcd.io", "HelmRelease").iter().map(HelmRelease::new).collect()
}

impl Resource {
    fn new(object: &Arc<Object>) -> Self {
        Self { object: object.clone(), body: object.body() }
    }

    pub fn is_suspended(&self) -> bool {
        self.body.dig("spec.suspend").is_true()
    }

    /// Whether a repair plan suspended it and never resumed it.
    pub fn is_left_by_a_plan(&self) -> bool {
        self.is_suspended() && crate::drivers::pause::is_left_by_a_plan(&self.object, &Path::dotted("spec.suspend"))
    }

    pub fn is_ready(&self) -> bool {
        condition_is(&self.body, "Ready", "True").is_some()
    }

    /// The Ready condition, if it is False.
    pub fn failure(&self) -> Option<&Value> {
        condition_is(&self.body, "Ready", "False")
    }

    pub fn place_of_condition(&self, name: &str) -> Place {
        let at = self.body.dig("status.conditions").items().iter().position(|entry| entry["type"].str() == name);
        self.object.place_of(&Path::dotted("status.conditions").join(Step::Index(at.unwrap_or(0))))
    }

    pub fn depends_on(&self) -> impl Iterator<Item = ObjectId> {
        let id = &self.object.id;
        let named =
            |entry: &Value| id.kind.named(entry["namespace"].filled().unwrap_or(&id.namespace), entry["name"].str());
        self.body.dig("spec.dependsOn").items().iter().map(named)
    }
}

impl HelmRelease {
    fn new(object: &Arc<Object>) -> Self {
        let resource = Resource::new(object);
        let [name, target, storage] = stated_identity(&resource);
        let used = newest_snapshot(&resource.body).unwrap_or(&crate::value::NULL);
        Self {
            release_name: used["name"].filled().map_or(name, String::from),
            target_namespace: used["namespace"].filled().map_or(target, String::from),
            storage_namespace: resource.body.dig("status.storageNamespace").filled().map_or(storage, String::from),
            resource,
        }
    }

    /// The newest entry of its own history.
    pub fn newest_snapshot(&self) -> Option<&Value> {
        newest_snapshot(&self.resource.body)
    }

    /// What its spec now names otherwise than the release that it made. Its next reconcile uninstalls that first.
    pub fn pending_rename(&self) -> Option<&'static str> {
        let used = [&self.release_name, &self.target_namespace, &self.storage_namespace];
        let parts = ["release name", "target namespace", "storage namespace"].into_iter().zip(used);
        let mut changed = parts.zip(stated_identity(&self.resource)).filter(|((_, used), stated)| *used != stated);
        changed.next().map(|((part, _), _)| part).or(self.changes_chart().then_some("chart name"))
    }

    fn changes_chart(&self) -> bool {
        let body = &self.resource.body;
        let chart = body.dig("spec.chart.spec");
        // Other sources name a folder, which need not be called as its chart is.
        let is_by_name = matches!(chart.dig("sourceRef.kind").str(), "HelmRepository" | "");
        let stated = chart["chart"].filled().filter(|_| is_by_name).and_then(|name| name.rsplit('/').next());
        let used = self.newest_snapshot().and_then(|snapshot| snapshot["chartName"].filled());
        let is_reconciled = !self.resource.is_suspended()
            && body
                .dig("status.observedGeneration")
                .int()
                .is_some_and(|seen| Some(seen) == body.dig("metadata.generation").int());
        stated.zip(used).is_some_and(|(stated, used)| stated != used)
            && !is_reconciled
            && body.dig("spec.upgrade.chartNameChangeStrategy").str() != "InPlaceUpdate"
    }

    pub fn is_in_trouble(&self) -> bool {
        !self.is_remote() && (!self.resource.is_ready() || self.resource.is_suspended() || self.exhausted().is_some())
    }

    /// Its records and workloads are in another cluster.
    pub fn is_remote(&self) -> bool {
        self.resource.body.dig("spec.kubeConfig").is_map()
    }

    pub fn drives(&self, release: &Release) -> bool {
        let same_place = if release.has_records() {
            release.storage.namespace == self.storage_namespace
        } else {
            release.namespace == self.target_namespace
        };
        release.name == self.release_name && same_place && release.storage.format == Format::Helm3 && !self.is_remote()
    }

    /// Flux 2.2 and later. Only the status tells, since a dump shows whichever API version was served.
    pub fn has_new_reconciler(&self) -> bool {
        ["history", "lastAttemptedGeneration", "storageNamespace"]
            .iter()
            .any(|field| self.resource.body["status"].get(field).is_some())
    }

    /// The condition that says that Flux has given up.
    pub fn exhausted(&self) -> Option<&Value> {
        let stalled = condition_is(&self.resource.body, "Stalled", "True");
        let spent =
            stalled.filter(|found| matches!(found["reason"].str(), "RetriesExceeded" | "MissingRollbackTarget"));
        spent.or(self.resource.failure().filter(|ready| ready["message"].str().contains("retries exhausted")))
    }

    /// Helm's error in the last attempt.
    pub fn helm_error(&self) -> Option<&str> {
        let failed = condition_is(&self.resource.body, "Released", "False");
        let ready = condition(&self.resource.body, "Ready");
        failed.or(Some(ready).filter(|ready| matches!(ready["reason"].str(), "InstallFailed" | "UpgradeFailed")))?["message"].filled()
    }

    /// Whether Flux remedies a failed `install` or `upgrade` by uninstalling the release.
    pub fn uninstalls_after_failed(&self, action: &str) -> bool {
        let settings = &self.resource.body["spec"][action];
        let remediation = &settings["remediation"];
        let remediates =
            remediation["retries"].int().unwrap_or(0) != 0 || remediation["remediateLastFailure"].is_true();
        remediates
            && settings.dig("strategy.name").str() != "RetryOnFailure"
            && (action == "install" || remediation["strategy"].str() == "uninstall")
    }

    pub(super) fn sightings(&self) -> Vec<Sighting> {
        let sighting = |entry: &Value| {
            let revision = Revision {
                number: entry["version"].int()?.try_into().ok()?,
                source: Source::FluxHistory,
                status: Status::parse(entry["status"].str()),
                chart: format!("{}-{}", entry["chartName"].str(), entry["chartVersion"].text()),
                app_version: entry["appVersion"].text().into(),
                updated: entry["lastDeployed"].time(),
                updated_text: entry["lastDeployed"].str().into(),
                place: self.resource.object.place(),
                ..Revision::default()
            };
            let (name, namespace) = (self.release_name.clone(), self.target_namespace.clone());
            Some(Sighting {
                name,
                namespace,
                storage_namespace: Some(self.storage_namespace.clone()),
                revision,
                ..Sighting::default()
            })
        };
        self.resource.body.dig("status.history").items().iter().filter_map(sighting).collect()
    }
}

fn newest_snapshot(release: &Value) -> Option<&Value> {
    release.dig("status.history").items().iter().max_by_key(|entry| entry["version"].int())
}

/// The release name, target namespace and storage namespace that a HelmRelease's spec comes to.
fn stated_identity(resource: &Resource) -> [String; 3] {
    let (spec, id) = (&resource.body["spec"], &resource.object.id);
    let name = match (spec["releaseName"].filled(), spec["targetNamespace"].filled()) {
        (Some(name), _) => name.to_string(),
        (None, Some(target)) => format!("{target}-{}", id.name),
        (None, None) => id.name.to_string(),
    };
    let namespace = |field: &str| spec[field].filled().unwrap_or(&id.namespace).to_string();
    [shortened(name), namespace("targetNamespace"), namespace("storageNamespace")]
}

fn shortened(name: String) -> String {
    match name.get(..40).filter(|_| name.len() > 53) {
        Some(start) => format!("{start}-{}", short_digest(&name, 12)),
        None => name,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn long_release_names_are_shortened_as_flux_does() {
        let name = "a-very-lengthy-target-namespace-with-a-nice-object-name".to_string();
        assert_eq!(super::shortened(name), "a-very-lengthy-target-namespace-with-a-n-97af5d7f41f3");
    }
}
