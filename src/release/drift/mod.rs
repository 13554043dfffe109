//! A manifest against the live objects: what differs, and why.

mod cause;
mod inferred;
mod merge;
mod partners;
mod rendered;
mod walk;

pub use inferred::{Inferred, infer};
use schemars::JsonSchema;
use serde::Serialize;
pub use walk::{Basis, Difference, compare, compare_objects};

use crate::dump::{Gap, Lookup, Scope};
use crate::kube::ObjectId;
use crate::kube::convert::not_comparable;
use crate::release::View;
use crate::release::{Live, Revision, claim_of};
pub use crate::value::diff::Change;
use crate::value::time::Timestamp;
use crate::value::{Path, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    /// Someone or something changed it outside Helm.
    Edit,
    /// A failed or pending revision applied it, or never got to.
    Revision,
    /// Expected, such as an autoscaler's replicas.
    Routine,
}

/// A difference between the manifest and a live object, with its cause.
#[derive(Clone, Debug)]
pub struct Drift {
    pub object: ObjectId,
    pub difference: Difference,
    pub cause: Cause,
    pub manager: Option<Text>,
    /// The manager's last write to the object, so no earlier than this change.
    pub time: Option<Timestamp>,
    /// The revision that explains it, if the cause is one.
    pub revision: Option<u32>,
    /// The deployed revision states another value, which Helm's own merge dropped or never sent.
    pub is_unapplied: bool,
}

/// All of one revision's manifest, compared with the cluster.
#[derive(Debug, Default)]
pub struct Survey {
    /// In the manifest's order.
    pub entries: Vec<Drift>,
    pub compared: usize,
    pub not_collected: Vec<ObjectId>,
    /// Objects whose live API version has another shape, so that part of them was not compared.
    pub partly_compared: Vec<ObjectId>,
}

impl Drift {
    pub fn path(&self) -> &Path {
        self.difference.path()
    }

    pub fn is_whole_object(&self) -> bool {
        self.path().is_root()
    }
}

impl Survey {
    pub fn of(view: &View, revision: &Revision) -> Result<Self, Gap> {
        if let Some(rendering) = view.rendering_behind(revision) {
            return rendered::survey(view, rendering);
        }
        let manifest = view.manifest(revision)?;
        let mut survey = Self::default();
        for document in &manifest.documents {
            match view.live_of(document) {
                Lookup::Found(live) => {
                    if !not_comparable(&document.id.kind, document.api_version(), &live.object.api_version).is_empty() {
                        survey.partly_compared.push(document.id.clone());
                    }
                    note_lost_sharer(view, &live);
                    survey.entries.extend(cause::of_fields(view, revision, document, &live));
                }
                Lookup::Absent(_) => survey.entries.push(cause::of_absence(view, revision, document)),
                Lookup::Unread(_) => survey.not_collected.push(document.id.clone()),
            }
        }
        survey.compared = manifest.documents.len() - survey.not_collected.len();
        if survey.compared == 0 && !manifest.documents.is_empty() {
            view.note(Gap::not_collected(Scope::AllObjects));
        }
        Ok(survey)
    }

    /// Against the revision that Helm builds on. None if there is none, or if the dump does not show which it is:
    /// whatever differs from an older revision may be the work of one that was not seen.
    pub fn of_base(view: &View) -> Option<Self> {
        let base = view.base().filter(|_| view.release.open_history.is_none())?;
        Self::of(view, base).ok()
    }

    pub fn edits(&self) -> impl Iterator<Item = &Drift> {
        self.entries.iter().filter(|entry| entry.cause == Cause::Edit)
    }
}

/// An object that bears another release's marks, or is older than this release, may be listed by another one too, in
/// a record that was lost.
fn note_lost_sharer(view: &View, live: &Live) {
    let is_anothers =
        claim_of(&live.object).is_some_and(|owner| owner != (&view.release.namespace, &view.release.name));
    let installed = view.release.revision(1).and_then(|first| first.updated);
    // Helm's clock is not the server's.
    let is_older = |(created, installed): (Timestamp, Timestamp)| created.duration_until(installed).as_secs() > 1;
    let was_adopted = live.object.created.zip(installed).is_some_and(is_older);
    let mut losses = view.dump.facts.coverage.losses.iter();
    if (is_anothers || was_adopted)
        && let Some(loss) = losses.find(|loss| loss.may_hold_a_record())
    {
        view.note(loss.gap(Scope::UnnamedObject("record".into())));
    }
}

#[cfg(test)]
mod tests;
