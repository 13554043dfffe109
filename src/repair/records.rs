//! Steps that edit release records. A record holds every secret of its release, so it is decoded,
//! changed and encoded where it is, and never passes through the script.

use super::shell::{expect, or_stop, quote};
use super::target::{Kubectl, Target, operation};
use super::{HistoryMark, Phase, Step, objects};
use crate::release::View;
use crate::release::{Payload, Record, Revision, Source, Status};
use crate::value::Value;

/// A change to lines of a stored manifest. Lines are emptied rather than removed, so that others keep their numbers.
pub enum LineEdit {
    Replace {
        line: usize,
        old: String,
        new: String,
    },
    /// `holding` is a line among them and its known text.
    Blank {
        first: usize,
        last: usize,
        holding: (usize, String),
    },
}

fn newest_number(view: &View) -> String {
    let (release, format) = (view.release, view.release.storage.format);
    let [owner, name, version, _] = format.labels();
    let selector = format!("{owner}={},{name}={}", format.owner(), release.name);
    format!(
        "newest {} {} {} {version}",
        quote(&release.storage.namespace),
        release.storage.driver().kind().resource(),
        quote(&selector)
    )
}

pub(super) fn history_guards(view: &View) -> Vec<String> {
    let is_listed = |revision: &&Revision| revision.record.as_ref().is_none_or(|record| !record.labels_lost);
    let newest = view.release.revisions.iter().rfind(is_listed);
    // Flux's history may lag behind the records.
    let Some(newest) = newest.filter(|newest| newest.number > 0 && newest.source != Source::FluxHistory) else {
        return Vec::new();
    };
    let number = expect(
        &format!("the newest revision of {}", view.release.name),
        &newest.number.to_string(),
        &newest_number(view),
    );
    newest.record.iter().map(|record| Target::seen(view.cluster, &record.object).guard()).chain([number]).collect()
}

pub(super) fn history_mark(view: &View) -> Option<HistoryMark> {
    let highest = view.release.revisions.iter().map(|revision| revision.number).max()?;
    Some(HistoryMark { read_newest: newest_number(view), highest })
}

/// A record as shell arguments, with what guards it and backs it up.
struct Located {
    step: Step,
    arguments: String,
    patch: String,
}

/// Without a revision, the script finds the newest record when it runs.
fn locate(view: &View, revision: Option<&Revision>) -> Located {
    let release = view.release;
    let (kind, namespace) = (release.storage.driver().kind(), &release.storage.namespace);
    let id = kind.named(namespace, &release.record_name(revision.map_or(0, |revision| revision.number)));
    let seen = revision.and_then(|revision| revision.record.as_ref());
    let target =
        seen.map_or_else(|| Target::unseen(view.cluster, &id), |record| Target::seen(view.cluster, &record.object));
    let mut step = Step {
        phase: Phase::Records,
        guards: vec![target.guard()],
        backups: vec![target.backup()],
        undo: vec![target.undo_by("replace")],
        ..Step::default()
    };
    let mut reference = target.reference();
    if revision.is_none() {
        let stem = quote(&format!("{}/{}", kind.resource(), id.name.trim_end_matches('0')));
        let found = format!("{stem}\"$({})\"", newest_number(view));
        step.guards = vec![or_stop(
            &format!("[ -n \"$({})\" ]", newest_number(view)),
            &format!("this cluster has no record of {release}"),
        )];
        step.backups = vec![target.backup().replace(&format!(" {reference}"), &format!(" {found}"))];
        reference = found;
    }
    let namespace = quote(namespace);
    Located {
        step,
        arguments: format!("{namespace} {reference}"),
        patch: format!("kubectl -n {namespace} patch {reference}"),
    }
}

/// Encodes `new.json` and stores it, with the label if one is given, unless the record has changed meanwhile.
fn save(view: &View, located: &Located, label: Option<Status>) -> Vec<String> {
    let mut commands = vec![format!("pack_record {}", view.release.storage.driver().kind().resource())];
    if Kubectl::of(view.cluster).has_patch_file() {
        let labels = label.map_or(String::new(), |status| format!(r#","labels":{{"status":"{status}"}}"#));
        commands.extend([
            format!(r#"printf '{{"metadata":{{"resourceVersion":"%s"{labels}}},"data":{{"release":"%s"}}}}' \"#),
            r#"  "$version" "$packed" >"$dir/patch.json""#.into(),
            format!(r#"{} --type=merge --patch-file "$dir/patch.json""#, located.patch),
        ]);
    } else {
        // This kubectl takes a patch only as an argument, which a large record does not fit in.
        let relabel = label
            .map_or(String::new(), |status| format!(r#" -e 's/^\(            "status": \)"[^"]*"/\1"{status}"/'"#));
        commands.extend([
            format!(r#"kubectl get -o json -n {} >"$dir/read""#, located.arguments),
            r#"grep -q "\"resourceVersion\": \"$version\"" "$dir/read" || stop 'the record has just changed'"#.into(),
            r#"printf '        "release": "%s"\n' "$packed" >"$dir/line""#.into(),
            format!(r#"sed -e "/^        \"release\": /r $dir/line" -e '/^        "release": /d'{relabel} "$dir/read" >"$dir/record.json""#),
            r#"kubectl replace -f "$dir/record.json""#.into(),
        ]);
    }
    commands
}

/// A dump cannot prove that Helm has died, so a fresh operation needs the user's word.
pub(super) fn idle_guard(view: &View, revision: Option<&Revision>) -> String {
    let written = revision.and_then(|revision| revision.record.as_ref()).and_then(|record| record.object.newest_time);
    match revision
        .filter(|revision| revision.payload == Payload::Intact)
        .and_then(|revision| revision.since().max(written))
    {
        Some(time) => format!("idle_since {} # {}", time.as_second(), crate::value::time::format(time)),
        None if view.client.major() == 2 => "idle_since 9999999999 # the dump does not show when".into(),
        None => {
            let record = locate(view, revision).arguments;
            format!("idle_since \"$({{ payload {record} last_deployed; payload {record} deleted; }} | epoch)\"")
        }
    }
}

/// Sets a Helm 3 or 4 record's status in payload and label together, if it is one of `from`.
pub fn set_status(view: &View, revision: Option<&Revision>, from: &[Status], to: Status) -> Step {
    let located = locate(view, revision);
    let record = &located.arguments;
    let which = revision.map_or("the newest revision".into(), |revision| format!("revision {}", revision.number));
    let mut step = located.step.clone();
    let names: Vec<_> = from.iter().map(|status| status.name()).collect();
    if revision.is_none_or(|revision| revision.payload != Payload::Intact) {
        let reason = quote(&format!("{which} of {} is not {}", view.release, names.join(" or ")));
        step.guards
            .push(format!("case $(payload {record} status) in {}) ;; *) stop {reason} ;; esac", names.join(" | ")));
    }
    if from.iter().any(|status| status.is_pending() || *status == Status::Uninstalling) {
        step.guards.push(idle_guard(view, revision));
    }
    step.commands = vec![format!("open_record {record}"), format!("restate {} {to}", quote(&names.join("|")))];
    step.commands.extend(save(view, &located, Some(to)));
    step.commands.push(expect("the new status", to.name(), &format!("payload {record} status")));
    Step { title: format!("Mark {which} of {} as {to}", view.release), subject: format!("status of {record}"), ..step }
}

/// Sets labels only, which is all that can be done to a Helm 2 record.
pub fn set_labels(view: &View, record: &Record, labels: &[(&str, &str)]) -> Step {
    let target = Target::seen(view.cluster, &record.object);
    let set = |key: &str, value: &str| {
        let pointer = format!("/metadata/labels/{key}");
        if value.is_empty() {
            operation("remove", &pointer, None)
        } else {
            operation("add", &pointer, Some(value.into()))
        }
    };
    let forward = labels.iter().map(|(key, value)| set(key, value));
    let back = labels.iter().map(|(key, _)| set(key, record.object.mark(key)));
    let wanted: Vec<_> = labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let has_labels = record.object.body().dig("metadata.labels").is_map();
    let forward =
        (!has_labels).then(|| operation("add", "/metadata/labels", Some(Value::map([])))).into_iter().chain(forward);
    let step = objects::patch(
        &target,
        format!("Label {} with {}", target.id, wanted.join(", ")),
        forward.collect(),
        Some(back.collect()),
        "",
    );
    Step { phase: Phase::Records, subject: format!("status of {}", target.arguments()), ..step }
}

pub fn rewrite_manifest(view: &View, revision: &Revision, edits: &[LineEdit]) -> Step {
    let located = locate(view, Some(revision));
    let record = &located.arguments;
    let string = |text: &str| Value::from(text).to_json();
    let program: Vec<_> = edits
        .iter()
        .map(|edit| match edit {
            LineEdit::Replace { line, old, new } => format!("swap({line}, {}, {})", string(old), string(new)),
            LineEdit::Blank { first, last, holding: (line, text) } => {
                format!("swap({line}, {}, \"\"); for (i = {first}; i <= {last}; i++) line[i] = \"\"", string(text))
            }
        })
        .collect();
    let mut commands = vec![format!("open_record {record}"), format!("edit_manifest {}", quote(&program.join("; ")))];
    commands.extend(save(view, &located, None));
    commands.push(expect(
        "the status after the rewrite",
        "yes",
        &format!("[ -n \"$(payload {record} status)\" ] && echo yes"),
    ));
    let title = format!("Rewrite the stored manifest of revision {} of {}", revision.number, view.release);
    Step { title, subject: format!("manifest of {record}"), commands, ..located.step }
}

pub fn delete(view: &View, record: &Record) -> Step {
    let mut step = objects::delete(view.cluster, &record.object, objects::Dependents::Delete);
    (step.phase, step.alone) = (Phase::Records, None);
    if record.damage.is_some() {
        // The damage could have been done to the dump rather than to the cluster.
        let stored = format!("stored {}", Target::seen(view.cluster, &record.object).arguments());
        step.guards.push(expect(
            "the payload's length",
            &record.size.to_string(),
            &format!("{stored} | wc -c | tr -d ' '"),
        ));
        if !record.unpacks {
            let reason = "the record in the cluster is sound; it was the dump that was damaged";
            step.guards.push(or_stop(&format!("! {{ {stored} | base64 -d | gzip -t; }} 2>/dev/null"), reason));
        }
    }
    step
}
