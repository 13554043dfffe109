//! Follows a workload or a Job down to the pod, claim, quota or event that says why it is not ready.

use std::sync::Arc;

use super::case::Case;
use super::finding::Finding;
use super::log_lines::{self, Quoted};
use crate::dump::{Dump, Object, Place};
use crate::kube::health::{condition, condition_is};
use crate::kube::{Kind, ObjectId};
use crate::release::Live;
use crate::repair::quote;
use crate::value::prose::{Prose, called, count, excerpt, joined, ours, prose};
use crate::value::time::Timestamp;
use crate::value::{Path, Value};

#[derive(Default)]
pub struct Why {
    /// A few words, such as `CrashLoopBackOff`.
    pub reason: Option<Prose>,
    detail: Option<Prose>,
    advice: Option<Prose>,
    since: Option<Timestamp>,
    objects: Vec<ObjectId>,
    place: Option<Place>,
    /// The container that fails.
    container: Option<String>,
    /// How to get its log, for when the dump lacks that.
    log_request: Option<Prose>,
    log: Option<Quoted>,
}

impl Why {
    fn at(object: &Object, field: &str, reason: Prose, detail: Prose) -> Self {
        let place = Some(object.place_of(&Path::dotted(field)));
        Self {
            reason: Some(reason),
            detail: Some(detail),
            since: object.created,
            objects: vec![object.id.clone()],
            place,
            ..Self::default()
        }
    }

    fn advising(self, advice: impl Into<Prose>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    pub fn has_log(&self) -> bool {
        self.log.is_some()
    }

    pub fn add_to(self, mut finding: Finding) -> Finding {
        finding.advice.extend(self.advice);
        if let Some(request) = self.log_request.filter(|_| self.log.is_none()) {
            finding = finding.ask(request);
        }
        let others: Vec<_> = self.objects.iter().filter(|id| !finding.objects.contains(id)).collect();
        let since = finding.since.or(self.since);
        let mut finding = finding.details(self.detail).involving(others).since(since);
        if let Some((place, reason)) = self.place.zip(self.reason) {
            finding = finding.cite(place, reason);
        }
        let Some(Quoted { title, lines }) = self.log else { return finding };
        finding = finding.detail(prose!(
            "From {}: \"{}\".",
            title,
            joined(lines.iter().map(|(_, line)| line), "\", then \"")
        ));
        for (place, _) in lines {
            finding = finding.cite(place, title.clone());
        }
        finding
    }
}

/// Its own pods and those of its ReplicaSets or Jobs, but none that is being deleted.
pub fn pods_of(case: &Case, workload: &Live) -> Vec<Live> {
    let children = case.dump.owned_by(&workload.object);
    let below = children.iter().flat_map(|child| case.dump.owned_by(child)).chain(children).chain([&workload.object]);
    below.filter(|object| object.id.kind.is("Pod") && !object.terminating).map(Live::new).collect()
}

pub fn is_unready(pod: &Live) -> bool {
    condition_is(&pod.body, "Ready", "True").is_none() && pod.body.dig("status.phase").str() != "Succeeded"
}

fn children_of<'a>(dump: &'a Dump, owner: &Object) -> impl Iterator<Item = &'a Arc<Object>> + use<'a> {
    dump.owned_by(owner).iter().chain(dump.statuses.owned_by(&owner.id))
}

/// As `pods_of`, with those that only a table or a description shows.
pub fn pods_below(dump: &Dump, workload: &Arc<Object>) -> Vec<Live> {
    let below = children_of(dump, workload).flat_map(|child| children_of(dump, child).chain([child])).chain([workload]);
    below.filter(|object| object.id.kind.is("Pod") && !object.terminating).map(Live::new).collect()
}

/// Whether a pod is kept from running, rather than slow to start or long gone.
pub fn is_failing(pod: &Live) -> bool {
    let status = &pod.body["status"];
    let containers = status["initContainerStatuses"].items().iter().chain(status["containerStatuses"].items());
    let mut reasons =
        containers.map(|container| container.dig("state.waiting.reason").str()).chain([status["reason"].str()]);
    matches!(status["phase"].str(), "Running" | "Pending")
        && reasons.any(|reason| reason.contains("BackOff") || reason.contains("Err"))
}

pub fn ask_for_log(id: &ObjectId, container: &str, previous: bool) -> Prose {
    let flag = |name: &'static str, value: &str| {
        (!value.is_empty()).then(|| prose!(" {} {}", ours(name), called(quote(value))))
    };
    let target = quote(&format!("{}/{}", id.kind.resource(), id.name));
    let previous = ours(if previous { " --previous" } else { "" });
    prose!(
        "Read its log: kubectl{} logs {}{}{}",
        flag("-n", &id.namespace),
        called(target),
        flag("-c", container),
        previous
    )
}

pub fn trace(dump: &Dump, workload: &Live) -> Why {
    let pods = pods_below(dump, &workload.object);
    let mut unready: Vec<_> = pods.iter().filter(|pod| is_unready(pod)).collect();
    // Evicted pods linger long after they have been replaced.
    unready.sort_by_key(|pod| (pod.body.dig("status.phase").str() == "Failed", std::cmp::Reverse(pod.object.created)));
    let from_pod = || {
        let (pod, mut why) = unready.iter().find_map(|pod| Some((pod, of_pod(dump, pod)?)))?;
        why.log = log_lines::of(dump, pod, why.container.as_deref());
        if let Some(detail) = why.detail.as_mut().filter(|_| unready.len() > 1) {
            *detail += prose!(" In all, {} are not ready.", count(unready.len(), "pod"));
        }
        Some(why)
    };
    let pods_unknown = pods.is_empty() && dump.covers(&Kind::new("", "Pod"), &workload.object.id.namespace).is_err();
    refused_pods(dump, workload)
        .or_else(from_pod)
        .or_else(|| {
            [&workload.object]
                .into_iter()
                .chain(children_of(dump, &workload.object))
                .find_map(|object| of_events(dump, &object.id))
        })
        .unwrap_or_else(|| Why {
            log: unready.iter().find_map(|pod| log_lines::of(dump, pod, None)),
            detail: pods_unknown.then(|| "Its pods were not collected, so the reason is not known.".into()),
            ..Why::default()
        })
}

fn refused_pods(dump: &Dump, workload: &Live) -> Option<Why> {
    let failure = condition_is(&workload.body, "ReplicaFailure", "True")?;
    let why = Why::at(
        &workload.object,
        "status.conditions",
        "its pods cannot be created".into(),
        excerpt(failure["message"].str()),
    );
    Some(with_quota(
        dump,
        Why { since: failure["lastTransitionTime"].time(), ..why },
        &workload.object.id.namespace,
        failure["message"].str(),
    ))
}

fn with_quota(dump: &Dump, mut why: Why, namespace: &str, message: &str) -> Why {
    let quota_after = |lead: &str| message.split_once(lead)?.1.split([',', ':']).next();
    let Some(name) = quota_after("exceeded quota: ").or(quota_after("failed quota: ")) else { return why };
    let quota = Kind::new("", "ResourceQuota").named(namespace, name);
    // However much room it has, a quota on a resource refuses each pod that does not state its share.
    let (reason, advice) = if message.contains("must specify") {
        (
            prose!("{} admits no pod that lacks requests or limits", quota),
            prose!(
                "Give every container the requests and limits that the message names. Raising {} does not help.",
                quota
            ),
        )
    } else {
        (
            prose!("{} admits no further pod", quota),
            prose!("Raise {}, or set maxSurge to 0 so that the rollout needs no extra pod.", quota),
        )
    };
    why.reason = Some(reason);
    why.place = dump.get(&quota).map(|object| object.place_of(&Path::dotted("status"))).or(why.place);
    why.objects.push(quota);
    why.advising(advice)
}

pub fn of_pod(dump: &Dump, pod: &Live) -> Option<Why> {
    let (id, status) = (&pod.object.id, &pod.body["status"]);
    let mut containers = status["initContainerStatuses"].items().iter().chain(status["containerStatuses"].items());
    let unscheduled = || {
        let message = condition_is(&pod.body, "PodScheduled", "False")?["message"].filled().map(excerpt);
        let message = message.or_else(|| of_events(dump, id)?.detail).unwrap_or_default();
        Some(Why::at(&pod.object, "status.conditions", prose!("{} cannot be scheduled", id), message))
    };
    let not_ready = || {
        let serves = pod.body.dig("spec.restartPolicy").str() == "Always";
        let running = serves && status["phase"].str() == "Running" && condition(&pod.body, "Ready").is_map();
        running.then(|| {
            Why::at(
                &pod.object,
                "status.conditions",
                "its pods run but are not ready".into(),
                prose!("{} has not passed its readiness check.", id),
            )
        })
    };
    containers
        .find_map(|container| of_container(pod, container))
        .or_else(|| of_pods_own_reason(dump, pod))
        .or_else(|| unbound_claim(dump, pod))
        .or_else(unscheduled)
        .or_else(|| of_events(dump, id))
        .or_else(not_ready)
}

/// An evicted pod has a reason of its own, and a table gives one word for all that is wrong.
fn of_pods_own_reason(dump: &Dump, pod: &Live) -> Option<Why> {
    let (id, status) = (&pod.object.id, &pod.body["status"]);
    let reason = status["reason"].filled()?;
    let restarts = status["containerStatuses"]
        .items()
        .first()
        .and_then(|first| first["restartCount"].int())
        .filter(|restarts| *restarts > 0);
    let after = restarts.map(|restarts| prose!(", after {}", count(restarts as usize, "restart")));
    let told = status["message"].filled().map(excerpt).or_else(|| of_events(dump, id)?.detail);
    let detail = prose!("{} shows {}{}.{}", id, called(reason), after, told.map(|told| prose!(" {}", told)));
    let log_request = matches!(reason, "CrashLoopBackOff" | "Error").then(|| ask_for_log(id, "", reason != "Error"));
    Some(Why { log_request, ..Why::at(&pod.object, "status.reason", called(reason), detail) })
}

fn of_container(pod: &Live, container: &Value) -> Option<Why> {
    let (id, name) = (&pod.object.id, container["name"].str());
    let waiting = container
        .dig("state.waiting.reason")
        .filled()
        .filter(|reason| !matches!(*reason, "ContainerCreating" | "PodInitializing"));
    let ended = [container.dig("state.terminated"), container.dig("lastState.terminated")]
        .into_iter()
        .find(|end| end["exitCode"].int().is_some_and(|code| code != 0));
    let why = |reason: &str, detail| Why {
        container: Some(name.into()),
        ..Why::at(&pod.object, "status.containerStatuses", called(reason), detail)
    };
    let exit = |end: &Value| prose!("exited with code {} ({})", end["exitCode"].text(), called(end["reason"].str()));
    match (waiting, ended) {
        (Some(reason), Some(end)) if reason == "CrashLoopBackOff" => {
            let restarts = count(container["restartCount"].int().unwrap_or(0).max(0) as usize, "restart");
            let why =
                why(reason, prose!("The container {} of {} {}, after {}.", called(name), id, exit(end), restarts));
            Some(if end["reason"].str() == "OOMKilled" {
                why.advising("Raise its memory limit.")
            } else {
                Why { log_request: Some(ask_for_log(id, name, true)), ..why }
            })
        }
        (Some(reason), _) if reason.contains("Image") => {
            let why = why(reason, prose!("{} cannot pull the image {}.", id, container["image"].str()));
            Some(why.advising("Check the image's name and tag, and the pull secret."))
        }
        (Some(reason), _) => Some(why(
            reason,
            prose!(
                "The container {} of {} cannot start: {}",
                called(name),
                id,
                excerpt(container.dig("state.waiting.message").str())
            ),
        )),
        (None, Some(end)) if !container["ready"].is_true() => Some(why(
            end["reason"].filled().unwrap_or("Error"),
            prose!("The container {} of {} {}.", called(name), id, exit(end)),
        )),
        _ => None,
    }
}

/// The claims that a pod mounts.
pub fn claims_of(pod: &Live) -> impl Iterator<Item = ObjectId> {
    let volumes = pod.body.dig("spec.volumes").items().iter();
    let names = volumes.filter_map(|volume| volume.dig("persistentVolumeClaim.claimName").filled());
    names.map(|name| Kind::new("", "PersistentVolumeClaim").named(&pod.object.id.namespace, name))
}

fn unbound_claim(dump: &Dump, pod: &Live) -> Option<Why> {
    let mut claims = claims_of(pod).filter_map(|id| dump.get(&id).or(dump.statuses.get(&id)).map(Live::new));
    let claim = claims.find(|claim| matches!(claim.body.dig("status.phase").str(), "Pending" | "Lost"))?;
    let events = events_about(dump, &claim.object.id).max_by_key(|event| event.newest_time).map(|event| event.body());
    // Such a claim waits for the pod, not the other way round.
    if events
        .as_ref()
        .is_some_and(|event| matches!(event["reason"].str(), "WaitForFirstConsumer" | "WaitForPodScheduled"))
    {
        return None;
    }
    let detail =
        prose!("{} waits for it.{}", pod.object.id, events.map(|event| prose!(" {}", excerpt(event["message"].str()))));
    Some(Why::at(&claim.object, "status", prose!("{} is not bound", claim.object.id), detail))
}

fn events_about<'a>(dump: &'a Dump, id: &ObjectId) -> impl Iterator<Item = &'a Arc<Object>> + use<'a> {
    dump.events_about(id).iter().chain(dump.statuses.events_about(id))
}

pub fn of_events(dump: &Dump, id: &ObjectId) -> Option<Why> {
    let events = events_about(dump, id).map(|event| (event, event.body()));
    let (event, body) =
        events.filter(|(_, body)| body["type"].str() == "Warning").max_by_key(|(event, _)| event.newest_time)?;
    let message = body["message"].filled().unwrap_or(body["note"].str());
    let why = Why::at(event, "message", called(body["reason"].str()), prose!("{}: {}", id, excerpt(message)));
    Some(with_quota(dump, Why { objects: vec![id.clone()], ..why }, &id.namespace, message))
}
