use rayon::prelude::*;

use super::{Check, Finding, Overview, Rule, Severity};
use crate::drivers::flux::repairs;
use crate::kube::managed::Entry;
use crate::release::Live;
use crate::repair::{Remedy, Risk, catalogue, objects};
use crate::value::prose::{called, listing, ours, prose};
use crate::value::{Path, Step};

pub const ENTRY: Rule = Rule {
    id: "immutable-field-owned",
    fires_when: "A tool that uses server-side apply alone owns a server-assigned immutable field, such as a claim's volumeName, that its \
        manifest is not known to state.",
    explanation: "When Flux first applies a claim that predates managedFields, it takes over every field, the \
        volumeName that the cluster assigned included. Its source does not state that field, so each later \
        apply tries to clear it and is refused with \"spec is immutable after creation\". The ownership is \
        stored in the claim, so a downgrade does not help.",
    what_to_do: "Remove the field from Flux's managedFields entry, whose position is looked up, and with it \
        storageClassName if that entry owns it. Then reconcile the Kustomization.",
    errors: &["is immutable after creation"],
    caused_by: &[],
    remedies: &[&catalogue::RELEASE_FIELD],
    check: Check::Cluster(check),
};

const FLUX: &str = "kustomize-controller";

fn check(overview: &Overview) -> Vec<Finding> {
    let claims = overview.dump.of_kind("", "PersistentVolumeClaim").par_iter();
    claims.filter_map(|claim| Some(overview.attribute(of_claim(overview, &Live::new(claim))?, claim))).collect()
}

fn of_claim(overview: &Overview, claim: &Live) -> Option<Finding> {
    let (id, field) = (&claim.object.id, Path::dotted("spec.volumeName"));
    claim.body.dig("spec.volumeName").filled()?;
    let parent = overview.drivers.appliers_of(&claim.object).next();
    let from_flux = parent.is_some() || !claim.object.mark("kustomize.toolkit.fluxcd.io/name").is_empty();
    let setting = |part: &str| {
        claim.body["metadata"][part]["kustomize.toolkit.fluxcd.io/ssa"].str().eq_ignore_ascii_case("merge")
    };
    let takes_over = from_flux && !setting("labels") && !setting("annotations");
    let owners: Vec<_> = claim.managed().iter().filter(|entry| entry.owns(&field)).collect();
    let was_assigned = claim.body.dig("metadata.annotations").get("pv.kubernetes.io/bound-by-controller").is_some();
    let refusal = parent
        .and_then(|parent| parent.failure()?["message"].as_str())
        .filter(|message| message.contains("is immutable after creation"));
    let is_taken_over = |entry: &&Entry| {
        entry.manager.starts_with("kubectl") || entry.manager == "before-first-apply" || entry.manager == FLUX
    };
    let (severity, state) = match owners.as_slice() {
        [only] if only.applied && only.manager == FLUX => match refusal {
            Some(message) if message.contains(&format!("\"{}\"", id.name)) => {
                (Severity::Error, "so every reconcile fails on it")
            }
            Some(_) if was_assigned => (Severity::Error, "so it is the next to fail"),
            // A Kustomization that is ready states the field itself.
            _ if !was_assigned || parent.is_some_and(|parent| parent.is_ready() && !parent.is_suspended()) => {
                return None;
            }
            _ => (Severity::Warning, "so an apply that omits it will be refused"),
        },
        [only] if only.applied && was_assigned && !overview.listed.contains_key(id) => {
            (Severity::Warning, "so an apply that omits it will be refused")
        }
        [_, ..] if takes_over && was_assigned && owners.iter().all(is_taken_over) => {
            (Severity::Warning, "which Flux will take over and then try to clear")
        }
        [] if takes_over && was_assigned && claim.object.managers.is_empty() && overview.dump.has_managed_fields => {
            return Some(untracked(claim));
        }
        _ => return None,
    };
    let assigned = [field.clone(), Path::dotted("spec.storageClassName")];
    let claims: Vec<_> = owners
        .iter()
        .map(|entry| (*entry, assigned.iter().filter(|path| entry.owns(path)).cloned().collect()))
        .collect();
    let reconcile =
        parent.filter(|parent| !parent.is_suspended()).map(|parent| repairs::reconcile(overview.cluster, parent));
    let title = prose!(
        "Release the assigned fields from that ownership{}",
        ours(if reconcile.is_some() { ", then reconcile the Kustomization" } else { "" })
    );
    let steps = [objects::disown(overview.cluster, &claim.object, &claims)].into_iter().chain(reconcile).collect();
    let index = claim.managed().iter().position(|entry| entry.owns(&field)).unwrap_or(0);
    let finding = Finding::new(severity, prose!("Only {} owns spec.volumeName of {}, {}", listing(owners.iter().map(|entry| called(&entry.manager))), id.in_full(), ours(state)))
        .about(id)
        .inferred_if(refusal.is_none())
        .detail("The cluster assigned that field. An apply that does not state it tries to clear it, which the API server refuses.")
        .cite(claim.place_of(&Path::dotted("metadata.managedFields").join(Step::Index(index))), prose!("managedFields entry {} owns it", index))
        .remedy(Remedy::new(&catalogue::RELEASE_FIELD, Risk::Safe, title, steps));
    Some(warnings(finding))
}

fn untracked(claim: &Live) -> Finding {
    let finding = Finding::new(Severity::Warning, prose!("{} has no managedFields, so Flux's first server-side apply will take over its volumeName", claim.object.id.in_full()))
        .about(&claim.object.id)
        .inferred_if(true)
        .cite(claim.object.place(), "no managedFields, although other objects have them")
        .advise("State volumeName and storageClassName in the source, or annotate the claim there with kustomize.toolkit.fluxcd.io/ssa: merge.");
    warnings(finding)
}

fn warnings(finding: Finding) -> Finding {
    finding
        .do_not("Do not set force on the Kustomization, and do not delete the claim: either destroys its data.")
        .do_not("Do not clear managedFields: that is the state from which this fault arises.")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn scene(ready: &str) -> Scene {
        let entries = "[{manager: backup, operation: Apply}, {manager: kustomize-controller, operation: Apply, fieldsV1: {'f:spec': {'f:resources': {}, 'f:volumeName': {}, 'f:storageClassName': {}}}}]";
        let condition = format!(
            "{{type: Ready, status: '{ready}', message: 'PersistentVolumeClaim \"wiki\" is invalid: spec is immutable after creation'}}"
        );
        Scene::default()
            .object("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: wiki, annotations: {pv.kubernetes.io/bound-by-controller: 'yes'}}, spec: {volumeName: pv}}")
            .with("metadata.managedFields", entries)
            .object("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: files}}")
            .with("status", &format!("{{conditions: [{condition}], inventory: {{entries: [{{id: store_wiki__PersistentVolumeClaim}}]}}}}"))
    }

    #[test]
    fn both_assigned_fields_are_released_before_the_reconcile() {
        let commands = scene("False").the_finding(&ENTRY).best_commands();
        let at = |text: &str| commands.rfind(text).unwrap();
        assert!(
            at("f:volumeName") < at("f:storageClassName")
                && at("f:storageClassName") < at("reconcile.fluxcd.io/requestedAt")
        );
    }

    #[test]
    fn a_ready_kustomization_states_the_field_itself() {
        scene("True").assert_silent(&ENTRY);
    }
}
