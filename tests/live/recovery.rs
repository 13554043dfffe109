//! What `get` recovers from a dump is fit for real Helm.

use crate::harness::{Helm, Stage};

const VALUES: &str = "replicaCount: 1\nretries: 1\nimage: {repository: registry.example.com/web, tag: ''}\n\
                      resources: {}\nreadTimeout: 60s\nsendTimeout: 60s\nauth: {password: first-password}\n\
                      maxBytes: 1000\nextraEnv: [{name: ZONE, value: a}]\n";

const TEMPLATES: &str = r#"apiVersion: v1
kind: ConfigMap
metadata: {name: shop}
data:
  proxy.conf: |
    read_timeout {{ .Values.readTimeout }};
    send_timeout {{ .Values.sendTimeout }};
    retries {{ .Values.retries }};
    max_bytes {{ .Values.maxBytes }};
---
apiVersion: v1
kind: Secret
metadata: {name: shop}
data: {password: {{ .Values.auth.password | b64enc }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: {{ .Values.replicaCount }}
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers:
      - name: app
        image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
        resources: {{ toJson .Values.resources }}
        env:
        - {name: MODE, value: web}
        {{- toYaml .Values.extraEnv | nindent 8 }}
"#;

const EDITS: &str = r#"k scale deploy/shop --replicas=2
k set image deploy/shop app=registry.example.com/web:1.10
k set resources deploy/shop --limits=memory=2Gi
k set env deploy/shop DEBUG=1 TRACE=2
k patch secret/shop -p '{"stringData":{"password":"second-password"}}'
k get cm/shop -o yaml | sed 's/read_timeout 60s/read_timeout 300s/; s/max_bytes 1000/max_bytes 5000000/' | k replace -f -"#;

#[test]
fn an_upgrade_with_the_recovered_chart_and_values_keeps_the_edits() {
    for helm in [Helm::V3, Helm::V4] {
        let stage = Stage::new(helm);
        let chart = stage.chart("1.0.0", &[TEMPLATES]);
        stage.write(&format!("{chart}/values.yaml"), VALUES);
        stage.deploy(&format!("{chart} --set retries=3"));
        stage.sh(EDITS);
        stage.dump("dump");

        stage.product("get chart shop dump --out recovered --show-secrets");
        let rendered = stage.sh("helm template shop recovered --set retries=3");
        assert_eq!(rendered.trim(), stage.sh("helm get manifest shop").trim());

        let edited = || {
            [("deploy/shop", "spec"), ("cm/shop", "data"), ("secret/shop", "data")]
                .map(|(object, part)| stage.get(object)[part].clone())
        };
        let before = edited();
        stage.write("kept.yaml", &stage.product("get values shop dump --with-drift --show-secrets -o yaml"));
        stage.deploy("recovered -f kept.yaml");
        assert_eq!(edited(), before);
        assert_eq!(stage.analyze()["releases"][0]["drift"], serde_json::json!([]));
    }
}
