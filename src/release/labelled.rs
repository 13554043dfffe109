//! The chart of a release without records, from the labels on its objects.

use std::collections::BTreeMap;

use super::belonging::labels_of;
use super::{Cluster, Release, claim_of, name_and_version};

#[derive(Clone, Debug)]
pub struct LabelledChart {
    /// Name and version, joined as Helm prints them.
    pub chart: String,
    pub app_version: String,
}

impl Cluster {
    /// Each subchart labels its own objects. The one that is named like the release comes first, then the commonest.
    pub fn labelled_charts(&self, release: &Release) -> Vec<LabelledChart> {
        let described = self.belongings().described_of(release).iter().filter(|object| claim_of(object).is_some());
        let mut charts = BTreeMap::<String, (usize, String)>::new();
        for labels in self.claimed_by(release).iter().chain(described).map(|object| labels_of(object)) {
            let Some(chart) = labels["helm.sh/chart"].filled().or(labels["chart"].filled()) else { continue };
            // A label cannot hold the `+` of a version.
            let (count, app_version) = charts.entry(chart.replace('_', "+")).or_default();
            *count += 1;
            if let Some(version) = labels["app.kubernetes.io/version"].filled() {
                *app_version = version.into();
            }
        }
        let mut charts = Vec::from_iter(charts);
        charts.sort_by_key(|(chart, (count, _))| {
            let (name, _) = name_and_version(chart);
            (name != release.name, !release.name.contains(name), std::cmp::Reverse(*count))
        });
        charts.into_iter().map(|(chart, (_, app_version))| LabelledChart { chart, app_version }).collect()
    }
}
