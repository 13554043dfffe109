//! Differences that Helm's own merge made, although the revision succeeded. They are no one's hand edit.

use std::cell::OnceCell;

use super::{Change, Difference, compare_objects};
use crate::kube::Shape;
use crate::release::{Document, Live, Revision, View};
use crate::value::{PathSet, Step};

/// How many revisions before the base are tried.
const REVISIONS_TRIED: usize = 5;

/// The merges that led up to the base revision, for one object.
pub struct Merges<'a> {
    view: &'a View<'a>,
    base: &'a Revision,
    live: &'a Live,
    shape: Shape<'a>,
    /// Where each of the revisions tried differs from the live object, newest first.
    differences: [OnceCell<PathSet>; REVISIONS_TRIED],
}

impl<'a> Merges<'a> {
    pub fn new(view: &'a View<'a>, base: &'a Revision, live: &'a Live, shape: Shape<'a>) -> Self {
        Self { view, base, live, shape, differences: Default::default() }
    }

    /// The revision whose merge left a stated value dropped or stale.
    pub fn left(&self, difference: &Difference) -> Option<u32> {
        let Self { view, base, live, shape, .. } = *self;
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
        for (revision, differences) in view.release.before(base.number).iter().rev().zip(&self.differences) {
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
                let compare = || compare_objects(&id.kind, shape, &document.body, &live.body).paths();
                !differences.get_or_init(compare).overlaps(difference.path())
            };
            if is_two_way && !revision.worked() && view.reached_objects(revision) && agrees_with_live() {
                return Some(revision.number);
            }
        }
        None
    }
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
    let Some(item @ Step::Item(_)) = path.0.last().filter(|_| difference.change == Change::Removed) else {
        return false;
    };
    let list = path.prefix(path.0.len() - 1);
    let count = |document: &Document| list.find(&document.body).map_or(0, |list| item.positions(list).count());
    count(before) > count(after)
}
