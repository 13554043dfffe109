//! Repairs under real Argo CD. It is slow to start, so one release meets each fault in turn.

use serde_json::{Value, json};

use super::incidents::image;
use super::proof::{assert_plan_stops, write_plan};
use crate::harness::templates::{CONFIG, SERVICE, deployment};
use crate::harness::{Argo, Helm, Plane, Stage, in_isolation, until};

fn database(size: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {{name: db}}\nspec:\n  serviceName: db\n  selector: {{matchLabels: {{app: db}}}}\n  \
         template: {{metadata: {{labels: {{app: db}}}}, spec: {{containers: [{{name: db, image: 'registry.example.com/db:1'}}]}}}}\n  \
         volumeClaimTemplates: [{{metadata: {{name: data}}, spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: {size}}}}}}}}}]\n"
    )
}

fn frozen(level: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: frozen}}\nimmutable: true\ndata: {{level: {level}}}\n")
}

struct Shop<'a> {
    stage: &'a Stage,
    argo: Argo<'a>,
}

impl Shop<'_> {
    /// Each finding's rule, in a fresh dump, and the verdict.
    fn findings(&self) -> (Vec<String>, Value) {
        let report = self.stage.analyze();
        let rules =
            report["findings"].as_array().unwrap().iter().map(|finding| finding["rule"].as_str().unwrap().into());
        (rules.collect(), report["releases"][0]["verdict"].clone())
    }

    fn assert_healthy(&self) {
        self.stage.settle();
        until("Argo CD to find it healthy", || {
            self.argo.application("shop")["status"]["health"]["status"] == "Healthy"
        });
        assert_eq!(self.findings(), (vec!["stale-records".into()], json!("healthy")));
    }

    /// Plans one remedy from a fresh dump, and runs it after Argo CD has written its status once more.
    fn repair(&self, rule: &str, remedy: &str) {
        let report = self.stage.analyze();
        let finding = report["findings"].as_array().unwrap().iter().find(|finding| finding["rule"] == rule);
        let offered =
            finding.and_then(|finding| finding["remedies"].as_array().unwrap().iter().find(|own| own["id"] == remedy));
        assert!(offered.is_some(), "{rule} does not offer {remedy}: {:#}", report["findings"]);
        write_plan(self.stage, &format!("dump --rule {rule} --remedy {remedy} --max-risk destructive"));
        self.argo.refresh("shop");
        self.stage.sh("rm -rf helm-forensics-backup.*; dash plan.sh --dry-run; dash plan.sh");
    }

    fn push(&self, version: &str, size: &str, level: &str, more: &[&str]) {
        let own = [deployment("2"), database(size), frozen(level)];
        let templates = [&[SERVICE, &own[0], &own[1], &own[2]], more].concat();
        self.argo.commit(&self.stage.chart(version, &templates), "shop");
    }

    fn uid(&self, object: &str) -> Value {
        let uid = self.stage.get(object)["metadata"]["uid"].clone();
        assert!(uid.is_string(), "there is no {object}");
        uid
    }

    fn policy(&self, name: &str) -> Value {
        self.argo.application(name)["spec"]["syncPolicy"]["automated"].clone()
    }
}

#[test]
fn each_repair_works_under_argo_cd() {
    in_isolation(|| {
        let mut stage = Stage::on(Plane::start("1.34.3"), Helm::V3, "store");
        stage.also_dumped.push("applications.argoproj.io,configmaps -n argocd".into());
        stage.deploy(&stage.chart("1.0.0", &[SERVICE, CONFIG, &deployment("1"), &database("1Gi"), &frozen("a")]));
        let shop = Shop { stage: &stage, argo: Argo::start(&stage) };
        take_over(&shop);
        sync_undoes_edits(&shop);
        pause_holds_under_a_parent(&shop);
        immutable_fields_are_got_past(&shop);
    });
}

/// The Application is itself applied by a parent, which heals it.
fn take_over(shop: &Shop) {
    let Shop { stage, argo } = shop;
    shop.push("2.0.0", "1Gi", "a", &[CONFIG]);
    stage.write("root/shop.json", &argo.definition("shop", "store", &json!({"prune": false})).to_string());
    argo.commit("root", "root");
    argo.create(&argo.definition("root", "argocd", &json!({"selfHeal": true})));
    argo.reach("shop", "Synced", "Succeeded");
    shop.assert_healthy();
}

fn edit(shop: &Shop) {
    shop.stage.sh("k set image deploy/shop app=registry.example.com/shop:hotfix");
    shop.argo.reach("shop", "OutOfSync", "Succeeded");
}

fn sync_undoes_edits(shop: &Shop) {
    shop.stage.sh("k delete service shop");
    edit(shop);
    shop.repair("argo-out-of-sync", "argo-sync");
    shop.argo.reach("shop", "Synced", "Succeeded");
    assert!(image(shop.stage).ends_with('2') && shop.stage.get("service/shop").is_object());
    assert_plan_stops(shop.stage, "");
}

fn pause_holds_under_a_parent(shop: &Shop) {
    let Shop { stage, argo } = shop;
    let before = [shop.policy("root"), shop.policy("shop")];
    edit(shop);
    shop.repair("argo-out-of-sync", "argo-pause");
    shop.push("2.1.0", "1Gi", "a", &[&CONFIG.replace("info", "debug")]);
    for name in ["root", "shop"] {
        argo.refresh(name);
        assert_eq!(shop.policy(name), Value::Null);
    }
    assert!(image(stage).ends_with("hotfix"));
    assert_plan_stops(stage, "");

    shop.repair("left-paused", "argo-resume");
    argo.reach("shop", "Synced", "Succeeded");
    assert!(image(stage).ends_with('2'));
    assert_eq!([shop.policy("root"), shop.policy("shop")], before);
    assert_plan_stops(stage, "");
}

/// The same commit drops a ConfigMap, which the repair's sync must not prune.
fn immutable_fields_are_got_past(shop: &Shop) {
    let Shop { stage, argo } = shop;
    let kept = || ["pod/db-0", "pvc/data-db-0", "cm/shop-config"].map(|object| shop.uid(object));
    let before = kept();
    shop.push("3.0.0", "2Gi", "b", &[]);
    argo.refresh("shop");
    argo.reach("shop", "OutOfSync", "Failed");
    shop.repair("argo-sync-failed", "delete-for-recreation");
    argo.reach("shop", "OutOfSync", "Succeeded");
    let claim = &stage.get("sts/db")["spec"]["volumeClaimTemplates"][0];
    assert_eq!(claim["spec"]["resources"]["requests"]["storage"], "2Gi");
    assert_eq!(stage.get("cm/frozen")["data"]["level"], "b");
    assert_eq!(kept(), before);
    assert!(!shop.findings().0.contains(&"argo-sync-failed".into()));
    assert_plan_stops(stage, "");
}
