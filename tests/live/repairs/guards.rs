//! Plans that must stop, and plans that hold several repairs.

use super::incidents::{image, installed, kill_an_upgrade, shop, statuses};
use super::proof::{STOPPED, assert_plan_stops, changed, state, write_plan};
use super::with_both_helms;
use crate::harness::Helm;

with_both_helms!(several_repairs_make_one_plan);

fn several_repairs_make_one_plan(helm: Helm) {
    let stage = installed(helm);
    kill_an_upgrade(&stage, &[]);
    stage.sh(r#"k patch cm/shop-config -p '{"data":{"REGION":"moon"}}'; k create service clusterip other --tcp=80
        k delete svc/shop"#);
    stage.dump("dump");
    let (broken, rules) =
        (state(&stage), "--rule operation-pending --rule drift --rule missing-object --rule apply-conflict");
    write_plan(&stage, &format!("dump {rules} --max-risk disruptive"));
    assert!(assert_plan_stops(&stage, "").contains("HELM_STOPPED=yes"));
    stage.sh(&format!("{STOPPED} dash plan.sh"));
    let repaired = state(&stage);
    assert_eq!(
        changed(&broken, &repaired),
        ["ConfigMap/shop-config", "Secret/sh.helm.release.v1.shop.v2", "Service/shop"]
    );
    stage.sh("shellcheck --shell=sh helm-forensics-backup.*/undo.sh");
    assert_eq!(stage.sh("ls -ld helm-forensics-backup.* | cut -c 1-10"), "drwx------\n");
    stage.deploy(&format!("{} --set region=us", shop(&stage, "1.2.0", &[])));
    let upgraded = state(&stage);
    assert!(stage.fails("dash helm-forensics-backup.*/undo.sh").contains("STOPPED: "));
    assert_eq!(changed(&upgraded, &state(&stage)), [""; 0]);
}

#[test]
fn a_later_edit_stops_the_whole_plan_and_a_pasted_block() {
    let stage = installed(Helm::V3);
    kill_an_upgrade(&stage, &[]);
    stage.sh(r#"k patch cm/shop-config -p '{"data":{"REGION":"moon"}}'"#);
    let report = stage.analyze();
    write_plan(&stage, "dump --rule operation-pending --rule drift --max-risk disruptive");
    stage.sh(r#"k patch cm/shop-config -p '{"data":{"REGION":"mars"}}'"#);
    assert!(assert_plan_stops(&stage, STOPPED).contains("data.REGION of configmap/shop-config"));

    stage.sh("k annotate secret/sh.helm.release.v1.shop.v2 touched=yes");
    let before = state(&stage);
    for rule in ["operation-pending", "drift"] {
        let finding = report["findings"].as_array().unwrap().iter().find(|finding| finding["rule"] == rule).unwrap();
        let command = finding["remedies"][0]["commands"][0].as_str().unwrap();
        stage.write("pasted", &format!("{command}\necho \"the shell goes on, with status $?\"\n"));
        assert!(stage.sh(&format!("{STOPPED} dash <pasted")).contains("goes on, with status 1"));
    }
    assert_eq!(changed(&before, &state(&stage)), [""; 0]);
}

#[test]
fn a_namesake_of_the_release_is_left_alone() {
    let stage = installed(Helm::V3);
    let edit = "k set image deploy/shop app=registry.example.com/shop:hotfix";
    stage.sh(edit);
    stage.dump("dump");
    write_plan(&stage, "dump --rule drift --max-risk disruptive");
    stage.sh("helm uninstall shop --wait");
    stage.deploy(&shop(&stage, "1.0.0", &[]));
    stage.settle();
    stage.sh(edit);
    assert!(assert_plan_stops(&stage, STOPPED).contains("uid"));
}

#[test]
fn a_rollback_needs_its_risk_allowed_and_the_helm_that_it_was_planned_for() {
    let mut stage = installed(Helm::V3);
    kill_an_upgrade(&stage, &[]);
    stage.dump("dump");
    write_plan(&stage, "dump --rule operation-pending --remedy rollback");
    assert!(stage.sh(&format!("{STOPPED} dash plan.sh 2>&1")).contains("--max-risk disruptive"));
    write_plan(&stage, "dump --rule operation-pending --remedy rollback --max-risk disruptive");
    assert!(assert_plan_stops(&stage, &format!("{STOPPED} HELM_KUBECONTEXT=other")).contains("HELM_KUBECONTEXT"));
    stage.helm = Helm::V4;
    assert!(assert_plan_stops(&stage, STOPPED).contains("Helm 3"));
    assert!(statuses(&stage) == ["deployed", "pending-upgrade"] && image(&stage).ends_with(":1.1.0"));
}
