//! What a value is by where it stands in a tree.

use std::ops::Deref;

use super::configured::is_key;
use super::key_traits::KeyTraits;
use super::keys::{self, Credential};
use super::{harmless, text};
use crate::kube::{Kind, Shape};
use crate::value::Value;

/// What kind of tree is walked.
#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    Object,
    /// Chart values, of which no schema is known.
    Values,
    /// A release as Helm writes it in JSON, or a tool's summary of some.
    Release,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Position {
    /// An object's own kind, name or namespace, which is never masked.
    Identity,
    /// A reference, a list's key, a selector, an image or an enumeration, which the strict level shows.
    Name,
    /// What Helm, the server or a controller says.
    Message,
    /// A manifest, in a release.
    Documents,
    Ordinary,
    /// Under a credential's name.
    Credential(Credential),
    /// In a Secret. `credential` tells a password from, say, a host name.
    SecretData {
        encoded: bool,
        credential: Option<Credential>,
    },
}

/// Nothing below a key of the configuration gets out of this position, but for an object's own identity.
const CONFIGURED: Position = Position::Credential(Credential::Configured);
/// Only a chart's values have these.
const CHART_KEYS: &[&str] = &["image", "replicaCount", "nameOverride", "fullnameOverride", "global", "installCRDs"];

/// Where a value stands, as far as that matters.
#[derive(Clone, Copy)]
struct Place<'a> {
    key: &'a str,
    traits: KeyTraits,
    parent: &'a str,
    /// Of a built-in kind's field. None in chart values, in custom resources and under a free key.
    shape: Option<Shape<'static>>,
    /// What all that lies below is, unless its own key says otherwise.
    inherited: Position,
    in_values: bool,
    in_release: bool,
    in_status: bool,
    is_item: bool,
}

type Visit<'v, N> = &'v mut dyn FnMut(N, Position);

/// A reference into a tree. Learning secrets and masking them take the same walk, and only masking changes the tree.
pub trait Node<'a>: Deref<Target = Value> + Sized {
    /// A map's values with their keys, or a list's items.
    fn children(self) -> impl Iterator<Item = (Option<&'a str>, Self)>;
}

impl<'a> Node<'a> for &'a Value {
    fn children(self) -> impl Iterator<Item = (Option<&'a str>, Self)> {
        self.items().iter().map(|item| (None, item)).chain(self.entries().map(|(key, value)| (Some(key), value)))
    }
}

impl<'a> Node<'a> for &'a mut Value {
    fn children(self) -> impl Iterator<Item = (Option<&'a str>, Self)> {
        self.children_mut()
    }
}

/// Calls `visit` on every string, and on numbers that stand where a credential would.
pub fn walk<'a, N: Node<'a>>(value: N, root: Root, visit: Visit<N>) {
    let place = Place {
        key: "",
        traits: KeyTraits::default(),
        parent: "",
        shape: None,
        inherited: Position::Ordinary,
        in_values: root == Root::Values,
        in_release: root == Root::Release,
        in_status: false,
        is_item: false,
    };
    descend(value, place, Position::Ordinary, visit);
}

fn descend<'a, N: Node<'a>>(value: N, place: Place, position: Position, visit: Visit<N>) {
    match *value {
        // A collector may have masked only part of a text.
        Value::Str(_) | Value::Masked(_) => {
            let position = place.refined(position, value.str());
            visit(value, position);
        }
        Value::Int(_) | Value::Float(_)
            if matches!(position, Position::Credential(_) | Position::SecretData { .. }) =>
        {
            visit(value, position)
        }
        Value::List(_) => list(value, "", place, position, visit),
        Value::Map(_) => map(value, place, visit),
        _ => {}
    }
}

/// `program` is what would come before these items on a command line.
fn list<'a, N: Node<'a>>(value: N, program: &str, place: Place, position: Position, visit: Visit<N>) {
    let items = value.items();
    let is_command = matches!(place.key, "command" | "args") || items.iter().any(|item| item.str().starts_with('-'));
    let credentials = if is_command { arguments_with_credentials(program, items) } else { Vec::new() };
    let place = Place { shape: place.shape.map(Shape::item), is_item: true, ..place };
    for (at, (_, item)) in value.children().enumerate() {
        let own =
            if credentials.binary_search(&at).is_ok() { Position::Credential(Credential::Certain) } else { position };
        descend(item, place, own, visit);
    }
}

/// The arguments that only those before them show to be credentials.
fn arguments_with_credentials(program: &str, items: &[Value]) -> Vec<usize> {
    let (mut line, mut starts) = (program.to_string(), Vec::new());
    for item in items {
        line.push(' ');
        starts.push(line.len());
        // What an argument of several words holds is found within it.
        line.extend(item.text().chars().take(200).map(|c| if c.is_whitespace() { '_' } else { c }));
    }
    let mut found = Vec::new();
    // Each search ends at its first find, since that reaches to the end of the line.
    for value in text::find(&line).into_iter().map(|found| found.value) {
        let Some(at) = starts.partition_point(|start| *start <= value.start).checked_sub(1) else { continue };
        if text::find(&items[at].text()).is_empty()
            && (value.start == starts[at] || !items[at].str().contains(char::is_whitespace))
        {
            found.push(at);
        }
    }
    found.sort_unstable();
    found
}

fn map<'a, N: Node<'a>>(value: N, mut place: Place, visit: Visit<N>) {
    let kind = value["kind"].str();
    let is_secret = kind == "Secret";
    let is_object = !kind.is_empty() && (value["metadata"].is_map() || (place.key.is_empty() && !place.in_values));
    let is_configured = place.inherited == CONFIGURED;
    if is_object {
        let shape = Shape::of(&Kind::of(value["apiVersion"].str(), kind));
        place =
            Place { key: "", traits: KeyTraits::default(), shape: Some(shape), inherited: Position::Ordinary, ..place };
    }
    if matches!(place.inherited, Position::Credential(_)) && CHART_KEYS.iter().any(|key| value.get(key).is_some()) {
        place.inherited = Position::Ordinary;
    }
    if is_configured {
        place.inherited = CONFIGURED;
    }
    let label = value.get("value").and_then(|_| value["name"].filled().or(value["key"].filled()));
    let in_path = || value.get("value").and_then(|_| Credential::named(value["path"].str().rsplit('/').next()?));
    let labelled = label.and_then(|label| KeyTraits::of(label).credential).or_else(in_path);
    let is_reference = value.get("key").is_some()
        && ["name", "secretName", "path", "operator", "value", "property"].iter().any(|key| value.get(key).is_some());
    let program = value.get("args").map(|_| program_of(&value)).unwrap_or_default();
    for (key, child) in value.children() {
        let key = key.unwrap_or_default();
        if is_secret && matches!(key, "data" | "stringData") {
            secret_data(child, key == "data", None, visit);
            continue;
        }
        if key == "fieldsV1" {
            continue;
        }
        let mut inner = place.field(key, &child);
        let position = match (key, labelled) {
            _ if is_configured => inner.position(place),
            ("value", Some(credential)) => Position::Credential(credential),
            _ if inner.shape.is_none() && is_a_users_password(place.traits, inner.traits, &child) => {
                Position::Credential(Credential::Certain)
            }
            ("key", _) if place.key.ends_with("Ref") => Position::Name,
            ("key", _) if is_reference && inner.shape.is_none() => Position::Credential(Credential::Unlikely),
            _ => inner.position(place),
        };
        if is_object && !place.in_values && matches!(key, "apiVersion" | "kind") {
            descend(child, inner, Position::Identity, visit);
            continue;
        }
        if let ("value", Position::Credential(Credential::Certain | Credential::Configured)) = (key, position) {
            inner.inherited = position;
        }
        match *child {
            Value::List(_) if key == "args" => list(child, &program, inner, position, visit),
            _ => descend(child, inner, position, visit),
        }
    }
}

/// `auth: {bob: Hunter2}`
fn is_a_users_password(parent: KeyTraits, key: KeyTraits, value: &Value) -> bool {
    let is_like_one = |value: &str| value.len() < 100 && keys::is_like_a_password(value);
    parent.lists_users && !key.is_descriptive && value.as_str().is_some_and(is_like_one)
}

fn secret_data<'a, N: Node<'a>>(value: N, encoded: bool, credential: Option<Credential>, visit: Visit<N>) {
    if value.is_map() || value.is_list() {
        for (key, child) in value.children() {
            secret_data(child, encoded, key.and_then(Credential::named).or(credential), visit);
        }
    } else if !value.is_null() {
        visit(value, Position::SecretData { encoded, credential });
    }
}

/// A container's command or, failing that, what its image is called.
fn program_of(container: &Value) -> String {
    let words: Vec<_> = container["command"].items().iter().map(Value::str).collect();
    if words.is_empty() {
        return container["image"]
            .str()
            .rsplit('/')
            .next()
            .and_then(|image| image.split(':').next())
            .unwrap_or_default()
            .into();
    }
    words.join(" ").replace('\n', " ")
}

impl<'a> Place<'a> {
    fn field(self, key: &'a str, child: &Value) -> Self {
        let is_fixed = |shape: &Shape| !shape.is_free_map();
        let shape = self.shape.filter(is_fixed).map(|shape| shape.field(key)).filter(|shape| shape.is_builtin());
        let (traits, is_collection) = (KeyTraits::of(key), child.is_map() || child.is_list());
        let inherited = match key {
            _ if self.inherited == CONFIGURED || (self.inherited != Position::Identity && is_key(key)) => CONFIGURED,
            "ownerReferences" | "managedFields" | "involvedObject" | "regarding" if !self.in_values => {
                Position::Identity
            }
            "matchLabels" | "matchExpressions" | "selector" | "nodeSelector" | "openAPIV3Schema" | "inventory" => {
                Position::Name
            }
            "default" | "example" if self.inherited == Position::Name => Position::Ordinary,
            _ if matches!(self.inherited, Position::Identity | Position::Name) => self.inherited,
            _ if shape.is_some() => Position::Ordinary,
            _ if is_collection && traits.holds_credentials => Position::Credential(Credential::Certain),
            _ if self.inherited != Position::Ordinary && traits.is_descriptive => Position::Ordinary,
            _ => self.inherited,
        };
        Self {
            key,
            traits,
            parent: self.key,
            shape,
            inherited,
            in_values: self.in_values
                || (child.is_map()
                    && (matches!(key, "values" | "valuesObject" | "set") || (self.in_release && key == "config"))),
            in_release: self.in_release,
            in_status: self.in_status || (key == "status" && self.key.is_empty()),
            is_item: false,
        }
    }

    /// `holder` is the place of the map that has this key.
    fn position(self, holder: Self) -> Position {
        let key = self.key;
        let in_metadata = holder.key == "metadata" && !self.in_values;
        if self.inherited == Position::Identity
            || (in_metadata && matches!(key, "name" | "generateName" | "namespace" | "uid" | "resourceVersion"))
        {
            return Position::Identity;
        }
        if self.inherited == CONFIGURED {
            return CONFIGURED;
        }
        if self.shape.is_none() {
            // `tls.key` and `api.key` are as good as `tlsKey` and `apiKey`.
            let qualified = || Credential::named(&format!("{}Key", holder.key)).filter(|it| *it == Credential::Certain);
            let named = if key == "key" { qualified().map(|_| Credential::Possible) } else { None };
            match (named.or(self.traits.credential), holder.inherited) {
                (Some(Credential::Possible), Position::Credential(inherited)) => {
                    return Position::Credential(inherited);
                }
                (Some(Credential::Unlikely), Position::Credential(inherited)) if key == "key" => {
                    return Position::Credential(inherited);
                }
                (Some(credential), _) => return Position::Credential(credential),
                (None, _) if matches!(self.inherited, Position::Credential(_)) => return self.inherited,
                _ => {}
            }
        }
        if self.in_release && !self.in_values {
            match &*key.to_ascii_lowercase() {
                "manifest" => return Position::Documents,
                "description" => return Position::Message,
                _ if self.traits.is_release_name && holder.key != "maintainers" => return Position::Name,
                _ => {}
            }
        }
        let is_message = matches!(key, "message" | "note" | "error" | "errors" | "lastError");
        if is_message && !self.in_values && (self.in_status || self.shape.is_some() || self.inherited == Position::Name)
        {
            return Position::Message;
        }
        let is_name = match self.shape {
            _ if self.inherited == Position::Name => !matches!(key, "description" | "title" | "pattern"),
            Some(_) => self.traits.is_builtin_name,
            None if matches!(holder.key, "labels" | "annotations") => self.traits.is_bookkeeping,
            None if holder.shape.is_some_and(Shape::is_free_map) => false,
            None if self.in_values => {
                matches!(key, "image") || (holder.key == "image" && matches!(key, "repository" | "tag"))
            }
            None => {
                let is_listed = holder.is_item || holder.key.ends_with("Ref") || holder.parent == "status";
                self.traits.is_custom_name
                    || (key == "name" && is_listed)
                    || (matches!(key, "type" | "reason") && holder.key == "conditions")
                    || (key == "paths" && holder.key == "ignore")
            }
        };
        if is_name { Position::Name } else { Position::Ordinary }
    }

    /// What the text itself adds to that.
    fn refined(self, position: Position, text: &str) -> Position {
        match position {
            // A list of secrets is as often one of their names.
            Position::Credential(Credential::Certain) if self.is_item && self.key == "secrets" => {
                Position::Credential(Credential::SecretOrItsName)
            }
            Position::Name
                if text.contains('\n')
                    || text.contains("://")
                    || (text.contains(' ') && matches!(self.parent, "labels" | "annotations")) =>
            {
                Position::Ordinary
            }
            Position::Name if !self.may_be_dotted() && harmless::has_address(text) => Position::Ordinary,
            Position::Ordinary if self.shape.is_some_and(|shape| text.len() < 64 && shape.is_default(&text.into())) => {
                Position::Name
            }
            Position::Ordinary
                if self.traits.is_enumeration && harmless::is_made_of(text, harmless::is_message_word) =>
            {
                Position::Name
            }
            _ => position,
        }
    }

    /// Whether what looks like a host here is an image, an API group, a webhook or a Node's name.
    fn may_be_dotted(self) -> bool {
        self.traits.may_be_dotted || self.parent == "webhooks"
    }
}
