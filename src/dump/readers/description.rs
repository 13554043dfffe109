//! What `kubectl describe` prints of one object. Only its identity, status and events are kept: settings are
//! reworded there, and may hold secrets.

use std::sync::Arc;

use crate::dump::source::Source;
use crate::dump::statuses::{Status, cells, condition};
use crate::kube::Kind;
use crate::value::Value;

/// The output does not name a built-in kind, but each has fields of its own. The first that fits decides.
const KINDS: &[(&str, &[&str])] = &[
    ("Deployment", &["StrategyType", "Replicas"]),
    ("DaemonSet", &["Desired Number of Nodes Scheduled"]),
    ("Job", &["Pods Statuses"]),
    ("StatefulSet", &["Update Strategy", "Replicas"]),
    ("ReplicaSet", &["Pods Status", "Replicas"]),
    ("Pod", &["Node", "Containers"]),
    ("Node", &["Roles", "Conditions"]),
    ("PersistentVolumeClaim", &["StorageClass", "Volume"]),
    ("Service", &["Session Affinity"]),
];

/// `Name: value`, with the lines that are indented below it.
#[derive(Clone, Copy, Default)]
struct Field<'a> {
    name: &'a str,
    value: &'a str,
    below: &'a [(usize, &'a str)],
}

pub(in crate::dump) fn read(source: &Arc<Source>, line: usize, text: &str) -> Vec<Status> {
    let lines: Vec<_> = (line..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty()).collect();
    let whole = Field { below: &lines, ..Field::default() };
    let fits = |(_, names): &&(&str, &[&str])| names.iter().all(|name| whole.has(name));
    let Some(kind) = KINDS.iter().find(fits).and_then(|(name, _)| Kind::builtin(name)) else { return Vec::new() };
    let id = kind.named(whole.get("Namespace").value, whole.get("Name").value);
    let Some(mut status) = Status::new(source, line, id.clone()) else { return Vec::new() };
    status.set_marks("labels", whole.get("Labels").entries().filter_map(|entry| entry.split_once('=')));
    status.set_marks("annotations", whole.get("Annotations").entries().filter_map(|entry| entry.split_once(": ")));
    status
        .set_images(whole.get("Pod Template").get("Containers").fields().map(|container| container.get("Image").value));
    let owner = whole.get("Controlled By").value.split_once('/');
    status.owner = owner.map(|(kind, name)| (Kind::builtin(kind).unwrap_or_else(|| Kind::new("", kind)), name.into()));
    let is_read = match &*kind.name {
        "Deployment" => deployment(whole, &mut status),
        "StatefulSet" => stateful_set(whole, &mut status),
        "DaemonSet" => daemon_set(whole, &mut status),
        "Job" => job(whole, &mut status),
        "Pod" => pod(whole, &mut status),
        "Node" => {
            status.set("status.conditions", conditions(whole));
            status.set("status.nodeInfo.kubeletVersion", whole.get("System Info").get("Kubelet Version").value.into());
            Some(())
        }
        "PersistentVolumeClaim" => {
            status.set("status.phase", whole.get("Status").value.into());
            Some(())
        }
        _ => Some(()),
    };
    let event = |(line, text): &(usize, &str)| match cells(text, 5)[..] {
        [sort, reason, _, .., message] => Status::event(source, *line, id.clone(), [sort, reason, message]),
        _ => None,
    };
    is_read.map(|()| status).into_iter().chain(whole.get("Events").below.iter().filter_map(event)).collect()
}

fn deployment(whole: Field, status: &mut Status) -> Option<()> {
    let replicas = whole.get("Replicas");
    let counts = [
        ("spec.replicas", "desired"),
        ("status.updatedReplicas", "updated"),
        ("status.replicas", "total"),
        ("status.availableReplicas", "available"),
        ("status.unavailableReplicas", "unavailable"),
    ];
    for (field, word) in counts {
        status.set(field, Value::Int(replicas.count(word)?));
    }
    let is_paused = whole.get("Conditions").below.iter().any(|(_, row)| row.contains("DeploymentPaused"));
    status.set("spec.paused", Value::Bool(is_paused));
    Some(())
}

/// It counts the pods that run, which need not be ready. So it can show too few, but never enough.
fn stateful_set(whole: Field, status: &mut Status) -> Option<()> {
    let (wanted, running) = (whole.get("Replicas").count("desired")?, whole.get("Pods Status").count("Running")?);
    status.set("spec.replicas", Value::Int(wanted));
    if running < wanted {
        status.set_ready_replicas(running, wanted);
    }
    Some(())
}

fn daemon_set(whole: Field, status: &mut Status) -> Option<()> {
    let counts = [
        ("status.desiredNumberScheduled", "Desired Number of Nodes Scheduled"),
        // The update strategy is not printed, so pods of an older template may be meant to stay.
        ("status.updatedNumberScheduled", "Desired Number of Nodes Scheduled"),
        ("status.numberAvailable", "Number of Nodes Scheduled with Available Pods"),
    ];
    for (field, name) in counts {
        status.set(field, whole.get(name).number()?);
    }
    Some(())
}

fn job(whole: Field, status: &mut Status) -> Option<()> {
    let pods = whole.get("Pods Statuses");
    let limit = whole.get("Backoff Limit").value.parse().unwrap_or(6);
    let is_idle = pods.count("Active").or(pods.count("Running"))? == 0;
    let gave_up =
        |(_, event): &(usize, &str)| event.contains("BackoffLimitExceeded") || event.contains("DeadlineExceeded");
    if whole.get("Events").below.iter().any(gave_up) || (is_idle && pods.count("Failed")? > limit) {
        status.set("status.conditions", condition("Failed", true));
    } else if whole.has("Completed At") {
        status.set("status.conditions", condition("Complete", true));
    }
    Some(())
}

fn pod(whole: Field, status: &mut Status) -> Option<()> {
    let phase = whole.get("Status").value;
    // Without its conditions, it was cut off before it told whether it is ready.
    if phase.starts_with("Terminating") || (phase == "Running" && !whole.has("Conditions")) {
        return None;
    }
    let is_a_jobs = status.owner.as_ref().is_some_and(|(kind, _)| kind.is("Job"));
    status.set("spec.restartPolicy", if is_a_jobs { "Never" } else { "Always" }.into());
    status.set("status.phase", phase.into());
    status.set("status.reason", whole.get("Reason").value.into());
    status.set("status.message", whole.get("Message").value.into());
    status.set("status.conditions", conditions(whole));
    for (field, title) in
        [("status.initContainerStatuses", "Init Containers"), ("status.containerStatuses", "Containers")]
    {
        status.set(field, Value::List(whole.get(title).fields().map(container).collect()));
    }
    let claims =
        whole.get("Volumes").fields().map(|volume| volume.get("ClaimName").value).filter(|name| !name.is_empty());
    let volume = |name: &str| Value::map([("persistentVolumeClaim", Value::map([("claimName", name.into())]))]);
    status.set("spec.volumes", Value::List(claims.map(volume).collect()));
    Some(())
}

fn container(field: Field) -> Value {
    let state = |state: Field| {
        let details = Value::map([
            ("reason", state.get("Reason").value.into()),
            ("message", state.get("Message").value.into()),
            ("exitCode", state.get("Exit Code").number().unwrap_or_default()),
        ]);
        Value::map([(&state.value.to_lowercase(), details)])
    };
    Value::map([
        ("name", field.name.into()),
        ("image", field.get("Image").value.into()),
        ("ready", Value::Bool(field.get("Ready").value == "True")),
        ("restartCount", field.get("Restart Count").number().unwrap_or_default()),
        ("state", state(field.get("State"))),
        ("lastState", state(field.get("Last State"))),
    ])
}

/// A pod's have a type and a status. A node's go on with two times, a reason and a message.
fn conditions(whole: Field) -> Value {
    let one = |(_, row): &(usize, &str)| {
        let mut words = row.split_whitespace();
        let (name, status) =
            (words.next()?, words.next().filter(|word| matches!(*word, "True" | "False" | "Unknown"))?);
        let (reason, message) =
            if let [_, _, _, _, reason, message] = cells(row, 6)[..] { (reason, message) } else { ("", "") };
        Some(Value::map([
            ("type", name.into()),
            ("status", status.into()),
            ("reason", reason.into()),
            ("message", message.into()),
        ]))
    };
    Value::List(whole.get("Conditions").below.iter().filter_map(one).collect())
}

impl<'a> Field<'a> {
    fn fields(self) -> impl Iterator<Item = Field<'a>> {
        let indent = |text: &str| text.len() - text.trim_start().len();
        let mut rest = self.below;
        std::iter::from_fn(move || {
            let ((_, first), others) = rest.split_first()?;
            let (below, after) =
                others.split_at(others.iter().take_while(|(_, text)| indent(text) > indent(first)).count());
            rest = after;
            let (name, value) = first.split_once(':').unwrap_or((first, ""));
            Some(Field { name: name.trim(), value: value.trim(), below })
        })
    }

    fn has(self, name: &str) -> bool {
        self.fields().any(|field| field.name == name)
    }

    fn get(self, name: &str) -> Self {
        self.fields().find(|field| field.name == name).unwrap_or_default()
    }

    /// The lines of a value that has several, such as labels.
    fn entries(self) -> impl Iterator<Item = &'a str> {
        [self.value].into_iter().chain(self.below.iter().map(|(_, text)| text.trim()))
    }

    fn number(self) -> Option<Value> {
        self.value.parse().ok().map(Value::Int)
    }

    /// The number before a word, as in `2 desired | 1 updated`.
    fn count(self, word: &str) -> Option<i64> {
        let words: Vec<_> = self.value.split_whitespace().collect();
        words.windows(2).find(|pair| pair[1] == word)?[0].parse().ok()
    }
}
