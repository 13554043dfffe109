//! Flux.
//!
//! - Recognised by a HelmRelease, or by the labels that it puts on a release's objects.
//! - Applies as `helm-controller`, forces conflicts, and adopts existing objects.
//! - Ignores what `spec.driftDetection.ignore` names, and objects that opt out of drift detection.
//! - Is suspended around a repair. It would upgrade over a rollback or an uninstall, so it then stays suspended.

mod appliers;
mod ignore;
mod objects;
pub mod repairs;

pub(super) use appliers::Appliers;
pub use objects::{HelmRelease, Resource, helm_releases, kustomizations};

use super::{Driven, Driver, StatedValues, provokes};
use crate::dump::{Dump, Object};
use crate::kube::health::condition;
use crate::release::{ApplyPolicy, Claim, Sighting};
use crate::repair::{Objection, Remedy, Wrapping};
use crate::value::prose::{Prose, called, in_brackets, ours, prose};

pub(super) struct Flux;

const NAME_LABEL: &str = "helm.toolkit.fluxcd.io/name";
const NAMESPACE_LABEL: &str = "helm.toolkit.fluxcd.io/namespace";

/// Whether a Kustomization has applied it.
pub(super) fn kustomized(object: &Object) -> bool {
    !object.mark("kustomize.toolkit.fluxcd.io/name").is_empty()
}

fn policy(release: Option<&HelmRelease>) -> ApplyPolicy {
    ApplyPolicy {
        forces_conflicts: true,
        adopts: release.is_none_or(|release| !release.resource.body.dig("spec.upgrade.disableTakeOwnership").is_true()),
        ignored: release.map(|release| ignore::rules(&release.resource.body)).unwrap_or_default(),
        ..ApplyPolicy::named("helm-controller")
    }
}

fn local_releases(dump: &Dump) -> impl Iterator<Item = HelmRelease> {
    helm_releases(dump).into_iter().filter(|release| !release.is_remote())
}

impl Driver for Flux {
    fn name(&self) -> &'static str {
        "Flux"
    }

    fn claims(&self, dump: &Dump) -> Vec<Claim> {
        let claim = |release: HelmRelease| Claim {
            storage_namespace: Some(release.storage_namespace.clone()),
            ..Claim::new(self.name(), &release.target_namespace, &release.release_name, policy(Some(&release)))
                .by(&release.resource.object)
        };
        local_releases(dump).map(claim).collect()
    }

    fn marks(&self, object: &Object) -> Option<ApplyPolicy> {
        (!object.mark(NAME_LABEL).is_empty()).then(|| policy(None))
    }

    fn remembered(&self, dump: &Dump) -> Vec<Sighting> {
        local_releases(dump).flat_map(|release| release.sightings()).collect()
    }

    fn state(&self, object: &Object, _dump: &Dump) -> Option<Prose> {
        let body = object.body();
        let (chart, ready) = (body.dig("spec.chart.spec"), condition(&body, "Ready"));
        let name = chart["chart"].filled().or(body.dig("spec.chartRef.name").filled())?;
        let version = body.dig("status.lastAttemptedRevision").filled().or(chart["version"].filled());
        let state = match ready["status"].str() {
            _ if body.dig("spec.suspend").is_true() => "is suspended",
            "True" => "is ready",
            "False" => "is not ready",
            _ => "reports no outcome",
        };
        let version = version.map(|version| prose!(" {}", called(version)));
        Some(prose!(
            "Flux's {} asks for {}{}, and {}{}.",
            object.id,
            called(name),
            version,
            ours(state),
            in_brackets(called(ready["reason"].str()))
        ))
    }

    fn values(&self, object: &Object, _dump: &Dump) -> Option<StatedValues> {
        let spec = object.body().remove("spec")?;
        let has_others =
            !spec["valuesFrom"].items().is_empty() || !spec.dig("chart.spec.valuesFiles").items().is_empty();
        Some(StatedValues { inline: spec["values"].clone(), has_others })
    }

    fn next_move(&self, driven: &Driven) -> Option<Prose> {
        let Some(release) = driven.helm_release() else { return Some(repairs::unseen_release(driven)) };
        let is_pending = driven.view.release.newest_visible()?.status.is_pending();
        (is_pending && release.has_new_reconciler() && !release.resource.is_suspended())
            .then(|| "This Flux unlocks a pending release by itself, so see first whether helm-controller runs.".into())
    }

    fn wrap(&self, remedy: &Remedy, driven: &Driven) -> Result<Wrapping, Objection> {
        Ok(if provokes(remedy) { repairs::around(remedy, driven) } else { Wrapping::default() })
    }
}
