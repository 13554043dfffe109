//! `history`: a release's revisions, with those that Helm cannot read, and Argo CD's syncs.

use super::Error;
use super::one_release::OneRelease;
use crate::drivers::argo_cd::short;
use crate::mask::Shown;
use crate::release::{Payload, Revision, Status};
use crate::value::prose::{Prose, prose, said};
use crate::value::time::Timestamp;

pub struct HistoryRow {
    /// A revision's number, or a sync's.
    pub revision: u32,
    pub is_sync: bool,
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
        let rendering = view.cluster.rendering_of(view.release);
        let syncs = rendering.map_or(&[][..], |rendering| &rendering.syncs);
        if view.release.revisions.is_empty() && syncs.is_empty() {
            return Err(self.lacks("any revision"));
        }
        let masker = view.masker();
        let row = |revision: &Revision| HistoryRow {
            revision: revision.number,
            is_sync: false,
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
        let mut rows: Vec<_> = view.release.revisions.iter().map(row).collect();
        for (at, sync) in syncs.iter().enumerate() {
            // Only the live labels tell the chart, so it is known only for what runs now.
            let current = view.release.rendering.as_ref().filter(|_| at + 1 == syncs.len());
            let labelled =
                current.map(|rendering| &rendering.revision).filter(|revision| revision.status != Status::Failed);
            rows.push(HistoryRow {
                revision: sync.id,
                is_sync: true,
                updated: sync.time,
                updated_exactly: masker.show(sync.time),
                status: if current.is_some() { Status::Deployed } else { Status::Superseded },
                chart: masker.name(labelled.map_or("", |revision| &revision.chart)),
                app_version: masker.name(labelled.map_or("", |revision| &revision.app_version)),
                description: masker.show(prose!("Argo CD synced {}", short(&sync.revision))),
            });
        }
        if !syncs.is_empty() {
            rows.sort_by_key(|row| row.updated);
        }
        Ok(rows)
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
