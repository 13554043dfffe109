//! `status`, `get metadata` and `get all`: a revision as Helm keeps it, and what has been edited by hand.

use serde::Serialize;

use super::Error;
use super::objects::ObjectRow;
use super::one_release::OneRelease;
use crate::dump::Lookup;
use crate::kube::ObjectId;
use crate::mask::{Root, Shown, ShownValue};
use crate::release::drift::Survey;
use crate::release::{Revision, Status, View};
use crate::value::prose::{listing, prose};

pub struct ReleaseDocument {
    /// With Helm's keys, the chart's metadata, and the release's `labels`.
    pub fields: ShownValue,
    /// Helm 4 prints more than Helm 3.
    pub is_for_helm4: bool,
    /// False where the dump has only a summary of the revision.
    pub has_hooks: bool,
    /// Why the cluster's Helm might print something else.
    pub warnings: Vec<Shown>,
}

#[derive(Serialize)]
pub struct Edit {
    pub object: ObjectId,
    /// Empty for an object that was deleted.
    pub path: Shown,
}

impl ReleaseDocument {
    /// With the status that the revision once had.
    pub(super) fn as_it_was(view: &View, revision: &Revision, status: Status) -> Self {
        let mut fields = view.document(revision, true);
        *fields.slot("info").slot("status") = status.name().into();
        if status.is_pending() && !revision.status.is_pending() {
            fields.slot("info").remove("description");
        }
        Self {
            fields: view.masker().tree(&fields, Root::Release),
            is_for_helm4: view.client.major() >= 4,
            has_hooks: revision.content().hooks.is_some(),
            warnings: Vec::new(),
        }
    }
}

impl OneRelease {
    pub fn document(&self, number: Option<u32>) -> Result<ReleaseDocument, Error> {
        let (view, revision) = (self.view(), self.revision(number)?);
        let masker = view.masker();
        let has_hooks = revision.content().hooks.is_some();
        let mut warnings = Vec::new();
        if !has_hooks {
            warnings.push(prose!("the dump shows only a part of revision {}; the rest is left out", revision.number));
        }
        if let (None, Lookup::Unread(gap)) = (number, view.newest()) {
            warnings.push(prose!("there may be a newer revision: {}", gap.sentence()));
        }
        Ok(ReleaseDocument {
            fields: masker.tree(&view.document(revision, number.is_some()), Root::Release),
            is_for_helm4: view.client.major() >= 4,
            has_hooks,
            warnings: masker.each(warnings),
        })
    }

    /// None where nothing could be compared. The warning names what could not.
    pub fn edits(&self) -> (Option<Vec<Edit>>, Option<Shown>) {
        let view = self.view();
        if view.base().is_none() {
            return (Some(Vec::new()), None);
        }
        let masker = view.masker();
        let (survey, gaps) = view.tracking(|| Survey::of_base(&view));
        let edits = survey.filter(|survey| survey.compared > 0 || survey.not_collected.is_empty()).map(|survey| {
            survey.edits().map(|edit| Edit { object: edit.object.clone(), path: masker.show(edit.path()) }).collect()
        });
        let warning = prose!("there may be more edits: {}", listing(gaps.iter().map(|gap| gap.sentence())));
        (edits, gaps.iter().next().map(|_| masker.show(warning)))
    }

    /// The revision's objects that the dump holds.
    pub fn resources(&self, number: Option<u32>) -> Result<Vec<ObjectRow>, Error> {
        let view = self.view();
        let manifest = view.manifest(self.revision(number)?).map_err(|_| self.lacks("the manifest"))?;
        let objects = manifest.documents.iter().filter_map(|document| view.dump.get(&document.id));
        Ok(objects.map(|object| ObjectRow::new(object, view.masker(), view.cluster.clock())).collect())
    }
}
