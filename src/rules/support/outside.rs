//! Failing workloads, pods and nodes that belong to no release in the dump. They are context, never an alarm.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::finding::{Finding, Severity};
use super::overview::Overview;
use super::why;
use crate::dump::{Dump, Object};
use crate::kube::Kind;
use crate::kube::health::{self, condition, condition_is};
use crate::release::Live;
use crate::rules::workload_unhealthy::of_workload;
use crate::value::Path;
use crate::value::prose::{Prose, called, excerpt, in_brackets, listing, prose};
use crate::value::time::Timestamp;

pub fn failing(overview: &Overview) -> Vec<Finding> {
    let dump = overview.dump;
    let (mut findings, owners) = (Vec::new(), Owners::of(dump));
    // A hook bears no mark of its release, whose own rule tells whether it still matters.
    let recorded = overview.inventory.releases.iter().filter(|release| release.has_records());
    let with_records: HashSet<_> = recorded.map(|release| release.namespace.as_str()).collect();
    let is_a_hook = |object: &Object| {
        !object.mark("helm.sh/hook").is_empty() && with_records.contains(object.id.namespace.as_str())
    };
    for object in dump.objects.iter().chain(dump.statuses.all()).filter(|object| !object.terminating) {
        if object.id.kind.is("Node") {
            findings.extend(of_node(object));
        } else if stands_alone(dump, &owners, object) && overview.release_of(object).is_none() && !is_a_hook(object) {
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
    let ends = id.name.match_indices('-').map(|(at, _)| at).chain([id.name.len()]);
    match ends.flat_map(|end| overview.inventory.named(&id.namespace, &id.name[..end])).last() {
        Some(release) => finding.of(release).inferred_if(true).detail("Only its name ties it to this release."),
        None => finding.detail("The pasted text does not show whether it belongs to a release."),
    }
}

/// What speaks for the pods and Jobs that it owns, by uid.
struct Owners<'d> {
    /// With its namespace. A ReplicaSet counts only where Deployments were collected.
    of_pods: HashSet<(&'d str, &'d str)>,
    /// When each made its last Job.
    last_runs: HashMap<&'d str, Option<Timestamp>>,
}

impl<'d> Owners<'d> {
    fn of(dump: &'d Dump) -> Self {
        let has_deployments =
            |set: &&Arc<Object>| !dump.in_namespace("apps", "Deployment", &set.id.namespace).is_empty();
        let sets = dump.of_kind("apps", "ReplicaSet").iter().filter(has_deployments);
        let others = [("apps", "StatefulSet"), ("apps", "DaemonSet"), ("batch", "Job")];
        let owners = sets.chain(others.into_iter().flat_map(|(group, kind)| dump.of_kind(group, kind)));
        let mut last_runs = HashMap::<_, Option<Timestamp>>::new();
        for job in dump.of_kind("batch", "Job") {
            for uid in job.owners.iter() {
                let last = last_runs.entry(uid.as_str()).or_default();
                *last = job.created.max(*last);
            }
        }
        Self { of_pods: owners.map(|owner| (owner.id.namespace.as_str(), owner.uid.as_str())).collect(), last_runs }
    }
}

/// Whether it runs pods, and nothing else in the dump speaks for it.
fn stands_alone(dump: &Dump, owners: &Owners, object: &Arc<Object>) -> bool {
    let (kind, namespace) = (&object.id.kind, object.id.namespace.as_str());
    let mut uids = object.owners.iter().map(|uid| uid.as_str());
    match &*kind.name {
        _ if !kind.is_builtin() => false,
        "Pod" if dump.statuses.get(&object.id).is_some() => {
            let top = std::iter::successors(Some(&object.id), |id| dump.statuses.owner_of(id)).take(4).last();
            top.is_some_and(|top| {
                !top.kind.is_workload() && !top.kind.is("Job") && (top == &object.id || dump.get(top).is_none())
            })
        }
        "Pod" => !uids.any(|uid| owners.of_pods.contains(&(namespace, uid))),
        // A CronJob's failure is over once it has run again.
        "Job" => uids.filter_map(|uid| owners.last_runs.get(uid)).all(|last| *last <= object.created),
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
    let runs_pods = |kind: &Kind| {
        kind.is_workload() || kind.is_one_of(&["Pod", "ReplicaSet", "Job", "Node", "PersistentVolumeClaim"])
    };
    dump.statuses.subjects().into_iter().filter(|id| runs_pods(&id.kind)).filter_map(of_subject).collect()
}
