//! What `analyze -o json` prints. Fields may be added, but none may change its name or meaning.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::commands::Commands;
use crate::dump::{GapCause, Place};
use crate::kube::ObjectId;
use crate::mask::{Shown, ShownValue};
use crate::query::analysis::{IgnoredReport, UncheckedReport, Verdict};
use crate::release::drift::{Cause, Change};
use crate::release::predict::Fate;
use crate::release::{Payload, Source, Status, Storage};
use crate::repair::Risk;
use crate::rules::{Evidence, ReleaseName, Severity};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub schema_version: u32,
    pub tool_version: &'static str,
    pub dump: DumpSummary,
    /// Worst first.
    pub releases: Vec<ReleaseReport>,
    /// Each cause comes before its effects.
    pub findings: Vec<FindingReport>,
    pub ignored: Vec<IgnoredReport>,
    pub unchecked: Vec<UncheckedReport>,
    /// What the dump says of the text given with `--error`, or of the error in a pipeline's log.
    pub error: Option<ErrorCheck>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DumpSummary {
    /// Distinct objects.
    pub objects: usize,
    /// Further objects, which only a table or `kubectl describe` shows.
    pub described: usize,
    pub captured_at: Option<Shown>,
    /// False where `capturedAt` is only the newest time in any object.
    pub captured_at_exact: bool,
    pub kubernetes: Option<Shown>,
    /// False where `kubernetes` is only the newest node's version, which the server is no older than.
    pub kubernetes_exact: bool,
    pub layouts: Vec<&'static str>,
    pub inputs: Vec<InputSummary>,
    pub coverage: CoverageSummary,
    pub problems: Vec<Problem>,
}

/// Something in the input that was not read, or not as it was meant.
#[derive(Serialize, JsonSchema)]
pub struct Problem {
    #[serde(flatten)]
    pub place: Place,
    pub message: Shown,
}

#[derive(Serialize, JsonSchema)]
pub struct InputSummary {
    pub path: Shown,
    /// For a folder, the digest of one `DIGEST  RELATIVE/PATH` line for each file, in name order.
    pub sha256: Shown,
    /// An older snapshot, which was set aside for a newer one.
    pub superseded: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CoverageSummary {
    /// How many objects there are of each resource, such as `deployments.apps`.
    pub kinds: BTreeMap<Shown, usize>,
    pub namespaces: Vec<Shown>,
    pub records: usize,
    pub managed_fields: bool,
    /// The resources listed in full, by namespace: absence there is proven. `*` stands for all.
    pub listed: BTreeMap<Shown, Vec<Shown>>,
    /// The resources that were forbidden or left out, by namespace.
    pub withheld: BTreeMap<Shown, Vec<Shown>>,
    pub lacks: Vec<Shown>,
    /// Read-only commands that would collect what it lacks.
    pub commands: Vec<Shown>,
    /// How the customer can mask what they collect, at either level. Empty if nothing is asked for.
    pub redact_commands: Vec<Shown>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReleaseReport {
    pub name: Shown,
    /// The target namespace, for Helm 2 too.
    pub namespace: Shown,
    pub storage: Storage,
    pub verdict: Verdict,
    pub summary: Shown,
    /// What the analysis looked for and could not read.
    pub gaps: Vec<GapReport>,
    /// The controller or tool that runs Helm for it.
    pub driven_by: Option<Shown>,
    /// What labels, statuses and its driver show, where the records or the objects were not all seen.
    pub observed: Option<ObservedReport>,
    /// The Helm that the advice is for.
    pub helm: Shown,
    pub base_revision: Option<u32>,
    pub last_working_revision: Option<u32>,
    /// Ascending.
    pub revisions: Vec<RevisionReport>,
    /// Argo CD's history, oldest first. It makes no revisions.
    pub syncs: Vec<SyncReport>,
    /// Argo CD wrote it last, so any revisions are stale.
    pub rendered: bool,
    /// What is deployed: the newest revision's chart or, under Argo CD, that in the live labels. Null if not seen.
    pub chart: Option<Shown>,
    /// What deleting its Argo CD Application would take with it.
    pub on_deletion: Option<Shown>,
    pub drift: Vec<DriftReport>,
    /// After a failed or pending revision, the revision that each object really has.
    pub running: Vec<Running>,
    pub not_collected: Vec<ObjectId>,
    pub caveats: Vec<Shown>,
    /// The ids of its findings.
    pub findings: Vec<Shown>,
    #[serde(skip)]
    pub account: Account,
}

/// What only a report for people tells of a release that has a fault.
#[derive(Default)]
pub struct Account {
    /// Sentences, from the change that began the trouble.
    pub story: Vec<Shown>,
    /// Those that are not ready come first.
    pub workloads: Vec<WorkloadReport>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GapReport {
    pub cause: GapCause,
    pub summary: Shown,
    pub object: Option<ObjectId>,
    /// Where the mask or the damage is.
    pub place: Option<Place>,
    /// Whether it alone keeps the release from being called healthy.
    pub bears_on_verdict: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct SyncReport {
    pub id: u32,
    pub time: Option<Shown>,
    /// A commit or a chart's version; those of several sources are joined by commas.
    pub revision: Shown,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ObservedReport {
    /// From labels. The likeliest to be the release's own comes first, then its subcharts.
    pub charts: Vec<Shown>,
    pub app_version: Option<Shown>,
    /// Those that are not ready come first.
    pub workloads: Vec<WorkloadReport>,
    pub notes: Vec<Shown>,
}

/// A number is null where the dump does not show it.
#[derive(Serialize, JsonSchema)]
pub struct WorkloadReport {
    pub object: ObjectId,
    pub available: Option<i64>,
    pub wanted: Option<i64>,
    /// Of its present pods.
    pub restarts: Option<i64>,
    pub images: Vec<Shown>,
}

#[derive(Serialize, JsonSchema)]
pub struct Running {
    pub object: ObjectId,
    pub revision: u32,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RevisionReport {
    /// 0 for a saved manifest whose revision is not known.
    pub revision: u32,
    pub source: Source,
    pub payload: Payload,
    /// From the payload if that is intact.
    pub status: Status,
    pub label_status: Option<Status>,
    pub chart: Shown,
    pub app_version: Shown,
    pub description: Shown,
    pub updated: Option<Shown>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DriftReport {
    pub object: ObjectId,
    /// Empty for a whole object.
    pub path: Shown,
    pub change: Change,
    /// A masked value is `{"masked": true}`.
    pub expected: ShownValue,
    pub actual: ShownValue,
    pub cause: Cause,
    /// The revision that explains it, where that is the cause.
    pub revision: Option<u32>,
    pub manager: Option<Shown>,
    /// The user who made the edit, from an audit log. Null unless that is certain.
    pub actor: Option<Shown>,
    /// The manager's last write to the object: the change was made no later.
    pub time: Option<Shown>,
    /// If the chart leaves this field as it is.
    pub on_upgrade: Option<Fate>,
    /// The configuration accepts it.
    pub ignored: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FindingReport {
    /// Stable between dumps.
    pub id: Shown,
    pub caused_by: Option<Shown>,
    pub rule: &'static str,
    pub severity: Severity,
    pub release: Option<ReleaseName>,
    pub objects: Vec<ObjectId>,
    pub summary: Shown,
    pub details: Vec<Shown>,
    pub since: Option<Shown>,
    /// From `since` to the dump's own clock, such as `3d 4h`.
    pub age: Option<Shown>,
    pub inferred: bool,
    pub evidence: Vec<Evidence<Shown>>,
    /// Best first.
    pub remedies: Vec<RemedyReport>,
    /// What no command of ours can do.
    pub advice: Vec<Shown>,
    pub do_not: Vec<Shown>,
    /// The id of the configuration's entry.
    pub known_issue: Option<Shown>,
}

#[derive(Serialize, JsonSchema)]
pub struct RemedyReport {
    pub id: &'static str,
    pub title: Shown,
    pub risk: Risk,
    /// Whether this kind of remedy has been run against a real API server and real Helm.
    pub proven: bool,
    /// What to see to before the commands run. The finding's advice has it too.
    pub beforehand: Vec<Shown>,
    #[schemars(with = "Vec<Shown>")]
    pub commands: Commands,
    pub undo: Vec<Shown>,
    pub afterwards: Vec<Shown>,
}

#[derive(Serialize, JsonSchema)]
pub struct ErrorCheck {
    /// The rules that explain such an error.
    pub rules: Vec<&'static str>,
    /// The findings of those rules.
    pub findings: Vec<Shown>,
    pub summary: Shown,
}
