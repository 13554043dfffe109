//! Updates that the API server refuses.

use super::{Kind, quantity};
use crate::value::{Path, Value};

const JOB: &[&str] = &["spec.template", "spec.selector", "spec.completions", "spec.completionMode"];
const CLAIM: &[&str] = &[
    "spec.accessModes",
    "spec.storageClassName",
    "spec.volumeName",
    "spec.volumeMode",
    "spec.selector",
    "spec.dataSource",
];
const VOLUME: &[&str] =
    &["spec.volumeMode", "spec.nodeAffinity", "spec.csi", "spec.nfs", "spec.hostPath", "spec.local"];

const FIXED: &[(&str, &[&str])] = &[
    ("Deployment", &["spec.selector"]),
    ("DaemonSet", &["spec.selector"]),
    ("ReplicaSet", &["spec.selector"]),
    ("StatefulSet", &["spec.selector", "spec.serviceName", "spec.volumeClaimTemplates", "spec.podManagementPolicy"]),
    ("Job", JOB),
    ("Pod", &["spec.volumes", "spec.serviceAccountName", "spec.restartPolicy", "spec.nodeSelector", "spec.containers"]),
    ("Service", &["spec.clusterIP", "spec.loadBalancerClass", "spec.healthCheckNodePort"]),
    ("PersistentVolumeClaim", CLAIM),
    ("PersistentVolume", VOLUME),
    ("Secret", &["type"]),
    ("RoleBinding", &["roleRef"]),
    ("ClusterRoleBinding", &["roleRef"]),
    ("StorageClass", &["parameters", "provisioner", "reclaimPolicy", "volumeBindingMode"]),
    ("PriorityClass", &["value", "preemptionPolicy"]),
    ("IngressClass", &["spec.controller"]),
    ("CustomResourceDefinition", &["spec.scope"]),
    ("CSIDriver", &["spec.attachRequired", "spec.volumeLifecycleModes"]),
];

/// These may be set once, or come and go with the Service's type.
const SETTABLE: &[&str] = &[
    "spec.volumeName",
    "spec.storageClassName",
    "spec.nodeAffinity",
    "spec.clusterIP",
    "spec.loadBalancerClass",
    "spec.healthCheckNodePort",
];

pub const CLAIM_SIZE: &str = "spec.resources.requests.storage";

/// The fields whose change from `before` to `after` the server would refuse. Values that mean the
/// same must be spelt the same in both.
pub fn refused(kind: &Kind, before: &Value, after: &Value) -> Vec<Path> {
    let listed = FIXED.iter().filter(|(name, _)| kind.is(name)).flat_map(|(_, fields)| fields.iter().copied());
    let frozen = kind.is_one_of(&["Secret", "ConfigMap"]) && before["immutable"].is_true();
    let changes = |field: &&str| {
        let (old, new) = (before.dig(field), after.dig(field));
        let free = (SETTABLE.contains(field) && old.is_null()) || (kind.name == "Service" && new.is_null());
        let only_images = *field == "spec.containers" && without_images(old) == without_images(new);
        old != new && !free && !only_images && !old.any(&Value::is_masked)
    };
    let candidates = listed.chain(["data", "binaryData", "immutable"].into_iter().filter(|_| frozen));
    let mut fields: Vec<_> = candidates.filter(changes).collect();
    if kind.is("PersistentVolumeClaim") && claim_size(after).is_some_and(|size| Some(size) < claim_size(before)) {
        fields.push(CLAIM_SIZE);
    }
    fields.into_iter().map(Path::dotted).collect()
}

pub fn claim_size(claim: &Value) -> Option<i128> {
    quantity::millis(&claim.dig(CLAIM_SIZE).text())
}

fn without_images(containers: &Value) -> Value {
    let mut copy = containers.clone();
    copy.children_mut().for_each(|(_, container)| drop(container.remove("image")));
    copy
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::doc;

    #[test]
    fn a_service_may_gain_a_health_check_port_but_not_change_it() {
        let service = Kind::new("", "Service");
        let with_port = |port: u16| doc(&format!("{{spec: {{type: LoadBalancer, healthCheckNodePort: {port}}}}}"));
        assert_eq!(refused(&service, &doc("{spec: {type: ClusterIP}}"), &with_port(30100)), []);
        assert_eq!(refused(&service, &with_port(30200), &with_port(30100)), [Path::dotted("spec.healthCheckNodePort")]);
    }
}
