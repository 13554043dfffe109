//! What the dump's HorizontalPodAutoscalers scale.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::dump::{Dump, Object};
use crate::kube::ObjectId;
use crate::value::{Text, Value};

#[derive(Default)]
pub struct Autoscalers {
    /// The namespace, kind and name of each target.
    targets: HashSet<[Text; 3]>,
    /// For each namespace, the first whose target a mask hides.
    masked: HashMap<Text, Arc<Object>>,
}

impl Autoscalers {
    pub(super) fn of(dump: &Dump) -> Self {
        let mut all = Self::default();
        for scaler in dump.of_kind("autoscaling", "HorizontalPodAutoscaler") {
            let (body, namespace) = (scaler.body(), &scaler.id.namespace);
            let target = body.dig("spec.scaleTargetRef");
            if body["spec"].is_masked() || target.any(&Value::is_masked) {
                all.masked.entry(namespace.clone()).or_insert_with(|| scaler.clone());
            }
            all.targets.insert([namespace, target["kind"].str(), target["name"].str()].map(Text::from));
        }
        all
    }

    pub fn scale(&self, id: &ObjectId) -> bool {
        self.targets.contains(&[&id.namespace, &id.kind.name, &id.name].map(Text::clone))
    }

    /// One that may scale anything in the namespace.
    pub fn masked_in(&self, namespace: &str) -> Option<&Arc<Object>> {
        self.masked.get(namespace)
    }
}
