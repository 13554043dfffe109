use super::{Case, Check, Finding, Rule, Severity};
use crate::dump::Lookup;
use crate::release::Live;
use crate::release::drift::{Change, Drift};
use crate::repair::{Remedy, Risk, catalogue, restore};
use crate::value::Path;
use crate::value::prose::{Prose, ToProse, listing, ours, prose};

pub const ENTRY: Rule = Rule {
    id: "not-applied",
    fires_when: "A deployed revision states a value that Helm's own merge dropped or left stale.",
    explanation: "For a custom resource, and in Helm 2 for everything, Helm sends only what differs between two manifests, \
        so what a failed revision wrote in between stays. A patch deletes list items by key, so dropping one of two \
        variables with the same name deletes both. The server prunes a field that the CRD does not declare. In each \
        case Helm reports success, and nobody edited anything.",
    what_to_do: "Set the fields as the revision states them. A pruned field must first be declared in the CRD.",
    errors: &[],
    caused_by: &["stale-crd"],
    remedies: &[&catalogue::RESTORE_FIELDS],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let merged = case.drift_by_object().filter_map(|entries| of_object(case, entries));
    merged.chain(case.view.pruned().into_iter().map(|(live, paths)| of_pruned(&live, paths))).collect()
}

fn of_pruned(live: &Live, paths: Vec<Path>) -> Finding {
    let id = &live.object.id;
    let summary = prose!(
        "The chart states {} of {}, but its CRD does not declare that, so the server dropped it",
        listing(&paths),
        id
    );
    let mut finding =
        Finding::new(Severity::Warning, summary).about(id).keyed("pruned").cite(live.object.place(), "the live object");
    finding.paths = paths;
    finding.advise("Update the CRD, or correct the field in the chart if it is misspelt.")
}

fn of_object(case: &Case, entries: &[Drift]) -> Option<Finding> {
    let entries: Vec<_> = entries.iter().filter(|entry| entry.is_unapplied).collect();
    let (id, base) = (&entries.first()?.object, case.view.base()?);
    let Lookup::Found(live) = case.view.live(id) else { return None };

    let why = |entry: &Drift| -> Prose {
        match entry.revision.filter(|number| *number != base.number) {
            Some(failed) => prose!(
                "Revision {} wrote it and then failed. Helm patched only what differs between two other manifests, so no upgrade will correct it.",
                failed
            ),
            None if id.kind.is_builtin() && entry.difference.change == Change::Removed => {
                "It was listed twice, and the patch that removed one removed both.".into()
            }
            None => "The server did not store it when the object was created, and no upgrade sends it again.".into(),
        }
    };
    let paths: Vec<_> = entries.iter().map(|entry| entry.path().clone()).collect();
    let summary = prose!("Revision {} is deployed, but {} of {} is not as it states", base.number, listing(&paths), id);
    let mut finding = Finding::new(Severity::Warning, summary)
        .about(id)
        .since(base.updated)
        .details(entries.iter().map(|entry| why(entry)));
    finding.details.dedup();
    for entry in entries.iter().take(10) {
        finding = finding.cite(live.place_of(&entry.difference.live_path), entry.path().to_prose());
    }
    finding.paths = paths;

    let units: Vec<_> = entries.iter().map(|entry| entry.difference.unit()).collect();
    let restarts = id.kind.is_workload() && units.iter().any(|path| path.is_under("spec.template"));
    let title = prose!(
        "Set it as revision {} states{}",
        base.number,
        ours(if restarts { ", which restarts the pods" } else { "" })
    );
    let manifest = case.view.manifest(base).ok()?;
    let actions = restore::stated_fields(case.view, base, manifest.get(id)?, &live, &units);
    Some(
        finding
            .remedy(actions.map(|actions| Remedy::new(&catalogue::RESTORE_FIELDS, Risk::Disruptive, title, actions))),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::drift;
    use crate::rules::support::scene::Scene;

    fn widget(size: u8) -> String {
        format!("{{apiVersion: example.com/v1, kind: Widget, metadata: {{name: gear}}, spec: {{size: {size}}}}}")
    }

    fn scene(live: u8) -> Scene {
        let failed =
            Scene::default().revision("superseded", &widget(3)).failed_with(&widget(9), "context deadline exceeded");
        failed.revision("deployed", &widget(3)).object(&widget(live))
    }

    #[test]
    fn what_a_failed_revision_left_is_no_hand_edit() {
        assert_eq!(
            scene(9).the_finding(&ENTRY).summary,
            "Revision 3 is deployed, but spec.size of Widget/gear is not as it states"
        );
        scene(9).assert_silent(&drift::ENTRY);
    }

    #[test]
    fn a_value_that_no_revision_had_is_one() {
        scene(5).assert_silent(&ENTRY);
        scene(5).the_finding(&drift::ENTRY);
    }
}
