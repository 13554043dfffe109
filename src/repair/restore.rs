//! Actions that bring a live object back to what its manifest states.

use std::collections::HashSet;

use super::action::REPAIR_MANAGER;
use super::document::{EMBEDDED_BYTES, Source};
use super::guard::Screened;
use super::objects::Dependents;
use super::patch::{Operand, can_name};
use super::target::Target;
use super::{Action, Draft};
use crate::kube::selector::selects;
use crate::kube::{Kind, convert};
use crate::release::drift::{Cause, Drift};
use crate::release::predict::Method;
use crate::release::{Document, Live, Revision, View, ownership_marks};
use crate::value::{Path, PathSet, Step, Text, Value};

/// The creation of an object of a stored manifest, with Helm's ownership marks.
#[derive(Clone, Debug, PartialEq)]
pub struct Creation {
    pub(super) target: Target,
    revision: u32,
    pub(super) source: Source,
    /// Each as `key=value`.
    pub(super) annotations: Vec<String>,
    pub(super) manager: Text,
    pub(super) is_server_side: bool,
    /// What deleting it again may take with it; None where that could be data.
    pub(super) undone_with: Option<Dependents>,
}

impl Creation {
    pub(super) fn title(&self) -> String {
        format!("Create {} as revision {} states it", self.target.id.in_full(), self.revision)
    }
}

pub fn recreate(view: &View, revision: &Revision, document: &Document) -> Option<Action> {
    let marks = ownership_marks(view.release).into_iter().filter(|(part, ..)| *part == "annotations");
    let marks = marks.filter(|_| view.client.at_least(3, 2, 0));
    Some(Action::Create(Creation {
        target: Target::unseen(view.cluster, &document.id, document.api_version()),
        revision: revision.number,
        source: Source::of(view, revision, document)?,
        annotations: marks.map(|(_, key, value)| format!("{key}={value}")).collect(),
        manager: view.policy.field_manager.clone(),
        is_server_side: Method::of(view, Some(revision)) == Method::ServerSide,
        undone_with: dependents_on_undo(view, document),
    }))
}

/// A workload adopts the pods and ReplicaSets that its selector finds, and those were not the repair's to delete.
fn dependents_on_undo(view: &View, document: &Document) -> Option<Dependents> {
    let (id, spec) = (&document.id, &document.body["spec"]);
    if id.kind.holds_data() || spec.dig("persistentVolumeClaimRetentionPolicy.whenDeleted").str() == "Delete" {
        return None;
    }
    if !id.kind.is_workload() {
        return Some(Dependents::Delete);
    }
    let owned = if id.kind.is("Deployment") { Kind::new("apps", "ReplicaSet") } else { Kind::new("", "Pod") };
    let mut candidates = view.dump.in_namespace(&owned.group, &owned.name, &id.namespace).iter();
    let adopts = candidates
        .any(|object| object.owners.is_empty() && selects(&spec["selector"], object.body().dig("metadata.labels")));
    Some(if adopts { Dependents::Keep } else { Dependents::Delete })
}

/// Undoes the edits among `entries`, which are all of one object's drift.
pub fn fields(
    view: &View,
    revision: &Revision,
    document: &Document,
    live: &Live,
    entries: &[&Drift],
) -> Option<Vec<Action>> {
    let edits = entries.iter().filter(|entry| entry.cause == Cause::Edit);
    let paths: Vec<_> = edits.map(|entry| entry.difference.unit()).collect();
    stated_fields(view, revision, document, live, &paths)
}

/// Whether these actions write a field. A list item or a whole list is often written for one value in it.
pub fn writes(actions: &[Action], path: &Path) -> bool {
    actions.iter().any(|action| match action {
        Action::Patch(patch) => patch.writes().any(|edit| edit.path.overlaps(path)),
        _ => false,
    })
}

/// Sets each of these fields as the document states it, or removes it where the document does not.
pub fn stated_fields(
    view: &View,
    revision: &Revision,
    document: &Document,
    live: &Live,
    paths: &[Path],
) -> Option<Vec<Action>> {
    let title = format!("Restore {} to revision {}", live.object.id.in_full(), revision.number);
    let stored = convert::as_stored(&document.id.kind, &document.body, &live.object.api_version);
    let stated = Screened::new(view.masker(), stored.unwrap_or_else(|| document.body.clone()));
    // A patch in an applier's name would make a second entry of that name, with which the applier conflicts.
    let is_server_side = Method::of(view, view.release.newest_visible()) == Method::ServerSide;
    let manager = if is_server_side { REPAIR_MANAGER } else { &view.policy.field_manager };
    let mut draft = Draft::in_release(view, &live.object, title).written_by(manager);
    let (mut reads_manifest, mut puts_any) = (false, false);
    for unit in units(paths, &stated, draft.live()) {
        let Some((path, operand)) = wanted(document, &stated, &unit)? else {
            draft.drop_field(&unit);
            continue;
        };
        reads_manifest |= matches!(operand, Operand::Stated(_));
        puts_any = true;
        let is_new_item = matches!(unit.0.last(), Some(Step::Item(_))) && unit.find(&live.body).is_none();
        let position = match unit.by_position(&stated.value).0.last() {
            Some(Step::Index(at)) if is_new_item => Some(*at),
            _ => None,
        };
        draft.expect(&unit);
        draft.put(&path, operand, position);
    }
    let mut patch = draft.finish();
    patch.writes().next()?;
    patch.restores = true;
    if reads_manifest {
        patch.source = Some(Source::in_manifest(view, revision, document)?);
    }
    let target = patch.target.clone();
    let mut actions = vec![Action::Patch(patch)];
    if is_server_side && puts_any {
        // An applier that owned part of `data` would clear all of it when it next sends stringData.
        let heir = (!document.body["stringData"].is_map()).then(|| view.policy.field_manager.clone());
        actions.push(Action::HandOver { target, heir });
    }
    Some(actions)
}

/// The values that are set or removed whole, none within another.
fn units(paths: &[Path], stated: &Screened, live: &Screened) -> Vec<Path> {
    let mut units: Vec<_> = paths.iter().map(|path| path.prefix(unit_length(path, stated, live))).collect();
    let (all, mut seen) = (PathSet::from_iter(&units), HashSet::new());
    units.retain(|unit| all.above(unit).next().is_none() && seen.insert(unit.clone()));
    units
}

fn unit_length(path: &Path, stated: &Screened, live: &Screened) -> usize {
    for (at, step) in path.0.iter().enumerate() {
        let (above, here) = (path.prefix(at), path.prefix(at + 1));
        if matches!(step, Step::Index(_)) || !can_name(live, &above, step) || !can_name(stated, &above, step) {
            return at;
        }
        // A variable or a volume has one source, so restoring part of it could leave two.
        let has_one_source = matches!(step, Step::Item(_)) && matches!(above.last_field(), "env" | "volumes");
        // Others add labels and data keys of their own, so those are restored one by one.
        let is_shared = path.is_under("metadata") || path.is_under("data");
        if has_one_source || (!is_shared && here.find(&live.value).is_none_or(Value::is_null)) {
            return at + 1;
        }
    }
    path.0.len()
}

/// Where to write and what; `Some(None)` where the manifest does not state the field, and None where no script can.
fn wanted(document: &Document, stated: &Screened, unit: &Path) -> Option<Option<(Path, Operand)>> {
    let is_secret_data = document.id.kind.is("Secret") && unit.is_under("data");
    if is_secret_data && document.body["stringData"].get(unit.last_field()).is_some() {
        let path = Path::dotted("stringData").field(unit.last_field());
        return Some(Some((path.clone(), Operand::Stated(path))));
    }
    let value = match unit.find(&stated.value) {
        Some(Value::Null) if unit.is_under("data") => return Some(Some((unit.clone(), Operand::Literal("".into())))),
        Some(Value::Null) | None => return Some(None),
        Some(value) => value,
    };
    let in_document = unit.by_position(&stated.value);
    let can_be_read = document.within.is_root()
        && (in_document.find(&document.body) == Some(value) || (is_secret_data && unit.0.len() == 2));
    let operand = match stated.literal(unit) {
        Some(literal) if !can_be_read || literal.to_json().len() <= EMBEDDED_BYTES => Operand::Literal(literal.clone()),
        _ if can_be_read => Operand::Stated(in_document),
        _ => return None,
    };
    Some(Some((unit.clone(), operand)))
}
