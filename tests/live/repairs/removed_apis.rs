//! Releases installed on Kubernetes 1.24 whose APIs are gone in 1.25. One test, since it upgrades a control plane.

use super::incidents::{ballast, shop};
use super::proof::Proof;
use crate::harness::{Helm, Plane, Stage};
use crate::preflight::preflight;

/// The API comes last and quoted, after text that looks like it and escapes that look like line ends.
const BUDGET: &str = r#"kind: PodDisruptionBudget
metadata:
  name: shop
  annotations:
    note: "was apiVersion: policy/v1beta1\nin C:\\new {"
spec: {minAvailable: 1, selector: {matchLabels: {app: shop}}}
"apiVersion":   'policy/v1beta1'
"#;

const POLICY: &str = "\
apiVersion: policy/v1beta1
kind: PodSecurityPolicy
metadata:
  name: {{ .Release.Namespace }}
spec:
  seLinux: {rule: RunAsAny}
  runAsUser: {rule: RunAsAny}
  fsGroup: {rule: RunAsAny}
  supplementalGroups: {rule: RunAsAny}
";

#[test]
fn the_stored_manifest_is_rewritten() {
    let plane = Plane::start("1.24.3");
    let cases = [(Helm::V3, "secret", true), (Helm::V4, "configmap", false)];
    let stages = cases.map(|(helm, driver, is_large)| {
        let mut stage = Stage::on(plane.clone(), helm, driver);
        stage.driver = driver;
        let filler = if is_large { ballast(&stage) } else { String::new() };
        // In the record, this value comes before the release's own manifest.
        stage.deploy(&format!("{} --set manifest=decoy", shop(&stage, "1.0.0", &[BUDGET, POLICY, &filler])));
        stage
    });
    // Each answer of preflight is given on 1.24, and tried on 1.25.
    let [capped, repaired] = ["capped", "repaired"].map(|namespace| Stage::on(plane.clone(), Helm::V3, namespace));
    let chart = capped.chart("1.0.0", &[]);
    capped.sh(&format!("echo 'kubeVersion: <=1.24' >>{chart}/Chart.yaml"));
    capped.deploy(&chart);
    repaired.deploy(&repaired.chart("1.0.0", &[BUDGET]));
    let blocker = |stage| preflight(stage, "--to-kube 1.25")["blockers"][0].clone();
    assert_eq!(blocker(&capped)["rule"], "kube-version-unsupported");
    assert_eq!(blocker(&stages[1])["rule"], "removed-api");
    repaired.sh(blocker(&repaired)["remedies"][0]["commands"][0].as_str().unwrap());
    assert_eq!(preflight(&repaired, "--to-kube 1.25")["go"], true);

    plane.run_kubernetes("1.25.3");
    assert!(capped.fails(&format!("helm upgrade shop {chart}")).contains("chart requires kubeVersion"));
    repaired.sh("rm -rf .kube/cache");
    repaired.deploy(&repaired.chart("2.0.0", &[&BUDGET.replace("'policy/v1beta1'", "policy/v1")]));
    for stage in &stages {
        stage.sh("rm -rf .kube/cache");
        let next = shop(stage, "2.0.0", &[&BUDGET.replace("'policy/v1beta1'", "policy/v1")]);
        assert!(stage.fails(&format!("helm upgrade shop {next}")).contains("no matches for kind"));
        let (values, budget) = (stage.sh("helm get values shop"), stage.get("pdb/shop")["metadata"]["uid"].clone());
        let is_rewritten = || {
            let manifest = stage.sh("helm get manifest shop");
            manifest.contains(&BUDGET.replace("'policy/v1beta1'", "'policy/v1'"))
                && !manifest.contains("kind: PodSecurityPolicy")
                && stage.sh("helm get values shop") == values
        };
        Proof::of(stage, "removed-api", "rewrite-api").checking(is_rewritten).then_upgrade(&next).run();
        assert_eq!(stage.get("pdb/shop")["metadata"]["uid"], budget);
    }
}
