//! Two states of a release as pairs of masked YAML texts, object by object.

use crate::kube::{ObjectId, Shape, convert};
use crate::mask::{Masker, Root};
use crate::release::Revision;
use crate::release::View;
use crate::release::drift::{Cause, Change, Survey};
use crate::value::{Path, Step, Value, yaml};

pub struct Pair {
    /// None for the user's values.
    pub object: Option<ObjectId>,
    /// Either is empty where the object does not exist.
    pub before: String,
    pub after: String,
    pub notes: Vec<String>,
}

impl Pair {
    pub fn new(masker: Masker, object: Option<&ObjectId>, before: &Value, after: &Value) -> Self {
        let root = if object.is_some() { Root::Object } else { Root::Values };
        let text = |value: &Value| if value.is_null() { String::new() } else { yaml::write(&masker.tree(value, root)) };
        let (old, new) = (text(before), text(after));
        let notes = (old == new).then(|| "a masked value changed".to_string()).into_iter().collect();
        Self { object: object.cloned(), before: old, after: new, notes }
    }
}

/// None if the dump lacks either manifest.
pub fn between_revisions(view: &View, masker: Masker, from: &Revision, to: &Revision) -> Option<Vec<Pair>> {
    let (from, to) = (view.rendered(from), view.rendered(to));
    let (old, new) = (from.manifest.as_ref()?, to.manifest.as_ref()?);
    let values =
        from.content.values.as_ref().zip(to.content.values.as_ref()).filter(|(a, b)| a.entries().ne(b.entries()));
    let ids = new
        .documents
        .iter()
        .chain(old.documents.iter().filter(|document| new.get(&document.id).is_none()))
        .map(|document| &document.id);
    let objects = ids.filter_map(|id| {
        let [before, after] =
            [old, new].map(|manifest| manifest.get(id).map_or(&Value::Null, |document| &document.body));
        (before != after).then(|| Pair::new(masker, Some(id), before, after))
    });
    Some(values.map(|(before, after)| Pair::new(masker, None, before, after)).into_iter().chain(objects).collect())
}

/// The live side is the manifest with only the drift laid over it, so that defaults make no noise.
pub fn against_live(
    view: &View,
    masker: Masker,
    revision: &Revision,
    survey: &Survey,
    with_routine: bool,
) -> Vec<Pair> {
    let rendered = view.rendered(revision);
    let shown: Vec<_> = survey.entries.iter().filter(|entry| with_routine || entry.cause != Cause::Routine).collect();
    let pairs = shown.chunk_by(|a, b| a.object == b.object).filter_map(|entries| {
        let id = &entries[0].object;
        let body = &rendered.manifest.as_ref()?.get(id)?.body;
        let Some(live) = view.live(id) else { return Some(Pair::new(masker, Some(id), body, &Value::Null)) };
        let stated = convert::as_stored(&id.kind, body, &live.object.api_version).unwrap_or_else(|| body.clone());
        let mut drifted = stated.clone();
        entries.iter().for_each(|entry| copy(&entry.difference.unit().0, &live.body, &mut drifted));
        let notes = entries.iter().map(|entry| {
            let verb = if entry.difference.change == Change::Changed {
                "changed"
            } else if entry.difference.change == Change::Added {
                "added"
            } else {
                "removed"
            };
            let by = match (entry.revision, &entry.manager) {
                (Some(number), _) => format!(" by revision {number}"),
                (_, Some(manager)) => format!(" by {manager}"),
                _ => String::new(),
            };
            let when = entry
                .time
                .map_or(String::new(), |time| format!(", no later than {}", crate::value::time::format(time)));
            format!(
                "{} {verb}{by}{when}{}",
                entry.path(),
                if entry.cause == Cause::Routine { " (routine)" } else { "" }
            )
        });
        Some(Pair { notes: notes.collect(), ..Pair::new(masker, Some(id), &stated, &drifted) })
    });
    pairs.collect()
}

/// Makes `to` the same as `from` at a path.
fn copy(path: &[Step], from: &Value, to: &mut Value) {
    let Some((step, rest)) = path.split_first() else { return *to = from.clone() };
    let source = step.follow(from);
    if let Some(name) = step.name() {
        return match source {
            None if rest.is_empty() => drop(to.remove(name)),
            _ => copy(rest, source.unwrap_or(&Value::Null), to.slot(name)),
        };
    }
    let mut items = to.items().to_vec();
    match (step.position(&items), source) {
        (Some(at), Some(source)) => copy(rest, source, &mut items[at]),
        (Some(at), None) => drop(items.remove(at)),
        (None, source) => items.extend(source.cloned()),
    }
    *to = Value::List(items);
}

/// The places where two objects differ letter for letter.
pub fn changed_paths(shape: Shape, before: &Value, after: &Value) -> Vec<Path> {
    let keys = shape.keys();
    let steps: Vec<_> = match (before, after) {
        _ if before == after => return Vec::new(),
        (Value::Map(old), Value::Map(new)) => {
            old.iter().chain(new.iter()).map(|(name, _)| Step::Field(name.into())).collect()
        }
        (Value::List(old), Value::List(new)) if !keys.is_empty() => {
            old.iter().chain(new).map(|item| shape.step_to(item, &keys)).collect()
        }
        _ => Vec::new(),
    };
    let in_before = before.entries().count() + before.items().len();
    let distinct = steps.into_iter().enumerate().filter(|(at, step)| *at < in_before || step.follow(before).is_none());
    let inside = distinct.flat_map(|(_, step)| {
        let [old, new] = [before, after].map(|value| step.follow(value).unwrap_or(&Value::Null));
        let paths = changed_paths(shape.at(&Path(vec![step.clone()])), old, new);
        paths.into_iter().map(move |path| Path([step.clone()].into_iter().chain(path.0).collect()))
    });
    Some(inside.collect::<Vec<_>>()).filter(|paths| !paths.is_empty()).unwrap_or_else(|| vec![Path::default()])
}
