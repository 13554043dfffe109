//! etcd, kube-apiserver and kube-controller-manager.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};

use serde_json::{Value, json};

use super::tools::tool;
use super::{node, until};

/// A shell that acts when its input closes, which it does however the test binary ends.
struct Tether(Child);

impl Tether {
    fn new(script: &str, configure: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let mut shell = Command::new("sh");
        // In a group of its own, it outlives a Ctrl-C for long enough to clean up.
        shell
            .args(["-c", script, "sh"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0);
        Self(configure(&mut shell).spawn().unwrap())
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        // Waiting closes the input first.
        let _ = self.0.wait();
    }
}

pub struct Plane {
    version: Mutex<&'static str>,
    etcd_url: String,
    port: u16,
    dir: PathBuf,
    kubernetes: Mutex<Vec<Tether>>,
    /// etcd, and the shell that removes `dir`.
    base: Vec<Tether>,
}

pub(super) fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Plane {
    /// The control plane that tests share.
    pub fn shared() -> Arc<Self> {
        static SHARED: LazyLock<Arc<Plane>> = LazyLock::new(|| Plane::start("1.34.3"));
        SHARED.clone()
    }

    /// A control plane of its own, for a test that upgrades Kubernetes or needs the whole cluster.
    pub fn start(version: &'static str) -> Arc<Self> {
        let dir = tempfile::Builder::new().prefix("live-").tempdir().unwrap().keep();
        let [etcd_url, peer] = [(); 2].map(|()| format!("http://127.0.0.1:{}", free_port()));
        let mut plane = Self {
            version: version.into(),
            etcd_url,
            port: free_port(),
            dir,
            kubernetes: Mutex::default(),
            base: Vec::new(),
        };
        let flags = format!(
            "--data-dir=etcd --unsafe-no-fsync --listen-client-urls={0} --advertise-client-urls={0} \
             --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}",
            plane.etcd_url
        );
        plane.base = vec![
            plane.serve(&tool("etcd", "3.4.16", "etcd"), &flags),
            Tether::new("read -r _; sleep 1; rm -rf \"$1\"", |shell| shell.arg(&plane.dir)),
        ];
        plane.write_credentials();
        plane.run_kubernetes(version);
        let plane = Arc::new(plane);
        node::start(&plane);
        plane
    }

    fn write_credentials(&self) {
        let key = Command::new("openssl").args(["genrsa", "2048"]).output().unwrap();
        fs::write(self.dir.join("accounts.key"), key.stdout).unwrap();
        let token = self.dir.file_name().unwrap().to_str().unwrap();
        fs::write(self.dir.join("tokens.csv"), format!("{token},tester,1,system:masters\n")).unwrap();
        let cluster = json!({"server": format!("https://127.0.0.1:{}", self.port), "insecure-skip-tls-verify": true});
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "live",
            "clusters": [{"name": "live", "cluster": cluster}],
            "users": [{"name": "tester", "user": {"token": token}}],
            "contexts": [{"name": "live", "context": {"cluster": "live", "user": "tester"}}],
        });
        fs::write(self.kubeconfig(), config.to_string()).unwrap();
        fs::set_permissions(self.kubeconfig(), fs::Permissions::from_mode(0o600)).unwrap();
    }

    fn serve(&self, program: &Path, flags: &str) -> Tether {
        let log = File::create(self.dir.join(program.file_name().unwrap()).with_extension("log")).unwrap();
        Tether::new("\"$@\" </dev/null & read -r _; kill -9 $!; wait", |shell| {
            shell.arg(program).args(flags.split_whitespace()).current_dir(&self.dir).stderr(log)
        })
    }

    /// Runs a further server for as long as Kubernetes runs.
    pub(super) fn host(&self, program: &Path, flags: &str) {
        self.kubernetes.lock().unwrap().push(self.serve(program, flags));
    }

    /// Starts Kubernetes at `version`, in place of any that runs, over the same etcd.
    pub fn run_kubernetes(&self, version: &'static str) {
        let mut running = self.kubernetes.lock().unwrap();
        running.clear();
        *self.version.lock().unwrap() = version;
        // With aggregator routing a webhook is reached by its endpoints. It has none, so nothing is dialled.
        let flags = format!(
            "--etcd-servers={} --secure-port={} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
             --cert-dir=certs --token-auth-file=tokens.csv --authorization-mode=RBAC --endpoint-reconciler-type=none \
             --enable-aggregator-routing=true --service-cluster-ip-range=10.96.0.0/16 \
             --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key \
             --service-account-issuer=https://live.invalid",
            self.etcd_url, self.port
        );
        running.push(self.serve(&tool("kubernetes-server", version, "kube-apiserver"), &flags));
        let _ = fs::remove_file(self.dir.join("api.sock"));
        running.push(self.serve(&self.kubectl(), "proxy --kubeconfig=kubeconfig --unix-socket=api.sock"));
        until("the API server", || self.get("/api/v1/namespaces/default").is_some());
        let flags = "--kubeconfig=kubeconfig --leader-elect=false --secure-port=0 --controllers=*,-nodelifecycle \
                     --service-account-private-key-file=accounts.key --kube-api-qps=200 --kube-api-burst=400";
        running.push(self.serve(&tool("kubernetes-server", version, "kube-controller-manager"), flags));
        until("the controllers", || self.get("/api/v1/namespaces/default/serviceaccounts/default").is_some());
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.dir.join("kubeconfig")
    }

    /// The kubectl of the server's version.
    pub fn kubectl(&self) -> PathBuf {
        tool("kubernetes-client", &self.version.lock().unwrap(), "kubectl")
    }

    /// Plain HTTP to the API server, as an administrator.
    pub fn connect(&self) -> Option<UnixStream> {
        UnixStream::connect(self.dir.join("api.sock")).ok()
    }

    pub fn get(&self, path: &str) -> Option<Value> {
        self.call("GET", path, &Value::Null)
    }

    /// One API call as the field manager `kubelet`, far cheaper than starting kubectl. None if it is refused.
    pub fn call(&self, method: &str, path: &str, body: &Value) -> Option<Value> {
        self.send(method, path, if method == "PATCH" { "merge-patch+json" } else { "json" }, body)
    }

    /// The same, for a body of the type `application/MEDIA`.
    pub fn send(&self, method: &str, path: &str, media: &str, body: &Value) -> Option<Value> {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let request = format!(
            "{method} {path} HTTP/1.0\r\nHost: localhost\r\nUser-Agent: kubelet\r\n\
             Content-Type: application/{media}\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        let mut socket = self.connect()?;
        socket.write_all(request.as_bytes()).ok()?;
        let mut reply = String::new();
        socket.read_to_string(&mut reply).ok()?;
        let (head, body) = reply.split_once("\r\n\r\n")?;
        serde_json::from_str(body).ok().filter(|_| head.starts_with("HTTP/1.0 2"))
    }
}
