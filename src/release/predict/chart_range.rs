//! Helm's check of a chart's `kubeVersion`. A rendered manifest does not state it, but a stored copy of the chart does.

use std::collections::BTreeSet;

use super::operation::Simulation;
use super::{Blocker, Caution};
use crate::kube::range::Range;
use crate::release::{Manifest, Revision, name_and_version};

impl Simulation<'_> {
    pub(super) fn check_kube_version(&mut self, new: &Manifest) {
        let (release, Some(server)) = (self.view.release, self.view.cluster.server_version()) else { return };
        let refuses = |revision: &&Revision| {
            let range = revision.kube_range.as_deref().and_then(Range::parse);
            range.is_some_and(|range| range.takes(server, &semver::Prerelease::EMPTY) == Some(false))
        };
        // A label cannot hold the `+` of a version.
        let labels = new.documents.iter().filter_map(|one| one.body.dig("metadata.labels")["helm.sh/chart"].filled());
        let charts: BTreeSet<_> = labels.map(|label| label.replace('_', "+")).collect();
        if let Some(same) = release.visible().rfind(|revision| charts.contains(&revision.chart)).filter(refuses) {
            return self.block(Blocker::KubeVersion { revision: same.number, server });
        }
        let names_chart = |revision: &&Revision| {
            charts.iter().any(|chart| name_and_version(chart).0 == name_and_version(&revision.chart).0)
        };
        if let Some(base) = self.view.base().filter(refuses).filter(|base| !names_chart(base)) {
            self.prediction.cautions.push(Caution::KubeVersion(base.number));
        }
    }
}
