//! Each thing in a dump, as one document of the copy.

use super::pass::{Pass, UNKNOWN};
use super::record;
use crate::dump::{ATTACHMENT_KIND, Form, HelmOutput, OWN_API_VERSION, Object, Write};
use crate::mask::Root;
use crate::value::Value;

/// The start of any gzip stream, in base64.
const PACKED: &str = "H4sI";

pub enum Item<'a> {
    Object(&'a Object),
    Write(&'a Write),
    HelmOutput(&'a HelmOutput),
}

impl Item<'_> {
    /// None for an object that can no longer be read.
    pub fn through(&self, pass: &mut Pass) -> Option<Value> {
        match self {
            Self::Object(object) => {
                let mut whole = Some(object.whole()).filter(Value::is_map)?;
                if object.is_record() {
                    record::redact(object, &mut whole, pass);
                } else {
                    hide_packed_annotations(&mut whole);
                    pass.tree(&mut whole, Root::Object);
                }
                Some(whole)
            }
            Self::Write(write) => {
                let mut event = write.to_event();
                pass.tree(&mut event, Root::Object);
                Some(wrapped(&write.source.name, String::new(), event))
            }
            Self::HelmOutput(output) => {
                let mut prompt = output.prompt.clone();
                pass.text(&mut prompt);
                let attachment = match &output.form {
                    Form::Text(text) => helm_output(text, pass).into(),
                    Form::Data(value) => {
                        let mut value = value.clone();
                        pass.release(&mut value);
                        value
                    }
                };
                Some(wrapped(&output.source.name, prompt, attachment))
            }
        }
    }
}

/// Controllers pack whole objects into annotations, in forms that we cannot all search.
fn hide_packed_annotations(object: &mut Value) {
    let annotations = object.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations"));
    for (_, value) in annotations.map(Value::children_mut).unwrap_or_default() {
        if value.str().starts_with(PACKED) {
            *value = UNKNOWN.into();
        }
    }
}

fn wrapped(path: &str, prompt: String, attachment: Value) -> Value {
    Value::map([
        ("apiVersion", OWN_API_VERSION.into()),
        ("kind", ATTACHMENT_KIND.into()),
        ("path", path.into()),
        ("prompt", prompt.into()),
        ("attachment", attachment),
    ])
}

/// The text of `helm get` or `helm status`, in which a title says what follows.
fn helm_output(text: &str, pass: &mut Pass) -> String {
    const TITLES: [&str; 5] = ["USER-SUPPLIED VALUES:", "COMPUTED VALUES:", "HOOKS:", "MANIFEST:", "NOTES:"];
    let mut sections = vec![("", String::new())];
    for line in text.split_inclusive('\n') {
        match sections.last_mut() {
            Some((_, body)) if !TITLES.contains(&line.trim_end()) => body.push_str(line),
            _ => sections.push((line, String::new())),
        }
    }
    let redact = |(title, mut body): (&str, String)| {
        match title.trim_end() {
            "HOOKS:" | "MANIFEST:" => pass.manifest(&mut body),
            "" if body.starts_with("# Source:") => pass.manifest(&mut body),
            "" | "NOTES:" => pass.text(&mut body),
            _ => pass.values_text(&mut body),
        }
        format!("{title}{body}")
    };
    sections.into_iter().map(redact).collect()
}
