//! What the rest of a dump shows of a release whose records or objects it does not hold in full.

use std::sync::Arc;

use crate::dump::Object;
use crate::kube::ObjectId;
use crate::mask::Masker;
use crate::query::model::{ObservedReport, WorkloadReport};
use crate::release::{LabelledChart, Live, POLICY_ANNOTATION};
use crate::rules::{Case, pods_below};
use crate::value::prose::{Prose, called, listing, ours, prose};

#[derive(Default)]
pub struct Observed {
    charts: Vec<LabelledChart>,
    /// Those that are not ready come first.
    workloads: Vec<Workload>,
    /// The objects that Helm was told to keep, if they are all that is left.
    kept: Vec<ObjectId>,
    driver: Option<Prose>,
}

struct Workload {
    id: ObjectId,
    /// The pods that are available and wanted, and whether the rollout is complete.
    state: Option<(i64, i64, bool)>,
    restarts: Option<i64>,
    images: Vec<String>,
}

impl Observed {
    pub(super) fn of(case: &Case) -> Self {
        let (view, described) = (case.view, case.view.described());
        let objects = match case.survey {
            Some(_) => case.live_objects(|_| true).iter().map(|live| live.object.clone()).collect(),
            None => view.cluster.claimed_by(case.release).to_vec(),
        };
        let own = || objects.iter().chain(&described);
        let mut workloads: Vec<_> =
            own().filter(|object| object.id.kind.is_workload()).map(|object| workload(case, object)).collect();
        workloads.sort_by_key(Workload::is_ready);
        let is_left_over = workloads.is_empty() && own().all(|object| object.mark(POLICY_ANNOTATION) == "keep");
        // A chart of definitions alone keeps them all while it is installed.
        let may_be_uninstalled = case.release.is_uninstalled()
            || (case.release.revisions.is_empty()
                && case.driven.is_none()
                && own().any(|object| !object.id.kind.is("CustomResourceDefinition")));
        Self {
            charts: if case.survey.is_some() { Vec::new() } else { view.cluster.labelled_charts(case.release) },
            workloads,
            kept: own().filter(|_| is_left_over && may_be_uninstalled).map(|object| object.id.clone()).collect(),
            driver: case.driven.as_ref().and_then(|driven| driven.state()),
        }
    }

    /// A few words for the verdict's line, each part ending in a semicolon.
    pub(super) fn in_brief(&self, with_chart: bool) -> Prose {
        let mut brief = Prose::default();
        if let Some(first) = self.charts.first().filter(|_| with_chart) {
            brief += prose!("{} by its labels; ", called(&first.chart));
        }
        let (ready, all) = (self.workloads.iter().filter(|one| one.is_ready()).count(), self.workloads.len());
        brief += match (ready, all) {
            (0, _) => Prose::default(),
            (_, 1) => "its workload is ready; ".into(),
            _ => prose!("{} of {} workloads are ready; ", ready, all),
        };
        if !self.kept.is_empty() {
            brief += "it seems uninstalled; ";
        }
        brief
    }

    pub(super) fn report(&self, masker: Masker) -> ObservedReport {
        let workload = |one: &Workload| WorkloadReport {
            object: one.id.clone(),
            available: one.state.map(|(available, ..)| available),
            wanted: one.state.map(|(_, wanted, _)| wanted),
            restarts: one.restarts,
            images: one.images.iter().map(|image| masker.name(image)).collect(),
        };
        let kept = (!self.kept.is_empty()).then(|| {
            let verb = ours(if self.kept.len() == 1 { "is" } else { "are" });
            prose!("Only {} {} left, kept on purpose by helm.sh/resource-policy: keep.", listing(&self.kept), verb)
        });
        ObservedReport {
            charts: self.charts.iter().map(|one| masker.name(&one.chart)).collect(),
            app_version: self
                .charts
                .first()
                .filter(|one| !one.app_version.is_empty())
                .map(|one| masker.name(&one.app_version)),
            workloads: self.workloads.iter().map(workload).collect(),
            notes: masker.each(self.driver.iter().chain(&kept)),
        }
    }
}

impl Workload {
    fn is_ready(&self) -> bool {
        self.state.is_some_and(|(.., complete)| complete)
    }
}

fn workload(case: &Case, object: &Arc<Object>) -> Workload {
    let live = Live::new(object);
    let pods = pods_below(case.dump, object);
    let containers = pods.iter().flat_map(|pod| pod.body.dig("status.containerStatuses").items());
    let restarts = containers.filter_map(|container| container["restartCount"].int()).fold(0, i64::saturating_add);
    let images = live
        .body
        .dig("spec.template.spec.containers")
        .items()
        .iter()
        .filter_map(|container| container["image"].filled());
    let mut images: Vec<_> = images.map(String::from).collect();
    images.dedup();
    Workload {
        id: object.id.clone(),
        state: case.view.rollout(&live).ok().map(|rollout| (rollout.available, rollout.wanted, rollout.complete)),
        restarts: (!pods.is_empty()).then_some(restarts),
        images,
    }
}
