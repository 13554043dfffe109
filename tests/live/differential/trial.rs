//! A release's generated history, in which each operation of real Helm is one trial.

use std::fs;
use std::path::Path;
use std::sync::Once;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::generate::{Action, Chart, Dice, Edit};
use crate::harness::{Helm, Plane, Stage};

/// Each resource, its API version and its kind.
const RESOURCES: [(&str, &str, &str); 9] = [
    ("deployments.apps", "apps/v1", "Deployment"),
    ("statefulsets.apps", "apps/v1", "StatefulSet"),
    ("jobs.batch", "batch/v1", "Job"),
    ("services", "v1", "Service"),
    ("configmaps", "v1", "ConfigMap"),
    ("secrets", "v1", "Secret"),
    ("persistentvolumeclaims", "v1", "PersistentVolumeClaim"),
    ("rolebindings.rbac.authorization.k8s.io", "rbac.authorization.k8s.io/v1", "RoleBinding"),
    ("widgets.differential.example", "differential.example/v1", "Widget"),
];

/// Each client's name, its program, and its flag for the install.
const CLIENTS: [(&str, Helm, &str); 3] = [
    ("Helm 3", Helm::V3, ""),
    ("Helm 4 server-side", Helm::V4, ""),
    ("Helm 4 client-side", Helm::V4, "--server-side=false"),
];

#[derive(Serialize, Deserialize)]
pub struct Trial {
    pub client: String,
    pub operation: String,
    /// What to pass to `predict`, in the trial's folder.
    pub arguments: String,
    pub error: Option<String>,
    /// The commands that led here, for whoever looks into a disagreement.
    pub history: Vec<String>,
    pub before: Vec<Value>,
    pub after: Vec<Value>,
}

/// One release in one namespace.
pub struct Story {
    client: &'static str,
    stage: Stage,
    dice: Dice,
    /// The chart of each revision that was attempted, and the one last deployed.
    attempts: Vec<Chart>,
    chart: Chart,
    history: Vec<String>,
}

impl Trial {
    pub fn load(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join("trial.json")).ok()?).ok()
    }

    /// Whether Helm's error names this object.
    pub fn blames(&self, object: &Value) -> bool {
        let [kind, name] = [&object["kind"], &object["metadata"]["name"]].map(|text| text.as_str().unwrap());
        let version = object["apiVersion"].as_str().unwrap();
        let version = if version.contains('/') { version.into() } else { format!("/{version}") };
        let mentions = [
            format!("\"{name}\" with kind {kind}"),
            format!("/{name} {version}, Kind={kind}"),
            format!("{kind} \"{name}\""),
            format!("{kind} with the name \"{name}\""),
        ];
        self.error.as_ref().is_some_and(|error| mentions.iter().any(|mention| error.contains(mention)))
    }
}

fn client_of(seed: u64) -> (&'static str, Helm, &'static str) {
    CLIENTS[[0, 1, 2, 1, 0][seed as usize % 5]]
}

impl Story {
    fn begin(seed: u64, namespace: &str) -> Self {
        static DEFINED: Once = Once::new();
        let (client, helm, _) = client_of(seed);
        let (stage, mut dice) = (Stage::on(Plane::shared(), helm, namespace), Dice(seed));
        DEFINED.call_once(|| {
            stage.apply(include_str!("widgets.yaml"), "");
            crate::harness::until("the definition", || stage.run("k get widgets.differential.example").success);
        });
        let chart = Chart::new(&mut dice);
        Self { client, stage, dice, attempts: vec![chart.clone()], chart, history: Vec::new() }
    }

    pub fn install(seed: u64) -> Self {
        let mut story = Self::begin(seed, &format!("differential-{seed}"));
        let path = story.stage.chart("1.0.0", &[&manifest(&story.chart)]);
        assert_eq!(story.helm(&format!("install shop {path} {}", client_of(seed).2)), None, "seed {seed}");
        story
    }

    /// An upgrade between two written manifests. `meddle` runs in between, and returns the paths of more objects to dump.
    pub fn staged(
        helm: Helm,
        name: &str,
        [first, next]: [&str; 2],
        meddle: impl Fn(&Stage) -> Vec<String>,
        folder: &Path,
    ) -> Trial {
        let mut story = Self::begin(u64::from(helm == Helm::V4), name);
        story.stage.deploy(&story.stage.chart("1.0.0", &[first]));
        let more = meddle(&story.stage);
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("manifest.yaml"), next).unwrap();
        story.trial("upgrade", &story.stage.chart("1.1.0", &[next]), "--manifest manifest.yaml", &more, folder)
    }

    /// Makes hand edits, dumps the namespace into `folder`, and runs one operation.
    pub fn next_trial(&mut self, is_last: bool, folder: &Path) -> Trial {
        fs::create_dir_all(folder).unwrap();
        for _ in 0..self.dice.below(4) {
            let edit = self.chart.edit(&mut self.dice);
            self.send(edit);
        }
        let (operation, command, asked, next) = if is_last && self.dice.percent(40) {
            ("uninstall", String::new(), "--uninstall".into(), self.chart.clone())
        } else if self.attempts.len() > 1 && self.dice.percent(30) {
            let target = 1 + self.dice.below(self.attempts.len() - 1);
            ("rollback", target.to_string(), format!("--rollback {target}"), self.attempts[target - 1].clone())
        } else {
            let next = self.chart.changed(&mut self.dice);
            self.preempt(&next);
            fs::write(folder.join("manifest.yaml"), manifest(&next)).unwrap();
            ("upgrade", self.stage.chart("1.0.0", &[&manifest(&next)]), "--manifest manifest.yaml".into(), next)
        };
        let trial = self.trial(operation, &command, &asked, &[], folder);
        self.move_on(&trial, next);
        trial
    }

    fn trial(&mut self, operation: &str, command: &str, asked: &str, more: &[String], folder: &Path) -> Trial {
        let before = self.objects();
        let more: Vec<_> = more.iter().map(|path| self.stage.plane.get(path).unwrap()).collect();
        fs::write(folder.join("dump.json"), self.dump(&[before.clone(), more].concat())).unwrap();
        let error = self.helm(&format!("{operation} shop {command}"));
        let trial = Trial {
            client: self.client.into(),
            operation: operation.into(),
            arguments: format!("{asked} --helm-version {}", self.stage.helm.version()),
            history: self.history.clone(),
            after: self.objects(),
            before,
            error,
        };
        fs::write(folder.join("trial.json"), serde_json::to_string_pretty(&trial).unwrap()).unwrap();
        trial
    }

    /// After a failure, most people delete what Helm complained of. It keeps one fault from failing every later trial.
    fn move_on(&mut self, trial: &Trial, attempted: Chart) {
        let revisions = trial.after.iter().filter(|object| object["metadata"]["labels"]["owner"] == "helm").count();
        self.attempts.resize(revisions, attempted.clone());
        match &trial.error {
            None => self.chart = attempted,
            Some(_) if self.dice.percent(80) => {
                let blamed = trial.after.iter().filter(|object| trial.blames(object));
                blamed.for_each(|object| self.send(Edit::of(object, Action::Delete)));
            }
            Some(_) => {}
        }
    }

    /// Helm's error, if it fails. A short run is much cheaper without garbage collection.
    fn helm(&mut self, arguments: &str) -> Option<String> {
        let outcome = self.stage.run(&format!("GOGC=off helm {arguments}"));
        self.history.push(format!("helm {arguments}: {}", if outcome.success { "ok" } else { outcome.stderr.trim() }));
        (!outcome.success).then_some(outcome.stderr)
    }

    fn path_of(&self, wanted: &str) -> String {
        let (resource, api_version, _) = RESOURCES.into_iter().find(|(.., kind)| *kind == wanted).unwrap();
        let (root, plural) = resource.split_once('.').map_or(("api", resource), |(plural, _)| ("apis", plural));
        format!("/{root}/{api_version}/namespaces/{}/{plural}", self.stage.namespace)
    }

    fn send(&mut self, Edit { kind, name, action }: Edit) {
        let (plane, list) = (&self.stage.plane, self.path_of(&kind));
        let one = format!("{list}/{name}");
        let reply = match &action {
            Action::Create(object) => plane.call("POST", &format!("{list}?fieldManager=kubectl-create"), object),
            Action::Patch(media, patch) => {
                plane.send("PATCH", &format!("{one}?fieldManager=kubectl-patch"), media, patch)
            }
            Action::Apply(part) => {
                plane.send("PATCH", &format!("{one}?fieldManager=other&force=true"), "apply-patch+yaml", part)
            }
            Action::Delete => {
                let reply = plane.call("DELETE", &one, &json!({"propagationPolicy": "Background"}));
                crate::harness::until("the deletion", || plane.get(&one).is_none());
                reply
            }
        };
        let request = match &action {
            Action::Create(body) | Action::Patch(_, body) | Action::Apply(body) => body.to_string(),
            Action::Delete => "delete".into(),
        };
        self.history.push(format!("{kind}/{name} {request}: {}", reply.map_or("refused", |_| "ok")));
    }

    fn preempt(&mut self, next: &Chart) {
        let marks = json!({"metadata": {
            "labels": {"app.kubernetes.io/managed-by": "Helm"},
            "annotations": {"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": self.stage.namespace},
        }});
        if let Some(edit) = next.preempt(&self.chart, &marks, &mut self.dice).filter(|_| self.dice.percent(40)) {
            self.send(edit);
        }
    }

    /// What the namespace holds, once every claim is bound and nothing is half deleted.
    fn objects(&self) -> Vec<Value> {
        let list = |(_, api_version, kind): (&str, &str, &str)| {
            let mut items = Vec::new();
            crate::harness::until("the controllers", || {
                items = self.stage.plane.get(&self.path_of(kind)).unwrap()["items"].as_array().unwrap().clone();
                items
                    .iter()
                    .all(|item| item["metadata"]["deletionTimestamp"].is_null() && item["status"]["phase"] != "Pending")
            });
            for item in &mut items {
                (item["apiVersion"], item["kind"]) = (api_version.into(), kind.into());
            }
            items
        };
        RESOURCES.into_iter().flat_map(list).collect()
    }

    /// JSON lines, closed by the Collection document that proves absence.
    fn dump(&self, objects: &[Value]) -> String {
        let collected =
            RESOURCES.map(|(resource, ..)| json!({"resource": resource, "namespace": self.stage.namespace}));
        let more = [
            self.stage
                .plane
                .get("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.differential.example"),
            self.stage.plane.get("/version"),
            Some(json!({"apiVersion": "helm-forensics/v1", "kind": "Collection", "collected": collected})),
        ];
        objects.iter().chain(&more.map(Option::unwrap)).map(|object| format!("{object}\n")).collect()
    }
}

/// The templates hold no directives, so this is also what `helm template` prints.
fn manifest(chart: &Chart) -> String {
    chart.objects().iter().map(|object| format!("---\n{}", serde_yaml::to_string(object).unwrap())).collect()
}
