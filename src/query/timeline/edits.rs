//! Changes made outside Helm, dated by managedFields and signed by the audit log.

use std::collections::{BTreeMap, HashSet};

use super::changes::{FieldChange, at_most};
use super::index::{Family, Index};
use super::{Entry, MOST_CHANGES, Precision, Tone, Topic};
use crate::dump::{Lookup, Object};
use crate::kube::managed::Actor;
use crate::kube::{ObjectId, convert};
use crate::mask::{Masker, Root};
use crate::release::Revision;
use crate::release::View;
use crate::release::drift::{Drift, Survey};
use crate::value::Path;
use crate::value::prose::{Prose, ToProse, called, ours, prose};
use crate::value::time::Timestamp;

/// How far apart the audit log and managedFields may date one write.
const SAME_WRITE_SECONDS: i64 = 2;

pub fn entries(view: &View, family: &Family, index: &Index, masker: Masker) -> Vec<Entry> {
    let survey = Survey::of_base(view).unwrap_or_default();
    let mut by_writer: BTreeMap<_, Vec<&Drift>> = BTreeMap::new();
    for drift in survey.edits() {
        by_writer.entry((&drift.object, drift.manager.as_deref(), drift.time)).or_default().push(drift);
    }
    let mut told: HashSet<_> =
        by_writer.keys().map(|(id, manager, time)| ((*id).clone(), manager.map(String::from), *time)).collect();
    let lasting = by_writer.values().filter_map(|drifts| lasting_edit(view, view.base()?, drifts, index, masker));
    let mut entries: Vec<_> = lasting.collect();
    let records = view.release.revisions.iter().filter_map(|revision| Some(&revision.record.as_ref()?.object));
    for object in family
        .members
        .iter()
        .map(|member| member.object)
        .chain(records)
        .filter(|object| object.managers.iter().any(|name| is_editor(name)))
    {
        for write in object.managed_fields().iter().filter(|write| is_editor(&write.manager) && write.time.is_some()) {
            if told.insert((object.id.clone(), Some(write.manager.to_string()), write.time)) {
                entries.push(signed(
                    other_write(object, &write.manager, write.time),
                    &object.id,
                    &write.manager,
                    index,
                ));
            }
        }
    }
    entries
}

fn is_editor(manager: &str) -> bool {
    Actor::of(manager) == Actor::Person && manager != "kubectl-create"
}

/// A write that left no drift, such as a restart or a patched record.
fn other_write(object: &Object, manager: &str, time: Option<Timestamp>) -> Entry {
    let entry =
        Entry::new(Topic::Edit, time, prose!("{} was last written by hand with {}", object.id, called(manager)));
    entry
        .toned(Tone::Warning)
        .about(&object.id)
        .cite(object.place_of(&Path::dotted("metadata.managedFields")), "metadata.managedFields")
}

/// The fields of one object that one manager has made differ from the manifest.
fn lasting_edit(view: &View, base: &Revision, drifts: &[&Drift], index: &Index, masker: Masker) -> Option<Entry> {
    let first = drifts.first()?;
    let id = &first.object;
    let edit = |time: Option<Timestamp>, summary: Prose| {
        Entry::new(Topic::Edit, time.or(view.cluster.clock()), summary)
            .bound(Precision::NoLaterThan)
            .toned(Tone::Warning)
            .about(id)
    };
    let lookup = view.live(id);
    let Lookup::Found(live) = lookup else {
        let inferred =
            if matches!(lookup, Lookup::Absent(absence) if absence.is_inferred()) { " (inferred)" } else { "" };
        let deletion = index.audit.writes_to(id).last().filter(|write| write.verb == "delete");
        let lister =
            if view.release.rendering.is_some() { "Argo CD".into() } else { prose!("revision {}", base.number) };
        let entry = edit(
            deletion.map(|write| write.time),
            prose!("{} went missing, though {} lists it{}", id, lister, ours(inferred)),
        );
        let entry = entry.cite(base.place.clone(), "its manifest lists the object");
        return Some(deletion.map(|write| write.sign(entry.clone().bound(Precision::Exact))).unwrap_or(entry));
    };
    let manifest = view.manifest(base).ok()?;
    let stated = &manifest.get(id)?.body;
    let stored = convert::as_stored(&id.kind, stated, &live.object.api_version);
    let (before, after) =
        (masker.tree(stored.as_ref().unwrap_or(stated), Root::Object), masker.tree(&live.body, Root::Object));
    let changes = drifts.iter().map(|drift| &drift.difference).map(|found| {
        FieldChange::new(found.change, (&found.stated_path, &before), (&found.live_path, &after), masker).sentence()
    });
    let how = first
        .manager
        .as_ref()
        .map_or("; nothing records with what".into(), |manager| prose!(" with {}", called(manager)));
    let driver = ours(if view.release.rendering.is_some() { "Argo CD" } else { "Helm" });
    let entry = edit(first.time, prose!("{} was edited outside {}{}", id, driver, how))
        .details(at_most(MOST_CHANGES, changes.collect()));
    let entry = entry.cite(live.object.place_of(&first.difference.live_path), first.path().to_prose());
    Some(match first.manager.as_ref().filter(|_| first.time.is_some()) {
        Some(manager) => signed(entry, id, manager, index),
        None => entry,
    })
}

fn signed(entry: Entry, id: &ObjectId, manager: &str, index: &Index) -> Entry {
    let Some(second) = entry.time.map(Timestamp::as_second) else { return entry };
    let writes = index.audit.writes_to(id);
    let near = &writes[writes.partition_point(|write| write.time.as_second() < second - SAME_WRITE_SECONDS)..];
    let near = near.iter().take_while(|write| write.time.as_second() <= second + SAME_WRITE_SECONDS);
    // Naming the wrong person is worse than naming none.
    match near.filter(|write| write.is_by(manager)).collect::<Vec<_>>().as_slice() {
        [write, others @ ..] if others.iter().all(|other| other.actor() == write.actor()) => write.sign(entry),
        _ => entry,
    }
}
