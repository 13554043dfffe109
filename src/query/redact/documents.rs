//! Each thing in a dump, as one document of the copy.

use super::pass::{Pass, UNKNOWN};
use super::{helm_text, record};
use crate::dump::{ATTACHMENT_KIND, Bodies, Dump, Form, HelmOutput, Log, OWN_API_VERSION, Object, Place, Write};
use crate::kube::{Kind, ObjectId};
use crate::mask::Root;
use crate::release::Live;
use crate::release::record::split_name;
use crate::rules::suspect_logs;
use crate::value::Value;

/// The start of any gzip stream, in base64.
const PACKED: &str = "H4sI";

pub enum Item<'a> {
    Object(&'a Object),
    Write(&'a Write),
    HelmOutput(&'a HelmOutput),
    /// What a table or a description shows, with whose it is.
    Status(&'a Object, Value),
    /// The log of a pod's container that is not ready.
    ContainerLog(&'a ObjectId, String, &'a Log),
    PipelineLog(&'a Log),
}

/// What the analysis reads in tables, descriptions and logs.
pub fn from_text(dump: &Dump) -> Vec<Item<'_>> {
    let mut items: Vec<_> =
        dump.statuses.to_copy().into_iter().map(|(object, envelope)| Item::Status(object, envelope)).collect();
    let pods = dump.of_kind("", "Pod").iter().chain(dump.statuses.all().filter(|object| object.id.kind.is("Pod")));
    for pod in pods.filter(|_| !dump.logs.is_empty()) {
        let logs = suspect_logs(dump, &Live::new(pod), None);
        items.extend(logs.into_iter().map(|(container, log)| Item::ContainerLog(&pod.id, container, log)));
    }
    items.extend(dump.pipeline_logs().into_iter().map(Item::PipelineLog));
    items
}

impl Item<'_> {
    /// None for an object that can no longer be read.
    pub fn through(&self, pass: &mut Pass) -> Option<Value> {
        match self {
            Self::Object(object) => {
                // Nothing is learned from the sets of fields that managers own.
                let read = if pass.is_learning() { Object::without_field_sets } else { Object::whole };
                let mut whole = Some(read(object)).filter(Value::is_map)?;
                if object.is_record() {
                    return Some(record::redact(object, whole, pass));
                }
                hide_packed_annotations(&mut whole);
                Some(pass.tree(whole, Root::Object))
            }
            Self::Write(write) => {
                let mut event = write.to_event();
                name_leaves(&mut event, pass);
                add_bodies(&mut event, write, pass);
                Some(wrapped(pass.name(&write.source.name), String::new(), event))
            }
            Self::HelmOutput(output) => {
                let attachment = match &output.form {
                    Form::Text(text) => helm_text::redact(text, pass).into(),
                    Form::Data(value) => pass.release(value.clone()),
                };
                Some(wrapped(pass.name(&output.source.name), helm_text::prompt(&output.prompt, pass), attachment))
            }
            Self::Status(object, envelope) => {
                let mut attachment = envelope.clone();
                *attachment.slot("described") = pass.tree(object.whole(), Root::Object);
                Some(wrapped(pass.name(&self.place().file), String::new(), attachment))
            }
            Self::ContainerLog(pod, container, log) => {
                let attachment = log.copy_lines([&pod.namespace, &pod.name, container], pass);
                Some(wrapped(pass.name(&self.place().file), String::new(), attachment))
            }
            Self::PipelineLog(log) => Some(wrapped(pass.name(&self.place().file), String::new(), log.copy_run(pass))),
        }
    }

    pub fn place(&self) -> Place {
        match self {
            Self::Object(object) | Self::Status(object, _) => object.place(),
            Self::ContainerLog(.., log) | Self::PipelineLog(log) => log.place(1),
            Self::Write(write) => write.place(),
            Self::HelmOutput(output) => output.source.at(output.line),
        }
    }
}

/// A body is masked as an object. A JSON Patch is none, and nor is a patch to a kind that we do not know.
fn add_bodies(event: &mut Value, write: &Write, pass: &mut Pass) {
    let Bodies { request, response } = write.bodies();
    for (key, mut body) in [("requestObject", request), ("responseObject", response)] {
        let is_patch = body.is_map() && body.get("kind").is_none();
        if is_patch && let Some(kind) = Kind::builtin(&write.resource).filter(|kind| kind.group == write.group) {
            *body.slot("kind") = Value::Str(kind.name);
        }
        if body.get("kind").is_none() || split_name(&write.name).is_some() || body["kind"].str() == "Status" {
            continue;
        }
        body.remove("status");
        hide_packed_annotations(&mut body);
        let mut masked = pass.tree(body, Root::Object);
        masked.remove(if is_patch { "kind" } else { "" });
        *event.slot(key) = masked;
    }
}

/// The rest of an audit event says only who did what to which object.
fn name_leaves(value: &mut Value, pass: &mut Pass) {
    if let Some(name) = value.as_str() {
        *value = pass.name(name).into();
    }
    for (_, child) in value.children_mut() {
        name_leaves(child, pass);
    }
}

/// Controllers pack whole objects into annotations, in forms that we cannot all search.
fn hide_packed_annotations(object: &mut Value) {
    let annotations = object.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations"));
    for (_, value) in annotations.into_iter().flat_map(Value::children_mut) {
        if value.str().starts_with(PACKED) {
            *value = Value::Masked(UNKNOWN.into());
        }
    }
}

fn wrapped(path: String, prompt: String, attachment: Value) -> Value {
    Value::map([
        ("apiVersion", OWN_API_VERSION.into()),
        ("kind", ATTACHMENT_KIND.into()),
        ("path", path.into()),
        ("prompt", prompt.into()),
        ("attachment", attachment),
    ])
}
