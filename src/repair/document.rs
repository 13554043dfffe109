//! Where a script gets one object of a stored manifest.

use std::ops::RangeInclusive;

use super::guard::Screened;
use super::helm::Invocation;
use crate::kube::ObjectId;
use crate::release::{Document, Revision, View};
use crate::value::{Path, Value};

/// A longer value is read from Helm rather than written into the script.
pub(super) const EMBEDDED_BYTES: usize = 1500;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Source {
    Literal(Value),
    /// These lines of what `helm get manifest` prints, so that no secret is in the script.
    Manifest {
        get: Invocation,
        lines: RangeInclusive<usize>,
        id: ObjectId,
    },
}

impl Source {
    /// None for an item of a List, which has no lines of its own.
    pub fn in_manifest(view: &View, revision: &Revision, document: &Document) -> Option<Self> {
        if !document.within.is_root() {
            return None;
        }
        let get = Invocation::new(view, &["get", "manifest"], &["--revision", &revision.number.to_string()])?;
        Some(Self::Manifest { get, lines: document.lines.clone(), id: document.id.clone() })
    }

    /// The document itself where it is short and public.
    pub fn of(view: &View, revision: &Revision, document: &Document) -> Option<Self> {
        let screened = Screened::new(view.masker(), document.body.clone());
        let literal = screened.literal(&Path::default());
        if let Some(short) = literal.filter(|body| body.to_json().len() <= EMBEDDED_BYTES) {
            return Some(Self::Literal(short.clone()));
        }
        Self::in_manifest(view, revision, document).or(literal.cloned().map(Self::Literal))
    }
}
