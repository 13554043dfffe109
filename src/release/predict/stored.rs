//! What the API server stores once a merge has set or removed a field. Where the meaning stays
//! the same the live spelling is kept, so that plain inequality with the live object means a change.

use crate::kube::{Fill, Kind, Shape, convert};
use crate::release::drift::{Basis, compare};
use crate::value::{Path, Step, Value};

const POD_SPECS: [&str; 2] = ["spec.template.spec", "spec.jobTemplate.spec.template.spec"];

/// A value that replaces the live one whole.
pub fn replace(shape: Shape, new: &Value, live: &Value) -> Option<Value> {
    if !live.is_null() && compare(shape, new, live).iter().all(|found| found.basis == Basis::Derived) {
        return Some(live.clone());
    }
    create(shape, new).or_else(|| remove(shape, live))
}

/// A value without what the server drops. Defaults inside it are not filled in.
pub fn create(shape: Shape, new: &Value) -> Option<Value> {
    match new {
        Value::Null => None,
        _ if shape.is_unknown() || *shape.fill() == Fill::Ignored => None,
        Value::Map(fields) => {
            let stored = |(name, inner): (&str, &Value)| {
                let value = if shape.is_free_map() {
                    Some(inner.clone()).filter(|inner| !inner.is_null())
                } else {
                    create(shape.field(name), inner)
                };
                Some((name.into(), value?))
            };
            Some(Value::Map(fields.iter().filter_map(stored).collect()))
                .filter(|map| !shape.is_free_map() || map.entries().next().is_some())
        }
        _ if new.is_zero() && shape.is_builtin() && !shape.keeps_zero() => None,
        Value::List(items) => Some(Value::List(
            items.iter().map(|item| create(shape.item(), item).unwrap_or_else(|| item.clone())).collect(),
        )),
        _ => Some(new.clone()),
    }
}

/// What takes a removed field's place.
pub fn remove(shape: Shape, live: &Value) -> Option<Value> {
    match shape.fill() {
        _ if live.is_null() => None,
        Fill::Assigned | Fill::Ignored => Some(live.clone()),
        _ => shape.default_value().cloned(),
    }
}

/// Sets a field of a merged map, or removes it.
pub fn put(merged: &mut Value, name: &str, value: Option<Value>) {
    let was_set = merged.get(name).is_some();
    match value.or_else(|| convert::derive(name, merged).filter(|_| was_set)) {
        Some(value) => *merged.slot(name) = value,
        // The server writes some empty lists as null.
        None if merged[name].is_null() => {}
        None => drop(merged.remove(name)),
    }
}

/// The server stores no empty map of labels or the like, and no empty list, in a built-in kind.
pub fn unless_empty(shape: Shape, merged: Value, live: &Value) -> Option<Value> {
    let is_empty = merged.entries().next().is_none() && merged.items().is_empty();
    let dropped = shape.is_free_map() || (merged.is_list() && shape.is_builtin());
    Some(merged).filter(|merged| !(is_empty && dropped) || merged == live)
}

/// Stated items take the manifest's order; an item that only the live list has stays before the
/// stated items that it preceded.
pub fn interleave(stated: Vec<(Step, Value)>, others: Vec<(usize, Value)>, live: &Value) -> Value {
    let (mut merged, mut others) = (Vec::new(), others.into_iter().peekable());
    for (step, item) in stated {
        let position = step.position(live);
        while let Some((_, other)) = others.next_if(|(at, _)| Some(*at) < position) {
            merged.push(other);
        }
        merged.push(item);
    }
    Value::List(merged.into_iter().chain(others.map(|(_, other)| other)).collect())
}

/// What the server and its controllers do across fields once the merge is done.
pub fn settle(kind: &Kind, base: &Value, live: &Value, merged: &mut Value) {
    if kind.is("ClusterRole") && merged["aggregationRule"].is_map() {
        put(merged, "rules", live.get("rules").cloned());
    }
    if kind.is("Service") && merged["spec"] != live["spec"] {
        settle_service(&live["spec"], merged.slot("spec"));
    }
    for path in
        POD_SPECS.iter().filter(|path| kind.is_builtin() && live.dig(path) != merged.dig(path)).collect::<Vec<_>>()
    {
        if let Some(pod) = Path::dotted(path).find_mut(merged) {
            settle_account(base.dig(path), live.dig(path), pod);
        }
    }
}

/// Fields come and go with a Service's type and affinity.
fn settle_service(live: &Value, spec: &mut Value) {
    if spec["type"] != live["type"] {
        if spec["type"].str() == "ClusterIP" {
            let external = ["externalTrafficPolicy", "allocateLoadBalancerNodePorts", "healthCheckNodePort"];
            external.iter().for_each(|name| drop(spec.remove(name)));
            let ports = spec.get_mut("ports").into_iter().flat_map(Value::children_mut);
            ports.for_each(|(_, port)| drop(port.remove("nodePort")));
        } else if spec["type"].str() != "ExternalName" && spec["externalTrafficPolicy"].is_null() {
            *spec.slot("externalTrafficPolicy") = "Cluster".into();
        }
    }
    if spec["sessionAffinity"].str() != "ClientIP" {
        spec.remove("sessionAffinityConfig");
    } else if spec["sessionAffinityConfig"].is_null() {
        *spec.slot("sessionAffinityConfig").slot("clientIP").slot("timeoutSeconds") = Value::Int(10800);
    }
}

/// The server keeps the account's name in two fields and fills each from the other, so dropping one changes nothing.
fn settle_account(base: &Value, live: &Value, pod: &mut Value) {
    const FIELDS: [&str; 2] = ["serviceAccountName", "serviceAccount"];
    let stated_both = FIELDS.iter().all(|name| base[name].filled().is_some());
    let name = pod.get(FIELDS[0]).or(live.get(FIELDS[1]).filter(|_| !stated_both)).cloned();
    FIELDS.iter().for_each(|field| put(pod, field, name.clone()));
}
