//! `list`: each release with its newest revision.

use super::{Error, Request};
use crate::kube::selector;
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

/// Which rows are wanted. The default is all.
#[derive(Default)]
pub struct ListFilter {
    pub name: Option<regex::Regex>,
    /// Empty for any.
    pub statuses: Vec<Status>,
    /// A label query, for the labels of the record.
    pub selector: Option<String>,
}

impl Request<'_> {
    /// By name, as Helm sorts them.
    pub fn list(&self, filter: &ListFilter) -> Result<Vec<ListRow>, Error> {
        let mistake = || Error::new("--selector takes a label query, such as team=shop,stage!=test");
        let wanted = filter.selector.as_deref().map(|query| selector::parse(query).ok_or_else(mistake)).transpose()?;
        let inventory = self.inventory(Reach::AllInPassing)?;
        self.warn_of_problems(&inventory);
        let masker = inventory.cluster.masker(&NoDump);
        let is_wanted = |revision: &&Revision| {
            (filter.statuses.is_empty() || filter.statuses.contains(&revision.status))
                && wanted.as_ref().is_none_or(|wanted| selector::selects(wanted, &revision.record_labels()))
        };
        let (unseen, mut rows) = (Revision::default(), Vec::new());
        for release in inventory.selected() {
            if filter.name.as_ref().is_some_and(|pattern| !pattern.is_match(&release.name)) {
                continue;
            }
            let rendered = release.rendering.as_ref().map(|rendering| &rendering.revision);
            let newest = release.newest_visible().or(release.newest()).or(rendered).unwrap_or(&unseen);
            // The newest revision is seldom superseded, so for that status alone Helm looks at them all.
            let listed =
                if filter.statuses == [Status::Superseded] { release.visible().collect() } else { vec![newest] };
            rows.extend(listed.into_iter().filter(is_wanted).map(|one| row(&inventory.cluster, release, one, masker)));
        }
        rows.sort_by(|a, b| (&a.name, &a.namespace).cmp(&(&b.name, &b.namespace)));
        Ok(rows)
    }
}

fn row(cluster: &Cluster, release: &Release, newest: &Revision, masker: Masker) -> ListRow {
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
