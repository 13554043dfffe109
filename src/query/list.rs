//! `list`: each release with its newest revision.

use super::{Error, Request};
use crate::release::{Reach, Release, Revision, Status};
use crate::value::time::Timestamp;

pub struct ListRow {
    pub name: String,
    pub namespace: String,
    /// None where the dump does not show it.
    pub revision: Option<u32>,
    pub updated: Option<Timestamp>,
    pub status: Status,
    pub chart: String,
    pub app_version: String,
}

impl Request<'_> {
    /// By name, as Helm sorts them.
    pub fn list(&self) -> Result<Vec<ListRow>, Error> {
        let inventory = self.inventory(Reach::AllInPassing)?;
        self.warn_of_problems(&inventory);
        let mut rows: Vec<_> = inventory.selected().into_iter().map(row).collect();
        rows.sort_by(|a, b| (&a.name, &a.namespace).cmp(&(&b.name, &b.namespace)));
        Ok(rows)
    }
}

fn row(release: &Release) -> ListRow {
    let unseen = Revision::default();
    let newest = release.newest_visible().or(release.newest()).unwrap_or(&unseen);
    ListRow {
        name: release.name.clone(),
        namespace: release.namespace.clone(),
        revision: Some(newest.number).filter(|number| *number > 0),
        updated: newest.updated,
        status: newest.status,
        chart: newest.chart.clone(),
        app_version: newest.app_version.clone(),
    }
}
