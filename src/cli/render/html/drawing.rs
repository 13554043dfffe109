//! A timeline as marks in lanes. Positions across are percentages, so it fits any width.

use crate::query::terms::time::Timestamp;
use crate::query::timeline::{Precision, ShownEntry, Topic};

const LANES: [(&str, &[Topic]); 4] = [
    ("Helm", &[Topic::Revision, Topic::Hook, Topic::Outcome, Topic::State]),
    ("Edits", &[Topic::Edit, Topic::Audit]),
    ("Workloads", &[Topic::Rollout, Topic::Container]),
    ("Cluster", &[Topic::Event, Topic::Condition, Topic::Flux, Topic::Gap]),
];
const LANE_HEIGHT: usize = 22;
const LEFT: f64 = 13.0;
const WIDTH: f64 = 81.0;
const MOST_TICKS: usize = 7;

pub struct Drawing {
    pub height: usize,
    /// Each with its height.
    pub lanes: Vec<(&'static str, usize)>,
    pub ticks: Vec<(String, String)>,
    pub marks: Vec<Mark>,
}

pub struct Mark {
    pub x: String,
    /// Where its repeats end.
    pub end: Option<String>,
    pub y: usize,
    pub class: &'static str,
    pub is_bound: bool,
    /// The revision that begins here.
    pub number: Option<u32>,
    pub title: String,
}

impl Drawing {
    /// None unless the entries span some time. Each distinct second gets the same room, since an
    /// incident takes minutes out of a history of months.
    pub fn of(story: &[&ShownEntry]) -> Option<Self> {
        let mut moments: Vec<_> = story.iter().flat_map(|entry| [entry.time, entry.last_time]).flatten().collect();
        moments.sort_unstable();
        moments.dedup_by_key(|time| time.as_second());
        let [first, .., last] = moments[..] else { return None };
        let x = |time: Timestamp| {
            let at = moments.partition_point(|moment| moment.as_second() < time.as_second());
            format!("{:.1}%", LEFT + WIDTH * at as f64 / (moments.len() - 1) as f64)
        };
        let used: Vec<_> =
            LANES.iter().filter(|(_, topics)| story.iter().any(|entry| topics.contains(&entry.topic))).collect();
        let y = |lane: usize| 20 + lane * LANE_HEIGHT;
        let mut by_alarm = story.to_vec();
        by_alarm.sort_by_key(|entry| (entry.topic == Topic::Revision, entry.tone));
        let marks = by_alarm.into_iter().filter_map(|entry| {
            Some(Mark {
                x: x(entry.time?),
                end: entry.last_time.map(x),
                y: y(used.iter().position(|(_, topics)| topics.contains(&entry.topic))?),
                class: entry.class(),
                number: entry.revision.filter(|number| entry.topic == Topic::Revision && *number < 1000),
                is_bound: entry.precision != Precision::Exact,
                title: format!("{} {}", entry.clock(), entry.summary),
            })
        });
        let format = if last.as_second() - first.as_second() < 86_400 { "%H:%M:%S" } else { "%m-%d %H:%M" };
        let ticks = moments.iter().rev().step_by(moments.len().div_ceil(MOST_TICKS));
        Some(Self {
            height: y(used.len()) + 8,
            lanes: used.iter().enumerate().map(|(at, (name, _))| (*name, y(at))).collect(),
            ticks: ticks.map(|time| (x(*time), time.strftime(format).to_string())).collect(),
            marks: marks.collect(),
        })
    }
}
