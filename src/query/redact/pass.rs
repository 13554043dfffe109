//! Redaction goes over everything twice by the same route: to learn the secrets, then to replace them.

use crate::mask::{Masker, Root, Secrets};
use crate::value::Value;

/// Reads back as an unknown value, which is never drift.
pub const UNKNOWN: &str = "***HIDDEN***";

/// While learning, each method gives nothing back.
pub enum Pass<'a> {
    Learn(&'a mut Secrets),
    Mask(Masker<'a>),
}

impl Pass<'_> {
    pub fn tree(&mut self, tree: Value, root: Root) -> Value {
        match self {
            Self::Learn(secrets) => {
                secrets.learn(tree, root);
                Value::Null
            }
            Self::Mask(masker) => {
                let mut masked = Value::clone(&masker.tree(&tree, root));
                blank_masked(&mut masked);
                masked
            }
        }
    }

    /// A release as Helm writes it in JSON, or a tool's summary of some. The chart's own files are left out.
    pub fn release(&mut self, mut release: Value) -> Value {
        drop_chart_files(&mut release);
        self.tree(release, Root::Release)
    }

    pub fn documents(&mut self, text: &str, root: Root) -> String {
        match self {
            Self::Learn(secrets) => secrets.learn_documents(text, root),
            Self::Mask(masker) => return masker.documents(text, root).to_string(),
        }
        String::new()
    }

    pub fn text(&mut self, text: &str) -> String {
        match self {
            Self::Learn(secrets) => secrets.learn_text(text),
            Self::Mask(masker) => return masker.text(text).to_string(),
        }
        String::new()
    }

    pub fn message(&mut self, text: &str) -> String {
        match self {
            Self::Learn(secrets) => secrets.learn_text(text),
            Self::Mask(masker) => return masker.message(text).to_string(),
        }
        String::new()
    }

    pub fn name(&mut self, name: &str) -> String {
        match self {
            Self::Learn(secrets) => secrets.learn_name(name),
            Self::Mask(masker) => return masker.name(name).to_string(),
        }
        String::new()
    }

    /// Notes that something is not copied, since it could not be read.
    pub fn leave_out(&self, what: &str) {
        if let Self::Mask(masker) = self {
            masker.leave_out(what);
        }
    }
}

fn drop_chart_files(release: &mut Value) {
    for (part, fields) in [("chart", &["templates", "files", "schema"][..]), ("info", &["resources"])] {
        for field in fields {
            release.get_mut(part).and_then(|part| part.remove(field));
        }
    }
    for (key, child) in release.children_mut() {
        if !matches!(key, Some("config" | "values")) {
            drop_chart_files(child);
        }
    }
}

/// Another tool may have masked only part of a string.
fn blank_masked(value: &mut Value) {
    if value.is_masked() {
        *value = UNKNOWN.into();
    }
    for (_, child) in value.children_mut() {
        blank_masked(child);
    }
}
