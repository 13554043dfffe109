use super::support::advice::with_rollback;
use super::{Case, Check, Finding, Rule, Severity};
use crate::repair::{catalogue, helm};
use crate::value::prose::{called, listing, prose};
use crate::value::{Path, Value};

pub const ENTRY: Rule = Rule {
    id: "values-dropped",
    fires_when: "The newest upgrade lost most user values.",
    explanation: "An upgrade that is given any value, even one --set, starts again from the chart's defaults unless it \
        has --reuse-values. Nothing fails; the release just runs with other settings.",
    what_to_do: "Upgrade again with the earlier values and the new ones together, or roll back.",
    errors: &[],
    caused_by: &[],
    remedies: &[&catalogue::ROLLBACK],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    of_release(case).into_iter().collect()
}

fn of_release(case: &Case) -> Option<Finding> {
    let (previous, last) =
        case.newest_upgrade().filter(|(previous, last)| ![0, last.values_digest].contains(&previous.values_digest))?;
    let (before, after) = (case.view.values(previous).ok()?, &case.view.values(last).ok()?);
    let defaults = &case.view.chart_values(last).ok()?;
    let stated = leaves(Path::default(), &before);
    let lost: Vec<_> =
        stated.iter().filter(|path| path.find(after).is_none() && path.find(defaults) != path.find(&before)).collect();
    // As many new values as lost ones is a chart that renamed them.
    let gained = leaves(Path::default(), after).iter().filter(|path| path.find(&before).is_none()).count();
    if lost.len() < 2 || lost.len() * 2 <= stated.len() || gained >= lost.len() {
        return None;
    }
    let summary = prose!(
        "Revision {} dropped {} of the {} values that revision {} was given",
        last.number,
        lost.len(),
        stated.len(),
        previous.number
    );
    // Pasted in a chart's folder, a plain values.yaml would overwrite the chart's own.
    let keep_both = helm::get_values(case.view, previous.number).map(|get| {
        let command = prose!("{} > values-of-revision-{}.yaml", called(get), previous.number);
        prose!("To keep both, save the earlier values and upgrade with them and the new ones: {}", command)
    });
    let mut finding = Finding::new(Severity::Warning, summary)
        .since(last.updated)
        .detail(prose!(
            "Now at the chart's defaults: {}. The usual cause is a --set without --reuse-values.",
            listing(lost)
        ))
        .cite(previous.place.clone(), prose!("the values of revision {}", previous.number))
        .cite(last.place.clone(), prose!("the values of revision {}", last.number));
    finding.advice.extend(keep_both);
    Some(with_rollback(case.view, finding, previous.number))
}

fn leaves(path: Path, value: &Value) -> Vec<Path> {
    if value.is_map() || path.is_root() {
        value.entries().flat_map(|(key, inner)| leaves(path.field(key), inner)).collect()
    } else {
        vec![path]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn scene(after: &str) -> Scene {
        Scene::history(&["superseded"])
            .payload("config", "{region: us, tls: true, size: 3}")
            .revision("deployed", "")
            .payload("config", after)
    }

    #[test]
    fn the_lost_values_are_named() {
        assert!(scene("{debug: true}").the_finding(&ENTRY).details[0].contains("region, size and tls"));
    }

    #[test]
    fn the_earlier_values_are_not_saved_over_a_charts_own() {
        assert!(scene("{}").the_finding(&ENTRY).advice[0].unmasked().ends_with("> values-of-revision-1.yaml"));
    }

    #[test]
    fn one_removed_value_or_a_rollback_is_deliberate() {
        scene("{region: eu, tls: true}").assert_silent(&ENTRY);
        scene("{}").payload("info.description", "Rollback to 1").assert_silent(&ENTRY);
    }
}
