//! A copy of a dump with stand-ins for its secrets, which analyses as the original does.

mod documents;
mod pass;
mod record;

use std::collections::HashSet;
use std::io::{self, Write};

use documents::Item;
use pass::Pass;
use rayon::prelude::*;

use super::{Error, Request};
use crate::dump::{Dump, collection_document};
use crate::mask::{Masker, Secrets, Style};
use crate::release::Reach;
use crate::release::record::identify;
use crate::value::yaml;

/// How many documents are in memory at once.
const BATCH: usize = 512;

/// A dump that is ready to be copied.
pub struct Original(Dump);

impl Request<'_> {
    pub fn original(&self) -> Result<Original, Error> {
        let inventory = self.inventory(Reach::AllInPassing)?;
        self.warn_of_problems(&inventory);
        Ok(Original(inventory.cluster.dump))
    }
}

impl Original {
    pub fn objects(&self) -> usize {
        self.0.objects.len()
    }
}

/// Writes one YAML stream, and returns the number of distinct secrets that it found.
pub fn write(Original(dump): &Original, out: &mut dyn Write) -> io::Result<usize> {
    let objects = dump.objects.iter().map(|object| Item::Object(object));
    let items: Vec<_> = objects
        .chain(dump.writes.iter().map(Item::Write))
        .chain(dump.helm_output.iter().map(Item::HelmOutput))
        .collect();
    let (secrets, names) = (learn(&items), names(dump));
    let masker =
        Masker { style: Style::StandIn, known: [&secrets, &Secrets::default()], is_name: &|word| names.contains(word) };
    let mut lost_kinds = Vec::new();
    for batch in items.chunks(BATCH) {
        let text = |item: &Item| item.through(&mut Pass::Mask(masker)).map(|document| yaml::write(&document));
        for (item, text) in batch.iter().zip(batch.par_iter().map(text).collect::<Vec<_>>()) {
            match (text, item) {
                (Some(text), _) => write!(out, "---\n{text}")?,
                (None, Item::Object(lost)) => lost_kinds.push(lost.id.kind.name.as_str()),
                (None, _) => {}
            }
        }
    }
    write!(out, "---\n{}", yaml::write(&collection_document(dump, &lost_kinds)))?;
    Ok(secrets.count())
}

/// Parts are joined in order, so that each stand-in has the same number on every run.
fn learn(items: &[Item]) -> Secrets {
    let learn_part = |part: &[Item]| {
        let mut secrets = Secrets::default();
        part.iter().for_each(|item| drop(item.through(&mut Pass::Learn(&mut secrets))));
        secrets
    };
    let mut all = Secrets::default();
    for batch in items.chunks(BATCH) {
        batch.par_chunks(16).map(learn_part).collect::<Vec<_>>().iter().for_each(|part| all.absorb(part));
    }
    all
}

fn names(dump: &Dump) -> HashSet<&str> {
    let objects = dump.objects.iter().filter(|object| object.subject.is_none());
    let releases = dump.objects.iter().filter_map(|object| Some(identify(object)?.1));
    objects.flat_map(|object| [object.id.name.as_str(), &object.id.namespace]).chain(releases).collect()
}
