//! `status --at`: the revision, images, replicas and hand edits in force at a time.

use serde::Serialize;

use super::status::ReleaseDocument;
use super::timeline::{Moment, Window};
use super::{Error, OneRelease};
use crate::kube::ObjectId;
use crate::kube::references::pod_template;
use crate::mask::{Root, Shown, ShownValue};
use crate::release::changes::wording::{self, FieldChange};
use crate::release::changes::{Act, Effect, Precision, Version};
use crate::release::{Status, View};
use crate::value::prose::{Prose, listing, prose};
use crate::value::time::Timestamp;
use crate::value::{Path, Step};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PastState {
    pub at: Shown,
    /// The newest that had succeeded by then.
    pub last_working_revision: Option<u32>,
    pub workloads: Vec<PastWorkload>,
    pub edits: Vec<PastEdit>,
    /// What cannot be known.
    pub unknown: Vec<Shown>,
}

/// What the object asked for, which its pods may not have run.
#[derive(Serialize)]
pub struct PastWorkload {
    pub object: ObjectId,
    pub images: Vec<ShownValue>,
    /// Null where it is not known, and for a kind that has none.
    pub replicas: Option<i64>,
}

#[derive(Serialize)]
pub struct PastEdit {
    pub object: ObjectId,
    #[serde(flatten)]
    pub change: FieldChange,
    pub time: Option<Shown>,
    pub precision: Precision,
    pub actor: Option<Shown>,
}

impl OneRelease {
    /// With the document of the revision that was then the newest.
    pub fn status_at(&self, moment: Moment) -> Result<(ReleaseDocument, PastState), Error> {
        let view = self.view();
        let window = Window::new(None, Some(moment), view.cluster.clock()).map_err(Error::quoting)?;
        let (time, changes, masker) = (window.until.unwrap_or_default(), view.changes(), view.masker());
        let version = changes.version_at(time).ok_or_else(|| match changes.versions.first() {
            Some(first) => Error::new(prose!(
                "the dump shows nothing of {} that early; its oldest revision, {}, began at {}",
                view.release,
                first.revision.number,
                first.began().map_or("an unknown time".into(), |began| prose!("{}", began))
            )),
            None => self.lacks("any revision"),
        })?;
        let (status, is_certain) = view.status_at(version, time);
        let mut unknown = doubts(&view, version, time);
        if !is_certain {
            unknown.push(prose!(
                "Helm keeps no time for the end of revision {}, so its status then is not certain.",
                version.revision.number
            ));
        }
        // A Job has run and is done.
        let workloads = changes.objects.iter().filter(|id| !id.kind.is("Job") && status != Status::Uninstalled);
        let workloads = workloads.filter_map(|id| workload(&view, id, time, &mut unknown)).collect();
        let edits =
            changes.acts.iter().filter(|act| act.is_edit && act.is_by(time)).flat_map(|act| edits(&view, act, time));
        let number = version.revision.number;
        let had_worked = |other: &&Version| other.revision.number < number && other.revision.worked();
        let state = PastState {
            at: masker.show(time),
            last_working_revision: match status {
                Status::Deployed => Some(number),
                _ => changes.versions.iter().rfind(had_worked).map(|other| other.revision.number),
            },
            workloads,
            edits: edits.collect(),
            unknown: masker.each(unknown),
        };
        Ok((ReleaseDocument::as_it_was(&view, &version.revision, status), state))
    }
}

fn edits(view: &View, act: &Act, time: Timestamp) -> Vec<PastEdit> {
    let (masker, fields) = (view.masker(), act.fields.iter().filter(|field| field.is_a_hand_edit_after(time)));
    let edit = |mut change: FieldChange| {
        if change.path.is_empty() {
            (change.before, change.after) = (None, None);
        }
        let actor = act.signature.as_ref().map(|signature| masker.show(&signature.user));
        let time = act.time.map(|time| masker.show(time));
        PastEdit { object: act.object.clone(), change, time, precision: act.precision, actor }
    };
    wording::of_fields(fields, masker).into_iter().map(edit).collect()
}

/// None if it makes no pods, or did not exist then.
fn workload(view: &View, id: &ObjectId, time: Timestamp, unknown: &mut Vec<Prose>) -> Option<PastWorkload> {
    let (changes, containers) = (view.changes(), pod_template(&id.kind)?.field("spec").field("containers"));
    let object = Some(changes.object_at(id, time)).filter(|object| !object.is_null())?;
    let unsure = changes.acts_by(id, time).rfind(|act| !act.is_edit).filter(|act| act.effect == Effect::Unknown);
    unknown.extend(
        unsure.map(|act| prose!("Revision {} did not succeed, and may not have reached {}.", act.revision, id)),
    );
    let path = Path::dotted("spec.replicas");
    let setter = changes.acts_by(id, time).rfind(|act| act.fields.iter().any(|field| path.starts_with(&field.path)));
    let mut replicas = path.find(&object).and_then(|replicas| replicas.int());
    if view.has_autoscaler(id) && !setter.is_some_and(|act| act.is_edit && act.precision == Precision::Exact) {
        replicas = None;
        unknown.push(prose!("An autoscaler sets the replicas of {}, and nothing shows how many it had set.", id));
    }
    let shown = view.masker().tree(&object, Root::Object);

    let count = containers.find(&object).map_or(0, |list| list.items().len());
    let images = (0..count).map(|at| shown.at(&containers.join(Step::Index(at)).field("image")));
    Some(PastWorkload { object: id.clone(), images: images.collect(), replicas })
}

fn doubts(view: &View, version: &Version, time: Timestamp) -> Vec<Prose> {
    let (changes, number) = (view.changes(), version.revision.number);
    let mut doubts = Vec::new();
    if let Some(clock) = view.cluster.clock().filter(|clock| clock.as_second() < time.as_second()) {
        doubts.push(prose!("The dump shows nothing after {}.", clock));
    }
    let logged = view.release.writes_to_records(view.dump).into_iter().filter(|(_, write)| write.verb == "create");
    let unseen =
        logged.filter(|(later, write)| *later > number && Some(write.time) > version.began() && write.time <= time);
    if let Some(later) = unseen.map(|(later, _)| later).max() {
        doubts.push(prose!("The audit log shows that revision {} had begun, and the dump does not have it.", later));
    } else if changes.versions.iter().any(|later| later.revision.number > number)
        && changes.version(number + 1).is_none()
    {
        doubts.push(prose!("Revision {} is not in the dump, and may have begun by then.", number + 1));
    }
    if version.documents.is_none() || !version.is_whole {
        doubts.push(prose!("The dump does not show all the objects of revision {}.", number));
    }
    let undated =
        changes.acts.iter().filter(|act| act.is_edit && act.precision != Precision::Exact && !act.is_by(time));
    for act in undated.filter(|act| act.fields.iter().any(|field| field.is_a_hand_edit_after(time))) {
        let paths = listing(act.fields.iter().map(|field| &field.path).filter(|path| !path.is_root()));
        let what = if paths.is_empty() {
            prose!("{} was deleted", act.object)
        } else {
            prose!("{} was edited in {}", act.object, paths)
        };
        doubts.push(prose!("{} by {}, and perhaps before the time asked for.", what, act.time));
    }
    doubts.extend(changes.unread_writes(|act| act.is_by(time)));
    doubts.extend(view.limit_of_log(true));
    doubts
}
