//! The answer of `compare`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Comparison, FindingChange};
use crate::mask::Shown;
use crate::query::SCHEMA_VERSION;
use crate::query::model::InputSummary;
use crate::release::Cluster;
use crate::rules::Severity;
use crate::value::prose::{Prose, count, ours, prose};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ComparisonReport {
    pub schema_version: u32,
    pub tool_version: &'static str,
    pub before: Side,
    pub after: Side,
    /// The answer to "did the fix work?", in which info findings do not count.
    pub summary: Shown,
    #[serde(flatten)]
    pub comparison: Comparison,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Side {
    pub inputs: Vec<InputSummary>,
    pub captured_at: Option<Shown>,
}

impl ComparisonReport {
    pub fn new(before: &Cluster, after: &Cluster, comparison: Comparison) -> Self {
        let side = |cluster: &Cluster| Side {
            inputs: InputSummary::all(cluster),
            captured_at: cluster.clock().map(Shown::without_dump),
        };
        let (before, after, summary) = (side(before), side(after), Shown::without_dump(summary(&comparison)));
        Self {
            schema_version: SCHEMA_VERSION,
            tool_version: env!("CARGO_PKG_VERSION"),
            before,
            after,
            summary,
            comparison,
        }
    }
}

fn summary(comparison: &Comparison) -> Prose {
    let all = &comparison.findings;
    let faults =
        |findings: &Vec<FindingChange>| findings.iter().filter(|finding| finding.severity > Severity::Info).count();
    let counts @ [resolved, remaining, new, unverified] =
        [&all.resolved, &all.remaining, &all.new, &all.unverified].map(faults);
    let answer = match counts {
        [0, 0, 0, 0] => return "Neither dump shows an error or a warning.".into(),
        [_, 0, 0, 0] => "Fixed",
        [_, 0, 0, _] => "Cannot tell",
        [0, _, 0, _] => "Not fixed",
        [0, ..] => "Worse",
        [_, _, 0, _] => "Partly fixed",
        _ => "Changed, but not fixed",
    };
    let unverified = if unverified > 0 { prose!(", {} unverified", unverified) } else { Prose::default() };
    prose!(
        "{}: {} resolved, {} remaining, {} new{}.",
        ours(answer),
        count(resolved, "fault"),
        remaining,
        new,
        unverified
    )
}
