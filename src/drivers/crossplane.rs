//! Crossplane's Helm provider.
//!
//! - Recognised by a Release, or by its field manager.
//! - Applies client-side as `crossplane-helm-provider`. It ignores nothing, since it looks for no drift.
//! - With a `rollbackLimit` it uninstalls a first revision that has failed or is pending. It is paused around a
//!   repair, and stays so after a rollback or an uninstall.

use std::sync::Arc;

use super::pause::lost_by_uninstall;
use super::{Driven, Driver, StatedValues, Switch, embedded_helm, provokes};
use crate::dump::{Dump, Object};
use crate::kube::health::condition;
use crate::release::{ApplyPolicy, Claim};
use crate::repair::{Objection, Remedy, Risk, Wrapping};
use crate::value::Path;
use crate::value::prose::{Prose, called, ours, prose};

pub(super) struct Crossplane;

const MANAGER: &str = "crossplane-helm-provider";

fn releases(dump: &Dump) -> impl Iterator<Item = &Arc<Object>> {
    ["helm.crossplane.io", "helm.m.crossplane.io"].into_iter().flat_map(|group| dump.of_kind(group, "Release"))
}

fn has_rollback_limit(release: &Object) -> bool {
    !release.body().dig("spec.rollbackLimit").is_null()
}

fn switch(release: &Arc<Object>) -> Switch {
    let on_resuming = if has_rollback_limit(release) {
        (
            "Crossplane upgrades the release again, or uninstalls it if its only revision is not deployed",
            Risk::Destructive,
        )
    } else {
        ("Crossplane upgrades the release to what the Release states", Risk::Disruptive)
    };
    Switch {
        object: release.clone(),
        path: Path::dotted("metadata.annotations").field("crossplane.io/paused"),
        paused: "true".into(),
        running: &["false"],
        on_resuming,
    }
}

/// Whether it uninstalls the release, should that be failed or pending.
fn would_uninstall(driven: &Driven) -> bool {
    !driven.view.policy.upgrades_failed && driven.view.release.newest_visible().is_none_or(|newest| newest.number == 1)
}

impl Driver for Crossplane {
    fn name(&self) -> &'static str {
        "Crossplane"
    }

    fn claims(&self, dump: &Dump) -> Vec<Claim> {
        let claim = |release: &Arc<Object>| {
            let body = release.body();
            let name = body.dig("metadata.annotations")["crossplane.io/external-name"].filled();
            let namespace = body.dig("spec.forProvider.namespace").filled().unwrap_or(&release.id.namespace);
            let policy = ApplyPolicy {
                field_manager: MANAGER.into(),
                upgrades_failed: !has_rollback_limit(release),
                ..ApplyPolicy::plain().clone()
            };
            Claim::new(self.name(), namespace, name.unwrap_or(&release.id.name), policy).by(release)
        };
        releases(dump).map(claim).collect()
    }

    fn state(&self, object: &Object, _dump: &Dump) -> Option<Prose> {
        let body = object.body();
        let chart = body.dig("spec.forProvider.chart");
        let state = if condition(&body, "Ready")["status"].str() == "True" { "is" } else { "is not" };
        Some(prose!(
            "Crossplane's {} asks for {} {}, and {} ready.",
            object.id,
            called(chart["name"].filled()?),
            called(chart["version"].text()),
            ours(state)
        ))
    }

    fn values(&self, object: &Object, _dump: &Dump) -> Option<StatedValues> {
        let stated = object.body().remove("spec")?.remove("forProvider")?;
        let has_others = ["valuesFrom", "set"].iter().any(|field| !stated[field].items().is_empty());
        Some(StatedValues { inline: stated["values"].clone(), has_others })
    }

    fn marks(&self, object: &Object) -> Option<ApplyPolicy> {
        embedded_helm(object, MANAGER).map(|policy| ApplyPolicy { upgrades_failed: false, ..policy })
    }

    fn next_move(&self, driven: &Driven) -> Option<Prose> {
        would_uninstall(driven).then(|| {
            prose!(
                "With a rollbackLimit, Crossplane uninstalls a first revision that is failed or pending, with {}.",
                lost_by_uninstall(driven.view)
            )
        })
    }

    fn wrap(&self, remedy: &Remedy, driven: &Driven) -> Result<Wrapping, Objection> {
        if !provokes(remedy) {
            return Ok(Wrapping::default());
        }
        let mut wrapping = Wrapping { risk: Risk::Disruptive, is_unproven: true, ..Wrapping::default() };
        if would_uninstall(driven) && driven.ends_failed(remedy) {
            wrapping.risk = Risk::Destructive;
            wrapping.warning =
                Some(prose!("Crossplane then uninstalls the release, with {}", lost_by_uninstall(driven.view)));
        }
        let Some(switch) = driven.object.filter(|release| driven.may_write(release)).map(switch) else {
            wrapping.beforehand.push(
                "Annotate the release's Crossplane Release with crossplane.io/paused=true yourself first. The dump does \
                 not cover it, and it may be in another cluster."
                    .into(),
            );
            return Ok(wrapping);
        };
        if switch.is_paused() {
            return Ok(wrapping);
        }
        let id = switch.object.id.in_full();
        let pause = switch.pause(driven.view.cluster, format!("Pause {id}"));
        if remedy.runs_helm() {
            wrapping.afterwards.push(prose!("{} must stay paused until it is fixed, or Crossplane undoes this.", id));
        } else {
            wrapping.after.push(pause.ending());
        }
        wrapping.before.push(pause);
        Ok(wrapping)
    }

    fn switches(&self, dump: &Dump) -> Vec<Switch> {
        releases(dump).map(switch).collect()
    }
}
