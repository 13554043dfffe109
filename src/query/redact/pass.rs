//! Redaction goes over everything twice by the same route: to learn the secrets, then to replace them.

use crate::mask::{Masker, Root, Secrets};
use crate::release::payload_json::is_definition_file;
use crate::value::Value;
use crate::value::decode;
use crate::value::encoding::{from_base64, to_base64};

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
        let definitions = self.definition_files(&release);
        drop_chart_files(&mut release);
        let mut copy = self.tree(release, Root::Release);
        if !definitions.is_empty() {
            *copy.slot("chart").slot("files") = Value::List(definitions);
        }
        copy
    }

    /// The chart's `crds` folder, which shows whether a live definition is stale. Its files lose their names.
    fn definition_files(&mut self, release: &Value) -> Vec<Value> {
        let files = release.dig("chart.files").items().iter().filter(|file| is_definition_file(file["name"].str()));
        let copy = |(at, bytes): (usize, Vec<u8>)| {
            let text = self.documents(&decode::text(&bytes), Root::Object);
            Value::map([("name", format!("crds/{at}.yaml").into()), ("data", to_base64(text).into())])
        };
        files.filter_map(|file| from_base64(file["data"].str())).enumerate().map(copy).collect()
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

impl crate::dump::logs::Mask for Pass<'_> {
    fn name(&mut self, name: &str) -> String {
        Pass::name(self, name)
    }

    fn message(&mut self, text: &str) -> String {
        Pass::message(self, text)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mask::{Level, NoDump};
    use crate::value::doc;

    #[test]
    fn of_a_charts_files_only_its_definitions_are_copied() {
        let definition = "kind: CustomResourceDefinition\nmetadata: {name: widgets.example.com}\n";
        let file = |name: &str| format!("{{name: {name}, data: '{}'}}", to_base64(definition));
        let release =
            doc(&format!("chart: {{files: [{}, {}]}}", file("notes/private.yaml"), file("crds/widgets.yaml")));
        let copy = Pass::Mask(Masker::new(Level::Strict, [&NoDump; 2])).release(release);
        assert_eq!(*copy.dig("chart.files"), doc(&format!("[{}]", file("crds/0.yaml"))));
    }
}
