//! What objects say of their own past: rollouts, container failures and conditions.

use super::index::Member;
use super::{Entry, Precision, Tone, Topic};
use crate::value::prose::{Prose, ToProse, called, count, excerpt, in_brackets, listing, ours, prose};
use crate::value::{Path, Step, Value};

/// Conditions that are bad news when true; and those that are when false.
const TROUBLE: &[&str] = &["Stalled", "Failed", "FailureTarget", "ReplicaFailure", "Degraded", "FetchFailed"];
const HEALTH: &[&str] =
    &["Ready", "Available", "Progressing", "Released", "Healthy", "TestSuccess", "PodScheduled", "Synced"];

pub fn entries(member: &Member) -> Vec<Entry> {
    let kind = &member.object.id.kind;
    let has_a_past = ["Pod", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "ControllerRevision", "Job"];
    if kind.is_builtin() && !kind.is_one_of(&has_a_past) && !member.object.terminating {
        return Vec::new();
    }
    let body = member.object.body();
    let mut entries = conditions(member, &body);
    entries.extend(rollout(member, &body).into_iter().chain(deletion(member, &body)));
    for list in ["initContainerStatuses", "containerStatuses"].into_iter().filter(|_| kind.is("Pod")) {
        let statuses = body["status"][list].items().iter().enumerate();
        entries.extend(statuses.filter_map(|(at, status)| {
            container(member, &body, status, Path::dotted("status").field(list).join(Step::Index(at)))
        }));
    }
    entries
}

fn rollout(member: &Member, body: &Value) -> Option<Entry> {
    let (object, owner) = (member.object, member.owner.filter(|owner| owner.kind.is_workload())?);
    let template = match object.id.kind.name.as_str() {
        "ReplicaSet" => body.dig("spec.template"),
        "ControllerRevision" => body.dig("data.spec.template"),
        _ => return None,
    };
    let images = listing(template.dig("spec.containers").items().iter().map(|container| container["image"].str()));
    let wanted = body.dig("spec.replicas").int().filter(|wanted| *wanted > 0 && member.is_current);
    let ready = body.dig("status.readyReplicas").int().unwrap_or(0);
    let standing = wanted.map(|wanted| prose!("{} has {} of {} pods ready in the dump", object.id, ready, wanted));
    let tone = if wanted.is_some_and(|wanted| ready < wanted) { Tone::Warning } else { Tone::Normal };
    let entry = Entry::new(Topic::Rollout, object.created, prose!("{} began to roll out {}", owner, images));
    Some(entry.toned(tone).about(owner).details(standing).cite(object.place(), prose!("{} was created", object.id)))
}

fn deletion(member: &Member, body: &Value) -> Option<Entry> {
    let (object, metadata) = (member.object, &body["metadata"]);
    let finalizers = Some(metadata["finalizers"].items()).filter(|list| !list.is_empty())?;
    let summary =
        prose!("{} was deleted, but waits on {}", object.id, listing(finalizers.iter().map(Value::str).map(called)));
    // The time is that of the request plus any grace period.
    let graceful = metadata["deletionGracePeriodSeconds"].int().unwrap_or(0) > 0;
    let entry = Entry::new(Topic::Condition, Some(metadata["deletionTimestamp"].time()?), summary).toned(Tone::Warning);
    let entry = entry.bound(if graceful { Precision::NoLaterThan } else { Precision::Exact }).about(&object.id);
    Some(entry.cite(object.place_of(&Path::dotted("metadata.deletionTimestamp")), "metadata.deletionTimestamp"))
}

fn container(member: &Member, pod: &Value, status: &Value, path: Path) -> Option<Entry> {
    let (id, name) = (&member.object.id, status["name"].str());
    let mut ends = ["state.terminated", "lastState.terminated"].into_iter().map(|field| status.dig(field));
    let crash = ends.find(|end| end["exitCode"].int().is_some_and(|code| code != 0));
    let waiting = status.dig("state.waiting");
    let stuck = waiting["reason"].filled().filter(|reason| !matches!(*reason, "ContainerCreating" | "PodInitializing"));
    if crash.is_none() && stuck.is_none() {
        return None;
    }
    let (entry, what) = match crash {
        Some(end) => {
            let what = prose!(
                "exited with code {} ({})",
                end["exitCode"].text(),
                end["reason"].filled().map_or(ours("no reason given"), called)
            );
            (
                Entry::new(Topic::Container, end["finishedAt"].time(), "")
                    .details(end["message"].filled().map(excerpt)),
                what,
            )
        }
        None => {
            let started = pod.dig("status.startTime").time().or(member.object.created);
            (Entry::new(Topic::Container, started, "").bound(Precision::NoEarlierThan), "could not start".into())
        }
    };

    let restarts = status["restartCount"]
        .int()
        .and_then(|restarts| usize::try_from(restarts).ok())
        .filter(|restarts| *restarts > 0);
    let details = [
        Some(prose!("image {}", status["image"].str())),
        restarts.map(|restarts| prose!("restarted {}; only the last exit is kept", count(restarts, "time"))),
        stuck.map(|reason| prose!("waiting in {}{}", called(reason), after_colon(waiting["message"].str()))),
    ];
    let entry = Entry { summary: prose!("Container {} of {} {}", called(name), id, what), ..entry }
        .details(details.into_iter().flatten());
    let entry = entry.toned(Tone::Failure).about(id).repeats_as(prose!(
        "{} {} {}",
        member.owner.unwrap_or(id).in_full(),
        name,
        what
    ));
    Some(entry.cite(member.object.place_of(&path), path.to_prose()))
}

fn conditions(member: &Member, body: &Value) -> Vec<Entry> {
    let id = &member.object.id;
    let all: Vec<_> = body.dig("status.conditions").items().iter().enumerate().collect();
    // A Deployment keeps the time of the status, and apart from it that of the reason.
    let time_of = |found: &Value| {
        found["lastUpdateTime"].time().filter(|_| id.kind.is("Deployment")).or(found["lastTransitionTime"].time())
    };
    let told_alike = |(_, a): &(usize, &Value), (_, b): &(usize, &Value)| {
        ["status", "reason", "message"].iter().all(|field| a[*field] == b[*field]) && time_of(a) == time_of(b)
    };
    let entry = |alike: &[(usize, &Value)]| {
        let (at, first) = *alike.first()?;
        let (status, reason) = (first["status"].text(), first["reason"].str());
        let bad_types = if status == "True" {
            TROUBLE
        } else if status == "False" {
            HEALTH
        } else {
            &[]
        };
        // Only a Deployment is stuck when it is not progressing; anything else is then at rest.
        let is_at_rest =
            |name: &str| name == "Progressing" && !id.kind.is("Deployment") && !reason.contains("Deadline");
        let is_bad = alike
            .iter()
            .map(|(_, found)| found["type"].str())
            .any(|name| bad_types.contains(&name) && !is_at_rest(name));
        if id.kind.is("Pod") && !(is_bad && first["type"].str() == "PodScheduled") {
            return None;
        }
        let types = listing(alike.iter().map(|(_, found)| called(found["type"].str())));
        let why = in_brackets(called(reason));
        let told = prose!("{} {}{}{}", types, status, why, after_colon(first["message"].str()));
        let gave_up = is_bad
            && id.kind.group == "helm.toolkit.fluxcd.io"
            && (reason == "RetriesExceeded" || first["message"].str().contains("retries exhausted"));
        let topic = if id.kind.group.ends_with(".fluxcd.io") { Topic::Flux } else { Topic::Condition };
        let entry = Entry::new(topic, Some(time_of(first)?), prose!("{}: {}", id, told));
        let entry = match gave_up {
            true => Entry { summary: prose!("Flux gave up on {}, and will not try again by itself", id), ..entry }
                .details([told]),
            false if id.kind.is("Pod") => entry.repeats_as(prose!("{} {}", member.owner.unwrap_or(id).in_full(), told)),
            false => entry,
        };
        let path = Path::dotted("status.conditions").join(Step::Index(at));
        let entry = entry.toned(if is_bad { Tone::Failure } else { Tone::Normal }).about(id);
        Some((gave_up, entry.cite(member.object.place_of(&path), path.to_prose())))
    };
    let mut entries: Vec<_> = all.chunk_by(told_alike).filter_map(entry).collect();
    // Giving up follows the failure that it shares a second with.
    entries.sort_by_key(|(gave_up, _)| *gave_up);
    entries.into_iter().map(|(_, entry)| entry).collect()
}

fn after_colon(message: &str) -> Option<Prose> {
    (!message.is_empty()).then(|| prose!(": {}", excerpt(message)))
}
