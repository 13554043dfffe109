//! `history`: a release's revisions, with those that Helm cannot read.

use super::Error;
use super::one_release::OneRelease;
use crate::mask::Style;
use crate::release::{Payload, Revision, Status};
use crate::value::time::Timestamp;

pub struct HistoryRow {
    pub revision: u32,
    pub updated: Option<Timestamp>,
    /// With the client's offset, where the record has that.
    pub updated_exactly: String,
    pub status: Status,
    pub chart: String,
    pub app_version: String,
    pub description: String,
}

impl OneRelease {
    pub fn history(&self) -> Result<Vec<HistoryRow>, Error> {
        let view = self.view();
        if view.release.revisions.is_empty() {
            return Err(self.lacks("any revision"));
        }
        let masker = view.masker(self.style(Style::Mask));
        let row = |revision: &Revision| HistoryRow {
            revision: revision.number,
            updated: revision.updated,
            updated_exactly: match revision.updated {
                Some(time) if revision.updated_text.is_empty() => time.to_string(),
                _ => revision.updated_text.clone(),
            },
            status: revision.status,
            chart: revision.chart.clone(),
            app_version: revision.app_version.clone(),
            description: masker.text(&describe(revision)).into_owned(),
        };
        Ok(view.release.revisions.iter().map(row).collect())
    }
}

fn describe(revision: &Revision) -> String {
    match revision.record.as_ref().and_then(|record| record.damage.as_ref()) {
        Some(damage) => format!("(unreadable: {damage})"),
        None if revision.payload == Payload::Masked && revision.description.is_empty() => {
            "(masked; the status is the label's)".into()
        }
        None => revision.description.clone(),
    }
}
