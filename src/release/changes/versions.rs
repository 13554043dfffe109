//! What each revision states, and who began it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use super::Signature;
use super::values::Values;
use crate::dump::{Dump, Object, Write};
use crate::kube::managed::Actor;
use crate::kube::{ObjectId, convert};
use crate::release::{Hook, Manifest, Masks, Payload, Release, Revision, View, record};
use crate::value::time::Timestamp;
use crate::value::yaml::chunks;
use crate::value::{Text, Value};

/// Revisions are read in runs, within which a document that stays the same is parsed once.
const RUN: usize = 32;

/// An operation seldom runs longer.
pub const LONGEST_OPERATION_SECONDS: i64 = 3600;

/// How far a record's creation may lie from the request for it.
const REQUEST_SECONDS: i64 = 60;

pub struct Version {
    pub revision: Revision,
    /// The creation of its record.
    pub signature: Option<Signature>,
    pub values: Option<Arc<Values>>,
    /// With its hooks. None where the dump lacks the manifest.
    pub documents: Option<BTreeMap<ObjectId, Arc<Stated>>>,
    /// With their last runs, and without their text.
    pub hooks: Vec<Hook>,
    /// Whether each of its documents could be read.
    pub is_whole: bool,
}

/// One object as a revision states it.
pub struct Stated {
    /// In the form in which the server keeps it.
    pub body: Arc<Value>,
    /// The file that rendered it, such as `shop/charts/db/templates/service.yaml`.
    pub template: Text,
    pub is_hook: bool,
}

/// What one YAML document states; None if it cannot be read.
type Parsed = Option<Vec<(ObjectId, Arc<Stated>)>>;

impl Version {
    /// By the server's clock if the audit log shows it, and else by the client's.
    pub fn began(&self) -> Option<Timestamp> {
        self.signature.as_ref().map(|signature| signature.time).or(self.revision.updated)
    }
}

pub fn read(view: &View) -> Vec<Version> {
    let (dump, release) = (view.dump, view.release);
    let is_pruned = |object: &Object| {
        record::identify(object).is_some_and(|(storage, _)| storage == release.storage)
            && dump.get(&object.id).is_none()
    };
    let earlier = view.cluster.opened.earlier(release);
    let pruned = earlier.filter(|revision| revision.record.as_ref().is_some_and(|record| is_pruned(&record.object)));
    let mut revisions: Vec<_> = release.revisions.iter().chain(pruned).cloned().collect();
    revisions.sort_by_key(|revision| revision.number);
    revisions.dedup_by_key(|revision| revision.number);
    revisions.par_chunks(RUN).flat_map_iter(|run| read_run(dump, release, run)).collect()
}

/// When each revision began, in order of time, with those that only the audit log knows.
pub fn starts(view: &View, versions: &[Version]) -> Vec<(Timestamp, u32)> {
    let logged = view.release.writes_to_records(view.dump).into_iter().filter(|(_, write)| is_a_start(write));
    let known = versions.iter().filter_map(|version| Some((version.began()?, version.revision.number)));
    let mut starts: Vec<_> = logged.map(|(number, write)| (write.time, number)).chain(known).collect();
    starts.sort_unstable();
    starts
}

fn read_run(dump: &Dump, release: &Release, run: &[Revision]) -> Vec<Version> {
    let (mut versions, mut known) = (Vec::<Version>::new(), HashMap::<String, Parsed>::new());
    for revision in run {
        let content = revision.content();
        let mut version = Version {
            revision: revision.clone(),
            signature: start_of(dump, release, revision).map(Signature::of),
            values: content.values.map(|user| Arc::new(Values::new(user, content.chart_values))),
            documents: None,
            hooks: Vec::new(),
            is_whole: true,
        };
        if let Some(earlier) = versions.last().filter(|earlier| earlier.values == version.values) {
            version.values = earlier.values.clone();
        }
        if let Some(manifest) = &content.manifest {
            let hooks = content.hooks.iter().flatten().map(|hook| (hook.manifest.as_str(), Some(hook.path.as_str())));
            let documents = version.documents.insert(BTreeMap::new());
            for (text, hook) in hooks.chain(chunks(manifest).map(|(_, _, text)| (text, None))) {
                if !known.contains_key(text) {
                    known.insert(text.into(), parse(dump, release, revision, text, hook));
                }
                version.is_whole &= known[text].is_some();
                documents.extend(known[text].iter().flatten().cloned());
            }
        }
        version.hooks =
            content.hooks.into_iter().flatten().map(|hook| Hook { manifest: String::new(), ..hook }).collect();
        versions.push(version);
    }
    versions
}

/// `hook` is the template of a hook.
fn parse(dump: &Dump, release: &Release, revision: &Revision, text: &str, hook: Option<&str>) -> Parsed {
    let masks = if revision.payload == Payload::Intact { Masks::AreText } else { Masks::HideValues };
    let manifest = Manifest::parse_with_hooks(text.into(), &release.namespace, dump, masks);
    let template = hook.unwrap_or_else(|| Manifest::template_in(text));
    let stated = manifest.documents.into_iter().map(|document| {
        let served = dump.get(&document.id).map_or("", |live| &live.api_version);
        let body = convert::as_stored(&document.id.kind, &document.body, served).unwrap_or(document.body);
        (document.id, Arc::new(Stated { body: Arc::new(body), template: template.into(), is_hook: hook.is_some() }))
    });
    manifest.unreadable.is_empty().then(|| stated.collect())
}

/// A record of this name may also have been made by an earlier installation, or restored from a backup.
fn start_of<'a>(dump: &'a Dump, release: &Release, revision: &Revision) -> Option<&'a Write> {
    let id = release.storage.driver().kind().named(&release.storage.namespace, &release.record_name(revision.number));
    let created = revision.record.as_ref().and_then(|record| record.object.created);
    let is_near = |write: &Write, time: Option<Timestamp>, seconds: i64| {
        time.is_none_or(|time| (write.time.as_second() - time.as_second()).abs() <= seconds)
    };
    let candidates = dump.writes_to(&id).iter().filter(|write| {
        is_a_start(write)
            && is_near(write, created, REQUEST_SECONDS)
            && is_near(write, revision.updated, LONGEST_OPERATION_SECONDS)
    });
    let distance = |write: &&Write| created.or(revision.updated).map(|time| write.time.duration_since(time).abs());
    candidates.min_by_key(distance)
}

fn is_a_start(write: &Write) -> bool {
    write.verb == "create" && Actor::of(&write.program) != Actor::Person
}

impl Release {
    /// Each with the number of its revision.
    pub fn writes_to_records<'a>(&self, dump: &'a Dump) -> Vec<(u32, &'a Write)> {
        let first = self.record_name(0);
        let stem = self.storage.driver().kind().named(&self.storage.namespace, first.trim_end_matches('0'));
        let numbered = |write: &'a Write| Some((write.name.strip_prefix(&*stem.name)?.parse().ok()?, write));
        dump.writes_to_names_from(&stem).iter().filter_map(numbered).collect()
    }
}
