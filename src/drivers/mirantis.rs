//! The HelmBundle of Mirantis Container Cloud.
//!
//! - Recognised by a HelmBundle that lists the release. That is in the management cluster, so it takes both dumps.
//! - Applies through Tiller or Helm 3, under a field manager that is not known. It ignores nothing.
//! - Has no pause that a plan could reach, and deploys a release again once it is gone.

use std::sync::Arc;

use super::{Driven, Driver, note, provokes};
use crate::dump::{Dump, Object};
use crate::kube::Kind;
use crate::release::{ApplyPolicy, Claim};
use crate::repair::{Objection, Remedy, Risk, Wrapping};
use crate::value::time::Timestamp;
use crate::value::{Path, Value};

pub(super) struct Mirantis;

impl Driver for Mirantis {
    fn name(&self) -> &'static str {
        "Mirantis"
    }

    fn claims(&self, dump: &Dump) -> Vec<Claim> {
        let mut claims = Vec::new();
        for bundle in dump.of_kind("lcm.mirantis.com", "HelmBundle") {
            for release in bundle.body().dig("spec.releases").items() {
                let (namespace, name) = (release["namespace"].str(), release["name"].str());
                let claim = Claim::new(self.name(), namespace, name, ApplyPolicy::plain().clone()).by(bundle);
                claims.push(Claim { includes_helm2: true, ..claim });
            }
        }
        claims
    }

    fn wrap(&self, remedy: &Remedy, _driven: &Driven) -> Result<Wrapping, Objection> {
        if !provokes(remedy) {
            return Ok(Wrapping::default());
        }
        let text = "The bundle's controller may then deploy what the HelmBundle states. Watch the bundle on the \
            management cluster.";
        Ok(Wrapping { risk: Risk::Disruptive, is_unproven: true, ..note(text) })
    }
}

/// One release of a bundle that is FAILED or UNKNOWN.
pub struct StuckRelease {
    pub bundle: Arc<Object>,
    pub name: String,
    pub namespace: String,
    pub status: String,
    pub error: String,
    pub since: Option<Timestamp>,
    pub path: Path,
    /// The Cluster of the bundle's name, if its own status says that Helm is not ready.
    pub unready_cluster: Option<Arc<Object>>,
}

pub fn stuck_releases(dump: &Dump) -> Vec<StuckRelease> {
    let mut stuck = Vec::new();
    for bundle in dump.of_kind("lcm.mirantis.com", "HelmBundle") {
        let body = bundle.body();
        let cluster = dump.get(&Kind::new("cluster.k8s.io", "Cluster").named(&bundle.id.namespace, &bundle.id.name));
        for (name, entry) in body.dig("status.releaseStatuses").entries() {
            let status = entry["status"].str().to_uppercase();
            if status != "FAILED" && status != "UNKNOWN" {
                continue;
            }
            let stated = body.dig("spec.releases").items().iter().find(|release| release["name"].str() == name);
            let namespace = entry["namespace"].filled().or(stated.and_then(|release| release["namespace"].filled()));
            stuck.push(StuckRelease {
                bundle: bundle.clone(),
                name: name.into(),
                namespace: namespace.unwrap_or_default().into(),
                status,
                error: unwrap_message(entry["message"].str()),
                since: entry["finishedAt"].time(),
                path: Path::dotted("status.releaseStatuses").field(name),
                unready_cluster: cluster.filter(|cluster| reports_failure(&cluster.body(), name)).cloned(),
            });
        }
    }
    stuck
}

/// The message may be a JSON array of occurrences, of which the last is the newest.
fn unwrap_message(message: &str) -> String {
    let occurrences = Value::from_json(message).unwrap_or_default();
    occurrences.items().last().and_then(|last| last["content"].filled()).unwrap_or(message).into()
}

/// `success` is left out when false, and older versions have no `releases` level.
fn reports_failure(cluster: &Value, release: &str) -> bool {
    let helm = cluster.dig("status.providerStatus.helm");
    let entry = helm.dig("releases.releaseStatuses").get(release).or(helm["releaseStatuses"].get(release));
    helm.is_map() && entry.map_or(!helm["ready"].is_true(), |entry| !entry["success"].is_true())
}
