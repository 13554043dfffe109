//! What an object mounts, calls or scales, and what pods it makes. The links are data, in two tables.

use super::{Kind, ObjectId};
use crate::value::{Path, Step, Text, Value};

/// One object's need of another.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// Of the field that names the target.
    pub path: Path,
    pub target: ObjectId,
    pub purpose: Purpose,
    /// What it needs inside the target.
    pub part: Option<TargetPart>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// A pod cannot start without it.
    Pod,
    /// Requests go to it.
    Traffic,
    Certificate,
    Scaling,
    Storage,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TargetPart {
    /// Of a ConfigMap or a Secret.
    Key(Text),
    /// Of a Service, by name or number.
    Port(Text),
}

/// A map at `at` names a target in its field `name`. In `at`, `*` stands for each item of a list. The map
/// may give another `kind`, with its `group` or `apiVersion`, and another `namespace`, or be `optional`.
struct Link {
    at: &'static str,
    name: &'static str,
    target: (&'static str, &'static str),
    purpose: Purpose,
}

const fn link(at: &'static str, name: &'static str, target: (&'static str, &'static str), purpose: Purpose) -> Link {
    Link { at, name, target, purpose }
}

const CONFIG_MAP: (&str, &str) = ("", "ConfigMap");
const SECRET: (&str, &str) = ("", "Secret");
const SERVICE: (&str, &str) = ("", "Service");
const DEPLOYMENT: (&str, &str) = ("apps", "Deployment");
const GATEWAY_API: &str = "gateway.networking.k8s.io";

/// From a pod's spec. A pull secret is not among them: a pod does without one that is missing.
#[rustfmt::skip]
const POD_LINKS: &[Link] = &[
    link("", "serviceAccountName", ("", "ServiceAccount"), Purpose::Pod),
    link("", "priorityClassName", ("scheduling.k8s.io", "PriorityClass"), Purpose::Pod),
    link("volumes.*.configMap", "name", CONFIG_MAP, Purpose::Pod),
    link("volumes.*.secret", "secretName", SECRET, Purpose::Pod),
    link("volumes.*.persistentVolumeClaim", "claimName", ("", "PersistentVolumeClaim"), Purpose::Pod),
    link("volumes.*.projected.sources.*.configMap", "name", CONFIG_MAP, Purpose::Pod),
    link("volumes.*.projected.sources.*.secret", "name", SECRET, Purpose::Pod),
    link("containers.*.envFrom.*.configMapRef", "name", CONFIG_MAP, Purpose::Pod),
    link("containers.*.envFrom.*.secretRef", "name", SECRET, Purpose::Pod),
    link("containers.*.env.*.valueFrom.configMapKeyRef", "name", CONFIG_MAP, Purpose::Pod),
    link("containers.*.env.*.valueFrom.secretKeyRef", "name", SECRET, Purpose::Pod),
    link("initContainers.*.envFrom.*.configMapRef", "name", CONFIG_MAP, Purpose::Pod),
    link("initContainers.*.envFrom.*.secretRef", "name", SECRET, Purpose::Pod),
    link("initContainers.*.env.*.valueFrom.configMapKeyRef", "name", CONFIG_MAP, Purpose::Pod),
    link("initContainers.*.env.*.valueFrom.secretKeyRef", "name", SECRET, Purpose::Pod),
];

/// By the group of the object that has them, and the end of its kind.
#[rustfmt::skip]
const LINKS: &[(&str, &str, Link)] = &[
    ("networking.k8s.io", "Ingress", link("spec.rules.*.http.paths.*.backend.service", "name", SERVICE, Purpose::Traffic)),
    ("networking.k8s.io", "Ingress", link("spec.rules.*.http.paths.*.backend", "serviceName", SERVICE, Purpose::Traffic)),
    ("networking.k8s.io", "Ingress", link("spec.defaultBackend.service", "name", SERVICE, Purpose::Traffic)),
    ("networking.k8s.io", "Ingress", link("spec.backend", "serviceName", SERVICE, Purpose::Traffic)),
    ("networking.k8s.io", "Ingress", link("spec.tls.*", "secretName", SECRET, Purpose::Certificate)),
    (GATEWAY_API, "Route", link("spec.rules.*.backendRefs.*", "name", SERVICE, Purpose::Traffic)),
    (GATEWAY_API, "Route", link("spec.parentRefs.*", "name", (GATEWAY_API, "Gateway"), Purpose::Traffic)),
    (GATEWAY_API, "Gateway", link("spec.listeners.*.tls.certificateRefs.*", "name", SECRET, Purpose::Certificate)),
    ("route.openshift.io", "Route", link("spec.to", "name", SERVICE, Purpose::Traffic)),
    ("autoscaling", "HorizontalPodAutoscaler", link("spec.scaleTargetRef", "name", DEPLOYMENT, Purpose::Scaling)),
    ("autoscaling.k8s.io", "VerticalPodAutoscaler", link("spec.targetRef", "name", DEPLOYMENT, Purpose::Scaling)),
    ("keda.sh", "ScaledObject", link("spec.scaleTargetRef", "name", DEPLOYMENT, Purpose::Scaling)),
    ("", "PersistentVolumeClaim", link("spec", "storageClassName", ("storage.k8s.io", "StorageClass"), Purpose::Storage)),
    ("", "PersistentVolumeClaim", link("spec", "volumeName", ("", "PersistentVolume"), Purpose::Storage)),
    ("apiregistration.k8s.io", "APIService", link("spec.service", "name", SERVICE, Purpose::Traffic)),
    ("apiextensions.k8s.io", "CustomResourceDefinition", link("spec.conversion.webhook.clientConfig.service", "name", SERVICE, Purpose::Traffic)),
];

/// The kinds that make pods, and where each has its template.
#[rustfmt::skip]
pub const POD_MAKERS: &[(&str, &str, &str)] = &[
    ("", "Pod", ""),
    ("apps", "Deployment", "spec.template"),
    ("apps", "StatefulSet", "spec.template"),
    ("apps", "DaemonSet", "spec.template"),
    ("apps", "ReplicaSet", "spec.template"),
    ("", "ReplicationController", "spec.template"),
    ("batch", "Job", "spec.template"),
    ("batch", "CronJob", "spec.jobTemplate.spec.template"),
    ("argoproj.io", "Rollout", "spec.template"),
    ("apps.openshift.io", "DeploymentConfig", "spec.template"),
];

/// Where an object of this kind has the metadata and spec of its pods.
pub fn pod_template(kind: &Kind) -> Option<Path> {
    let (.., at) = POD_MAKERS.iter().find(|(group, name, _)| kind.name == *name && kind.group == *group)?;
    Some(Path::dotted(at))
}

/// Each value that a pattern such as `volumes.*.secret` leads to. An item goes by its name if it has one of its own.
pub fn each<'v>(start: &Path, value: &'v Value, pattern: &str) -> Vec<(Path, &'v Value)> {
    let mut found = Vec::new();
    gather(&mut start.clone(), value, pattern, &mut found);
    found
}

fn gather<'v>(path: &mut Path, value: &'v Value, pattern: &str, found: &mut Vec<(Path, &'v Value)>) {
    if pattern.is_empty() {
        return found.push((path.clone(), value));
    }
    let (part, rest) = pattern.split_once(['.']).unwrap_or((pattern, ""));
    let is_keyed = matches!(path.last_field(), "containers" | "initContainers" | "volumes" | "env");
    let mut enter = |step, inner| {
        path.0.push(step);
        gather(path, inner, rest, found);
        path.0.pop();
    };
    if part != "*" {
        return value.get(part).into_iter().for_each(|inner| enter(Step::Field(part.into()), inner));
    }
    // Most items lack the next field, and naming an item takes longer than seeing that.
    let next = rest.split(['.']).next().filter(|next| !matches!(*next, "" | "*"));
    for (at, item) in
        value.items().iter().enumerate().filter(|(_, item)| next.is_none_or(|next| item.get(next).is_some()))
    {
        let by_name = crate::value::diff::by_name(&Path::default(), item).filter(|_| is_keyed);
        enter(by_name.unwrap_or(Step::Index(at)), item);
    }
}

pub fn has_any(kind: &Kind) -> bool {
    pod_template(kind).is_some() || links_of(kind).next().is_some()
}

fn links_of(kind: &Kind) -> impl Iterator<Item = &'static Link> {
    LINKS.iter().filter(|(group, ending, _)| kind.group == *group && kind.name.ends_with(ending)).map(|(.., link)| link)
}

/// All that an object cannot do without.
pub fn of(id: &ObjectId, body: &Value) -> Vec<Reference> {
    let mut references = Vec::new();
    let mut follow = |start: &Path, value: &Value, link: &Link| {
        references.extend(each(start, value, link.at).into_iter().filter_map(|(path, map)| link.read(id, &path, map)));
    };
    if let Some(spec) = pod_template(&id.kind).map(|template| template.field("spec")) {
        for link in POD_LINKS {
            follow(&spec, spec.find(body).unwrap_or(&Value::Null), link);
        }
    }
    for link in links_of(&id.kind) {
        follow(&Path::default(), body, link);
    }
    references
}

impl Link {
    fn read(&self, holder: &ObjectId, path: &Path, map: &Value) -> Option<Reference> {
        let name = map[self.name].filled()?;
        let port = [map.dig("port.number"), map.dig("port.name"), &map["port"], &map["servicePort"]];
        let port = port.into_iter().map(Value::text).find(|text| !text.is_empty());
        let says_more = ["optional", "kind", "group", "apiVersion", "namespace", "key", "port", "servicePort"];
        // AWS's controller takes such a backend for the name of an action in an annotation.
        if map["optional"].is_true()
            || says_more.iter().any(|field| map[field].any(&Value::is_masked))
            || port.as_deref() == Some("use-annotation")
        {
            return None;
        }
        // Kubernetes itself provides these.
        if (self.target.1, name) == ("ServiceAccount", "default")
            || (self.target.1 == "PriorityClass" && name.starts_with("system-"))
        {
            return None;
        }
        let kind_name = map["kind"].filled().unwrap_or(self.target.1);
        let kind = match (map["apiVersion"].filled(), map["group"].as_str()) {
            (Some(api_version), _) => Kind::of(api_version, kind_name),
            (None, Some(group)) => Kind::new(group, kind_name),
            (None, None) => Kind::new(self.target.0, kind_name),
        };
        let part = match map["key"].filled() {
            Some(key) => Some(TargetPart::Key(key.into())),
            None => port.filter(|_| kind.is("Service")).map(|port| TargetPart::Port(port.into())),
        };
        let target = kind.named(map["namespace"].filled().unwrap_or(&holder.namespace), name);
        Some(Reference { path: path.field(self.name), target, purpose: self.purpose, part })
    }
}

impl TargetPart {
    /// None where a mask leaves it open.
    pub fn is_in(&self, target: &Value) -> Option<bool> {
        match self {
            Self::Key(key) => {
                let maps = [&target["data"], &target["stringData"], &target["binaryData"]];
                // Some collectors leave a Secret's data out altogether.
                let is_stripped = target["kind"].str() == "Secret" && maps.iter().all(|map| map.is_null());
                let is_hidden = is_stripped || maps.iter().any(|map| map.is_masked());
                (!is_hidden).then(|| maps.iter().any(|map| map.get(key).is_some()))
            }
            Self::Port(wanted) => {
                let ports = target.dig("spec.ports");
                let has_it = ports
                    .items()
                    .iter()
                    .any(|port| port["name"].str() == wanted || port["port"].text() == wanted.as_str());
                let takes_any = target.dig("spec.type").str() == "ExternalName" || ports.is_null();
                (!ports.any(&Value::is_masked)).then_some(has_it || takes_any)
            }
        }
    }
}

/// Kinds that make a Secret, and where they give its name. Without one there, it is their own.
pub const SECRET_MAKERS: &[(&str, &str, &str)] = &[
    ("cert-manager.io", "Certificate", "spec.secretName"),
    ("external-secrets.io", "ExternalSecret", "spec.target.name"),
    ("bitnami.com", "SealedSecret", "spec.template.metadata.name"),
    ("secrets.hashicorp.com", "VaultStaticSecret", "spec.destination.name"),
];

/// The name of the Secret that a controller makes for this object.
pub fn secret_made_by(kind: &Kind, body: &Value) -> Option<Text> {
    let (.., at) = SECRET_MAKERS.iter().find(|(_, name, _)| kind.name == *name)?;
    Some(body.dig(at).filled().unwrap_or(body.dig("metadata.name").str()).into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::doc;

    fn targets(api_version: &str, kind: &str, spec: &str) -> Vec<String> {
        let id = Kind::of(api_version, kind).named("store", "a");
        of(&id, &doc(&format!("spec: {spec}")))
            .iter()
            .map(|found| format!("{} {}", found.path, found.target.in_full()))
            .collect()
    }

    #[test]
    fn what_is_optional_or_provided_is_no_need() {
        let pod = "{serviceAccountName: default, imagePullSecrets: [{name: pull}], volumes: [\
                   {name: a, secret: {secretName: s, optional: true}}, {name: b, configMap: {name: c}}]}";
        assert_eq!(targets("v1", "Pod", pod), ["spec.volumes[name=b].configMap.name ConfigMap/c in store"]);
    }

    #[test]
    fn a_reference_may_give_its_own_kind_and_namespace() {
        let route = "{parentRefs: [{name: edge, namespace: infra}], rules: [{backendRefs: [{name: b, group: example.com, kind: Bucket}]}]}";
        assert_eq!(
            targets("gateway.networking.k8s.io/v1", "HTTPRoute", route),
            ["spec.rules[0].backendRefs[0].name Bucket/b in store", "spec.parentRefs[0].name Gateway/edge in infra"]
        );
    }
}
