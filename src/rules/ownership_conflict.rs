use super::support::advice::RETRY;
use super::support::reported::Reported;
use super::{Case, Check, Finding, Rule, Severity};
use crate::dump::Lookup;
use crate::kube::ObjectId;
use crate::release::failure::Cause;
use crate::release::{MANAGED_BY_LABEL, POLICY_ANNOTATION, claim_of};
use crate::repair::{Remedy, Risk, catalogue, objects};
use crate::value::prose::{called, ours, prose};

pub const ENTRY: Rule = Rule {
    id: "ownership-conflict",
    fires_when: "An object exists and Helm will not adopt it.",
    explanation: "From 3.2.0 Helm adopts an existing object only if its managed-by label and two annotations name the \
        release; earlier versions never do. The check comes before the record is written, so the failure \
        usually leaves no revision. Pass the error with --error.",
    what_to_do: "Add the three marks, if the object should belong to this release: Helm then overwrites it, and \
        deletes it on uninstall. If another release owns it, take it out of one of the two charts.",
    errors: &[
        "exists and cannot be imported",
        "invalid ownership metadata",
        "existing resource conflict",
        "\" already exists",
        "already exists in the cluster",
        "with the name \"",
    ],
    caused_by: &[],
    remedies: &[&catalogue::ADOPT],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let is_hook = |error: &Reported| error.causes.iter().any(|cause| matches!(cause, Cause::Hook { .. }));
    let named = case.causes().filter_map(|(cause, error)| match cause {
        Cause::NotOwned(named) => Some((case.resolve(named)?, error, true)),
        Cause::Exists(named) if !is_hook(error) => Some((case.resolve(named)?, error, false)),
        _ => None,
    });
    named
        .filter_map(|(id, error, marks_suffice)| Some(case.cite_error(of_object(case, &id, marks_suffice)?, error)))
        .collect()
}

pub(super) fn of_object(case: &Case, id: &ObjectId, marks_suffice: bool) -> Option<Finding> {
    let view = case.view;
    let object = match view.live(id) {
        Lookup::Found(live) => Some(live.object.clone()),
        Lookup::Absent(_) => return None,
        Lookup::Unread(_) => None,
    };
    let object = object.as_ref();
    let owner = object.and_then(|object| claim_of(object));
    let is_ours = owner == Some((&case.release.namespace, &case.release.name));
    let is_marked = is_ours && object.is_some_and(|object| object.mark(MANAGED_BY_LABEL) == "Helm");
    if is_marked && marks_suffice {
        return None;
    }
    let mut finding =
        Finding::new(Severity::Error, prose!("{} already exists, and Helm will not take it into the release", id))
            .about(id)
            .inferred_if(object.is_none());
    if let Some(object) = object {
        finding = finding.cite(object.place(), "the existing object");
        if object.has_masked_marks {
            return Some(
                finding.inferred_if(true).detail("Its marks are masked, so it may belong to another release."),
            );
        }
    }
    if view.listed().contains(id) {
        finding = finding.do_not(prose!("Do not take {} out of the chart before annotating it {}=keep: the failed revision lists it, so the next upgrade would delete it.", id, ours(POLICY_ANNOTATION)));
    }
    Some(match owner.filter(|_| !is_ours) {
        Some((namespace, name)) => finding
            .detail(prose!("It belongs to the release {}/{}.", called(namespace), called(name)))
            .advise("Take it out of one of the two charts, or give it another name.")
            .do_not(prose!("Do not adopt {}: either release would then overwrite or delete it under the other.", id)),
        None if view.client.at_least(3, 2, 0) && !is_marked => {
            let title = prose!(
                "Adopt {}: the next upgrade overwrites it with the chart's content, and an uninstall deletes it",
                id
            );
            finding
                .remedy(Remedy::new(&catalogue::ADOPT, Risk::Safe, title, vec![objects::adopt(view, id)]).then(RETRY))
        }
        None => {
            finding = finding.advise("This operation cannot adopt an object. Take it out of the chart, or use an upgrade with Helm 3.2 or later, which can.");
            if id.kind.holds_data() {
                finding =
                    finding.do_not(prose!("Do not delete {} to get past this: all that it holds goes with it.", id));
            }
            finding
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::{OWNED, SETTINGS, Scene};

    fn scene() -> Scene {
        let error =
            "ConfigMap \"settings\" in namespace \"store\" exists and cannot be imported into the current release";
        Scene::history(&["deployed"]).error(error).object(SETTINGS)
    }

    #[test]
    fn an_unowned_object_is_adopted_but_another_releases_is_not() {
        assert_eq!(scene().the_finding(&ENTRY).remedy_ids(), ["adopt"]);
        let taken = scene().revision_of("blog", "deployed", "").with("metadata", &OWNED.replace("shop", "blog"));
        let error = "release shop failed: ConfigMap \"settings\" in namespace \"store\" exists and cannot be imported";
        assert!(taken.error(error).the_finding(&ENTRY).remedies.is_empty());
    }

    #[test]
    fn an_object_that_has_since_been_marked_is_fine() {
        scene().with("metadata", OWNED).assert_silent(&ENTRY);
    }
}
