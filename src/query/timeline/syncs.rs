//! The syncs of a driver that keeps no Helm records.

use super::{Entry, Tone, Topic};
use crate::drivers::argo_cd::short;
use crate::release::{Synced, View};
use crate::value::prose::{Prose, in_brackets, prose};

pub fn entries(view: &View) -> Vec<Entry> {
    let Some(rendering) = view.cluster.rendering_of(view.release) else { return Vec::new() };
    let entry = |sync: &Synced| {
        let mut summary = prose!("Argo CD finished sync {}{}", sync.id, in_brackets(short(&sync.revision)));
        summary += match (sync.is_automatic, sync.user.is_empty()) {
            (true, _) => ", which it began by itself".into(),
            (false, false) => prose!(", which {} asked for", sync.user),
            (false, true) => Prose::default(),
        };
        Entry::new(Topic::Revision, sync.time, summary).cite(sync.place.clone(), "status.history")
    };
    let mut entries: Vec<_> = rendering.syncs.iter().map(entry).collect();
    if let Some((time, text, place)) = &rendering.failure {
        entries.push(
            Entry::new(Topic::Outcome, *time, text.clone())
                .toned(Tone::Failure)
                .cite(place.clone(), "the Application's status"),
        );
    }
    entries
}
