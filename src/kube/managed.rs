//! `metadata.managedFields`: which program last wrote which field.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::value::time::Timestamp;
use crate::value::{List, Path, Step, Text, Value};

/// One program's claim on fields of an object.
#[derive(Clone, Debug)]
pub struct Entry {
    pub manager: Text,
    pub applied: bool,
    pub subresource: Text,
    /// The entry's last change to any of its fields, so only an upper bound for one field.
    pub time: Option<Timestamp>,
    /// Another tool masked part of it, so it may own any field, for anyone.
    pub is_masked: bool,
    fields: Arc<Value>,
    /// The items of the lists that have been asked about, by the keys that lead to each list.
    lists: Arc<Mutex<HashMap<String, Items>>>,
}

/// The `k:` keys of a node, each parsed and as it is written.
#[derive(Debug)]
struct Items {
    parsed: List,
    written: Vec<Text>,
}

impl Items {
    fn of(node: &Value) -> Self {
        let read = |(key, _): (&str, _)| Some((Value::from_json(key.strip_prefix("k:")?)?, Text::from(key)));
        let (parsed, written): (Vec<_>, _) = node.entries().filter_map(read).unzip();
        Self { parsed: parsed.into(), written }
    }
}

/// What kind of program a manager's name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    Person,
    Helm,
    Controller,
    /// An entry that the server made up; it names no writer.
    Nobody,
}

const PERSONS_TOOLS: &[&str] =
    &["k9s", "oc", "dashboard", "mozilla", "lens", "openlens", "freelens", "node-fetch", "headlamp", "octant", "curl"];
const HELM_CLIENTS: &[&str] = &["helm", "helm-controller", "tiller", "fleetagent", "pulumi-resource-kubernetes"];

impl Actor {
    pub fn of(manager: &str) -> Self {
        let lower = Text::from_str_to_lowercase(manager);
        let name = lower.trim_end_matches(".exe");
        if name.starts_with("kubectl") || PERSONS_TOOLS.contains(&name) {
            Self::Person
        } else if name.starts_with("terraform-provider-helm") || HELM_CLIENTS.contains(&name) {
            Self::Helm
        } else if matches!(name, "before-first-apply" | "ancient-changes") {
            Self::Nobody
        } else {
            Self::Controller
        }
    }
}

impl Entry {
    /// The entries of `metadata.managedFields`.
    pub fn list(mut entries: Value) -> Vec<Self> {
        if entries.is_masked() {
            entries = Value::list([entries]);
        }
        let read = |(_, entry): (_, &mut Value)| Self {
            is_masked: entry.any(&Value::is_masked),
            manager: entry["manager"].str().into(),
            applied: entry["operation"].str() == "Apply",
            subresource: entry["subresource"].str().into(),
            time: entry["time"].time(),
            fields: Arc::new(entry.remove("fieldsV1").unwrap_or_default()),
            lists: Arc::default(),
        };
        entries.children_mut().map(read).collect()
    }

    /// Its `fieldsV1`.
    pub fn fields(&self) -> &Value {
        &self.fields
    }

    pub fn operation(&self) -> &'static str {
        if self.applied { "Apply" } else { "Update" }
    }

    /// The keys that lead to the path's node in this entry's tree, and the node; or as far as a leaf above it.
    fn descend(&self, path: &Path) -> Option<(Vec<&str>, &Value)> {
        let (mut keys, mut node) = (Vec::new(), self.fields());
        for step in &path.0 {
            if !keys.is_empty() && is_leaf(node) {
                break;
            }
            let (key, inner) = match step {
                Step::Field(name) => node.entry(&Text::from_iter(["f:", name]))?,
                Step::Item(wanted) => {
                    let mut lists = self.lists.lock();
                    let items = lists.entry(keys.join("\n")).or_insert_with(|| Items::of(node));
                    node.entry(&items.written[items.parsed.matching(wanted).next()?])?
                }
                Step::Index(_) => return None,
            };
            keys.push(key);
            node = inner;
        }
        Some((keys, node))
    }

    /// Whether the entry holds this very field or item.
    pub fn owns(&self, path: &Path) -> bool {
        self.descend(path)
            .is_some_and(|(keys, node)| keys.len() == path.0.len() && (is_leaf(node) || node.get(".").is_some()))
    }

    /// Whether the entry holds this field or anything inside it.
    pub fn reaches(&self, path: &Path) -> bool {
        self.descend(path).is_some_and(|(keys, _)| keys.len() == path.0.len())
    }

    /// Whether the entry holds this field, anything inside it, or a leaf above it.
    pub fn covers(&self, path: &Path) -> bool {
        self.descend(path).is_some()
    }

    /// Where in the entry its claim on a field is.
    pub fn node_of(&self, path: &Path) -> Path {
        let keys = self.descend(path).map(|(keys, _)| keys).unwrap_or_default();
        keys.iter().fold(Path::dotted("fieldsV1"), |node, key| node.field(key))
    }

    /// The paths, within the entry, whose removal ends its claims on these fields.
    /// A parent goes with its last child, since an empty node would itself be a claim.
    pub fn claims_on(&self, paths: &[Path]) -> Vec<Path> {
        let claims: Vec<_> = paths.iter().filter_map(|path| Some(self.descend(path)?.0)).collect();
        let mut ended: HashSet<&[&str]> = claims.iter().map(Vec::as_slice).collect();
        let mut ended_children = HashMap::<_, usize>::new();
        for mut keys in ended.clone() {
            while let Some((_, parent)) = keys.split_last().filter(|(_, parent)| !parent.is_empty()) {
                let count = ended_children.entry(parent).or_default();
                *count += 1;
                let children = parent.iter().fold(self.fields(), |node, key| &node[key]).entries().len();
                if *count < children || !ended.insert(parent) {
                    break;
                }
                keys = parent;
            }
        }
        let mut seen = HashSet::new();
        let highest = claims
            .iter()
            .filter_map(|keys| (0..=keys.len()).map(|length| &keys[..length]).find(|keys| ended.contains(keys)));
        let path = |keys: &[&str]| keys.iter().fold(Path::dotted("fieldsV1"), |node, key| node.field(key));
        highest.filter(|keys| seen.insert(*keys)).map(path).collect()
    }
}

fn is_leaf(node: &Value) -> bool {
    node.entries().next().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::doc;

    #[test]
    fn a_parent_is_released_with_its_last_child() {
        let entry = &Entry::list(doc("[{fieldsV1: {'f:a': {'f:b': {'f:c': {}}, 'f:d': {}}}}]"))[0];
        assert_eq!(entry.claims_on(&[Path::dotted("a.b.c")]), [Path::dotted("fieldsV1.f:a.f:b")]);
        assert_eq!(entry.claims_on(&["a.b.c", "a.d"].map(Path::dotted)), [Path::dotted("fieldsV1.f:a")]);
    }
}
