//! One test's namespace, working folder and shell.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::tools::tool;
use super::{Helm, Plane, until};

const DUMPED_KINDS: &str = "deploy,rs,sts,ds,job,cronjob,pod,svc,endpoints,ingress,pdb,hpa,pvc,cm,secret,sa,events";

/// Every stage's release is called `shop`. In its shell, `$NS` is the namespace, which `helm` uses by default,
/// `k` is `kubectl -n $NS`, and `helm-forensics` is the product.
pub struct Stage {
    pub plane: Arc<Plane>,
    pub helm: Helm,
    pub namespace: String,
    /// `secret` or `configmap`.
    pub driver: &'static str,
    /// Further arguments of `kubectl get` for each dump, such as `crd/widgets.example.com`.
    pub also_dumped: Vec<String>,
    dir: TempDir,
}

#[derive(Debug)]
pub struct Outcome {
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Stage {
    /// A new namespace on the shared control plane.
    pub fn new(helm: Helm) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(1);
        Self::on(Plane::shared(), helm, &format!("store-{}", COUNT.fetch_add(1, Ordering::Relaxed)))
    }

    pub fn on(plane: Arc<Plane>, helm: Helm, namespace: &str) -> Self {
        plane.call("POST", "/api/v1/namespaces", &json!({"metadata": {"name": namespace}})).unwrap();
        let account = format!("/api/v1/namespaces/{namespace}/serviceaccounts/default");
        until("the namespace", || plane.get(&account).is_some());
        let dir = TempDir::new().unwrap();
        let stage = Self { plane, helm, namespace: namespace.into(), driver: "secret", also_dumped: Vec::new(), dir };
        fs::create_dir(stage.path("bin")).unwrap();
        symlink(tool("shellcheck", "0.11.0", "shellcheck"), stage.path("bin/shellcheck")).unwrap();
        symlink(env!("CARGO_BIN_EXE_helm-forensics"), stage.path("bin/helm-forensics")).unwrap();
        stage
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The environment is built afresh, so that no command can reach the developer's own cluster.
    fn shell(&self, script: &str) -> Command {
        let programs = [self.plane.kubectl(), tool("kubernetes-helm", self.helm.version(), "helm")];
        let inherited = std::env::var_os("PATH").unwrap();
        let folders = [self.path("bin")].into_iter().chain(programs.map(|program| program.parent().unwrap().into()));
        let mut shell = Command::new("dash");
        shell.args(["-ec", &format!("k() {{ kubectl -n \"$NS\" \"$@\"; }}\n{script}")]);
        shell.current_dir(&self.dir).stdin(Stdio::null()).env_clear();
        shell.env("PATH", std::env::join_paths(folders.chain(std::env::split_paths(&inherited))).unwrap());
        shell.env("HOME", self.dir.path()).env("KUBECONFIG", self.plane.kubeconfig());
        shell.env("NS", &self.namespace).env("HELM_NAMESPACE", &self.namespace).env("HELM_DRIVER", self.driver);
        shell
    }

    /// Runs `lines` before each call of `kubectl` or `helm`, with the program itself as `$real`. Empty lines end that.
    pub fn intercept(&self, program: &str, lines: &str) {
        let wrapper = self.path(&format!("bin/{program}"));
        let _ = fs::remove_file(&wrapper);
        if lines.is_empty() {
            return;
        }
        let real =
            if program == "helm" { tool("kubernetes-helm", self.helm.version(), "helm") } else { self.plane.kubectl() };
        // A file that this process had open for writing could be inherited by another test's child, and not run.
        self.write("wrapper", &format!("#!/bin/sh\nreal='{}'\n{lines}\nexec \"$real\" \"$@\"\n", real.display()));
        self.sh(&format!("install -m 755 wrapper bin/{program}"));
    }

    pub fn run(&self, script: &str) -> Outcome {
        let output = self.shell(script).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Outcome { success: output.status.success(), stdout, stderr }
    }

    /// The standard output of a script that must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let Outcome { success, stdout, stderr } = self.run(script);
        assert!(success, "failed: {script}\n{stdout}{stderr}");
        stdout
    }

    /// The standard error of a script that must fail.
    #[track_caller]
    pub fn fails(&self, script: &str) -> String {
        let Outcome { success, stdout, stderr } = self.run(script);
        assert!(!success, "should have failed: {script}\n{stdout}{stderr}");
        stderr
    }

    #[track_caller]
    pub fn json(&self, script: &str) -> Value {
        serde_json::from_str(&self.sh(script)).unwrap()
    }

    /// An object such as `deploy/shop`, or null where there is none.
    #[track_caller]
    pub fn get(&self, object: &str) -> Value {
        let text = self.sh(&format!("k get {object} --ignore-not-found --show-managed-fields -o json"));
        serde_json::from_str(&text).unwrap_or_default()
    }

    #[track_caller]
    pub fn apply(&self, manifest: &str, flags: &str) {
        self.write("applied.yaml", manifest);
        self.sh(&format!("k apply -f applied.yaml {flags}"));
    }

    /// Writes version `version` of the chart, and returns its folder.
    pub fn chart(&self, version: &str, templates: &[&str]) -> String {
        let folder = format!("charts/{version}");
        let _ = fs::remove_dir_all(self.path(&folder));
        let chart = format!("apiVersion: v2\nname: shop\nversion: {version}\nappVersion: {version}\n");
        self.write(&format!("{folder}/Chart.yaml"), &chart);
        self.write(&format!("{folder}/values.yaml"), "region: eu\nauth:\n  password: default-password\n");
        for (at, template) in templates.iter().enumerate() {
            let kind = template.lines().find_map(|line| line.strip_prefix("kind: ")).unwrap_or("other");
            self.write(&format!("{folder}/templates/{at}-{}.yaml", kind.to_lowercase()), template);
        }
        folder
    }

    /// Installs or upgrades the release. `arguments` is a chart's folder, and any flags.
    #[track_caller]
    pub fn deploy(&self, arguments: &str) {
        self.sh(&format!("helm upgrade --install shop {arguments}"));
    }

    /// Kills one Helm command once the script `reached` succeeds, as a cancelled pipeline does.
    pub fn interrupt(&self, command: &str, reached: &str) {
        let mut helm = self.shell(&format!("exec {command}")).stdout(Stdio::null()).spawn().unwrap();
        until(reached, || {
            assert!(helm.try_wait().unwrap().is_none(), "ended too soon: {command}");
            self.run(reached).success
        });
        helm.kill().unwrap();
        helm.wait().unwrap();
    }

    /// Waits until every Deployment, StatefulSet and claim is as ready as it was asked to be.
    pub fn settle(&self) {
        let all = |group: &str, resource: &str, ready: fn(&Value) -> bool| {
            let list = self.plane.get(&format!("{group}/namespaces/{}/{resource}", self.namespace));
            list.is_some_and(|list| list["items"].as_array().unwrap().iter().all(ready))
        };
        let rolled_out = |workload: &Value| {
            let count = |name: &str| workload["status"][name].as_i64().unwrap_or(0);
            workload["metadata"]["generation"] == count("observedGeneration")
                && ["replicas", "updatedReplicas", "readyReplicas"]
                    .iter()
                    .all(|name| workload["spec"]["replicas"] == count(name))
        };
        until("the workloads", || {
            all("/apis/apps/v1", "deployments", rolled_out)
                && all("/apis/apps/v1", "statefulsets", rolled_out)
                && all("/api/v1", "persistentvolumeclaims", |claim| claim["status"]["phase"] == "Bound")
        });
    }

    /// Writes `objects.yaml` and `version.json` into a new `folder`: this namespace, with managedFields.
    #[track_caller]
    pub fn dump(&self, folder: &str) {
        let get = "k get --show-managed-fields -o yaml";
        let more = self.also_dumped.iter().enumerate().map(|(at, what)| format!("{get} {what} >more-{at}.yaml\n"));
        self.sh(&format!(
            "rm -rf {folder}; mkdir {folder}; cd {folder}\n{get} {DUMPED_KINDS} >objects.yaml\n\
             kubectl version -o json >version.json\n{}",
            more.collect::<String>()
        ));
    }

    /// Runs the product, telling it this stage's Helm version, and returns its standard output.
    #[track_caller]
    pub fn product(&self, arguments: &str) -> String {
        self.sh(&format!("helm-forensics {arguments} --helm-version {}", self.helm.version()))
    }

    /// The JSON report on a fresh dump, which is left in `dump`.
    #[track_caller]
    pub fn analyze(&self) -> Value {
        self.dump("dump");
        serde_json::from_str(&self.product("analyze dump -o json")).unwrap()
    }
}

impl Drop for Stage {
    /// Pods that stay would slow the node for every later test.
    fn drop(&mut self) {
        self.plane.call("DELETE", &format!("/api/v1/namespaces/{}", self.namespace), &Value::Null);
    }
}
