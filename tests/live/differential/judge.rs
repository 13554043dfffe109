//! Compares a prediction with what happened. It shares no code with the product.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::trial::Trial;

/// Every scalar and empty value of an object, by its path.
type Leaves = BTreeMap<String, Value>;

/// Texts of Helm's errors, and the rule that a prediction must then name.
const CAUSES: &[(&str, &str)] = &[
    ("provided port is already allocated", "node-port-taken"),
    ("Too long", "record-size"),
    ("because it is being terminated", "stuck-terminating"),
    ("conversion webhook", "webhook-unavailable"),
    ("duplicate entries", "invalid-object"),
    ("cannot be both set", "invalid-object"),
    ("no matches for kind", "removed-api"),
    ("Apply failed with", "apply-conflict"),
    ("invalid ownership metadata", "ownership-conflict"),
    ("is immutable", "immutable-field"),
    ("Hook ", "hook-failed"),
];

pub fn prediction(trial: &Trial, folder: &Path) -> Result<Value, String> {
    let mut product = Command::new(env!("CARGO_BIN_EXE_helm-forensics"));
    product.args("predict shop dump.json -o json --show-secrets".split(' ')).args(trial.arguments.split(' '));
    let output = product.current_dir(folder).output().unwrap();
    serde_json::from_slice(&output.stdout)
        .map_err(|_| format!("no prediction: {}", String::from_utf8_lossy(&output.stderr)))
}

pub fn disagreements(trial: &Trial, folder: &Path) -> Vec<String> {
    let predicted = match prediction(trial, folder) {
        Ok(predicted) => predicted,
        Err(fault) => return vec![fault],
    };
    let said = || format!("predicted {} {} {}", predicted["outcome"], predicted["blockers"], predicted["missing"]);
    match &trial.error {
        None if predicted["outcome"] == "succeeds" => effects(trial, &predicted),
        None => vec![said()],
        Some(error) => {
            let names = |rule: &str| items(&predicted["blockers"]).iter().any(|blocker| blocker["rule"] == rule);
            let has_causes = CAUSES.iter().all(|(text, rule)| !error.contains(text) || names(rule));
            let blocked = || items(&predicted["blockers"]).iter().flat_map(|blocker| items(&blocker["objects"]));
            let is_foreseen = |object: &Value| {
                blocked().any(|id| id["kind"] == object["kind"] && id["name"] == object["metadata"]["name"])
            };
            let has_objects = trial.before.iter().filter(|object| trial.blames(object)).all(is_foreseen);
            let agrees = predicted["outcome"] == "fails" && has_causes && has_objects;
            (!agrees).then(|| format!("{}, but: {}", said(), error.trim())).into_iter().collect()
        }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn label(kind: &Value, name: &Value) -> String {
    format!("{}/{}", kind.as_str().unwrap(), name.as_str().unwrap())
}

/// The chart's objects without what the server and its controllers write. Hooks and records are no effects.
fn comparable(objects: &[Value]) -> BTreeMap<String, Value> {
    let strip = |object: &Value| {
        let (metadata, mut body) = (&object["metadata"], object.clone());
        let name = metadata["name"].as_str().unwrap();
        let is_other = ["hook", "kube-root-ca.crt"].contains(&name) || name.starts_with("sh.helm.release.");
        body["metadata"] = json!({"labels": metadata["labels"], "annotations": metadata["annotations"]});
        if let Some(annotations) = body["metadata"]["annotations"].as_object_mut() {
            annotations.retain(|key, _| !["deployment.", "pv."].iter().any(|owner| key.starts_with(owner)));
        }
        body.get_mut("spec").and_then(|spec| spec.as_object_mut()?.remove("volumeName"));
        if body["metadata"]["annotations"] == json!({}) {
            body["metadata"]["annotations"] = Value::Null;
        }
        body["status"] = Value::Null;
        (!is_other && metadata["deletionTimestamp"].is_null())
            .then(|| (label(&object["kind"], &metadata["name"]), body))
    };
    objects.iter().filter_map(strip).collect()
}

fn effects(trial: &Trial, predicted: &Value) -> Vec<String> {
    let (before, after) = (comparable(&trial.before), comparable(&trial.after));
    let named = |object: &Value| label(&object["kind"], &object["name"]);
    let only_in = |one: &BTreeMap<String, Value>, other: &BTreeMap<_, _>| -> BTreeSet<_> {
        one.keys().filter(|name| !other.contains_key(*name)).cloned().collect()
    };
    let changed = before.iter().filter(|(name, old)| after.get(*name).is_some_and(|new| new != *old));
    let updated: BTreeSet<_> = changed.map(|(name, _)| name.clone()).collect();
    let mut faults = Vec::new();
    for (list, real) in
        [("creates", &only_in(&after, &before)), ("deletes", &only_in(&before, &after)), ("updates", &updated)]
    {
        let foreseen: BTreeSet<_> = items(&predicted[list]).iter().map(named).collect();
        faults.extend((foreseen != *real).then(|| format!("{list}: predicted {foreseen:?}, really {real:?}")));
    }
    for (name, old) in &before {
        let Some(new) = after.get(name) else { continue };
        let change = items(&predicted["changes"]).iter().find(|change| named(&change["object"]) == *name);
        let change = change.unwrap_or(&Value::Null);
        faults.extend(fields(old, new, items(&change["fields"])).into_iter().map(|fault| format!("{name} {fault}")));
        let restarts =
            old["spec"]["template"] != new["spec"]["template"] && new["spec"]["updateStrategy"]["type"] != "OnDelete";
        faults
            .extend((restarts != (change["restarts"] == true)).then(|| format!("{name} restarts: really {restarts}")));
    }
    faults
}

/// Makes the predicted changes to the old object, which must give the new one. Within a value that is set
/// whole the server may add defaults, and it may spell a quantity in its own way or pick a node port.
fn fields(old: &Value, new: &Value, changes: &[Value]) -> Vec<String> {
    let (mut expected, real) = (leaves("", old), leaves("", new));
    let is_within = |leaf: &str, path: &str| {
        leaf.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    let mut set_whole = Vec::new();
    for change in changes {
        let path = change["path"].as_str().unwrap();
        expected.retain(|leaf, _| !is_within(leaf, path));
        expected.extend(leaves(path, &change["after"]));
        set_whole.extend((change["after"].is_object() || change["after"].is_array()).then_some(path));
    }
    let paths: BTreeSet<_> = expected.keys().chain(real.keys()).collect();
    let differs = |path: &&String| match (expected.get(*path), real.get(*path)) {
        (None, _) => !path.ends_with(".nodePort") && !set_whole.iter().any(|whole| is_within(path, whole)),
        (Some(expected), real) => Some(expected) != real && !(*expected == 0.5 && real == Some(&json!("500m"))),
    };
    let show = |side: &Leaves, path| side.get(path).map_or("nothing".into(), Value::to_string);
    let fault = |path| format!("{path}: predicted {}, really {}", show(&expected, path), show(&real, path));
    paths.into_iter().filter(differs).map(fault).collect()
}

fn leaves(path: &str, value: &Value) -> Leaves {
    let field = |name: &str| match name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
        true if path.is_empty() => name.to_string(),
        true => format!("{path}.{name}"),
        false => format!("{path}[{name:?}]"),
    };
    match value {
        Value::Null => Leaves::new(),
        Value::Object(fields) => fields.iter().flat_map(|(name, inner)| leaves(&field(name), inner)).collect(),
        Value::Array(list) => {
            let step = |at: usize| key(path, &list[at]).unwrap_or(at.to_string());
            (0..list.len()).flat_map(|at| leaves(&format!("{path}[{}]", step(at)), &list[at])).collect()
        }
        scalar => Leaves::from([(path.to_string(), scalar.clone())]),
    }
}

/// How a path names an item of one of the keyed lists in `objects.yaml`.
fn key(list: &str, item: &Value) -> Option<String> {
    let by = |name: &str| format!("{name}={}", item[name].to_string().trim_matches('"'));
    match list.rsplit('.').next()? {
        "containers" | "initContainers" | "env" | "volumes" | "imagePullSecrets" | "parts" => Some(by("name")),
        "volumeMounts" => Some(by("mountPath")),
        "ports" => {
            let number = by(if list == "spec.ports" { "port" } else { "containerPort" });
            Some(if item["protocol"] == "UDP" { format!("{number},protocol=UDP") } else { number })
        }
        _ => None,
    }
}
