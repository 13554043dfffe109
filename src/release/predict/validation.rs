//! The API server's checks that a merge can trip although the chart alone is valid.

use crate::kube::Kind;
use crate::value::Value;

const PROBES: [&str; 3] = ["readinessProbe", "livenessProbe", "startupProbe"];
const HANDLERS: [&str; 4] = ["exec", "httpGet", "tcpSocket", "grpc"];

pub fn refusal(kind: &Kind, merged: &Value) -> Option<&'static str> {
    let spec = Some(&merged["spec"]).filter(|_| kind.is_builtin())?;
    if kind.is("Service") {
        return service(spec);
    }
    let template = if kind.is("CronJob") { spec.dig("jobTemplate.spec.template") } else { &spec["template"] };
    workload(spec).or_else(|| pod(&template["spec"]))
}

/// Why the server refuses a patch that removes even the fields which it filled in itself.
pub fn refused_when_stripped(kind: &Kind, stated: &Value, live: &Value) -> Option<&'static str> {
    let loses = |field: &str| stated.dig(field).is_null() && !live.dig(field).is_null();
    first_fault([
        (!kind.is_builtin(), "the newest revision does not list it, so Helm's patch removes its resourceVersion"),
        (
            kind.is("Job") && loses("spec.selector"),
            "the newest revision does not list it, so Helm's patch removes its selector",
        ),
        (
            kind.is("PersistentVolumeClaim") && loses("spec.volumeName"),
            "the newest revision does not list it, so Helm's patch removes its volumeName",
        ),
    ])
}

fn first_fault<const N: usize>(checks: [(bool, &'static str); N]) -> Option<&'static str> {
    checks.into_iter().find_map(|(is_broken, reason)| is_broken.then_some(reason))
}

fn repeats_a_name(list: &Value) -> bool {
    let names: Vec<_> = list.items().iter().filter_map(|item| item["name"].filled()).collect();
    names.iter().enumerate().any(|(at, name)| names[..at].contains(name))
}

fn service(spec: &Value) -> Option<&'static str> {
    let ports = spec["ports"].items();
    let (is_headless, is_external) =
        (spec["clusterIP"].str() == "None", matches!(spec["type"].str(), "NodePort" | "LoadBalancer"));
    first_fault([
        (repeats_a_name(&spec["ports"]), "two of its ports end up with one name"),
        (ports.len() > 1 && ports.iter().any(|port| port["name"].is_null()), "one of its several ports has no name"),
        (is_headless && is_external, "it stays headless, which a NodePort or LoadBalancer cannot be"),
    ])
}

fn workload(spec: &Value) -> Option<&'static str> {
    let keeps_rolling =
        |strategy: &str, kind: &str| spec[strategy]["type"].str() == kind && spec[strategy]["rollingUpdate"].is_map();
    let is_stateful = spec.get("podManagementPolicy").is_some();
    first_fault([
        (keeps_rolling("strategy", "Recreate"), "its strategy becomes Recreate while rollingUpdate stays"),
        (
            is_stateful && keeps_rolling("updateStrategy", "OnDelete"),
            "its update strategy becomes OnDelete while rollingUpdate stays",
        ),
    ])
}

fn pod(spec: &Value) -> Option<&'static str> {
    let containers = || spec["containers"].items().iter().chain(spec["initContainers"].items());
    let has_both = |variable: &Value| variable["value"].filled().is_some() && variable["valueFrom"].is_map();
    let handlers = |probe: &Value| HANDLERS.iter().filter(|name| !probe[name].is_null()).count();
    let has_bad_probe =
        |container: &Value| PROBES.iter().any(|name| container[name].is_map() && handlers(&container[name]) != 1);
    first_fault([
        (
            containers().flat_map(|container| container["env"].items()).any(has_both),
            "an environment variable ends up with both value and valueFrom",
        ),
        (containers().any(has_bad_probe), "a probe ends up with two handlers, or none"),
        (containers().any(|container| repeats_a_name(&container["ports"])), "two container ports end up with one name"),
        (containers().any(|container| container["image"].is_null()), "a container ends up with no image"),
        (
            spec["volumes"].items().iter().any(|volume| volume.entries().count() > 2),
            "a volume ends up with two sources",
        ),
    ])
}
