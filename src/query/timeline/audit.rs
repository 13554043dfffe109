//! The API server's audit log, which alone names the user behind a write.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Entry, Tone, Topic};
use crate::dump::{Dump, Write};
use crate::kube::managed::Actor;
use crate::kube::{Kind, ObjectId};
use crate::release::record::split_name;
use crate::release::{Inventory, Release};
use crate::value::prose::{Prose, called, ours, prose};

const RECORD_PREFIX: &str = "sh.helm.release.v1.";
const KUBERNETES_ITSELF: &[&str] =
    &["system:kube-", "system:node:", "system:serviceaccount:kube-system:", "system:apiserver"];

/// Writes in order of time.
pub struct Log<'a> {
    dump: &'a Dump,
    /// By group, resource, namespace and name.
    objects: HashMap<[String; 4], Vec<&'a Write>>,
    /// By storage namespace and release name.
    records: BTreeMap<(&'a str, &'a str), Vec<&'a Write>>,
}

impl<'a> Log<'a> {
    pub fn read(dump: &'a Dump) -> Self {
        let mut writes: Vec<_> =
            dump.writes.iter().filter(|write| !write.name.is_empty() && !write.is_routine()).collect();
        writes.sort_by_key(|write| write.time);
        let (mut log, mut seen) = (Self { dump, objects: HashMap::new(), records: BTreeMap::new() }, HashSet::new());
        for write in writes.into_iter().filter(|write| seen.insert(&write.id)) {
            let may_be_record = write.group.is_empty() && matches!(&*write.resource, "secrets" | "configmaps");
            if let Some((release, _)) = split_name(&write.name).filter(|_| may_be_record) {
                log.records.entry((&write.namespace, release)).or_default().push(write);
            }
            // A write through `extensions` is to the same object as one through the group that it moved to.
            let moved = Kind::builtin(&write.resource).map(|kind| Kind::of(&format!("{}/v1", write.group), &kind.name));
            let group = moved.as_ref().map_or(&write.group, |kind| &kind.group);
            let key = [group, &write.resource, &write.namespace, &write.name].map(ToString::to_string);
            log.objects.entry(key).or_default().push(write);
        }
        log
    }

    pub fn writes_to(&self, id: &ObjectId) -> &[&'a Write] {
        if self.objects.is_empty() {
            return &[];
        }
        let key = [&*id.kind.group, &self.dump.plural(&id.kind), &id.namespace, &id.name].map(String::from);
        self.objects.get(&key).map_or(&[], Vec::as_slice)
    }

    fn writes_to_records(&self, release: &Release) -> Vec<(u32, &'a Write)> {
        let resource = self.dump.plural(&release.storage.driver().kind());
        let writes = self.records.get(&(&*release.storage.namespace, &*release.name)).into_iter().flatten();
        let numbered = writes.filter_map(|write| Some((split_name(&write.name)?.1, *write)));
        numbered
            .filter(|(number, write)| release.record_name(*number) == write.name && write.resource == resource)
            .collect()
    }

    /// The write that made each revision's record.
    pub fn authors(&self, release: &Release) -> HashMap<u32, &'a Write> {
        self.writes_to_records(release).into_iter().filter(|(_, write)| write.verb == "create").collect()
    }

    /// An uninstall deletes the records, and then only the log knows who did it.
    pub fn of_vanished_releases(&self, inventory: &Inventory) -> Vec<Entry> {
        let recorded = inventory.releases.iter().filter(|release| !release.revisions.is_empty());
        let known: HashSet<_> = recorded.map(|release| (&*release.storage.namespace, &*release.name)).collect();
        let wanted = inventory.cluster.selection.namespace.as_deref();
        let mut entries = Vec::new();
        for (&(namespace, name), writes) in &self.records {
            if known.contains(&(namespace, name)) || wanted.is_some_and(|wanted| wanted != namespace) {
                continue;
            }
            for write in writes.iter().filter(|write| write.name.starts_with(RECORD_PREFIX)) {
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
                entries.push(
                    write.sign(
                        Entry::new(Topic::Audit, Some(write.time), summary.clone()).toned(tone).repeats_as(summary),
                    ),
                );
            }
        }
        entries
    }

    /// Helm's own writes are left out: its revisions tell them.
    pub fn entries(&self, release: &Release, ids: &[ObjectId]) -> Vec<Entry> {
        let record = |write: &Write| release.storage.driver().kind().named(&release.storage.namespace, &write.name);
        let of_records = self.writes_to_records(release).into_iter().map(|(_, write)| (record(write), write));
        let of_objects = ids.iter().flat_map(|id| self.writes_to(id).iter().map(|write| (id.clone(), *write)));
        let by_others = of_records.chain(of_objects).filter(|(_, write)| Actor::of(&write.program) != Actor::Helm);
        by_others.map(|(id, write)| write.entry(&id)).collect()
    }
}

impl Write {
    fn is_routine(&self) -> bool {
        let is_kubernetes = KUBERNETES_ITSELF.iter().any(|start| self.user.starts_with(start));
        self.subresource == "status" || (is_kubernetes && Actor::of(&self.program) == Actor::Controller)
    }

    pub(super) fn actor(&self) -> Prose {
        match (&*self.user, &*self.impersonated) {
            ("", "") => "an unnamed user".into(),
            (user, "") => called(user),
            (user, other) => prose!("{} (as {})", called(user), called(other)),
        }
    }

    pub(super) fn is_by(&self, manager: &str) -> bool {
        !self.program.is_empty()
            && manager.to_lowercase().starts_with(self.program.to_lowercase().trim_end_matches(".exe"))
    }

    /// Names this write's user as the one behind an entry.
    pub(super) fn sign(&self, entry: Entry) -> Entry {
        Entry { actor: Some(self.actor()), ..entry }.cite(self.place(), prose!("audit event {}", called(&self.id)))
    }

    fn entry(&self, id: &ObjectId) -> Entry {
        let did = match (&*self.verb, &*self.subresource) {
            (_, "scale") => "scaled",
            (_, "eviction") => "evicted",
            (_, "exec" | "attach" | "portforward") => "connected to",
            ("create", _) => "created",
            ("delete", _) => "deleted",
            ("patch", _) => "patched",
            _ => "updated",
        };
        let with = if self.program.is_empty() { Prose::default() } else { prose!(" with {}", called(&self.program)) };
        let summary = prose!("{} {} {}{}", self.actor(), ours(did), id, with);
        let tone = if Actor::of(&self.program) == Actor::Person { Tone::Warning } else { Tone::Normal };
        self.sign(Entry::new(Topic::Audit, Some(self.time), summary.clone()).about(id).toned(tone).repeats_as(summary))
    }
}
