//! Repairs that bring live objects back to the manifest.

use super::incidents::{PASSWORD, image, install, installed, shop};
use super::proof::Proof;
use super::with_both_helms;
use crate::harness::{Helm, Stage};

with_both_helms!(edited_fields_are_restored, deleted_objects_are_recreated);

fn password(stage: &Stage) -> String {
    stage.sh("k get secret/shop-db --ignore-not-found -o 'jsonpath={.data.password}' | base64 -d")
}

/// The next upgrade changes every field that was edited, so it would meet any conflict left behind.
fn changing_everything(stage: &Stage) -> String {
    format!("{} --set region=us --set auth.password=next-{PASSWORD}", shop(stage, "1.1.0", &[]))
}

fn edited_fields_are_restored(helm: Helm) {
    let stage = installed(helm);
    stage.sh(r#"k set image deploy/shop app=registry.example.com/shop:hotfix
        k set env deploy/shop DEBUG=1
        k patch cm/shop-config -p '{"data":{"REGION":"it'\''s $(here)","LOG_LEVEL":null}}'
        k patch secret/shop-db -p '{"stringData":{"password":"set-by-hand"}}'"#);
    let is_restored = || {
        let config = stage.get("cm/shop-config")["data"].to_string();
        image(&stage).ends_with(":1.0.0")
            && stage.sh("k get deploy/shop -o 'jsonpath={..env}'").is_empty()
            && config == r#"{"LOG_LEVEL":"info","REGION":"eu"}"#
            && password(&stage) == PASSWORD
    };
    Proof::of(&stage, "drift", "restore-fields").checking(is_restored).then_upgrade(&changing_everything(&stage)).run();
}

#[test]
fn helm_4_fields_are_restored_without_undoing_an_autoscaler() {
    let stage = installed(Helm::V4);
    stage.sh("k autoscale deploy/shop --min=2 --max=2
        k wait deploy/shop '--for=jsonpath={.spec.replicas}=2' --timeout=120s
        k set image deploy/shop app=registry.example.com/shop:hotfix");
    let (next, template) = (shop(&stage, "1.1.0", &[]), "charts/1.1.0/templates/0-deployment.yaml");
    stage.write(template, &stage.read(template).replace("  replicas: 1\n", ""));
    Proof::of(&stage, "drift", "restore-fields")
        .checking(|| image(&stage).ends_with(":1.0.0") && stage.get("deploy/shop")["spec"]["replicas"] == 2)
        .then_upgrade(&next)
        .run();
}

#[test]
fn a_secret_given_as_string_data_is_restored() {
    let stage = Stage::new(Helm::V3);
    let login = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData:\n  url: |\n    \
                 db://{{ .Values.auth.password }}\n    \"Grüße\" \\ <&>\n";
    install(&stage, &[login]);
    let stated = stage.get("secret/login")["data"].clone();
    stage.sh(r#"k patch secret/login -p '{"stringData":{"url":"elsewhere"}}'"#);
    Proof::of(&stage, "drift", "restore-fields").checking(|| stage.get("secret/login")["data"] == stated).run();
}

fn deleted_objects_are_recreated(helm: Helm) {
    let stage = installed(helm);
    // With another of each kind left, the dump shows that these kinds were collected.
    stage.sh(
        "k create service clusterip other --tcp=80; k create secret generic other; k delete svc/shop secret/shop-db",
    );
    let is_back = || {
        stage.get("svc/shop")["metadata"]["annotations"]["meta.helm.sh/release-name"] == "shop"
            && password(&stage) == PASSWORD
    };
    Proof::of(&stage, "missing-object", "recreate").checking(is_back).then_upgrade(&changing_everything(&stage)).run();
}
