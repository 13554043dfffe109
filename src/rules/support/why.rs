//! Follows a workload or a Job down to the pod, claim, quota or event that says why it is not ready.

use std::sync::Arc;

use super::case::Case;
use super::finding::Finding;
use crate::dump::{Lookup, Object, Place};
use crate::kube::health::{condition, condition_is};
use crate::kube::{Kind, ObjectId};
use crate::release::Live;
use crate::repair::quote;
use crate::value::prose::{Prose, called, count, excerpt, ours, prose};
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
            advice: None,
        }
    }

    fn advising(self, advice: impl Into<Prose>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    pub fn add_to(self, mut finding: Finding) -> Finding {
        finding.advice.extend(self.advice);
        let others: Vec<_> = self.objects.iter().filter(|id| !finding.objects.contains(id)).collect();
        let since = finding.since.or(self.since);
        let finding = finding.details(self.detail).involving(others).since(since);
        match self.place.zip(self.reason) {
            Some((place, reason)) => finding.cite(place, reason),
            None => finding,
        }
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

pub fn trace(case: &Case, workload: &Live) -> Why {
    let (children, pods) = (case.dump.owned_by(&workload.object), pods_of(case, workload));
    let mut unready: Vec<_> = pods.iter().filter(|pod| is_unready(pod)).collect();
    // Evicted pods linger long after they have been replaced.
    unready.sort_by_key(|pod| (pod.body.dig("status.phase").str() == "Failed", std::cmp::Reverse(pod.object.created)));
    let from_pod = || {
        let mut why = unready.iter().find_map(|pod| of_pod(case, pod))?;
        if let Some(detail) = why.detail.as_mut().filter(|_| unready.len() > 1) {
            *detail += prose!(" In all, {} are not ready.", count(unready.len(), "pod"));
        }
        Some(why)
    };
    let pods_unknown =
        pods.is_empty() && case.dump.covers(&Kind::new("", "Pod"), &workload.object.id.namespace).is_err();
    refused_pods(case, workload)
        .or_else(from_pod)
        .or_else(|| [&workload.object].into_iter().chain(children).find_map(|object| of_events(case, object)))
        .unwrap_or_else(|| Why {
            detail: pods_unknown.then(|| "Its pods were not collected, so the reason is not known.".into()),
            ..Why::default()
        })
}

fn refused_pods(case: &Case, workload: &Live) -> Option<Why> {
    let failure = condition_is(&workload.body, "ReplicaFailure", "True")?;
    let why = Why::at(
        &workload.object,
        "status.conditions",
        "its pods cannot be created".into(),
        excerpt(failure["message"].str()),
    );
    Some(with_quota(
        case,
        Why { since: failure["lastTransitionTime"].time(), ..why },
        &workload.object.id.namespace,
        failure["message"].str(),
    ))
}

fn with_quota(case: &Case, mut why: Why, namespace: &str, message: &str) -> Why {
    let Some(name) = ["exceeded quota: ", "failed quota: "]
        .iter()
        .find_map(|lead| message.split_once(lead)?.1.split([',', ':']).next())
    else {
        return why;
    };
    let quota = Kind::new("", "ResourceQuota").named(namespace, name);
    why.reason = Some(prose!("{} admits no further pod", quota));
    why.place = case.dump.get(&quota).map(|object| object.place_of(&Path::dotted("status"))).or(why.place);
    let advice = prose!("Raise {}, or set maxSurge to 0 so that the rollout needs no extra pod.", quota);
    why.objects.push(quota);
    why.advising(advice)
}

pub fn of_pod(case: &Case, pod: &Live) -> Option<Why> {
    let (id, status) = (&pod.object.id, &pod.body["status"]);
    let mut containers = status["initContainerStatuses"].items().iter().chain(status["containerStatuses"].items());
    let unscheduled = || {
        let message = excerpt(condition_is(&pod.body, "PodScheduled", "False")?["message"].str());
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
        .or_else(|| unbound_claim(case, pod))
        .or_else(unscheduled)
        .or_else(|| of_events(case, &pod.object))
        .or_else(not_ready)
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
    let logs = |flag| {
        prose!(
            "Read its log: kubectl -n {} logs {} -c {}{}",
            called(quote(&id.namespace)),
            called(quote(&format!("pod/{}", id.name))),
            called(quote(name)),
            ours(flag)
        )
    };
    let why = |reason: &str, detail| Why::at(&pod.object, "status.containerStatuses", called(reason), detail);
    let exit = |end: &Value| prose!("exited with code {} ({})", end["exitCode"].text(), called(end["reason"].str()));
    match (waiting, ended) {
        (Some(reason), Some(end)) if reason == "CrashLoopBackOff" => {
            let restarts = count(container["restartCount"].int().unwrap_or(0).max(0) as usize, "restart");
            let why =
                why(reason, prose!("The container {} of {} {}, after {}.", called(name), id, exit(end), restarts));
            Some(why.advising(if end["reason"].str() == "OOMKilled" {
                "Raise its memory limit.".into()
            } else {
                logs(" --previous")
            }))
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

fn unbound_claim(case: &Case, pod: &Live) -> Option<Why> {
    let names = pod
        .body
        .dig("spec.volumes")
        .items()
        .iter()
        .filter_map(|volume| volume.dig("persistentVolumeClaim.claimName").filled());
    let mut claims = names.filter_map(|name| {
        match case.view.live(&Kind::new("", "PersistentVolumeClaim").named(&pod.object.id.namespace, name)) {
            Lookup::Found(claim) => Some(claim),
            Lookup::Absent(_) | Lookup::Unread(_) => None,
        }
    });
    let claim = claims.find(|claim| matches!(claim.body.dig("status.phase").str(), "Pending" | "Lost"))?;
    let events =
        case.dump.events_about(&claim.object.id).iter().max_by_key(|event| event.newest_time).map(|event| event.body());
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

fn of_events(case: &Case, object: &Arc<Object>) -> Option<Why> {
    let events = case.dump.events_about(&object.id).iter().map(|event| (event, event.body()));
    let (event, body) =
        events.filter(|(_, body)| body["type"].str() == "Warning").max_by_key(|(event, _)| event.newest_time)?;
    let message = body["message"].filled().unwrap_or(body["note"].str());
    let why = Why::at(event, "message", called(body["reason"].str()), prose!("{}: {}", object.id, excerpt(message)));
    Some(with_quota(case, Why { objects: vec![object.id.clone()], ..why }, &object.id.namespace, message))
}
