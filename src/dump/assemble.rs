//! Puts what was found in each file together into one dump.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::intake::Harvest;
use super::layouts::{self, ATTACHMENT_KIND, Files, Listing};
use super::object::Object;
use super::piece::{Found, Loss};
use super::source::{self, Attachment, Note, Problem, Source};
use super::{Coverage, Dump, Error, Limits, merge};
use crate::kube::Kind;
use crate::value::{Text, Value};

pub fn assemble(Harvest { mut inputs, files: found }: Harvest, limits: Limits) -> Result<Dump, Error> {
    let (mut files, mut problems) = (Files::default(), Vec::new());
    for (source, found) in found {
        read_file(source, found, &mut files, &mut problems);
    }
    merge::refuse_different_clusters(&files.objects, &inputs)?;
    let superseded = merge::older_snapshots(&files.objects, inputs.len());
    let earlier = files.set_aside(&superseded);
    inputs.iter_mut().zip(superseded).for_each(|(input, superseded)| input.superseded = superseded);

    let facts = layouts::read_facts(&files);
    let objects = merge::distinct(files.objects);
    let mut dump = Dump {
        newest_time: objects.iter().filter_map(|object| object.newest_time).max(),
        has_managed_fields: objects.iter().any(|object| !object.managers.is_empty()),
        objects,
        inputs,
        problems,
        notes: files.notes,
        attachments: files.attachments,
        facts,
        limits,
        earlier: Vec::new(),
        owned: HashMap::new(),
        events: HashMap::new(),
    };
    let is_gone = |old: &Arc<Object>| dump.get(&old.id).is_none_or(|new| new.resource_version != old.resource_version);
    dump.earlier = earlier.into_iter().filter(is_gone).collect();
    for object in &dump.objects {
        for owner in object.owners.iter().filter(|uid| !uid.is_empty()) {
            dump.owned.entry(owner.clone()).or_default().push(object.clone());
        }
        if let Some(subject) = &object.subject {
            dump.events.entry((**subject).clone()).or_default().push(object.clone());
        }
    }
    Ok(dump)
}

fn read_file(source: Arc<Source>, found: Vec<Found>, files: &mut Files, problems: &mut Vec<Problem>) {
    let is_blank = found.iter().all(|item| matches!(item, Found::Other) && source.named);
    let (mut objects, mut open_lists, mut lost_rest) = (Vec::<Object>::new(), Vec::new(), false);
    for item in found {
        match item {
            Found::Object(object) => objects.push(*object),
            Found::Note(note) if note.value["kind"].str() == ATTACHMENT_KIND => unwrap_attachment(note, files),
            Found::Note(note) => files.notes.push(note),
            Found::Attachment(attachment) => files.attachments.push(attachment),
            Found::Refusal(line) => files.refusals.push(line),
            Found::ListStart => open_lists.push(objects.len()),
            Found::ListEnd(envelope) => {
                let items = &mut objects[open_lists.pop().unwrap_or_default()..];
                files.listings.extend(envelope.and_then(|envelope| close_list(&source, &envelope, items)));
            }
            Found::Problem(problem, loss) => {
                match loss {
                    Loss::Nothing => {}
                    Loss::Kind(name) => files.doubtful_kinds.push(name.into()),
                    Loss::RestOfFile => lost_rest = true,
                }
                problems.push(problem);
            }
            Found::Other => {}
        }
    }
    let looks_like_data = source::stem(source.file_name()) != source.file_name();
    if is_blank && (source.named || (looks_like_data && !layouts::may_be_empty(&source))) {
        let message = "holds no Kubernetes objects; expected the output of `kubectl get -o yaml` or `-o json`".into();
        problems.push(Problem { place: source.at(1), message });
    }
    let kind_by_path =
        objects.iter().any(|object| object.id.kind.name.is_empty()).then(|| layouts::kind_by_path(&source));
    let mut untyped = None;
    for mut object in objects {
        if let Some(Some(kind)) = &kind_by_path {
            give_kind(&mut object, kind, if kind.group.is_empty() { "v1" } else { "" });
        }
        match &*object.id.kind.name {
            "" => untyped = untyped.or((!object.is_cleaned()).then(|| object.place())),
            "APIGroupDiscovery" => files.notes.push(Note { source: source.clone(), line: 1, value: object.whole() }),
            _ => {
                files.doubtful_kinds.extend(lost_rest.then(|| object.id.kind.name.clone()));
                files.objects.push(Arc::new(object));
            }
        }
    }
    let message = "skipped objects that state no kind, and whose list and path name none".to_string();
    problems.extend(untyped.map(|place| Problem { place, message }));
    if lost_rest {
        files.incomplete |= !source.is_log();
        files.listings.retain(|listing| !Arc::ptr_eq(&listing.source, &source));
    }
    files.sources.push(source);
}

fn give_kind(object: &mut Object, kind: &Kind, api_version: &str) {
    if object.id.kind.name.is_empty() {
        (object.id.kind, object.api_version) = (kind.clone(), Text::from(api_version));
    }
}

/// Types the items of a typed list. A page that has a continuation proves nothing, so it is no listing.
fn close_list(source: &Arc<Source>, envelope: &Value, items: &mut [Object]) -> Option<Listing> {
    let api_version = envelope["apiVersion"].str();
    let name = envelope["kind"].str().strip_suffix("List").filter(|name| !name.is_empty());
    let kind = name.map(|name| Kind::of(api_version, name));
    if let Some(kind) = &kind {
        items.iter_mut().for_each(|item| give_kind(item, kind, api_version));
    }
    let namespace = items.first().map(|item| item.id.namespace.clone());
    matches!(envelope.dig("metadata.continue").str(), "" | "null").then(|| Listing {
        source: source.clone(),
        kind,
        namespace,
    })
}

/// `redact` carries notes and text along inside its one file, each under its old path.
fn unwrap_attachment(Note { source, line, mut value }: Note, files: &mut Files) {
    let name = format!("{}!/{}", source.name, value["path"].str());
    let (input, limits) = (source.input, source.limits);
    let source =
        Arc::new(Source { name, input, limits, named: false, path: None, modified: None, mangled: OnceLock::new() });
    match value.remove("attachment") {
        Some(Value::Str(text) | Value::Masked(text)) => {
            files.attachments.push(Attachment {
                source,
                line,
                prompt: value["prompt"].str().into(),
                text: text.into(),
            });
        }
        value => files.notes.push(Note { source, line, value: value.unwrap_or_default() }),
    }
}

impl Files {
    /// Removes all that came from the marked inputs, and returns their objects.
    fn set_aside(&mut self, inputs: &[bool]) -> Vec<Arc<Object>> {
        self.sources.retain(|source| !inputs[source.input]);
        self.listings.retain(|listing| !inputs[listing.source.input]);
        self.attachments.retain(|attachment| !inputs[attachment.source.input]);
        self.notes.retain(|note| !inputs[note.source.input] || note.value.get("auditID").is_some());
        self.objects.extract_if(.., |object| inputs[object.source.input]).collect()
    }

    /// What the objects and errors themselves say of coverage. `plain` marks the inputs that no layout explains.
    pub(super) fn observe(&self, plain: &dyn Fn(usize) -> bool, coverage: &mut Coverage) {
        self.objects.iter().filter(|object| plain(object.source.input)).for_each(|object| coverage.saw(object));
        self.refusals.iter().for_each(|line| coverage.read_refusal(line));
        coverage.doubtful_kinds.extend(self.doubtful_kinds.iter().cloned());
        // What was lost may be of any kind, so only the lists that were read to their end still count.
        if self.incomplete {
            coverage.infers = false;
            coverage.listed.retain(|(resource, _)| resource != "*");
        }
    }
}
