use super::support::advice::UNNUMBERED;
use super::{Case, Check, Finding, Rule, Severity};
use crate::dump::Lookup;
use crate::kube::ObjectId;
use crate::repair::{Remedy, Risk, catalogue, restore};
use crate::value::prose::{called, ours, prose};

pub const ENTRY: Rule = Rule {
    id: "missing-object",
    fires_when: "An object of the manifest is absent.",
    explanation: "Helm does not notice a deleted object until the next upgrade or rollback, which creates it again. \
        Absence is proven by a bundle's layout or by collect. In a plain kubectl dump it is inferred, when \
        the dump has that kind elsewhere and other kinds in the namespace.",
    what_to_do: "Create it from the stored manifest, with Helm's ownership marks. A claim comes back empty.",
    errors: &[],
    caused_by: &[],
    remedies: &[&catalogue::RECREATE, &catalogue::ARGO_SYNC],
    check: Check::Release(check),
};

/// Without one of these, something is down.
pub(super) const ESSENTIAL: &[&str] = &[
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "Service",
    "Ingress",
    "PersistentVolumeClaim",
    "ConfigMap",
    "Secret",
    "ServiceAccount",
    "CustomResourceDefinition",
];

fn check(case: &Case) -> Vec<Finding> {
    let missing = case.survey.iter().flat_map(|survey| survey.edits()).filter(|entry| entry.is_whole_object());
    missing.filter_map(|entry| of_object(case, &entry.object)).collect()
}

fn of_object(case: &Case, id: &ObjectId) -> Option<Finding> {
    let base = case.view.base()?;
    let manifest = case.view.manifest(base).ok()?;
    // An object whose API is gone went with it, and `removed-api` says so.
    let document = manifest.get(id).filter(|document| case.view.serves(document) != Some(false))?;
    let Lookup::Absent(absence) = case.view.live_of(document) else { return None };
    let effect = match &*id.kind.name {
        "PersistentVolumeClaim" => "; it comes back empty",
        "Job" | "Pod" => "; it runs again",
        "Service" => "; it gets new addresses",
        _ => "",
    };
    let title = prose!("Create {} as revision {} states it{}", id, base.number, ours(effect));
    let severity = if id.kind.is_one_of(ESSENTIAL) { Severity::Error } else { Severity::Warning };
    let source = if base.number == 0 { "the saved manifest".into() } else { prose!("revision {}", base.number) };
    let mut finding = Finding::new(severity, prose!("{} is in {} but not in the cluster", id, source))
        .about(id)
        .inferred_if(absence.is_inferred())
        .cite(base.place.clone(), prose!("line {} of this revision's manifest states it", document.lines.start()));
    if absence.is_inferred() {
        let plural = case.dump.plural(&id.kind);
        finding = finding.detail(if case.dump.facts.coverage.skipped_labels.is_empty() {
            prose!("The dump has other {}, so this one would be there unless the dump was filtered.", called(plural))
        } else {
            "The backup would have it, unless it was being deleted or was labelled to be left out.".into()
        });
    }
    if base.number == 0 {
        return Some(finding.inferred_if(true).advise(UNNUMBERED));
    }
    if let Some(step) = restore::recreate(case.view, base, document) {
        finding = finding.remedy(Remedy::new(&catalogue::RECREATE, Risk::Disruptive, title, vec![step]));
    }
    if id.kind.is("PersistentVolumeClaim") {
        finding =
            finding.advise("Look first for a Released volume that still has the data, and bind the new claim to it.");
    }
    Some(finding.advise("The next upgrade also creates it."))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::{SETTINGS, Scene};

    #[test]
    fn absence_is_inferred_from_the_kind_elsewhere_and_other_kinds_here() {
        let scene = Scene::default()
            .revision("deployed", SETTINGS)
            .neighbour()
            .object(SETTINGS)
            .with("metadata.namespace", "other");
        let finding = scene.the_finding(&ENTRY);
        assert!(finding.inferred && finding.best_commands().contains("annotate meta.helm.sh/release-name=shop"));
    }

    #[test]
    fn a_kind_that_was_not_collected_is_not_missing() {
        Scene::default().revision("deployed", SETTINGS).neighbour().assert_silent(&ENTRY);
    }
}
