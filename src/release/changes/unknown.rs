//! What the list of changes may lack, in sentences.

use std::collections::HashSet;

use super::{Act, Changes, Version};
use crate::release::View;
use crate::value::prose::{Prose, count, listing, prose};

const MOST_WRITES: usize = 8;

impl Changes {
    /// The logged writes of which nothing shows what they changed.
    pub fn unread_writes(&self, is_wanted: impl Fn(&Act) -> bool) -> Vec<Prose> {
        let signatures = self.acts.iter().filter(|act| !act.fields.is_empty()).filter_map(|act| act.signature.as_ref());
        let read: HashSet<_> = signatures.filter(|one| one.is_the_write).map(|one| &one.event).collect();
        let unread = self.acts.iter().filter(|act| act.fields.is_empty() && is_wanted(act));
        let unread = unread.filter_map(|act| Some((&act.object, act.signature.as_ref()?)));
        let unread: Vec<_> = unread.filter(|(_, write)| !read.contains(&write.event)).collect();
        let (earlier, newest) = unread.split_at(unread.len().saturating_sub(MOST_WRITES));
        let more = (!earlier.is_empty()).then(|| {
            prose!("What {} changed; `timeline --topic audit` lists them.", count(earlier.len(), "earlier write"))
        });
        let newest = newest.iter().map(|(object, write)| {
            prose!("What {} changed in {} at {}: the audit log does not show it.", write.user, object, write.time)
        });
        more.into_iter().chain(newest).collect()
    }

    /// Names the revisions that are not in the dump, or fail `is_read`.
    pub fn unread_revisions(&self, is_read: impl Fn(&Version) -> bool) -> Option<Prose> {
        let (mut runs, mut next) = (Vec::new(), 1);
        let read = self.versions.iter().filter(|version| is_read(version)).map(|version| version.revision.number);
        for number in read.chain(self.versions.last().map(|newest| newest.revision.number.saturating_add(1))) {
            match number.saturating_sub(next) {
                0 => {}
                1 => runs.push(prose!("{}", next)),
                _ => runs.push(prose!("{} to {}", next, number - 1)),
            }
            next = number.saturating_add(1);
        }
        (!runs.is_empty()).then(|| prose!("The dump does not show what was in revision {}.", listing(runs)))
    }
}

impl View<'_> {
    /// What follows from having no audit log, or one that starts after the release did.
    pub fn limit_of_log(&self, is_of_edits: bool) -> Option<Prose> {
        let first = self.changes().versions.first().and_then(Version::began);
        let lack = match self.dump.audit_start {
            None => "There is no audit log, so no person is named".into(),
            Some(start) if first.is_none_or(|first| first < start) => {
                prose!("The audit log starts at {}. Before that, no person is named", start)
            }
            Some(_) => return None,
        };
        let edits = is_of_edits.then(|| Prose::from(", and a hand edit shows only if it lasted until the dump"));
        Some(prose!("{}{}.", lack, edits))
    }
}
