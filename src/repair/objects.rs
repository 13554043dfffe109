//! Steps that patch, delete or change the ownership of one live object.

use super::shell::{expect, or_stop, quote};
use super::target::{Target, object_url, operation, quote_json};
use super::{Phase, Step};
use crate::dump::Object;
use crate::kube::managed::Entry;
use crate::release::ownership_marks;
use crate::release::{Cluster, Live, View};
use crate::value::{Path, Value};

/// The longest patch that is passed as an argument; Windows allows 32 KiB for a whole command.
const ARGUMENT_BYTES: usize = 8000;
/// The longest that is still readable as a one-line command.
const ONE_LINE_BYTES: usize = 700;

#[derive(Clone, Copy, PartialEq)]
pub enum Dependents {
    /// Pods and ReplicaSets stay, and keep serving.
    Keep,
    Delete,
}

/// A step that changes one object, guarded and backed up.
pub fn change(target: &Target, title: String, commands: Vec<String>) -> Step {
    let subject = format!("{title} {}", target.arguments());
    Step {
        title,
        subject,
        guards: vec![target.guard()],
        backups: vec![target.backup()],
        commands,
        undo: vec![target.undo_by("replace")],
        ..Step::default()
    }
}

/// Wraps commands in a check that the patched parts really changed: admission can undo a write.
pub(super) fn checked(target: &Target, operations: &[Value], commands: Vec<String>) -> Vec<String> {
    let part = |operation: &Value| match operation["path"].str().split('/').collect::<Vec<_>>().as_slice() {
        ["", "metadata", part, ..] => format!("{{.metadata.{part}}}"),
        ["", "stringData", ..] => "{.data}".into(),
        ["", part, ..] if part.chars().all(|c| c.is_ascii_alphanumeric()) => format!("{{.{part}}}"),
        _ => "{.metadata.resourceVersion}".into(),
    };
    let parts: std::collections::BTreeSet<_> = operations.iter().map(part).collect();
    let read = target.read(&parts.into_iter().collect::<String>());
    let check = or_stop(
        &format!("[ \"$({read} 2>/dev/null)\" != \"$before\" ]"),
        &format!("{} did not take the change", target.id),
    );
    [format!("before=$({read})")].into_iter().chain(commands).chain([check]).collect()
}

pub(super) fn patch_from_file(target: &Target, flags: &str) -> String {
    let source = if target.kubectl.has_patch_file() {
        r#"--patch-file "$dir/patch.json""#
    } else {
        r#"-p "$(cat "$dir/patch.json")""#
    };
    format!("{} --type=json{flags} {source}", target.command("patch"))
}

/// A JSON Patch of values that are not secret. With its `reverse`, a short one also stands alone.
pub(super) fn patch(
    target: &Target,
    title: String,
    operations: Vec<Value>,
    reverse: Option<Vec<Value>>,
    flags: &str,
) -> Step {
    let text = quote_json(&Value::List(operations.clone()));
    let commands = match text.len() > ARGUMENT_BYTES {
        true => vec![format!("printf '%s' {text} >\"$dir/patch.json\""), patch_from_file(target, flags)],
        false => vec![target.json_patch(operations.clone(), flags)],
    };
    let alone = target.tests().zip(reverse).filter(|_| text.len() < ONE_LINE_BYTES).map(|(tests, reverse)| {
        let undo = target.json_patch([target.test_uid()].into_iter().chain(reverse).collect(), "");
        (target.json_patch(tests.into_iter().chain(operations.clone()).collect(), flags), vec![undo])
    });
    Step { alone, ..change(target, title, checked(target, &operations, commands)) }
}

/// Replaces one plain value that the object has.
pub fn set_field(cluster: &Cluster, live: &Live, path: &Path, value: Value) -> Step {
    let (target, pointer) = (Target::seen(cluster, &live.object), path.by_position(&live.body).pointer());
    let title = format!("Set {path} of {} to {}", target.id, value.to_json());
    let reverse = vec![operation("replace", &pointer, path.find(&live.body).cloned())];
    patch(&target, title, vec![operation("replace", &pointer, Some(value))], Some(reverse), "")
}

/// The object may be gone the moment that this is done, so there is no undo.
pub fn remove_finalizers(cluster: &Cluster, live: &Live, names: &[&str]) -> Step {
    let target = Target::seen(cluster, &live.object);
    let all = live.body.dig("metadata.finalizers");
    let left = all.items().iter().filter(|name| !names.contains(&name.str())).cloned().collect();
    let operations = vec![
        operation("test", "/metadata/finalizers", Some(all.clone())),
        operation("replace", "/metadata/finalizers", Some(Value::List(left))),
    ];
    let step =
        patch(&target, format!("Remove the finalizers {} from {}", names.join(", "), target.id), operations, None, "");
    Step { undo: Vec::new(), phase: Phase::Deletions, ..step }
}

pub fn adopt(view: &View, target_id: &crate::kube::ObjectId) -> Step {
    let target = view
        .dump
        .get(target_id)
        .map_or_else(|| Target::unseen(view.cluster, target_id), |object| Target::seen(view.cluster, object));
    let mut marks = Value::Null;
    for (part, key, value) in ownership_marks(view.release) {
        *marks.slot("metadata").slot(part).slot(key) = value.into();
    }
    let owner = target.read(r"{.metadata.annotations.meta\.helm\.sh/release-name}");
    let claimed = view.dump.get(target_id).map_or("", |object| object.mark(crate::release::NAME_ANNOTATION));
    let commands = vec![target.merge_patch(&marks, ""), expect("the new owner", &view.release.name, &owner)];
    let mut step = change(&target, format!("Mark {} as belonging to {}", target.id, view.release), commands);
    step.guards.push(expect(&format!("the release that owns {}", target.id), claimed, &owner));
    step
}

/// Takes fields out of a manager's entry, or without any the whole entry. The values stay.
pub(super) fn disown_command(
    target: &Target,
    manager: &str,
    operation_name: &str,
    subresource: &str,
    pointers: &[String],
    dry_run: &str,
) -> String {
    let entry = "/metadata/managedFields/N";
    let tests = [("manager", manager), ("operation", operation_name)]
        .map(|(field, value)| operation("test", &format!("{entry}/{field}"), Some(value.into())));
    let removals = pointers.iter().map(|pointer| operation("remove", &format!("{entry}{pointer}"), None));
    let patch = quote_json(&Value::List(tests.into_iter().chain(removals).collect()));
    format!(
        "disown_fields {} {} {patch} {dry_run}",
        target.arguments(),
        quote(&format!("{manager} {operation_name} {subresource}"))
    )
}

pub fn disown(cluster: &Cluster, object: &Object, claims: &[(&Entry, Vec<Path>)]) -> Step {
    let target = Target::seen(cluster, object);
    let each = |dry_run: &str| -> Vec<String> {
        let command = |(entry, paths): &(&Entry, Vec<Path>)| {
            let pointers = entry.pointers_to(paths);
            disown_command(&target, &entry.manager, entry.operation(), &entry.subresource, &pointers, dry_run)
        };
        claims.iter().map(command).collect()
    };
    let managers = crate::value::text::listing(claims.iter().map(|(entry, _)| &entry.manager));
    let commands = checked(&target, &[operation("remove", "/metadata/managedFields", None)], each("none"));
    let mut step = change(&target, format!("Release the claim of {managers} on fields of {}", target.id), commands);
    step.guards.extend(each("server"));
    Step { phase: Phase::Ownership, subject: format!("fields of {}", target.arguments()), ..step }
}

/// Deletes only the very object that the dump saw.
pub fn delete(cluster: &Cluster, object: &Object, dependents: Dependents) -> Step {
    let (target, id) = (Target::seen(cluster, object), &object.id);
    let url = object_url(cluster, object);
    let mut options = Value::map([(
        "propagationPolicy",
        if dependents == Dependents::Keep { "Orphan" } else { "Background" }.into(),
    )]);
    if !target.uid.is_empty() {
        *options.slot("preconditions").slot("uid") = target.uid.as_str().into();
    }
    let gone = format!("[ -z \"$({} --ignore-not-found -o name || echo unreadable)\" ]", target.command("get"));
    let commands = vec![
        format!("printf '%s' {} |", quote_json(&options)),
        format!("  kubectl delete --raw {} -f - >/dev/null", quote(&url)),
        format!("waited=0; until {gone}; do"),
        or_stop("  [ $((waited += 1)) -le 120 ]", &format!("{id} is still there; see its finalizers")) + "; sleep 1",
        "done".into(),
    ];
    let title = format!("Delete {id}{}", if dependents == Dependents::Keep { ", leaving its pods" } else { "" });
    // Creating a Job or a Pod again would run it again.
    let undo = (!id.kind.is_one_of(&["Job", "Pod"])).then(|| target.undo_by("create")).into_iter().collect();
    Step {
        phase: Phase::Deletions,
        subject: format!("deletion of {}", target.arguments()),
        undo,
        ..change(&target, title, commands)
    }
}
