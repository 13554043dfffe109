//! Flux's own commands in plain kubectl, and what they and other repairs make it do next.

use super::{HelmRelease, NAME_LABEL, NAMESPACE_LABEL, Resource};
use crate::drivers::Driven;
use crate::drivers::pause::lost_by_uninstall;
use crate::release::{Cluster, Status, View};
use crate::repair::{Action, Draft, Remedy, Risk, Wrapping};
use crate::value::prose::{Prose, called, ours, prose};
use crate::value::{Path, Value};

/// A parent Kustomization undoes whatever a manager named kubectl writes.
const MANAGER: &str = "flux-client-side-apply";

fn draft<'r>(cluster: &Cluster, resource: &'r Resource, verb: &str) -> Draft<'r> {
    Draft::new(cluster, &resource.object, format!("{verb} {}", resource.object.id.in_full())).written_by(MANAGER)
}

/// The same for a write that lets Flux act again, guarded by the fields that its risk was rated by.
fn retrying<'r>(cluster: &Cluster, resource: &'r Resource, verb: &str) -> Draft<'r> {
    let rated = ["releaseName", "targetNamespace", "storageNamespace", "chart.spec.chart", "upgrade"];
    let rated = rated.iter().filter(|_| resource.object.id.kind.name == "HelmRelease");
    rated.fold(draft(cluster, resource, verb), |draft, field| draft.given(&Path::dotted(&format!("spec.{field}"))))
}

fn pausing(draft: Draft) -> Action {
    draft.pause(&Path::dotted("spec.suspend"), Value::Bool(true))
}

/// A suspension that stays.
pub fn suspend(cluster: &Cluster, resource: &Resource) -> Action {
    pausing(draft(cluster, resource, "Suspend"))
}

pub fn resume(cluster: &Cluster, resource: &Resource) -> Action {
    retrying(cluster, resource, "Resume").set(&Path::dotted("spec.suspend"), Value::Bool(false)).wake()
}

/// `flux reconcile`.
pub fn reconcile(cluster: &Cluster, resource: &Resource) -> Action {
    draft(cluster, resource, "Ask Flux to reconcile").stamp(&annotation("requestedAt")).request()
}

/// Clears the failure counters. Before Flux 2.2 only a change of generation does.
pub fn reset(cluster: &Cluster, release: &HelmRelease) -> Vec<Action> {
    if !release.has_new_reconciler() {
        // It leaves nothing else by which to tell a second run.
        let draft = retrying(cluster, &release.resource, "Suspend").given(&Path::dotted("metadata.generation"));
        let pause = pausing(draft);
        return vec![pause.clone(), pause.ending()];
    }
    // A second run is told by the last reset.
    let draft = retrying(cluster, &release.resource, "Ask Flux to reset and retry").given(&annotation("resetAt"));
    vec![draft.stamp(&annotation("requestedAt")).stamp(&annotation("resetAt")).request()]
}

fn annotation(name: &str) -> Path {
    Path::dotted("metadata.annotations").field(&format!("reconcile.fluxcd.io/{name}"))
}

/// The risk of letting Flux act on a release again, and a warning if it may uninstall it. `view` is None where the
/// dump does not have the release.
pub fn risk_of_retry(view: Option<&View>, release: &HelmRelease) -> (Risk, Option<Prose>) {
    let lost = || view.map_or("every object, claims included".into(), lost_by_uninstall);
    if let Some(changed) = release.pending_rename() {
        let warning =
            prose!("the {} has changed, so Flux first uninstalls the release, with {}", ours(changed), lost());
        return (Risk::Destructive, Some(warning));
    }
    let is_stored = match view.and_then(|view| view.release.newest_visible()) {
        Some(newest) => newest.status != Status::Uninstalled,
        None => release.newest_snapshot().is_some(),
    };
    let ever_worked = view.is_some_and(|view| view.release.last_that_worked().is_some());
    // Flux upgrades whatever is stored. Before 2.2 it may take a release that never worked for one to install.
    let may_install = !release.has_new_reconciler() && !ever_worked;
    let uninstalls =
        release.uninstalls_after_failed("upgrade") || (may_install && release.uninstalls_after_failed("install"));
    if !uninstalls || !(is_stored || view.is_none()) {
        return (Risk::Disruptive, None);
    }
    let warning = prose!("if Flux's next attempt fails, its remediation uninstalls the release, with {}", lost());
    (Risk::Destructive, Some(warning))
}

/// Says which HelmRelease a release's labels name, the dump not having it.
pub(super) fn unseen_release(driven: &Driven) -> Prose {
    let objects = driven.view.cluster.claimed_by(driven.view.release);
    let labelled = objects.iter().find(|object| !object.mark(NAME_LABEL).is_empty());
    let name =
        labelled.map(|object| prose!(" {}/{}", called(object.mark(NAMESPACE_LABEL)), called(object.mark(NAME_LABEL))));
    prose!(
        "Flux drives this release, but the dump does not have its HelmRelease{}. That is in a namespace that was \
         not collected or, with spec.kubeConfig, in another cluster. Suspend it there before any repair, and read its \
         remediation before you resume it: that may uninstall the release.",
        name
    )
}

pub(super) fn around(remedy: &Remedy, driven: &Driven) -> Wrapping {
    let mut wrapping = Wrapping { is_unproven: true, ..Wrapping::default() };
    let Some(release) = driven.helm_release() else {
        return Wrapping { risk: Risk::Disruptive, beforehand: vec![unseen_release(driven)], ..wrapping };
    };
    let (resource, cluster) = (&release.resource, driven.view.cluster);
    if resource.is_suspended() {
        return wrapping;
    }
    // A source that states `suspend` would put its own value back.
    let entries = resource.object.managed_fields();
    let is_stated = entries
        .iter()
        .any(|entry| entry.manager == "kustomize-controller" && entry.owns(&Path::dotted("spec.suspend")));
    let parents = driven.drivers.appliers_of(&resource.object).filter(|parent| is_stated && !parent.is_suspended());
    for own in parents.chain([resource]) {
        if driven.may_write(&own.object) {
            wrapping.before.push(if remedy.runs_helm() {
                suspend(cluster, own)
            } else {
                pausing(retrying(cluster, own, "Suspend"))
            });
            continue;
        }
        wrapping.beforehand.push(prose!(
            "Suspend {} yourself first, and resume it afterwards. The dump does not cover that namespace, so the plan \
             does not touch it.",
            own.object.id.in_full()
        ));
    }
    let id = &resource.object.id;
    if remedy.runs_helm() {
        wrapping.afterwards.push(prose!("{} must stay suspended until its source is fixed, or Flux undoes this.", id));
        return wrapping;
    }
    // The parent comes last, since it would resume the HelmRelease itself.
    wrapping.after = wrapping.before.iter().rev().map(Action::ending).collect();
    (wrapping.risk, wrapping.warning) = risk_of_retry(Some(driven.view), release);
    wrapping.afterwards.push(prose!("Once resumed, Flux upgrades the release to what {} states.", id));
    wrapping
}
