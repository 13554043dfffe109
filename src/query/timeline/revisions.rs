//! Each revision: what it changed, the hooks that it ran and how it ended.

use std::collections::HashSet;

use rayon::prelude::*;

use super::changes::{self, at_most};
use super::index::Index;
use super::{Entry, MOST_CHANGES, Precision, Tone, Topic};
use crate::mask::{Masker, Root};
use crate::release::Cluster;
use crate::release::{Content, Hook, Manifest, Masks, Recorded, Release, Revision, Status};
use crate::value::prose::{Prose, called, count, excerpt, joined, ours, prose, span};
use crate::value::time::Timestamp;
use crate::value::yaml::chunks;

/// Revisions are read in runs, each of which decodes one more for its first comparison.
const RUN: usize = 32;

/// An operation seldom runs longer, so a later bound on its end says less than its start does.
const LONGEST_OPERATION_SECONDS: i64 = 3600;

/// Writes the entries for one release's revisions.
pub struct HistoryWriter<'a> {
    pub cluster: &'a Cluster,
    pub release: &'a Release,
    pub masker: Masker<'a>,
    /// When Flux saw the newest attempt fail.
    pub failure_seen: Option<Timestamp>,
}

/// The revisions whose records only an older snapshot has.
pub fn recovered<'a>(release: &'a Release, index: &Index<'a>) -> Vec<Revision> {
    let records = index.pruned_records(&release.storage, &release.name).into_iter();
    let found = records.filter(|(number, _)| release.revision(*number).is_none());
    found.map(|(_, object)| Recorded::read(object).revision).collect()
}

impl HistoryWriter<'_> {
    /// `revisions` ascend.
    pub fn entries(&self, revisions: &[&Revision], index: &Index) -> Vec<Entry> {
        let authors = index.audit.authors(self.release);
        let tell_run = |start: usize| {
            let mut previous = start.checked_sub(1).map(|at| (revisions[at], revisions[at].content()));
            let mut entries = Vec::new();
            for (at, revision) in revisions.iter().copied().enumerate().skip(start).take(RUN) {
                let content = revision.content();
                let begun = self.beginning(revision, &content, previous.as_ref());
                entries.extend(gap(previous.as_ref().map(|(before, _)| *before), revision));
                entries.push(authors.get(&revision.number).map(|write| write.sign(begun.clone())).unwrap_or(begun));
                entries.extend(content.hooks.iter().flatten().filter_map(|hook| hook_run(revision, hook)));
                entries.extend(
                    failure(
                        revision,
                        revisions.get(at + 1).map_or(self.cluster.clock(), |next| next.updated),
                        self.failure_seen,
                    )
                    .into_iter()
                    .chain(removal(revision)),
                );
                previous = Some((revision, content));
            }
            entries
        };
        let told: Vec<_> = (0..revisions.len()).into_par_iter().step_by(RUN).flat_map_iter(tell_run).collect();
        let mut entries = fold_idle_revisions(told);
        entries.extend(self.standing());
        entries
    }

    fn beginning(&self, revision: &Revision, content: &Content, previous: Option<&(&Revision, Content)>) -> Entry {
        let chart = called(&revision.chart);
        let what = match (operation(revision), revision.rollback_target(), previous) {
            (_, Some(target), _) if chart.is_empty() => prose!("rollback to revision {}", target),
            (_, Some(target), _) => prose!("rollback to revision {} ({})", target, chart),
            _ if chart.is_empty() => "the dump does not say what it did".into(),
            ("install", ..) => prose!("install of {}", chart),
            (operation, _, Some((before, _))) if before.chart == revision.chart => {
                prose!("{} with the same chart, {}", ours(operation), chart)
            }
            (operation, _, Some((before, _))) if !before.chart.is_empty() => {
                prose!("{} from {} to {}", ours(operation), called(&before.chart), chart)
            }
            (operation, ..) => prose!("{} to {}", ours(operation), chart),
        };
        let outcome = ours(if revision.worked() && !revision.description.is_empty() { "; it succeeded" } else { "" });
        let changes = previous.and_then(|(_, before)| self.changes(before, content));
        let is_idle = changes.as_ref().is_some_and(Vec::is_empty);
        let details =
            if is_idle { vec!["no change to values or manifest".into()] } else { changes.unwrap_or_default() };
        let entry =
            Entry::new(Topic::Revision, revision.updated, prose!("Revision {}: {}{}", revision.number, what, outcome));
        let entry = entry.details(at_most(MOST_CHANGES, details)).in_revision(revision.number);
        Entry { repeat_key: is_idle.then(|| prose!("{}{}", what, outcome)), ..entry }
            .cite(revision.place.clone(), prose!("revision {}", revision.number))
    }

    /// None where the dump lacks either manifest.
    fn changes(&self, before: &Content, after: &Content) -> Option<Vec<Prose>> {
        let (old, new) = (before.manifest.as_ref()?, after.manifest.as_ref()?);
        let values = before
            .values
            .iter()
            .zip(&after.values)
            .flat_map(|(old, new)| changes::between(old, new, Root::Values, self.masker));
        let mut lines: Vec<_> = values.map(|change| prose!("value {}", change.sentence())).collect();
        let (old, new) = (self.documents_not_in(old, new), self.documents_not_in(new, old));
        if !old.unreadable.is_empty() || !new.unreadable.is_empty() {
            lines.push("a document of the manifest changed, and cannot be read".into());
            return Some(lines);
        }
        let mut relabelled = 0;
        for document in &new.documents {
            let Some(was) = old.get(&document.id) else {
                lines.push(prose!("{} added", document.id));
                continue;
            };
            let mut fields = changes::between(&was.body, &document.body, Root::Object, self.masker);
            relabelled += usize::from(fields.extract_if(.., |field| is_version_label(&field.path)).count() > 0);
            lines.extend(fields.iter().map(|field| prose!("{} {}", document.id, field.sentence())));
        }
        lines.extend(
            old.documents.iter().filter(|was| new.get(&was.id).is_none()).map(|was| prose!("{} removed", was.id)),
        );
        lines.extend((relabelled > 0).then(|| prose!("version labels of {}", count(relabelled, "object"))));
        Some(lines)
    }

    /// Most documents stay the same from one revision to the next, and need not be parsed.
    fn documents_not_in(&self, manifest: &str, other: &str) -> Manifest {
        let known: HashSet<_> = chunks(other).map(|(_, _, text)| text).collect();
        let own: Vec<_> = chunks(manifest).map(|(_, _, text)| text).filter(|text| !known.contains(text)).collect();
        let dump = &self.cluster.dump;
        let text =
            own.iter().map(|text| format!("---\n{text}{}", if text.ends_with('\n') { "" } else { "\n" })).collect();
        Manifest::parse(text, &self.release.namespace, dump, Masks::HideValues)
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

fn is_version_label(path: &str) -> bool {
    ["labels[\"helm.sh/chart\"]", "labels[\"app.kubernetes.io/version\"]", "labels.chart"]
        .iter()
        .any(|end| path.ends_with(end))
}

fn operation(revision: &Revision) -> &'static str {
    let says = |starts: &[&str]| starts.iter().any(|start| revision.description.starts_with(start));
    match revision.status {
        _ if revision.status == Status::PendingRollback || says(&["Rollback "]) => "rollback",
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
