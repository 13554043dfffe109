//! Helm's own output, saved to files or pasted from a terminal.

mod naming;
mod structured;
mod text;

use std::collections::BTreeSet;

use super::Sighting;
use crate::dump::{Dump, Problem};

/// `known` gives the namespace and name of each release that the rest of the dump shows.
pub fn read<'a>(dump: &Dump, known: impl FnOnce() -> BTreeSet<(&'a str, &'a str)>) -> (Vec<Sighting>, Vec<Problem>) {
    let mut sightings: Vec<_> = dump.notes.iter().flat_map(structured::read).collect();
    sightings.extend(dump.attachments.iter().flat_map(text::read));
    if sightings.is_empty() {
        return Default::default();
    }
    let problems = naming::complete(&mut sightings, known());
    // Output without a revision number belongs to the newest, so the numbered come first.
    sightings.sort_by_key(|sighting| sighting.revision.number == 0);
    (sightings, problems)
}
