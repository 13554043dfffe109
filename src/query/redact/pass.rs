//! Redaction goes over everything twice by the same route: to learn the secrets, then to replace them.

use crate::mask::{Masker, Root, Secrets};
use crate::value::{Select, TreeLimits, Value, masks, yaml};

/// Reads back as an unknown value, which is never drift.
pub const UNKNOWN: &str = "***HIDDEN***";

pub enum Pass<'a> {
    Learn(&'a mut Secrets),
    Mask(Masker<'a>),
}

impl Pass<'_> {
    pub fn tree(&mut self, tree: &mut Value, root: Root) {
        match self {
            Self::Learn(secrets) => {
                learn_nested_values(secrets, tree);
                secrets.learn(tree.clone(), root);
            }
            Self::Mask(masker) => {
                *tree = masker.tree(tree, root);
                blank_masked(tree);
            }
        }
    }

    pub fn text(&mut self, text: &mut String) {
        match self {
            Self::Learn(secrets) => secrets.learn_text(text),
            Self::Mask(masker) => *text = masker.text(text).into_owned(),
        }
    }

    pub fn manifest(&mut self, text: &mut String) {
        match self {
            Self::Learn(secrets) => secrets.learn_manifest(text, true),
            Self::Mask(masker) => *text = masker.manifest(text),
        }
    }

    /// Chart values as YAML text. Its comments go, and so does all of it if it cannot be read.
    pub fn values_text(&mut self, text: &mut String) {
        let mut values = parse(text);
        self.tree(&mut values, Root::Values);
        *text = if values.is_null() { String::new() } else { yaml::write(&values) };
    }

    /// A release as Helm writes it in JSON, or a tool's summary of some.
    pub fn release(&mut self, release: &mut Value) {
        if let Some(chart) = release.get_mut("chart") {
            ["templates", "files", "schema"].iter().for_each(|part| drop(chart.remove(part)));
        }
        release.get_mut("info").and_then(|info| info.remove("resources"));
        let is_part = |key: &str| matches!(key, "config" | "values" | "manifest" | "notes");
        for (key, child) in release.children_mut() {
            match key.unwrap_or_default() {
                "config" | "values" => self.tree(child, Root::Values),
                key @ ("manifest" | "notes") if !child.is_null() => {
                    let mut text = child.text().into_owned();
                    if key == "notes" {
                        self.text(&mut text)
                    } else {
                        self.manifest(&mut text)
                    }
                    *child = text.into();
                }
                _ if child.any(&|inner| inner.entries().any(|(key, _)| is_part(key))) => self.release(child),
                key => {
                    let mut field = Value::map([(key, std::mem::take(child))]);
                    self.tree(&mut field, Root::Object);
                    *child = field.remove(key).unwrap_or_default();
                }
            }
        }
    }
}

fn parse(text: &str) -> Value {
    masks::parse(text, &Select::All, TreeLimits::default()).unwrap_or_default()
}

/// Flux, Argo CD, k3s and Rancher keep chart values inside their own objects.
fn learn_nested_values(secrets: &mut Secrets, tree: &Value) {
    for (key, child) in tree.entries() {
        match (key, child) {
            ("values" | "valuesObject", Value::Map(_)) => secrets.learn(child.clone(), Root::Values),
            ("values" | "valuesContent" | "values.yaml", Value::Str(text)) => secrets.learn(parse(text), Root::Values),
            _ => learn_nested_values(secrets, child),
        }
    }
    tree.items().iter().for_each(|item| learn_nested_values(secrets, item));
}

/// Another tool may have masked only part of a string.
fn blank_masked(value: &mut Value) {
    match value {
        Value::Masked(_) => *value = UNKNOWN.into(),
        _ => value.children_mut().into_iter().for_each(|(_, child)| blank_masked(child)),
    }
}
