//! What a revision did to an object: the changes in its manifest, and the edits that it undid.

use std::sync::Arc;

use super::replay::{Knowledge, Replay, step_to};
use super::versions::Stated;
use super::{Act, Effect, Field, Precision, Signature, Version};
use crate::dump::Write;
use crate::release::failure::{self, Cause};
use crate::release::{POLICY_ANNOTATION, predict};
use crate::value::prose::prose;
use crate::value::{ByPath, Path, Value, diff};

impl<'a> Replay<'a> {
    /// `write` is Helm's write to the object, if the audit log has one.
    pub fn deploy(&mut self, version: &'a Version, write: Option<&'a Write>) {
        let number = version.revision.number;
        let stated = version.documents.as_ref().map(|documents| documents.get(self.id));
        let Some(stated) = stated.filter(|stated| stated.is_some() || version.is_whole) else {
            match write {
                Some(write) => self.write(write, Act { revision: Some(number), ..self.act() }),
                None => self.doubt(),
            }
            return;
        };
        let follows_gap = std::mem::replace(&mut self.last_read, number).saturating_add(1) != number;
        let earlier = self.applied.map(|(_, earlier)| earlier);
        let Some(is_hook) = stated.or(earlier).map(|either| either.is_hook) else { return };
        let write = write.filter(|_| !is_hook);
        let effect = if is_hook { Effect::Applied } else { self.effect(version, stated, write) };
        let mut fields = self.stated_changes(stated);
        let mut act = Act {
            time: write.map(|write| write.time).or(version.began()),
            revision: Some(number),
            earlier_revision: self.applied.map(|(earlier, _)| earlier.revision.number),
            effect,
            signature: version.signature.clone().or(write.map(Signature::of)),
            evidence: vec![(version.revision.place.clone(), prose!("revision {}", number))],
            ..self.act()
        };
        if follows_gap {
            // Any of the revisions that were not seen may have made the change.
            (act.signature, act.precision) = (None, Precision::NoLaterThan);
        }
        if effect != Effect::NotApplied {
            let before = self.state.clone();
            self.apply(version, stated, write, !fields.is_empty());
            self.add_undone_edits(&before, &mut fields);
            self.applied = stated.map(|stated| (version, stated));
            if effect == Effect::Applied && self.resets_stated_fields(version) {
                self.reset = self.applied;
            }
        }
        if !fields.is_empty() {
            self.record(Act { fields, ..act });
        }
    }

    pub fn doubt(&mut self) {
        if self.knowledge > Knowledge::Assumed {
            self.knowledge = Knowledge::Assumed;
        }
    }

    fn effect(&self, version: &Version, stated: Option<&Arc<Stated>>, write: Option<&Write>) -> Effect {
        let revision = &version.revision;
        let is_kept = |(_, earlier): (_, &Arc<Stated>)| {
            stated.is_none() && earlier.body.dig("metadata.annotations")[POLICY_ANNOTATION].str() == "keep"
        };
        if write.is_some() || (revision.worked() && !self.applied.is_some_and(is_kept)) {
            return Effect::Applied;
        }
        let causes = revision.failure().map(failure::causes).unwrap_or_default();
        let is_refused = |cause: &Cause| cause.object().is_some_and(|named| named.is(self.id, self.view.dump));
        if revision.worked() || !self.view.reached_objects(revision) || causes.iter().any(is_refused) {
            return Effect::NotApplied;
        }
        // Helm waits, and runs its later hooks, only once it has sent everything.
        if causes.iter().any(|cause| matches!(cause, Cause::Timeout | Cause::Hook { .. })) {
            return Effect::Applied;
        }
        // Helm 3 goes on to the other objects when a patch is refused, and stops before it deletes any.
        if stated.is_some() && revision.failure().is_some_and(|error| error.starts_with("cannot patch")) {
            let is_named = revision
                .description
                .contains(&format!("cannot patch \"{}\" with kind {}", self.id.name, self.id.kind.name));
            return if is_named { Effect::NotApplied } else { Effect::Applied };
        }
        let would_be_logged = version.signature.is_some() && !self.writes.is_empty();
        let created = self.view.dump.get(self.id).and_then(|live| live.created);
        let outlived_it = stated.is_none() && created.is_some() && created < revision.updated;
        if would_be_logged || outlived_it { Effect::NotApplied } else { Effect::Unknown }
    }

    fn stated_changes(&self, stated: Option<&Arc<Stated>>) -> Vec<Field> {
        let nothing = Arc::default();
        let [before, after] =
            [self.applied.map(|(_, earlier)| earlier), stated].map(|side| side.map_or(&nothing, |side| &side.body));
        if Arc::ptr_eq(before, after) {
            return Vec::new();
        }
        if before.is_null() || after.is_null() {
            return vec![Field::between(&Path::default(), before, after)];
        }
        let found = diff::between(before, after, &|path, item| step_to(self.shape, path, item));
        found.changes.into_iter().map(|(path, change)| Field::new(path, change, Some(before), after)).collect()
    }

    /// Brings the state to where the revision left it.
    fn apply(&mut self, version: &Version, stated: Option<&Arc<Stated>>, write: Option<&Write>, has_changed: bool) {
        let Some(stated) = stated else {
            self.state = Arc::default();
            return;
        };
        let resets = self.resets_stated_fields(version);
        match self.applied {
            Some((_, earlier)) if !self.state.is_null() && !Arc::ptr_eq(&self.state, &earlier.body) => {
                let merged = predict::merge(self.shape, &earlier.body, &stated.body, &self.state, resets);
                self.state = merged.map_or_else(|| stated.body.clone(), Arc::new);
            }
            _ => self.state = stated.body.clone(),
        }
        if self.knowledge == Knowledge::Partial || (has_changed && write.is_none()) {
            self.knowledge = Knowledge::Assumed;
        }
        if self.knowledge == Knowledge::Assumed && resets && write.is_some() {
            self.knowledge = Knowledge::Stated;
        }
        if let Some(write) = write {
            self.generation = self.generation.map(|generation| generation.saturating_add(1));
            if let Some(response) = self.as_object(write.bodies().response) {
                self.see(response);
            }
        }
    }

    /// Where an edit was in force, what stood before is the edit's value and not the manifest's.
    fn add_undone_edits(&self, before: &Arc<Value>, fields: &mut Vec<Field>) {
        let restated: ByPath<()> = fields.iter().map(|field| &field.path).collect();
        let (mut undone, mut replacements) = (ByPath::default(), Vec::new());
        for Field { path, .. } in self.open_edits() {
            let is_told = restated.above(path).next().is_some() || undone.covers(path);
            if is_told || self.same(path, path.find(before), path.find(&self.state)) {
                continue;
            }
            undone.insert(path.clone(), ());
            replacements
                .push(Field { undoes_edit: !restated.overlaps(path), ..Field::between(path, before, &self.state) });
        }
        fields.retain(|field| !undone.covers(&field.path));
        fields.extend(replacements);
    }
}
