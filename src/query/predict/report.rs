//! The answer of `predict`.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::forecast::Forecast;
use crate::dump::Lookup;
use crate::kube::{ObjectId, Shape, defaults};
use crate::mask::{Masker, Numbering, Root, Shown, ShownValue};
use crate::query::SCHEMA_VERSION;
use crate::query::diff::{ObjectDiff, Pair};
use crate::query::model::{InputSummary, RemedyReport};
use crate::release::View;
use crate::release::predict::{self, Effect, Loss};
use crate::rules::{Evidence, Finding, ReleaseName};
use crate::value::{Path, Value, diff};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Succeeds,
    Fails,
    Unknown,
}

impl From<predict::Outcome> for Outcome {
    fn from(outcome: predict::Outcome) -> Self {
        match outcome {
            predict::Outcome::Succeeds(_) => Self::Succeeds,
            predict::Outcome::Fails => Self::Fails,
            predict::Outcome::Unknown(_) => Self::Unknown,
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PredictionReport {
    pub schema_version: u32,
    pub tool_version: &'static str,
    pub inputs: Vec<InputSummary>,
    pub release: ReleaseName,
    pub operation: Shown,
    pub helm: Shown,
    pub method: Shown,
    pub base_revision: Option<u32>,
    /// That of Helm's checks and the API server's, not whether new pods get ready.
    pub outcome: Outcome,
    pub blockers: Vec<BlockerReport>,
    /// Reasons for care that do not make the operation fail, such as what a driver will do next.
    pub cautions: Vec<Shown>,
    /// What the dump lacks for the outcome to be certain.
    pub missing: Vec<Shown>,
    /// What the merge does that the chart does not ask for.
    pub losses: Vec<LossReport>,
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
    pub summary: Shown,
    pub remedies: Vec<RemedyReport>,
    pub advice: Vec<Shown>,
    pub details: Vec<Shown>,
    pub evidence: Vec<Evidence<Shown>>,
}

impl BlockerReport {
    pub fn new(finding: Finding, masker: Masker) -> Self {
        let evidence =
            finding.evidence.iter().map(|one| Evidence { place: one.place.clone(), note: masker.show(&one.note) });
        Self {
            rule: finding.rule,
            remedies: finding.remedies.iter().map(|remedy| RemedyReport::new(remedy, masker)).collect(),
            evidence: evidence.collect(),
            objects: finding.objects,
            summary: masker.show(finding.summary),
            advice: masker.each(finding.do_not.iter().chain(&finding.advice)),
            details: masker.each(&finding.details),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct LossReport {
    pub object: ObjectId,
    pub path: Shown,
    pub before: ShownValue,
    /// Null for a field that is deleted.
    pub after: ShownValue,
    pub summary: Shown,
}

impl LossReport {
    /// `losses` are all of one object, which `sides` has before and after.
    fn all(losses: &[Loss], sides: [&Value; 2], masker: Masker) -> Vec<Self> {
        let sides = sides.map(|object| (object, masker.tree(object, Root::Object)));
        let report = |loss: &Loss| {
            let [before, after] = sides
                .each_ref()
                .map(|(object, shown)| loss.path.find(object).map(|_| shown.at(&loss.path)).unwrap_or_default());
            Self {
                object: loss.object.clone(),
                path: masker.show(&loss.path),
                before,
                after,
                summary: masker.show(loss),
            }
        };
        losses.iter().map(report).collect()
    }
}

#[derive(Serialize, JsonSchema)]
pub struct HookRun {
    pub event: Shown,
    pub object: ObjectId,
}

#[derive(Serialize, JsonSchema)]
pub struct LostEdit {
    pub object: ObjectId,
    pub path: Shown,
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
    pub diff: Shown,
    #[serde(skip)]
    pub text: ObjectDiff,
}

#[derive(Serialize, JsonSchema)]
pub struct FieldChange {
    pub path: Shown,
    pub before: ShownValue,
    pub after: ShownValue,
}

impl ObjectChange {
    fn new(effect: &Effect, masker: Masker, numbering: &Numbering) -> Self {
        let Effect { object, before, after } = effect;
        let action = if before.is_null() {
            "create"
        } else if after.is_null() {
            "delete"
        } else {
            "update"
        };
        let [old, new] = [before, after].map(|value| masker.tree(value, Root::Object));
        let at = |path: &Path, original: &Value, tree: &ShownValue| {
            path.find(original).map(|_| tree.at(path)).unwrap_or_default()
        };
        let paths = if action == "update" { changed_paths(effect) } else { Vec::new() };
        let fields = paths.iter().map(|path| FieldChange {
            path: masker.show(path),
            before: at(path, before, &old),
            after: at(path, after, &new),
        });

        let [mut old, mut new] = [before, after].map(without_server_fields);
        defaults::leave_out(Shape::of(&object.kind), &mut old, after);
        defaults::leave_out(Shape::of(&object.kind), &mut new, before);
        let text = ObjectDiff::from(Pair::new(masker.numbered(numbering), Some(object), &old, &new));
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

fn changed_paths(Effect { object, before, after }: &Effect) -> Vec<Path> {
    let step_to = |list: &Path, item: &Value| {
        let shape = Shape::of(&object.kind).at(list);
        let keys = shape.keys();
        (!keys.is_empty()).then(|| shape.step_to(item, &keys))
    };
    diff::between(before, after, &step_to).changes.into_iter().map(|(path, _)| path).collect()
}

fn without_server_fields(object: &Value) -> Value {
    let mut object = object.clone();
    object.remove("status");
    if let Some(metadata) = object.get_mut("metadata") {
        for name in ["uid", "resourceVersion", "generation", "creationTimestamp"] {
            metadata.remove(name);
        }
    }
    object
}

impl PredictionReport {
    pub fn new(
        view: &View,
        Forecast { operation, prediction, blockers, cautions, lost_edits }: Forecast,
        masker: Masker,
    ) -> Self {
        let numbering = Numbering::default();
        let changes: Vec<_> =
            prediction.effects.iter().map(|effect| ObjectChange::new(effect, masker, &numbering)).collect();
        let having = |test: fn(&ObjectChange) -> bool| {
            changes.iter().filter(|change| test(change)).map(|change| change.object.clone()).collect()
        };
        let blockers = blockers.into_iter().map(|finding| BlockerReport::new(finding, masker));
        let effects: HashMap<_, _> = prediction.effects.iter().map(|effect| (&effect.object, effect)).collect();
        let of_object = |losses: &[Loss]| match (effects.get(&losses[0].object), view.live(&losses[0].object)) {
            (Some(effect), _) => LossReport::all(losses, [&effect.before, &effect.after], masker),
            // The loss is then that the chart's change never arrives.
            (None, Lookup::Found(live)) => LossReport::all(losses, [&live.body; 2], masker),
            (None, _) => Vec::new(),
        };
        let losses = prediction.losses.chunk_by(|a, b| a.object == b.object).flat_map(of_object).collect();
        Self {
            schema_version: SCHEMA_VERSION,
            tool_version: env!("CARGO_PKG_VERSION"),
            inputs: InputSummary::all(view.cluster),
            release: view.release.into(),
            operation: masker.show(operation),
            helm: masker.show(view.client),
            method: masker.show(prediction.method),
            base_revision: prediction.base,
            outcome: prediction.outcome().into(),
            blockers: blockers.collect(),
            creates: having(|change| change.action == "create"),
            updates: having(|change| change.action == "update"),
            deletes: having(|change| change.action == "delete"),
            restarts: having(|change| change.restarts),
            cautions: masker.each(cautions),
            missing: masker.each(prediction.missing(view.dump)),
            losses,
            kept: prediction.kept,
            data_lost: prediction.data_lost,
            hooks: prediction
                .hooks
                .into_iter()
                .map(|(event, object)| HookRun { event: masker.name(&event), object })
                .collect(),
            lost_edits: lost_edits
                .into_iter()
                .map(|(object, path)| LostEdit { object, path: masker.show(path) })
                .collect(),
            changes,
        }
    }
}
