//! The body of a script's `steps` function: for each action its guards, then its write.

use std::collections::HashSet;

use super::helpers::{Helper, Helpers};
use super::one_line::resume_command;
use super::words::{self, json, quote, sentence};
use crate::repair::Action;
use crate::repair::action::{Phase, REPAIR_MANAGER};
use crate::repair::document::Source;
use crate::repair::guard::Expected;
use crate::repair::helm::{HelmCommand, Invocation, RUNNING_MARK, Verb};
use crate::repair::objects::Deletion;
use crate::repair::patch::{Change, Operand, Patch};
use crate::repair::records::{History, Idle, LineEdit, RecordEdit};
use crate::repair::restore::Creation;
use crate::repair::sequence::{Numbers, Step};
use crate::repair::target::Target;
use crate::value::{Path, Value, time};

/// Collects lines of shell, and notes the helpers that they call.
pub struct Lines<'h> {
    pub lines: Vec<String>,
    helpers: &'h mut Helpers,
}

/// Each step as its lines, of which the first names it.
pub fn write(steps: &[Step], helpers: &mut Helpers) -> Vec<Vec<String>> {
    let (numbers, mut guarded) = (Numbers::of(steps), HashSet::new());
    let mut written = Vec::new();
    for (step, number) in steps.iter().zip(1..) {
        let mut lines = Lines::new(helpers);
        lines.push(format!("step {number} {}", sentence(&step.action.title())));
        if let Some(history) = step.history {
            let is_first = guarded.insert(history);
            // A controller that has been resumed is free to make a revision.
            if is_first || step.action.phase() < Phase::Resume {
                lines.release(history, "");
            }
            if is_first && !history.newest.is_empty() {
                let words: Vec<_> = history.newest.iter().map(|word| quote(word)).collect();
                lines.push(format!("expect_newest {}", words.join(" ")));
            }
        }
        lines.action(&step.action, &numbers);
        written.push(lines.lines);
    }
    written
}

impl<'h> Lines<'h> {
    pub fn new(helpers: &'h mut Helpers) -> Self {
        Self { lines: Vec::new(), helpers }
    }

    pub fn push(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    pub fn call(&mut self, helper: Helper, line: impl Into<String>) {
        self.helpers.need(helper);
        self.push(line);
    }

    /// `rest` is empty, or starts with a space.
    pub fn release(&mut self, history: &History, rest: &str) {
        let [namespace, resource, selector] =
            [&history.namespace, &history.resource, &history.selector].map(|word| quote(word));
        self.call(Helper::History, format!("release {namespace} {resource} {selector}{rest}"));
    }

    fn action(&mut self, action: &Action, numbers: &Numbers) {
        match action {
            Action::Patch(patch) | Action::Disown(patch) | Action::Wake(patch) | Action::Request(patch) => {
                self.object(&patch.target);
                self.patch(patch);
            }
            Action::Relabel(patch, idle) => {
                self.object(&patch.target);
                if *idle == Some(Idle::ByRecord) {
                    self.call(Helper::Record, "open_record");
                }
                self.idle(*idle);
                self.patch(patch);
            }
            Action::HandOver { target, heir } => {
                self.object(target);
                let heir = heir.as_ref().map_or(String::new(), |heir| format!(" {}", quote(heir)));
                let restores =
                    |action: &Action| action.patch().is_some_and(|patch| patch.restores && patch.target == *target);
                let number = numbers.find(&target.id, restores).map_or(0, |(number, _)| number);
                self.call(Helper::HandOver, format!("hand_over {number} {REPAIR_MANAGER}{heir}"));
            }
            Action::Pause { patch, resume } => {
                self.object(&patch.target);
                self.call(Helper::Pause, format!("resumable_by {}", quote(&resume_command(patch, resume))));
                self.patch(patch);
            }
            Action::EndPause(target) => {
                self.object(target);
                if let Some((number, pause)) = numbers.pause_of(&target.id) {
                    self.call(Helper::Pause, format!("resume {number} {}", quote(&pause.manager)));
                }
            }
            Action::Create(creation) => self.create(creation),
            Action::Delete(deletion) => self.delete(deletion),
            Action::EditRecord(edit) => self.edit_record(edit),
            Action::Helm(command) => self.helm(command),
        }
    }

    pub fn object(&mut self, target: &Target) {
        let reference = if target.id.name.is_empty() { "\"$record\"".into() } else { quote(&target.reference()) };
        let uid = if target.uid.is_empty() { String::new() } else { format!(" {}", quote(&target.uid)) };
        self.push(format!("object {} {reference}{uid}", quote(&target.id.namespace)));
    }

    fn expect(&mut self, path: &Path, expected: &Expected) {
        let value = match expected {
            Expected::Absent => "absent".into(),
            Expected::Present => "present".into(),
            Expected::AsLongAs(value) => format!("{}-bytes", words::kubectl_json(value).len()),
            Expected::Equal(value) => json(value),
        };
        self.push(format!("expect {} {value}", words::path(path)));
    }

    fn idle(&mut self, idle: Option<Idle>) {
        let line = match idle {
            Some(Idle::Since(since)) => format!("idle_since {} # {}", since.as_second(), time::format(since)),
            Some(Idle::ByRecord) => "idle_by_record".into(),
            Some(Idle::Unknown) => "idle_since 9999999999 # The dump does not show when.".into(),
            None => return,
        };
        self.call(Helper::Idle, line);
    }

    fn patch(&mut self, patch: &Patch) {
        for (path, expected) in &patch.expected {
            self.expect(path, expected);
        }
        if let Some(source) = &patch.source {
            self.document(source);
        }
        // Flux takes a reset only if both of its annotations hold the same time.
        if patch.edits.iter().any(|edit| matches!(edit.change, Change::Put(Operand::Now, _))) {
            self.push("now=$(date -u +%Y-%m-%dT%H:%M:%SZ)");
        }
        for edit in &patch.edits {
            let path = words::path(&edit.path);
            let place = |position: &Option<usize>| position.map_or(String::new(), |at| format!(" {at}"));
            self.push(match &edit.change {
                Change::Put(Operand::Literal(value), at) => format!("put {path} {}{}", json(value), place(at)),
                Change::Put(Operand::Stated(from), at) => {
                    format!("put_stated {path} {}{}", words::path(from), place(at))
                }
                Change::Put(Operand::Now, _) => format!(r#"put {path} "\"$now\"""#),
                Change::Drop => format!("drop {path}"),
                Change::Hold => format!("hold {path}"),
            });
        }
        self.call(Helper::Patch, format!("patch_as {}", quote(&patch.manager)));
    }

    fn document(&mut self, source: &Source) {
        match source {
            Source::Literal(body) => self.call(Helper::Document, format!("document {}", json(body))),
            Source::Manifest { get, lines, id } => {
                // Helm 3 and 4 read each other's records.
                self.call(Helper::HelmClient, if get.major == 2 { "needs_helm 2" } else { "needs_helm 3 4" });
                let (first, last, kind, name) = (lines.start(), lines.end(), quote(&id.kind.name), quote(&id.name));
                self.call(Helper::Document, format!("document_from {first},{last} {kind} {name} {}", get.text()));
            }
        }
    }

    fn create(&mut self, creation: &Creation) {
        let target = &creation.target;
        self.push(format!("object {} {} absent", quote(&target.id.namespace), quote(&target.reference())));
        self.document(&creation.source);
        if !creation.annotations.is_empty() {
            let pairs: Vec<_> = creation.annotations.iter().map(|pair| quote(pair)).collect();
            self.push(format!("annotate {}", pairs.join(" ")));
        }
        let function = if creation.is_server_side { "apply_as" } else { "create_as" };
        self.call(Helper::Create, format!("{function} {}", quote(&creation.manager)));
    }

    fn delete(&mut self, deletion: &Deletion) {
        self.object(&deletion.target);
        for (path, expected) in &deletion.expected {
            self.expect(path, expected);
        }
        if let Some(damage) = deletion.damage {
            let rest = if damage.is_undecodable { " undecodable" } else { "" };
            self.call(Helper::Record, format!("expect_damage {}{rest}", damage.bytes));
        }
        let policy = deletion.dependents.propagation_policy();
        self.call(Helper::Delete, format!("delete {} {policy}", quote(&deletion.target.path())));
    }

    fn edit_record(&mut self, edit: &RecordEdit) {
        self.object(&edit.target);
        if !edit.resource_version.is_empty() {
            let version = Expected::Equal(Value::Str(edit.resource_version.clone()));
            self.expect(&Path::dotted("metadata.resourceVersion"), &version);
        }
        self.call(Helper::Record, "open_record");
        if !edit.lines.is_empty() {
            let program: Vec<_> = edit.lines.iter().map(awk_statement).collect();
            self.call(Helper::Manifest, format!("edit_manifest {}", quote(&program.join("; "))));
        }
        if let Some(change) = &edit.status {
            let from: Vec<_> = change.from.iter().map(|status| status.name()).collect();
            self.push(format!("set_status {} {}", quote(&from.join("|")), change.to));
            self.idle(change.idle);
        }
        self.push("pack_record");
        self.call(Helper::Patch, format!("patch_as {REPAIR_MANAGER}"));
    }

    fn helm(&mut self, command: &HelmCommand) {
        self.object(&command.record);
        if let Some(mark) = &command.mark {
            self.expect(&Path::dotted("metadata.annotations").field(RUNNING_MARK), mark);
        }
        self.helm_client(command);
        self.idle(command.idle);
        for (verb, namespace, resource) in &command.rights {
            self.push(format!("may {verb} {} {}", quote(namespace), quote(resource)));
        }
        self.run_helm(&command.run, command.verb);
        self.on_way_back("keep_objects", command);
    }

    /// That Helm is the one that the advice is for, and reaches the release that kubectl has checked.
    pub fn helm_client(&mut self, command: &HelmCommand) {
        self.call(Helper::Helm, format!("needs_helm {}", command.run.major));
        if let Some(history) = &command.history {
            self.call(Helper::Record, "open_record");
            self.push(format!("expect_same_release {}", history.text()));
        }
    }

    pub fn run_helm(&mut self, run: &Invocation, verb: Verb) {
        self.push(format!("run_helm {}", run.text()));
        self.push(if verb == Verb::Rollback { "expect_deployed" } else { "expect_uninstalled" });
    }

    /// Calls a function on the objects that undoing a rollback would write.
    pub fn on_way_back(&mut self, function: &str, command: &HelmCommand) {
        for (namespace, objects) in command.way_back.iter().flat_map(|way| &way.objects) {
            let objects: Vec<_> = objects.iter().map(|object| quote(object)).collect();
            self.push(format!("{function} {} {}", quote(namespace), objects.join(" ")));
        }
    }
}

fn awk_statement(edit: &LineEdit) -> String {
    let string = |text: &str| Value::from(text).to_json();
    match edit {
        LineEdit::Replace { line, old, new } => format!("swap({line}, {}, {})", string(old), string(new)),
        LineEdit::Blank { first, last, holding: (line, text) } => {
            format!("swap({line}, {}, \"\"); for (i = {first}; i <= {last}; i++) line[i] = \"\"", string(text))
        }
    }
}
