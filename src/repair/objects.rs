//! Actions that patch, delete or change the ownership of one live object.

use super::guard::{Expected, claims_of, version_of};
use super::records::Damage;
use super::target::Target;
use super::{Action, Draft};
use crate::dump::Object;
use crate::kube::ObjectId;
use crate::kube::managed::Entry;
use crate::release::{Cluster, Live, View, ownership_marks};
use crate::value::text::listing;
use crate::value::{Path, Step, Value};

/// What becomes of the objects that a deleted one owns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dependents {
    /// Pods and ReplicaSets stay, and keep serving.
    Keep,
    Delete,
}

impl Dependents {
    pub(super) fn propagation_policy(self) -> &'static str {
        if self == Self::Keep { "Orphan" } else { "Background" }
    }
}

/// The deletion of the very object that the dump saw.
#[derive(Clone, Debug, PartialEq)]
pub struct Deletion {
    pub(super) target: Target,
    pub(super) dependents: Dependents,
    pub(super) expected: Vec<(Path, Expected)>,
    pub(super) is_record: bool,
    pub(super) damage: Option<Damage>,
}

impl Deletion {
    pub(super) fn of(cluster: &Cluster, object: &Object, dependents: Dependents) -> Self {
        let expected = match version_of(cluster, object, &object.body()) {
            Some((path, value)) => vec![(path, Expected::Equal(value))],
            None => {
                let mut draft = Draft::new(cluster, object, String::new());
                let fields = draft.live().value["spec"].entries().map(|(name, _)| Path::dotted("spec").field(name));
                for path in fields.collect::<Vec<_>>() {
                    draft.expect(&path);
                }
                draft.finish().expected
            }
        };
        Self { target: Target::seen(cluster, object), dependents, expected, is_record: false, damage: None }
    }

    pub(super) fn title(&self) -> String {
        let rest = if self.dependents == Dependents::Keep { ", leaving its pods" } else { "" };
        format!("Delete {}{rest}", self.target.id.in_full())
    }
}

pub fn delete(cluster: &Cluster, object: &Object, dependents: Dependents) -> Action {
    Action::Delete(Deletion::of(cluster, object, dependents))
}

/// Sets one field to a value of the program's own.
pub fn set_field(cluster: &Cluster, live: &Live, path: &Path, value: Value) -> Action {
    let title = format!("Set {} of {} to {}", path.last_field(), live.object.id.in_full(), value.to_json());
    Draft::new(cluster, &live.object, title).set(path, value).patch()
}

pub fn remove_finalizers(cluster: &Cluster, live: &Live, names: &[&str]) -> Action {
    let title = format!("Remove the finalizers {} from {}", names.join(", "), live.object.id.in_full());
    let (mut draft, finalizers) = (Draft::new(cluster, &live.object, title), Path::dotted("metadata.finalizers"));
    for (at, name) in live.body.dig("metadata.finalizers").items().iter().enumerate().rev() {
        if names.contains(&name.str()) {
            draft.drop_field(&finalizers.join(Step::Index(at)));
        }
    }
    draft.patch()
}

pub fn adopt(view: &View, id: &ObjectId) -> Action {
    let title = format!("Mark {} as belonging to {}", id.in_full(), view.release);
    let (mut draft, is_seen) = match view.dump.get(id) {
        Some(object) => (Draft::in_release(view, object, title), true),
        None => (Draft::unseen(view.cluster, id, title), false),
    };
    for (part, key, value) in ownership_marks(view.release) {
        draft = draft.set(&Path::dotted("metadata").field(part).field(key), value.into());
    }
    let mut patch = draft.finish();
    // Of an object that the dump lacks, it matters only that no release has it.
    patch.expected.retain(|(path, _)| is_seen || path.is_under("metadata.annotations"));
    Action::Patch(patch)
}

/// Takes each manager's claim off these fields, as long as they have the values that the dump saw.
pub fn disown(cluster: &Cluster, object: &Object, claims: &[(&Entry, Vec<Path>)]) -> Action {
    let managers = listing(claims.iter().map(|(entry, _)| &entry.manager));
    let title = format!("Release the claim of {managers} on fields of {}", object.id.in_full());
    let mut draft = Draft::new(cluster, object, title);
    for (entry, paths) in claims {
        for claim in claims_of(entry, paths) {
            draft.drop_unshown(claim);
        }
        draft = paths.iter().fold(draft, Draft::given);
    }
    Action::Disown(draft.finish())
}
