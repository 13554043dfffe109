//! Steps for the controllers that drive Helm, and what a repair must allow for when one does.

use super::Drivers;
use crate::drivers::Operator;
use crate::drivers::flux::{HelmRelease, Resource};
use crate::kube::Kind;
use crate::release::predict::{Operation, predict};
use crate::release::{Cluster, View};
use crate::repair::objects::change;
use crate::repair::{Phase, Remedy, Risk, Step, Target, Undo, expect, quote};

use crate::value::prose::{Prose, ToProse, called, listing, prose};
use crate::value::{Path, Value};

/// A parent Kustomization undoes whatever a manager named kubectl writes.
const FLUX_MANAGER: &str = "flux-client-side-apply";

fn suspend_command(target: &Target, suspend: bool) -> String {
    target.merge_patch(
        &Value::map([("spec", Value::map([("suspend", Value::Bool(suspend))]))]),
        &target.kubectl.field_manager(FLUX_MANAGER),
    )
}

fn suspend_step(target: &Target, suspend: bool) -> Step {
    let check =
        expect(&format!("spec.suspend of {}", target.id), &suspend.to_string(), &target.read("{.spec.suspend}"));
    let title = format!("{} {}", if suspend { "Suspend" } else { "Resume" }, target.id.in_full());
    let step = change(target, title, vec![suspend_command(target, suspend), check]);
    Step {
        phase: if suspend { Phase::Pause } else { Phase::Resume },
        undo: vec![Undo::Command(suspend_command(target, !suspend))],
        ..step
    }
}

pub fn set_suspended(cluster: &Cluster, resource: &Resource, suspend: bool) -> Step {
    suspend_step(&Target::seen(cluster, &resource.object), suspend)
}

/// Suspends now, and says how to resume should the script stop before it has.
fn pause(target: &Target, resumes: bool) -> Vec<Step> {
    let mut pause = suspend_step(target, true);
    pause.commands.insert(0, format!("paused=\"$paused\"'\n  '{}", quote(&suspend_command(target, false))));
    if target.uid.is_empty() {
        pause.guards.push(expect(
            &format!("whether {} is suspended", target.id),
            "",
            &format!("{} | grep true", target.read("{.spec.suspend}")),
        ));
    }
    [pause].into_iter().chain(resumes.then(|| suspend_step(target, false))).collect()
}

/// `flux reconcile`, with `--reset` if asked, in plain kubectl.
pub fn reconcile(cluster: &Cluster, resource: &Resource, reset: bool) -> Step {
    let target = Target::seen(cluster, &resource.object);
    let keys = if reset { &["requestedAt", "resetAt"][..] } else { &["requestedAt"] };
    let pairs: String = keys.iter().map(|key| format!(" \"reconcile.fluxcd.io/{key}=$now\"")).collect();
    let annotate =
        format!("{} --overwrite{}{pairs}", target.command("annotate"), target.kubectl.field_manager(FLUX_MANAGER));
    let requested = target.read(r"{.metadata.annotations.reconcile\.fluxcd\.io/requestedAt}");
    let now = "now=$(date -u +%Y-%m-%dT%H:%M:%SZ)";
    let commands = vec![now.into(), annotate, format!("expect 'the request' \"$now\" \"$({requested})\"")];
    let title = format!("Ask Flux to {} {}", if reset { "reset and retry" } else { "reconcile" }, target.id.in_full());
    let mut step = Step { phase: Phase::Reconcile, undo: Vec::new(), ..change(&target, title, commands) };
    // An annotation does not move the generation, so a second run is told by this.
    let last_request = &resource.body.dig("metadata.annotations")["reconcile.fluxcd.io/requestedAt"];
    step.guards.extend(
        (reset && !last_request.is_masked())
            .then(|| expect("the last request to Flux", &last_request.text(), &requested)),
    );
    step
}

/// Before Flux 2.2 only a change of generation clears the counters.
pub fn reset(cluster: &Cluster, flux: &HelmRelease) -> Vec<Step> {
    if flux.has_new_reconciler() {
        vec![reconcile(cluster, &flux.resource, true)]
    } else {
        pause(&Target::seen(cluster, &flux.resource.object), true)
    }
}

/// The risk of letting Flux try again, and a warning if one more failure would uninstall the release.
pub fn risk_of_retry(view: &View, flux: &HelmRelease) -> (Risk, Option<Prose>) {
    if !flux.uninstalls_on_failure(view.release.last_that_worked().is_some()) || view.release.revisions.is_empty() {
        return (Risk::Disruptive, None);
    }
    let prediction = predict(view, Operation::Uninstall);
    let lost =
        if prediction.data_lost.is_empty() { "its history and objects".into() } else { listing(&prediction.data_lost) };
    (
        Risk::Destructive,
        Some(prose!("if Flux's next attempt fails, its remediation uninstalls the release, with {}", lost)),
    )
}

pub(super) fn allow_for_operator(remedy: &mut Remedy, view: &View, drivers: &Drivers) {
    let touches = |phases: &[Phase]| remedy.steps.iter().any(|step| phases.contains(&step.phase));
    let (runs_helm, edits_records) = (touches(&[Phase::Helm]), touches(&[Phase::Records]));
    let Some(operator) =
        drivers.operator_of(view).filter(|_| runs_helm || edits_records || touches(&[Phase::Deletions]))
    else {
        return;
    };
    remedy.proven &= matches!(operator, Operator::Terraform | Operator::Pulumi);
    let note = match operator {
        Operator::Flux(flux) => return allow_for_flux(remedy, view, drivers, flux.as_deref(), !runs_helm),
        Operator::K3s(chart) => {
            let Some(policy) = &chart.reinstalls_by else { return };
            let target = Target::seen(view.cluster, policy);
            let abort = target.merge_patch(&Value::map([("spec", Value::map([("failurePolicy", "abort".into())]))]), "");
            let commands = vec![abort, expect("the failure policy", "abort", &target.read("{.spec.failurePolicy}"))];
            remedy.steps.push(Step { phase: Phase::Pause, ..change(&target, format!("Stop {} from uninstalling a failed release", target.id), commands) });
            remedy.risk = remedy.risk.max(Risk::Disruptive);
            format!(
                "{} now has failurePolicy: abort, since by default k3s uninstalls a failed release. A manifest file on the server can set it back, so state it there too until the release is deployed.",
                target.id
            )
        }
        Operator::Fleet => "Fleet redeploys its bundle over any manual change to the history. Pause the GitRepo (spec.paused) if the bundle itself is at fault.".into(),
        Operator::ArgoCd => "Argo CD also applies these objects and ignores Helm's records. With self-heal on, it undoes whatever differs from its source.".into(),
        Operator::Terraform => "Run terraform apply -refresh-only, so that Terraform's state sees the repair.".into(),
        Operator::Pulumi => "Run pulumi refresh, so that Pulumi's state sees the repair.".into(),
    };
    remedy.afterwards.push(note.to_prose());
}

/// After a manual rollback or uninstall Flux would upgrade again at once, so it then stays suspended.
fn allow_for_flux(remedy: &mut Remedy, view: &View, drivers: &Drivers, flux: Option<&HelmRelease>, resumes: bool) {
    if flux.is_some_and(|flux| flux.resource.is_suspended()) {
        return;
    }
    let by_label = view.cluster.claimed_by(view.release).iter().find_map(|object| {
        let [name, namespace] =
            ["name", "namespace"].map(|part| object.mark(&format!("helm.toolkit.fluxcd.io/{part}")));
        (!name.is_empty()).then(|| {
            Target::unseen(view.cluster, &Kind::new("helm.toolkit.fluxcd.io", "HelmRelease").named(namespace, name))
        })
    });
    let Some(target) = flux.map(|flux| Target::seen(view.cluster, &flux.resource.object)).or(by_label) else { return };
    if let Some(object) = flux.map(|flux| &flux.resource.object) {
        // A source that states `suspend` would put its own value back.
        let states_suspend = object
            .managed_fields()
            .iter()
            .any(|entry| entry.manager == "kustomize-controller" && entry.owns(&Path::dotted("spec.suspend")));
        let parents = drivers
            .kustomizations
            .iter()
            .filter(|parent| states_suspend && parent.applies(object) && !parent.is_suspended());
        remedy.steps.extend(parents.flat_map(|parent| pause(&Target::seen(view.cluster, &parent.object), resumes)));
    }
    remedy.steps.extend(pause(&target, resumes));
    if resumes {
        let (risk, warning) = flux.map_or((Risk::Disruptive, None), |flux| risk_of_retry(view, flux));
        remedy.risk = remedy.risk.max(risk);
        remedy.title += warning.map(|warning| prose!("; {}", warning)).unwrap_or_default();
        remedy.afterwards.push(prose!("Once resumed, Flux upgrades the release to what {} states.", target.id));
    } else {
        remedy.afterwards.push(prose!(
            "Flux stays suspended, or it would undo this. Fix its source, then run: {}",
            called(suspend_command(&target, false))
        ));
    }
}
