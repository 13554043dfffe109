//! `list`: each release with its newest revision.

use super::{Error, Request};
use crate::mask::{Masker, NoDump, Shown};
use crate::release::{Cluster, Reach, Release, Revision, Status};
use crate::value::time::Timestamp;

pub struct ListRow {
    pub name: Shown,
    pub namespace: Shown,
    /// None where the dump does not show it.
    pub revision: Option<u32>,
    pub updated: Option<Timestamp>,
    pub status: Status,
    pub chart: Shown,
    pub app_version: Shown,
}

impl Request<'_> {
    /// By name, as Helm sorts them.
    pub fn list(&self) -> Result<Vec<ListRow>, Error> {
        let inventory = self.inventory(Reach::AllInPassing)?;
        self.warn_of_problems(&inventory);
        let masker = inventory.cluster.masker(&NoDump);
        let mut rows: Vec<_> =
            inventory.selected().into_iter().map(|release| row(&inventory.cluster, release, masker)).collect();
        rows.sort_by(|a, b| (&a.name, &a.namespace).cmp(&(&b.name, &b.namespace)));
        Ok(rows)
    }
}

fn row(cluster: &Cluster, release: &Release, masker: Masker) -> ListRow {
    let unseen = Revision::default();
    let newest = release
        .newest_visible()
        .or(release.newest())
        .or(release.rendering.as_ref().map(|rendering| &rendering.revision))
        .unwrap_or(&unseen);

    let labelled = if newest.chart.is_empty() { cluster.labelled_charts(release) } else { Vec::new() };
    let (chart, app_version) =
        labelled.first().map_or((&newest.chart, &newest.app_version), |first| (&first.chart, &first.app_version));
    ListRow {
        name: masker.name(&release.name),
        namespace: masker.name(&release.namespace),
        revision: Some(newest.number).filter(|number| *number > 0),
        updated: newest.updated,
        status: newest.status,
        chart: masker.name(chart),
        app_version: masker.name(app_version),
    }
}
