//! Works out what each cut of a file is. Cuts are independent, so this runs in parallel.

use std::sync::Arc;

use super::fact::{Capture, Fact, Form, HelmOutput, Reading};
use super::loss::Extent;
use super::object::{self, HEADER, Object};
use super::paste::{self, Retyped};
use super::readers::{self, Document, audit};
use super::source::{Problem, Source};
use super::split::{self, Cut};
use super::store::Stored;
use super::watch::{self, Change};
use super::{Log, ending, layouts, payload};
use crate::value::Select::{self, All};
use crate::value::{self, SyntaxError, Value, masks, yaml};

const UNKNOWN_TABLE: &str = "this is a table from `kubectl get` of a kind that is read only as objects; \
    ask for `kubectl get ... -o yaml`, or send the script from `helm-forensics collect`";

pub(super) fn interpret(source: &Arc<Source>, cut: Cut, found: &mut Vec<Reading>) {
    let reading = match cut {
        Cut::Document { bytes, line, open_ended: true, .. } if is_cut_off(source, &bytes) => {
            rest_lost(source, line, "the last object is cut off; every whole object before it was kept")
        }
        Cut::Document { bytes, line, offset, .. } => return document(source, bytes, line, offset, found),
        Cut::ListStart => Reading::ListStart,
        Cut::ListEnd(None) => Reading::ListEnd(None),
        Cut::ListEnd(Some((bytes, line))) if paste::is_flattened(&value::decode::text(&bytes)) => {
            found.push(rest_lost(source, line, paste::FLATTENED));
            Reading::ListEnd(None)
        }
        Cut::ListEnd(Some((mut bytes, line))) => {
            match masks::parse(&object::text_of(&mut bytes), &All, source.limits.tree) {
                Ok(envelope) => Reading::ListEnd(Some(envelope)),
                Err(error) => {
                    found.push(rest_lost(source, line, &format!("the end of this list cannot be read: {error}")));
                    Reading::ListEnd(None)
                }
            }
        }
        Cut::Text { text, line, .. } if layouts::describes_bundle(source) => {
            Reading::Fact(Fact::Capture(Capture { source: source.clone(), line, value: text.into() }))
        }
        Cut::Text { text, line, prompt } => {
            Reading::Fact(Fact::Revision(HelmOutput { source: source.clone(), line, prompt, form: Form::Text(text) }))
        }
        Cut::Table { text, line, prompt } => match readers::table::read(source, line, &prompt, &text) {
            Some(rows) => Reading::Fact(Fact::Statuses(rows)),
            None => problem(source, line, UNKNOWN_TABLE, None),
        },
        Cut::Description { text, line } => match readers::description::read(source, line, &text) {
            statuses if statuses.is_empty() => Reading::Irrelevant(line),
            statuses => Reading::Fact(Fact::Statuses(statuses)),
        },
        Cut::Log(digest) => Reading::Fact(Fact::Log(Box::new(Log::new(source, *digest)))),
        Cut::Refusal(text) => Reading::Fact(Fact::Refusal(text)),
        Cut::EmptyAnswer => Reading::Fact(Fact::EmptyAnswer),
        Cut::Remark { line, message } => problem(source, line, &message, None),
        Cut::Broken { line, message } => rest_lost(source, line, &message),
    };
    found.push(reading);
}

fn problem(source: &Source, line: usize, message: &str, lost: Option<Extent>) -> Reading {
    Reading::Problem(Problem { place: source.at(line), message: message.into() }, lost)
}

/// A log is never where the state of the cluster was looked for, so damage to it loses no object.
fn rest_lost(source: &Source, line: usize, message: &str) -> Reading {
    problem(source, line, message, (!source.is_log).then_some(Extent::Anything))
}

fn is_cut_off(source: &Source, bytes: &[u8]) -> bool {
    let mut bytes = bytes.to_vec();
    let text = object::text_of(&mut bytes);
    let text = Retyped::of(&text).map_or(text, |retyped| retyped.text.into());
    let parsed = || masks::parse(&text, &All, source.limits.tree);
    !source.is_log && text.contains("apiVersion") && parsed().map_or(true, |value| ending::lacks_its_end(&value))
}

/// What the first reading of a document shows.
struct Parsed {
    header: Result<Value, SyntaxError>,
    has_mask: bool,
    has_plain_payload: bool,
}

impl Parsed {
    fn of(source: &Source, text: &str) -> Self {
        let has_mask = masks::has_mark(text);
        let parse = |text: &str| masks::parse_with(value::parse_unwrapped, text, has_mask, &HEADER, source.limits.tree);
        if !has_mask && let Some(header) = payload::header_without(text, |rest| parse(rest).ok()) {
            return Self { header: Ok(header), has_mask, has_plain_payload: true };
        }
        Self { header: parse(text), has_mask, has_plain_payload: false }
    }
}

fn document(source: &Arc<Source>, mut bytes: Vec<u8>, line: usize, offset: Option<u64>, found: &mut Vec<Reading>) {
    let in_file =
        offset.filter(|_| source.on_disk.is_some()).map(|offset| Stored::InFile { offset, length: bytes.len() });
    let text = object::text_of(&mut bytes);
    if source.is_log && !audit::is_mentioned_in(&text) {
        return found.push(Reading::Irrelevant(line));
    }
    let (mut text, mut in_file) = paste::single_spaced(&text).map_or((text, in_file), |text| (text.into(), None));
    let mut parsed = Parsed::of(source, &text);
    let has_plain_quotes =
        parsed.header.as_ref().is_ok_and(|header| header.dig("metadata.resourceVersion").str().parse::<u64>().is_ok());
    if !has_plain_quotes && let Some(retyped) = Retyped::of(&text) {
        if retyped.is_a_guess {
            source.mangled.get_or_init(|| paste::may_be_curled);
            found.push(problem(source, line, paste::CURLED, None));
        }
        (parsed, text, in_file) = (Parsed::of(source, &retyped.text), retyped.text.into(), None);
    }
    let Parsed { header, has_mask, has_plain_payload } = parsed;
    let header = match header {
        Ok(header) => header,
        Err(error) => return found.push(unreadable(source, &text, line + error.line - 1, &error.message)),
    };
    let is_named = !header.dig("metadata.name").text().is_empty();
    if header.get("items").is_some_and(|items| items.is_null() || items.is_list()) && !is_named {
        if header["items"].items().is_empty() {
            return found.extend([Reading::ListStart, Reading::ListEnd(Some(header))]);
        }
        return split_again(source, &text, line, found);
    }
    if header["apiVersion"].str().starts_with("audit.k8s.io/")
        || (!is_named && audit::is_mentioned_in(&text) && !watch::is_change(&header))
        || source.is_log
    {
        // An attachment of a redacted copy holds its event further in.
        let is_carried = header["kind"].str() == readers::ATTACHMENT_KIND;
        let mut reading = not_an_object(source, &text, line, if is_carried { &All } else { &audit::EVENT });
        match (&mut reading, found.last()) {
            (Reading::Fact(Fact::Write(write)), _) => write.keep(&text, in_file),
            // A log has millions of events that tell nothing, and one stands for a run of them.
            (Reading::Irrelevant(_), Some(Reading::Irrelevant(_))) => return,
            _ => {}
        }
        return found.push(reading);
    }
    if !is_named {
        return found.push(nameless(source, &header, &text, line));
    }
    if paste::has_one_level(&header, &text) {
        return found.push(rest_lost(source, line, paste::FLATTENED));
    }
    if has_mask && text.contains('\u{fffd}') {
        let message = "some text here is not UTF-8, so it counts as unknown; save the dump as UTF-8";
        found.push(problem(source, line, message, None));
    }
    let stored = in_file.unwrap_or_else(|| Stored::pack(text.as_bytes()));
    let mut object = Object::new(&header, source.clone(), line, stored);
    (object.may_have_mask, object.has_plain_payload) = (has_mask, has_plain_payload);
    found.push(Reading::Fact(Fact::Object(Arc::new(object))));
}

fn nameless(source: &Arc<Source>, header: &Value, text: &str, line: usize) -> Reading {
    if watch::is_change(header) {
        return change(source, text, line);
    }
    if paste::is_flattened(text) {
        return rest_lost(source, line, paste::FLATTENED);
    }
    if header["kind"].str() == "List" {
        return rest_lost(source, line, "the start of this list is missing; every whole object was kept");
    }
    if header["metadata"].get("uid").is_some() || header["metadata"].is_masked() {
        return rest_lost(source, line, "skipped an object that has lost its name");
    }
    not_an_object(source, text, line, &All)
}

fn change(source: &Arc<Source>, text: &str, line: usize) -> Reading {
    let event = match masks::parse(text, &All, source.limits.tree) {
        Ok(event) if event.dig("object.metadata.name").is_null() => return Reading::Irrelevant(line),
        Ok(event) => event,
        Err(error) => return unreadable(source, text, line + error.line - 1, &error.message),
    };
    let json = event["object"].to_json();
    let Ok(header) = masks::parse(&json, &HEADER, source.limits.tree) else {
        return rest_lost(source, line, "skipped a watch event that cannot be read");
    };
    let object = Object::new(&header, source.clone(), line, Stored::pack(json.as_bytes()));
    Reading::Change(Box::new(Change { object, is_deletion: event["type"].str() == "DELETED" }))
}

fn not_an_object(source: &Arc<Source>, text: &str, line: usize, select: &Select) -> Reading {
    match masks::parse(text, select, source.limits.tree) {
        Ok(value) => readers::read(&Document { source, line, value: &value }),
        Err(error) => unreadable(source, text, line + error.line - 1, &error.message),
    }
}

/// Text that fails to parse is a problem only where it was meant to be something that we read.
fn unreadable(source: &Source, text: &str, line: usize, cause: &str) -> Reading {
    if audit::is_mentioned_in(text) && (source.is_log || !text.contains("resourceVersion")) {
        return problem(source, line, &format!("skipped an audit event: {cause}"), None);
    }
    if !text.contains("metadata") && !text.contains("apiVersion") {
        let is_helm_output = text.contains("\"revision\"") && text.contains("\"updated\"");
        let lost = || rest_lost(source, line, &format!("skipped a revision of Helm's output: {cause}"));
        return if is_helm_output { lost() } else { Reading::Irrelevant(line) };
    }
    if paste::is_flattened(text) {
        return rest_lost(source, line, paste::FLATTENED);
    }
    let cause = format!("{cause}{}", paste::wrapping_hint(text));
    match kind_in_broken(text) {
        Some(kind) => problem(
            source,
            line,
            &format!("skipped a {kind} that cannot be read: {cause}"),
            Some(Extent::of_object(kind, text)),
        ),
        None => rest_lost(source, line, &format!("skipped an object: {cause}")),
    }
}

/// None where the damage joined two objects or fell on the kind itself, so that it is unknown what was lost.
fn kind_in_broken(text: &str) -> Option<&str> {
    let margin = |line: &str| line.len() - line.trim_start_matches([' ', '{']).len();
    // A kind further in is an owner's: the items of a typed list state none of their own.
    let top = margin(text.lines().find(|line| line.contains(':') && !line.starts_with('#'))?);
    let own_lines = || text.lines().filter(|line| margin(line) == top);
    if own_lines().filter(|line| line.contains("metadata")).count() != 1 {
        return None;
    }
    let (at, line) = text
        .lines()
        .enumerate()
        .find(|(_, line)| margin(line) == top && line.trim_start_matches([' ', '{', '"']).starts_with("kind"))?;
    let value = line.split_once(':')?.1.trim_start_matches(['"', ' ']);
    let (kind, rest) = value.split_at(value.find(|c: char| !c.is_alphanumeric()).unwrap_or(value.len()));
    // A line break inside the word leaves its end on the next line.
    let goes_on =
        text.lines().nth(at + 1).is_some_and(|next| margin(next) != top && next.contains(char::is_alphanumeric));
    let is_whole = rest.starts_with("\",") || (rest.is_empty() && !goes_on);
    (is_whole && kind.starts_with(char::is_uppercase)).then_some(kind)
}

/// A List inside a List, or one in a style that the splitter does not stream.
fn split_again(source: &Arc<Source>, text: &str, line: usize, found: &mut Vec<Reading>) {
    let cut_up = |text: &str| {
        let mut cuts = Vec::new();
        split::split_nested(text.as_bytes(), line, source.limits, &mut |cut| cuts.push(cut));
        cuts.iter().any(|cut| matches!(cut, Cut::ListStart)).then_some(cuts)
    };
    let rewritten = || {
        let list = masks::parse(text, &All, source.limits.tree).ok()?;
        cut_up(&list.to_json()).or_else(|| cut_up(&yaml::write(&list)))
    };
    let Some(cuts) = cut_up(text).or_else(rewritten) else {
        return found.push(rest_lost(source, line, "skipped a list whose items cannot be told apart"));
    };
    for cut in cuts {
        interpret(source, cut, found);
    }
}
