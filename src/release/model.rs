//! A release: a name, where its records are, and its revisions.

use std::fmt;
use std::sync::Arc;

use super::{Format, Rendering, Revision, Status, Storage};
use crate::dump::Gap;
use crate::value::prose::never_masked;

#[derive(Clone, Debug)]
pub struct Release {
    pub name: String,
    /// Where its objects go, which for Helm 2 and Flux need not be where its records are.
    pub namespace: String,
    pub storage: Storage,
    /// Ascending; empty for a release known only from its objects.
    pub revisions: Vec<Revision>,
    /// Why a revision that the dump does not show may be the newest, or the one that Helm builds on.
    pub open_history: Option<Gap>,
    /// What else of its records could not be read.
    pub gaps: Vec<Gap>,
    /// Tiller's copy of a release that Helm 3 or 4 now manages.
    pub is_taken_over: bool,
    /// The error in the ticket is about this release.
    pub is_error_subject: bool,
    /// A driver that keeps no records wrote it last, so any revisions are stale.
    pub rendering: Option<Arc<Rendering>>,
}

impl Release {
    pub fn new(name: &str, namespace: &str, storage: Storage) -> Self {
        Self {
            name: name.into(),
            namespace: namespace.into(),
            storage,
            revisions: Vec::new(),
            open_history: None,
            gaps: Vec::new(),
            is_taken_over: false,
            is_error_subject: false,
            rendering: None,
        }
    }

    pub fn newest(&self) -> Option<&Revision> {
        self.revisions.last()
    }

    /// The revisions that Helm can see; it silently skips the others.
    pub fn visible(&self) -> impl DoubleEndedIterator<Item = &Revision> {
        self.revisions.iter().filter(|revision| revision.is_visible())
    }

    pub fn newest_visible(&self) -> Option<&Revision> {
        self.visible().next_back()
    }

    /// Helm finds the deployed revision by its label alone.
    pub fn labelled_deployed(&self) -> Option<&Revision> {
        self.visible().rfind(|revision| revision.label() == Status::Deployed)
    }

    pub fn last_that_worked(&self) -> Option<&Revision> {
        self.visible().rfind(|revision| revision.worked())
    }

    pub fn revision(&self, number: u32) -> Option<&Revision> {
        self.revisions.binary_search_by_key(&number, |revision| revision.number).ok().map(|at| &self.revisions[at])
    }

    pub fn before(&self, number: u32) -> &[Revision] {
        &self.revisions[..self.revisions.partition_point(|revision| revision.number < number)]
    }

    pub fn has_records(&self) -> bool {
        self.storage.driver.is_some()
    }

    pub fn is_uninstalled(&self) -> bool {
        self.newest().is_some_and(|revision| revision.status == Status::Uninstalled)
    }

    /// Whether the name of the record that Helm would write next is in use.
    pub fn is_next_name_taken(&self) -> bool {
        let next = self.record_name(self.newest_visible().map_or(0, |newest| newest.number).saturating_add(1));
        let mut records = self.revisions.iter().filter_map(|revision| revision.record.as_ref());
        records.any(|record| record.object.id.name == next)
    }

    /// The name that Helm gives the record of a revision. One that was restored by hand may have another.
    pub fn record_name(&self, number: u32) -> String {
        let prefix = if self.storage.format == Format::Helm2 { "" } else { "sh.helm.release.v1." };
        format!("{prefix}{}.v{number}", self.name)
    }

    /// The failed revision that this rollback directly followed, as one by `--atomic` does.
    /// Helm records an automatic rollback like a manual one, so the two cannot be told apart for certain.
    pub fn undone_by(&self, rollback: &Revision) -> Option<&Revision> {
        let failed = self.before(rollback.number).last().filter(|previous| previous.failure().is_some())?;
        rollback.rollback_target().map(|_| failed)
    }
}

never_masked!(Release, super::Client, super::Status, super::predict::Method);

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.namespace, if self.namespace.is_empty() { "" } else { "/" }, self.name)
    }
}
