//! The errors that a release has met.

use crate::dump::Place;
use crate::release::failure::{self, Cause};
use crate::release::{Cluster, Release, Revision, Status};

/// A Helm error, from a record, a controller or the ticket.
pub struct Reported {
    pub text: String,
    pub causes: Vec<Cause>,
    pub place: Place,
    pub from_ticket: bool,
}

impl Reported {
    pub(super) fn new(text: &str, place: Place, from_ticket: bool) -> Self {
        Self { text: text.into(), causes: failure::causes(text), place, from_ticket }
    }

    pub(super) fn of_revision(revision: &Revision) -> Option<Self> {
        Some(Self::new(revision.failure()?, revision.place.clone(), false))
    }

    /// That of a newest revision that failed, and the ticket's.
    pub(super) fn all_of(cluster: &Cluster, release: &Release) -> Vec<Self> {
        // Once another driver has taken over, what Helm last met is history.
        let last = release.newest_visible().filter(|_| release.rendering.is_none());
        let failed = last.filter(|last| last.status == Status::Failed).and_then(Self::of_revision);
        let ticket = cluster.ticket.error.as_deref().filter(|_| release.is_error_subject);
        failed.into_iter().chain(ticket.map(|text| Self::new(text, cluster.error_place(), true))).collect()
    }
}
