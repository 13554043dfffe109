//! A change to fields of one object, with what the dump saw of them.

use std::collections::HashMap;

use super::Action;
use super::action::REPAIR_MANAGER;
use super::document::Source;
use super::guard::{Expected, Screened, Seen};
use super::swap::{Swap, swaps};
use super::target::Target;
use crate::dump::Object;
use crate::kube::ObjectId;
use crate::mask::{Masker, NoDump};
use crate::release::{Cluster, View};
use crate::value::{Key, NULL, Path, Step, Text, Value};

/// The annotation on whatever a plan has paused, so that a later dump shows it. It holds the switch's earlier value.
pub const PAUSE_MARK: &str = "helm-forensics/paused-from";

/// No one pastes a command with more edits than this.
const MOST_SWAPS: usize = 200;

/// Edits that are made in one write.
#[derive(Clone, Debug, PartialEq)]
pub struct Patch {
    pub(super) target: Target,
    pub(super) title: String,
    pub(super) manager: Text,
    pub(super) expected: Vec<(Path, Expected)>,
    pub(super) edits: Vec<Edit>,
    /// Where `Operand::Stated` is read.
    pub(super) source: Option<Source>,
    /// It undoes someone's edit.
    pub(super) restores: bool,
    /// It takes a finalizer from an object that is being deleted.
    pub(super) ends_object: bool,
    /// The same change as whole fields with literal values, where it can be put so.
    pub(super) swaps: Option<Vec<Swap>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Edit {
    pub path: Path,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Change {
    /// With the position of a list item that is new.
    Put(Operand, Option<usize>),
    Drop,
    /// The write is refused if this field changes after the checks.
    Hold,
}

/// What an edit writes.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operand {
    Literal(Value),
    /// The value at this path of the stored manifest's document, which the script reads in the cluster.
    Stated(Path),
    /// The time at which the script runs.
    Now,
}

/// A patch in the making. Each edit notes what the dump saw of its field, which becomes the guard.
pub struct Draft<'o> {
    patch: Patch,
    before: Screened,
    after: Value,
    /// What `expect` has asked of each field.
    guarded: HashMap<Path, Vec<Expected>>,
    /// None for an object that the dump lacks.
    seen: Option<Seen<'o>>,
}

/// Whether a value from the release's chart may stand in a command.
pub fn is_literal(view: &View, value: &Value) -> bool {
    Screened::new(view.masker(), value.clone()).literal(&Path::default()).is_some()
}

impl Patch {
    pub(super) fn restarts_pods(&self) -> bool {
        self.target.id.kind.is_workload() && self.writes().any(|edit| edit.path.is_under("spec.template"))
    }

    /// The fields that must stay as they are.
    pub(super) fn held(&self) -> impl Iterator<Item = &Path> {
        self.edits.iter().filter(|edit| edit.change == Change::Hold).map(|edit| &edit.path)
    }

    pub(super) fn writes(&self) -> impl Iterator<Item = &Edit> {
        self.edits.iter().filter(|edit| edit.change != Change::Hold)
    }
}

impl<'o> Draft<'o> {
    /// For an object of no release. `title` says what the patch does, as a command without a full stop.
    pub fn new(cluster: &Cluster, object: &'o Object, title: String) -> Self {
        Self::screened(cluster.masker(&NoDump), cluster, object, title)
    }

    /// For an object that may hold the release's secrets.
    pub fn in_release(view: &View, object: &'o Object, title: String) -> Self {
        Self::screened(view.masker(), view.cluster, object, title)
    }

    /// For an object that the dump lacks, whose fields are taken to be unset.
    pub(super) fn unseen(cluster: &Cluster, id: &ObjectId, title: String) -> Self {
        let nothing = Screened::new(cluster.masker(&NoDump), Value::map([]));
        Self::of(Target::unseen(cluster, id, ""), nothing, title)
    }

    fn screened(masker: Masker, cluster: &Cluster, object: &'o Object, title: String) -> Self {
        let mut body = object.body();
        let seen = Seen::new(cluster, object, &body);
        // A record's payload is large, and no patch looks at it.
        if object.is_record() {
            body.remove("data");
        }
        let mut draft = Self::of(Target::seen(cluster, object), Screened::new(masker, body), title);
        draft.seen = Some(seen);
        draft
    }

    fn of(target: Target, before: Screened, title: String) -> Self {
        let patch = Patch {
            target,
            title,
            manager: REPAIR_MANAGER.into(),
            expected: Vec::new(),
            edits: Vec::new(),
            source: None,
            restores: false,
            ends_object: false,
            swaps: None,
        };
        Self { patch, after: before.value.clone(), before, guarded: HashMap::new(), seen: None }
    }

    /// Writes under another program's field manager.
    pub fn written_by(mut self, manager: &str) -> Self {
        self.patch.manager = manager.into();
        self
    }

    /// Sets a field or a list item, and creates the maps above it. The value goes into the script as it is, so it
    /// must be the program's own or one that the masker lets stand in a command.
    pub fn set(mut self, path: &Path, value: Value) -> Self {
        self.put(path, Operand::Literal(value), None);
        self
    }

    /// Sets a field to the time at which the script runs.
    pub fn stamp(mut self, path: &Path) -> Self {
        self.patch.edits.push(Edit { path: self.address(path), change: Change::Put(Operand::Now, None) });
        self
    }

    pub fn remove(mut self, path: &Path) -> Self {
        self.drop_field(path);
        self
    }

    /// Removes a controller's own note, whatever it has come to hold.
    pub fn discard(mut self, path: &Path) -> Self {
        if path.find(&self.after).is_some() {
            self.drop_unshown(path.clone());
        }
        self
    }

    /// The patch is right only while this field, which it does not change, is as the dump saw it.
    pub fn given(mut self, path: &Path) -> Self {
        let path = at_stake(&self.address(path));
        self.expect(&path);
        self.patch.edits.push(Edit { path, change: Change::Hold });
        self
    }

    /// A patch of the object's own fields.
    pub fn patch(self) -> Action {
        Action::Patch(self.finish())
    }

    /// A patch that asks a controller to act.
    pub fn request(self) -> Action {
        Action::Request(self.finish())
    }

    /// Pauses a controller by setting `switch`, or for null by removing it, and marks the object as paused by a plan.
    pub fn pause(self, switch: &Path, paused: Value) -> Action {
        let mark = Path::dotted("metadata.annotations").field(PAUSE_MARK);
        let earlier = self.before.literal(switch).cloned().unwrap_or_default();
        let noted = if earlier.is_map() { earlier.to_json() } else { earlier.text().into() };
        let draft = if paused.is_null() { self.remove(switch) } else { self.set(switch, paused) };
        let mut draft = draft.set(&mark, noted.into());
        // Were another copy of the plan to pause and resume after the checks, only this would show it.
        if switch.is_under("metadata") || draft.seen.as_ref().is_some_and(Seen::has_version) {
            let counter = if switch.is_under("metadata") { "resourceVersion" } else { "generation" };
            draft.patch.edits.push(Edit { path: Path::dotted("metadata").field(counter), change: Change::Hold });
        }
        let mut resume = Value::Null;
        *switch.fields().fold(&mut resume, Value::slot) = earlier;
        *mark.fields().fold(&mut resume, Value::slot) = Value::Null;
        if !draft.patch.target.uid.is_empty() {
            *resume.slot("metadata").slot("uid") = Value::Str(draft.patch.target.uid.clone());
        }
        Action::Pause { patch: draft.finish(), resume }
    }

    /// A patch that ends a pause, and takes away a plan's mark of it.
    pub fn wake(self) -> Action {
        Action::Wake(self.remove(&Path::dotted("metadata.annotations").field(PAUSE_MARK)).finish())
    }

    pub(super) fn live(&self) -> &Screened {
        &self.before
    }

    pub(super) fn put(&mut self, path: &Path, operand: Operand, position: Option<usize>) {
        let path = self.address(path);
        self.expect(&at_stake(&path));
        if let Operand::Literal(value) = &operand
            && self.may_become_swaps()
        {
            place(&mut self.after, &path, value.clone(), position);
        }
        self.patch.edits.push(Edit { path, change: Change::Put(operand, position) });
    }

    pub(super) fn drop_field(&mut self, path: &Path) {
        let path = self.address(path);
        let Some((last, above)) = path.0.split_last().filter(|_| path.find(&self.after).is_some()) else { return };
        if self.may_become_swaps()
            && let Some(holder) = Path(above.to_vec()).find_mut(&mut self.after)
        {
            last.remove_from(holder);
        }
        self.expect(&at_stake(&path));
        self.patch.edits.push(Edit { path, change: Change::Drop });
    }

    /// Removes something that the object's body does not show, such as part of its managedFields.
    pub(super) fn drop_unshown(&mut self, path: Path) {
        self.patch.expected.push((path.clone(), Expected::Present));
        self.patch.edits.push(Edit { path, change: Change::Drop });
    }

    /// Guards a field that an edit changes under another name.
    pub(super) fn expect(&mut self, path: &Path) {
        let Some(seen) = &self.seen else { return self.patch.expected.push((path.clone(), Expected::Absent)) };
        for guard in seen.guards(&self.before, path) {
            let earlier = self.guarded.entry(guard.0.clone()).or_default();
            if !earlier.contains(&guard.1) {
                earlier.push(guard.1.clone());
                self.patch.expected.push(guard);
            }
        }
    }

    /// Until it may not, `after` follows each edit.
    fn may_become_swaps(&self) -> bool {
        self.patch.edits.len() < MOST_SWAPS
    }

    pub(super) fn finish(mut self) -> Patch {
        let is_terminating = !self.before.value.dig("metadata.deletionTimestamp").is_null();
        self.patch.ends_object =
            is_terminating && self.patch.writes().any(|edit| edit.path.last_field() == "finalizers");
        if self.may_become_swaps() {
            self.patch.swaps = swaps(&self.patch, &self.before, &self.after);
        }
        self.patch.edits.shrink_to_fit();
        self.patch.expected.shrink_to_fit();
        self.patch.swaps.iter_mut().for_each(Vec::shrink_to_fit);
        self.patch
    }

    /// Names each list item by its key where the script can, since a position may shift, and otherwise by position.
    fn address(&self, path: &Path) -> Path {
        let mut address = Path::default();
        for step in &path.0 {
            let list = address.find(&self.before.value).unwrap_or(&NULL);
            let by_name = |at: usize| {
                let name =
                    Key { name: "name".into(), value: list.items().get(at)?["name"].filled()?.into(), implied: false };
                Some(Step::Item(vec![name]))
            };
            let keyed = if let Step::Index(at) = step { by_name(*at) } else { Some(step.clone()) };
            let keyed = keyed.filter(|keyed| can_name(&self.before, &address, keyed));
            address.0.push(keyed.or(step.position(list).map(Step::Index)).unwrap_or_else(|| step.clone()));
        }
        address
    }
}

/// A list whose items have no keys counts as one field.
pub(super) fn at_stake(path: &Path) -> Path {
    Path(path.0.iter().take_while(|step| !matches!(step, Step::Index(_))).cloned().collect())
}

/// Whether a script can find this step's item in the list at `list`: its keys are plain, public and unique.
pub(super) fn can_name(object: &Screened, list: &Path, step: &Step) -> bool {
    let Step::Item(keys) = step else { return true };
    let is_plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./: ".contains(c));
    let is_public = |key: &Key| {
        let path = list.join(step.clone()).field(&key.name);
        path.find(&object.value).is_none() || object.literal(&path).is_some()
    };
    let items = list.find(&object.value).unwrap_or(&NULL);
    keys.iter().all(|key| is_plain(&key.name) && is_plain(&key.value) && is_public(key))
        && step.positions(items).nth(1).is_none()
}

fn place(root: &mut Value, path: &Path, value: Value, position: Option<usize>) {
    let mut here = root;
    for step in &path.0 {
        if let Step::Field(name) = step {
            here = here.slot(name);
            continue;
        }
        if !here.is_list() {
            *here = Value::list([]);
        }
        let found = step.position(here);
        let Value::List(items) = here else { return };
        let at = found.unwrap_or_else(|| {
            let at = position.unwrap_or(items.len()).min(items.len());
            items.insert(at, Value::Null);
            at
        });
        here = &mut items[at];
    }
    *here = value;
}
