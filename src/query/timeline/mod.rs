//! What happened when: every dated trace in a dump, merged into one masked account.

mod audit;

mod edits;
mod entry;
mod events;
mod index;
mod objects;
mod report;
mod revisions;
mod story;
mod syncs;
mod window;

use std::collections::{HashMap, HashSet};

pub use crate::release::changes::Precision;
pub use entry::{Tone, Topic};
pub(super) use index::Index;
use rayon::prelude::*;
pub use report::{Focus, TimelineReport};
pub use story::StoryReport;
pub use window::{Moment, Window};

use crate::kube::ObjectId;
use crate::kube::health::condition_is;
use crate::mask::{Masker, NoDump, Secrets, Shown};
use crate::release::{Cluster, Inventory, Release, View};
use crate::value::prose::Prose;
use crate::value::time::Timestamp;

/// How many changed fields one entry lists.
const MOST_CHANGES: usize = 8;

/// An entry as it is written, and as it is shown.
type Entry = entry::Entry<Prose>;
pub type ShownEntry = entry::Entry<Shown>;

/// One release's entries, and what the rest of the dump needs to know of it.
struct Account<'a> {
    story: Option<StoryReport>,
    entries: Vec<ShownEntry>,
    events: Vec<&'a ObjectId>,
    secrets: Secrets,
}

/// The entries of the selected releases and their surroundings, oldest first.
pub fn entries(inventory: &Inventory, window: Window) -> Vec<ShownEntry> {
    entries_and_stories(inventory, window, false).0
}

/// A story needs the release's findings, so it is told only if it is asked for.
fn entries_and_stories(
    inventory: &Inventory,
    window: Window,
    with_stories: bool,
) -> (Vec<ShownEntry>, Vec<StoryReport>) {
    let cluster = &inventory.cluster;
    let index = Index::new(&cluster.dump);

    let mut accounts: Vec<_> = inventory
        .selected()
        .into_par_iter()
        .with_max_len(1)
        .map(|release| account(cluster, release, &index, window, with_stories))
        .collect();
    let mut entries = surroundings(inventory, &accounts, &index, window);
    let stories = accounts.iter_mut().filter_map(|account| account.story.take()).collect();
    entries.extend(accounts.into_iter().flat_map(|account| account.entries));
    let start = entries.iter().filter_map(|entry| entry.time).min();
    entries.extend(
        events::gap(&index.events, start, cluster.clock())
            .filter(|gap| window.admits(gap))
            .map(|gap| gap.shown(cluster.masker(&NoDump))),
    );
    entries.sort_by(|a, b| order(a).cmp(&order(b)));
    (entries, stories)
}

fn order<Text>(entry: &entry::Entry<Text>) -> impl Ord {
    (entry.time.map(Timestamp::as_second), &entry.release, &entry.storage, entry.revision, entry.topic)
}

fn account<'a>(
    cluster: &'a Cluster,
    release: &'a Release,
    index: &Index<'a>,
    window: Window,
    with_story: bool,
) -> Account<'a> {
    let view = View::new(cluster, release);
    let (family, masker) = (index.family(&view), view.masker());

    let failure_seen = index.drivers.driven(&view).and_then(|driven| {
        condition_is(&driven.helm_release()?.resource.body, "Released", "False")?["lastTransitionTime"].time()
    });
    let mut entries = revisions::HistoryWriter { cluster, release, masker, failure_seen }.entries(view.changes());
    entries.retain(|entry| entry.topic != Topic::State || release.rendering.is_none());
    entries.extend(syncs::entries(&view));
    let begun = entries.iter().filter(|entry| entry.topic == Topic::Revision);
    let mut starts: Vec<_> = begun.filter_map(|entry| Some((entry.time?.as_second(), entry.revision))).collect();
    starts.sort_unstable();
    let events = index.events_of(&family);
    entries.extend(once_each(family.members.iter().flat_map(objects::entries)));
    entries.extend(edits::entries(&view, &family, masker));
    entries.extend(audit::entries(&view, &family.ids));
    entries.extend(events::entries(&events));
    for entry in &mut entries {
        let begun =
            &starts[..starts.partition_point(|(start, _)| Some(*start) <= entry.time.map(Timestamp::as_second))];
        entry.revision = entry.revision.or(begun.last().and_then(|(_, number)| *number));
    }
    let mut entries = finish(entries, window, masker);
    for entry in &mut entries {
        (entry.release, entry.storage) = (Some(release.into()), Some(release.storage.clone()));
    }
    let events = events.iter().map(|event| &event.id).collect();
    let story = with_story.then(|| story::tell(&view, &index.drivers)).flatten();
    Account { story, entries, events, secrets: view.known_secrets() }
}

/// What belongs to no release but may explain one: other warnings, such as a node's, the controllers above,
/// and releases that only the audit log remembers.
fn surroundings(inventory: &Inventory, accounts: &[Account], index: &Index, window: Window) -> Vec<ShownEntry> {
    let cluster @ Cluster { selection, dump, .. } = &inventory.cluster;
    if !selection.is_by_namespace_at_most() {
        return Vec::new();
    }
    let in_scope = |id: &ObjectId| selection.namespace.as_ref().is_none_or(|wanted| id.namespace == wanted);
    let told: HashSet<_> = accounts.iter().flat_map(|account| &account.events).copied().collect();
    let others: Vec<_> =
        index.events.iter().copied().filter(|event| in_scope(&event.id) && !told.contains(&event.id)).collect();
    let mut entries = events::entries(&others);
    entries.retain(|entry| entry.tone >= Tone::Warning);
    entries.extend(audit::of_vanished_releases(inventory));
    let remote =
        index.drivers.helm_releases.iter().filter(|release| release.is_remote()).map(|release| &release.resource);
    let controllers: Vec<_> =
        index.drivers.kustomizations.iter().chain(remote).filter(|found| in_scope(&found.object.id)).collect();
    let family = index.family_of(dump, controllers.iter().map(|found| found.object.id.clone()).collect());
    entries.extend(once_each(family.members.iter().flat_map(objects::entries)));
    if entries.is_empty() {
        return Vec::new();
    }
    let mut secrets = Secrets::default();
    for account in accounts {
        secrets.absorb(&account.secrets);
    }

    finish(entries, window, cluster.masker(&secrets))
}

/// Several snapshots of one object tell much the same.
fn once_each(entries: impl Iterator<Item = Entry>) -> impl Iterator<Item = Entry> {
    let mut seen = HashSet::new();
    entries.filter(move |entry| seen.insert((entry.time, entry.object.clone(), entry.summary.clone())))
}

/// Filters, folds repeats, and masks.
fn finish(mut entries: Vec<Entry>, window: Window, masker: Masker) -> Vec<ShownEntry> {
    entries.retain(|entry| window.admits(entry));
    entries.sort_by(|a, b| order(a).cmp(&order(b)));
    let (mut folded, mut firsts) = (Vec::<Entry>::new(), HashMap::new());
    for mut entry in entries {
        let first = entry
            .repeat_key
            .take()
            .map(|key| *firsts.entry((entry.topic, entry.revision, key)).or_insert(folded.len()));
        match first.and_then(|at| folded.get_mut(at)) {
            Some(first) => first.absorb(entry),
            None => folded.push(entry),
        }
    }
    folded.into_par_iter().map(|entry| entry.shown(masker)).collect()
}
