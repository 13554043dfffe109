//! Real Helm against `predict`, on what generated charts do not reach: other namespaces, definitions and sizes.

use std::path::Path;

use serde_json::json;

use super::judge;
use super::trial::Story;
use crate::harness::{Helm, Stage, until};

const SETTINGS: &str = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}\n";

/// The prediction must agree with each Helm, whose upgrade must fail with the given words or else succeed.
fn agrees(name: &str, manifests: [&str; 2], outcomes: &[(Helm, Option<&str>)], meddle: impl Fn(&Stage) -> Vec<String>) {
    for &(helm, expected) in outcomes {
        let major = if helm == Helm::V3 { 3 } else { 4 };
        let namespace = format!("{name}-{major}");
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("differential").join(&namespace);
        let [first, next] = manifests.map(|manifest| manifest.replace("$NS", &namespace));
        let trial = Story::staged(helm, &namespace, [&first, &next], &meddle, &folder);
        let is_as_staged = trial.error.as_ref().map(|error| expected.is_some_and(|words| error.contains(words)));
        assert!(is_as_staged.unwrap_or(expected.is_none()), "{namespace}: {:?}", trial.error);
        assert_eq!(judge::disagreements(&trial, &folder), [""; 0], "{namespace}");
    }
}

fn both(error: Option<&str>) -> [(Helm, Option<&str>); 2] {
    [(Helm::V3, error), (Helm::V4, error)]
}

fn untouched(_: &Stage) -> Vec<String> {
    Vec::new()
}

fn web(spec: &str, env: &str) -> String {
    format!(
        "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {{{spec} selector: {{matchLabels: {{app: web}}}}, \
         template: {{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: app, image: 'app:1', env: [{env}]}}]}}}}}}}}\n"
    )
}

/// Defines `Part` in a group of the stage's own, and returns the definition's path.
fn define(stage: &Stage, more: &str, versions: &str) -> String {
    let group = format!("{}.example", stage.namespace);
    let names = format!("group: {group}, scope: Namespaced, names: {{kind: Part, plural: parts}}");
    let head = format!(
        "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: parts.{group}}}"
    );
    stage.apply(&format!("---\n{{{head}, spec: {{{names}, {more} versions: [{versions}]}}}}"), "");
    until("the definition", || stage.run(&format!("k get parts.{group}")).success);
    format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/parts.{group}")
}

#[test]
fn a_taken_node_port() {
    let service = "---\n{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30007}]}}\n";
    let holder = std::cell::OnceCell::new();
    agrees("node-port", [SETTINGS, service], &both(Some("already allocated")), |stage| {
        let create = || {
            stage.sh("k create service nodeport gateway --tcp=80 --node-port=30007");
            format!("/api/v1/namespaces/{}/services/gateway", stage.namespace)
        };
        vec![holder.get_or_init(create).clone()]
    });
}

#[test]
fn an_oversized_record() {
    let mut dice = super::generate::Dice(1);
    let mut blob = |name: &str| {
        let noise: String = (0..700_000).map(|_| char::from(b'a' + dice.below(26) as u8)).collect();
        format!("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{blob: {noise}}}}}\n")
    };
    agrees("oversized", [SETTINGS, &(blob("maps") + &blob("fonts"))], &both(Some("Too long")), untouched);
}

#[test]
fn fields_that_exclude_each_other() {
    let budget =
        "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {maxUnavailable: 1}}\n";
    agrees("exclusive", [budget, budget], &both(Some("cannot be both set")), |stage| {
        stage.sh(r#"k patch pdb/web --type=merge -p '{"spec":{"minAvailable":1,"maxUnavailable":null}}'"#);
        vec![format!("/apis/policy/v1/namespaces/{}/poddisruptionbudgets/web", stage.namespace)]
    });
}

#[test]
fn a_field_that_its_definition_freezes() {
    let part = |zone: &str| {
        format!("---\n{{apiVersion: $NS.example/v1, kind: Part, metadata: {{name: one}}, spec: {{zone: {zone}}}}}\n")
    };
    let zone = "{type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: zone is immutable}]}";
    let schema = format!(
        "{{openAPIV3Schema: {{type: object, properties: {{spec: {{type: object, properties: {{zone: {zone}}}}}}}}}}}"
    );
    agrees("frozen", [SETTINGS, &part("b")], &both(Some("zone is immutable")), |stage| {
        let definition = define(stage, "", &format!("{{name: v1, served: true, storage: true, schema: {schema}}}"));
        stage.deploy(&stage.chart("1.0.1", &[&part("a").replace("$NS", &stage.namespace)]));
        vec![definition, format!("/apis/{0}.example/v1/namespaces/{0}/parts/one", stage.namespace)]
    });
}

#[test]
fn a_repeated_variable() {
    let (once, twice) =
        ("{name: A, value: a}, {name: B, value: b}", "{name: A, value: a}, {name: B, value: b}, {name: B, value: c}");
    let (once, twice) = (web("replicas: 0,", once), web("replicas: 0,", twice));
    agrees("repeated", [&once, &twice], &[(Helm::V4, Some("duplicate entries"))], untouched);
    // The judge names items by their keys, so it cannot follow a list that has one twice.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("differential/repeated-3");
    let trial = Story::staged(Helm::V3, "repeated-3", [&twice, &once], untouched, &folder);
    let after = trial.after.iter().find(|object| object["kind"] == "Deployment").unwrap();
    assert_eq!(after["spec"]["template"]["spec"]["containers"][0]["env"], json!([{"name": "A", "value": "a"}]));
    let loss = &judge::prediction(&trial, &folder).unwrap()["losses"][0];
    assert_eq!(
        [&loss["path"], &loss["after"]],
        [&json!("spec.template.spec.containers[name=app].env[name=B]"), &json!(null)]
    );
}

#[test]
fn a_repeated_variable_that_is_new_or_changes() {
    let env = |values: &str| {
        let twins = values.chars().map(|value| format!(", {{name: B, value: {value}}}"));
        web("replicas: 0,", &format!("{{name: A, value: a}}{}", twins.collect::<String>()))
    };
    for (first, next) in [("b", "bc"), ("", "bc"), ("bc", "bd")] {
        let name = format!("twins-{first}-to-{next}");
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("differential").join(&name);
        let trial = Story::staged(Helm::V3, &name, [&env(first), &env(next)], untouched, &folder);
        let after = trial.after.iter().find(|object| object["kind"] == "Deployment").unwrap();
        let in_force = after["spec"]["template"]["spec"]["containers"][0]["env"].as_array().unwrap().last().unwrap();
        let prediction = judge::prediction(&trial, &folder).unwrap();
        assert_eq!(prediction["losses"][0]["after"], in_force["value"], "{name}: {after}\n{prediction:#}");
    }
}

#[test]
fn replicas_that_the_chart_no_longer_states() {
    let env = "{name: A, value: a}";
    agrees("replicas", [&web("replicas: 2,", env), &web("", env)], &both(None), untouched);
}

#[test]
fn a_terminating_namespace() {
    let elsewhere = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: keys, namespace: $NS-vault}}\n";
    agrees("terminating", [SETTINGS, elsewhere], &both(Some("being terminated")), |stage| {
        let held = "{apiVersion: v1, kind: Namespace, metadata: {name: $NS-vault, finalizers: [example.com/hold]}}";
        stage.apply(&format!("---\n{}", held.replace("$NS", &stage.namespace)), "");
        stage.sh("k delete namespace $NS-vault --wait=false");
        vec![format!("/api/v1/namespaces/{}-vault", stage.namespace)]
    });
}

#[test]
fn a_dead_conversion_webhook() {
    let part = "---\n{apiVersion: $NS.example/v1beta1, kind: Part, metadata: {name: one}}\n";
    agrees("conversion", [SETTINGS, part], &both(Some("conversion webhook")), |stage| {
        let service = format!("{{service: {{namespace: {}, name: gone}}}}", stage.namespace);
        let conversion = format!(
            "conversion: {{strategy: Webhook, webhook: {{conversionReviewVersions: [v1], clientConfig: {service}}}}},"
        );
        let version = |name, storage| {
            format!("{{name: {name}, served: true, storage: {storage}, schema: {{openAPIV3Schema: {{type: object}}}}}}")
        };
        vec![define(stage, &conversion, &format!("{}, {}", version("v1", true), version("v1beta1", false)))]
    });
}

#[test]
fn a_manifest_rendered_for_another_server() {
    let budget = "---\n{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: web}}\n";
    agrees("unserved", [SETTINGS, budget], &both(Some("no matches for kind")), untouched);
}
