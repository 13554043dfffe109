//! Brings a manifest's object into the form in which the server hands it back.

use super::Kind;
use crate::value::encoding::{from_base64, to_base64};
use crate::value::{Path, Value};

/// Fields that change shape between a kind's versions in ways that are not converted here.
const NOT_COMPARABLE: &[(&str, &[&str])] = &[
    ("HorizontalPodAutoscaler", &["spec.metrics", "spec.behavior", "spec.targetCPUUtilizationPercentage"]),
    ("CustomResourceDefinition", &["spec"]),
    ("Ingress", &["spec.rules", "spec.backend", "spec.defaultBackend"]),
];

const POD_SPECS: [&str; 3] = ["spec", "spec.template.spec", "spec.jobTemplate.spec.template.spec"];

pub fn not_comparable(kind: &Kind, stated_version: &str, live_version: &str) -> Vec<Path> {
    // An Ingress is converted to v1 but not from it, and its older versions share one shape.
    let is_converted =
        is_old_autoscaler(stated_version, live_version) || (kind.name == "Ingress" && !stated_version.ends_with("/v1"));
    let differs = stated_version != live_version && !live_version.is_empty() && !is_converted;
    let rows = NOT_COMPARABLE.iter().filter(|(name, _)| differs && kind.is(name));
    rows.flat_map(|(_, paths)| paths.iter().map(|path| Path::dotted(path))).collect()
}

/// None where the object needs no change.
pub fn as_stored(kind: &Kind, stated: &Value, live_version: &str) -> Option<Value> {
    let converted = |change: &dyn Fn(&mut Value)| {
        let mut copy = stated.clone();
        change(&mut copy);
        Some(copy)
    };
    if kind.is("Secret") {
        return converted(&fold_string_data);
    }
    if kind.is("Ingress") && live_version.ends_with("/v1") && !stated["apiVersion"].str().ends_with("/v1") {
        return converted(&ingress_to_v1);
    }
    if is_old_autoscaler(stated["apiVersion"].str(), live_version) {
        return converted(&autoscaler_to_v2);
    }
    // The server clears what the Service's type or affinity has no use for.
    if kind.is("Service") && stated.dig("spec.sessionAffinity").str() != "ClientIP" {
        stated.dig("spec").get("sessionAffinityConfig")?;
        return converted(&|service| drop(service.slot("spec").remove("sessionAffinityConfig")));
    }
    let uses_alias = |pod: &Value| pod["serviceAccount"].filled().is_some() && pod["serviceAccountName"].is_zero();
    let pod_spec = POD_SPECS.into_iter().find(|path| kind.is_builtin() && uses_alias(stated.dig(path)))?;
    converted(&|object| {
        if let Some(pod) = Path::dotted(pod_spec).find_mut(object) {
            *pod.slot("serviceAccountName") = pod["serviceAccount"].clone();
        }
    })
}

fn is_old_autoscaler(stated_version: &str, live_version: &str) -> bool {
    stated_version == "autoscaling/v1" && live_version == "autoscaling/v2"
}

fn autoscaler_to_v2(autoscaler: &mut Value) {
    let spec = autoscaler.slot("spec");
    if let Some(percent) = spec.remove("targetCPUUtilizationPercentage").filter(|percent| !percent.is_null()) {
        let target = Value::map([("type", "Utilization".into()), ("averageUtilization", percent)]);
        let resource = Value::map([("name", "cpu".into()), ("target", target)]);
        *spec.slot("metrics") = Value::list([Value::map([("type", "Resource".into()), ("resource", resource)])]);
    }
}

fn fold_string_data(secret: &mut Value) {
    for (_, value) in secret.get_mut("data").into_iter().flat_map(Value::children_mut) {
        if let Some(bytes) = value.as_str().and_then(from_base64) {
            *value = to_base64(bytes).into();
        }
    }
    for (key, value) in secret.remove("stringData").unwrap_or_default().entries() {
        *secret.slot("data").slot(key) =
            if value.is_masked() { value.clone() } else { to_base64(&*value.text()).into() };
    }
}

fn ingress_to_v1(ingress: &mut Value) {
    fn convert_backends(value: &mut Value) {
        if let (Some(name), Some(port)) = (value.remove("serviceName"), value.remove("servicePort")) {
            let field = if matches!(port, Value::Int(_)) { "number" } else { "name" };
            *value.slot("service") = Value::map([("name", name), ("port", Value::map([(field, port)]))]);
        }
        value.children_mut().for_each(|(_, child)| convert_backends(child));
    }
    let spec = ingress.slot("spec");
    if let Some(backend) = spec.remove("backend") {
        *spec.slot("defaultBackend") = backend;
    }
    convert_backends(spec);
}

/// What the server works out for a field that is left unstated, where its neighbours decide that.
pub fn derive(field: &str, parent: &Value) -> Option<Value> {
    match field {
        "targetPort" => parent.get("port").cloned(),
        "imagePullPolicy" => {
            let name = parent["image"].str().rsplit('/').next()?;
            Some(if name.ends_with(":latest") || !name.contains(':') { "Always" } else { "IfNotPresent" }.into())
        }
        _ => None,
    }
}
