//! What `redact` carries along inside its one file, each thing under the path that it had.

use std::sync::{Arc, OnceLock};

use super::Document;
use crate::dump::fact::{Capture, Fact, Form, HelmOutput, Reading};
use crate::dump::source::Source;
use crate::dump::statuses::Status;
use crate::dump::{Log, layouts};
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
        on_disk: None,
        modified: None,
        mangled: OnceLock::new(),
    });
    let (Value::Str(text) | Value::Masked(text)) = &value["attachment"] else {
        let attachment = &value["attachment"];
        if let Some(status) = Status::from_copy(&source, line, attachment) {
            return Some(Reading::Fact(Fact::Statuses(vec![status])));
        }
        if let Some(log) = Log::from_copy(&source, attachment) {
            return Some(Reading::Fact(Fact::Log(Box::new(log))));
        }
        return Some(super::read(&Document { source: &source, line, value: attachment }));
    };
    if layouts::describes_bundle(&source) {
        return Some(Reading::Fact(Fact::Capture(Capture { source, line, value: text.as_str().into() })));
    }
    let (prompt, form) = (value["prompt"].str().into(), Form::Text(text.to_string()));
    Some(Reading::Fact(Fact::Revision(HelmOutput { source, line, prompt, form })))
}
