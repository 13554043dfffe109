use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::support::advice::UNNUMBERED;
use super::{Case, Check, Finding, Rule, Severity};
use crate::drivers::argo_cd;
use crate::dump::Lookup;
use crate::kube::{Kind, ObjectId};
use crate::release::Live;
use crate::release::changes::Keeping;
use crate::release::drift::{self, Cause, Drift, Inferred, Survey};
use crate::repair::{Remedy, Risk, catalogue, restore};
use crate::value::Path;
use crate::value::prose::{Prose, ToProse, called, count, listing, ours, prose};

pub const ENTRY: Rule = Rule {
    id: "drift",
    fires_when: "A field of an object was changed outside Helm.",
    explanation: "The live object differs from the revision that Helm would build on, in a way that no server default, \
        controller or unfinished revision explains. What the next upgrade does depends on the Helm: version \
        2 leaves the edit, version 3 reverts stated fields of built-in kinds, and version 4 fails on it.",
    what_to_do: "Ask whoever made the edit. To keep it, move it into the release's values, as \
        `get values --with-drift` does. Otherwise restore the \
        fields; a secret value is read from Helm's record in the cluster, and never printed.",
    errors: &[],
    caused_by: &[],
    remedies: &[&catalogue::RESTORE_FIELDS],
    check: Check::Release(check),
};

/// What the values can hold of each edit, by its object and path.
type Keepings<'a> = HashMap<(&'a ObjectId, &'a Path), &'a Keeping<'a>>;

fn check(case: &Case) -> Vec<Finding> {
    let mut findings = Vec::new();
    let keeping = case.view.keeping(&case.survey.iter().flat_map(Survey::edits).collect::<Vec<_>>());
    let keeping: Keepings = keeping.iter().map(|one| ((&one.edit.object, one.edit.path()), one)).collect();
    for entries in case.drift_by_object() {
        let groups = by_ignore(case, entries.iter());
        let accepted: Vec<_> = groups.range(Some(0)..).flat_map(|(_, edits)| edits.iter().copied()).collect();
        findings.extend(groups.values().filter_map(|edits| of_object(case, edits, &accepted, &keeping)));
    }
    for Inferred { live, entries } in &drift::infer(case.view) {
        let groups = by_ignore(case, entries.iter().map(|(entry, _)| entry));
        findings.extend(groups.values().filter_map(|edits| without_manifest(live, edits)));
    }
    findings
}

/// One object's edits, by the entry of the configuration that ignores them. Each group makes a finding of its own,
/// so that an accepted edit neither hides another nor is undone with it.
fn by_ignore<'d>(case: &Case, entries: impl Iterator<Item = &'d Drift>) -> BTreeMap<Option<usize>, Vec<&'d Drift>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for edit in entries.filter(|entry| entry.cause == Cause::Edit && !entry.is_whole_object()) {
        let alone = with_fields(Finding::default().under(&ENTRY).of(case.release).about(&edit.object), &[edit]);
        groups.entry(case.config.ignore_of(&alone, case.view.cluster)).or_default().push(edit);
    }
    groups
}

fn with_fields(mut finding: Finding, edits: &[&Drift]) -> Finding {
    (finding.paths, finding.managers) = edits.iter().map(|edit| (edit.path().clone(), edit.manager.clone())).unzip();
    finding
}

/// Says who edited an object, and when. `deployer` is the program that should have.
pub(super) fn of_edits(id: &ObjectId, edits: &[&Drift], deployer: &'static str) -> Finding {
    let managers: BTreeSet<_> = edits.iter().filter_map(|edit| edit.manager.as_ref()).collect();
    let by = (!managers.is_empty()).then(|| prose!(", by {}", listing(managers.iter().map(called))));
    let summary = prose!("{} was edited outside {} in {}{}", id, ours(deployer), count(edits.len(), "field"), by);
    Finding::new(Severity::Warning, summary).about(id).since(edits.iter().filter_map(|edit| edit.time).min())
}

fn without_manifest(live: &Live, edits: &[&Drift]) -> Option<Finding> {
    let mut finding = of_edits(&edits.first()?.object, edits, "Helm")
        .inferred_if(true)
        .detail("Its managedFields show this. Without the manifest, what the chart states is not known, and a removed field goes unseen.")
        .advise("To keep an edit, put it into the release's values before the next upgrade.");
    for edit in edits.iter().take(10) {
        finding = finding.cite(live.place_of(edit.path()), edit.path().to_prose());
    }
    Some(with_fields(finding, edits))
}

fn of_object(case: &Case, edits: &[&Drift], accepted: &[&Drift], keeping: &Keepings) -> Option<Finding> {
    let (id, base) = (&edits.first()?.object, case.view.base()?);
    let Lookup::Found(live) = case.view.live(id) else { return None };
    let manifest = case.view.manifest(base).ok()?;
    let document = manifest.get(id)?;
    let untracked = live.object.managers.is_empty();
    let may_be_scaled = untracked
        && case.dump.covers(&Kind::new("autoscaling", "HorizontalPodAutoscaler"), &id.namespace).is_err()
        && edits.iter().any(|edit| edit.path().is_under("spec.replicas"));
    let mut finding = with_fields(of_edits(id, edits, "Helm"), edits);
    if may_be_scaled {
        finding = finding
            .detail("The replicas may be an autoscaler's doing: neither autoscalers nor managedFields were collected.");
    }
    for edit in edits.iter().take(10) {
        finding = finding.cite(live.place_of(&edit.difference.live_path), edit.path().to_prose());
    }
    if base.number == 0 {
        return Some(finding.inferred_if(true).advise(UNNUMBERED));
    }
    if argo_cd::would_undo(&live.object, case.driven.as_ref()) {
        return Some(finding.advise(
            "Argo CD applies this object too, and would undo a repair. Change its source, or retire the Helm release.",
        ));
    }
    let restarts = id.kind.is_workload() && edits.iter().any(|edit| edit.path().is_under("spec.template"));
    let title = prose!(
        "Restore what revision {} states, which undoes the edits{}",
        base.number,
        ours(if restarts { " and restarts the pods" } else { "" })
    );
    let restorable = !case
        .retry_of(id)
        .is_some_and(|retry| retry.immutable.iter().any(|field| edits.iter().any(|edit| edit.path().overlaps(field))));
    if !restorable {
        finding = finding.detail("The API server does not allow the stated value to be put back.");
    } else if let Some(actions) = restore::fields(case.view, base, document, &live, edits) {
        finding = match accepted.iter().find(|edit| restore::writes(&actions, edit.path())) {
            Some(kept) => {
                finding.detail(prose!("No repair is offered: it would also undo the ignored edit to {}.", kept.path()))
            }
            None => finding.remedy(Remedy::new(&catalogue::RESTORE_FIELDS, Risk::Disruptive, title, actions)),
        };
    }
    if id.kind.is("Secret") {
        finding =
            finding.do_not("Do not restore a credential that was rotated on purpose: the old one may no longer work.");
    }
    let keeping = edits.iter().filter_map(|edit| keeping.get(&(id, edit.path())).copied());
    Some(finding.advise(how_to_keep(case, keeping.collect())))
}

fn how_to_keep(case: &Case, keeping: Vec<&Keeping>) -> Prose {
    let settings = keeping.iter().flat_map(|one| &one.settings).map(|setting| {
        let value = setting.shown_value(case.view.masker()).map_or("match the edit".into(), |value| value.to_prose());
        let others: BTreeSet<_> = setting.shared_with.iter().map(|(id, _)| id).collect();
        let others =
            (!others.is_empty()).then(|| prose!(" (which may also change other fields of {})", listing(others)));
        prose!("{} to {}{}", setting.path, value, others)
    });
    let settings: Vec<_> = settings.collect();
    if settings.is_empty() {
        return "To keep an edit, put it into the release's values and upgrade.".into();
    }
    let rest = listing(keeping.iter().filter(|one| !one.is_whole).map(|one| one.edit.path()));
    let rest = (!rest.is_empty()).then(|| prose!(" No value was found that holds all of {}.", rest));
    prose!("To keep it, set the value {}, and upgrade.{}", listing(settings), rest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::{SETTINGS, Scene};

    const SECRET: &str =
        "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2-chart}}";

    fn edited_by(manager: &str, key: &str) -> Scene {
        let owner = format!("[{{manager: {manager}, operation: Update, fieldsV1: {{'f:data': {{'f:{key}': {{}}}}}}}}]");
        Scene::default()
            .revision("deployed", SETTINGS)
            .object(SETTINGS)
            .with(&format!("data.{key}"), "debug")
            .with("metadata.managedFields", &owner)
    }

    #[test]
    fn an_edit_is_restored_by_one_guarded_patch() {
        let patch = r#"[{"op":"test","path":"/metadata/uid","value":"uid-settings"},{"op":"test","path":"/data/level","value":"debug"},{"op":"add","path":"/data/level","value":"info"}]"#;
        let command = edited_by("kubectl-edit", "level").the_finding(&ENTRY).best_commands();
        assert_eq!(
            command,
            format!("kubectl -n store patch configmap/settings --type=json --field-manager=helm -p '{patch}'")
        );
    }

    #[test]
    fn without_records_an_edit_is_inferred_unless_helm_owns_the_field_too() {
        let scene = |helms: &str| {
            let entry = |manager, key| format!("{{manager: {manager}, fieldsV1: {{'f:data': {{'f:{key}': {{}}}}}}}}");
            let managed = format!("[{}, {}]", entry("helm", helms), entry("kubectl-edit", "level"));
            let owned = Scene::default().object(SETTINGS).with("metadata", crate::rules::support::scene::OWNED);
            owned.with("metadata.managedFields", &managed)
        };
        let finding = scene("other").the_finding(&ENTRY);
        assert!(finding.inferred && finding.remedies.is_empty() && finding.paths[0].to_string() == "data.level");
        scene("level").assert_silent(&ENTRY);
    }

    #[test]
    fn a_secret_is_restored_without_being_named() {
        let live = "{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {password: b3RoZXI=}}";
        let commands = Scene::default().revision("deployed", SECRET).object(live).the_finding(&ENTRY).best_commands();
        assert!(
            commands.contains("helm get manifest shop --revision 1 -n store")
                && !commands.contains("hunter2")
                && !commands.contains("aHVudGVy")
        );
    }

    #[test]
    fn a_key_that_a_controller_added_or_a_failed_revision_applied_is_no_edit() {
        edited_by("injector", "extra").assert_silent(&ENTRY);
        edited_by("helm", "level").failed_with(&SETTINGS.replace("info", "debug"), "boom").assert_silent(&ENTRY);
    }
}
