//! Which findings an entry of `ignore` covers. It never takes more with it than it names.

use regex::Regex;

use super::Config;
use crate::dump::{Pattern, Place};
use crate::release::Cluster;
use crate::rules::Finding;
use crate::value::prose::{Prose, prose};
use crate::value::time::{self, Timestamp};
use crate::value::{Path, PathPattern};

#[derive(Clone)]
pub struct Ignore {
    pub(super) rule: Option<Wildcard>,
    pub(super) release: Option<Wildcard>,
    pub(super) object: Option<Pattern>,
    pub(super) path: Option<Fields>,
    pub(super) manager: Option<Wildcard>,
    pub(super) known_issue: Option<Wildcard>,
    pub reason: String,
    pub until: Option<Until>,
    pub place: Place,
}

/// Only `*` is special, since a path has brackets and dots of its own.
#[derive(Clone)]
pub(super) struct Wildcard(Regex);

/// Fields as reports write them, with wildcards, or in one of the shorter ways that `blame --path` takes.
#[derive(Clone)]
pub(super) struct Fields(Wildcard, Option<PathPattern>);

/// The last moment at which an ignore holds.
#[derive(Clone, Copy)]
pub struct Until(pub Timestamp);

impl Wildcard {
    pub fn new(text: &str) -> Option<Self> {
        Regex::new(&format!("^{}$", regex::escape(text).replace(r"\*", ".*"))).ok().map(Self)
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}

impl Fields {
    pub fn new(text: &str) -> Option<Self> {
        Some(Self(Wildcard::new(text)?, text.parse().ok()))
    }

    fn cover(&self, path: &Path) -> bool {
        (1..=path.0.len()).any(|end| self.0.matches(&path.prefix(end).to_string()))
            || self.1.as_ref().is_some_and(|pattern| pattern.covers(path))
    }
}

impl Until {
    /// A date stands for its end.
    pub(super) fn parse(text: &str) -> Option<Self> {
        time::parse(&format!("{text}T23:59:59Z")).or_else(|| time::parse(text)).map(Self)
    }
}

impl Ignore {
    /// Each key must match all that the finding is about: every object, every field and every manager.
    fn matches(&self, finding: &Finding, cluster: &Cluster) -> bool {
        fn all<T>(items: &[T], test: impl Fn(&T) -> bool) -> bool {
            !items.is_empty() && items.iter().all(test)
        }
        let has_release = |wanted: &Wildcard| {
            let release = finding.release.as_ref();
            release.is_some_and(|release| wanted.matches(&release.name) || wanted.matches(&release.to_string()))
        };

        let is_manager = |wanted: &Wildcard| {
            all(&finding.managers, |manager| manager.as_ref().is_some_and(|manager| wanted.matches(manager)))
        };
        self.rule.as_ref().is_none_or(|wanted| wanted.matches(finding.rule))
            && self.release.as_ref().is_none_or(has_release)
            && self.object.as_ref().is_none_or(|wanted| all(finding.subjects(), |id| wanted.matches(id, &cluster.dump)))
            && self.path.as_ref().is_none_or(|wanted| all(&finding.paths, |path| wanted.cover(path)))
            && self.manager.as_ref().is_none_or(is_manager)
            && self.known_issue.as_ref().is_none_or(|wanted| finding.known_issue.iter().any(|id| wanted.matches(id)))
    }

    /// Why it does not hold for this dump.
    fn lapse(&self, cluster: &Cluster) -> Option<Prose> {
        let Until(until) = self.until?;
        let Some(clock) = cluster.clock() else {
            return Some(prose!(
                "The ignore at {} has an end, and the dump has no time; pass --captured-at.",
                self.place
            ));
        };
        (clock.as_second() > until.as_second()).then(|| prose!("The ignore at {} ended at {}.", self.place, until))
    }
}

impl Config {
    /// The position of the first entry that covers the finding.
    pub fn ignore_of(&self, finding: &Finding, cluster: &Cluster) -> Option<usize> {
        self.ignores.iter().position(|ignore| ignore.lapse(cluster).is_none() && ignore.matches(finding, cluster))
    }

    /// What to say of entries that would cover the finding, but for their end.
    pub fn lapses_for(&self, finding: &Finding, cluster: &Cluster) -> Vec<Prose> {
        let matching = self.ignores.iter().filter(|ignore| ignore.matches(finding, cluster));
        matching.filter_map(|ignore| ignore.lapse(cluster)).collect()
    }
}
