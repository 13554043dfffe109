//! A rendered manifest, read into objects.

use std::ops::{Range, RangeInclusive};

use foldhash::{HashMap, HashMapExt};

use super::Hook;
use crate::dump::Dump;
use crate::kube::{Kind, ObjectId};
use crate::value::yaml::chunks;
use crate::value::{self, Path, Select, Step, Value, masks, yaml};

/// What a word such as `REDACTED` means in a text.
#[derive(Clone, Copy, PartialEq)]
pub enum Masks {
    AreText,
    HideValues,
}

/// What `redact` writes in place of a document that it could not read.
const LEFT_OUT: &str = "# This document is not valid YAML, so it is masked whole.";

/// The objects that a chart rendered.
#[derive(Debug, Default)]
pub struct Manifest {
    pub text: String,
    /// In the order in which Helm applies them.
    pub documents: Vec<Document>,
    /// Hooks among the documents, as in `helm template` output. A stored manifest has none.
    pub hooks: Vec<Hook>,
    /// The first line of each document that could not be read, and why.
    pub unreadable: Vec<(usize, String)>,
    positions: HashMap<ObjectId, usize>,
}

/// One object as a manifest states it.
#[derive(Debug)]
pub struct Document {
    pub id: ObjectId,
    pub body: Value,
    /// Of the YAML document, counted from 1.
    pub lines: RangeInclusive<usize>,
    /// Where the object is within that document: the root, or an item of a List.
    pub within: Path,
    span: Range<usize>,
}

impl Manifest {
    /// The dump tells which custom resources are cluster-scoped.
    pub fn parse(text: String, namespace: &str, dump: &Dump, masks: Masks) -> Self {
        Self::read(text, namespace, dump, masks, Hook::annotated)
    }

    /// With a hook read as any other object.
    pub fn parse_with_hooks(text: String, namespace: &str, dump: &Dump, masks: Masks) -> Self {
        Self::read(text, namespace, dump, masks, |_, _| None)
    }

    /// The file that Helm says rendered a document. Empty if it does not say.
    pub fn template_in(document: &str) -> &str {
        document.lines().find_map(|line| line.strip_prefix("# Source: ")).unwrap_or_default().trim()
    }

    fn read(
        text: String,
        namespace: &str,
        dump: &Dump,
        masks: Masks,
        as_hook: fn(&Value, &str) -> Option<Hook>,
    ) -> Self {
        let parse = if masks == Masks::HideValues { masks::parse } else { value::parse };
        let mut manifest = Self::default();
        let mut scopes = HashMap::new();
        for (offset, first, chunk) in chunks(&text) {
            let body = match parse(chunk, &Select::All, dump.limits.tree) {
                Ok(Value::Null) if chunk.contains(LEFT_OUT) => Value::from(LEFT_OUT),
                Ok(body) => body,
                Err(error) => {
                    manifest.unreadable.push((first + error.line - 1, error.message));
                    continue;
                }
            };
            if let Some(hook) = as_hook(&body, chunk) {
                manifest.hooks.push(hook);
                continue;
            }
            let lines = first..=first + memchr::memchr_iter(b'\n', chunk.trim_end().as_bytes()).count();
            for (within, body) in flatten(Path::default(), body) {
                if !is_object(&body) {
                    manifest.unreadable.push((first, "it does not state a kind and a name".into()));
                    continue;
                }
                let kind = Kind::of(body["apiVersion"].str(), body["kind"].str());
                let namespaced = kind
                    .is_namespaced()
                    .unwrap_or_else(|| *scopes.entry(kind.clone()).or_insert_with(|| is_namespaced(&kind, dump)));
                let stated = body.dig("metadata.namespace").text();
                let namespace = if !namespaced {
                    ""
                } else if stated.is_empty() {
                    namespace
                } else {
                    &stated
                };
                let id = kind.named(namespace, &body.dig("metadata.name").text());
                let document = Document { id, body, lines: lines.clone(), within, span: offset..offset + chunk.len() };
                manifest.positions.insert(document.id.clone(), manifest.documents.len());
                manifest.documents.push(document);
            }
        }
        Self { text, ..manifest }
    }

    pub fn get(&self, id: &ObjectId) -> Option<&Document> {
        self.positions.get(id).map(|at| &self.documents[*at])
    }

    /// The text and the tree of each document that is one object.
    pub(super) fn trees(&self) -> impl Iterator<Item = (&str, &Value)> {
        let whole = self.documents.iter().filter(|document| document.within.0.is_empty());
        whole.map(|document| (&self.text[document.span.clone()], &document.body))
    }

    pub fn template_of(&self, document: &Document) -> &str {
        Self::template_in(&self.text[document.span.clone()])
    }

    /// The line of the manifest on which one of a document's own top-level fields stands.
    pub fn line_of(&self, document: &Document, field: &str) -> usize {
        document.lines.start() + yaml::line_of(&self.text[document.span.clone()], &document.within.field(field)) - 1
    }
}

impl Document {
    pub fn api_version(&self) -> &str {
        self.body["apiVersion"].str()
    }

    pub fn annotation(&self, key: &str) -> &str {
        self.body.dig("metadata.annotations")[key].str()
    }
}

fn flatten(within: Path, mut body: Value) -> Vec<(Path, Value)> {
    if body["kind"].str().ends_with("List") && body.dig("metadata.name").is_null() {
        let Some(Value::List(items)) = body.remove("items") else { return Vec::new() };
        let items = items.into_iter().enumerate();
        return items.flat_map(|(at, item)| flatten(within.field("items").join(Step::Index(at)), item)).collect();
    }
    // A template that renders nothing leaves an empty document.
    if body.is_zero() { Vec::new() } else { vec![(within, body)] }
}

fn is_object(body: &Value) -> bool {
    let identity = [&body["apiVersion"], body.dig("metadata.name"), body.dig("metadata.namespace")];
    body["kind"].filled().is_some() && !identity[1].text().is_empty() && !identity.into_iter().any(Value::is_masked)
}

fn is_namespaced(kind: &Kind, dump: &Dump) -> bool {
    static SCOPE: Select = Select::pick(&[("spec", Select::pick(&[("scope", Select::All)]))]);
    let by_example = dump.of_kind(&kind.group, &kind.name).first().map(|object| !object.id.namespace.is_empty());
    let by_definition =
        || dump.definition_of(kind).map(|found| found.read(&SCOPE).dig("spec.scope").str() != "Cluster");
    by_example.or_else(by_definition).unwrap_or(!kind.name.starts_with("Cluster"))
}
