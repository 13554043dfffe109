//! Two states of a release as pairs of masked YAML texts, object by object.

use std::collections::BTreeMap;

use crate::dump::{Gap, Lookup};
use crate::kube::{ObjectId, convert, defaults};
use crate::mask::{Masker, Root, Shown};
use crate::release::Revision;
use crate::release::View;
use crate::release::drift::{Cause, Change, Drift, Survey};
use crate::value::prose::{Prose, called, ours, prose};
use crate::value::{Path, Value};

pub struct Pair {
    /// None for the user's values.
    pub object: Option<ObjectId>,
    /// Either is empty where the object does not exist.
    pub before: Shown,
    pub after: Shown,
    pub notes: Vec<Shown>,
}

impl Pair {
    pub fn new(masker: Masker, object: Option<&ObjectId>, before: &Value, after: &Value) -> Self {
        let root = if object.is_some() { Root::Object } else { Root::Values };
        let text = |value: &Value| if value.is_null() { Shown::default() } else { masker.tree(value, root).yaml() };
        let (old, new) = (text(before), text(after));
        let notes = (old == new && before != after).then(|| "a masked value changed".into()).into_iter().collect();
        Self { object: object.cloned(), before: old, after: new, notes }
    }
}

pub fn between_revisions(view: &View, masker: Masker, from: &Revision, to: &Revision) -> Result<Vec<Pair>, Gap> {
    let (old, new) = (view.manifest(from)?, view.manifest(to)?);
    let mut pairs = Vec::new();
    if let (Ok(before), Ok(after)) = (view.values(from), view.values(to))
        && before.entries().ne(after.entries())
    {
        pairs.push(Pair::new(masker, None, &before, &after));
    }
    let dropped = old.documents.iter().filter(|document| new.get(&document.id).is_none());
    for id in new.documents.iter().chain(dropped).map(|document| &document.id) {
        // An object that seems to be missing on one side may be the document that could not be read there.
        if [&old, &new].iter().any(|manifest| manifest.get(id).is_none() && !manifest.unreadable.is_empty()) {
            continue;
        }
        let [before, after] =
            [&old, &new].map(|manifest| manifest.get(id).map_or(&Value::Null, |document| &document.body));
        if before != after {
            pairs.push(Pair::new(masker, Some(id), before, after));
        }
    }
    pairs.extend(hook_pairs(view, masker, from, to).unwrap_or_default());
    Ok(pairs)
}

/// None if either revision's hooks cannot be read; the view has noted why.
fn hook_pairs(view: &View, masker: Masker, from: &Revision, to: &Revision) -> Option<Vec<Pair>> {
    let objects = |revision| -> Option<BTreeMap<ObjectId, Value>> {
        view.hooks(revision).ok()?.iter().map(|hook| view.hook_object(hook).ok()).collect()
    };
    let (old, new) = (objects(from)?, objects(to)?);
    let pair = |id: &ObjectId| {
        let [before, after] = [&old, &new].map(|hooks| hooks.get(id).unwrap_or(&Value::Null));
        let mut pair = Some(id).filter(|_| before != after).map(|id| Pair::new(masker, Some(id), before, after))?;
        pair.notes.insert(0, "a hook".into());
        Some(pair)
    };
    Some(new.keys().chain(old.keys().filter(|id| !new.contains_key(id))).filter_map(pair).collect())
}

/// The live side is the manifest with only the drift laid over it, so that defaults make no noise.
pub fn against_live(
    view: &View,
    masker: Masker,
    revision: &Revision,
    survey: &Survey,
    with_routine: bool,
) -> Vec<Pair> {
    let Ok(manifest) = view.manifest(revision) else { return Vec::new() };
    let shown: Vec<_> = survey.entries.iter().filter(|entry| with_routine || entry.cause != Cause::Routine).collect();
    let pairs = shown.chunk_by(|a, b| a.object == b.object).map(|entries| {
        let id = &entries[0].object;
        // All that is known of a deleted object that Argo CD lists is its name.
        let named = Value::map([
            ("kind", Value::Str(id.kind.name.clone())),
            ("metadata", Value::map([("name", Value::Str(id.name.clone()))])),
        ]);
        let body = manifest.get(id).map_or(&named, |document| &document.body);
        let Lookup::Found(live) = view.live(id) else { return Pair::new(masker, Some(id), body, &Value::Null) };
        let stated = convert::as_stored(&id.kind, body, &live.object.api_version).unwrap_or_else(|| body.clone());
        let mut drifted = stated.clone();
        let units: Vec<_> = entries.iter().map(|entry| entry.difference.unit()).collect();
        Path::copy_all(&units, &live.body, &mut drifted);
        // A list without keys, and an added item, are copied whole.
        view.with_shape(&live.object, |shape| defaults::leave_out(shape, &mut drifted, &stated));
        Pair {
            notes: entries.iter().map(|entry| masker.show(note(entry))).collect(),
            ..Pair::new(masker, Some(id), &stated, &drifted)
        }
    });
    pairs.collect()
}

fn note(entry: &Drift) -> Prose {
    let verb = match entry.difference.change {
        Change::Changed => "changed",
        Change::Added => "added",
        Change::Removed => "removed",
    };
    let by = match (entry.revision, &entry.manager) {
        (Some(number), _) => prose!(" by revision {}", number),
        (_, Some(manager)) => prose!(" by {}", called(manager)),
        _ => Prose::default(),
    };
    let when = entry.time.map(|time| prose!(", no later than {}", time));
    prose!(
        "{} {}{}{}{}",
        entry.path(),
        ours(verb),
        by,
        when,
        ours(if entry.cause == Cause::Routine { " (routine)" } else { "" })
    )
}
