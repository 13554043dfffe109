//! Admission webhooks, and whether anything answers for them.

use std::sync::Arc;

use crate::dump::{Dump, Lookup, Object};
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

pub const GROUP: &str = "admissionregistration.k8s.io";
pub const KINDS: [&str; 2] = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

pub fn all(dump: &Dump) -> Vec<Webhook> {
    let mut webhooks = Vec::new();
    for configuration in KINDS.iter().flat_map(|kind| dump.of_kind(GROUP, kind)) {
        for (index, body) in configuration.body()["webhooks"].items().iter().enumerate() {
            let path = Path::dotted("webhooks").join(Step::Index(index));
            webhooks.push(Webhook { configuration: configuration.clone(), path, body: body.clone() });
        }
    }
    webhooks
}

/// The webhook that converts a custom kind between its versions, if it has one.
pub fn of_conversion(definition: &Arc<Object>, body: &Value) -> Option<Webhook> {
    let path = Path::dotted("spec.conversion.webhook");
    let mut webhook = path.find(body).filter(|_| body.dig("spec.conversion.strategy").str() == "Webhook")?.clone();
    *webhook.slot("name") = definition.id.name.as_str().into();
    Some(Webhook { configuration: definition.clone(), path, body: webhook })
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
        if !reference.is_map() || reference.any(&Value::is_masked) {
            return Backend::NotKnownDead;
        }
        let is_gone = |id: &ObjectId| matches!(dump.lookup(id), Lookup::Absent(_));
        let Some(found) = dump.get(&service) else {
            let gone = is_gone(&service) || is_gone(&Kind::new("", "Namespace").named("", namespace));
            return if gone { Backend::ServiceGone(service) } else { Backend::NotKnownDead };
        };
        let endpoints = dump.get(&Kind::new("", "Endpoints").named(namespace, name));
        let is_empty = |endpoints: &Arc<Object>| {
            let subsets = &endpoints.body()["subsets"];
            !subsets.any(&Value::is_masked) && subsets.items().iter().all(|subset| subset["addresses"].is_zero())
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
                && lists(rule, "resources", &dump.plural(&id.kind))
                && rule["scope"].str() != out_of_scope
        };
        if ["rules", "objectSelector", "namespaceSelector", "failurePolicy"]
            .iter()
            .any(|part| self.body[part].any(&Value::is_masked))
        {
            return None;
        }
        let exempt = id.kind.group == GROUP;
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
