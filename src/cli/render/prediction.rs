//! What `predict` prints.

use schemars::JsonSchema;
use serde::Serialize;

use super::diff::ObjectDiff;
use super::page::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW};
use crate::kube::{ObjectId, Shape};
use crate::mask::{Masker, Root, Style};
use crate::query::SCHEMA_VERSION;
use crate::query::analysis::diff::{Pair, changed_paths};
use crate::query::analysis::forecast::Forecast;
use crate::query::analysis::shown;
use crate::query::model::{InputSummary, RemedyReport};
use crate::release::View;
use crate::release::predict::{Effect, Outcome};
use crate::rules::ReleaseName;
use crate::value::text::listing;
use crate::value::{Path, Value};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PredictionReport {
    pub schema_version: u32,
    pub tool_version: &'static str,
    pub inputs: Vec<InputSummary>,
    pub release: ReleaseName,
    pub operation: String,
    pub helm: String,
    pub method: String,
    pub base_revision: Option<u32>,
    /// That of Helm's checks and the API server's, not whether new pods get ready.
    pub outcome: Outcome,
    pub blockers: Vec<BlockerReport>,
    /// What the dump lacks for the outcome to be certain.
    pub missing: Vec<String>,
    /// This and the following fields say what happens once nothing blocks.
    pub creates: Vec<ObjectId>,
    pub updates: Vec<ObjectId>,
    pub deletes: Vec<ObjectId>,
    /// Left in place by `helm.sh/resource-policy`.
    pub kept: Vec<ObjectId>,
    /// Claims, volumes, CRDs and namespaces that are deleted.
    pub data_lost: Vec<ObjectId>,
    pub restarts: Vec<ObjectId>,
    pub hooks: Vec<HookRun>,
    pub lost_edits: Vec<LostEdit>,
    pub changes: Vec<ObjectChange>,
}

#[derive(Serialize, JsonSchema)]
pub struct BlockerReport {
    pub rule: &'static str,
    pub objects: Vec<ObjectId>,
    pub summary: String,
    pub remedies: Vec<RemedyReport>,
    pub advice: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct HookRun {
    pub event: String,
    pub object: ObjectId,
}

#[derive(Serialize, JsonSchema)]
pub struct LostEdit {
    pub object: ObjectId,
    pub path: String,
}

#[derive(Serialize, JsonSchema)]
pub struct ObjectChange {
    pub object: ObjectId,
    /// `create`, `update` or `delete`.
    pub action: &'static str,
    pub restarts: bool,
    /// Of an update. Null stands for an absent field.
    pub fields: Vec<FieldChange>,
    /// Unified hunks of masked YAML.
    pub diff: String,
    #[serde(skip)]
    text: ObjectDiff,
}

#[derive(Serialize, JsonSchema)]
pub struct FieldChange {
    pub path: String,
    pub before: serde_json::Value,
    pub after: serde_json::Value,
}

impl ObjectChange {
    fn new(effect: &Effect, masker: Masker) -> Self {
        let Effect { object, before, after } = effect;
        let action = if before.is_null() {
            "create"
        } else if after.is_null() {
            "delete"
        } else {
            "update"
        };
        let [old, new] = [before, after].map(|value| masker.tree(value, Root::Object));
        let at = |path: &Path, tree: &Value| shown(path.find(tree).unwrap_or(&Value::Null), masker);
        let paths = if action == "update" { changed_paths(Shape::of(&object.kind), before, after) } else { Vec::new() };
        let fields = paths.iter().map(|path| FieldChange {
            path: path.to_string(),
            before: at(path, &old),
            after: at(path, &new),
        });
        let numbered = if masker.style == Style::Reveal { masker } else { masker.with(Style::Numbered) };
        let [old, new] = [before, after].map(without_server_fields);
        let text = ObjectDiff::from(Pair::new(numbered, Some(object), &old, &new));
        Self {
            object: object.clone(),
            action,
            restarts: effect.restarts(),
            fields: fields.collect(),
            diff: text.diff.clone(),
            text,
        }
    }
}

fn without_server_fields(object: &Value) -> Value {
    let mut object = object.clone();
    object.remove("status");
    if let Some(metadata) = object.get_mut("metadata") {
        ["uid", "resourceVersion", "generation", "creationTimestamp"]
            .iter()
            .for_each(|name| drop(metadata.remove(name)));
    }
    object
}

impl PredictionReport {
    pub fn new(
        view: &View,
        Forecast { operation, prediction, blockers, lost_edits }: Forecast,
        masker: Masker,
    ) -> Self {
        let changes: Vec<_> = prediction.effects.iter().map(|effect| ObjectChange::new(effect, masker)).collect();
        let having = |test: fn(&ObjectChange) -> bool| {
            changes.iter().filter(|change| test(change)).map(|change| change.object.clone()).collect()
        };
        let blockers = blockers.into_iter().map(|finding| BlockerReport {
            rule: finding.rule,
            remedies: finding.remedies.iter().map(RemedyReport::new).collect(),
            objects: finding.objects,
            summary: finding.summary,
            advice: finding.advice.into_iter().chain(finding.do_not).collect(),
        });
        Self {
            schema_version: SCHEMA_VERSION,
            tool_version: env!("CARGO_PKG_VERSION"),
            inputs: InputSummary::all(view.cluster),
            release: view.release.into(),
            operation,
            helm: view.client.to_string(),
            method: prediction.method.to_string(),
            base_revision: prediction.base,
            outcome: prediction.outcome(),
            blockers: blockers.collect(),
            creates: having(|change| change.action == "create"),
            updates: having(|change| change.action == "update"),
            deletes: having(|change| change.action == "delete"),
            restarts: having(|change| change.restarts),
            missing: prediction.unknowns,
            kept: prediction.kept,
            data_lost: prediction.data_lost,
            hooks: prediction.hooks.into_iter().map(|(event, object)| HookRun { event, object }).collect(),
            lost_edits: lost_edits
                .into_iter()
                .map(|(object, path)| LostEdit { object, path: path.to_string() })
                .collect(),
            changes,
        }
    }

    pub fn text(&self, verbose: bool) -> String {
        let mut page = Page::default();
        if !self.data_lost.is_empty() {
            page.hang(
                RED.bold(),
                "DATA LOSS  ",
                &format!("This deletes {}, and all the data there.", listing(&self.data_lost)),
            );
        }
        let (style, label, verdict) = match self.outcome {
            Outcome::Succeeds => (
                GREEN,
                "SUCCEEDS   ",
                "passes Helm's checks and the API server's; whether pods get ready is not predicted",
            ),
            Outcome::Fails => (RED, "FAILS      ", "is blocked"),
            Outcome::Unknown => (YELLOW, "UNKNOWN    ", "meets no blocker in what the dump shows"),
        };
        page.hang(style.bold(), label, &format!("For {}, {} {verdict}.", self.release, self.operation));
        let base = self.base_revision.map_or(String::new(), |number| format!(", from revision {number}"));
        page.hang(DIM, "With       ", &format!("{}, by {}{base}", self.helm, self.method));
        self.missing.iter().for_each(|missing| page.hang(YELLOW, "Missing    ", missing));
        for blocker in &self.blockers {
            page.blank();
            page.hang(RED, "Blocker    ", &format!("{}. [{}]", blocker.summary, blocker.rule));
            blocker.advice.iter().for_each(|advice| page.hang(GREEN, "  Advice   ", advice));
            if let Some(remedy) = blocker.remedies.first() {
                page.hang(GREEN.bold(), "  Fix      ", &remedy.label());
                page.blank();
                remedy.commands.iter().for_each(|command| page.line(PLAIN, command));
                page.blank();
                remedy.afterwards.iter().for_each(|next| page.hang(GREEN, "  Then     ", next));
            }
        }
        page.blank();
        if !self.blockers.is_empty() && !self.changes.is_empty() {
            page.line(BOLD, "Once nothing blocks it:");
        }
        let names = |ids: &[ObjectId]| ids.iter().map(ToString::to_string).collect::<Vec<_>>();
        let rows = [
            ("Creates", names(&self.creates)),
            ("Updates", names(&self.updates)),
            ("Deletes", names(&self.deletes)),
            ("Keeps", names(&self.kept)),
            ("Restarts", names(&self.restarts)),
            ("Hooks", self.hooks.iter().map(|hook| format!("{} ({})", hook.object, hook.event)).collect()),
            (
                "Undoes",
                self.lost_edits.iter().map(|edit| format!("the edit to {} {}", edit.object, edit.path)).collect(),
            ),
        ];
        rows.iter()
            .filter(|(_, items)| !items.is_empty())
            .for_each(|(label, items)| page.hang(BOLD, &format!("{label:11}"), &items.join(", ")));
        if self.changes.is_empty() && self.outcome == Outcome::Succeeds {
            page.line(PLAIN, "No object changes.");
        }
        // An uninstall's diff would be the whole release.
        let diffs = self.changes.iter().filter(|_| verbose || self.operation != "the uninstall");
        diffs.for_each(|change| change.text.write(&mut page, "live", "predicted"));
        page.finish()
    }
}
