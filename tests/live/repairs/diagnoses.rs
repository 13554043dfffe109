//! Repairs of what Helm's merge, the server or a controller leaves wrong although no one edited anything.

use super::incidents::{define, failed_upgrade, install, shop};
use super::proof::{Proof, Undo};
use super::with_both_helms;
use crate::harness::templates::{CLAIM, DATABASE, SERVICE, deployment};
use crate::harness::{Helm, Plane, Stage, until};

with_both_helms!(a_hand_edit_that_excludes_the_charts_field_is_cleared);

#[test]
fn a_revision_that_mistyped_a_selector_is_rolled_back() {
    let stage = Stage::new(Helm::V3);
    let with = |version, app| stage.chart(version, &[&SERVICE.replace("app: shop", app), &deployment("1")]);
    stage.deploy(&with("1.0.0", "app: shop"));
    stage.deploy(&with("1.1.0", "app: shpo"));
    stage.settle();
    let selects_it = || stage.get("svc/shop")["spec"]["selector"]["app"] == "shop";
    Proof::of(&stage, "service-selects-nothing", "rollback").checking(selects_it).undo(Undo::Forward).run();
}

#[test]
fn a_revision_that_sent_an_ingress_nowhere_is_rolled_back() {
    let mut stage = Stage::new(Helm::V4);
    stage.also_dumped.push("ingress".into());
    let with = |version, service: &str| {
        let backend = format!("{{service: {{name: {service}, port: {{number: 80}}}}}}");
        let ingress = format!(
            "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {{name: shop}}\nspec: {{defaultBackend: {backend}}}\n"
        );
        stage.chart(version, &[SERVICE, &deployment("1"), &ingress])
    };
    stage.deploy(&with("1.0.0", "shop"));
    stage.deploy(&with("1.1.0", "shpo"));
    let reaches_it = || stage.get("ingress/shop")["spec"]["defaultBackend"]["service"]["name"] == "shop";
    Proof::of(&stage, "dangling-reference", "rollback").checking(reaches_it).undo(Undo::Forward).run();
}

#[test]
fn a_default_that_server_side_apply_cannot_clear_is_cleared() {
    let stage = Stage::new(Helm::V4);
    stage.deploy(&stage.chart("1.0.0", &[&deployment("1")]));
    let next = stage.chart(
        "1.1.0",
        &[&deployment("1").replace("  replicas: 1\n", "  replicas: 1\n  strategy: {type: Recreate}\n")],
    );
    failed_upgrade(&stage, &next, "rollingUpdate");
    Proof::of(&stage, "invalid-object", "clear-obstacle").then_upgrade(&next).run();
}

#[test]
fn a_port_that_a_failed_revision_left_is_replaced() {
    let stage = Stage::new(Helm::V3);
    let on = |version, port: &str, tag| stage.chart(version, &[&SERVICE.replace("port: 80\n", port), &deployment(tag)]);
    stage.deploy(&on("1.0.0", "port: 80\n", "1"));
    stage.fails(&format!("helm upgrade shop {} --wait --timeout 1s", on("1.1.0", "port: 81\n", "slow")));
    let next = on("1.2.0", "port: 82\n", "2");
    failed_upgrade(&stage, &next, "Duplicate value");
    Proof::of(&stage, "invalid-object", "clear-obstacle").then_upgrade(&next).run();
}

fn a_hand_edit_that_excludes_the_charts_field_is_cleared(helm: Helm) {
    let stage = Stage::new(helm);
    let chart = stage.chart("1.0.0", &[&(deployment("1") + "          readinessProbe: {httpGet: {port: 80}}\n")]);
    stage.deploy(&chart);
    let probe = r#"[{"op":"replace","path":"/spec/template/spec/containers/0/readinessProbe","value":{"tcpSocket":{"port":80}}}]"#;
    stage.sh(&format!("k patch deploy/shop --type=json -p '{probe}'"));
    failed_upgrade(&stage, &chart, "more than 1 handler");
    Proof::of(&stage, "invalid-object", "clear-obstacle").then_upgrade(&chart).run();
}

#[test]
fn a_variable_that_went_with_its_twin_is_put_back() {
    let stage = Stage::new(Helm::V3);
    let with = |version, env: &str| stage.chart(version, &[&format!("{}          env: [{env}]\n", deployment("1"))]);
    stage.deploy(&with("1.0.0", "{name: A, value: a}, {name: CACHE, value: one}, {name: CACHE, value: two}"));
    stage.deploy(&with("1.1.0", "{name: A, value: a}, {name: CACHE, value: one}"));
    let has_it = || stage.sh("k get deploy/shop -o 'jsonpath={..env[*].name}'").contains("CACHE");
    Proof::of(&stage, "not-applied", "restore-fields").checking(has_it).run();
}

#[test]
fn what_a_failed_revision_left_in_a_custom_resource_is_set_back() {
    let mut stage = Stage::new(Helm::V3);
    define(&mut stage, "residue.example", "v1", "Gear");
    let gear = |size: u8| {
        format!("apiVersion: residue.example/v1\nkind: Gear\nmetadata: {{name: one}}\nspec: {{size: {size}}}\n")
    };
    let first = stage.chart("1.0.0", &[&gear(3), &deployment("1")]);
    stage.deploy(&first);
    stage.fails(&format!(
        "helm upgrade shop {} --wait --timeout 1s",
        stage.chart("1.1.0", &[&gear(9), &deployment("slow")])
    ));
    stage.deploy(&first);
    Proof::of(&stage, "not-applied", "restore-fields")
        .checking(|| stage.get("gears.residue.example/one")["spec"]["size"] == 3)
        .undo(Undo::Forward)
        .run();
}

#[test]
fn a_stale_definition_is_extended_and_the_pruned_field_restored() {
    let mut stage = Stage::new(Helm::V3);
    stage.also_dumped.extend(["crd/cogs.stale.example".into(), "cogs.stale.example".into()]);
    let chart = |version, spec: &str, fields: &str| {
        let folder = stage.chart(
            version,
            &[&format!("apiVersion: stale.example/v1\nkind: Cog\nmetadata: {{name: one}}\nspec: {{{spec}}}\n")],
        );
        let definition = format!(
            "---\n{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: cogs.stale.example}},
              spec: {{group: stale.example, scope: Namespaced, names: {{kind: Cog, plural: cogs}}, versions: [{{name: v1, served: true, storage: true,
              schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {{type: object, properties: {{{fields}}}}}}}}}}}}}]}}}}"
        );
        stage.write(&format!("{folder}/crds/cogs.yaml"), &definition);
        folder
    };
    stage.deploy(&chart("1.0.0", "size: 3", "size: {type: integer}"));
    let next =
        chart("1.1.0", "size: 3, colour: red", "size: {type: integer}, colour: {type: string, description: Its paint}");
    stage.deploy(&next);
    let is_painted = || stage.get("cogs.stale.example/one")["spec"]["colour"] == "red";
    Proof::of(&stage, "stale-crd", "extend-crd").checking(is_painted).then_upgrade(&next).run();
}

#[test]
fn a_claim_is_grown_to_its_template() {
    let mut stage = Stage::new(Helm::V3);
    let class = "---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: growing}, provisioner: disk.example.com, allowVolumeExpansion: true}";
    stage.apply(class, "");
    stage.also_dumped.push("storageclass/growing".into());
    let database = DATABASE.replace("accessModes", "storageClassName: growing, accessModes");
    install(&stage, &[&database]);
    stage.sh("k delete sts/db --cascade=orphan");
    let next = shop(&stage, "1.1.0", &[&database.replace("1Gi", "2Gi")]);
    stage.deploy(&next);
    let has_grown = || stage.get("pvc/data-db-0")["spec"]["resources"]["requests"]["storage"] == "2Gi";
    Proof::of(&stage, "claim-smaller-than-template", "grow-claim")
        .checking(has_grown)
        .undo(Undo::None)
        .then_upgrade(&next)
        .run();
}

#[test]
fn the_volume_of_a_mounted_claim_that_is_going_is_retained() {
    let mut stage = Stage::new(Helm::V3);
    let mounting = deployment("1") + "      volumes: [{name: data, persistentVolumeClaim: {claimName: shop-data}}]\n";
    stage.deploy(&stage.chart("1.0.0", &[&mounting, CLAIM]));
    stage.settle();
    let volume = format!("pv/{}", stage.get("pvc/shop-data")["spec"]["volumeName"].as_str().unwrap());
    stage.sh(&format!(r#"k patch {volume} -p '{{"spec":{{"persistentVolumeReclaimPolicy":"Delete"}}}}'"#));
    stage.also_dumped.push(volume.clone());
    stage.deploy(&stage.chart("1.1.0", &[&mounting]));
    let is_retained = || stage.get(&volume)["spec"]["persistentVolumeReclaimPolicy"] == "Retain";
    Proof::of(&stage, "stuck-terminating", "retain-volume").checking(is_retained).leaving_a_warning().run();
}

#[test]
fn a_pod_that_outlived_its_rollback_is_replaced() {
    let stage = Stage::new(Helm::V3);
    install(&stage, &[DATABASE]);
    stage.deploy(&shop(&stage, "1.1.0", &[&DATABASE.replace("db:1", "db:crash")]));
    until("the crash", || stage.run("k get pod/db-0 -o yaml | grep -q CrashLoopBackOff").success);
    stage.sh("helm rollback shop 1");
    until("the controller", || stage.get("sts/db")["status"]["observedGeneration"] == 3);
    Proof::of(&stage, "rollout-deadlock", "replace-pod")
        .undo(Undo::None)
        .then("k rollout status sts/db --timeout=60s")
        .run();
}

#[test]
fn an_old_pod_that_holds_the_volume_is_stopped() {
    let stage = Stage::new(Helm::V3);
    let claim = CLAIM.replace("ReadWriteOnce", "ReadWriteOncePod");
    let chart = |version| {
        stage.chart(
            version,
            &[
                &(deployment(version)
                    + "      volumes: [{name: data, persistentVolumeClaim: {claimName: shop-data}}]\n"),
                &claim,
            ],
        )
    };
    stage.deploy(&chart("1.0.0"));
    stage.settle();
    stage.deploy(&chart("1.1.0"));
    until("the new pod", || {
        stage.get("deploy/shop")["status"]["unavailableReplicas"] == 1
            && stage.get("deploy/shop")["status"]["replicas"] == 2
    });
    let has_rolled_out = "k rollout status deploy/shop --timeout=60s";
    let is_stopped = || {
        stage.sh("k get rs -o 'jsonpath={.items[*].spec.replicas}'").contains('0') && stage.run(has_rolled_out).success
    };
    Proof::of(&stage, "rollout-deadlock", "stop-old-pods").checking(is_stopped).undo(Undo::None).run();
}

/// It has a control plane of its own, since a dead API holds up every namespace.
#[test]
fn a_dead_api_that_holds_a_namespace_is_deleted() {
    let mut stage = Stage::on(Plane::start("1.34.3"), Helm::V3, "store");
    install(&stage, &[]);
    let api = "---\n{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.gauges.example}, spec: {group: gauges.example, version: v1, \
               groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true, service: {namespace: store, name: gone}}}";
    stage.apply(api, "");
    stage.sh("k wait --for=condition=Available=False apiservice/v1.gauges.example; k create namespace vault; k delete namespace vault --wait=false");
    stage.sh("k wait --for=condition=NamespaceDeletionDiscoveryFailure namespace/vault --timeout=60s");
    stage.also_dumped.extend(["namespaces".into(), "apiservices".into()]);
    let is_gone = || {
        !stage.run("k get apiservice/v1.gauges.example").success
            && stage.run("k wait --for=delete namespace/vault --timeout=120s").success
    };
    Proof::of(&stage, "api-unavailable", "delete-dead-api")
        .checking(is_gone)
        .deleting(&["APIService/v1.gauges.example", "Namespace/vault"])
        .undo(Undo::None)
        .run();
}
