//! One generated history, and what real Helm then did.

use std::fs;
use std::path::Path;
use std::sync::Once;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::generate::{Chart, Dice, Edit};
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

struct Story {
    stage: Stage,
    dice: Dice,
    history: Vec<String>,
}

impl Trial {
    pub fn load(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join("trial.json")).ok()?).ok()
    }

    pub fn run(seed: u64, folder: &Path) -> Self {
        let mut dice = Dice(seed);
        let (client, helm, install_flag) = CLIENTS[[0, 1, 2, 1, 0][seed as usize % 5]];
        let operation =
            *dice.pick(&["upgrade", "upgrade", "upgrade", "upgrade", "upgrade", "rollback", "rollback", "uninstall"]);
        let mut story = Story::new(Stage::on(Plane::shared(), helm, &format!("differential-{seed}")), dice);

        let mut chart = Chart::new(&mut story.dice);
        assert_eq!(story.helm("install", &chart, install_flag), None, "seed {seed}");
        let upgrades = if operation == "rollback" { 1 + story.dice.below(2) } else { story.dice.below(2) };
        for _ in 0..upgrades {
            story.edit(&chart, 1);
            chart = chart.changed(&mut story.dice);
            story.helm("upgrade", &chart, "");
        }
        story.edit(&chart, 4);

        fs::create_dir_all(folder).unwrap();
        let (command, asked) = match operation {
            "upgrade" => {
                let next = chart.changed(&mut story.dice);
                story.preempt(&chart, &next);
                let path = story.write_chart(&next);
                fs::write(folder.join("manifest.yaml"), story.stage.sh(&format!("helm template shop {path}"))).unwrap();
                (format!("helm upgrade shop {path}"), "--manifest manifest.yaml".into())
            }
            "rollback" => {
                let target = 1 + story.dice.below(upgrades);
                (format!("helm rollback shop {target}"), format!("--rollback {target}"))
            }
            _ => ("helm uninstall shop".into(), "--uninstall".into()),
        };
        let before = story.objects();
        fs::write(folder.join("dump.json"), story.dump(&before)).unwrap();
        let error = story.run(command);
        let arguments = format!("{asked} --helm-version {}", helm.version());
        let (after, history) = (story.objects(), story.history);
        let trial =
            Self { client: client.into(), operation: operation.into(), arguments, error, history, before, after };
        fs::write(folder.join("trial.json"), serde_json::to_string_pretty(&trial).unwrap()).unwrap();
        trial
    }
}

impl Story {
    fn new(stage: Stage, dice: Dice) -> Self {
        static DEFINED: Once = Once::new();
        DEFINED.call_once(|| {
            stage.apply(include_str!("widgets.yaml"), "");
            crate::harness::until("the definition", || stage.run("k get widgets.differential.example").success);
        });
        Self { stage, dice, history: Vec::new() }
    }

    /// The command's error, if it fails.
    fn run(&mut self, command: String) -> Option<String> {
        let outcome = self.stage.run(&command);
        self.history.push(format!("{command} # {}", if outcome.success { "ok" } else { outcome.stderr.trim() }));
        (!outcome.success).then_some(outcome.stderr)
    }

    fn write_chart(&self, chart: &Chart) -> String {
        let templates: Vec<_> = chart.objects().iter().map(|object| serde_yaml::to_string(object).unwrap()).collect();
        self.stage.chart("1.0.0", &templates.iter().map(String::as_str).collect::<Vec<_>>())
    }

    fn helm(&mut self, verb: &str, chart: &Chart, flag: &str) -> Option<String> {
        self.run(format!("helm {verb} shop {} {flag}", self.write_chart(chart)))
    }

    fn kubectl(&mut self, Edit(words, input): Edit) {
        let quoted: Vec<_> = words.iter().map(|word| format!("'{word}'")).collect();
        self.run(format!("printf %s '{input}' | k {}", quoted.join(" ")));
    }

    fn edit(&mut self, chart: &Chart, most: usize) {
        for _ in 0..self.dice.below(most + 1) {
            let edit = chart.edit(&mut self.dice);
            self.kubectl(edit);
        }
    }

    fn preempt(&mut self, current: &Chart, next: &Chart) {
        let marks = json!({"metadata": {
            "labels": {"app.kubernetes.io/managed-by": "Helm"},
            "annotations": {"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": self.stage.namespace},
        }});
        if let Some(edit) = next.preempt(current, &marks, &mut self.dice).filter(|_| self.dice.percent(40)) {
            self.kubectl(edit);
        }
    }

    fn objects(&self) -> Vec<Value> {
        let list = |(resource, api_version, kind): (&str, &str, &str)| {
            let (root, plural) = resource.split_once('.').map_or(("api", resource), |(plural, _)| ("apis", plural));
            let path = format!("/{root}/{api_version}/namespaces/{}/{plural}", self.stage.namespace);
            let mut items = self.stage.plane.get(&path).unwrap()["items"].as_array().unwrap().clone();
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
