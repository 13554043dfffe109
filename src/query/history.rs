//! `history`: a release's revisions, with those that Helm cannot read.

use super::Error;
use super::one_release::OneRelease;
use crate::mask::Shown;
use crate::release::{Payload, Revision, Status};
use crate::value::prose::{Prose, prose, said};
use crate::value::time::Timestamp;

pub struct HistoryRow {
    pub revision: u32,
    pub updated: Option<Timestamp>,
    /// With the client's offset, where the record has that.
    pub updated_exactly: Shown,
    pub status: Status,
    pub chart: Shown,
    pub app_version: Shown,
    pub description: Shown,
}

impl OneRelease {
    pub fn history(&self) -> Result<Vec<HistoryRow>, Error> {
        let view = self.view();
        if view.release.revisions.is_empty() {
            return Err(self.lacks("any revision"));
        }
        let masker = view.masker();
        let row = |revision: &Revision| HistoryRow {
            revision: revision.number,
            updated: revision.updated,
            updated_exactly: match revision.updated {
                Some(time) if revision.updated_text.is_empty() => masker.show(time.to_string()),
                _ => masker.show(&revision.updated_text),
            },
            status: revision.status,
            chart: masker.name(&revision.chart),
            app_version: masker.name(&revision.app_version),
            description: masker.show(describe(revision)),
        };
        Ok(view.release.revisions.iter().map(row).collect())
    }
}

fn describe(revision: &Revision) -> Prose {
    match revision.record.as_ref().and_then(|record| record.damage.as_ref()) {
        Some(damage) => prose!("(unreadable: {})", said(damage)),
        None if revision.payload == Payload::Masked && revision.description.is_empty() => {
            "(masked; the status is the label's)".into()
        }
        None => said(&revision.description),
    }
}
