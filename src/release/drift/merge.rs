//! Differences that Helm's own merge made, although the revision succeeded. They are no one's hand edit.

use super::{Change, Difference, compare_objects};
use crate::kube::Shape;
use crate::release::{Document, Live, Revision, View};
use crate::value::{Step, Value};

/// How many revisions before the base are tried.
const REVISIONS_TRIED: usize = 5;

/// The revision whose merge left a stated value dropped or stale.
pub fn left_by(view: &View, base: &Revision, live: &Live, difference: &Difference, shape: Shape) -> Option<u32> {
    if difference.change == Change::Removed && was_never_stored(live, difference) {
        return Some(base.number);
    }
    if base.server_side {
        return None;
    }
    let id = &live.object.id;
    let is_two_way = view.client.major() == 2 || !id.kind.is_builtin();
    let base_manifest = view.manifest(base).ok()?;
    let stated = base_manifest.get(id)?;
    let mut is_the_last_that_worked = true;
    for revision in view.release.before(base.number).iter().rev().take(REVISIONS_TRIED) {
        if revision.worked() && !is_two_way && (!is_the_last_that_worked || difference.change != Change::Removed) {
            return None;
        }
        let manifest = view.manifest(revision).ok()?;
        let document = manifest.get(id)?;
        if revision.worked()
            && std::mem::take(&mut is_the_last_that_worked)
            && lost_a_twin(document, stated, difference)
        {
            return Some(base.number);
        }
        // A two-way patch sends only what differs between two manifests, so what a failed one wrote in between stays.
        let agrees_with_live = || {
            let differences = compare_objects(&id.kind, shape, &document.body, &live.body).differences;
            !differences.iter().any(|other| other.path().overlaps(difference.path()))
        };
        if is_two_way && !revision.worked() && view.reached_objects(revision) && agrees_with_live() {
            return Some(revision.number);
        }
    }
    None
}

/// No one has changed a spec whose generation is 1, so what it lacks was pruned by the definition of that time.
fn was_never_stored(live: &Live, difference: &Difference) -> bool {
    !live.object.id.kind.is_builtin()
        && difference.stated_path.is_under("spec")
        && live.body.dig("metadata.generation").int() == Some(1)
}

/// A patch deletes a list item by its key, so dropping one of two with the same key deletes both.
fn lost_a_twin(before: &Document, after: &Document, difference: &Difference) -> bool {
    let path = &difference.stated_path;
    let Some(Step::Item(keys)) = path.0.last().filter(|_| difference.change == Change::Removed) else { return false };
    let count = |document: &Document| {
        let list = path.prefix(path.0.len() - 1).find(&document.body).map_or(&[][..], Value::items);
        list.iter().filter(|item| keys.iter().all(|key| key.matches(item))).count()
    };
    count(before) > count(after)
}
