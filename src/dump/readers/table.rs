//! The tables of `kubectl get`. The headings tell the kind, and each row gives one object's status.

use std::sync::Arc;

use crate::dump::logs::Command;
use crate::dump::source::Source;
use crate::dump::statuses::{Status, cells, condition};
use crate::kube::Kind;
use crate::value::Value;

/// Headings that follow NAME. The first that fits decides.
const KINDS: &[(&str, &[&str])] = &[
    ("Pod", &["READY", "STATUS", "RESTARTS"]),
    ("Deployment", &["READY", "UP-TO-DATE", "AVAILABLE"]),
    ("DaemonSet", &["DESIRED", "CURRENT", "READY", "UP-TO-DATE"]),
    ("ReplicaSet", &["DESIRED", "CURRENT", "READY", "AGE"]),
    ("StatefulSet", &["READY", "AGE"]),
    ("Job", &["STATUS", "COMPLETIONS"]),
    ("Job", &["COMPLETIONS"]),
    ("Node", &["STATUS", "ROLES"]),
    ("PersistentVolumeClaim", &["STATUS", "VOLUME", "CAPACITY"]),
    ("Service", &["TYPE", "CLUSTER-IP"]),
];

struct Row<'a> {
    headings: &'a [&'a str],
    cells: Vec<&'a str>,
}

/// None for a table of any other kind.
pub(in crate::dump) fn read(source: &Arc<Source>, line: usize, prompt: &str, text: &str) -> Option<Vec<Status>> {
    let header = text.lines().next()?;
    let headings = cells(header, usize::MAX);
    let is_of_events = ["LAST SEEN", "REASON", "OBJECT", "MESSAGE"].iter().all(|heading| headings.contains(heading));
    let after_name = &headings[headings.iter().position(|heading| *heading == "NAME").map_or(0, |at| at + 1)..];
    let kind = KINDS.iter().find(|(_, own)| after_name.starts_with(own)).and_then(|(name, _)| Kind::builtin(name));
    if kind.is_none() && !is_of_events {
        return None;
    }
    let asked_in = Command::in_prompt(prompt).and_then(|command| command.namespace).unwrap_or_default();
    let mut found = Vec::new();
    for (text, line) in text.lines().zip(line..).skip(1) {
        let row = Row::new(header, &headings, text);
        let namespace = Some(row.get("NAMESPACE")).filter(|name| !name.is_empty()).unwrap_or(&asked_in);
        found.extend(match &kind {
            Some(kind) if !is_of_events => row.status(source, line, kind, namespace),
            _ => row.event(source, line, namespace),
        });
    }
    Some(found)
}

/// `deployment.apps/web` or `pod/web-0`.
fn typed_name(text: &str) -> Option<(Kind, &str)> {
    let (resource, name) = text.split_once('/')?;
    let (word, group) = resource.split_once('.').unwrap_or((resource, ""));
    Some((Kind::builtin(word).filter(|kind| group.is_empty() || kind.group == group)?, name))
}

impl<'a> Row<'a> {
    /// Gaps divide the cells. Where a cell is empty there are too few, and the headings' columns do.
    fn new(header: &str, headings: &'a [&'a str], text: &'a str) -> Self {
        let by_gaps = cells(text, headings.len());
        if by_gaps.len() == headings.len() {
            return Self { headings, cells: by_gaps };
        }
        let mut starts = Vec::new();
        for heading in headings {
            let from = starts.last().map_or(0, |last| last + 1);
            starts.push(header.get(from..).and_then(|rest| rest.find(heading)).map_or(from, |at| from + at));
        }
        let ends = starts.iter().skip(1).copied().chain([usize::MAX]);
        let cell = |(start, end): (&usize, usize)| text.get(*start..end.min(text.len())).unwrap_or_default().trim();
        Self { headings, cells: starts.iter().zip(ends).map(cell).collect() }
    }

    fn get(&self, heading: &str) -> &'a str {
        let at = self.headings.iter().position(|own| *own == heading);
        at.and_then(|at| self.cells.get(at)).copied().filter(|cell| *cell != "<none>").unwrap_or_default()
    }

    /// The first word, as in `3 (5s ago)`.
    fn number(&self, heading: &str) -> Option<Value> {
        self.get(heading).split(' ').next()?.parse().ok().map(Value::Int)
    }

    fn ready(&self) -> Option<(i64, i64)> {
        let (ready, wanted) = self.get("READY").split_once('/')?;
        ready.parse().ok().zip(wanted.parse().ok())
    }

    fn event(&self, source: &Arc<Source>, line: usize, namespace: &str) -> Option<Status> {
        let object = self.get("OBJECT");
        let (kind, name) = typed_name(object)?;
        let told = [self.get("TYPE"), self.get("REASON"), self.get("MESSAGE")];
        Status::event(source, line, kind.named(namespace, name), told)
    }

    /// None for a row that is damaged, so that no alarm rests on it.
    fn status(&self, source: &Arc<Source>, line: usize, kind: &Kind, namespace: &str) -> Option<Status> {
        let name = match self.get("NAME") {
            typed if typed.contains('/') => typed_name(typed).filter(|(own, _)| own == kind)?.1,
            name => name,
        };
        let mut status = Status::new(source, line, kind.named(namespace, name))?;
        match &*kind.name {
            "Pod" => self.pod(&mut status)?,
            "Deployment" => {
                status.set("spec.replicas", Value::Int(self.ready()?.1));
                status.set("status.updatedReplicas", self.number("UP-TO-DATE")?);
                status.set("status.availableReplicas", self.number("AVAILABLE")?);
            }
            "StatefulSet" => {
                let (ready, wanted) = self.ready()?;
                status.set_ready_replicas(ready, wanted);
            }
            "DaemonSet" => {
                status.set("status.desiredNumberScheduled", self.number("DESIRED")?);
                status.set("status.updatedNumberScheduled", self.number("UP-TO-DATE")?);
                status.set("status.numberAvailable", self.number("AVAILABLE")?);
            }
            "Job" if self.get("STATUS") == "Failed" => status.set("status.conditions", condition("Failed", true)),
            "Node" => {
                let state = self.get("STATUS").split(',').next()?;
                if matches!(state, "Ready" | "NotReady" | "Unknown") {
                    status.set("status.conditions", condition("Ready", state == "Ready"));
                }
                status.set("status.nodeInfo.kubeletVersion", self.get("VERSION").into());
            }
            "PersistentVolumeClaim" => status.set("status.phase", self.get("STATUS").into()),
            _ => {}
        }
        let images = self.get("IMAGES").split(',').filter(|image| !image.is_empty());
        status.set_images(images);
        status.set_marks("labels", self.get("LABELS").split(',').filter_map(|label| label.split_once('=')));
        Some(status)
    }

    /// kubectl prints one word for a pod: its phase, or the reason of the pod or of a container.
    fn pod(&self, status: &mut Status) -> Option<()> {
        let ((ready, all), printed) = (self.ready()?, self.get("STATUS"));
        let reason = printed.strip_prefix("Init:").unwrap_or(printed);
        let is_starting = reason.starts_with(|c: char| c.is_ascii_digit());
        let (phase, reason) = match reason {
            "Terminating" | "" => return None,
            "Completed" | "Succeeded" => ("Succeeded", ""),
            "Running" | "NotReady" => ("Running", ""),
            "Pending" | "ContainerCreating" | "PodInitializing" => ("Pending", ""),
            _ if is_starting => ("Pending", ""),
            "Evicted" | "ContainerStatusUnknown" | "Shutdown" | "Terminated" | "NodeAffinity" => ("Failed", reason),
            _ if reason.starts_with("OutOf") => ("Failed", reason),
            _ => ("Running", reason),
        };
        status.set("spec.restartPolicy", "Always".into());
        status.set("status.phase", phase.into());
        status.set("status.reason", reason.into());
        status.set("status.conditions", condition("Ready", ready == all && printed == "Running"));
        let restarts = Value::map([("restartCount", self.number("RESTARTS")?)]);
        status.set("status.containerStatuses", Value::list([restarts]));
        Some(())
    }
}
