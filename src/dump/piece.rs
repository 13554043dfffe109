//! Works out what each cut of a file is. Cuts are independent, so this runs in parallel.

use std::sync::Arc;

use super::ending;
use super::object::{self, HEADER, Object};
use super::source::{Attachment, Note, Problem, Source};
use super::split::{self, Cut};
use super::store::Stored;
use crate::value::Select::{self, All};
use crate::value::{Value, masks, yaml};

pub enum Found {
    Object(Box<Object>),
    Note(Note),
    Attachment(Attachment),
    Problem(Problem, Loss),
    ListStart,
    /// The List's own fields, unless it was cut short.
    ListEnd(Option<Value>),
    Refusal(String),
    /// A sound document that says nothing of use.
    Other,
}

/// What a problem may have cost, since nothing lost may later be called absent.
pub enum Loss {
    Nothing,
    Kind(String),
    RestOfFile,
}

/// A document that is no object is kept if it has one of these keys.
const NOTE_KEYS: &[&str] = &[
    "serverVersion",
    "gitVersion",
    "k8sVersion",
    "kubernetesversion",
    "groupVersion",
    "versions",
    "info",
    "revision",
    "releaseHistory",
    "Releases",
    "collected",
    "attachment",
];

static AUDIT_EVENT: Select = Select::pick(&[
    ("apiVersion", All),
    ("auditID", All),
    ("stage", All),
    ("verb", All),
    ("requestURI", All),
    ("user", Select::pick(&[("username", All)])),
    ("impersonatedUser", Select::pick(&[("username", All)])),
    ("userAgent", All),
    ("objectRef", All),
    ("responseStatus", Select::pick(&[("code", All)])),
    ("requestReceivedTimestamp", All),
    ("timestamp", All),
]);

pub fn interpret(source: &Arc<Source>, cut: Cut, found: &mut Vec<Found>) {
    let problem = |line, message: String, loss| Found::Problem(Problem { place: source.at(line), message }, loss);
    match cut {
        Cut::Document { bytes, line, open_ended: true, .. } if is_cut_off(source, &bytes) => {
            let message = "the last object is cut off; every whole object before it was kept".into();
            found.push(problem(line, message, Loss::RestOfFile));
        }
        Cut::Document { bytes, line, offset, .. } => document(source, bytes, line, offset, found),
        Cut::ListStart => found.push(Found::ListStart),
        Cut::ListEnd(envelope) => {
            let read = |bytes| masks::parse(&object::decode(bytes), &All, source.limits.tree).unwrap_or_default();
            found.push(Found::ListEnd(envelope.map(read)));
        }
        Cut::Text { text, line, prompt } => {
            found.push(Found::Attachment(Attachment { source: source.clone(), line, prompt, text }));
        }
        Cut::Refusal(text) => found.push(Found::Refusal(text)),
        Cut::Remark { line, message } => found.push(problem(line, message, Loss::Nothing)),
        Cut::Broken { line, message } => found.push(problem(line, message, Loss::RestOfFile)),
    }
}

fn is_cut_off(source: &Source, bytes: &[u8]) -> bool {
    let text = object::decode(bytes.into());
    let parsed = || masks::parse(&text, &All, source.limits.tree);
    !source.is_log() && text.contains("apiVersion") && parsed().map_or(true, |value| ending::lacks_its_end(&value))
}

fn document(source: &Arc<Source>, bytes: Vec<u8>, line: usize, offset: Option<u64>, found: &mut Vec<Found>) {
    let limits = source.limits.tree;
    let in_file = offset.filter(|_| source.path.is_some()).map(|offset| Stored::InFile { offset, length: bytes.len() });
    let text = object::decode(bytes);
    if source.is_log() && !text.contains("auditID") {
        return;
    }
    let header = match masks::parse(&text, &HEADER, limits) {
        Ok(header) => header,
        Err(error) => return found.extend(unreadable(source, &text, line + error.line - 1, &error.message)),
    };
    let metadata = &header["metadata"];
    let is_named = !metadata["name"].text().is_empty();
    if header.get("items").is_some_and(|items| items.is_null() || items.is_list()) && !is_named {
        if header["items"].items().is_empty() {
            return found.extend([Found::ListStart, Found::ListEnd(Some(header))]);
        }
        return split_again(source, &text, line, found);
    }
    if header["kind"].str() == "List" && !is_named && !source.is_log() && header.get("items").is_none() {
        let message = "the start of this list is missing; every whole object was kept".into();
        return found.push(Found::Problem(Problem { place: source.at(line), message }, Loss::RestOfFile));
    }
    let note = |value| Found::Note(Note { source: source.clone(), line, value });
    let is_audit = header["apiVersion"].str().starts_with("audit.k8s.io/") || (!is_named && text.contains("auditID"));
    if is_audit {
        let event = masks::parse(&text, &AUDIT_EVENT, limits).unwrap_or_default();
        let writes = matches!(event["verb"].str(), "create" | "update" | "patch" | "delete");
        found.push(if writes { note(event) } else { Found::Other });
    } else if is_named && !source.is_log() {
        if memchr::memmem::find(text.as_bytes(), "\u{fffd}".as_bytes()).is_some() {
            let message = "some text here is not UTF-8, so it counts as unknown; save the dump as UTF-8".into();
            found.push(Found::Problem(Problem { place: source.at(line), message }, Loss::Nothing));
        }
        let stored = in_file.unwrap_or_else(|| Stored::pack(text.as_bytes()));
        found.push(Found::Object(Box::new(Object::new(&header, source.clone(), line, stored))));
    } else if metadata.get("uid").is_some() && !source.is_log() {
        let message = "skipped an object that has lost its name".into();
        found.push(Found::Problem(Problem { place: source.at(line), message }, Loss::RestOfFile));
    } else if NOTE_KEYS.iter().any(|key| text.contains(key)) {
        let value = masks::parse(&text, &All, limits).unwrap_or_default();
        found.push(if NOTE_KEYS.iter().any(|key| value.get(key).is_some()) { note(value) } else { Found::Other });
    } else if header.is_map() || header.is_list() {
        found.push(Found::Other);
    }
}

/// Text that fails to parse is a problem only where it was meant to be an object.
fn unreadable(source: &Source, text: &str, line: usize, cause: &str) -> Option<Found> {
    if source.is_log() || !(text.contains("metadata") || text.contains("apiVersion")) {
        return None;
    }
    let margin = |line: &str| line.len() - line.trim_start_matches([' ', '{']).len();
    // A kind further in is an owner's: the items of a typed list state none of their own.
    let top = text.lines().find(|line| line.contains(':') && !line.starts_with('#')).map(margin);
    let kind = text.lines().filter(|line| Some(margin(line)) == top).find_map(|line| {
        let rest = line.trim_start_matches([' ', '{', '"']).strip_prefix("kind")?;
        rest.trim_start_matches(['"', ':', ' ']).split(|c: char| !c.is_alphanumeric()).next().map(String::from)
    });
    // Damage that joins two objects, or falls on the kind itself, leaves it unknown what was lost.
    let heads = text.lines().filter(|line| Some(margin(line)) == top && line.contains("metadata")).count();
    let kind = kind.filter(|kind| heads == 1 && kind.starts_with(char::is_uppercase));
    let message = format!("skipped {}: {cause}", kind.as_ref().map_or("an object".into(), |kind| format!("a {kind}")));
    Some(Found::Problem(Problem { place: source.at(line), message }, kind.map_or(Loss::RestOfFile, Loss::Kind)))
}

/// A List inside a List, or one in a style that the splitter does not stream.
fn split_again(source: &Arc<Source>, text: &str, line: usize, found: &mut Vec<Found>) {
    let cut_up = |text: &str| {
        let mut cuts = Vec::new();
        split::split_nested(text.as_bytes(), line, source.limits, &mut |cut| cuts.push(cut));
        cuts.iter().any(|cut| matches!(cut, Cut::ListStart)).then_some(cuts)
    };
    let rewritten = || {
        let list = masks::parse(text, &All, source.limits.tree).ok()?;
        cut_up(&list.to_json()).or_else(|| cut_up(&yaml::write(&list)))
    };
    for cut in cut_up(text).or_else(rewritten).unwrap_or_default() {
        interpret(source, cut, found);
    }
}
