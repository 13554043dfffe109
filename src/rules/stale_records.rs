use super::support::argo::Synced;
use super::{Case, Check, Finding, Rule, Severity};
use crate::release::predict::{Operation, Prediction, predict};
use crate::release::{Status, View};
use crate::value::Value;
use crate::value::prose::{Prose, called, count, in_brackets, joined, listing, prose};

pub const ENTRY: Rule = Rule {
    id: "stale-records",
    fires_when: "Argo CD took the release over, so Helm's records give no drift, no lock and no Helm command.",
    explanation: "Argo CD neither reads nor removes Helm's records, so Helm goes on listing what it last deployed. A failed \
        or pending revision among them blocks nothing. Helm itself would still act on them: a rollback puts the old chart \
        back, and an uninstall deletes objects that Argo CD now runs.",
    what_to_do: "Make changes through Argo CD. The records can stay. To take them out of Helm's reach, back them up and \
        delete them with kubectl, never with helm uninstall.",
    errors: &[],
    caused_by: &[],
    remedies: &[],
    check: Check::Objects(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let (Some(rendering), Some(newest)) = (&case.release.rendering, case.release.newest()) else { return Vec::new() };
    let summary = prose!(
        "Argo CD has taken the release over, and Helm's records, which end at revision {}{}, are stale",
        newest.number,
        in_brackets(called(&newest.chart))
    );
    let synced = Synced::of(case);
    let written = rendering.last_write.map(|time| prose!(" at {}", time));
    let mut finding = case
        .cite_status(Finding::new(Severity::Info, summary), newest)
        .inferred_if(synced.is_none())
        .cite(rendering.revision.place.clone(), prose!("Argo CD last applied it{}", written));
    if newest.status.is_pending() || newest.status == Status::Failed {
        finding =
            finding.detail(prose!("Revision {} is {}, which does not hinder Argo CD.", newest.number, newest.status));
    }
    if newest.status == Status::Uninstalled {
        return vec![finding];
    }
    let recorded = case.release.as_recorded();
    let helms = View::new(case.view.cluster, &recorded);
    if let Some(target) = recorded.last_that_worked() {
        let harm = of_rollback(&predict(&helms, Operation::Rollback(target.number)));
        finding = finding.do_not(prose!(
            "Do not run helm rollback: going back to revision {}{} would {}.",
            target.number,
            in_brackets(called(&target.chart)),
            harm
        ));
    }
    finding = finding.do_not(prose!(
        "Do not run helm uninstall, even to tidy up: it would delete {}.",
        of_uninstall(&predict(&helms, Operation::Uninstall), case)
    ));
    finding = finding.advise("Make changes through Argo CD. To take the records out of Helm's reach, back them up and delete them with kubectl.");
    vec![match synced {
        Some(synced) => synced.warn_of_deletion(finding),
        None => finding,
    }]
}

fn images(object: &Value) -> Vec<&str> {
    object.dig("spec.template.spec.containers").items().iter().map(|container| container["image"].str()).collect()
}

fn of_rollback(prediction: &Prediction) -> Prose {
    let (mut changed, mut created, mut deleted) = (Vec::new(), Vec::new(), Vec::new());
    for effect in prediction.effects.iter().filter(|effect| effect.before != effect.after) {
        let (now, then) = (images(&effect.before), images(&effect.after));
        match (effect.before.is_null(), effect.after.is_null()) {
            (true, _) => created.push(&effect.object),
            (_, true) => deleted.push(&effect.object),
            _ if now == then => changed.push(prose!("{}", effect.object)),
            _ => changed.insert(
                0,
                prose!("{} (to {})", effect.object, listing(then.into_iter().filter(|image| !now.contains(image)))),
            ),
        }
    }
    let parts = [
        (!changed.is_empty()).then(|| prose!("set back {}", listing(&changed))),
        (!created.is_empty()).then(|| prose!("create {} again", listing(&created))),
        (!deleted.is_empty()).then(|| prose!("delete {}", listing(&deleted))),
    ];
    match parts.into_iter().flatten().collect::<Vec<_>>().as_slice() {
        [] => "put that chart in place of whatever Argo CD has deployed".into(),
        parts => joined(parts, "; "),
    }
}

fn of_uninstall(prediction: &Prediction, case: &Case) -> Prose {
    let deleted = prediction.effects.iter().filter(|effect| effect.after.is_null()).map(|effect| &effect.object);
    let deleted: Vec<_> = deleted.filter(|id| case.dump.get(id).is_some()).collect();
    if deleted.is_empty() {
        return "every object that the newest record lists, claims included".into();
    }
    let data =
        (!prediction.data_lost.is_empty()).then(|| prose!(", and the data in {}", listing(&prediction.data_lost)));
    prose!("{} ({}){}", count(deleted.len(), "live object"), listing(&deleted), data)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::argo_scene::{application, applied, out_of_sync};
    use crate::rules::support::scene::{OWNED, SETTINGS, Scene};
    use crate::rules::{argo_out_of_sync, drift, operation_pending};

    /// Argo CD's sync is on the second of January.
    fn after_helm(deployed: &str) -> Scene {
        let old = SETTINGS.replace("info", "old");
        application(
            Scene::default()
                .revision("deployed", &old)
                .revision("pending-upgrade", &old)
                .payload("info.last_deployed", deployed),
        )
    }

    fn adopted(scene: Scene) -> Scene {
        applied(scene).with("metadata", OWNED)
    }

    #[test]
    fn after_a_takeover_the_records_give_no_lock_and_no_drift() {
        for name in ["shop", "shop-production"] {
            let scene = adopted(after_helm("'2026-01-01T00:00:00Z'").with("metadata.name", name));
            let warnings = scene.the_finding(&ENTRY).do_not;
            assert!(
                warnings[0].contains("set back ConfigMap/settings") && warnings[1].contains("1 live object"),
                "{warnings:?}"
            );
            scene.assert_silent(&operation_pending::ENTRY);
            scene.assert_silent(&drift::ENTRY);
        }
    }

    #[test]
    fn records_count_if_helm_came_after_or_argo_cd_has_yet_to_sync_or_deploys_elsewhere() {
        let early = || after_helm("'2026-01-01T00:00:00Z'");
        let unsynced = early().with("status.history", "[]").with("status.operationState", "null");
        let remote = early().with("spec.destination.server", "'https://far.example.com'");
        for scene in [after_helm("'2026-01-03T00:00:00Z'"), unsynced, remote].map(adopted) {
            scene.assert_silent(&ENTRY);
            scene.the_finding(&operation_pending::ENTRY);
        }
    }

    #[test]
    fn after_helm_took_it_back_no_sync_is_offered() {
        let scene =
            out_of_sync().revision("deployed", SETTINGS).payload("info.last_deployed", "'2026-01-03T00:00:00Z'");
        assert_eq!(adopted(scene).the_finding(&argo_out_of_sync::ENTRY).remedy_ids(), ["argo-pause"]);
    }

    #[test]
    fn without_the_application_the_field_managers_tell() {
        let written = |time: &str| {
            let managers = format!("[{{manager: argocd-controller, operation: Update, time: '{time}'}}]");
            adopted(Scene::default().revision("deployed", SETTINGS)).with("metadata.managedFields", &managers)
        };
        assert!(written("2026-01-02T00:00:00Z").the_finding(&ENTRY).inferred);
        let taken_back = written("2025-01-01T00:00:00Z");
        taken_back.assert_silent(&ENTRY);
        assert_eq!(taken_back.with("data.level", "debug").the_finding(&drift::ENTRY).remedy_ids(), ["restore-fields"]);
    }
}
