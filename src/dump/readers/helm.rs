//! Helm's output as JSON or YAML: `list`, `history`, `status`, `get metadata`, and troubleshoot.sh's summary.

use super::Document;
use crate::dump::fact::{Fact, Form, HelmOutput, Reading};

pub(super) fn read(&Document { source, line, value }: &Document) -> Option<Reading> {
    let is_row = value.get("revision").is_some() && value.get("status").is_some();
    let is_release = value["info"].is_map() && value["version"].int().is_some();
    if !(is_row || is_release || value["releaseHistory"].is_list() || value["Releases"].is_list()) {
        return None;
    }
    let output = HelmOutput { source: source.clone(), line, prompt: String::new(), form: Form::Data(value.clone()) };
    Some(Reading::Fact(Fact::Revision(output)))
}
