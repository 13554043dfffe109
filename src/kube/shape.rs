//! The schema of a value, from the built-in table or from a custom resource's definition.

use super::table::{Fill, Form, Node};
use super::{Kind, quantity};
use crate::value::{Key, Path, Step, Value};

#[derive(Clone, Copy)]
pub struct Shape<'a> {
    source: Source<'a>,
    /// At an object's root, `metadata` is the same for every kind.
    is_root: bool,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Builtin(&'static Node),
    Custom(&'a Value),
    /// No schema is at hand; the field's name is all there is to go by.
    Untyped {
        sized: bool,
    },
    /// The schema has no such field, so the server drops it.
    Unknown,
}

/// Names under which custom resources usually hold quantities.
const SIZED: &[&str] = &["requests", "limits", "cpu", "memory", "storage", "size", "sizeLimit", "ephemeral-storage"];
static NOBODY: Fill = Fill::Nobody;

impl<'a> Shape<'a> {
    const UNTYPED: Source<'a> = Source::Untyped { sized: false };

    fn root(source: Source<'a>) -> Self {
        Self { source, is_root: true }
    }

    fn inner(source: Source<'a>) -> Self {
        Self { source, is_root: false }
    }

    pub fn of(kind: &Kind) -> Self {
        Self::root(kind.entry().map_or(Self::UNTYPED, |entry| Source::Builtin(&entry.root)))
    }

    /// The shape that a CustomResourceDefinition gives to one of its versions.
    pub fn defined_by(definition: &'a Value, version: &str) -> Self {
        let served = definition.dig("spec.versions").items().iter().find(|entry| entry["name"].str() == version);
        let schema = served.map(|entry| entry.dig("schema.openAPIV3Schema")).filter(|schema| schema.is_map());
        Self::root(schema.map_or(Self::UNTYPED, Source::Custom))
    }

    fn node(self) -> Option<&'static Node> {
        if let Source::Builtin(node) = self.source { Some(node) } else { None }
    }

    pub fn is_builtin(self) -> bool {
        self.node().is_some()
    }

    pub fn is_unknown(self) -> bool {
        matches!(self.source, Source::Unknown)
    }

    pub fn field(self, name: &str) -> Self {
        let untyped = |sized: bool| Source::Untyped { sized: sized || SIZED.contains(&name) };
        if self.is_root && name == "metadata" && !self.is_builtin() {
            return Self::of(&Kind::new("", "ConfigMap")).field(name);
        }
        Self::inner(match self.source {
            Source::Builtin(node) => match &node.form {
                Form::Struct(fields) => fields.field(name).map_or(Source::Unknown, Source::Builtin),
                Form::Map(inner) => Source::Builtin(inner),
                _ => untyped(false),
            },
            Source::Custom(schema) => match (&schema["properties"][name], &schema["additionalProperties"]) {
                (inner @ Value::Map(_), _) | (_, inner @ Value::Map(_)) => Source::Custom(inner),
                (_, extra) if extra.is_true() || schema["x-kubernetes-preserve-unknown-fields"].is_true() => {
                    untyped(false)
                }
                _ if name == "metadata" || schema["x-kubernetes-embedded-resource"].is_true() => untyped(false),
                _ => Source::Unknown,
            },
            Source::Untyped { sized } => untyped(sized),
            Source::Unknown => Source::Unknown,
        })
    }

    pub fn item(self) -> Self {
        Self::inner(match self.source {
            Source::Builtin(Node { form: Form::List { item, .. }, .. }) => Source::Builtin(item),
            Source::Custom(schema) if schema["items"].is_map() => Source::Custom(&schema["items"]),
            Source::Unknown => Source::Unknown,
            _ => Self::UNTYPED,
        })
    }

    fn step(self, step: &Step) -> Self {
        step.name().map_or_else(|| self.item(), |name| self.field(name))
    }

    pub fn at(self, path: &Path) -> Self {
        path.0.iter().fold(self, Self::step)
    }

    /// The part of a path that managedFields track: it ends at the first value that has one owner.
    pub fn owned_part(self, path: &Path) -> Path {
        let mut shape = self;
        let tracked = path.0.iter().take_while(|step| {
            let inside_atom = shape.is_atomic() || matches!(step, Step::Index(_));
            shape = shape.step(step);
            !inside_atom
        });
        path.prefix(tracked.count())
    }

    /// A map of free keys, such as labels, rather than of fields.
    pub fn is_free_map(self) -> bool {
        matches!(self.node(), Some(Node { form: Form::Map(_), .. }))
    }

    pub fn is_atomic(self) -> bool {
        match self.source {
            Source::Custom(schema) => schema["x-kubernetes-map-type"].str() == "atomic",
            _ => self.node().is_some_and(|node| node.atomic),
        }
    }

    pub fn is_union(self) -> bool {
        self.node().is_some_and(|node| node.union)
    }

    pub fn fill(self) -> &'static Fill {
        self.node().map_or(&NOBODY, |node| &node.fill)
    }

    pub fn default_value(self) -> Option<&'a Value> {
        match (self.source, self.fill()) {
            (Source::Custom(schema), _) => schema.get("default"),
            (_, Fill::Default(values)) => values.first(),
            _ => None,
        }
    }

    pub fn is_default(self, value: &Value) -> bool {
        matches!(self.fill(), Fill::Default(values) if values.contains(value)) || self.default_value() == Some(value)
    }

    /// Whether a stated zero is stored, and differs from the field's absence.
    pub fn keeps_zero(self) -> bool {
        self.node().is_some_and(|node| node.explicit_zero)
    }

    /// The fields that identify an item under server-side apply; none for a list with one owner.
    pub fn keys(self) -> Vec<&'a str> {
        match self.source {
            Source::Builtin(Node { form: Form::List { keys, .. }, .. }) => keys.clone(),
            Source::Custom(schema) => schema["x-kubernetes-list-map-keys"].items().iter().map(Value::str).collect(),
            _ => Vec::new(),
        }
    }

    /// The one field by which a strategic merge patch pairs items.
    pub fn merge_key(self) -> Option<&'static str> {
        match self.node()? {
            Node { form: Form::List { keys, client_merges: true, .. }, .. } => keys.first().copied(),
            _ => None,
        }
    }

    /// The step from this list to an item, by the given keys.
    pub fn step_to(self, item: &Value, keys: &[&str]) -> Step {
        let key = |name: &&str| {
            let default = self.item().field(name).default_value().filter(|_| keys.len() > 1);
            let value = default.filter(|_| item[name].is_zero()).unwrap_or(&item[name]);
            Key { name: (*name).into(), value: value.text().into(), implied: default == Some(value) }
        };
        Step::Item(keys.iter().map(key).collect())
    }

    /// Whether two scalars are spellings of one value.
    pub fn same_scalar(self, a: &Value, b: &Value) -> bool {
        if a.is_map() || a.is_list() || b.is_map() || b.is_list() {
            return false;
        }
        let (a, b) = (a.text(), b.text());
        let sized = match self.source {
            Source::Builtin(node) => matches!(node.form, Form::Quantity),
            Source::Custom(schema) => schema["x-kubernetes-int-or-string"].is_true(),
            Source::Untyped { sized } => sized,
            Source::Unknown => false,
        };
        // A controller that rewrites its custom resource turns 5m into 5m0s.
        a == b || (sized && quantity::same(&a, &b)) || (!self.is_builtin() && quantity::same_duration(&a, &b))
    }
}
