//! What a script can check of a field that the dump saw, without holding a secret or minding a status update.

use std::cell::OnceCell;
use std::sync::Arc;

use crate::dump::Object;
use crate::kube::managed::Entry;
use crate::mask::{Masker, Root, ShownValue};
use crate::release::Cluster;
use crate::value::{Key, Path, Step, Value, time};

/// A longer value is not worth a reader's time as a guard.
const EXPECTED_BYTES: usize = 400;

/// What a field must be before anything is changed.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Expected {
    Absent,
    Present,
    /// Only the length of this text is written into the script.
    AsLongAs(Value),
    Equal(Value),
}

/// Tells which parts of an object may stand in a command.
pub(super) struct Screened {
    pub value: Value,
    masked: ShownValue,
}

/// An object of the dump, as a source of guards.
pub(super) struct Seen<'o> {
    object: &'o Object,
    version: Option<(Path, Value)>,
    managed: OnceCell<Vec<Entry>>,
}

impl Screened {
    pub fn new(masker: Masker, value: Value) -> Self {
        Self { masked: masker.for_scripts().tree(&value, Root::Object), value }
    }

    /// None for a secret, a stand-in, a masked value or text of several lines, and for whatever holds one.
    pub fn literal(&self, path: &Path) -> Option<&Value> {
        self.public(path).filter(|value| !value.any(&|part| part.str().contains('\n')))
    }

    fn public(&self, path: &Path) -> Option<&Value> {
        let value = path.find(&self.value)?;
        let is_unfit = |part: &Value| part.is_masked() || part.has_stand_in();
        (path.find(&self.masked) == Some(value) && !value.any(&is_unfit)).then_some(value)
    }
}

impl<'o> Seen<'o> {
    pub fn new(cluster: &Cluster, object: &'o Object, body: &Value) -> Self {
        Self { object, version: version_of(cluster, object, body), managed: OnceCell::new() }
    }

    pub fn has_version(&self) -> bool {
        self.version.is_some()
    }

    /// The field's own value where that may be written, and otherwise whatever changes with it.
    pub fn guards(&self, body: &Screened, path: &Path) -> Vec<(Path, Expected)> {
        // A tool that tidies a dump drops empty values.
        let is_tidied = self.object.is_cleaned();
        let Some(value) = path.find(&body.value) else {
            let is_known = !is_tidied && !path.is_under("stringData");
            return is_known.then(|| (path.clone(), Expected::Absent)).into_iter().collect();
        };
        let is_exact = !is_tidied || !(value.is_map() || value.is_list());
        if is_exact && body.literal(path).is_some() && value.to_json().len() <= EXPECTED_BYTES {
            return vec![(path.clone(), Expected::Equal(value.clone()))];
        }
        let counts_it =
            |(counter, _): &&(Path, Value)| counter.last_field() != "generation" || !path.is_under("metadata");
        if let Some((counter, count)) = self.version.as_ref().filter(counts_it) {
            return vec![(path.clone(), Expected::Present), (counter.clone(), Expected::Equal(count.clone()))];
        }
        let own = body.public(path).filter(|_| is_exact).cloned().map_or(Expected::Present, Expected::AsLongAs);
        let mut guards = vec![(path.clone(), own)];
        // Whoever changes a field takes it from its owner, or moves the time of the owner's entry.
        for entry in
            self.managed.get_or_init(|| self.object.managed_fields()).iter().filter(|entry| entry.reaches(path))
        {
            let Some(written) = entry.time else { continue };
            guards.push((place_of(entry).field("time"), Expected::Equal(time::format(written).into())));
            guards.push((Path([place_of(entry).0, entry.node_of(path).0].concat()), Expected::Present));
        }
        guards
    }
}

/// The parts of the object's managedFields whose removal ends an entry's claims on these fields.
pub(super) fn claims_of(entry: &Entry, paths: &[Path]) -> Vec<Path> {
    entry.claims_on(paths).into_iter().map(|claim| Path([place_of(entry).0, claim.0].concat())).collect()
}

/// Entries move on every write, so they are named by what identifies them.
fn place_of(entry: &Entry) -> Path {
    let keys = [("manager", &*entry.manager), ("operation", entry.operation()), ("subresource", &entry.subresource)];
    let keys = keys.map(|(name, value)| Key { name: name.into(), value: value.into(), implied: false });
    Path::dotted("metadata.managedFields").join(Step::Item(keys.into()))
}

/// A counter that no status update moves: the generation, or the resourceVersion of an object without a status.
pub(super) fn version_of(cluster: &Cluster, object: &Object, body: &Value) -> Option<(Path, Value)> {
    if let Some(generation) = body.dig("metadata.generation").int() {
        // Without a status subresource, a custom resource's status counts as part of its spec.
        let lacks_subresource = |definition: &Arc<Object>| {
            let spec = definition.body().remove("spec").unwrap_or_default();
            !spec["versions"].items().iter().chain([&spec]).any(|part| part["subresources"].get("status").is_some())
        };
        let counts_status =
            body["status"].is_map() && cluster.dump.definition_of(&object.id.kind).is_some_and(lacks_subresource);
        // Argo CD's definition has none, whether or not it was collected.
        let counts_status = counts_status || object.id.kind == crate::kube::Kind::new("argoproj.io", "Application");
        return (!counts_status).then(|| (Path::dotted("metadata.generation"), Value::Int(generation)));
    }
    let kind = &object.id.kind;
    let has_no_status = kind.is_one_of(&["Secret", "ConfigMap", "ServiceAccount"])
        || (kind.is_builtin() && kind.group == "rbac.authorization.k8s.io");
    let version = Some(&object.resource_version).filter(|version| has_no_status && !version.is_empty())?;
    Some((Path::dotted("metadata.resourceVersion"), Value::Str(version.clone())))
}
