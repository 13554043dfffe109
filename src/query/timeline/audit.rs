//! The API server's audit log, which alone names the user behind a write.

use std::collections::{HashMap, HashSet};

use super::{Entry, MOST_CHANGES, Tone, Topic};
use crate::dump::Write;
use crate::kube::ObjectId;
use crate::kube::managed::Actor;
use crate::release::changes::wording::{self, at_most};
use crate::release::changes::{Act, Signature};
use crate::release::record::split_name;
use crate::release::{Inventory, View};
use crate::value::prose::{Prose, called, joined, ours, prose};

const RECORD_PREFIX: &str = "sh.helm.release.v1.";

/// An uninstall deletes the records, and then only the log knows who did it.
pub fn of_vanished_releases(inventory: &Inventory) -> Vec<Entry> {
    let recorded = inventory.releases.iter().filter(|release| !release.revisions.is_empty());
    let known: HashSet<_> = recorded.map(|release| (&*release.storage.namespace, &*release.name)).collect();
    let wanted = inventory.cluster.selection.namespace.as_deref();
    let mut entries = Vec::new();
    for write in inventory.cluster.dump.writes.iter().filter(|write| write.name.starts_with(RECORD_PREFIX)) {
        let (namespace, Some((name, _))) = (&*write.namespace, split_name(&write.name)) else { continue };
        let may_be_record = write.group.is_empty() && matches!(&*write.resource, "secrets" | "configmaps");
        if !may_be_record || known.contains(&(namespace, name)) || wanted.is_some_and(|wanted| wanted != namespace) {
            continue;
        }
        let (did, tone) = match &*write.verb {
            "create" => ("began a revision", Tone::Normal),
            "delete" => ("deleted a record", Tone::Warning),
            _ => continue,
        };
        let summary = prose!(
            "{} {} of {}/{}, whose history is not in the dump",
            write.actor(),
            ours(did),
            called(namespace),
            called(name)
        );
        let entry = Entry::new(Topic::Audit, Some(write.time), summary.clone()).toned(tone).repeats_as(summary);
        entries.push(entry.signed(Some(&Signature::of(write))));
    }
    entries
}

/// Helm's own writes are left out: its revisions tell them.
pub fn entries(view: &View, ids: &[ObjectId]) -> Vec<Entry> {
    let (release, dump) = (view.release, view.dump);
    let record = |write: &Write| release.storage.driver().kind().named(&release.storage.namespace, &write.name);
    let of_records = release.writes_to_records(dump).into_iter().map(|(_, write)| (record(write), write));
    let of_objects = ids.iter().flat_map(|id| dump.writes_to(id).iter().map(|write| (id.clone(), write)));
    let mut acts = HashMap::<_, Vec<_>>::new();
    for act in view.changes().acts.iter().filter(|act| act.is_edit) {
        if let Some(signature) = act.signature.as_ref().filter(|signature| signature.is_the_write) {
            acts.entry((&act.object, &signature.event)).or_default().push(act);
        }
    }
    let by_others = of_records.chain(of_objects).filter(|(_, write)| !write.is_helms());
    by_others
        .map(|(id, write)| entry(view, write, &id, acts.get(&(&id, &write.id)).map_or(&[], Vec::as_slice)))
        .collect()
}

fn entry(view: &View, write: &Write, id: &ObjectId, acts: &[&Act]) -> Entry {
    let did = match (&*write.verb, &*write.subresource) {
        (_, "scale") => "scaled",
        (_, "eviction") => "evicted",
        (_, "exec" | "attach" | "portforward") => "connected to",
        ("create", _) => "created",
        ("delete", _) => "deleted",
        ("patch", _) => "patched",
        _ => "updated",
    };
    let with = if write.program.is_empty() { Prose::default() } else { prose!(" with {}", called(&write.program)) };
    let summary = prose!("{} {} {}{}", write.actor(), ours(did), id, with);
    let is_by_hand = Actor::of(&write.program) == Actor::Person;
    let fields = acts.iter().flat_map(|act| &act.fields).filter(|field| !field.path.is_root());
    let is_routine = !is_by_hand && fields.clone().all(|field| field.is_routine);
    let details: Vec<_> = wording::of_fields(fields, view.masker()).iter().map(|change| change.sentence()).collect();
    // Writes fold only if they did the same, or are a controller's daily work.
    let key = if is_routine { summary.clone() } else { prose!("{}{}", summary, joined(&details, "")) };
    let entry = Entry::new(Topic::Audit, Some(write.time), summary).about(id).details(at_most(MOST_CHANGES, details));
    entry
        .toned(if is_by_hand { Tone::Warning } else { Tone::Normal })
        .repeats_as(key)
        .signed(Some(&Signature::of(write)))
}
