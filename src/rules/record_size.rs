use super::{Case, Check, Finding, Rule, Severity};
use crate::release::failure::Cause;
use crate::release::record::SIZE_LIMIT;
use crate::value::prose::prose;

pub const ENTRY: Rule = Rule {
    id: "record-size",
    fires_when: "The newest record passes 85% of the 1 MiB limit.",
    explanation: "A record holds the whole chart, its values and its manifest, compressed. The API server refuses one \
        over 1 MiB, and the upgrade then fails without leaving a revision.",
    what_to_do: "Keep files that the templates do not read out of the chart with .helmignore, move large CRDs or \
        dashboards into a release of their own, or use the SQL driver.",
    errors: &["data: Too long", "[]: Too long", "Request entity too large"],
    caused_by: &[],
    remedies: &[],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let newest = case.release.newest_visible().and_then(|last| last.record.as_ref());
    let percent = newest.map_or(0, |record| record.size.saturating_mul(100) / SIZE_LIMIT);
    let mut finding = match case.reported(&Cause::RecordTooLarge) {
        Some(error) => case.cite_error(
            Finding::new(Severity::Error, "The next revision does not fit in the 1 MiB that a record may hold"),
            error,
        ),
        None if percent >= 85 => Finding::new(
            Severity::Warning,
            prose!("The newest record fills {}% of the 1 MiB that the API server allows", percent),
        ),
        None => return Vec::new(),
    };
    if let Some(record) = newest {
        finding = finding.involving([&record.object.id]).cite(record.object.place(), prose!("{} bytes", record.size));
    }
    vec![finding.advise(ENTRY.what_to_do)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn sized(bytes: usize) -> Scene {
        Scene::history(&["deployed"])
            .record("metadata.annotations", &format!("{{{}: '{bytes}'}}", crate::dump::PAYLOAD_SIZE_MARK))
    }

    #[test]
    fn a_record_near_the_limit_is_reported() {
        assert!(sized(900_000).the_finding(&ENTRY).summary.contains("85%"));
    }

    #[test]
    fn one_just_below_is_not() {
        sized(890_000).assert_silent(&ENTRY);
    }
}
