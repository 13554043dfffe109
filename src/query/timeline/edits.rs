//! Changes made outside Helm, dated by managedFields and signed by the audit log.

use std::collections::{BTreeMap, HashSet};

use super::index::Family;
use super::{Entry, MOST_CHANGES, Precision, Tone, Topic};
use crate::dump::{Lookup, Object};
use crate::kube::convert;
use crate::kube::managed::Actor;
use crate::mask::{Masker, Root};
use crate::release::Revision;
use crate::release::View;
use crate::release::changes::wording::{FieldChange, at_most};
use crate::release::drift::{Drift, Survey};
use crate::value::Path;
use crate::value::prose::{Prose, ToProse, called, ours, prose};
use crate::value::time::Timestamp;

pub fn entries(view: &View, family: &Family, masker: Masker) -> Vec<Entry> {
    let survey = Survey::of_base(view).unwrap_or_default();
    let mut by_writer: BTreeMap<_, Vec<&Drift>> = BTreeMap::new();
    for drift in survey.edits() {
        let write = view.signature_of(drift).map(|signature| (signature.time, &signature.event));
        by_writer.entry((&drift.object, drift.manager.as_deref(), drift.time, write)).or_default().push(drift);
    }
    let mut told: HashSet<_> =
        by_writer.keys().map(|(id, manager, time, _)| ((*id).clone(), manager.map(String::from), *time)).collect();
    let lasting = by_writer.values().filter_map(|drifts| lasting_edit(view, view.base()?, drifts, masker));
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
                let entry = other_write(object, &write.manager, write.time);
                entries.push(entry.signed(view.last_user_of(&object.id, write).as_ref()));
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
fn lasting_edit(view: &View, base: &Revision, drifts: &[&Drift], masker: Masker) -> Option<Entry> {
    let first = drifts.first()?;
    let id = &first.object;
    let signature = view.signature_of(first);
    let edit = |summary: Prose| {
        let exact = signature.filter(|signature| signature.is_the_write).map(|signature| signature.time);
        Entry::new(Topic::Edit, exact.or(first.time).or(view.cluster.clock()), summary)
            .bound(if exact.is_some() { Precision::Exact } else { Precision::NoLaterThan })
            .toned(Tone::Warning)
            .about(id)
    };
    let lookup = view.live(id);
    let Lookup::Found(live) = lookup else {
        let inferred =
            if matches!(lookup, Lookup::Absent(absence) if absence.is_inferred()) { " (inferred)" } else { "" };

        let lister =
            if view.release.rendering.is_some() { "Argo CD".into() } else { prose!("revision {}", base.number) };
        let entry = edit(prose!("{} went missing, though {} lists it{}", id, lister, ours(inferred)));
        return Some(entry.cite(base.place.clone(), "its manifest lists the object").signed(signature));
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
    let entry =
        edit(prose!("{} was edited outside {}{}", id, driver, how)).details(at_most(MOST_CHANGES, changes.collect()));
    let entry = entry.cite(live.place_of(&first.difference.live_path), first.path().to_prose());
    Some(entry.signed(signature))
}
