//! Steps that run Helm itself.

use super::shell::{expect, or_stop, quote};
use super::target::Target;
use super::{Phase, Step, Undo, records};
use crate::release::View;
use crate::release::{Driver, Format, Status};

/// None for a name that Helm would take for a flag; no real release has one.
pub(super) fn command(view: &View, verb: &str, rest: &str) -> Option<String> {
    let (release, storage) = (view.release, &view.release.storage);
    let (environment, flag) = match (storage.format, storage.driver()) {
        (Format::Helm2, _) => ("", "--tiller-namespace"),
        (_, Driver::ConfigMap) => ("HELM_DRIVER=configmap ", "-n"),
        _ => ("", "-n"),
    };
    let name_and_rest = format!("{} {rest}", quote(&release.name));
    let command = format!("{environment}helm {verb} {} {flag} {}", name_and_rest.trim_end(), quote(&storage.namespace));
    (!release.name.starts_with('-')).then_some(command)
}

fn guard_major(view: &View, majors: &str, wanted: &str) -> String {
    let client_only = if view.client.major() == 2 { " --client" } else { "" };
    let same_cluster = or_stop(
        r#"[ -z "${HELM_KUBECONTEXT:-}${HELM_KUBEAPISERVER:-}" ]"#,
        "unset HELM_KUBECONTEXT and HELM_KUBEAPISERVER, so that helm uses the cluster that kubectl checks",
    );
    let major = or_stop(
        &format!("helm version --short{client_only} 2>/dev/null | grep -q 'v{majors}[.]'"),
        &format!("this needs Helm {wanted} on the PATH"),
    );
    format!("{same_cluster}\n{major}")
}

/// Helm 3 and 4 read each other's records.
pub(super) fn guard_reader(view: &View) -> String {
    if view.client.major() == 2 { guard_major(view, "2", "2") } else { guard_major(view, "[34]", "3 or 4") }
}

/// The majors differ in what they do, so a change needs the one that it was predicted for.
fn step(view: &View, title: String, commands: Vec<String>) -> Step {
    let major = view.client.major().to_string();
    let mut guards = vec![guard_major(view, &major, &major)];
    let last = view.release.newest_visible();
    if last.is_some_and(|last| last.status.is_pending() || last.status == Status::Uninstalling) {
        guards.push(records::idle_guard(view, last));
    }
    let records = view.release.revisions.iter().rev().take(10).filter_map(|revision| revision.record.as_ref());
    let backups = records.map(|record| Target::unseen(view.cluster, &record.object.id).backup()).collect();
    Step {
        phase: Phase::Helm,
        title,
        subject: format!("helm on {}", view.release),
        guards,
        backups,
        commands,
        ..Step::default()
    }
}

pub fn get_values(view: &View, revision: u32) -> Option<String> {
    command(view, "get values", &format!("--revision {revision} --output yaml"))
}

pub fn rollback(view: &View, to: u32) -> Option<Step> {
    // Pruning could otherwise remove the revision that an undo needs.
    let keep_history = if view.client.at_least(3, 4, 0) { " --history-max 0" } else { "" };
    let roll_back_to = |number: u32| command(view, "rollback", &format!("{number}{keep_history}"));
    let last = view.release.newest_visible()?.number;
    let record = view
        .release
        .storage
        .driver()
        .kind()
        .named(&view.release.storage.namespace, &view.release.record_name(last.saturating_add(1)));
    let format = view.release.storage.format;
    let label = Target::unseen(view.cluster, &record).read(&format!("{{.metadata.labels.{}}}", format.labels()[3]));
    let commands =
        vec![roll_back_to(to)?, expect("the new revision's status", format.status_name(Status::Deployed), &label)];
    Some(Step {
        undo: vec![Undo::Command(roll_back_to(last)?)],
        ..step(view, format!("Roll {} back to revision {to}", view.release), commands)
    })
}

pub fn uninstall(view: &View, skip_hooks: bool) -> Option<Step> {
    let hooks = if skip_hooks { "--no-hooks" } else { "" };
    let uninstall = if view.client.major() == 2 {
        command(view, "delete", format!("--purge {hooks}").trim())
    } else {
        command(view, "uninstall", hooks)
    };
    let check = or_stop(&format!("! {} >/dev/null 2>&1", command(view, "history", "")?), "Helm still has the release");
    Some(step(view, format!("Uninstall {}", view.release), vec![uninstall?, check]))
}
