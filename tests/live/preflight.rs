//! `preflight` and `predict --server-side`, held against what real Helm then does.

use serde_json::Value;

use crate::harness::templates::{CONFIG, DATABASE, SECRET, SERVICE, deployment};
use crate::harness::{Helm, Stage};

/// On a fresh dump.
pub fn preflight(stage: &Stage, target: &str) -> Value {
    stage.dump("dump");
    stage.json(&format!("helm-forensics preflight dump {target} -o json"))["releases"][0].clone()
}

#[test]
fn a_first_server_side_upgrade_works_once_preflights_repair_has_run() {
    let mut stage = Stage::new(Helm::V3);
    let templates = [CONFIG, SECRET, SERVICE, DATABASE, &deployment("1.0.0")];
    let chart = stage.chart("1.0.0", &templates);
    stage.deploy(&chart);
    stage.helm = Helm::V4;
    assert_eq!(preflight(&stage, "--to-helm 4")["go"], true);

    stage.sh(r#"k patch cm/shop-config -p '{"data":{"LOG_LEVEL":"debug"}}'; k annotate svc/shop note=harmless"#);
    let answer = preflight(&stage, "--to-helm 4");
    let [blocker] = &answer["blockers"].as_array().unwrap()[..] else { panic!("{answer:#}") };
    assert_eq!((&blocker["rule"], &blocker["objects"][0]["name"]), (&"apply-conflict".into(), &"shop-config".into()));

    let repair: Vec<_> =
        blocker["remedies"][0]["commands"].as_array().unwrap().iter().map(|one| one.as_str().unwrap()).collect();
    stage.sh(&repair.join("\n"));
    assert_eq!(preflight(&stage, "--to-helm 4")["go"], true);
    stage.deploy(&format!("{chart} --server-side=true"));
    assert_eq!(stage.get("cm/shop-config")["data"]["LOG_LEVEL"], "info");
}

#[test]
fn the_server_side_flag_is_predicted() {
    let mut stage = Stage::new(Helm::V3);
    stage.deploy(&stage.chart("1.0.0", &[CONFIG, &deployment("1.0.0")]));
    stage.helm = Helm::V4;
    stage.sh("k scale deploy/shop --replicas=2");
    // What Helm 3 wrote is Helm 4's to change or drop; the replicas are not.
    let config = CONFIG.replace("  LOG_LEVEL: info\n", "");
    let chart = stage.chart("2.0.0", &[&config, &deployment("2.0.0")]);
    stage.sh(&format!("helm template shop {chart} >next.yaml"));
    assert_eq!(preflight(&stage, "--to-helm 4")["go"], false);
    let predict = |flag: &str| stage.json(&format!("helm-forensics predict dump --manifest next.yaml {flag} -o json"));
    assert_eq!(predict("--helm-version 4")["outcome"], "succeeds");
    let prediction = predict("--server-side");
    let error = stage.fails(&format!("helm upgrade shop {chart} --server-side=true"));
    let summary = prediction["blockers"][0]["summary"].as_str().unwrap();
    assert!(error.contains(".spec.replicas") && summary.ends_with("owns spec.replicas"), "{error}{summary}");
    assert!(!error.contains("image") && prediction["blockers"][1].is_null(), "{error}{prediction:#}");
    assert_eq!(prediction["changes"][0]["fields"][0]["path"], "data.LOG_LEVEL");
    assert!(stage.get("cm/shop-config")["data"]["LOG_LEVEL"].is_null());
}

#[test]
fn ranges_mean_what_they_do_to_helm() {
    let stage = Stage::new(Helm::V4);
    // Helm's flag drops a suffix from the version, so a template calls the same library instead.
    let cases = include_str!("../../src/kube/range/cases.txt").lines().filter(|line| !line.starts_with('#'));
    let (mut template, mut expected) = (String::new(), Vec::new());
    for line in cases {
        let [answer, version, range] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let call = format!("# {line}: {{{{ semverCompare {range:?} {version:?} }}}}\n");
        if answer == "bad" {
            let chart = stage.chart("1.0.0", &[&call]);
            assert!(stage.fails(&format!("helm template {chart}")).contains("constraint"), "{line}");
            continue;
        }
        template += &call;
        expected.push(format!("# {line}: {}", answer == "in"));
    }
    let rendered = stage.sh(&format!("helm template {}", stage.chart("1.0.0", &[&(template + CONFIG)])));
    for line in expected {
        assert!(rendered.contains(&line), "{line}\n{rendered}");
    }
}

#[test]
fn install_takes_revision_9_for_the_newest_of_10() {
    let stage = Stage::new(Helm::V3);
    let chart = stage.chart("1.0.0", &[CONFIG]);
    stage.sh(&format!(
        "for n in 1 2 3 4 5 6 7 8 9; do helm upgrade --install shop {chart}; done
         helm uninstall shop --keep-history; helm rollback shop 9; helm template shop {chart} >next.yaml"
    ));
    stage.dump("dump");
    let prediction = stage.json("helm-forensics predict dump --manifest next.yaml -o json");
    assert_eq!(prediction["blockers"][0]["rule"], "name-in-use");
    assert!(stage.fails(&format!("helm upgrade --install shop {chart}")).contains("still in use"));
    stage.sh(&format!("helm upgrade shop {chart}"));
}
