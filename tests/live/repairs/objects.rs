//! Repairs of objects that stand in an upgrade's way.

use super::incidents::{failed_upgrade, image, install, installed, shop};
use super::proof::{Proof, Undo};
use super::with_both_helms;
use crate::harness::templates::{CONFIG, DATABASE, deployment, hook};
use crate::harness::{Helm, Stage, until};

with_both_helms!(an_existing_object_is_adopted, a_stateful_set_is_replaced_under_its_pods);

fn pods(stage: &Stage, app: &str) -> String {
    let uids = stage.sh(&format!("k get pods -l {app} -o 'jsonpath={{.items[*].metadata.uid}}'"));
    assert!(!uids.is_empty());
    uids
}

/// With another workload of its kind left, a dump shows that the deleted one is gone rather than not collected.
fn add_bystander(stage: &Stage, workload: &str) {
    stage.apply(&workload.replace(": db", ": other").replace(": shop", ": other"), "");
    stage.settle();
}

fn an_existing_object_is_adopted(helm: Helm) {
    let stage = installed(helm);
    stage.sh("k create configmap flags --from-literal=LOG_LEVEL=info --from-literal=OWN=kept");
    let next = shop(&stage, "1.1.0", &[&CONFIG.replace("shop-config", "flags")]);
    failed_upgrade(&stage, &next, "cannot be imported");
    Proof::of(&stage, "ownership-conflict", "adopt")
        .reading("dump --error \"$(cat error.txt)\"")
        .then_upgrade(&next)
        .run();
    assert_eq!(stage.get("cm/flags")["data"]["OWN"], "kept");
}

#[test]
fn an_edited_field_is_handed_back_to_helm_4() {
    let stage = installed(Helm::V4);
    stage.sh("k set image deploy/shop app=registry.example.com/shop:hotfix; k scale deploy/shop --replicas=2");
    let next = shop(&stage, "1.1.0", &[]);
    failed_upgrade(&stage, &next, "conflict");
    let is_handed_back =
        || !stage.get("deploy/shop").to_string().contains("kubectl-set") && image(&stage).ends_with(":hotfix");
    Proof::of(&stage, "apply-conflict", "hand-back").checking(is_handed_back).then_upgrade(&next).run();
    assert!(image(&stage).ends_with(":1.1.0"));
}

#[test]
fn a_failed_hooks_leftover_is_cleared() {
    let stage = installed(Helm::V3);
    let migrating = |version, tag| shop(&stage, version, &[&hook("pre-upgrade", "hook-succeeded", tag)]);
    failed_upgrade(&stage, &migrating("1.1.0", "crash"), "pre-upgrade hooks failed");
    let next = migrating("1.2.0", "1.2.0");
    failed_upgrade(&stage, &next, "already exists");
    let with_logs = pods(&stage, "job-name=shop-migrate");
    Proof::of(&stage, "hook-failed", "clear-hook")
        .deleting(&["Job/shop-migrate"])
        .leaving_a_warning()
        .undo(Undo::None)
        .then_upgrade(&next)
        .run();
    assert!(pods(&stage, "job-name=shop-migrate").contains(&with_logs));
}

fn a_stateful_set_is_replaced_under_its_pods(helm: Helm) {
    let stage = Stage::new(helm);
    install(&stage, &[DATABASE]);
    add_bystander(&stage, DATABASE);
    let (serving, next) = (pods(&stage, "app=db"), shop(&stage, "1.1.0", &[&DATABASE.replace("1Gi", "2Gi")]));
    failed_upgrade(&stage, &next, "Forbidden");
    Proof::of(&stage, "immutable-field", "delete-keeping-pods").deleting(&["StatefulSet/db"]).then_upgrade(&next).run();
    stage.settle();
    assert_eq!(pods(&stage, "app=db"), serving);
}

#[test]
fn a_deployments_selector_changes_while_its_pods_serve() {
    let stage = installed(Helm::V3);
    add_bystander(&stage, &deployment("1"));
    let (serving, next) = (pods(&stage, "app=shop"), shop(&stage, "1.1.0", &[]));
    let template = "charts/1.1.0/templates/0-deployment.yaml";
    stage.write(template, &stage.read(template).replace("app: shop", "app: front"));
    failed_upgrade(&stage, &next, "immutable");
    Proof::of(&stage, "immutable-field", "delete-keeping-pods")
        .deleting(&["Deployment/shop"])
        .then_upgrade(&next)
        .run();
    assert_eq!(pods(&stage, "app=shop"), serving);
}

#[test]
fn a_service_is_deleted_so_that_it_can_become_headless() {
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: peers}\nspec:\n  ports: [{port: 80}]\n";
    let stage = Stage::new(Helm::V3);
    install(&stage, &[service]);
    // This leaves a last-applied annotation, which the undo must keep as it is.
    stage.apply(service, "");
    let next = shop(&stage, "1.1.0", &[&format!("{service}  clusterIP: None\n")]);
    failed_upgrade(&stage, &next, "may not change once set");
    Proof::of(&stage, "immutable-field", "delete-for-recreation")
        .deleting(&["Service/peers"])
        .then_upgrade(&next)
        .run();
}

const WEBHOOK: &str = "\
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: NAMESPACE}
webhooks:
  - name: check.example.com
    sideEffects: None
    admissionReviewVersions: [v1]
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAMESPACE}}
    clientConfig: {service: {namespace: NAMESPACE, name: gone}}
    rules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments]}]
";

#[test]
fn a_webhook_without_a_backend_is_bypassed() {
    let mut stage = installed(Helm::V3);
    stage.apply(&WEBHOOK.replace("NAMESPACE", &stage.namespace), "");
    stage.also_dumped.push(format!("validatingwebhookconfiguration/{}", stage.namespace));
    until("the webhook", || !stage.run("k annotate deploy/shop probe=1 --dry-run=server").success);
    let next = shop(&stage, "1.1.0", &[]);
    failed_upgrade(&stage, &next, "failed calling webhook");
    Proof::of(&stage, "webhook-unavailable", "bypass-webhook").then_upgrade(&next).run();
}

#[test]
fn an_abandoned_finalizer_is_removed() {
    let stage = installed(Helm::V3);
    stage.sh(r#"k patch cm/shop-config -p '{"metadata":{"finalizers":["example.com/hold"]}}'
        k delete cm/shop-config --wait=false"#);
    Proof::of(&stage, "stuck-terminating", "remove-finalizer")
        .deleting(&["ConfigMap/shop-config"])
        .undo(Undo::None)
        .then_upgrade(&shop(&stage, "1.1.0", &[]))
        .run();
}
