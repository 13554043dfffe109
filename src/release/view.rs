//! One release with all that bears on it. A view records every gap that it returns, so a caller that
//! passes over one cannot hide it. What it parses goes with it, so memory does not grow with the releases.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::pods::PodIndex;
use super::{
    ApplyPolicy, Client, Cluster, Content, Document, Hook, Live, Manifest, Masks, Payload, Release, Rendering,
    Revision, Source, Status,
};
use crate::dump::{Dump, Gap, Gaps, Lookup, Object, Part, Scope};
use crate::kube::health::{self, Rollout};
use crate::kube::{Kind, ObjectId};
use crate::mask::{Clean, Masker, Root, Secrets};
use crate::value::{self, Path, Select, Value};

pub struct View<'a> {
    pub cluster: &'a Cluster,
    pub dump: &'a Dump,
    pub release: &'a Release,
    pub client: Client,
    pub policy: &'a ApplyPolicy,
    gaps: RefCell<Gaps>,
    contents: RefCell<HashMap<u32, Rc<Content>>>,
    manifests: RefCell<HashMap<u32, Rc<Manifest>>>,
    live: RefCell<HashMap<ObjectId, Rc<Live>>>,
    pub(super) definitions: RefCell<HashMap<Kind, Rc<Value>>>,
    pub(super) own_pods: OnceCell<PodIndex>,
    pub(super) changes: OnceCell<super::changes::Changes>,
    secrets: OnceCell<Secrets>,
    clean: Clean,
}

impl<'a> View<'a> {
    pub fn new(cluster: &'a Cluster, release: &'a Release) -> Self {
        let mut gaps = Gaps::default();
        gaps.extend(release.gaps.iter().chain(&release.open_history).cloned());
        gaps.extend(release.rendering.iter().flat_map(|rendering| &rendering.gaps).cloned());
        let may_be_own = |object: &&Arc<Object>| [&*release.namespace, ""].contains(&&*object.id.namespace);
        for object in cluster.marked_unreadably.iter().filter(may_be_own) {
            gaps.add(Gap::masked(Scope::Field(object.id.clone(), Path::dotted("metadata")), object.place()));
        }
        Self {
            cluster,
            dump: &cluster.dump,
            release,
            client: Client::for_release(release, cluster.ticket.helm_version),
            policy: cluster.claim_on(release).map_or(ApplyPolicy::plain(), |claim| &claim.policy),
            gaps: RefCell::new(gaps),
            contents: RefCell::default(),
            manifests: RefCell::default(),
            live: RefCell::default(),
            definitions: RefCell::default(),
            own_pods: OnceCell::new(),
            changes: OnceCell::new(),
            secrets: OnceCell::new(),
            clean: Clean::default(),
        }
    }

    /// The same release under another Helm. It shares what has been parsed, but no gaps.
    pub fn for_client(&self, client: Client) -> Self {
        let (contents, manifests, live) = (self.contents.clone(), self.manifests.clone(), self.live.clone());
        Self { client, contents, manifests, live, ..Self::new(self.cluster, self.release) }
    }

    /// Records a gap, and hands it back.
    pub fn note(&self, gap: Gap) -> Gap {
        // Nothing that is said of a rendered release rests on records.
        let is_of_records = matches!(gap.scope, Scope::History | Scope::EarlierRevisions | Scope::Revision(..));
        if self.release.rendering.is_none() || !is_of_records {
            self.gaps.borrow_mut().add(gap.clone());
        }
        gap
    }

    /// All the gaps met so far.
    pub fn gaps(&self) -> Gaps {
        self.gaps.borrow().clone()
    }

    /// Runs `work`, and also gives the gaps that it met.
    pub fn tracking<T>(&self, work: impl FnOnce() -> T) -> (T, Gaps) {
        let earlier = self.gaps.take();
        let result = work();
        let met = self.gaps.replace(earlier);
        self.gaps.borrow_mut().extend(met.iter().cloned());
        (result, met)
    }

    /// Runs `work`, and forgets the gaps that it met.
    pub fn aside<T>(&self, work: impl FnOnce() -> T) -> T {
        let earlier = self.gaps.take();
        let result = work();
        self.gaps.replace(earlier);
        result
    }

    /// The revision that Helm takes for the newest. Absent if the release has none that Helm can read.
    pub fn newest(&self) -> Lookup<&'a Revision> {
        let gap = match (&self.release.open_history, self.release.newest_visible()) {
            (Some(gap), _) => gap.clone(),
            (None, None) => match self.cluster.absence_of_records(self.release) {
                Ok(absence) => return Lookup::Absent(absence),
                Err(gap) => gap,
            },
            // Flux's copy may lag behind the records.
            (None, Some(newest)) if newest.source == Source::FluxHistory => Gap::not_collected(Scope::History),
            (None, Some(newest)) => match (newest.status, newest.payload) {
                (Status::Unknown, Payload::Masked) => Gap::masked(Scope::History, newest.place.clone()),
                (Status::Unknown, Payload::Absent) => Gap::not_collected(Scope::History),
                _ => return Lookup::Found(newest),
            },
        };
        Lookup::Unread(self.note(gap))
    }

    /// All the revisions that Helm has. A row of `helm list`, or one record picked out by hand, shows nothing of the rest.
    pub fn whole_history(&self) -> Result<&'a [Revision], Gap> {
        if let Lookup::Unread(gap) = self.newest() {
            return Err(gap);
        }
        let revisions = self.release.revisions.as_slice();
        let is_unbroken = revisions.iter().zip(1..).all(|(revision, number)| revision.number == number);
        let is_listed = self.release.newest().and_then(|newest| newest.record.as_ref()).is_some_and(|record| {
            let is_proven = || {
                let absence =
                    self.dump.facts.coverage.absence_of_records(&record.object.id.kind, &record.object.id.namespace);
                absence.is_ok_and(|absence| !absence.is_inferred())
            };
            (record.object.in_whole_list && revisions.len() > 1) || is_proven()
        });
        if is_unbroken || is_listed {
            Ok(revisions)
        } else {
            Err(self.note(Gap::not_collected(Scope::EarlierRevisions)))
        }
    }

    /// The revision that drift is measured against. An uninstalled release has none, and nor has
    /// Tiller's copy of one that Helm 3 has taken over.
    pub fn base(&self) -> Option<&'a Revision> {
        if let Some(rendering) = &self.release.rendering {
            return Some(&rendering.revision);
        }
        self.client.drift_base(self.release).filter(|_| !self.release.is_uninstalled() && !self.release.is_taken_over)
    }

    /// The rendering that this revision stands for, if it is none of Helm's.
    pub fn rendering_behind(&self, revision: &Revision) -> Option<&'a Rendering> {
        self.release.rendering.as_deref().filter(|rendering| std::ptr::eq(&rendering.revision, revision))
    }

    /// One part of a revision's content.
    pub(super) fn part<T>(
        &self,
        revision: &Revision,
        part: Part,
        take: impl FnOnce(&Content) -> Option<T>,
    ) -> Result<T, Gap> {
        let content =
            self.contents.borrow_mut().entry(revision.number).or_insert_with(|| Rc::new(revision.content())).clone();
        let unreadable =
            |part: &Part| Gap::unreadable(Scope::Revision(revision.number, part.clone()), revision.place.clone());
        self.gaps.borrow_mut().extend(content.unreadable.iter().map(unreadable));
        let gap = || if content.unreadable.contains(&part) { unreadable(&part) } else { revision.gap(part.clone()) };
        take(&content).ok_or_else(|| self.note(gap()))
    }

    pub fn values(&self, revision: &Revision) -> Result<Value, Gap> {
        self.part(revision, Part::Values, |content| content.values.clone())
    }

    pub fn chart_values(&self, revision: &Revision) -> Result<Value, Gap> {
        self.part(revision, Part::ChartValues, |content| content.chart_values.clone())
    }

    pub fn hooks(&self, revision: &Revision) -> Result<Vec<Hook>, Gap> {
        self.part(revision, Part::Hooks, |content| content.hooks.clone())
    }

    pub fn manifest_text(&self, revision: &Revision) -> Result<String, Gap> {
        if let Some(rendering) = self.rendering_behind(revision) {
            return Ok(rendering.manifest(self.dump));
        }
        self.part(revision, Part::Manifest, |content| content.manifest.clone())
    }

    /// Each of its documents that cannot be read is a gap too.
    pub fn manifest(&self, revision: &Revision) -> Result<Rc<Manifest>, Gap> {
        let cached = self.manifests.borrow().get(&revision.number).cloned();
        let manifest = match cached.or_else(|| self.same_manifest_nearby(revision)) {
            Some(manifest) => manifest,
            None => {
                // No collector reaches inside a record's gzip, so a mask's word there is the chart's own.
                let masks = if revision.payload == Payload::Intact { Masks::AreText } else { Masks::HideValues };
                let mut manifest = self.parse_manifest(self.manifest_text(revision)?, masks);
                for document in &mut manifest.documents {
                    if self.dump.get(&document.id).is_some_and(|live| self.is_redacted_apart(revision, live)) {
                        document.body.forget_stand_ins();
                    }
                }
                Rc::new(manifest)
            }
        };
        self.manifests.borrow_mut().insert(revision.number, manifest.clone());
        for (line, _) in &manifest.unreadable {
            self.note(Gap::unreadable(Scope::Revision(revision.number, Part::Document(*line)), revision.place.clone()));
        }
        Ok(manifest)
    }

    /// The text of the earlier one's manifest, unless both have the same.
    pub fn manifest_text_replaced(&self, earlier: &Revision, later: &Revision) -> Result<Option<String>, Gap> {
        if earlier.has_manifest_of(later) {
            return Ok(None);
        }
        let (before, after) = (self.manifest_text(earlier)?, self.manifest(later)?);
        Ok((before != after.text).then_some(before))
    }

    /// That of the revision before or after, if it has been read and is the same text.
    fn same_manifest_nearby(&self, revision: &Revision) -> Option<Rc<Manifest>> {
        // What stand-ins mean depends on the file that a record is in.
        if !self.dump.facts.stand_in_series.is_empty() {
            return None;
        }
        let manifests = self.manifests.borrow();
        [revision.number.checked_add(1), revision.number.checked_sub(1)].into_iter().flatten().find_map(|number| {
            let manifest = manifests.get(&number)?;
            self.release.revision(number)?.has_manifest_of(revision).then(|| manifest.clone())
        })
    }

    fn is_redacted_apart(&self, revision: &Revision, live: &Object) -> bool {
        // A proposed manifest has the real values. Those of a Secret can stop nothing, unless it is immutable.
        let meets_proposal = self.cluster.has_proposal && !self.dump.facts.stand_in_series.is_empty();
        (meets_proposal && (!live.id.kind.is("Secret") || live.body()["immutable"].is_true()))
            || revision.record.as_ref().is_some_and(|record| self.dump.are_redacted_apart(&record.object, live))
    }

    pub fn parse_manifest(&self, text: String, masks: Masks) -> Manifest {
        Manifest::parse(text, &self.release.namespace, self.dump, masks)
    }

    /// The object that a hook creates, and what the hook states for it.
    pub fn hook_object(&self, hook: &Hook) -> Result<(ObjectId, Value), Gap> {
        let body = value::parse(&hook.manifest, &Select::All, self.dump.limits.tree).unwrap_or_default();
        let Some(kind) = body["kind"].filled() else {
            let (number, place) =
                self.release.newest().map(|newest| (newest.number, newest.place.clone())).unwrap_or_default();
            return Err(self.note(Gap::unreadable(Scope::Revision(number, Part::Hook(hook.name.clone())), place)));
        };
        let namespace = body.dig("metadata.namespace").filled().unwrap_or(&self.release.namespace);
        Ok((Kind::of(body["apiVersion"].str(), kind).named(namespace, &hook.name), body))
    }

    pub fn live(&self, id: &ObjectId) -> Lookup<Rc<Live>> {
        let object = match self.dump.lookup(id) {
            Lookup::Found(object) => object,
            Lookup::Absent(absence) => return Lookup::Absent(absence),
            Lookup::Unread(gap) => return Lookup::Unread(self.note(gap)),
        };
        let read = || {
            let mut live = Live::new(object);
            if self.base().is_some_and(|base| self.is_redacted_apart(base, object)) {
                live.body.forget_stand_ins();
            }
            Rc::new(live)
        };
        let live = self.live.borrow_mut().entry(id.clone()).or_insert_with(read).clone();
        // Its file has changed since it was first read.
        if live.body.is_masked() {
            return Lookup::Unread(self.note(Gap::unreadable(Scope::Object(id.clone()), object.place())));
        }
        if object.has_masked_marks || (object.terminating && live.body["metadata"].any(&Value::is_masked)) {
            self.note_mask(&live, Path::dotted("metadata"));
        }
        Lookup::Found(live)
    }

    /// The object that a document states. A collector may pass over an object for a label that it has.
    pub fn live_of(&self, document: &Document) -> Lookup<Rc<Live>> {
        let labels = document.body.dig("metadata.labels");
        let is_skipped = || self.dump.facts.coverage.skipped_labels.iter().any(|label| labels[label].text() == "true");
        match self.live(&document.id) {
            Lookup::Absent(_) if is_skipped() => {
                Lookup::Unread(self.note(Gap::not_collected(Scope::Object(document.id.clone()))))
            }
            lookup => lookup,
        }
    }

    /// Records that a mask hides a field that mattered.
    pub fn note_mask(&self, live: &Live, path: Path) -> Gap {
        self.note(Gap::masked(Scope::Field(live.object.id.clone(), path), live.object.place()))
    }

    /// How far a workload has rolled out. A status of an older generation can show that it is not ready, but never that it is.
    pub fn rollout(&self, workload: &Live) -> Result<Rollout, Gap> {
        let (object, body) = (&workload.object, &workload.body);
        let scope = Scope::Status(object.id.clone());
        if health::is_masked(body) {
            return Err(self.note(Gap::masked(scope, object.place())));
        }
        let rollout =
            health::rollout(&object.id.kind, body).filter(|rollout| !rollout.complete || !health::is_stale(body));
        rollout.ok_or_else(|| self.note(Gap::not_collected(scope)))
    }

    /// The base revision's objects, and those that claim the release unless its whole manifest is known.
    pub fn objects(&self) -> Vec<Arc<Object>> {
        if let Some(rendering) = &self.release.rendering {
            return rendering.live(self.dump).into_iter().cloned().collect();
        }
        let claimed = self.cluster.claimed_by(self.release);
        let manifest = match self.base().map(|base| self.manifest(base)) {
            Some(Ok(manifest)) => manifest,
            None if self.release.newest_visible().is_some() => return Vec::new(),
            _ => return claimed.to_vec(),
        };
        let is_whole = manifest.unreadable.is_empty() && self.release.open_history.is_none();
        let unlisted = claimed.iter().filter(|object| !is_whole && manifest.get(&object.id).is_none());
        manifest.documents.iter().filter_map(|document| self.dump.get(&document.id)).chain(unlisted).cloned().collect()
    }

    /// What the base manifest lists, each object once.
    pub fn listed(&self) -> BTreeSet<ObjectId> {
        if let Some(rendering) = &self.release.rendering {
            return rendering.objects.iter().map(|listed| listed.id.clone()).collect();
        }
        let Some(Ok(manifest)) = self.base().map(|base| self.manifest(base)) else { return BTreeSet::new() };
        manifest.documents.iter().map(|document| document.id.clone()).collect()
    }

    /// The secrets of every revision. Reading them all is costly, so it waits until something is to be shown.
    pub fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| {
            // A manifest's trees may have lost their stand-ins.
            let as_written = self.base().filter(|_| self.dump.facts.stand_in_series.is_empty());
            let manifest = as_written.and_then(|base| self.manifests.borrow().get(&base.number).cloned());
            let parsed = manifest.iter().flat_map(|manifest| manifest.trees()).collect();
            let learn = |run: &[&Revision]| {
                let (mut secrets, mut earlier) = (Secrets::default(), None);
                for revision in run {
                    revision.content_beyond(earlier.replace(*revision)).teach(&mut secrets, &parsed);
                    secrets.learn_text(&revision.description);
                }
                secrets.finished()
            };
            let revisions: Vec<_> = self.cluster.opened.earlier(self.release).chain(&self.release.revisions).collect();
            let runs = revisions.par_chunks(16);
            let mut parts = runs.map(learn).collect::<Vec<_>>().into_iter();
            let mut all = parts.next().unwrap_or_default();
            parts.for_each(|part| all.absorb(&part));
            for values in
                self.cluster.rendering_of(self.release).iter().flat_map(|rendering| &rendering.remembered_values)
            {
                all.learn(values, Root::Values);
            }
            let objects = self.objects();
            for object in &objects {
                match self.live.borrow().get(&object.id) {
                    Some(live) => all.learn(&live.body, Root::Object),
                    None => all.learn(&object.body(), Root::Object),
                }
            }
            // An edit that was undone has left its secrets in the audit log alone.
            let mut ids = if self.dump.writes.is_empty() { BTreeSet::new() } else { self.aside(|| self.listed()) };
            ids.extend(objects.iter().map(|object| object.id.clone()));
            for id in &ids {
                for write in self.dump.writes_to(id).iter().filter(|write| !write.is_helms()) {
                    write.bodies().of_kind(&id.kind).for_each(|body| all.learn(&body, Root::Object));
                }
            }
            all.finished()
        })
    }

    /// The release's secrets, if anything has needed them.
    pub fn known_secrets(&self) -> Secrets {
        self.secrets.get().cloned().unwrap_or_default()
    }

    pub fn masker(&self) -> Masker<'_> {
        self.cluster.masker(self.secrets()).remembering(&self.clean)
    }
}
