//! The Helm controller of k3s and RKE2.
//!
//! - Recognised by a HelmChart, or by the label that it puts on records.
//! - Applies through a Job that runs Helm's own command. It ignores nothing, since it looks for no drift.
//! - By default its next Job uninstalls a failed release, and under `abort` leaves it failed for good. So a repair
//!   sets `abort`, and ends at a deployed revision.

use std::sync::Arc;

use super::pause::lost_by_uninstall;
use super::{Driven, Driver, StatedValues, Switch, provokes};
use crate::dump::{Dump, Lookup, Object};
use crate::kube::health::condition_is;
use crate::kube::{Kind, ObjectId};
use crate::release::{ApplyPolicy, Claim, Status, coalesce};
use crate::repair::{Objection, Remedy, Risk, Wrapping};
use crate::value::prose::{Prose, called, ours, prose};
use crate::value::{self, Path, Select, Value};

pub(super) struct K3s;

const GROUP: &str = "helm.cattle.io";
const RECORD_LABEL: &str = "helmcharts.helm.cattle.io/configHash";
const WAY_OUT: &str = "Roll back to a revision that worked, or set failurePolicy: retry, which k3s has from \
    helm-controller 0.17.7.";

/// The object whose `failurePolicy` applies. A HelmChartConfig overrides the chart's, even with its own default.
fn deciding<'d>(dump: &'d Dump, chart: &'d Arc<Object>) -> &'d Arc<Object> {
    dump.get(&config_of(chart)).unwrap_or(chart)
}

fn config_of(chart: &Object) -> ObjectId {
    Kind::new(GROUP, "HelmChartConfig").named(&chart.id.namespace, &chart.id.name)
}

fn failure_policy(object: &Object) -> String {
    object.body().dig("spec.failurePolicy").filled().unwrap_or("reinstall").into()
}

fn switch(object: &Arc<Object>) -> Switch {
    Switch {
        object: object.clone(),
        path: Path::dotted("spec.failurePolicy"),
        paused: "abort".into(),
        running: &["reinstall"],
        on_resuming: ("k3s runs its Job again, and uninstalls the release whenever it is failed", Risk::Destructive),
    }
}

impl Driver for K3s {
    fn name(&self) -> &'static str {
        "k3s"
    }

    fn claims(&self, dump: &Dump) -> Vec<Claim> {
        let claim = |chart: &Arc<Object>| {
            let upgrades_failed = failure_policy(deciding(dump, chart)) == "retry";
            let policy = ApplyPolicy { upgrades_failed, ..ApplyPolicy::plain().clone() };
            let body = chart.body();
            let namespace = body.dig("spec.targetNamespace").filled().unwrap_or(&chart.id.namespace);
            Claim::new(self.name(), namespace, &chart.id.name, policy).by(chart)
        };
        dump.of_kind(GROUP, "HelmChart").iter().map(claim).collect()
    }

    fn marks(&self, object: &Object) -> Option<ApplyPolicy> {
        let is_its = object.is_record() && !object.mark(RECORD_LABEL).is_empty();
        is_its.then(|| ApplyPolicy { upgrades_failed: false, ..ApplyPolicy::plain().clone() })
    }

    fn state(&self, object: &Object, dump: &Dump) -> Option<Prose> {
        let body = object.body();
        // Its own charts are URLs on the API server.
        let chart = body.dig("spec.chart").filled()?.rsplit('/').next()?.trim_end_matches(".tgz");
        let version = body.dig("spec.version").filled().map(|version| prose!(" {}", called(version)));
        let job = dump.get(&Kind::new("batch", "Job").named(&object.id.namespace, body.dig("status.jobName").str()));
        let outcome = job.map(|job| {
            let has = |name| condition_is(&job.body(), name, "True").is_some();
            let state = if has("Complete") {
                "has completed"
            } else if has("Failed") {
                "has failed"
            } else {
                "has not finished"
            };
            prose!(", and its {} {}", job.id, ours(state))
        });
        Some(prose!("The {} of k3s asks for {}{}{}.", object.id, called(chart), version, outcome))
    }

    fn values(&self, object: &Object, dump: &Dump) -> Option<StatedValues> {
        let config = dump.get(&config_of(object));
        let mut stated = StatedValues { inline: Value::Null, has_others: false };
        for spec in
            [object].into_iter().chain(config.map(|config| &**config)).filter_map(|one| one.body().remove("spec"))
        {
            let content = &spec["valuesContent"];
            let parsed = value::parse(content.str(), &Select::All, dump.limits.tree);
            let is_unread = content.is_masked() || (parsed.is_err() && content.filled().is_some());
            stated.inline = coalesce(&coalesce(&stated.inline, &parsed.unwrap_or_default()), &spec["values"]);
            stated.has_others |=
                is_unread || spec["set"].entries().next().is_some() || !spec["valuesSecrets"].items().is_empty();
        }
        Some(stated)
    }

    fn next_move(&self, driven: &Driven) -> Option<Prose> {
        let policy = driven.object.map(|chart| failure_policy(deciding(driven.view.dump, chart)));
        match policy.as_deref() {
            Some("retry") => None,
            Some("abort") => {
                Some(prose!("Under failurePolicy: abort, k3s never upgrades a failed release. {}", ours(WAY_OUT)))
            }
            _ => Some(prose!(
                "Unless its HelmChart's failurePolicy is changed, the next Job of k3s uninstalls a failed release, with {}.",
                lost_by_uninstall(driven.view)
            )),
        }
    }

    fn wrap(&self, remedy: &Remedy, driven: &Driven) -> Result<Wrapping, Objection> {
        if !provokes(remedy) {
            return Ok(Wrapping::default());
        }
        let (view, mut wrapping) = (driven.view, Wrapping { is_unproven: true, ..Wrapping::default() });
        let config = driven.object.map(|chart| view.dump.lookup(&config_of(chart)));
        if let Some(Lookup::Unread(_)) = config {
            wrapping.beforehand.push(
                "See whether a HelmChartConfig has the HelmChart's name; those were not collected. Its failurePolicy, \
                 reinstall by default, overrides the chart's, so set abort there too."
                    .into(),
            );
        }
        if view.policy.upgrades_failed {
            return Ok(wrapping);
        }
        if remedy.actions().iter().any(|action| action.new_status() == Some(Status::Failed)) {
            return Err(Objection::Harmful(prose!(
                "Do not mark the revision failed: k3s then uninstalls the release or, under failurePolicy: abort, \
                 never upgrades it. {}",
                ours(WAY_OUT)
            )));
        }
        if driven.ends_failed(remedy) {
            wrapping
                .afterwards
                .push(prose!("Under failurePolicy: abort, k3s does not upgrade the failed release. {}", ours(WAY_OUT)));
        }
        let switch = driven.object.map(|chart| switch(deciding(view.dump, chart)));
        match switch {
            Some(switch) if switch.is_paused() => {}
            Some(switch) if driven.may_write(&switch.object) => {
                let id = switch.object.id.in_full();
                wrapping
                    .before
                    .push(switch.pause(view.cluster, format!("Stop {id} from uninstalling a failed release")));
                wrapping.risk = Risk::Disruptive;
                wrapping.afterwards.push(prose!(
                    "{} now has failurePolicy: abort. That change makes k3s run its Job, which upgrades to what the \
                     HelmChart states. A manifest file on the server can set it back, so state it there too.",
                    id
                ));
            }
            _ => {
                wrapping.risk = Risk::Destructive;
                wrapping.warning = Some(prose!("k3s may uninstall the release, with {}", lost_by_uninstall(view)));
                wrapping.beforehand.push(
                    "Set failurePolicy: abort yourself first, on the release's HelmChart and on any HelmChartConfig of \
                     that name. The dump does not cover their namespace, which is usually kube-system."
                        .into(),
                );
            }
        }
        Ok(wrapping)
    }

    fn switches(&self, dump: &Dump) -> Vec<Switch> {
        ["HelmChart", "HelmChartConfig"].iter().flat_map(|kind| dump.of_kind(GROUP, kind)).map(switch).collect()
    }
}
