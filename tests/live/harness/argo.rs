//! Argo CD's application controller and repo server, with Redis and a git repository on disk.
//!
//! The controller serves its metrics on every interface, and no flag changes that. So it runs only in a network
//! namespace that has nothing but loopback.

use std::io::Write;
use std::net::TcpStream;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use super::plane::free_port;
use super::{Stage, tool, until};

/// Set for the copy of the test binary that runs inside the namespace.
const INSIDE: &str = "LIVE_ISOLATED";
const APPLICATIONS: &str = "/apis/argoproj.io/v1alpha1/namespaces/argocd/applications";

fn has_only_loopback() -> bool {
    let devices = fs::read_to_string("/proc/self/net/dev").unwrap_or_default();
    devices.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).eq(["lo"])
}

/// Runs the calling test again in a new network namespace, where it runs `test`.
pub fn in_isolation(test: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        return test();
    }
    let name = std::thread::current().name().unwrap().to_string();
    let isolating = |flags: &[&str]| {
        let mut command = Command::new("unshare");
        command.args(flags).args(["sh", "-c", "ip link set lo up && exec \"$@\"", "sh"]);
        command
    };
    let ways: [&[&str]; 2] = [&["--net"], &["--net", "--map-root-user"]];
    let works = |flags: &&[&str]| isolating(flags).arg("true").output().is_ok_and(|output| output.status.success());
    let Some(flags) = ways.into_iter().find(works) else {
        // Not through `eprintln`, which the test harness hides when a test passes.
        let notice = format!("SKIPPED {name}: unshare and ip cannot make a network namespace here\n");
        return std::io::stderr().write_all(notice.as_bytes()).unwrap();
    };
    let output =
        isolating(flags).arg(env::current_exe().unwrap()).args(["--exact", &name]).env(INSIDE, "yes").output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && said.contains("1 passed"), "{said}{}", String::from_utf8_lossy(&output.stderr));
}

/// Argo CD in the namespace `argocd`. The stage's folder `git` is its repository.
pub struct Argo<'a>(&'a Stage);

impl<'a> Argo<'a> {
    pub fn start(stage: &'a Stage) -> Self {
        assert!(has_only_loopback(), "Argo CD may run only through `in_isolation`");
        let argo = Self(stage);
        argo.install();
        let [redis, repo_server] = [free_port(), free_port()];
        let wait_for = |port| until("a server of Argo CD", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        stage.plane.host(&tool("redis-server", "8.8.0", "redis-server"), &format!("--bind 127.0.0.1 --port {redis}"));
        wait_for(redis);
        let flags = format!("--address=127.0.0.1 --port={repo_server} --metrics-address=127.0.0.1 --disable-tls");
        argo.serve("argocd-repo-server", redis, &flags);
        wait_for(repo_server);
        let flags = format!("--namespace=argocd --repo-server=127.0.0.1:{repo_server} --repo-server-plaintext");
        argo.serve("argocd-application-controller", redis, &flags);
        argo
    }

    /// Like the real definitions, these have no status subresource.
    fn install(&self) {
        let stage = self.0;
        for (kind, plural) in [("Application", "applications"), ("AppProject", "appprojects")] {
            let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
            let spec = json!({
                "group": "argoproj.io", "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}],
            });
            let definition = json!({"metadata": {"name": format!("{plural}.argoproj.io")}, "spec": spec});
            stage.plane.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &definition).unwrap();
        }
        stage.sh("git init -q -b main git; mkdir argo; kubectl create namespace argocd; a() { kubectl -n argocd \"$@\"; }
            a create configmap argocd-cm; a create secret generic argocd-secret --from-literal=server.secretkey=live-suite
            a label configmap/argocd-cm secret/argocd-secret app.kubernetes.io/part-of=argocd");
        let project = json!({
            "apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": {"name": "default"},
            "spec": {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]},
        });
        let projects = APPLICATIONS.replace("applications", "appprojects");
        until("the project", || stage.plane.call("POST", &projects, &project).is_some());
    }

    /// One program plays each part, by the name that it is given.
    fn serve(&self, part: &str, redis: u16, flags: &str) {
        let stage = self.0;
        let (folder, kubeconfig) = (stage.path("argo"), stage.plane.kubeconfig());
        let (argocd, helm) =
            (tool("argocd-cli", "3.4.3", "argocd"), tool("kubernetes-helm", stage.helm.version(), "helm"));
        let [folder, kubeconfig, argocd, helm] =
            [&*folder, &kubeconfig, &argocd, helm.parent().unwrap()].map(|path| path.display());
        stage.write("launcher", &format!(
            "#!/bin/sh\nexec env -i PATH='{helm}':\"$PATH\" HOME='{folder}' TMPDIR='{folder}' KUBECONFIG='{kubeconfig}' \
             ARGOCD_BINARY_NAME={part} ARGOCD_FAKE_IN_CLUSTER=true ARGOCD_GPG_ENABLED=false \
             ARGOCD_ASK_PASS_SOCK='{folder}/ask-pass.sock' ARGOCD_PLUGINSOCKFILEPATH='{folder}' '{argocd}' \"$@\"\n"
        ));
        stage.sh(&format!("install -m 755 launcher bin/{part}"));
        let flags = format!("--redis=127.0.0.1:{redis} --metrics-port={} {flags}", free_port());
        stage.plane.host(&stage.path(&format!("bin/{part}")), &flags);
    }

    /// Commits a copy of one of the stage's folders as `path`, and returns the commit.
    pub fn commit(&self, folder: &str, path: &str) -> String {
        let git = "git -C git -c user.name=tester -c user.email=tester@example.com";
        let script = format!(
            "rm -rf git/{path}; cp -r {folder} git/{path}; {git} add -A; {git} commit -qm {path}; {git} rev-parse HEAD"
        );
        self.0.sh(&script).trim().into()
    }

    /// An Application of the repository's folder `name`. One quick retry replaces the usual five, which take minutes.
    pub fn definition(&self, name: &str, namespace: &str, automated: &Value) -> Value {
        json!({
            "apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": name, "namespace": "argocd"},
            "spec": {
                "project": "default",
                "source": {"repoURL": format!("file://{}", self.0.path("git").display()), "targetRevision": "main", "path": name},
                "destination": {"server": "https://kubernetes.default.svc", "namespace": namespace},
                "syncPolicy": {"automated": automated, "retry": {"limit": 1, "backoff": {"duration": "1s"}}},
            },
        })
    }

    pub fn create(&self, definition: &Value) {
        self.0.plane.call("POST", APPLICATIONS, definition).unwrap();
    }

    pub fn application(&self, name: &str) -> Value {
        self.0.plane.get(&format!("{APPLICATIONS}/{name}")).unwrap_or_default()
    }

    /// Has it compare again, as a webhook would.
    pub fn refresh(&self, name: &str) {
        let mark = "argocd.argoproj.io/refresh";
        self.0
            .plane
            .call("PATCH", &format!("{APPLICATIONS}/{name}"), &json!({"metadata": {"annotations": {mark: "normal"}}}))
            .unwrap();
        until("a refresh", || self.application(name)["metadata"]["annotations"][mark].is_null());
    }

    /// Waits for this sync status, once the last operation has ended in this phase.
    pub fn reach(&self, name: &str, sync: &str, phase: &str) {
        until(&format!("{name} to be {sync} and {phase}"), || {
            let application = self.application(name);
            let status = &application["status"];
            application["operation"].is_null()
                && status["sync"]["status"] == sync
                && status["operationState"]["phase"] == phase
        });
    }
}
