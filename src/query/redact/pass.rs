//! Redaction goes over everything twice by the same route: to learn the secrets, then to replace them.

use std::sync::Arc;

use foldhash::HashMap;

use crate::mask::{Masker, Replaced, Root, Secrets, Shown, StandIns};
use crate::release::payload_json::{Reader, is_definition_file};
use crate::value::encoding::{from_base64, to_base64};
use crate::value::{Value, decode, yaml};

/// Reads back as an unknown value, which is never drift.
pub const UNKNOWN: &str = "***HIDDEN***";

/// While learning, each method gives nothing back.
pub struct Pass<'a> {
    work: Work<'a>,
    memory: &'a mut Memory,
    replaced: Replaced,
}

enum Work<'a> {
    Learn(&'a mut Secrets),
    Mask(Masker<'a>, &'a StandIns),
}

/// What has been made of texts, by what they are. Most of a revision is as in the one before.
#[derive(Default)]
pub struct Memory {
    made: HashMap<&'static str, HashMap<Box<str>, Made>>,
    reader: Reader,
}

struct Made {
    text: Option<Arc<str>>,
    replaced: Replaced,
}

impl Memory {
    /// Once the values that it lacked have their stand-ins.
    pub fn forget_provisional(&mut self) {
        self.made.values_mut().for_each(|texts| texts.retain(|_, made| !made.replaced.is_provisional()));
    }
}

impl<'a> Pass<'a> {
    pub fn learning(secrets: &'a mut Secrets, memory: &'a mut Memory) -> Self {
        Self { work: Work::Learn(secrets), memory, replaced: Replaced::default() }
    }

    pub fn masking(masker: Masker<'a>, stand_ins: &'a StandIns, memory: &'a mut Memory) -> Self {
        Self { work: Work::Mask(masker, stand_ins), memory, replaced: Replaced::default() }
    }

    /// Whether what it gives back will be written.
    pub fn is_final(&self) -> bool {
        matches!(self.work, Work::Mask(..)) && !self.replaced.is_provisional()
    }

    pub fn into_replaced(self) -> Replaced {
        self.replaced
    }

    pub fn is_learning(&self) -> bool {
        matches!(self.work, Work::Learn(_))
    }

    /// Lends the reader that read the record before this one.
    pub fn with_reader<T>(&mut self, work: impl FnOnce(&mut Reader, &mut Self) -> T) -> T {
        let mut reader = std::mem::take(&mut self.memory.reader);
        let result = work(&mut reader, self);
        self.memory.reader = reader;
        result
    }

    /// Calls `make` only for a text that has not been met as this `what`.
    pub fn once(
        &mut self,
        what: &'static str,
        text: &str,
        make: impl FnOnce(&mut Self) -> Option<String>,
    ) -> Option<Arc<str>> {
        if let Some(made) = self.memory.made.get(what).and_then(|texts| texts.get(text)) {
            self.replaced.absorb(&made.replaced);
            return made.text.clone();
        }
        let earlier = std::mem::take(&mut self.replaced);
        let made = make(self).map(Arc::from);
        let replaced = std::mem::replace(&mut self.replaced, earlier);
        self.replaced.absorb(&replaced);
        self.memory.made.entry(what).or_default().insert(text.into(), Made { text: made.clone(), replaced });
        made
    }

    fn either(&mut self, learn: impl FnOnce(&mut Secrets), mask: impl FnOnce(Masker) -> Shown) -> String {
        match &mut self.work {
            Work::Learn(secrets) => learn(secrets),
            Work::Mask(masker, stand_ins) => return mask(masker.standing_in(stand_ins, &self.replaced)).to_string(),
        }
        String::new()
    }

    pub fn tree(&mut self, tree: Value, root: Root) -> Value {
        match &mut self.work {
            Work::Learn(secrets) => {
                secrets.learn(&tree, root);
                Value::Null
            }
            Work::Mask(masker, stand_ins) => {
                let mut masked = masker.standing_in(stand_ins, &self.replaced).owned_tree(tree, root).into();
                blank_masked(&mut masked);
                masked
            }
        }
    }

    /// A release as Helm writes it in JSON, or a tool's summary of some. The chart's own files are left out.
    pub fn release(&mut self, mut release: Value) -> Value {
        let files = release.dig("chart.files").items().iter().filter(|file| is_definition_file(file["name"].str()));
        let definitions = self.definition_files(files.map(|file| file["data"].str()));
        drop_chart_files(&mut release);
        let mut copy = self.tree(release, Root::Release);
        if !definitions.is_empty() {
            *copy.slot("chart").slot("files") = Value::List(definitions.into());
        }
        copy
    }

    /// The chart's `crds` folder, which shows whether a live definition is stale. Its files lose their names.
    pub fn definition_files<'t>(&mut self, encoded: impl Iterator<Item = &'t str>) -> Vec<Value> {
        let mut copy = |data: &str| {
            self.once("definition", data, |pass| {
                Some(to_base64(pass.documents(&decode::text(&from_base64(data)?), Root::Object)))
            })
        };
        let file = |(at, data): (usize, Arc<str>)| {
            Value::map([("name", format!("crds/{at}.yaml").into()), ("data", (*data).into())])
        };
        encoded.filter_map(&mut copy).enumerate().map(file).collect()
    }

    pub fn documents(&mut self, text: &str, root: Root) -> String {
        let what = if root == Root::Object { "object" } else { "values file" };
        let ends = yaml::chunks(text).map(|(offset, _, chunk)| offset + chunk.len()).chain([text.len()]);
        let (mut copy, mut done) = (String::new(), 0);
        for end in ends {
            let document = &text[std::mem::replace(&mut done, end)..end];
            let make = |pass: &mut Self| {
                Some(pass.either(
                    |secrets| secrets.learn_documents(document, root),
                    |masker| masker.documents(document, root),
                ))
            };
            copy += &self.once(what, document, make).unwrap_or_default();
        }
        copy
    }

    pub fn text(&mut self, text: &str) -> String {
        self.either(|secrets| secrets.learn_text(text), |masker| masker.text(text))
    }

    pub fn message(&mut self, text: &str) -> String {
        self.either(|secrets| secrets.learn_text(text), |masker| masker.message(text))
    }

    pub fn name(&mut self, name: &str) -> String {
        self.either(|secrets| secrets.learn_name(name), |masker| masker.name(name))
    }

    /// Notes that something is not copied, since it could not be read.
    pub fn leave_out(&self, what: &str) {
        if let Work::Mask(masker, stand_ins) = self.work {
            masker.standing_in(stand_ins, &self.replaced).leave_out(what);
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
        let (masker, stand_ins) = (Masker::new(Level::Strict, [&NoDump; 2]), StandIns::numbered("0".into()));
        let copy = Pass::masking(masker, &stand_ins, &mut Memory::default()).release(release);
        assert_eq!(*copy.dig("chart.files"), doc(&format!("[{}]", file("crds/0.yaml"))));
    }
}
