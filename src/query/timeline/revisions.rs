//! Each revision: what it changed, the hooks that it ran and how it ended.

use std::collections::HashMap;

use rayon::prelude::*;

use super::{Entry, MOST_CHANGES, Precision, Tone, Topic};
use crate::mask::{Masker, Root};
use crate::release::changes::values::ValueChanges;
use crate::release::changes::wording::{self, at_most, is_version_label};
use crate::release::changes::{Act, Changes, Effect, LONGEST_OPERATION_SECONDS, Source, Version};
use crate::release::{Cluster, Hook, Release, Revision, Status};
use crate::value::prose::{Prose, called, count, excerpt, joined, ours, prose, span};
use crate::value::time::Timestamp;

/// Writes the entries for one release's revisions.
pub struct HistoryWriter<'a> {
    pub cluster: &'a Cluster,
    pub release: &'a Release,
    pub masker: Masker<'a>,
    /// When Flux saw the newest attempt fail.
    pub failure_seen: Option<Timestamp>,
}

impl HistoryWriter<'_> {
    pub fn entries(&self, changes: &Changes) -> Vec<Entry> {
        let (versions, acts) = (&changes.versions, changes.by_revision());
        let tell = |(at, version): (usize, &Version)| {
            let (revision, previous) = (&version.revision, at.checked_sub(1).map(|at| &versions[at]));
            let over = versions.get(at + 1).map_or(self.cluster.clock(), |next| next.revision.updated);
            let mut entries = Vec::from_iter(gap(previous.map(|previous| &previous.revision), revision));
            entries.push(self.beginning(version, previous, &acts).signed(version.signature.as_ref()));
            entries.extend(version.hooks.iter().filter_map(|hook| hook_run(revision, hook)));
            entries.extend(failure(revision, over, self.failure_seen).into_iter().chain(removal(revision)));
            entries
        };
        let mut entries = fold_idle_revisions(versions.par_iter().enumerate().flat_map_iter(tell).collect());
        entries.extend(self.standing());
        entries
    }

    fn beginning(&self, version: &Version, previous: Option<&Version>, acts: &HashMap<u32, Vec<&Act>>) -> Entry {
        let revision = &version.revision;
        let chart = called(&revision.chart);
        let what = match (operation(revision), revision.rollback_target(), previous.map(|previous| &previous.revision))
        {
            (_, Some(target), _) if chart.is_empty() => prose!("rollback to revision {}", target),
            (_, Some(target), _) => prose!("rollback to revision {} ({})", target, chart),
            _ if chart.is_empty() => "the dump does not say what it did".into(),
            ("install", ..) => prose!("install of {}", chart),
            (operation, _, Some(before)) if before.chart == revision.chart => {
                prose!("{} with the same chart, {}", ours(operation), chart)
            }
            (operation, _, Some(before)) if !before.chart.is_empty() => {
                prose!("{} from {} to {}", ours(operation), called(&before.chart), chart)
            }
            (operation, ..) => prose!("{} to {}", ours(operation), chart),
        };
        let outcome = ours(if revision.worked() && !revision.description.is_empty() { "; it succeeded" } else { "" });
        let acts = acts.get(&revision.number).map_or(&[][..], Vec::as_slice);
        let changes = previous.and_then(|before| self.changes(before, version, acts));
        let is_idle = changes.as_ref().is_some_and(Vec::is_empty);
        let details =
            if is_idle { vec!["no change to values or manifest".into()] } else { changes.unwrap_or_default() };
        let entry =
            Entry::new(Topic::Revision, revision.updated, prose!("Revision {}: {}{}", revision.number, what, outcome));
        let entry = entry.details(at_most(MOST_CHANGES, details)).in_revision(revision.number);
        let changed = acts.iter().map(|act| act.object.clone()).collect();
        Entry { changed, repeat_key: is_idle.then(|| prose!("{}{}", what, outcome)), ..entry }
            .cite(revision.place.clone(), prose!("revision {}", revision.number))
    }

    /// None where the dump lacks either manifest.
    fn changes(&self, before: &Version, after: &Version, acts: &[&Act]) -> Option<Vec<Prose>> {
        before.documents.as_ref().and(after.documents.as_ref())?;
        let (mut lines, mut defaults) = (Vec::new(), Vec::new());
        if let Some(values) = ValueChanges::between(Some(before), after) {
            let found = values.leaves.iter().map(|leaf| (leaf.path.clone(), leaf.change)).collect();
            let shown = wording::described(found, &values.before, &values.after, Root::Values, self.masker);
            for (leaf, shown) in values.leaves.iter().zip(shown) {
                match leaf.source {
                    Source::Values => lines.push(prose!("value {}", shown.sentence())),
                    _ => defaults.push(prose!("chart default {}", shown.sentence())),
                }
            }
        }
        // A new chart may have hundreds, which must not push out what happened to the objects.
        lines.extend(at_most(MOST_CHANGES / 4, defaults));
        if !before.is_whole || !after.is_whole {
            lines.push("a document of the manifest cannot be read".into());
        }
        let mut relabelled = 0;
        for act in acts {
            let (labels, fields): (Vec<_>, Vec<_>) = act.fields.iter().partition(|field| is_version_label(&field.path));
            relabelled += usize::from(!labels.is_empty());
            for (field, shown) in fields.iter().zip(wording::of_fields(fields.iter().copied(), self.masker)) {
                let what = match (field.path.is_root(), field.new_value()) {
                    (true, Some(_)) => "added".into(),
                    (true, None) => "removed".into(),
                    (false, _) => shown.sentence(),
                };
                let remark = match act.effect {
                    Effect::NotApplied => " (not applied)",
                    _ if field.undoes_edit => " (undoes a hand edit)",
                    _ => "",
                };
                lines.push(prose!("{} {}{}", act.object, what, ours(remark)));
            }
        }
        lines.extend((relabelled > 0).then(|| prose!("version labels of {}", count(relabelled, "object"))));
        Some(lines)
    }

    /// Closes the story of a release that did not end well.
    fn standing(&self) -> Option<Entry> {
        let Some(newest) = self.release.newest() else {
            return Some(Entry::new(Topic::Gap, None, "The dump has no revision of this release"));
        };
        if matches!(newest.status, Status::Deployed | Status::Uninstalled | Status::Unknown) {
            return None;
        }
        let clock = self.cluster.clock().max(newest.since());
        let age = newest.since().zip(clock).map(|(since, now)| prose!(", {} after it began", span(since, now)));
        let summary =
            prose!("The dump ends with revision {} {}{}", newest.number, newest.status, age.unwrap_or_default());
        let worked = self.release.last_that_worked().filter(|worked| worked.number != newest.number);
        let detail = worked.map(|worked| prose!("revision {} is the last that worked", worked.number));
        let entry =
            Entry::new(Topic::State, clock, summary).toned(Tone::Failure).details(detail).in_revision(newest.number);
        Some(entry.cite(newest.place_of_label(), "the newest revision's status"))
    }
}

fn operation(revision: &Revision) -> &'static str {
    let says = |starts: &[&str]| starts.iter().any(|start| revision.description.starts_with(start));
    match revision.status {
        _ if revision.is_rollback() => "rollback",
        _ if revision.number == 1 || says(&["Install ", "Initial install", "Release \""]) => "install",
        Status::PendingInstall => "install",
        _ => "upgrade",
    }
}

fn gap(previous: Option<&Revision>, next: &Revision) -> Option<Entry> {
    let (first, last) = (previous.map_or(1, |before| before.number.saturating_add(1)), next.number.checked_sub(1)?);
    let which =
        if first == last { prose!("Revision {} is", first) } else { prose!("Revisions {} to {} are", first, last) };
    let entry =
        Entry::new(Topic::Gap, next.updated, prose!("{} not in the dump: pruned, deleted or not collected", which));
    let entry = entry.bound(Precision::NoLaterThan).in_revision(last);
    (first <= last).then(|| entry.cite(next.place.clone(), prose!("revision {} is the next", next.number)))
}

fn hook_run(revision: &Revision, hook: &Hook) -> Option<Entry> {
    // A rollback copies its target's hooks together with their old runs.
    let time = hook.started.or(hook.completed).filter(|time| Some(*time) >= revision.updated)?;
    let took = hook
        .started
        .zip(hook.completed)
        .map(|(start, end)| prose!("ran for {} and ", span(start, end)))
        .unwrap_or_default();
    let (ended, tone) = match hook.phase.as_str() {
        "Failed" => (prose!("{}failed", took), Tone::Failure),
        "Running" | "Unknown" => ("started, and no end was recorded".into(), Tone::Warning),
        _ => (prose!("{}succeeded", took), Tone::Normal),
    };
    let summary = prose!(
        "Hook {}/{} ({}) {}",
        called(&hook.kind),
        called(&hook.name),
        joined(hook.events.iter().map(called), ", "),
        ended
    );
    let entry = Entry::new(Topic::Hook, Some(time), summary).toned(tone).in_revision(revision.number);
    Some(entry.cite(revision.place.clone(), prose!("last_run in revision {}", revision.number)))
}

/// Helm keeps no time for a failure, but it precedes the record's last write, Flux's report of it, and `over`:
/// the next revision or the dump.
fn failure(revision: &Revision, over: Option<Timestamp>, seen: Option<Timestamp>) -> Option<Entry> {
    if revision.failure().is_none() && revision.status != Status::Failed {
        return None;
    }
    let is_near = |time: &Timestamp| {
        revision
            .updated
            .is_none_or(|start| (0..LONGEST_OPERATION_SECONDS).contains(&(time.as_second() - start.as_second())))
    };
    let latest = [last_write(revision), over, seen].into_iter().flatten().filter(is_near).min();
    let error = revision.failure().unwrap_or(&revision.description);
    let summary = prose!(
        "Revision {} failed{}{}",
        revision.number,
        ours(if error.is_empty() { "" } else { ": " }),
        excerpt(error)
    );
    let entry = Entry::new(Topic::Outcome, latest.or(revision.updated), summary)
        .toned(Tone::Failure)
        .in_revision(revision.number);
    let entry = entry.bound(if latest.is_some() { Precision::NoLaterThan } else { Precision::NoEarlierThan });
    Some(entry.cite(revision.place.clone(), prose!("the description of revision {}", revision.number)))
}

/// From managedFields. The `modifiedAt` label is no clock: an upgrade inherits it from the revision before.
fn last_write(revision: &Revision) -> Option<Timestamp> {
    let object = &revision.record.as_ref()?.object;
    object.newest_time.filter(|_| !object.managers.is_empty())
}

fn removal(revision: &Revision) -> Option<Entry> {
    let (summary, tone) = match revision.status {
        Status::Uninstalled => ("The release was uninstalled, and its history kept", Tone::Normal),
        Status::Uninstalling => ("An uninstall began", Tone::Warning),
        _ => return None,
    };
    let entry = Entry::new(Topic::Revision, revision.since(), summary).toned(tone).in_revision(revision.number);
    let entry = entry.bound(if revision.deleted.is_some() { Precision::Exact } else { Precision::NoEarlierThan });
    Some(entry.cite(revision.place.clone(), prose!("revision {}", revision.number)))
}

/// A controller in a loop makes thousands of revisions that change nothing.
fn fold_idle_revisions(entries: Vec<Entry>) -> Vec<Entry> {
    let mut folded: Vec<Entry> = Vec::new();
    for entry in entries {
        match (folded.last_mut(), &entry.repeat_key) {
            (Some(run), Some(what)) if run.repeat_key.as_ref() == Some(what) && run.actor == entry.actor => {
                run.summary =
                    prose!("Revisions {} to {}: {}", run.revision.unwrap_or(0), entry.revision.unwrap_or(0), what);
                run.absorb(entry);
            }
            _ => folded.push(entry),
        }
    }
    folded
}
