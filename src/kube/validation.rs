//! The API server's checks on an object as a whole, above all those that a merge of two valid objects can fail.

use std::collections::HashMap;

use super::references::{each, pod_template};
use super::{Kind, Shape, quantity, selector};
use crate::value::{Path, Value};

/// Why the server refuses an object.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub reason: &'static str,
    /// The fields or items that cannot stand together, or the one that is wrong by itself.
    pub parties: Vec<Path>,
}

/// Fields of which a map may have only one, by the pattern of that map within a container.
const EXCLUSIVE_IN_CONTAINER: &[(&str, &[&str], &str)] = &[
    ("env.*", &["value", "valueFrom"], "a variable may not have both a value and a source"),
    (
        "env.*.valueFrom",
        &["configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef"],
        "a variable may have only one source",
    ),
    ("readinessProbe", HANDLERS, ONE_HANDLER),
    ("livenessProbe", HANDLERS, ONE_HANDLER),
    ("startupProbe", HANDLERS, ONE_HANDLER),
    ("lifecycle.postStart", HANDLERS, ONE_HANDLER),
    ("lifecycle.preStop", HANDLERS, ONE_HANDLER),
    ("volumeMounts.*", &["subPath", "subPathExpr"], "a mount may not have both"),
];
const HANDLERS: &[&str] = &["exec", "httpGet", "tcpSocket", "grpc", "sleep"];
const ONE_HANDLER: &str = "a probe or hook takes exactly one handler";

/// The same by kind, from the object's root.
const EXCLUSIVE: &[(&str, &str, &[&str], &str)] = &[
    ("PodDisruptionBudget", "spec", &["minAvailable", "maxUnavailable"], "a budget may not have both"),
    ("Ingress", "spec.defaultBackend.service.port", &["name", "number"], "a port may not have both"),
    ("Ingress", "spec.defaultBackend", &["service", "resource"], "a backend may not have both"),
];

struct Checks<'a> {
    kind: &'a Kind,
    object: &'a Value,
    faults: Vec<Fault>,
}

pub fn faults(kind: &Kind, object: &Value) -> Vec<Fault> {
    let mut checks = Checks { kind, object, faults: Vec::new() };
    if !kind.is_builtin() {
        return Vec::new();
    }
    for (_, at, fields, reason) in EXCLUSIVE.iter().filter(|(name, ..)| kind.name == *name) {
        checks.exclusive(&Path::default(), object, at, fields, reason);
    }
    match &*kind.name {
        "Service" => checks.service(),
        "HorizontalPodAutoscaler" => checks.autoscaler(),
        _ => checks.workload(),
    }
    // What rests on a masked value is not known to be wrong.
    let is_known = |path: &Path| !path.find(object).is_some_and(|value| value.any(&Value::is_masked));
    checks.faults.retain(|fault| fault.parties.iter().all(is_known));
    checks.faults
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && *value != "".into()
}

impl Checks<'_> {
    fn add(&mut self, reason: &'static str, parties: impl Into<Vec<Path>>) {
        self.faults.push(Fault { reason, parties: parties.into() });
    }

    fn exclusive(&mut self, start: &Path, value: &Value, at: &str, fields: &[&str], reason: &'static str) {
        for (path, map) in each(start, value, at) {
            let set: Vec<_> =
                fields.iter().filter(|field| is_set(&map[field])).map(|field| path.field(field)).collect();
            if set.len() > 1 {
                self.add(reason, set);
            } else if set.is_empty() && reason == ONE_HANDLER && map.is_map() {
                self.add(reason, [path]);
            }
        }
    }

    /// Each item of a list, under the key by which a merge knows it.
    fn items<'v>(&self, list: &Path, value: &'v Value) -> Vec<(Path, &'v Value)> {
        let shape = Shape::of(self.kind).at(list);
        let keys = shape.keys();
        value.items().iter().map(|item| (list.join(shape.step_to(item, &keys)), item)).collect()
    }

    fn unique_names(&mut self, items: &[(Path, &Value)], reason: &'static str) {
        let mut seen = HashMap::new();
        for (path, item) in items {
            if let Some(first) = item["name"].filled().and_then(|name| seen.insert(name, path)) {
                self.add(reason, [first.clone(), path.clone()]);
            }
        }
    }

    fn service(&mut self) {
        let (spec, at) = (&self.object["spec"], Path::dotted("spec"));
        let ports = self.items(&at.field("ports"), &spec["ports"]);
        self.unique_names(&ports, "two ports may not share a name");
        if ports.len() > 1 && ports.iter().any(|(_, port)| !is_set(&port["name"])) {
            self.add(
                "each of several ports needs a name",
                ports.iter().map(|(path, _)| path.clone()).collect::<Vec<_>>(),
            );
        }
        if spec["clusterIP"].str() == "None" && matches!(spec["type"].str(), "NodePort" | "LoadBalancer") {
            self.add("a NodePort or LoadBalancer cannot be headless", [at.field("type"), at.field("clusterIP")]);
        }
        let pinned = ports.iter().find(|(_, port)| !port["nodePort"].is_zero());
        if let Some((port, _)) = pinned.filter(|_| spec["type"].is_zero() || spec["type"].str() == "ClusterIP") {
            self.add("a ClusterIP Service may not have a node port", [at.field("type"), port.field("nodePort")]);
        }
    }

    fn autoscaler(&mut self) {
        let bounds = ["spec.minReplicas", "spec.maxReplicas"];
        if let [Some(least), Some(most)] = bounds.map(|field| self.object.dig(field).int())
            && least > most
        {
            self.add("the minimum may not be above the maximum", bounds.map(Path::dotted));
        }
    }

    fn workload(&mut self) {
        let Some(at) = pod_template(self.kind) else { return };
        let (spec, template) = (&self.object["spec"], at.find(self.object).unwrap_or(&Value::Null));
        for (kind, strategy, without_rolling) in
            [("Deployment", "strategy", "Recreate"), ("StatefulSet", "updateStrategy", "OnDelete")]
        {
            if self.kind.name == kind
                && spec[strategy]["type"].str() == without_rolling
                && spec[strategy]["rollingUpdate"].is_map()
            {
                let strategy = Path::dotted("spec").field(strategy);
                self.add(
                    "this type of strategy takes no rollingUpdate",
                    [strategy.field("type"), strategy.field("rollingUpdate")],
                );
            }
        }
        if self.kind.is_workload()
            && template["metadata"].is_map()
            && !selector::selects(&spec["selector"], template.dig("metadata.labels"))
        {
            self.add(
                "the selector must match the template's labels",
                [Path::dotted("spec.selector"), at.field("metadata").field("labels")],
            );
        }
        let (pod, at) = (&template["spec"], at.field("spec"));
        for (path, volume) in each(&at, pod, "volumes.*") {
            let sources: Vec<_> =
                volume.entries().filter(|(field, value)| *field != "name" && !value.is_null()).collect();
            if sources.len() > 1 {
                self.add(
                    "a volume may have only one source",
                    sources.iter().map(|(field, _)| path.field(field)).collect::<Vec<_>>(),
                );
            }
        }
        let volumes = [&pod["volumes"], &spec["volumeClaimTemplates"]];
        for (path, container) in [each(&at, pod, "containers.*"), each(&at, pod, "initContainers.*")].concat() {
            self.container(&path, container, volumes);
        }
    }

    fn container(&mut self, at: &Path, container: &Value, [volumes, claims]: [&Value; 2]) {
        for (pattern, fields, reason) in EXCLUSIVE_IN_CONTAINER {
            self.exclusive(at, container, pattern, fields, reason);
        }
        self.unique_names(&self.items(&at.field("ports"), &container["ports"]), "two ports may not share a name");
        if container.is_map() && container["image"].is_null() {
            self.add("a container needs an image", [at.clone()]);
        }
        for (resource, request) in container.dig("resources.requests").entries() {
            let limit = quantity::millis(&container.dig("resources.limits")[resource].text());
            if limit.is_some() && quantity::millis(&request.text()) > limit {
                self.add(
                    "a request may not be above its limit",
                    ["requests", "limits"].map(|part| at.field("resources").field(part).field(resource)),
                );
            }
        }
        // Older servers do not check a StatefulSet's mounts.
        if self.kind.name == "StatefulSet" || volumes.any(&Value::is_masked) || claims.any(&Value::is_masked) {
            return;
        }
        for (path, mount) in self.items(&at.field("volumeMounts"), &container["volumeMounts"]) {
            if !volumes.items().iter().any(|volume| volume["name"].text() == mount["name"].text()) {
                self.add("a mount must name one of the pod's volumes", [path]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::doc;

    fn parties(group: &str, kind: &str, spec: &str) -> Vec<String> {
        let found = faults(&Kind::new(group, kind), &doc(&format!("spec: {spec}")));
        found
            .iter()
            .flat_map(|fault| &fault.parties)
            .map(|path| path.to_string().replace("spec.containers[name=a].", ""))
            .collect()
    }

    #[test]
    fn a_fault_names_the_fields_that_cannot_stand_together() {
        assert_eq!(
            parties("", "Service", "{ports: [{name: a, port: 81}, {name: a, port: 82}]}"),
            ["spec.ports[port=81]", "spec.ports[port=82]"]
        );
        assert_eq!(
            parties("policy", "PodDisruptionBudget", "{minAvailable: 0, maxUnavailable: 1}"),
            ["spec.minAvailable", "spec.maxUnavailable"]
        );
        let pod = "{containers: [{name: a, image: a, resources: {requests: {cpu: 1}, limits: {cpu: 500m}}, volumeMounts: [{name: v, mountPath: /v}]}]}";
        assert_eq!(
            parties("", "Pod", pod),
            ["resources.requests.cpu", "resources.limits.cpu", "volumeMounts[mountPath=/v]"]
        );
    }

    #[test]
    fn an_empty_value_beside_a_source_is_valid() {
        let pod = "{containers: [{name: a, image: a, env: [{name: A, value: '', valueFrom: {fieldRef: {}}}]}]}";
        assert_eq!(parties("", "Pod", pod), [""; 0]);
    }
}
