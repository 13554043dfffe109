//! Labels, annotations and list items that Kubernetes and Helm add for their own purposes.

use crate::value::{Path, Step};

const KEY_PREFIXES: &[&str] = &[
    "app.kubernetes.io/managed-by",
    "meta.helm.sh/",
    "kubectl.kubernetes.io/last-applied-configuration",
    "deployment.kubernetes.io/",
    "deprecated.daemonset.template.generation",
    "autoscaling.alpha.kubernetes.io/",
    "pv.kubernetes.io/",
    "volume.kubernetes.io/",
    "volume.beta.kubernetes.io/storage-provisioner",
    "batch.kubernetes.io/",
    "controller-uid",
    "job-name",
    "kubernetes.io/metadata.name",
    "kubernetes.io/service-account.uid",
    "endpoints.kubernetes.io/",
];

/// Written by a person's kubectl, yet no change to what the chart describes.
const ROUTINE_KEYS: &[&str] = &[
    "kubectl.kubernetes.io/restartedAt",
    "kubernetes.io/change-cause",
    "reconcile.fluxcd.io/requestedAt",
    "reconcile.fluxcd.io/resetAt",
    "reconcile.fluxcd.io/forceAt",
];

fn label_or_annotation(path: &Path) -> Option<&str> {
    let [.., Step::Field(holder), Step::Field(key)] = path.0.as_slice() else { return None };
    matches!(&**holder, "labels" | "annotations").then_some(key)
}

pub fn is_bookkeeping(path: &Path) -> bool {
    label_or_annotation(path).is_some_and(|key| KEY_PREFIXES.iter().any(|prefix| key.starts_with(prefix)))
}

pub fn is_routine_mark(path: &Path) -> bool {
    label_or_annotation(path).is_some_and(|key| ROUTINE_KEYS.contains(&key))
}

/// Admission adds to these kinds' lists: tolerations, token volumes and sidecars, or pull secrets.
pub const KINDS_WITH_ADDED_ITEMS: &[&str] = &["Pod", "ServiceAccount"];

/// A certificate authority that a Job or a controller fills in, under whatever name it writes.
pub fn is_injected_authority(path: &Path) -> bool {
    path.last_field() == "caBundle"
}

/// A key that narrows what a Service, a policy or a pod's placement selects. Rollout controllers add their own hash.
pub fn is_selector_key(path: &Path) -> bool {
    let [.., Step::Field(holder), Step::Field(key)] = path.0.as_slice() else { return false };
    matches!(&**holder, "selector" | "matchLabels" | "nodeSelector")
        && !key.ends_with("-hash")
        && !key.ends_with("controller-uid")
}

/// Charts ship a webhook as `Ignore`, and its own controller tightens that once it is up.
pub fn is_set_by_its_controller(path: &Path) -> bool {
    path.is_under("webhooks") && path.last_field() == "failurePolicy"
}
