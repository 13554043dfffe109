//! Failing workloads, pods and nodes that belong to no release in the dump. They are context, never an alarm.

use std::sync::Arc;

use super::finding::{Finding, Severity};
use super::overview::Overview;
use super::why;
use crate::dump::{Dump, Object};
use crate::kube::health::{self, condition, condition_is};
use crate::release::Live;
use crate::rules::workload_unhealthy::of_workload;
use crate::value::Path;
use crate::value::prose::{Prose, called, excerpt, in_brackets, listing, prose};

pub fn failing(overview: &Overview) -> Vec<Finding> {
    let dump = overview.dump;
    let mut findings = Vec::new();
    for object in dump.objects.iter().chain(dump.statuses.all()).filter(|object| !object.terminating) {
        if object.id.kind.is("Node") {
            findings.extend(of_node(object));
        } else if stands_alone(dump, object) && overview.release_of(object).is_none() && !is_a_hook(overview, object) {
            let live = Live::new(object);
            let rollout = health::rollout(&object.id.kind, &live.body).filter(|_| !health::is_masked(&live.body));
            let finding = of_workload(dump, &live, rollout, prose!("{}", object.id.in_full()));
            if let Some(mut finding) = finding {
                finding.severity = Severity::Info;
                findings.push(if dump.statuses.get(&object.id).is_some() {
                    by_name(overview, object, finding)
                } else {
                    finding
                });
            }
        }
    }
    findings.extend(of_events_alone(dump));
    findings
}

/// A table shows no marks, but most charts name their objects after the release.
fn by_name(overview: &Overview, object: &Object, finding: Finding) -> Finding {
    let id = &object.id;
    let is_named_after =
        |name: &str| id.name.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
    let releases = overview
        .inventory
        .releases
        .iter()
        .filter(|release| release.namespace == id.namespace && is_named_after(&release.name));
    match releases.max_by_key(|release| release.name.len()) {
        Some(release) => finding.of(release).inferred_if(true).detail("Only its name ties it to this release."),
        None => finding.detail("The pasted text does not show whether it belongs to a release."),
    }
}

/// A hook bears no mark of its release, whose own rule tells whether it still matters.
fn is_a_hook(overview: &Overview, object: &Object) -> bool {
    let mut releases = overview.inventory.releases.iter();
    !object.mark("helm.sh/hook").is_empty()
        && releases.any(|release| release.namespace == object.id.namespace && release.has_records())
}

/// Whether it runs pods, and nothing else in the dump speaks for it.
fn stands_alone(dump: &Dump, object: &Arc<Object>) -> bool {
    let (kind, namespace) = (&object.id.kind, &object.id.namespace);
    let is_owned_by = |group: &str, name: &str| {
        dump.in_namespace(group, name, namespace).iter().any(|owner| object.owners.contains(&owner.uid))
    };
    match &*kind.name {
        _ if !kind.is_builtin() => false,
        "Pod" if dump.statuses.get(&object.id).is_some() => {
            let top = std::iter::successors(Some(&object.id), |id| dump.statuses.owner_of(id)).take(4).last();
            top.is_some_and(|top| {
                !top.kind.is_workload() && !top.kind.is("Job") && (top == &object.id || dump.get(top).is_none())
            })
        }
        "Pod" => {
            let in_a_deployment =
                is_owned_by("apps", "ReplicaSet") && !dump.in_namespace("apps", "Deployment", namespace).is_empty();
            !in_a_deployment
                && !is_owned_by("apps", "StatefulSet")
                && !is_owned_by("apps", "DaemonSet")
                && !is_owned_by("batch", "Job")
        }
        // A CronJob's failure is over once it has run again.
        "Job" => object
            .owners
            .iter()
            .flat_map(|uid| dump.owned_by_uid(uid))
            .all(|other| other.id.kind != *kind || other.created <= object.created),
        _ => kind.is_workload(),
    }
}

fn of_node(node: &Arc<Object>) -> Option<Finding> {
    const PRESSURES: [&str; 4] = ["MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable"];
    let body = node.body();
    let pressures: Vec<_> = PRESSURES.into_iter().filter(|name| condition_is(&body, name, "True").is_some()).collect();
    let (state, shown): (Prose, _) =
        match condition_is(&body, "Ready", "False").or(condition_is(&body, "Ready", "Unknown")) {
            Some(ready) => (prose!("is not ready{}", in_brackets(called(ready["reason"].str()))), ready),
            None => (prose!("reports {}", listing(pressures.iter().map(called))), condition(&body, pressures.first()?)),
        };
    let finding = Finding::new(Severity::Info, prose!("{} {}", node.id, state))
        .about(&node.id)
        .since(shown["lastTransitionTime"].time())
        .details(shown["message"].filled().map(excerpt));
    Some(finding.cite(node.place_of(&Path::dotted("status.conditions")), prose!("the conditions of {}", node.id)))
}

/// A table of events may be all that there is.
fn of_events_alone(dump: &Dump) -> Vec<Finding> {
    if !dump.objects.is_empty() || dump.statuses.all().next().is_some() {
        return Vec::new();
    }
    let of_subject = |id| {
        let why = why::of_events(dump, id)?;
        let finding = Finding::new(Severity::Info, prose!("An event warns of {}: {}", id.in_full(), why.reason));
        Some(why.add_to(finding.about(id)).detail("Events do not tell whether it has recovered since."))
    };
    let runs_pods = |kind: &crate::kube::Kind| {
        kind.is_workload() || kind.is_one_of(&["Pod", "ReplicaSet", "Job", "Node", "PersistentVolumeClaim"])
    };
    dump.statuses.subjects().into_iter().filter(|id| runs_pods(&id.kind)).filter_map(of_subject).collect()
}
