//! Kubernetes Events, in both their core and their `events.k8s.io` form.

use std::sync::Arc;

use rayon::prelude::*;

use super::index::without_generated_suffix;
use super::{Entry, Precision, Tone, Topic};
use crate::dump::Object;
use crate::value::prose::{ToProse, called, excerpt, prose, span};
use crate::value::time::Timestamp;

/// The API server's default for `--event-ttl`.
const LIFETIME_SECONDS: i64 = 3600;

const ROUTINE_REASONS: &[&str] = &[
    "Scheduled",
    "Pulling",
    "Pulled",
    "Created",
    "Started",
    "SuccessfulCreate",
    "SuccessfulDelete",
    "ScalingReplicaSet",
];

pub fn entries(events: &[&Arc<Object>]) -> Vec<Entry> {
    events.par_iter().filter_map(|event| entry(event)).collect()
}

fn entry(event: &Object) -> Option<Entry> {
    let (subject, body) = (event.subject.as_deref()?, event.body());
    let first_time = |fields: &[&str]| fields.iter().find_map(|field| body.dig(field).time());
    let time = first_time(&["firstTimestamp", "deprecatedFirstTimestamp", "eventTime"]).or(event.created);
    let last = first_time(&["series.lastObservedTime", "lastTimestamp", "deprecatedLastTimestamp"]);
    let count = ["series.count", "count", "deprecatedCount"].iter().find_map(|field| body.dig(field).int());
    let (reason, message) = (body["reason"].str(), body["message"].filled().unwrap_or(body["note"].str()));
    // The pods of one ReplicaSet say the same things, but for their names.
    let stem = without_generated_suffix(&subject.name).filter(|_| subject.kind.is("Pod")).unwrap_or(&subject.name);
    let words = message
        .split(' ')
        .map(|word| if word.contains(stem) && word.contains('-') { generalised(word, stem) } else { word });
    let key = format!(
        "{} {} {} {} {}",
        subject.kind.name,
        subject.namespace,
        stem,
        reason,
        words.collect::<Vec<_>>().join(" ")
    );
    let entry = Entry {
        last_time: last.filter(|last| Some(*last) > time),
        count: count.and_then(|count| count.try_into().ok()).unwrap_or(1).max(1),
        ..Entry::new(Topic::Event, time, prose!("{} {}: {}", subject, called(reason), excerpt(message)))
    };
    let tone = match body["type"].str() {
        "Warning" => Tone::Warning,
        _ if ROUTINE_REASONS.contains(&reason) => Tone::Routine,
        _ => Tone::Normal,
    };
    Some(entry.toned(tone).about(subject).repeats_as(key.to_prose()).cite(event.place(), event.id.to_prose()))
}

/// A word that names one pod of `stem` becomes `stem`.
fn generalised<'a>(word: &'a str, stem: &'a str) -> &'a str {
    let suffix = word.split_once(stem).and_then(|(_, rest)| rest.strip_prefix('-')).unwrap_or_default();
    if suffix.chars().take_while(char::is_ascii_alphanumeric).count() == 5 { stem } else { word }
}

/// Says so where the story began before the oldest Event that is left.
pub fn gap(events: &[&Arc<Object>], start: Option<Timestamp>, clock: Option<Timestamp>) -> Option<Entry> {
    let start = start?;
    let Some((oldest, event)) = events
        .iter()
        .filter_map(|event| Some((event.created.or(event.newest_time)?, event)))
        .min_by_key(|(time, _)| *time)
    else {
        let summary = "The dump has no Events: they were not collected, or had expired";
        return events.is_empty().then(|| Entry::new(Topic::Gap, None, summary));
    };
    let may_have_expired = start < oldest && clock?.as_second() - start.as_second() > LIFETIME_SECONDS;
    let summary = prose!(
        "No Event is older than this, {} into the story; by default they expire after an hour",
        span(start, oldest)
    );
    may_have_expired.then(|| {
        Entry::new(Topic::Gap, Some(oldest), summary)
            .bound(Precision::NoLaterThan)
            .cite(event.place(), "the oldest Event")
    })
}
