//! Admission webhooks, and whether anything answers for them.

use std::sync::Arc;

use crate::dump::{Absence, Dump, Object};
use crate::kube::selector::selects;
use crate::kube::{Kind, ObjectId};
use crate::value::{Path, Step, Value};

pub struct Webhook {
    pub configuration: Arc<Object>,
    pub path: Path,
    pub body: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Backend {
    ServiceGone(ObjectId),
    NoEndpoints(ObjectId),
    /// It has endpoints, is a URL, or was not collected.
    NotKnownDead,
}

pub fn all(dump: &Dump) -> Vec<Webhook> {
    let kinds = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];
    let mut webhooks = Vec::new();
    for configuration in kinds.iter().flat_map(|kind| dump.of_kind("admissionregistration.k8s.io", kind)) {
        for (index, body) in configuration.body()["webhooks"].items().iter().enumerate() {
            let path = Path::dotted("webhooks").join(Step::Index(index));
            webhooks.push(Webhook { configuration: configuration.clone(), path, body: body.clone() });
        }
    }
    webhooks
}

impl Webhook {
    pub fn name(&self) -> &str {
        self.body["name"].str()
    }

    pub fn fails_closed(&self) -> bool {
        self.body["failurePolicy"].str() != "Ignore"
    }

    pub fn backend(&self, dump: &Dump) -> Backend {
        let reference = self.body.dig("clientConfig.service");
        let (namespace, name) = (reference["namespace"].str(), reference["name"].str());
        let service = Kind::new("", "Service").named(namespace, name);
        let Some(found) = dump.get(&service) else {
            let namespace_id = Kind::new("", "Namespace").named("", namespace);
            let namespace_gone = dump.get(&namespace_id).is_none() && dump.absence(&namespace_id) != Absence::Unknown;
            let gone = reference.is_map() && (namespace_gone || dump.absence(&service) != Absence::Unknown);
            return if gone { Backend::ServiceGone(service) } else { Backend::NotKnownDead };
        };
        let endpoints = dump.get(&Kind::new("", "Endpoints").named(namespace, name));
        let is_empty = |endpoints: &Arc<Object>| {
            endpoints.body()["subsets"].items().iter().all(|subset| subset["addresses"].is_zero())
        };
        let is_external = found.body().dig("spec.type").str() == "ExternalName";
        if endpoints.is_some_and(is_empty) && !is_external {
            Backend::NoEndpoints(service)
        } else {
            Backend::NotKnownDead
        }
    }

    /// Whether it is called for CREATE, UPDATE or DELETE of an object. None if that rests on what
    /// the dump lacks or on a CEL condition.
    pub fn intercepts(&self, dump: &Dump, operation: &str, id: &ObjectId, object: &Value) -> Option<bool> {
        let lists = |rule: &Value, field: &str, wanted: &str| {
            rule[field].items().iter().any(|entry| ["*", "*/*", wanted].contains(&entry.str()))
        };
        let out_of_scope = if id.namespace.is_empty() { "Namespaced" } else { "Cluster" };
        let covers = |rule: &Value| {
            lists(rule, "operations", operation)
                && lists(rule, "apiGroups", &id.kind.group)
                && lists(rule, "resources", &id.kind.plural())
                && rule["scope"].str() != out_of_scope
        };
        let exempt = id.kind.group == "admissionregistration.k8s.io";
        if exempt
            || !self.body["rules"].items().iter().any(covers)
            || !selects(&self.body["objectSelector"], object.dig("metadata.labels"))
        {
            return Some(false);
        }
        let by_namespace = &self.body["namespaceSelector"];
        if !by_namespace.is_zero() && !id.namespace.is_empty() {
            let namespace = dump.get(&Kind::new("", "Namespace").named("", &id.namespace))?.body();
            if !selects(by_namespace, namespace.dig("metadata.labels")) {
                return Some(false);
            }
        }
        self.body["matchConditions"].is_zero().then_some(true)
    }
}
