//! All that is worked out for one release while its objects are at hand.

use std::collections::BTreeSet;

use super::Verdict;
use crate::drivers::Drivers;
use crate::kube::health::rollout;
use crate::kube::{ObjectId, convert};
use crate::mask::{Root, Secrets, Style};
use crate::release::drift::{Change, Drift};
use crate::release::predict::{Fate, Method, update};
use crate::release::{Client, Release};
use crate::release::{Cluster, View};
use crate::rules::{self, Case, Finding};
use crate::value::encoding::text_from_base64;
use crate::value::{Path, Value};

pub struct Examined<'a> {
    pub release: &'a Release,
    pub verdict: Verdict,
    pub summary: String,
    pub client: Client,
    pub operator: Option<String>,
    pub base: Option<u32>,
    pub drift: Vec<Drifted>,
    /// The revision that each object really has, where an unfinished one may have left a mixture.
    pub running: Vec<(ObjectId, u32)>,
    /// None where the base manifest is not in the dump.
    pub compared: Option<usize>,
    pub not_collected: Vec<ObjectId>,
    /// What else the comparison could not see.
    pub caveats: Vec<String>,
    /// Whether the status of every workload was seen.
    pub(super) sees_health: bool,
    pub(super) has_unready_workload: bool,
    pub(super) findings: Vec<Finding>,
    pub(super) listed: BTreeSet<ObjectId>,
    pub(super) secrets: Secrets,
}

/// A drift entry with its values, masked.
pub struct Drifted {
    pub entry: Drift,
    pub expected: Value,
    pub actual: Value,
    pub fate: Option<Fate>,
}

/// Descriptions that Helm writes by itself, which cannot hold a secret.
const STOCK_DESCRIPTIONS: &[&str] =
    &["", "Install complete", "Upgrade complete", "Uninstallation complete", "Deletion complete"];

pub(super) fn examine<'a>(cluster: &'a Cluster, drivers: &Drivers, release: &'a Release, style: Style) -> Examined<'a> {
    let view = View::new(cluster, release);
    let mut examined = Examined {
        release,
        verdict: Verdict::Unknown,
        summary: String::new(),
        client: view.client,
        operator: drivers.operator_of(&view).map(|operator| operator.to_string()),
        base: view.base().map(|base| base.number),
        drift: Vec::new(),
        running: Vec::new(),
        compared: None,
        not_collected: Vec::new(),
        caveats: Vec::new(),
        sees_health: false,
        has_unready_workload: false,
        findings: Vec::new(),
        listed: view.listed(),
        secrets: Secrets::default(),
    };
    if !cluster.selection.includes(release) {
        return examined;
    }
    let case = Case::new(&view, drivers);
    examined.findings = rules::check_release(&case);
    examined.drift = case.drift_by_object().flat_map(|entries| with_values(&view, entries, style)).collect();
    examined.running = case.running();
    examined.has_unready_workload = examined.findings.iter().any(|finding| finding.rule == "workload-unhealthy");
    let mut workloads = examined.listed.iter().filter(|id| id.kind.is_workload());
    examined.sees_health =
        workloads.all(|id| view.live(id).is_some_and(|live| rollout(&id.kind, &live.body).is_some()));
    if let Some((survey, base)) = case.survey.zip(view.base()) {
        let rendered = view.rendered(base);
        let unreadable = rendered.manifest.iter().flat_map(|manifest| &manifest.unreadable);
        examined.caveats.extend(unreadable.map(|(line, _)| {
            format!("the document at line {line} of the manifest is not valid YAML, and was not compared")
        }));
        examined.caveats.extend(
            survey
                .partly_compared
                .iter()
                .map(|id| format!("{id} is served in another API version, and was compared in part")),
        );
        (examined.compared, examined.not_collected) = (Some(survey.compared), survey.not_collected);
    }
    let has_free_text = |revision: &crate::release::Revision| {
        !STOCK_DESCRIPTIONS.contains(&&*revision.description) && revision.rollback_target().is_none()
    };
    if release.revisions.iter().any(has_free_text) || !examined.findings.is_empty() {
        view.secrets();
    }
    Examined { secrets: view.into_secrets(), ..examined }
}

/// Whole objects are masked, since whether a value is secret depends on where it stands.
fn with_values(view: &View, entries: &[Drift], style: Style) -> Vec<Drifted> {
    let id = &entries[0].object;
    let rendered = view.base().map(|base| view.rendered(base));
    let document = rendered.as_ref().and_then(|rendered| rendered.manifest.as_ref()?.get(id));
    let Some((document, live)) = document.zip(view.live(id)) else {
        let absent = |entry: &Drift| Drifted {
            entry: entry.clone(),
            expected: Value::Null,
            actual: Value::Null,
            fate: Some(Fate::Reverted),
        };
        return entries.iter().map(absent).collect();
    };
    let stated =
        convert::as_stored(&id.kind, &document.body, &live.object.api_version).unwrap_or_else(|| document.body.clone());
    let [stated, actual] = [&stated, &live.body].map(|object| view.masker(style).tree(object, Root::Object));
    let next = update(view, Method::of(view, view.release.last()), &document.body, &document.body, &live);
    let shown = |path: &Path, object: &Value, exists: bool| {
        let value = path.find(object).filter(|_| exists).cloned().unwrap_or_default();
        let is_encoded = id.kind.is("Secret") && path.is_under("data");
        value.as_str().filter(|_| is_encoded).and_then(text_from_base64).map_or(value, Value::from)
    };
    let drifted = |entry: &Drift| Drifted {
        expected: shown(&entry.difference.stated_path, &stated, entry.difference.change != Change::Added),
        actual: shown(&entry.difference.live_path, &actual, entry.difference.change != Change::Removed),
        fate: next.fate_of(entry, &live.body),
        entry: entry.clone(),
    };
    entries.iter().map(drifted).collect()
}
