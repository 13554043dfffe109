//! Edits that are seen only by their result. managedFields name the tool, and the audit log may then name its user.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::replay::{Knowledge, Lasting, Replay};
use super::{Act, Field, Precision, Signature};
use crate::dump::{Lookup, Write};
use crate::kube::managed::{Actor, Entry};
use crate::kube::{ObjectId, convert};
use crate::release::drift::{Basis, Change, Difference, Drift};
use crate::release::{Live, View};
use crate::value::prose::ToProse;
use crate::value::time::Timestamp;
use crate::value::{ByPath, Path, Value};

/// How far apart the audit log and managedFields may date one write.
const SAME_WRITE_SECONDS: i64 = 2;

impl View<'_> {
    /// Who made the write that an entry of managedFields is dated by. Its other fields may be someone else's.
    pub fn last_user_of(&self, id: &ObjectId, owner: &Entry) -> Option<Signature> {
        let mut near = self.dump.writes_to(id).iter().filter(|write| is_last_write(owner, write));
        let first = near.next()?;
        near.all(|other| other.actor() == first.actor()).then(|| Signature::of(first))
    }
}

fn is_last_write(owner: &Entry, write: &Write) -> bool {
    let is_near = |time: Timestamp| (write.time.as_second() - time.as_second()).abs() <= SAME_WRITE_SECONDS;
    owner.time.is_some_and(is_near) && write.may_be(&owner.manager)
}

impl Replay<'_> {
    /// `found` are differences in a response that its own request did not make.
    pub fn add_earlier_edits(&mut self, found: &[Difference], before: &Arc<Value>, owners: &[Entry], by: Timestamp) {
        let mut edits = Vec::new();
        for difference in found {
            let owner = self.owners_of(owners, difference).max_by_key(|owner| owner.time);
            let is_an_edit = match owner {
                _ if self.open.overlaps(difference.path()) => true,
                Some(owner) => Actor::of(&owner.manager) == Actor::Person,
                None => difference.basis == Basis::Stated && !self.unread.is_empty(),
            };
            if is_an_edit {
                edits.push((Field::of(difference, Some(before), &self.state), owner));
            }
        }
        self.add_edits(edits, Some(by), None);
    }

    /// Adds what the dump shows and the log does not. Gives the user behind each of `edits`, where that is certain.
    pub fn meet_dump(&mut self, edits: &[Lasting]) -> Vec<(Path, Signature)> {
        if edits.is_empty() && self.writes.is_empty() {
            return Vec::new();
        }
        let clock = self.view.cluster.clock();
        match self.view.live(self.id) {
            Lookup::Found(live) => {
                let (after, first) = (Arc::new(live.body.clone()), self.acts.len());
                self.add_edits(self.unexplained(edits, &live, &after), clock, Some(&live));
                if self.knowledge != Knowledge::Seen || self.acts.len() > first {
                    (self.state, self.knowledge) = (after, Knowledge::Assumed);
                }
            }
            Lookup::Absent(_) if !edits.is_empty() && !self.state.is_null() => {
                let before = std::mem::take(&mut self.state);
                self.add_edits(vec![(Field::between(&Path::default(), &before, &self.state), None)], clock, None);
            }
            _ => {}
        }
        let signed = edits.iter().filter(|_| !self.writes.is_empty());
        signed.filter_map(|(edit, _)| Some((edit.path().clone(), self.sole_signature(edit)?))).collect()
    }

    fn unexplained<'l>(
        &self,
        edits: &[Lasting],
        live: &'l Live,
        after: &Arc<Value>,
    ) -> Vec<(Field, Option<&'l Entry>)> {
        let mut found = Vec::new();
        for edit in self.open_edits().filter(|edit| !edit.is_routine) {
            let is_overlaid = self.edits_near(&edit.path).any(|(_, other)| other.path != edit.path);
            let expected = if is_overlaid { edit.path.find(&self.state) } else { edit.new_value() };
            if !self.same(&edit.path, expected, edit.path.find(after)) {
                let field = Field::between(&edit.path, &self.state, after);
                let difference = Difference::at(edit.path.clone(), field.change);
                found.push((field, self.owners_of(live.managed(), &difference).max_by_key(|owner| owner.time)));
            }
        }
        let base = self.view.base().and_then(|base| self.view.manifest(base).ok());
        let stated = base.as_ref().and_then(|manifest| manifest.get(self.id)).map(|document| {
            let stored = convert::as_stored(&self.id.kind, &document.body, &live.object.api_version);
            Arc::new(stored.unwrap_or_else(|| document.body.clone()))
        });
        let replaced: ByPath<()> = found.iter().map(|(field, _)| &field.path).collect();
        for (edit, earlier) in edits {
            let is_logged = self.edits_near(edit.path()).any(|(act, _)| self.could_be_behind(act, edit));
            if !is_logged && !replaced.overlaps(edit.path()) {
                let before = stated.clone().or_else(|| earlier.as_deref().cloned().map(Arc::new));
                let is_owner =
                    |owner: &&Entry| Some(&owner.manager) == edit.manager.as_ref() && owner.time == edit.time;
                found.push((Field::of(&edit.difference, before.as_ref(), after), live.managed().iter().find(is_owner)));
            }
        }
        found
    }

    /// Someone else may have set the same value again, in a write that the log lacks.
    fn could_be_behind(&self, act: &Act, edit: &Drift) -> bool {
        let (Some(signature), Some(manager)) = (&act.signature, &edit.manager) else { return true };
        let from_then = &self.writes[self.writes.partition_point(|write| write.time < signature.time)..];
        from_then.iter().find(|write| write.id == signature.event).is_none_or(|write| write.may_be(manager))
    }

    fn sole_signature(&self, edit: &Drift) -> Option<Signature> {
        let path = edit.path();
        // A later edit within an object that was made by hand is that editor's alone.
        let has_its_own = self.edits_near(path).any(|(_, field)| field.path == *path);
        let behind = self.edits_near(path).filter(|(_, field)| !has_its_own || field.path.starts_with(path));
        let signatures: Vec<_> = behind.map(|(act, _)| act.signature.as_ref()).collect::<Option<_>>()?;
        let last = *signatures.iter().max_by_key(|signature| signature.time)?;
        signatures.iter().all(|signature| signature.user == last.user).then(|| last.clone())
    }

    /// One act for each tool and user. `by` is when the edits were seen.
    fn add_edits(&mut self, edits: Vec<(Field, Option<&Entry>)>, by: Option<Timestamp>, live: Option<&Live>) {
        let mut acts = BTreeMap::new();
        for (field, owner) in edits {
            let signature = owner.and_then(|owner| self.signature_behind(owner, &field.path));
            let exact = signature.as_ref().filter(|signature| signature.is_the_write).map(|signature| signature.time);
            let (time, tool) = (exact.or(owner.and_then(|owner| owner.time)).or(by), owner.map(|owner| &owner.manager));
            let act = acts.entry((time, tool.cloned(), signature.is_some())).or_insert_with(|| Act {
                time,
                precision: if exact.is_some() { Precision::Exact } else { Precision::NoLaterThan },
                is_edit: true,
                tool: tool.cloned(),
                signature,
                evidence: Vec::from_iter(live.map(|live| (live.place_of(&field.path), field.path.to_prose()))),
                ..self.act()
            });
            act.fields.push(field);
        }
        for act in acts.into_values() {
            self.record(act);
        }
    }

    /// A removed field leaves no trace of who removed it.
    pub fn owners_of<'e>(
        &self,
        entries: &'e [Entry],
        difference: &Difference,
    ) -> impl Iterator<Item = &'e Entry> + use<'e> {
        let tracked = self.shape.owned_part(difference.path());
        let in_string_data = Path::dotted("stringData").field(tracked.last_field());
        let is_traceless = difference.change == Change::Removed && tracked == *difference.path();
        entries.iter().filter(move |entry| {
            !is_traceless && (entry.covers(&tracked) || (tracked.is_under("data") && entry.owns(&in_string_data)))
        })
    }

    /// Each write raises the generation by at most one. The log of one API server among several lacks some.
    fn log_has_holes(&self) -> bool {
        let Some(created) = self.writes.iter().rposition(|write| write.verb == "create") else { return false };
        let Lookup::Found(live) = self.view.live(self.id) else { return false };
        let generation = live.body.dig("metadata.generation").int().and_then(|number| usize::try_from(number).ok());
        generation > Some(self.writes.len() - created)
    }

    /// An entry of managedFields stands for all who used one tool. So the log must show every such write that may
    /// have set the field, and all of them must be one user's.
    fn signature_behind(&self, owner: &Entry, path: &Path) -> Option<Signature> {
        let was_reset = self.reset.filter(|(_, stated)| path.find(&stated.body).is_some());
        let created = || self.view.dump.get(self.id)?.created;
        let since = was_reset.and_then(|(version, _)| version.began()).or_else(created).map(Timestamp::as_second);
        let is_owners = |write: &Write| write.may_be(&owner.manager) && write.subresource == owner.subresource;
        let is_in_time = |write: &Write| was_reset.is_none() || Some(write.time.as_second()) >= since;
        let candidates: Vec<_> = self.unread.iter().filter(|write| is_owners(write) && is_in_time(write)).collect();
        let last = **candidates.last()?;
        let reaches_back =
            self.view.dump.audit_start.zip(since).is_some_and(|(start, since)| start.as_second() <= since);
        let has_one_field = owner.fields().entries().count() == 1
            && matches!(owner.claims_on(std::slice::from_ref(path)).as_slice(), [claim] if claim.0.len() == 2);
        let is_complete = match reaches_back {
            true => self.writes.iter().any(|write| is_last_write(owner, write)),
            // The tool's last write set some field, and it holds no other.
            false => {
                has_one_field && is_last_write(owner, last) && self.writes.last().is_some_and(|end| end.id == last.id)
            }
        };
        let is_certain =
            is_complete && !self.log_has_holes() && candidates.iter().all(|write| write.actor() == last.actor());
        is_certain.then(|| Signature { is_the_write: candidates.len() == 1, ..Signature::of(last) })
    }
}
