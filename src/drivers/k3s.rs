//! The HelmChart of k3s and RKE2, whose Job runs the Helm CLI.

use std::sync::Arc;

use crate::dump::{Dump, Object};
use crate::kube::Kind;
use crate::release::Release;

const GROUP: &str = "helm.cattle.io";

pub struct HelmChart {
    pub object: Arc<Object>,
    target_namespace: String,
    /// The object whose `failurePolicy` applies, while that policy is to uninstall a failed release.
    pub reinstalls_by: Option<Arc<Object>>,
}

pub fn helm_charts(dump: &Dump) -> Vec<Arc<HelmChart>> {
    let read = |object: &Arc<Object>| {
        let policy_of = |object: &Object| object.body().dig("spec.failurePolicy").filled().map(String::from);
        let config = dump.get(&Kind::new(GROUP, "HelmChartConfig").named(&object.id.namespace, &object.id.name));
        let decides = config.filter(|config| policy_of(config).is_some()).unwrap_or(object);
        Arc::new(HelmChart {
            object: object.clone(),
            target_namespace: object.body().dig("spec.targetNamespace").filled().unwrap_or(&object.id.namespace).into(),
            reinstalls_by: policy_of(decides).is_none_or(|policy| policy == "reinstall").then(|| decides.clone()),
        })
    };
    dump.of_kind(GROUP, "HelmChart").iter().map(read).collect()
}

impl HelmChart {
    pub fn drives(&self, release: &Release) -> bool {
        self.object.id.name == release.name && self.target_namespace == release.namespace
    }
}
