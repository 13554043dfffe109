//! API versions that Kubernetes no longer serves.

use super::Version;

pub struct Removal {
    api_version: &'static str,
    /// Empty for every kind of that version.
    kinds: &'static [&'static str],
    /// The minor version of Kubernetes 1 that dropped it.
    minor: u32,
    replacement: Option<&'static str>,
}

const fn gone(minor: u32, api_version: &'static str, kinds: &'static [&'static str], to: &'static str) -> Removal {
    Removal { api_version, kinds, minor, replacement: if to.is_empty() { None } else { Some(to) } }
}

/// The last minor version of Kubernetes 1 whose removals are all in the table.
pub const KNOWN_UP_TO: u32 = 34;

const FLOW_CONTROL: &str = "flowcontrol.apiserver.k8s.io/v1";

const REMOVALS: &[Removal] = &[
    gone(16, "extensions/v1beta1", &["Deployment", "DaemonSet", "ReplicaSet"], "apps/v1"),
    gone(16, "extensions/v1beta1", &["NetworkPolicy"], "networking.k8s.io/v1"),
    gone(16, "extensions/v1beta1", &["PodSecurityPolicy"], "policy/v1beta1"),
    gone(16, "apps/v1beta1", &[], "apps/v1"),
    gone(16, "apps/v1beta2", &[], "apps/v1"),
    gone(22, "extensions/v1beta1", &["Ingress"], "networking.k8s.io/v1"),
    gone(22, "networking.k8s.io/v1beta1", &["Ingress", "IngressClass"], "networking.k8s.io/v1"),
    gone(
        22,
        "admissionregistration.k8s.io/v1beta1",
        &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"],
        "admissionregistration.k8s.io/v1",
    ),
    gone(22, "apiextensions.k8s.io/v1beta1", &[], "apiextensions.k8s.io/v1"),
    gone(22, "rbac.authorization.k8s.io/v1beta1", &[], "rbac.authorization.k8s.io/v1"),
    gone(22, "apiregistration.k8s.io/v1beta1", &[], "apiregistration.k8s.io/v1"),
    gone(22, "scheduling.k8s.io/v1beta1", &["PriorityClass"], "scheduling.k8s.io/v1"),
    gone(22, "coordination.k8s.io/v1beta1", &["Lease"], "coordination.k8s.io/v1"),
    gone(22, "certificates.k8s.io/v1beta1", &["CertificateSigningRequest"], "certificates.k8s.io/v1"),
    gone(
        22,
        "storage.k8s.io/v1beta1",
        &["StorageClass", "VolumeAttachment", "CSINode", "CSIDriver"],
        "storage.k8s.io/v1",
    ),
    gone(25, "batch/v1beta1", &[], "batch/v1"),
    gone(25, "policy/v1beta1", &["PodDisruptionBudget"], "policy/v1"),
    gone(25, "policy/v1beta1", &["PodSecurityPolicy"], ""),
    gone(25, "discovery.k8s.io/v1beta1", &[], "discovery.k8s.io/v1"),
    gone(25, "events.k8s.io/v1beta1", &[], "events.k8s.io/v1"),
    gone(25, "node.k8s.io/v1beta1", &[], "node.k8s.io/v1"),
    gone(25, "autoscaling/v2beta1", &[], "autoscaling/v2"),
    gone(26, "autoscaling/v2beta2", &[], "autoscaling/v2"),
    // Its v1 came only with 1.29.
    gone(26, "flowcontrol.apiserver.k8s.io/v1beta1", &[], "flowcontrol.apiserver.k8s.io/v1beta2"),
    gone(27, "storage.k8s.io/v1beta1", &["CSIStorageCapacity"], "storage.k8s.io/v1"),
    gone(29, "flowcontrol.apiserver.k8s.io/v1beta2", &[], FLOW_CONTROL),
    gone(32, "flowcontrol.apiserver.k8s.io/v1beta3", &[], FLOW_CONTROL),
];

pub fn removal(api_version: &str, kind: &str) -> Option<&'static Removal> {
    REMOVALS.iter().find(|row| row.api_version == api_version && (row.kinds.is_empty() || row.kinds.contains(&kind)))
}

impl Removal {
    pub fn since(&self) -> Version {
        Version::new(1, self.minor, Version::LATEST)
    }

    pub fn applies_to(&self, server: Version) -> bool {
        (server.major, server.minor) >= (1, self.minor)
    }

    /// The first replacement that the server has not dropped as well.
    pub fn successor(&self, kind: &str, server: Option<Version>) -> Option<&'static str> {
        let next = self.replacement?;
        match removal(next, kind).filter(|later| server.is_none_or(|server| later.applies_to(server))) {
            Some(later) => later.successor(kind, server),
            None => Some(next),
        }
    }
}
