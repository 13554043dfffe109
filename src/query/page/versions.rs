//! Each object, hook and set of values through a release's revisions, so that any two of them can be compared.

use std::collections::{BTreeMap, HashMap};

use sha2::{Digest as _, Sha256};

use crate::kube::ObjectId;
use crate::mask::{Masker, Root, Shown};
use crate::release::{Revision, View};
use crate::value::Value;
use crate::value::prose::prose;

/// Older revisions are left out once there are this many, or once the texts have this many bytes.
const MOST_REVISIONS: usize = 100;
const MOST_BYTES: usize = 8 << 20;

pub struct Versions {
    /// Ascending.
    pub revisions: Vec<u32>,
    /// Two places in `revisions`: the last that worked before the newest, and the newest.
    pub by_default: [usize; 2],
    /// The release's other revisions: too old, or not readable.
    pub left_out: usize,
    /// Those that are not the same in every revision.
    pub subjects: Vec<Subject>,
}

pub struct Subject {
    pub name: Shown,
    /// The first is the empty text of a revision that does not have it.
    pub versions: Vec<Version>,
    /// For each revision, a place in `versions`. None where the dump does not show it.
    pub by_revision: Vec<Option<usize>>,
}

#[derive(Default)]
pub struct Version {
    pub text: Shown,
    /// Equal for versions that differ only in labels and annotations that name the chart's version.
    pub substance: usize,
}

/// In the order in which they are shown.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Values,
    Object(ObjectId),
    Hook(ObjectId),
    Defaults,
}

/// What one revision states.
struct Stated<'a> {
    revision: &'a Revision,
    /// For each subject, a place among its versions.
    places: BTreeMap<Key, usize>,
    has_all_objects: bool,
    has_all_hooks: bool,
}

/// The versions of one subject so far.
#[derive(Default)]
struct Seen {
    /// Places in `versions`, by a digest of the unmasked body: two that are masked alike may differ.
    places: HashMap<Digest, usize>,
    substances: HashMap<Digest, usize>,
    versions: Vec<Version>,
}

type Digest = [u8; 32];

fn digest(value: &Value) -> Digest {
    Sha256::digest(value.to_json()).into()
}

impl Versions {
    pub(super) fn of(view: &View, masker: Masker, without_limit: bool) -> Option<Self> {
        let mut newest_first: Vec<_> = view.release.visible().rev().collect();
        if newest_first.len() < 2 {
            return None;
        }
        // The default must be there, however old it is.
        if let Some(at) = newest_first.iter().skip(1).position(|revision| revision.worked()) {
            newest_first[1..=at + 1].rotate_right(1);
        }
        let (mut seen, mut all, mut bytes) = (BTreeMap::<Key, Seen>::new(), Vec::new(), 0);
        for revision in newest_first {
            if !without_limit && all.len() > 1 && (all.len() >= MOST_REVISIONS || bytes > MOST_BYTES) {
                break;
            }
            let mut place_of = |key: &Key, body: &Value| {
                let own = seen.entry(key.clone()).or_default();
                let identity = digest(body);
                if let Some(place) = own.places.get(&identity) {
                    return *place;
                }
                let text = masker.tree(body, key.root()).yaml();
                bytes += text.len();
                own.add(identity, body, revision, text)
            };
            all.extend(Stated::read(view, revision, &mut place_of));
        }
        all.sort_by_key(|stated| stated.revision.number);
        let last = all.len().checked_sub(1).filter(|last| *last > 0)?;
        let worked = all[..last].iter().rposition(|stated| stated.revision.worked());
        let subjects = seen.into_iter().map(|(key, seen)| Subject {
            name: key.name(masker, &view.release.namespace),
            versions: [Version::default()].into_iter().chain(seen.versions).collect(),
            by_revision: all.iter().map(|stated| stated.version_of(&key)).collect(),
        });
        Some(Self {
            revisions: all.iter().map(|stated| stated.revision.number).collect(),
            by_default: [worked.unwrap_or(last - 1), last],
            left_out: view.release.revisions.len() - all.len(),
            subjects: subjects.filter(|one| one.by_revision.windows(2).any(|pair| pair[0] != pair[1])).collect(),
        })
    }
}

impl<'a> Stated<'a> {
    /// None without its manifest.
    fn read(view: &View, revision: &'a Revision, place_of: &mut dyn FnMut(&Key, &Value) -> usize) -> Option<Self> {
        let manifest = view.manifest(revision).ok()?;
        let hooks: Option<Vec<_>> =
            view.hooks(revision).ok().and_then(|hooks| hooks.iter().map(|hook| view.hook_object(hook).ok()).collect());
        let values = [(Key::Values, view.values(revision)), (Key::Defaults, view.chart_values(revision))];
        let values = values.iter().filter_map(|(key, values)| Some((key.clone(), values.as_ref().ok()?)));
        let none = Value::map([]);
        let bodies = values
            .map(|(key, values)| (key, if values.is_null() { &none } else { values }))
            .chain(manifest.documents.iter().map(|document| (Key::Object(document.id.clone()), &document.body)))
            .chain(hooks.iter().flatten().map(|(id, body)| (Key::Hook(id.clone()), body)));
        let places = bodies.map(|(key, body)| (key.clone(), place_of(&key, body))).collect();
        Some(Self { revision, places, has_all_objects: manifest.unreadable.is_empty(), has_all_hooks: hooks.is_some() })
    }

    fn version_of(&self, key: &Key) -> Option<usize> {
        let is_absence_known = match key {
            Key::Object(_) => self.has_all_objects,
            Key::Hook(_) => self.has_all_hooks,
            Key::Values | Key::Defaults => false,
        };
        self.places.get(key).map(|at| at + 1).or(is_absence_known.then_some(0))
    }
}

impl Seen {
    /// Gives its place among the versions.
    fn add(&mut self, identity: Digest, body: &Value, revision: &Revision, text: Shown) -> usize {
        let mut unmarked = body.clone();
        drop_version_marks(&mut unmarked, revision);
        // 0 is that of the empty version.
        let next = self.substances.len() + 1;
        let substance = *self.substances.entry(digest(&unmarked)).or_insert(next);
        let place = self.versions.len();
        self.places.insert(identity, place);
        self.versions.push(Version { text, substance });
        place
    }
}

impl Key {
    fn root(&self) -> Root {
        if matches!(self, Self::Values | Self::Defaults) { Root::Values } else { Root::Object }
    }

    fn name(&self, masker: Masker, namespace: &str) -> Shown {
        let named =
            |id: &ObjectId| if id.namespace == namespace { prose!("{}", id) } else { prose!("{}", id.in_full()) };
        match self {
            Self::Values => "The user's values".into(),
            Self::Defaults => "The chart's default values".into(),
            Self::Object(id) => masker.show(named(id)),
            Self::Hook(id) => masker.show(prose!("{} (hook)", named(id))),
        }
    }
}

/// A new chart changes these on every object. Selectors are outside any `metadata`, and so stay.
fn drop_version_marks(value: &mut Value, revision: &Revision) {
    let names_version = |key: &str, text: &str| {
        matches!(key.rsplit('/').next(), Some("chart" | "version"))
            || (text.contains('.') && [&revision.chart, &revision.app_version].iter().any(|own| own.ends_with(text)))
    };
    for marks in ["labels", "annotations"] {
        if let Some(Value::Map(map)) = value.get_mut("metadata").and_then(|metadata| metadata.get_mut(marks)) {
            *map = std::mem::take(map).into_iter().filter(|(key, text)| !names_version(key, &text.text())).collect();
        }
    }
    value.children_mut().for_each(|(_, inner)| drop_version_marks(inner, revision));
}
