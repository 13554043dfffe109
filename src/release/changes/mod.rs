//! One list of all that changed a release: its revisions, and the writes of others as managedFields and the audit
//! log show them. A user is named only where the evidence leaves no other.

mod deploy;
mod holders;
mod keeping;
mod likeness;
mod logged;
mod origins;
mod past;
mod replay;
mod story;
mod turning;
mod unexplained;
mod unknown;
pub mod values;
mod versions;
pub mod wording;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

pub use keeping::Keeping;
pub use origins::Tracer;
use schemars::JsonSchema;
use serde::Serialize;
pub use story::Story;
pub use turning::Turning;
pub use versions::{LONGEST_OPERATION_SECONDS, Version};

use super::View;
use super::drift::{self, Change, Drift, Survey};
use crate::dump::{Place, Write};
use crate::kube::ObjectId;
use crate::value::prose::{Prose, called, prose};
use crate::value::time::Timestamp;
use crate::value::{Path, Text, Value};

pub struct Changes {
    /// Ascending, with those that only an older snapshot has.
    pub versions: Vec<Version>,
    /// All that the release has or had.
    pub objects: BTreeSet<ObjectId>,
    /// Oldest first.
    pub acts: Vec<Act>,
    /// Where in `acts` those of each object are.
    positions: HashMap<ObjectId, Vec<usize>>,
    /// Who made each edit that the dump shows as drift, where that is certain.
    signatures: HashMap<(ObjectId, Path), Signature>,
}

/// What one revision or one write did to one object.
#[derive(Clone, Default)]
pub struct Act {
    pub object: ObjectId,
    pub time: Option<Timestamp>,
    pub precision: Precision,
    pub is_edit: bool,
    /// The revision that made it. None for an edit, and where the dump does not show which.
    pub revision: Option<u32>,
    /// The revision whose manifest it is compared with.
    pub earlier_revision: Option<u32>,
    pub effect: Effect,
    /// The program or field manager behind an edit.
    pub tool: Option<Text>,
    pub signature: Option<Signature>,
    pub evidence: Vec<(Place, Prose)>,
    /// Empty for a write whose content the audit log does not show.
    pub fields: Vec<Field>,
}

/// A change at one path, with the whole object on each side, since only whole objects can be masked.
#[derive(Clone)]
pub struct Field {
    /// The root for an object that was created or deleted.
    pub path: Path,
    /// Another only where an item has moved within a list without keys.
    pub earlier_path: Path,
    pub change: Change,
    /// None where nothing shows what was there.
    pub before: Option<Arc<Value>>,
    pub after: Arc<Value>,
    /// Expected, such as an autoscaler's replicas or a restart.
    pub is_routine: bool,
    /// It takes back an edit, and leaves what the manifest states.
    pub undoes_edit: bool,
    /// When a later change replaced this edit, or made it part of the release.
    pub ended: Option<Timestamp>,
}

/// The audit event that names a user.
#[derive(Clone)]
pub struct Signature {
    pub user: Prose,
    pub time: Timestamp,
    /// False if it is the last of several writes by that user, any of which may have made the change.
    pub is_the_write: bool,
    pub event: Text,
    pub place: Place,
}

/// How a time relates to the moment at which something happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Precision {
    #[default]
    Exact,
    NoLaterThan,
    NoEarlierThan,
}

/// Whether a change reached the cluster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    #[default]
    Applied,
    /// The server refused it, or Helm stopped first.
    NotApplied,
    /// Its revision failed or never finished, and nothing shows how far it got.
    Unknown,
}

/// What a change came through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "ChangeSource")]
pub enum Source {
    /// The user's values.
    Values,
    /// The chart's templates or defaults.
    Chart,
    Rollback,
    /// A write outside Helm.
    Edit,
    /// A revision, of which the dump does not show enough.
    Unknown,
}

impl View<'_> {
    /// Reads every revision, so it waits until it is asked for.
    pub fn changes(&self) -> &Changes {
        self.changes.get_or_init(|| self.aside(|| Changes::of(self)))
    }

    pub fn actor_of(&self, edit: &Drift) -> Option<Prose> {
        self.signature_of(edit).map(|signature| signature.user.clone())
    }

    /// Who made an edit, where that is certain. It costs nothing without an audit log.
    pub fn signature_of(&self, edit: &Drift) -> Option<&Signature> {
        self.dump.writes_to(&edit.object).first().filter(|_| edit.cause == drift::Cause::Edit)?;
        self.changes().signatures.get(&(edit.object.clone(), edit.path().clone()))
    }
}

impl Changes {
    fn of(view: &View) -> Self {
        let versions = versions::read(view);
        let mut edits = HashMap::<_, Vec<_>>::new();
        let compared = Survey::of_base(view).unwrap_or_default().entries.into_iter().map(|drift| (drift, None));
        for (drift, earlier) in compared.chain(drift::infer(view).into_iter().flat_map(|inferred| inferred.entries)) {
            if drift.cause == drift::Cause::Edit {
                edits.entry(drift.object.clone()).or_default().push((drift, earlier));
            }
        }
        let stated = versions.iter().flat_map(|version| version.documents.iter().flat_map(|all| all.keys()));
        let mut objects: BTreeSet<_> = stated.chain(edits.keys()).cloned().collect();
        objects.extend(view.objects().iter().map(|object| object.id.clone()));
        let starts = versions::starts(view, &versions);
        let (mut acts, mut signatures) = (Vec::new(), HashMap::new());
        for id in &objects {
            let edits = edits.get(id).map_or(&[][..], Vec::as_slice);
            let (own, signed) = replay::of_object(view, id, &versions, &starts, edits);
            acts.extend(own);
            signatures.extend(signed.into_iter().map(|(path, signature)| ((id.clone(), path), signature)));
        }
        acts.sort_by_key(|act| act.time);
        let mut positions = HashMap::<_, Vec<_>>::new();
        for (position, act) in acts.iter().enumerate() {
            positions.entry(act.object.clone()).or_default().push(position);
        }
        Self { versions, objects, acts, positions, signatures }
    }

    /// Oldest first.
    pub fn acts_of<'a>(&'a self, id: &ObjectId) -> impl DoubleEndedIterator<Item = &'a Act> + use<'a> {
        self.positions.get(id).into_iter().flatten().map(|position| &self.acts[*position])
    }

    pub fn version(&self, number: u32) -> Option<&Version> {
        let found = self.versions.binary_search_by_key(&number, |version| version.revision.number);
        found.ok().map(|at| &self.versions[at])
    }

    /// The acts of each revision.
    pub fn by_revision(&self) -> HashMap<u32, Vec<&Act>> {
        let mut grouped = HashMap::<_, Vec<_>>::new();
        for (number, act) in self.acts.iter().filter_map(|act| Some((act.revision?, act))) {
            grouped.entry(number).or_default().push(act);
        }
        grouped
    }
}

impl Field {
    fn new(path: Path, change: Change, before: Option<&Arc<Value>>, after: &Arc<Value>) -> Self {
        let (before, after) = (before.cloned(), after.clone());
        let earlier_path = path.clone();
        Self { path, earlier_path, change, before, after, is_routine: false, undoes_edit: false, ended: None }
    }

    pub fn old_value(&self) -> Option<&Value> {
        self.earlier_path.find(self.before.as_deref()?).filter(|_| self.change != Change::Added)
    }

    pub fn new_value(&self) -> Option<&Value> {
        self.path.find(&self.after).filter(|_| self.change != Change::Removed)
    }

    /// One for each scalar of what was added or removed whole.
    pub fn leaves(&self, id: &ObjectId) -> Vec<Self> {
        let whole = match self.change {
            Change::Changed => return vec![self.clone()],
            Change::Added => self.new_value(),
            Change::Removed => self.old_value(),
        };
        let shape = crate::kube::Shape::of(&id.kind);
        let step_to = |path: &Path, item: &Value| replay::step_to(shape, path, item);
        let mut paths = crate::value::diff::leaves(&self.path, whole.unwrap_or(&Value::Null), &step_to);
        paths.retain(|path| !replay::is_identity(path));
        if paths.is_empty() {
            return vec![self.clone()];
        }
        paths.into_iter().map(|path| Self { earlier_path: path.clone(), path, ..self.clone() }).collect()
    }
}

impl Signature {
    pub fn of(write: &Write) -> Self {
        let (event, place) = (write.id.clone(), write.place());
        Self { user: write.actor(), time: write.time, is_the_write: true, event, place }
    }

    pub fn evidence(&self) -> (Place, Prose) {
        (self.place.clone(), prose!("audit event {}", called(&self.event)))
    }
}

impl Precision {
    /// The word that goes before the time.
    pub fn word(self) -> &'static str {
        match self {
            Self::Exact => "",
            Self::NoLaterThan => "by",
            Self::NoEarlierThan => "after",
        }
    }
}
