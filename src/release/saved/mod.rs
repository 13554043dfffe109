//! Helm's own output, saved to files or pasted from a terminal.

mod naming;
mod structured;
mod text;

use std::collections::BTreeSet;

use super::{Selection, Sighting};
use crate::dump::{Dump, Form, Problem};

/// `known` gives the namespace and name of each release that the rest of the dump shows. The selection
/// supplies what neither that nor the output names.
pub fn read<'a>(
    dump: &Dump,
    selection: &Selection,
    known: impl FnOnce() -> BTreeSet<(&'a str, &'a str)>,
) -> (Vec<Sighting>, Vec<Problem>) {
    let (mut sightings, mut problems) = (Vec::new(), Vec::new());
    for output in &dump.helm_output {
        let read = match &output.form {
            Form::Data(value) => structured::read(output, value, &dump.helm_output),
            Form::Text(text) => text::read(output, text),
        };
        match read {
            Ok(found) => sightings.extend(found),
            Err(message) => problems.push(Problem { place: output.source.at(output.line), message }),
        }
    }
    if !sightings.is_empty() {
        let known = known();
        if let Some(name) = &selection.release {
            naming::take_typed(&mut sightings, name, &known, dump);
        }
        problems.extend(naming::complete(&mut sightings, known));
        for sighting in sightings.iter_mut().filter(|sighting| sighting.namespace.is_empty()) {
            sighting.namespace = selection.namespace.clone().unwrap_or_default();
        }
    }
    // Output without a revision number belongs to the newest, so the numbered come first.
    sightings.sort_by_key(|sighting| sighting.revision.number == 0);
    (sightings, problems)
}
