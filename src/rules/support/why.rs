//! Follows a workload or a Job down to the pod, claim, quota or event that says why it is not ready.

use std::sync::Arc;

use super::case::Case;
use super::finding::Finding;
use crate::dump::{Lookup, Object, Place};
use crate::kube::health::{condition, condition_is};
use crate::kube::{Kind, ObjectId};
use crate::release::Live;
use crate::repair::quote;
use crate::value::text::count;
use crate::value::time::Timestamp;
use crate::value::{Path, Value};

#[derive(Default)]
pub struct Why {
    /// A few words, such as `CrashLoopBackOff`.
    pub reason: Option<String>,
    detail: Option<String>,
    advice: Option<String>,
    since: Option<Timestamp>,
    objects: Vec<ObjectId>,
    place: Option<Place>,
}

impl Why {
    fn at(object: &Object, field: &str, reason: String, detail: String) -> Self {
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

    fn advising(self, advice: impl Into<String>) -> Self {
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

pub fn trace(case: &Case, workload: &Live) -> Why {
    let children = case.dump.owned_by(&workload.object);
    let below = children.iter().flat_map(|child| case.dump.owned_by(child)).chain(children).chain([&workload.object]);
    let pods: Vec<_> = below.filter(|object| object.id.kind.is("Pod") && !object.terminating).map(Live::new).collect();
    let mut unready: Vec<_> = pods
        .iter()
        .filter(|pod| {
            condition_is(&pod.body, "Ready", "True").is_none() && pod.body.dig("status.phase").str() != "Succeeded"
        })
        .collect();
    // Evicted pods linger long after they have been replaced.
    unready.sort_by_key(|pod| (pod.body.dig("status.phase").str() == "Failed", std::cmp::Reverse(pod.object.created)));
    let from_pod = || {
        let mut why = unready.iter().find_map(|pod| of_pod(case, pod))?;
        if let Some(detail) = why.detail.as_mut().filter(|_| unready.len() > 1) {
            *detail += &format!(" In all, {} are not ready.", count(unready.len(), "pod"));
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
        case.excerpt(failure["message"].str()),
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
    why.reason = Some(format!("{quota} admits no further pod"));
    why.place = case.dump.get(&quota).map(|object| object.place_of(&Path::dotted("status"))).or(why.place);
    let advice = format!("Raise {quota}, or set maxSurge to 0 so that the rollout needs no extra pod.");
    why.objects.push(quota);
    why.advising(advice)
}

fn of_pod(case: &Case, pod: &Live) -> Option<Why> {
    let (id, status) = (&pod.object.id, &pod.body["status"]);
    let mut containers = status["initContainerStatuses"].items().iter().chain(status["containerStatuses"].items());
    let unscheduled = || {
        let message = case.excerpt(condition_is(&pod.body, "PodScheduled", "False")?["message"].str());
        Some(Why::at(&pod.object, "status.conditions", format!("{id} cannot be scheduled"), message))
    };
    let not_ready = || {
        let serves = pod.body.dig("spec.restartPolicy").str() == "Always";
        let running = serves && status["phase"].str() == "Running" && condition(&pod.body, "Ready").is_map();
        running.then(|| {
            Why::at(
                &pod.object,
                "status.conditions",
                "its pods run but are not ready".into(),
                format!("{id} has not passed its readiness check."),
            )
        })
    };
    containers
        .find_map(|container| of_container(case, pod, container))
        .or_else(|| unbound_claim(case, pod))
        .or_else(unscheduled)
        .or_else(|| of_events(case, &pod.object))
        .or_else(not_ready)
}

fn of_container(case: &Case, pod: &Live, container: &Value) -> Option<Why> {
    let (id, name) = (&pod.object.id, container["name"].str());
    let waiting = container
        .dig("state.waiting.reason")
        .filled()
        .filter(|reason| !matches!(*reason, "ContainerCreating" | "PodInitializing"));
    let ended = [container.dig("state.terminated"), container.dig("lastState.terminated")]
        .into_iter()
        .find(|end| end["exitCode"].int().is_some_and(|code| code != 0));
    let logs = |flag: &str| {
        format!(
            "Read its log: kubectl -n {} logs {} -c {}{flag}",
            quote(&id.namespace),
            quote(&format!("pod/{}", id.name)),
            quote(name)
        )
    };
    let why = |reason: &str, detail: String| Why::at(&pod.object, "status.containerStatuses", reason.into(), detail);
    let exit = |end: &Value| format!("exited with code {} ({})", end["exitCode"].text(), end["reason"].str());
    match (waiting, ended) {
        (Some(reason), Some(end)) if reason == "CrashLoopBackOff" => {
            let restarts = count(container["restartCount"].int().unwrap_or(0).max(0) as usize, "restart");
            let why = why(reason, format!("The container {name} of {id} {}, after {restarts}.", exit(end)));
            Some(why.advising(if end["reason"].str() == "OOMKilled" {
                "Raise its memory limit.".into()
            } else {
                logs(" --previous")
            }))
        }
        (Some(reason), _) if reason.contains("Image") => {
            let why = why(reason, format!("{id} cannot pull the image {}.", container["image"].str()));
            Some(why.advising("Check the image's name and tag, and the pull secret."))
        }
        (Some(reason), _) => Some(why(
            reason,
            format!(
                "The container {name} of {id} cannot start: {}",
                case.excerpt(container.dig("state.waiting.message").str())
            ),
        )),
        (None, Some(end)) if !container["ready"].is_true() => {
            Some(why(end["reason"].filled().unwrap_or("Error"), format!("The container {name} of {id} {}.", exit(end))))
        }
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
    let detail = format!(
        "{} waits for it. {}",
        pod.object.id,
        events.map(|event| case.excerpt(event["message"].str())).unwrap_or_default()
    );
    Some(Why::at(&claim.object, "status", format!("{} is not bound", claim.object.id), detail.trim().into()))
}

fn of_events(case: &Case, object: &Arc<Object>) -> Option<Why> {
    let events = case.dump.events_about(&object.id).iter().map(|event| (event, event.body()));
    let (event, body) =
        events.filter(|(_, body)| body["type"].str() == "Warning").max_by_key(|(event, _)| event.newest_time)?;
    let message = body["message"].filled().unwrap_or(body["note"].str());
    let why =
        Why::at(event, "message", body["reason"].str().into(), format!("{}: {}", object.id, case.excerpt(message)));
    Some(with_quota(case, Why { objects: vec![object.id.clone()], ..why }, &object.id.namespace, message))
}
