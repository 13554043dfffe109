use std::collections::BTreeSet;

use super::support::advice::RETRY;
use super::support::reported::Reported;
use super::{Case, Check, Finding, Rule};
use crate::dump::Lookup;
use crate::kube::ObjectId;
use crate::kube::validation::Fault;
use crate::release::failure::{Cause, Named};
use crate::release::predict::{Blame, Blocker};
use crate::release::{Author, Live};
use crate::repair::{Remedy, Risk, catalogue, restore};
use crate::value::prose::{Prose, ToProse, called, listing, ours, prose, short_excerpt};
use crate::value::{Path, Step};

pub const ENTRY: Rule = Rule {
    id: "invalid-object",
    fires_when: "The server, or Helm's check against its schema, refused an object, alone or once merged.",
    explanation: "Helm merges the chart's object into the live one, and the result can be invalid although both are \
        valid: a field is left by a hand edit, a failed revision or a server default, and excludes one that \
        the chart now states. The failed revision's manifest is run through the prediction to tell this from a \
        mistake in the chart.",
    what_to_do: "Where a live field is in the way, make it as the chart states it, and upgrade again. Where the chart \
        is wrong, change the field that is named. A rollback removes neither cause.",
    errors: &[
        "\" is invalid: ",
        "failed to create typed patch object",
        "ValidationError(",
        "cannot be handled as a",
        "only dynamically provisioned pvc can be resized",
    ],
    caused_by: &[],
    remedies: &[&catalogue::CLEAR_OBSTACLE],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (cause, error) in case.refusals() {
        let Cause::Invalid { object, detail } = cause else { continue };
        let id = case.resolve(object);
        let predicted = case.replay().iter().filter_map(|blocker| match blocker {
            Blocker::Invalid { object, fault, blame } if Some(object) == id.as_ref() => {
                Some(of_fault(case, object, fault, blame, error))
            }
            _ => None,
        });
        let predicted: Vec<_> = predicted.collect();
        if predicted.is_empty() {
            findings.extend(of_error(case, object, id.as_ref(), detail, error));
        }
        findings.extend(predicted);
    }

    findings
}

fn of_fault(case: &Case, id: &ObjectId, fault: &Fault, blame: &Blame, error: &Reported) -> Finding {
    let (parties, reason) = (listing(fault.parties.iter().collect::<BTreeSet<_>>()), ours(fault.reason));
    let about = |summary| {
        case.refusal(summary, Some(error))
            .about(id)
            .keyed(fault.parties.last().map(Path::to_string).unwrap_or_default())
    };
    let (Blame::Cluster { obstacles, is_clearable }, Lookup::Found(live)) = (blame, case.view.live(id)) else {
        return explained(case, about(prose!("{} was refused for {}: {}", id, parties, reason)), id, fault, blame);
    };
    let finding = about(prose!("{} was refused, because {} is in the way: {}", id, listing(obstacles), reason));
    explained(case, finding, id, fault, blame)
        .remedy(is_clearable.then(|| clearing(case, &live, fault, obstacles)).flatten())
}

/// Adds who is at fault, and what to change.
pub(super) fn explained(case: &Case, mut finding: Finding, id: &ObjectId, fault: &Fault, blame: &Blame) -> Finding {
    let parties = listing(fault.parties.iter().collect::<BTreeSet<_>>());
    let (Blame::Cluster { obstacles, .. }, Lookup::Found(live)) = (blame, case.view.live(id)) else {
        let detail = (*blame == Blame::Chart)
            .then(|| "The chart itself renders this, so nothing in the cluster is at fault.".into());
        return finding.details(detail).advise(prose!("Change {} in the chart or its values.", parties));
    };
    for obstacle in obstacles {
        let origin = origin(case.view.author_of(&live, obstacle));
        finding = finding
            .detail(prose!("The chart is valid by itself. The live {} {}.", obstacle, origin))
            .cite(live.place_of(obstacle), obstacle.to_prose());
    }
    finding.advise(prose!("The upgrade can pass once the live object has {} as the new chart states it.", parties))
}

fn origin(author: Author) -> Prose {
    match author {
        Author::Person(manager) => prose!("is a hand edit, made with {}", called(manager)),
        Author::Controller(manager) => prose!("was set by {}", called(manager)),
        Author::UnfinishedRevision(number) => {
            prose!("was left by revision {}, which failed and which Helm does not build on", number)
        }
        Author::EarlierRevision(number) => prose!("is from revision {}, and Helm's merge does not remove it", number),
        Author::ServerDefault => "is a default that the server filled in, so Helm never removes it".into(),
        Author::Unknown => "is in no revision, so it was set outside Helm".into(),
    }
}

fn clearing(case: &Case, live: &Live, fault: &Fault, obstacles: &[Path]) -> Option<Remedy> {
    let refused = case.refused()?;
    let manifest = case.view.manifest(refused).ok()?;
    let actions = restore::stated_fields(case.view, refused, manifest.get(&live.object.id)?, live, &fault.parties)?;
    let restarts = live.object.id.kind.is_workload() && fault.parties.iter().any(|path| path.is_under("spec.template"));
    let title = prose!(
        "Replace {} of {} with what revision {} states{}",
        listing(obstacles),
        live.object.id,
        refused.number,
        ours(if restarts { ", which restarts its pods" } else { "" })
    );
    Some(Remedy::new(&catalogue::CLEAR_OBSTACLE, Risk::Disruptive, title, actions).then(RETRY))
}

/// For a check that the prediction does not make, the server's own words are all there is.
fn of_error(case: &Case, named: &Named, id: Option<&ObjectId>, detail: &str, error: &Reported) -> Option<Finding> {
    let refusal =
        |what: Prose| case.refusal(prose!("{} was refused: {}", what, short_excerpt(detail, 200)), Some(error));
    let advice = "Compare that field in the chart and in the live object, and correct the one that is wrong.";
    let Some(id) = id else {
        let what = if named.name.is_empty() {
            prose!("A {}", called(&named.kind))
        } else {
            prose!("{} {}", called(&named.kind), called(&named.name))
        };
        return Some(refusal(what).keyed(&named.kind).keyed(&named.name).advise(advice));
    };
    let mut finding = refusal(id.to_prose()).about(id);
    if let (Lookup::Found(live), Some(retry), false) = (case.view.live(id), case.replay_of(id), error.from_ticket) {
        // The server has accepted the live object, so it will not refuse a part that stays as it is.
        let part = surroundings(detail);
        if part.find(&retry.merged) == part.find(&live.body)
            && !part.find(&live.body).is_some_and(|value| value.any(&crate::value::Value::is_masked))
        {
            return None;
        }
        finding = finding.cite(live.place_of(&part), "the live object");
    }

    Some(finding.advise(advice))
}

/// The map or list around the field with which the server's words start, such as `spec.ports[1].name: ...`.
fn surroundings(detail: &str) -> Path {
    let field = detail.split_once(": ").map_or("", |(field, _)| field);
    let parts: Vec<_> = field.split(['.', '[']).collect();
    let step = |part: &&str| match part.strip_suffix(']') {
        Some(index) => index.parse().ok().map(Step::Index),
        None => (!part.is_empty() && part.chars().all(char::is_alphanumeric)).then(|| Step::Field((*part).into())),
    };
    let path = Path(parts.iter().take(parts.len() - 1).map_while(step).collect());
    if path.is_under("spec") || path.is_under("metadata") { path } else { Path::default() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    const DUPLICATE: &str = "Service \"web\" is invalid: spec.ports[1].name: Duplicate value: \"http\"";

    fn service(ports: &str) -> String {
        format!("{{apiVersion: v1, kind: Service, metadata: {{name: web}}, spec: {{ports: [{ports}]}}}}")
    }

    fn on(port: u16) -> String {
        service(&format!("{{name: http, port: {port}}}"))
    }

    fn renumbered() -> Scene {
        Scene::default()
            .revision("deployed", &on(80))
            .failed_with(&on(81), "context deadline exceeded")
            .failed_with(&on(82), DUPLICATE)
    }

    #[test]
    fn a_port_that_a_failed_revision_left_is_named_and_cleared() {
        let finding = renumbered().object(&on(81)).the_finding(&ENTRY);
        assert!(finding.summary.contains("spec.ports[port=81] is in the way"), "{finding:?}");
        assert!(finding.details[0].contains("was left by revision 2"));
        assert_eq!(finding.remedy_ids(), ["clear-obstacle"]);
    }

    #[test]
    fn a_mistake_in_the_chart_has_no_repair_in_the_cluster() {
        let twice = service("{name: http, port: 80}, {name: http, port: 81}");
        let finding = Scene::default()
            .revision("deployed", &on(80))
            .failed_with(&twice, DUPLICATE)
            .object(&on(80))
            .the_finding(&ENTRY);
        assert!(finding.remedies.is_empty() && finding.details[0].starts_with("The chart itself"));
    }

    #[test]
    fn a_check_that_is_not_predicted_is_told_in_the_servers_words() {
        let error = "Service \"web\" is invalid: spec.ports[0].port: Invalid value: 0: must be between 1 and 65535";
        let scene = Scene::default().revision("deployed", &on(80)).failed_with(&on(0), error).object(&on(80));
        assert!(scene.the_finding(&ENTRY).summary.ends_with("must be between 1 and 65535"));
    }

    #[test]
    fn once_the_obstacle_is_gone_the_error_is_history() {
        renumbered().object(&on(82)).assert_silent(&ENTRY);
    }
}
