//! The API server's audit log, which alone names the user behind a write.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Entry, Tone, Topic};
use crate::dump::{Dump, Note, Place};
use crate::kube::ObjectId;
use crate::kube::managed::Actor;
use crate::release::Cluster;
use crate::release::Release;
use crate::value::time::Timestamp;

const RECORD_PREFIX: &str = "sh.helm.release.v1.";
const KUBERNETES_ITSELF: &[&str] =
    &["system:kube-", "system:node:", "system:serviceaccount:kube-system:", "system:apiserver"];

/// A write that took effect.
pub struct Write<'a> {
    pub time: Timestamp,
    pub verb: &'a str,
    pub user: String,
    /// The user agent without its version, as in managedFields.
    program: &'a str,
    name: &'a str,
    note: &'a Note,
}

/// Writes in order of time.
#[derive(Default)]
pub struct Log<'a> {
    /// By resource, namespace and name.
    objects: HashMap<(String, String, String), Vec<Write<'a>>>,
    /// By storage namespace and release name.
    records: BTreeMap<(String, String), Vec<Write<'a>>>,
}

impl<'a> Log<'a> {
    pub fn read(dump: &'a Dump) -> Self {
        let mut writes: Vec<_> = dump.notes.iter().filter_map(Write::read).collect();
        writes.sort_by_key(|write| write.time);
        let (mut log, mut seen) = (Self::default(), HashSet::new());
        for write in writes.into_iter().filter(|write| seen.insert(write.note.value["auditID"].str())) {
            let [resource, namespace] =
                ["resource", "namespace"].map(|part| write.note.value["objectRef"][part].str().to_string());
            match record_of(write.name).filter(|_| matches!(&*resource, "secrets" | "configmaps")) {
                Some((release, _)) => log.records.entry((namespace, release.into())).or_default().push(write),
                None => log.objects.entry((resource, namespace, write.name.into())).or_default().push(write),
            }
        }
        log
    }

    pub fn writes_to(&self, id: &ObjectId) -> &[Write<'a>] {
        if self.objects.is_empty() {
            return &[];
        }
        self.objects.get(&(id.kind.plural(), id.namespace.to_string(), id.name.to_string())).map_or(&[], Vec::as_slice)
    }

    fn writes_to_records(&self, release: &Release) -> impl Iterator<Item = (u32, &Write<'a>)> {
        let writes = self.records.get(&(release.storage.namespace.clone(), release.name.clone())).into_iter().flatten();
        writes
            .filter_map(|write| Some((record_of(write.name)?.1, write)))
            .filter(|(number, write)| release.record_name(*number) == write.name)
    }

    /// The write that made each revision's record.
    pub fn authors(&self, release: &Release) -> HashMap<u32, &Write<'a>> {
        self.writes_to_records(release).filter(|(_, write)| write.verb == "create").collect()
    }

    /// An uninstall deletes the records, and then only the log knows who did it.
    pub fn of_vanished_releases(&self, cluster: &Cluster) -> Vec<Entry> {
        let recorded = cluster.releases.iter().filter(|release| !release.revisions.is_empty());
        let known: HashSet<_> = recorded.map(|release| (&release.storage.namespace, &release.name)).collect();
        let is_wanted =
            |namespace: &String| cluster.selection.namespace.as_ref().is_none_or(|wanted| wanted == namespace);
        let vanished = self
            .records
            .iter()
            .filter(|((namespace, name), _)| is_wanted(namespace) && !known.contains(&(namespace, name)));
        let entries = vanished.flat_map(|((namespace, name), writes)| {
            writes.iter().filter(|write| write.name.starts_with(RECORD_PREFIX)).filter_map(move |write| {
                let (did, tone) = match write.verb {
                    "create" => ("began a revision", Tone::Normal),
                    "delete" => ("deleted a record", Tone::Warning),
                    _ => return None,
                };
                let summary = format!("{} {did} of {namespace}/{name}, whose history is not in the dump", write.user);
                Some(write.sign(Entry::new(Topic::Audit, Some(write.time), &summary).toned(tone).repeats_as(summary)))
            })
        });
        entries.collect()
    }

    /// Helm's own writes are left out: its revisions tell them.
    pub fn entries(&self, release: &Release, ids: &[ObjectId]) -> Vec<Entry> {
        let record = |write: &Write| release.storage.driver().kind().named(&release.storage.namespace, write.name);
        let of_records = self.writes_to_records(release).map(|(_, write)| (record(write), write));
        let of_objects = ids.iter().flat_map(|id| self.writes_to(id).iter().map(|write| (id.clone(), write)));
        let by_others = of_records.chain(of_objects).filter(|(_, write)| Actor::of(write.program) != Actor::Helm);
        by_others.map(|(id, write)| write.entry(&id)).collect()
    }
}

fn record_of(name: &str) -> Option<(&str, u32)> {
    let (release, number) = name.strip_prefix(RECORD_PREFIX).unwrap_or(name).rsplit_once(".v")?;
    Some((release, number.parse().ok()?))
}

impl<'a> Write<'a> {
    fn read(note: &'a Note) -> Option<Self> {
        let event = &note.value;
        event.get("auditID")?;
        let took_effect = matches!(event["stage"].str(), "ResponseComplete" | "")
            && event.dig("responseStatus.code").int().is_none_or(|code| (200..300).contains(&code))
            && !event["requestURI"].str().contains("dryRun=");
        let (user, program) = (event.dig("user.username").str(), event["userAgent"].str().split(['/', ' ']).next()?);
        let is_routine = event.dig("objectRef.subresource").str() == "status"
            || (KUBERNETES_ITSELF.iter().any(|start| user.starts_with(start))
                && Actor::of(program) == Actor::Controller);
        if !took_effect || is_routine {
            return None;
        }
        let user = match event.dig("impersonatedUser.username").filled() {
            Some(other) => format!("{user} (as {other})"),
            None if user.is_empty() => "an unnamed user".into(),
            None => user.into(),
        };
        let time = ["requestReceivedTimestamp", "stageTimestamp", "timestamp"]
            .iter()
            .find_map(|field| event[*field].time())?;
        Some(Self { time, verb: event["verb"].str(), user, program, name: event.dig("objectRef.name").filled()?, note })
    }

    pub fn is_by(&self, manager: &str) -> bool {
        !self.program.is_empty()
            && manager.to_lowercase().starts_with(self.program.to_lowercase().trim_end_matches(".exe"))
    }

    fn place(&self) -> Place {
        self.note.source.at(self.note.line)
    }

    /// Names this write's user as the one behind an entry.
    pub fn sign(&self, entry: Entry) -> Entry {
        let note = format!("audit event {}", self.note.value["auditID"].str());
        Entry { actor: Some(self.user.clone()), ..entry }.cite(self.place(), note)
    }

    fn entry(&self, id: &ObjectId) -> Entry {
        let did = match (self.verb, self.note.value.dig("objectRef.subresource").str()) {
            (_, "scale") => "scaled",
            (_, "eviction") => "evicted",
            (_, "exec" | "attach" | "portforward") => "connected to",
            ("create", _) => "created",
            ("delete", _) => "deleted",
            ("patch", _) => "patched",
            _ => "updated",
        };
        let with = if self.program.is_empty() { String::new() } else { format!(" with {}", self.program) };
        let summary = format!("{} {did} {id}{with}", self.user);
        let tone = if Actor::of(self.program) == Actor::Person { Tone::Warning } else { Tone::Normal };
        self.sign(Entry::new(Topic::Audit, Some(self.time), &summary).about(id).toned(tone).repeats_as(summary))
    }
}
