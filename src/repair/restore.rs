//! Steps that bring a live object back to what its manifest states.

use super::document::{self, holds_private, masked};
use super::objects::{change, checked, disown_command, patch, patch_from_file};
use super::shell::{expect, quote};
use super::target::{Target, operation};
use super::{Step, Undo};
use crate::kube::convert;
use crate::release::drift::{Cause, Change, Drift};
use crate::release::predict::Method;
use crate::release::{Document, Revision};
use crate::release::{Live, View};
use crate::value::text::visible;
use crate::value::{Path, Step as PathStep, Value};

/// Holds a field for the moment between patching it and letting go of it.
const PASSING_MANAGER: &str = "helm-forensics";

pub fn recreate(view: &View, revision: &Revision, document: &Document) -> Option<Step> {
    let target = Target::unseen(view.cluster, &document.id);
    let mut fetch = document::with_marks(view, revision, document)?;
    fetch.commands.push(match Method::of(view, Some(revision)) {
        Method::ServerSide => apply(view, &target),
        _ => format!(
            "kubectl{} create --validate=false{} -f \"$dir/object.json\"",
            target.namespace_flag(),
            target.kubectl.field_manager(view.policy.field_manager)
        ),
    });
    fetch.commands.push(expect(
        &format!("the name of the new {}", target.id.kind.name),
        &target.id.name,
        &target.read("{.metadata.name}"),
    ));
    fetch.guards.push(target.guard_absent());
    Some(Step {
        title: format!("Create {} as revision {} states it", target.id, revision.number),
        subject: format!("creation of {}", target.arguments()),
        guards: fetch.guards,
        commands: fetch.commands,
        undo: (!target.id.kind.holds_data()).then(|| Undo::Command(target.command("delete"))).into_iter().collect(),
        ..Step::default()
    })
}

fn apply(view: &View, target: &Target) -> String {
    format!(
        "kubectl{} apply --server-side --force-conflicts --field-manager={} -f \"$dir/object.json\"",
        target.namespace_flag(),
        view.policy.field_manager
    )
}

/// Undoes the edits among `entries`, which are all of one object's drift.
pub fn fields(view: &View, revision: &Revision, document: &Document, live: &Live, entries: &[&Drift]) -> Option<Step> {
    let target = Target::seen(view.cluster, &live.object);
    let title = format!("Restore {} to revision {}", target.id, revision.number);
    let edits: Vec<_> = entries.iter().copied().filter(|entry| entry.cause == Cause::Edit).collect();
    let server_side = Method::of(view, view.release.newest_visible()) == Method::ServerSide;
    // Applying the whole document makes Helm the owner again, but would also undo an autoscaler or a later revision.
    let applies = server_side
        && entries.iter().all(|entry| entry.cause == Cause::Edit || !entry.difference.contradicts_manifest());
    let whole = applies.then(|| document::with_marks(view, revision, document)).flatten();
    let patches_only = whole.is_none();
    let mut builder = Builder::new(view, document, live);
    let all = builder.clone().restore(&edits)?;
    let manager = if server_side { PASSING_MANAGER } else { view.policy.field_manager };
    let flags = target.kubectl.field_manager(manager);
    let mut step = if let Some(mut fetch) = whole {
        let added: Vec<_> = edits
            .iter()
            .copied()
            .filter(|entry| {
                entry.difference.change == Change::Added && entry.difference.unit().find(&builder.stated).is_none()
            })
            .collect();
        builder.widens = false;
        let removals = builder.restore(&added)?.forward;
        fetch.commands.extend((!removals.is_empty()).then(|| target.json_patch(removals, "")));
        fetch.commands.push(apply(view, &target));
        let mut step = change(&target, title, checked(&target, &all.forward, fetch.commands));
        step.guards.extend(fetch.guards);
        step
    } else if all.lookups.is_empty() {
        patch(&target, title, all.forward.clone(), all.reverse.clone().filter(|_| !server_side), &flags)
    } else {
        let mut fetch = document::from_helm(view, revision, document)?;
        let template = quote(&format!("go-template={}", all.template()));
        fetch.commands.push(format!(
            "kubectl label --local --overwrite -f \"$dir/object.json\" a=b -o {template} >\"$dir/patch.json\""
        ));
        // kubectl prints the patch in its errors.
        fetch.commands.push(format!(
            "{} 2>\"$dir/error\" || stop \"the patch was refused; see $dir/error\"",
            patch_from_file(&target, &flags)
        ));
        let mut step = change(&target, title, checked(&target, &all.forward, fetch.commands));
        step.guards.extend(fetch.guards);
        step
    };
    if server_side && patches_only && all.forward.iter().any(|op| op["op"].str() != "remove") {
        step.commands.push(disown_command(&target, PASSING_MANAGER, "Update", "", &[String::new()], "none"));
    }
    Some(Step { subject: format!("fields of {}", target.arguments()), ..step })
}

/// Builds a JSON Patch by applying each operation to a copy, so that positions stay right.
#[derive(Clone)]
struct Builder<'a> {
    document: &'a Document,
    stated: Value,
    stated_masked: Value,
    current: Value,
    current_masked: Value,
    widens: bool,
    forward: Vec<Value>,
    /// None once an old value is one that no command may hold.
    reverse: Option<Vec<Value>>,
    /// Where in the document each private value is. The patch holds a numbered mark in its place.
    lookups: Vec<Path>,
}

impl<'a> Builder<'a> {
    fn new(view: &View, document: &'a Document, live: &Live) -> Self {
        let stated = convert::as_stored(&document.id.kind, &document.body, &live.object.api_version)
            .unwrap_or_else(|| document.body.clone());
        Self {
            document,
            stated_masked: masked(view, &stated),
            stated,
            current: live.body.clone(),
            current_masked: masked(view, &live.body),
            widens: true,
            forward: Vec::new(),
            reverse: Some(Vec::new()),
            lookups: Vec::new(),
        }
    }

    fn restore(mut self, entries: &[&Drift]) -> Option<Self> {
        let mut units: Vec<Path> = Vec::new();
        for mut unit in entries.iter().map(|entry| entry.difference.unit()) {
            // A variable or a volume has one source, so restoring part of it could leave two.
            let item = unit.0.windows(2).position(
                |pair| matches!(pair, [PathStep::Field(name), PathStep::Item(_)] if name == "env" || name == "volumes"),
            );
            if let Some(at) = item.filter(|_| self.widens) {
                unit = unit.prefix(at + 2);
            }
            if !units.iter().any(|done| unit.starts_with(done)) {
                self.set(&unit)?;
                units.push(unit);
            }
        }
        Some(self)
    }

    fn set(&mut self, unit: &Path) -> Option<()> {
        let existing = unit.by_position(&self.current);
        let exists = existing.0.len() == unit.0.len();
        let old = unit.find(&self.current).cloned();
        if old.as_ref().is_some_and(|old| holds_private(old, unit.find(&self.current_masked).unwrap_or(&Value::Null))) {
            self.reverse = None;
        }
        if self.document.id.kind.is("Secret")
            && unit.is_under("data")
            && self.document.body["stringData"].get(unit.last_field()).is_some()
        {
            return self.set_string_data(unit.last_field());
        }
        let Some(wanted) =
            unit.find(&self.stated).filter(|wanted| !wanted.is_null() || existing.is_under("data")).cloned()
        else {
            return if exists { self.record("remove", &existing, None, old) } else { Some(()) };
        };
        let mut value = self.public(&unit.by_position(&self.stated), &wanted);
        if exists {
            return self.record("replace", &existing, Some(value), old);
        }
        // Add it under the deepest parent that exists, wrapped in those that do not.
        let parent_is_null = existing.find(&self.current).is_some_and(Value::is_null);
        let first_missing = existing.0.len() - usize::from(parent_is_null);
        for step in unit.0[first_missing + 1..].iter().rev() {
            value = step
                .name()
                .map_or_else(|| Value::List(vec![value.clone()]), |name| Value::map([(name, value.clone())]));
        }
        let parent = existing.prefix(first_missing);
        let step = match &unit.0[first_missing] {
            field @ PathStep::Field(_) => field.clone(),
            item => {
                let stated_position = item.position(unit.prefix(first_missing).find(&self.stated)?.items())?;
                PathStep::Index(stated_position.min(parent.find(&self.current)?.items().len()))
            }
        };
        self.record("add", &parent.join(step), Some(value), None)
    }

    fn set_string_data(&mut self, key: &str) -> Option<()> {
        let path = Path::dotted("stringData").field(key);
        if self.current.get("stringData").is_none() {
            self.record("add", &path.prefix(1), Some(Value::map([])), None)?;
        }
        let mark = self.mark(&path);
        self.record("add", &path, Some(mark), None)
    }

    fn record(&mut self, op: &str, path: &Path, value: Option<Value>, old: Option<Value>) -> Option<()> {
        let (last, parent) = path.0.split_last()?;
        let parent = Path(parent.to_vec());
        // The server drops a list or map that has become empty, so the undo must put back the whole of it.
        let emptied = parent.find(&self.current).filter(|all| {
            op == "remove"
                && all.items().len() + all.entries().count() == 1
                && matches!(parent.0.last(), Some(PathStep::Field(_)))
        });
        let (undo_at, old) = emptied.map_or((path, old), |all| (&parent, Some(all.clone())));
        match (parent.find_mut(&mut self.current)?, last, value.clone()) {
            (Value::List(items), PathStep::Index(at), Some(value)) if op == "add" => items.insert(*at, value),
            (Value::List(items), PathStep::Index(at), Some(value)) => *items.get_mut(*at)? = value,
            (Value::List(items), PathStep::Index(at), None) => drop(items.remove(*at)),
            (map, step, Some(value)) => *map.slot(step.name()?) = value,
            (map, step, None) => drop(map.remove(step.name()?)),
        }
        let opposite = if op == "replace" {
            op
        } else if op == "add" {
            "remove"
        } else {
            "add"
        };
        self.reverse
            .iter_mut()
            .for_each(|reverse| reverse.insert(0, operation(opposite, &undo_at.pointer(), old.clone())));
        self.forward.push(operation(op, &path.pointer(), value));
        Some(())
    }

    fn mark(&mut self, path: &Path) -> Value {
        self.reverse = None;
        self.lookups.push(path.clone());
        format!("\0{}", self.lookups.len() - 1).into()
    }

    /// The stated value, with a mark for each private part.
    fn public(&mut self, path: &Path, value: &Value) -> Value {
        match value {
            Value::Map(fields) => Value::Map(
                fields.iter().map(|(name, inner)| (name.into(), self.public(&path.field(name), inner))).collect(),
            ),
            Value::List(items) => Value::List(
                items.iter().enumerate().map(|(at, item)| self.public(&path.join(PathStep::Index(at)), item)).collect(),
            ),
            Value::Null if path.is_under("data") => "".into(),
            _ if holds_private(value, path.find(&self.stated_masked).unwrap_or(&Value::Null)) => self.mark(path),
            _ => value.clone(),
        }
    }

    /// The patch as a Go template, which kubectl fills in from the document.
    fn template(&self) -> String {
        let mut text = visible(&Value::List(self.forward.clone()).to_json()).replace("{{", "\\u007b\\u007b");
        for (number, path) in self.lookups.iter().enumerate() {
            let key = |step: &PathStep| {
                if let PathStep::Index(at) = step {
                    at.to_string()
                } else {
                    Value::from(step.name().unwrap_or_default()).to_json()
                }
            };
            let is_number = matches!(path.find(&self.document.body), Some(Value::Int(_) | Value::Float(_)));
            let lookup = format!(
                "{{{{index . {}{}}}}}",
                path.0.iter().map(key).collect::<Vec<_>>().join(" "),
                if is_number { "" } else { " | printf \"%q\"" }
            );
            text = text.replace(&format!("\"\\u0000{number}\""), &lookup);
        }
        text
    }
}
