//! What `redact` carries along inside its one file, each thing under the path that it had.

use std::sync::{Arc, OnceLock};

use super::Document;
use crate::dump::fact::{Capture, Fact, Form, HelmOutput, Reading};
use crate::dump::layouts;
use crate::dump::source::Source;
use crate::value::Value;

pub const OWN_API_VERSION: &str = "helm-forensics/v1";
pub const COLLECTION_KIND: &str = "Collection";
pub const ATTACHMENT_KIND: &str = "Attachment";

pub(super) fn read(&Document { source, line, value }: &Document) -> Option<Reading> {
    if value["kind"].str() != ATTACHMENT_KIND || value["apiVersion"].str() != OWN_API_VERSION {
        return None;
    }
    let source = Arc::new(Source {
        name: format!("{}!/{}", source.name, value["path"].str()),
        input: source.input,
        limits: source.limits,
        named: false,
        is_log: false,
        path: None,
        modified: None,
        mangled: OnceLock::new(),
    });
    let (Value::Str(text) | Value::Masked(text)) = &value["attachment"] else {
        return Some(super::read(&Document { source: &source, line, value: &value["attachment"] }));
    };
    if layouts::describes_bundle(&source) {
        return Some(Reading::Fact(Fact::Capture(Capture { source, line, value: text.as_str().into() })));
    }
    let (prompt, form) = (value["prompt"].str().into(), Form::Text(text.to_string()));
    Some(Reading::Fact(Fact::Revision(HelmOutput { source, line, prompt, form })))
}
