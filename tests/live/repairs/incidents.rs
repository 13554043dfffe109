//! Releases, and ways of breaking them, that several tests start from.

use crate::harness::templates::{CLAIM, CONFIG, SECRET, SERVICE, deployment};
use crate::harness::{Helm, Stage};

/// No script, report or output may hold it.
pub const PASSWORD: &str = "tangerine-Otter-4471";

/// The usual chart with `more` templates, as arguments of `helm upgrade`. The version is also the image's tag.
pub fn shop(stage: &Stage, version: &str, more: &[&str]) -> String {
    let web = deployment(version);
    let chart = stage.chart(version, &[&[web.as_str(), SERVICE, CONFIG, SECRET, CLAIM], more].concat());
    format!("{chart} --set auth.password={PASSWORD}")
}

pub fn installed(helm: Helm) -> Stage {
    let stage = Stage::new(helm);
    install(&stage, &[]);
    stage
}

pub fn install(stage: &Stage, more: &[&str]) {
    stage.deploy(&shop(stage, "1.0.0", more));
    stage.settle();
}

/// Kills Helm while it waits for a pod of version 1.1.0 that never gets ready.
pub fn kill_an_upgrade(stage: &Stage, more: &[&str]) {
    let stuck = deployment("slow").replace(" shop\n", " worker\n");
    let chart = shop(stage, "1.1.0", &[&[stuck.as_str()], more].concat());
    let applied = "k get deploy/worker; k get deploy/shop -o yaml | grep -q shop:1.1.0";
    stage.interrupt(&format!("helm upgrade --install shop {chart} --wait"), applied);
    let status = stage.json("helm history shop -o json").as_array().unwrap().last().unwrap()["status"].to_string();
    assert!(status.contains("pending-"), "{status}");
}

pub fn statuses(stage: &Stage) -> Vec<String> {
    let history = stage.json("helm history shop -o json");
    history.as_array().unwrap().iter().map(|revision| revision["status"].as_str().unwrap().into()).collect()
}

pub fn image(stage: &Stage) -> String {
    stage.sh("k get deploy/shop -o 'jsonpath={..image}'")
}

/// A ConfigMap that does not compress, and so takes a record to about nine tenths of the 1 MiB limit.
pub fn ballast(stage: &Stage) -> String {
    let noise =
        stage.sh("head -c 315000 /dev/zero | openssl enc -aes-128-ctr -K 00 -iv 00 2>/dev/null | base64 | tr -d '\\n'");
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ballast\ndata:\n  noise: {noise}\n")
}

/// Defines a namespaced kind that takes any fields, and adds it to the stage's dumps.
pub fn define(stage: &mut Stage, group: &str, version: &str, kind: &str) {
    let plural = format!("{}s", kind.to_lowercase());
    let definition = format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: {plural}.{group}}},
          spec: {{group: {group}, scope: Namespaced, names: {{kind: {kind}, plural: {plural}}}, versions: [{{name: {version},
          served: true, storage: true, schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}]}}}}"
    );
    stage.apply(&format!("---\n{definition}"), "--server-side");
    crate::harness::until("the new kind", || stage.run(&format!("k get {plural}.{group}")).success);
    stage.also_dumped.push(format!("{plural}.{group}"));
}

/// Leaves Helm's error in `error.txt`.
pub fn failed_upgrade(stage: &Stage, chart: &str, error: &str) {
    let said = stage.fails(&format!("helm upgrade shop {chart}"));
    assert!(said.contains(error), "{said}");
    stage.write("error.txt", &said);
}
