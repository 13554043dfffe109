//! Builds a release's history from its records, from whatever else saw its revisions, and from what was lost.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::groups::Key;
use super::opened::Opened;
use super::payload_json::Reader;
use super::revision::Recorded;
use super::{Payload, Release, Revision, Sighting, Status, record};
use crate::dump::{Dump, Extent, Gap, Loss, Object, Part, Problem, Scope};
use crate::value::Path;

/// A longer history keeps its contents packed, but for the newest few.
const MOST_UNPACKED: usize = 16;
/// One reader takes this many records in a row, since each repeats most of the one before.
const RUN: usize = 12;

/// Inflates each record of a group, once. `is_a_group` tells whether a name has records of its own in this storage.
pub fn decode(
    (storage, label): &Key,
    records: &[Arc<Object>],
    opened: &Opened,
    is_a_group: &dyn Fn(&str) -> bool,
    problems: &mut Vec<Problem>,
) -> Vec<Release> {
    let highest = records.iter().filter_map(|object| record::stated_number(object)).max().unwrap_or(0);
    let read = |reader: &mut Reader, object: &Arc<Object>| {
        let mut recorded = opened.current(object).cloned().unwrap_or_else(|| Recorded::read(object, reader));
        if records.len() > MOST_UNPACKED && highest.saturating_sub(recorded.revision.number) > 2 {
            recorded.revision.pack_content();
        }
        recorded
    };
    let recorded: Vec<_> = records.par_iter().with_min_len(RUN).map_init(Reader::default, read).collect();
    // A release that was renamed by copying its records goes on under the new name, old payloads and all.
    let lives_under_label = recorded.iter().any(|one| one.name == *label);
    let mut by_name = BTreeMap::<String, Vec<Recorded>>::new();
    for one in recorded {
        let keeps_label = one.name.is_empty() || lives_under_label || is_a_group(&one.name);
        by_name.entry(if keeps_label { label.clone() } else { one.name.clone() }).or_default().push(one);
    }
    let mut releases = Vec::new();
    for (name, mut recorded) in by_name {
        let mut release = Release::new(&name, &storage.namespace, storage.clone());
        release.revisions.reserve_exact(recorded.len());
        // Of two records of one revision, the one under Helm's own name counts.
        recorded.sort_by_key(|one| (one.revision.number, !one.revision.is_stored_as(&release)));
        for Recorded { revision, namespace, .. } in recorded {
            if release.add_record(revision, problems) && !namespace.is_empty() {
                release.namespace = namespace;
            }
        }
        if !release.revisions.is_empty() {
            releases.push(release);
        }
    }
    releases
}

impl Revision {
    fn is_stored_as(&self, release: &Release) -> bool {
        self.record.as_ref().is_some_and(|record| record.object.id.name == release.record_name(self.number))
    }

    pub(super) fn pack_content(&mut self) {
        if let Some(kept) = self.record.as_mut().and_then(|record| record.kept.as_mut()) {
            kept.pack();
        }
    }
}

impl Release {
    /// Tells whether it was taken.
    fn add_record(&mut self, mut revision: Revision, problems: &mut Vec<Problem>) -> bool {
        let (number, place) = (revision.number, revision.place.clone());
        let Some(record) = &mut revision.record else { return false };
        let object = record.object.clone();
        let mut report = |message: String| problems.push(Problem { place: place.clone(), message });
        if number == 0 || self.name.is_empty() {
            report(format!("{} is a release record, but does not say of which release and revision", object.id));
            self.open_history = Some(Gap::unreadable(Scope::History, place.clone()));
            return false;
        }
        if self.revision(number).is_some() {
            report(format!(
                "{} is a second record of revision {number} of {}, and was set aside",
                object.id, self.name
            ));
            self.gaps.push(Gap::unreadable(Scope::Revision(number, Part::Record), place.clone()));
            return false;
        }
        let label = object.mark(record.format.labels()[1]);
        record.labels_lost |= label != self.name && !(label.is_empty() && object.has_masked_marks);
        if object.has_masked_marks {
            self.gaps
                .push(Gap::masked(Scope::Field(object.id.clone(), Path::dotted("metadata.labels")), place.clone()));
        }
        if record.is_too_large {
            let limit = object.limits().object_bytes >> 20;
            report(format!("{} inflates to over {limit} MiB; raise --max-object-mib to read it", object.id));
            self.gaps.push(revision.gap(Part::Record));
        }
        self.revisions.push(revision);
        true
    }

    /// Takes in another account of a revision. Records are the truth: other accounts may be older or newer than they are.
    pub(super) fn add_sighting(&mut self, Sighting { namespace, revision, .. }: Sighting) {
        if self.revisions.iter().all(|own| own.payload != Payload::Intact) {
            self.namespace = namespace;
        }
        let newest = self.newest_visible().map_or(0, |newest| newest.number);
        let number = if revision.number == 0 { newest } else { revision.number };
        match self.revisions.binary_search_by_key(&number, |own| own.number) {
            Ok(at) if matches!(self.revisions[at].payload, Payload::Absent | Payload::Masked) => {
                self.revisions[at].fill_from(revision);
            }
            Err(at) if !self.has_records() => self.revisions.insert(at, revision),
            _ => {}
        }
    }

    /// Works out whether the dump may lack a revision that matters. It comes after all revisions are in.
    pub(super) fn weigh_losses(&mut self, dump: &Dump) {
        for loss in &dump.facts.coverage.losses {
            self.weigh(loss);
        }
        // Helm supersedes a revision only by writing a newer one. A whole list shows that this one was deleted.
        let is_whole = |newest: &Revision| newest.record.as_ref().is_some_and(|record| record.object.in_whole_list);
        if self.newest().is_some_and(|newest| newest.status == Status::Superseded && !is_whole(newest)) {
            self.open_history.get_or_insert(Gap::not_collected(Scope::History));
        }
    }

    fn weigh(&mut self, loss: &Loss) {
        let Extent::OneObject { names, is_record, kind } = &loss.extent else {
            // Helm's saved output is no list of records, so only damage to its own file can have cut it short.
            let may_follow = match self.newest() {
                Some(Revision { record: None, place, .. }) => place.file == loss.place.file,
                newest => loss.may_follow(newest.and_then(|newest| Some(&*newest.record.as_ref()?.object))),
            };
            if may_follow {
                self.open_history.get_or_insert_with(|| loss.gap(Scope::History));
            }
            return;
        };
        let records: Vec<_> = names.iter().filter_map(|name| record::split_name(name)).collect();
        let is_named = names.contains(&self.name.as_str().into()) || records.iter().any(|(name, _)| *name == self.name);
        if !is_record {
            if is_named {
                self.gaps.push(loss.gap(Scope::UnnamedObject(kind.to_string())));
            }
            return;
        }
        // Its label and its name both give the release. Where only one is left, the damage may lie in that.
        let is_anothers = !is_named && records.iter().any(|(name, _)| names.contains(&(*name).into()));
        if is_anothers {
            return;
        }
        let deployed = self.labelled_deployed().map_or(0, |deployed| deployed.number);
        match records.as_slice() {
            [(_, number)] if *number < deployed && self.revision(*number).is_none() => {
                self.gaps.push(loss.gap(Scope::Revision(*number, Part::Record)));
            }
            _ => drop(self.open_history.get_or_insert_with(|| loss.gap(Scope::History))),
        }
    }

    /// Once the work on a release is done, only its summaries stay in memory.
    pub(super) fn drop_contents(&mut self) {
        for record in self.revisions.iter_mut().filter_map(|revision| revision.record.as_mut()) {
            record.kept = None;
        }
    }

    pub(super) fn pack_contents(&mut self) {
        for revision in &mut self.revisions {
            revision.pack_content();
        }
    }
}
