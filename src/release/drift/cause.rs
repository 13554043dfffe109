//! Why a live object differs from its manifest.

use std::cell::LazyCell;

use super::merge::Merges;
use super::walk::Comparison;
use super::{Basis, Cause, Change, Difference, Drift, compare_objects};
use crate::dump::{Gap, GapCause, Scope};
use crate::kube::managed::{Actor, Entry};
use crate::kube::{Fill, Kind, ObjectId, Shape, bookkeeping};
use crate::release::{Document, Revision, Status};
use crate::release::{Live, View};
use crate::value::{Path, PathSet};

/// How many unsuccessful revisions, on each side of the base, are tried as an explanation.
const REVISIONS_TRIED: usize = 5;

/// These write a whole object, and so own its defaults without anyone having chosen them.
pub(super) const WHOLE_OBJECT_WRITERS: &[&str] = &["kubectl-create", "kubectl-replace", "kubectl-client-side-apply"];

pub fn of_absence(view: &View, base: &Revision, document: &Document) -> Drift {
    let expires = document.id.kind.is("Job") && !document.body.dig("spec.ttlSecondsAfterFinished").is_null();
    let dropped_it =
        |revision: &&Revision| !view.manifest(revision).is_ok_and(|manifest| manifest.get(&document.id).is_some());
    let uninstalling = view.release.newest_visible().filter(|last| last.status == Status::Uninstalling);
    let revision =
        uninstalling.or(Some(base).filter(|base| is_unfinished(base))).or_else(|| later(view, base).find(dropped_it));
    let is_routine = expires || view.policy.ignores(&document.id, &document.body, &Path::default());
    let cause = if is_routine { Cause::Routine } else { revision.map_or(Cause::Edit, |_| Cause::Revision) };
    let revision = revision.filter(|_| !is_routine).map(|revision| revision.number);
    Drift {
        object: document.id.clone(),
        difference: Difference::whole_object(),
        cause,
        manager: None,
        time: None,
        revision,
        is_unapplied: false,
    }
}

pub fn of_fields(view: &View, base: &Revision, document: &Document, live: &Live) -> Vec<Drift> {
    let id = &document.id;
    // A definition is large, and matters only where something differs without it.
    if !id.kind.is_builtin() {
        let untyped = compare_objects(&id.kind, Shape::of(&id.kind), &document.body, &live.body);
        if untyped.differences.is_empty() && untyped.masked.is_empty() {
            return Vec::new();
        }
    }
    view.with_shape(&live.object, |shape| {
        let Comparison { stated, mut differences, masked } =
            compare_objects(&id.kind, shape, &document.body, &live.body);
        for path in masked {
            view.note_mask(live, path);
        }
        let touched_by_hand = live.object.managers.iter().any(|manager| Actor::of(manager) == Actor::Person);
        let stripped = |found: &Difference| {
            live.object.is_cleaned()
                && found.change == Change::Removed
                && found.stated_path.find(&stated).is_some_and(|value| value.is_zero())
        };
        differences.retain(|found| (found.basis != Basis::Derived || touched_by_hand) && !stripped(found));
        let others = LazyCell::new(|| other_revisions(view, base, id, shape, live));
        let merges = Merges::new(view, base, live, shape);
        let attribution = Attribution { view, document, live, shape };
        let entries = differences.into_iter().filter_map(|difference| {
            let owner = attribution.owner(&difference);
            let actor = owner.map(|entry| live.actor(entry)).filter(|actor| *actor != Actor::Nobody);
            if let Some(gap) = attribution.hidden_cause(&difference, actor) {
                view.note(gap);
                return None;
            }
            let is_ignored = view.policy.ignores(id, &stated, &difference.stated_path)
                || view.policy.ignores(id, &live.body, &difference.live_path);
            let own_cause = attribution.cause(&difference, owner, actor);
            let own_cause = own_cause.map(|cause| if is_ignored { Cause::Routine } else { cause });
            let may_be_merged = actor != Some(Actor::Person)
                && !is_ignored
                && !is_unfinished(base)
                && difference.basis == Basis::Stated;
            let by_merge = may_be_merged.then(|| merges.left(&difference)).flatten();
            let explained_by =
                others.iter().find(|other| other.explains(&difference, actor, own_cause)).map(|other| other.number);
            let is_unapplied = explained_by.is_none() && by_merge.is_some();
            let explained_by = explained_by.or(by_merge);
            let owner = owner.filter(|_| actor.is_some());
            Some(Drift {
                object: id.clone(),
                cause: explained_by.map(|_| Cause::Revision).or(own_cause)?,
                manager: owner.map(|entry| entry.manager.clone()),
                time: owner.and_then(|entry| entry.time),
                revision: explained_by,
                is_unapplied,
                difference,
            })
        });
        join_parts_of_one_struct(entries.collect())
    })
}

fn is_unfinished(revision: &Revision) -> bool {
    revision.status.is_pending() || revision.status == Status::Failed || revision.failure().is_some()
}

fn later<'a>(view: &View<'a>, base: &Revision) -> impl Iterator<Item = &'a Revision> {
    let number = base.number;
    let after_base = view.release.revisions.iter().rev().take_while(move |revision| revision.number > number);
    after_base.filter(|revision| view.reached_objects(revision)).take(REVISIONS_TRIED).collect::<Vec<_>>().into_iter()
}

/// Another revision that may have left its values on the object.
struct Other {
    number: u32,
    /// Its own differences from the live object; None if its manifest is not in the dump.
    differences: Option<PathSet>,
    /// An older revision can only have left additions, since the base has overwritten the rest.
    overwritten: bool,
}

fn other_revisions(view: &View, base: &Revision, id: &ObjectId, shape: Shape, live: &Live) -> Vec<Other> {
    let before = view.release.before(base.number);
    let never_replaced = before.last().filter(|_| is_unfinished(base));
    let older = before.iter().rev().filter(|revision| is_unfinished(revision)).take(REVISIONS_TRIED);
    let tried = later(view, base)
        .chain(never_replaced)
        .map(|revision| (revision, false))
        .chain(older.map(|revision| (revision, true)));
    let other = |(revision, overwritten): (&Revision, bool)| {
        let manifest = view.manifest(revision).ok();
        let differences = match manifest.as_ref().map(|manifest| (manifest.get(id), manifest.unreadable.is_empty())) {
            Some((Some(document), _)) => Some(compare_objects(&id.kind, shape, &document.body, &live.body).paths()),
            Some((None, true)) => return None,
            _ if overwritten => return None,
            _ => None,
        };
        Some(Other { number: revision.number, differences, overwritten })
    };
    let mut others: Vec<_> = tried.filter_map(other).collect();
    // What an unfinished revision did not get to is still that of the one before, seen or not.
    if is_unfinished(base) && base.number > 1 && view.release.revision(base.number - 1).is_none() {
        others.push(Other { number: base.number - 1, differences: None, overwritten: false });
    }
    others
}

impl Other {
    fn explains(&self, difference: &Difference, actor: Option<Actor>, own_cause: Option<Cause>) -> bool {
        match &self.differences {
            _ if self.overwritten && (difference.change != Change::Added || actor == Some(Actor::Person)) => false,
            Some(own) => !own.overlaps(difference.path()),
            None => matches!(actor, None | Some(Actor::Helm)) && own_cause.is_some(),
        }
    }
}

/// A webhook may move an image to a mirror or pin its digest. Another name or tag is never routine, whoever wrote it.
pub(super) fn is_same_image(a: &str, b: &str) -> bool {
    let [(a_name, a_tag), (b_name, b_tag)] = [a, b].map(|image| {
        let last = image.split('@').next().and_then(|unpinned| unpinned.rsplit('/').next()).unwrap_or_default();
        last.split_once(':').map_or((last, None), |(name, tag)| (name, Some(tag)))
    });
    a_name == b_name && a_tag.zip(b_tag).is_none_or(|(a, b)| a == b)
}

/// Tells who made one object differ from its document.
struct Attribution<'a> {
    view: &'a View<'a>,
    document: &'a Document,
    live: &'a Live,
    shape: Shape<'a>,
}

impl<'a> Attribution<'a> {
    /// Why the cause of a difference cannot be told, where a mask or damage hides what would have excused it.
    fn hidden_cause(&self, difference: &Difference, actor: Option<Actor>) -> Option<Gap> {
        let (live, path) = (self.live, difference.path());
        let scope = || Scope::Field(live.object.id.clone(), path.clone());
        let excuses = ["metadata.generation", "type", "aggregationRule"];
        let hides_owner = live.managed().iter().any(|entry| entry.is_masked);
        if hides_owner || (actor != Some(Actor::Person) && excuses.iter().any(|field| live.body.dig(field).is_masked()))
        {
            return Some(Gap::masked(scope(), live.object.place()));
        }
        if actor.is_some() || !path.is_under("spec.replicas") {
            return None;
        }
        let (dump, namespace) = (self.view.dump, &live.object.id.namespace);
        let kind = Kind::new("autoscaling", "HorizontalPodAutoscaler");
        if let Some(scaler) = self.view.cluster.autoscalers().masked_in(namespace) {
            return Some(Gap::masked(scope(), scaler.place()));
        }
        let lost = dump.covers(&kind, namespace).err().filter(|gap| gap.cause != GapCause::NotCollected);
        lost.map(|gap| Gap { scope: scope(), ..gap })
    }

    /// The manager that wrote the live value. A removed field leaves no trace, unless its list has one owner.
    fn owner(&self, difference: &Difference) -> Option<&'a Entry> {
        let tracked = self.shape.owned_part(&difference.live_path);
        if difference.change == Change::Removed && tracked == difference.live_path {
            return None;
        }
        let entries = self.live.managed();
        let in_string_data = Path::dotted("stringData").field(tracked.last_field());
        let tests: [&dyn Fn(&Entry) -> bool; 3] = [
            &|entry| entry.owns(&tracked),
            &|entry| entry.reaches(&tracked) || (tracked.is_under("data") && entry.owns(&in_string_data)),
            &|entry| !self.shape.is_builtin() && entry.covers(&tracked),
        ];
        // Of several owners, Helm's share only shows that it sent the same value later.
        tests.iter().find_map(|test| {
            entries
                .iter()
                .filter(|entry| test(entry))
                .max_by_key(|entry| (self.live.actor(entry) != Actor::Helm, entry.time))
        })
    }

    /// None where the difference is not drift at all.
    fn cause(&self, difference: &Difference, owner: Option<&Entry>, actor: Option<Actor>) -> Option<Cause> {
        let (path, basis) = (difference.path(), difference.basis);
        let tracked = !self.live.object.managers.is_empty();
        let injected = (1..=path.0.len()).any(|length| *self.shape.at(&path.prefix(length)).fill() == Fill::Injected);
        let aggregated = path.is_under("rules") && self.live.body["aggregationRule"].is_map();
        let generated = path.is_under("data") && self.live.body["type"].str() == "kubernetes.io/service-account-token";
        let writes_whole = owner.is_some_and(|entry| WHOLE_OBJECT_WRITERS.contains(&&*entry.manager));
        // Where the spec has never changed, the server or a webhook made it differ when it was created.
        let as_created = self.live.body.dig("metadata.generation").int() == Some(1) && path.is_under("spec");
        match (actor, basis) {
            _ if bookkeeping::is_injected_authority(path) && injected && difference.change != Change::Removed => {
                Some(Cause::Routine)
            }
            _ if bookkeeping::is_routine_mark(path) || aggregated || generated => Some(Cause::Routine),
            (Some(Actor::Person), Basis::Derived) if writes_whole => None,
            (Some(Actor::Person), _) => Some(Cause::Edit),
            (_, Basis::Derived) => None,
            _ if self.is_autoscaled(path, owner) => Some(Cause::Routine),
            (Some(Actor::Controller), Basis::Stated) if !injected && !bookkeeping::is_set_by_its_controller(path) => {
                Some(Cause::Edit)
            }
            (Some(Actor::Controller), _) => Some(Cause::Routine),
            (None, _) if injected => Some(Cause::Routine),
            (_, Basis::ExtraField) => None,
            (None, Basis::ExtraKey) if !tracked && bookkeeping::is_selector_key(path) => Some(Cause::Edit),
            (_, Basis::ExtraKey) => (!tracked).then_some(Cause::Routine),
            _ if self.runs_another_image(difference) => Some(Cause::Edit),
            _ if as_created => (difference.change != Change::Removed).then_some(Cause::Routine),
            // Helm's own write came back changed: a mutating webhook, or another release.
            (Some(_), _) => Some(Cause::Routine),
            (None, Basis::Stated) => Some(Cause::Edit),
            (None, Basis::StatedEmpty) if path.is_under("data") || path.is_under("metadata") => Some(Cause::Routine),
            (None, _) if tracked || self.document.id.kind.is_one_of(bookkeeping::KINDS_WITH_ADDED_ITEMS) => {
                Some(Cause::Routine)
            }
            (None, _) => Some(Cause::Edit),
        }
    }

    fn runs_another_image(&self, difference: &Difference) -> bool {
        if difference.path().last_field() != "image" {
            return false;
        }
        let stated = difference.stated_path.find(&self.document.body).and_then(|value| value.filled());
        let actual = difference.live_path.find(&self.live.body).and_then(|value| value.filled());
        stated.zip(actual).is_some_and(|(a, b)| !is_same_image(a, b))
    }

    fn is_autoscaled(&self, path: &Path, owner: Option<&Entry>) -> bool {
        *path == Path::dotted("spec.replicas")
            && (owner.is_some_and(|entry| entry.subresource == "scale" || entry.manager == "kube-controller-manager")
                || self.view.has_autoscaler(&self.document.id))
    }
}

impl View<'_> {
    pub fn has_autoscaler(&self, id: &ObjectId) -> bool {
        self.cluster.autoscalers().scale(id)
    }
}

/// A probe added by hand is one entry, not one for each of its fields.
fn join_parts_of_one_struct(entries: Vec<Drift>) -> Vec<Drift> {
    let is_part = |entry: &Drift| {
        !entry.difference.contradicts_manifest()
            && !entry.path().0.iter().any(|step| matches!(step, crate::value::Step::Index(_)))
    };
    let together = |a: &Drift, b: &Drift| {
        is_part(a) && is_part(b) && a.cause == b.cause && a.difference.unit() == b.difference.unit()
    };
    let joined = entries.chunk_by(together).filter_map(|parts| match parts {
        [first, _, ..] => Some(Drift { difference: first.difference.widened(), ..first.clone() }),
        _ => parts.first().cloned(),
    });
    joined.collect()
}
