//! `blame`: each change to an object, a field or a value, with who made it and through what.

use schemars::JsonSchema;
use serde::Serialize;

use super::objects::Pattern;
use super::one_release::OneRelease;
use super::{Error, SCHEMA_VERSION};
use crate::kube::ObjectId;
use crate::mask::{Masker, Root, Shown, ShownValue};
use crate::release::View;
use crate::release::changes::values::ValueChanges;
use crate::release::changes::wording::MaskedTrees;
use crate::release::changes::{Act, Effect, Precision, Signature, Source, Tracer, Version};
use crate::release::drift::Change;
use crate::rules::{Evidence, ReleaseName};
use crate::value::prose::{Prose, listing, prose};
use crate::value::{Path, PathPattern};

/// What is asked about.
pub enum Subject {
    Object(Pattern, Option<PathPattern>),
    Value(PathPattern),
    /// Every object.
    All,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BlameReport {
    pub schema_version: u32,
    pub release: ReleaseName,
    /// One for each leaf that changed, oldest first.
    pub changes: Vec<Blamed>,
    /// Why there may have been other changes.
    pub unknown: Vec<Shown>,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Blamed {
    /// For a revision, that of Helm's write if an audit log has it, and else that of the revision's start.
    pub time: Option<Shown>,
    pub precision: Precision,
    /// Null for a hand edit.
    pub revision: Option<u32>,
    /// Null for a value.
    pub object: Option<ObjectId>,
    pub path: Shown,
    pub change: Change,
    /// Null where it first appears in the dump. A masked value is `{"masked": true}`.
    pub before: ShownValue,
    pub after: ShownValue,
    pub source: Source,
    /// The value behind it, where only one fits.
    pub value: Option<Shown>,
    /// From an audit log; null unless certain.
    pub actor: Option<Shown>,
    /// The program or field manager behind a hand edit.
    pub manager: Option<Shown>,
    /// Null for a value.
    pub effect: Option<Effect>,
    /// The whole object was created or deleted.
    pub whole_object: bool,
    /// It takes back a hand edit, and leaves what the manifest states.
    pub undoes_edit: bool,
    /// Expected, such as an autoscaler's replicas or a restart.
    pub routine: bool,
    /// When a later change replaced this hand edit, or made it part of the release.
    pub until: Option<Shown>,
    pub evidence: Vec<Evidence<Shown>>,
}

impl OneRelease {
    pub fn blame(&self, subject: &Subject) -> Result<BlameReport, Error> {
        let view = self.view();
        let (changes, mut unknown) = match subject {
            Subject::Value(key) => (of_value(&view, key).ok_or_else(|| self.lacks("the values"))?, Vec::new()),
            Subject::Object(pattern, path) => of_objects(&view, &|id| pattern.matches(id, view.dump), path.as_ref())?,
            Subject::All => of_objects(&view, &|_| true, None)?,
        };
        let is_of_values = matches!(subject, Subject::Value(_));
        unknown.extend(view.changes().unread_revisions(|version| match is_of_values {
            true => version.values.is_some(),
            false => version.documents.is_some() && version.is_whole,
        }));
        unknown.extend(view.limit_of_log(!is_of_values));
        let (release, unknown) = (view.release.into(), view.masker().each(unknown));
        Ok(BlameReport { schema_version: SCHEMA_VERSION, release, changes, unknown })
    }
}

fn of_objects(
    view: &View,
    is_chosen: &dyn Fn(&ObjectId) -> bool,
    wanted: Option<&PathPattern>,
) -> Result<(Vec<Blamed>, Vec<Prose>), Error> {
    let (changes, masker) = (view.changes(), view.masker());
    if !changes.objects.iter().any(is_chosen) {
        let known = listing(&changes.objects);
        return Err(Error::new(match known.is_empty() {
            true => prose!("the dump shows no object of {}", view.release),
            false => prose!("{} has no such object; it has {}", view.release, known),
        }));
    }
    let (mut found, mut trees, mut tracer) = (Vec::new(), MaskedTrees::new(masker), Tracer::new(changes));
    for act in changes.acts.iter().filter(|act| is_chosen(&act.object)) {
        let id = &act.object;
        let mut leaves: Vec<_> = act.fields.iter().flat_map(|field| field.leaves(id)).collect();
        leaves.retain(|leaf| wanted.is_none_or(|wanted| wanted.overlaps(&leaf.path)));
        if leaves.is_empty() {
            continue;
        }
        let whole_object = act.fields.iter().any(|field| field.path.is_root());
        let (origins, shared) = (tracer.origins(act), Blamed { whole_object, ..Blamed::by(act, masker) });
        let mut shown = |object, path: &Path| {
            let value = trees.of(object).at(path);
            if id.kind.is("Secret") && path.is_under("data") { value.decoded() } else { value }
        };
        for leaf in &leaves {
            let (source, value) = origins.of(leaf);
            let before = leaf.old_value().and(leaf.before.as_ref()).map(|tree| shown(tree, &leaf.earlier_path));
            found.push(Blamed {
                path: masker.show(&leaf.path),
                change: leaf.change,
                before: before.unwrap_or_default(),
                after: leaf.new_value().map(|_| shown(&leaf.after, &leaf.path)).unwrap_or_default(),
                source,
                value: value.map(|value| masker.show(&value.path)),
                undoes_edit: leaf.undoes_edit,
                routine: leaf.is_routine,
                until: leaf.ended.map(|time| masker.show(time)),
                ..shared.clone()
            });
        }
    }
    Ok((found, changes.unread_writes(|act| is_chosen(&act.object))))
}

/// None where no revision's values are in the dump.
fn of_value(view: &View, key: &PathPattern) -> Option<Vec<Blamed>> {
    let (masker, mut found) = (view.masker(), Vec::new());
    let mut earlier: Option<&Version> = None;
    for version in &view.changes().versions {
        let Some(values) = ValueChanges::between(earlier, version) else { continue };
        let revision = &version.revision;
        // After revisions that were not seen, any of them may have made the change.
        let is_next = earlier.map_or(0, |earlier| earlier.revision.number).saturating_add(1) == revision.number;
        earlier = Some(version);
        let leaves: Vec<_> = values.leaves.iter().filter(|leaf| key.overlaps(&leaf.path)).collect();
        if leaves.is_empty() {
            continue;
        }
        let act = Act {
            time: revision.updated,
            precision: if is_next { Precision::Exact } else { Precision::NoLaterThan },
            revision: Some(revision.number),
            signature: version.signature.clone().filter(|_| is_next),
            evidence: vec![(revision.place.clone(), prose!("revision {}", revision.number))],
            ..Act::default()
        };
        let [before, after] = [&values.before, &values.after].map(|tree| masker.tree(tree, Root::Values));
        found.extend(leaves.into_iter().map(|leaf| Blamed {
            object: None,
            effect: None,
            path: masker.show(&leaf.path),
            change: leaf.change,
            before: if leaf.change == Change::Added { ShownValue::default() } else { before.at(&leaf.path) },
            after: if leaf.change == Change::Removed { ShownValue::default() } else { after.at(&leaf.path) },
            source: if revision.is_rollback() && is_next { Source::Rollback } else { leaf.source },
            value: Some(masker.show(&leaf.path)),
            ..Blamed::by(&act, masker)
        }));
    }
    earlier.map(|_| found)
}

impl Blamed {
    /// What all the changes of one act share.
    fn by(act: &Act, masker: Masker) -> Self {
        let evidence = act.evidence.iter().cloned().chain(act.signature.as_ref().map(Signature::evidence));
        Self {
            time: act.time.map(|time| masker.show(time)),
            precision: act.precision,
            revision: act.revision,
            object: Some(act.object.clone()),
            path: Shown::default(),
            change: Change::Changed,
            before: ShownValue::default(),
            after: ShownValue::default(),
            source: Source::Unknown,
            value: None,
            actor: act.signature.as_ref().map(|signature| masker.show(&signature.user)),
            manager: act.tool.as_ref().filter(|_| act.is_edit).map(|tool| masker.name(tool)),
            effect: Some(act.effect),
            whole_object: false,
            undoes_edit: false,
            routine: false,
            until: None,
            evidence: evidence.map(|(place, note)| Evidence { place, note: masker.show(note) }).collect(),
        }
    }
}
