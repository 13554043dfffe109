//! Repairs that bring live objects back to the manifest.

use super::incidents::{PASSWORD, image, install, installed, shop};
use super::proof::{Proof, assert_plan_stops, write_plan};
use super::with_both_helms;
use crate::harness::{Helm, Stage};

with_both_helms!(edited_fields_are_restored, deleted_objects_are_recreated);
with_both_helms!(edits_of_every_shape_are_restored_and_undone);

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

const WORKER: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, labels: {a.b/c: stated}}
spec:
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      tolerations: [{key: a, operator: Exists}, {key: b, operator: Exists}]
      volumes: [{name: one, emptyDir: {}}, {name: two, emptyDir: {}}]
      containers:
        - name: app
          image: registry.example.com/worker:1
          args: [serve, --level=info]
          env: [{name: A, value: a}, {name: PASSWORD, value: '{{ .Values.auth.password }}'}, {name: C, value: $(A)}]
          ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP, name: dns}]
          volumeMounts: [{name: one, mountPath: /one}, {name: two, mountPath: '/a,b]'}]
          securityContext: {runAsUser: 1000}
          resources: {limits: {cpu: 0.5}}
        - {name: side, image: 'registry.example.com/side:1'}
---
apiVersion: v1
kind: Service
metadata:
  name: worker
  annotations: {note: \"two\\nlines <&>\"}
spec: {ports: [{port: 80}]}
";

/// Lists with and without keys, keys that no path can hold, a missing struct, a secret in a list, and free text.
fn edits_of_every_shape_are_restored_and_undone(helm: Helm) {
    let stage = Stage::new(helm);
    install(&stage, &[WORKER]);
    let content = || {
        let worker = stage.get("deploy/worker");
        [&worker["spec"], &worker["metadata"]["labels"], &stage.get("svc/worker")["metadata"]["annotations"]]
            .map(Clone::clone)
    };
    let stated = content();
    let edits = [
        ("remove", "/tolerations/0", "null"),
        ("replace", "/volumes/0", r#"{"name":"one","hostPath":{"path":"/tmp"}}"#),
        ("remove", "/containers/0/env/0", "null"),
        ("replace", "/containers/0/env/0/value", r#""by-hand""#),
        ("add", "/containers/0/args/1", r#""--debug""#),
        ("replace", "/containers/0/ports/1/name", r#""other""#),
        ("add", "/containers/0/volumeMounts/1/readOnly", "true"),
        ("remove", "/containers/0/securityContext", "null"),
        ("replace", "/containers/0/resources/limits/cpu", r#""2""#),
        ("add", "/containers/1/env", r#"[{"name":"X","value":"1"},{"name":"Y","value":"2"}]"#),
        ("add", "/nodeSelector", r#"{"disk":"ssd"}"#),
    ];
    let patch = edits
        .map(|(op, path, value)| format!(r#"{{"op":"{op}","path":"/spec/template/spec{path}","value":{value}}}"#))
        .join(",");
    stage.sh(&format!("k patch deploy/worker --type=json -p '[{patch}]'; k label deploy/worker a.b/c-"));
    let annotate = |text: &str| stage.sh(&format!("k annotate --overwrite svc/worker note=\"$(printf '{text}')\""));
    annotate(r"by\nhand");

    // No counter tells of a change to a Service, and its text stays out of the script.
    stage.dump("dump");
    write_plan(&stage, "dump --rule drift --max-risk disruptive");
    // The guard is the time of the last write, which the server keeps in whole seconds.
    stage.sh("sleep 1");
    annotate(r"by\nanother");
    assert!(assert_plan_stops(&stage, "").contains("of service/worker is not as in the dump"));

    Proof::of(&stage, "drift", "restore-fields").checking(|| content() == stated).run();
    if helm == Helm::V4 {
        // Only a field that Helm owns goes when the chart drops it.
        stage.deploy(&shop(&stage, "1.1.0", &[&WORKER.replace(", labels: {a.b/c: stated}", "")]));
        assert!(stage.get("deploy/worker")["metadata"]["labels"]["a.b/c"].is_null());
    }
}
