//! A manifest against the live objects: what differs, and why.

mod cause;
mod walk;

use schemars::JsonSchema;
use serde::Serialize;
pub use walk::{Basis, Difference, compare, compare_objects};

use crate::dump::Absence;
use crate::kube::ObjectId;
use crate::release::Revision;
use crate::release::View;
use crate::value::time::Timestamp;
use crate::value::{Path, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Changed,
    Added,
    Removed,
}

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
}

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
    /// None if the dump does not have the revision's manifest.
    pub fn of(view: &View, revision: &Revision) -> Option<Self> {
        let rendered = view.rendered(revision);
        let mut survey = Self::default();
        for document in &rendered.manifest.as_ref()?.documents {
            match view.live(&document.id) {
                Some(live) if !live.body.is_masked() => {
                    let skipped = crate::kube::convert::not_comparable(
                        &document.id.kind,
                        document.api_version(),
                        &live.object.api_version,
                    );
                    survey.partly_compared.extend((!skipped.is_empty()).then(|| document.id.clone()));
                    survey.entries.extend(cause::of_fields(view, revision, document, &live));
                    survey.compared += 1;
                }
                None if view.dump.absence(&document.id) != Absence::Unknown => {
                    survey.entries.push(cause::of_absence(view, revision, document));
                    survey.compared += 1;
                }
                _ => survey.not_collected.push(document.id.clone()),
            }
        }
        Some(survey)
    }

    pub fn edits(&self) -> impl Iterator<Item = &Drift> {
        self.entries.iter().filter(|entry| entry.cause == Cause::Edit)
    }
}

#[cfg(test)]
mod tests;
