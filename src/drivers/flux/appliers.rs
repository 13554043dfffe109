//! Which Kustomizations apply an object: the one that its labels name, and those whose inventory lists it.

use std::collections::{BTreeSet, HashMap};

use super::Resource;
use crate::dump::Object;

/// Positions among the Kustomizations.
#[derive(Default)]
pub struct Appliers {
    /// By name and namespace.
    by_label: HashMap<[String; 2], usize>,
    by_entry: HashMap<String, Vec<usize>>,
}

impl Appliers {
    pub fn among(kustomizations: &[Resource]) -> Self {
        let mut appliers = Self::default();
        for (at, Resource { object, body }) in kustomizations.iter().enumerate() {
            appliers.by_label.insert([object.id.name.to_string(), object.id.namespace.to_string()], at);
            for entry in body.dig("status.inventory.entries").items() {
                appliers.by_entry.entry(entry["id"].str().into()).or_default().push(at);
            }
        }
        appliers
    }

    pub fn of(&self, object: &Object) -> BTreeSet<usize> {
        let id = &object.id;
        let labels =
            ["name", "namespace"].map(|part| object.mark(&format!("kustomize.toolkit.fluxcd.io/{part}")).to_string());
        let entry = format!("{}_{}_{}_{}", id.namespace, id.name.replace(':', "__"), id.kind.group, id.kind.name);
        self.by_entry.get(&entry).into_iter().flatten().chain(self.by_label.get(&labels)).copied().collect()
    }
}
