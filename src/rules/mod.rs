//! One file for each rule: its explanation, its check, a test that fires and a near miss.

mod access_denied;
mod admission_denied;
mod api_unavailable;
mod apply_conflict;
mod argo_out_of_sync;
mod argo_sync_failed;
mod chart_unavailable;
mod claim_smaller_than_template;
mod cluster_unreachable;
pub mod config;
mod dangling_reference;
mod drift;
mod flux_not_ready;
mod flux_retries_exhausted;
mod flux_suspended;
mod helm2_leftovers;
mod helmbundle_stuck;
mod history_size;
mod hook_failed;
mod immutable_field;
mod immutable_field_owned;
mod invalid_object;
mod known_issue;
mod kube_version_unsupported;
mod label_payload_mismatch;
mod last_revision_failed;
mod left_paused;
mod legacy_rollout_status;
mod load_balancer_pending;
mod missing_object;
mod multiple_deployed;
mod name_in_use;
mod no_deployed_release;
mod no_such_revision;
mod node_port_taken;
mod not_applied;
mod operation_pending;
mod orphaned_object;
mod ownership_conflict;
mod record_size;
mod records_not_collected;
mod removed_api;
mod render_failed;
mod rollout_deadlock;
mod secret_regenerated;
mod service_selects_nothing;
mod shared_object;
mod stale_crd;
mod stale_records;
mod stuck_terminating;
mod stuck_uninstalling;
mod support;
mod unreadable_record;
mod values_dropped;
mod webhook_unavailable;
mod workload_unhealthy;

use std::collections::HashSet;

pub use support::advice::RETRY;
pub use support::blockers::for_blocker;
pub use support::case::Case;
pub use support::classify::for_error;
pub use support::finding::{Evidence, Finding, ReleaseName, Severity};
pub use support::log_lines::suspect_logs;
pub use support::other_server::{for_hooks_on_later_server, for_later_server, for_unsupported_server};
pub use support::overview::Overview;
pub use support::undone_edits::UNDONE_EDITS;
pub use support::why::pods_below;

use crate::kube::ObjectId;
use crate::repair::RemedyKind;

pub const RULES: &[&Rule] = &[
    &operation_pending::ENTRY,
    &no_deployed_release::ENTRY,
    &stuck_uninstalling::ENTRY,
    &last_revision_failed::ENTRY,
    &multiple_deployed::ENTRY,
    &label_payload_mismatch::ENTRY,
    &unreadable_record::ENTRY,
    &record_size::ENTRY,
    &history_size::ENTRY,
    &helm2_leftovers::ENTRY,
    &records_not_collected::ENTRY,
    &removed_api::ENTRY,
    &immutable_field::ENTRY,
    &hook_failed::ENTRY,
    &webhook_unavailable::ENTRY,
    &apply_conflict::ENTRY,
    &ownership_conflict::ENTRY,
    &invalid_object::ENTRY,
    &node_port_taken::ENTRY,
    &access_denied::ENTRY,
    &admission_denied::ENTRY,
    &api_unavailable::ENTRY,
    &no_such_revision::ENTRY,
    &workload_unhealthy::ENTRY,
    &rollout_deadlock::ENTRY,
    &load_balancer_pending::ENTRY,
    &service_selects_nothing::ENTRY,
    &dangling_reference::ENTRY,
    &claim_smaller_than_template::ENTRY,
    &legacy_rollout_status::ENTRY,
    &drift::ENTRY,
    &missing_object::ENTRY,
    &not_applied::ENTRY,
    &stale_crd::ENTRY,
    &orphaned_object::ENTRY,
    &shared_object::ENTRY,
    &stuck_terminating::ENTRY,
    &values_dropped::ENTRY,
    &secret_regenerated::ENTRY,
    &immutable_field_owned::ENTRY,
    &render_failed::ENTRY,
    &chart_unavailable::ENTRY,
    &cluster_unreachable::ENTRY,
    &kube_version_unsupported::ENTRY,
    &name_in_use::ENTRY,
    &flux_retries_exhausted::ENTRY,
    &flux_not_ready::ENTRY,
    &flux_suspended::ENTRY,
    &left_paused::ENTRY,
    &helmbundle_stuck::ENTRY,
    &argo_sync_failed::ENTRY,
    &argo_out_of_sync::ENTRY,
    &stale_records::ENTRY,
    &known_issue::ENTRY,
];

/// One kind of fault: how to find it, and what to tell of it.
pub struct Rule {
    pub id: &'static str,
    pub fires_when: &'static str,
    pub explanation: &'static str,
    pub what_to_do: &'static str,
    /// Parts of the errors that it explains.
    pub errors: &'static [&'static str],
    /// The rules whose findings on the same release are its cause, the likeliest first.
    pub caused_by: &'static [&'static str],
    pub remedies: &'static [&'static RemedyKind],
    check: Check,
}

enum Check {
    /// Judges a release by its history and manifests.
    Release(fn(&Case) -> Vec<Finding>),
    /// Judges a release's live objects, which are what they are whichever revision is the newest.
    Objects(fn(&Case) -> Vec<Finding>),
    Cluster(fn(&Overview) -> Vec<Finding>),
    /// As `Objects`, and then on what belongs to no release.
    Anywhere(fn(&Case) -> Vec<Finding>, fn(&Overview) -> Vec<Finding>),
}

impl Rule {
    pub fn rests_on_history(&self) -> bool {
        matches!(self.check, Check::Release(_))
    }
}

pub fn by_id(id: &str) -> Option<&'static Rule> {
    RULES.iter().copied().find(|rule| rule.id == id)
}

pub fn check_release(case: &Case) -> Vec<Finding> {
    // Tiller's copy of a migrated release has one fault, which is that it exists.
    let applies = |rule: &&&Rule| !case.release.is_taken_over || rule.id == helm2_leftovers::ENTRY.id;
    let found = RULES.iter().filter(applies).flat_map(|rule| match rule.check {
        Check::Release(_) if case.release.rendering.is_some() => Vec::new(),

        Check::Release(check) | Check::Objects(check) | Check::Anywhere(check, _) => signed(rule, check(case)),
        Check::Cluster(_) => Vec::new(),
    });
    let rendered = support::rendered::CHECKS.iter().filter(|_| case.release.rendering.is_some());
    let found = found.chain(rendered.flat_map(|(rule, check)| signed(rule, check(case))));
    let mut findings: Vec<_> = found.map(|finding| case.bind(finding).compacted()).collect();
    findings.shrink_to_fit();
    findings
}

/// The first wanted finding of one rule that judges a release by its history.
fn first_finding(rule: &Rule, case: &Case, is_wanted: impl Fn(&Finding) -> bool) -> Option<Finding> {
    let Check::Release(check) = rule.check else { return None };
    if case.release.is_taken_over || case.release.rendering.is_some() {
        return None;
    }
    signed(rule, check(case)).into_iter().find(is_wanted).map(|finding| case.bind(finding))
}

pub fn check_cluster(overview: &Overview) -> Vec<Finding> {
    let found = RULES.iter().flat_map(|rule| match rule.check {
        Check::Cluster(check) | Check::Anywhere(_, check) => signed(rule, check(overview)),
        Check::Release(_) | Check::Objects(_) => Vec::new(),
    });
    let within_the_dump = |finding: Finding| {
        let home = finding.release.clone().zip(finding.storage.as_ref().map(|storage| storage.format));
        let home = home.as_ref().map(|(release, format)| (release.namespace.as_str(), *format));
        finding.vet(|remedy| overview.drivers.covered(overview.dump).check(remedy, home))
    };
    found.map(within_the_dump).collect()
}

/// What the errors among the findings are about.
pub fn objects_at_fault(findings: &[Finding]) -> Vec<ObjectId> {
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error);
    errors.filter_map(|finding| finding.objects.first().cloned()).collect()
}

/// Gives findings their rule. Where several errors lead to one finding, the first counts.
fn signed(rule: &Rule, mut findings: Vec<Finding>) -> Vec<Finding> {
    for finding in &mut findings {
        debug_assert!(
            finding.remedies.iter().all(|remedy| rule.remedies.contains(&remedy.kind)),
            "{} has an unlisted remedy",
            rule.id
        );
        finding.rule = rule.id;
    }
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert((finding.id_with_storage(), finding.paths.clone())));
    findings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mask::{Level, Masker, NoDump};

    /// Or a strict copy would not analyse alike. The words belong in `mask/words.txt`.
    #[test]
    fn the_errors_that_rules_know_pass_the_strict_level() {
        let masker = Masker::new(Level::Strict, [&NoDump; 2]);
        let errors = RULES.iter().flat_map(|rule| rule.errors);
        let changed: Vec<_> = errors.filter(|error| masker.message(error).as_str() != **error).collect();
        assert!(changed.is_empty(), "{changed:#?}");
    }
}
