//! A copy of a dump with stand-ins for its secrets, which analyses as the original does.

mod documents;
mod helm_text;
mod key;
mod pass;
mod record;
mod summary;

use std::io::{self, Write};
use std::path::Path;

use documents::Item;
use pass::Pass;
use rayon::prelude::*;

use super::{Error, Request};
use crate::dump::{Dump, Object, collection_document};
use crate::mask::{Level, Reason, Replaced, Secrets, Shown, StandIns};
use crate::release::{Inventory, Reach};
use crate::value::encoding::short_digest;
use crate::value::prose::{Prose, called, prose, said};
use crate::value::text::visible;
use crate::value::yaml;

/// How many documents are in memory at once.
const BATCH: usize = 512;

/// A dump that is ready to be copied.
pub struct Original {
    inventory: Inventory,
    stand_ins: StandIns,
    new_key: Option<Prose>,
}

/// What is to be said of a copy.
pub struct Summary {
    /// Each thing that could not be read, and so is not in the copy.
    pub left_out: Vec<Shown>,
    pub notes: Vec<Shown>,
}

impl Request<'_> {
    /// With a `key` file, which is made if it does not exist, stand-ins are the same in every copy.
    pub fn original(&self, key: Option<&Path>) -> Result<Original, Error> {
        let inventory = self.inventory(Reach::AllInPassing)?;
        self.warn_of_superseded(&inventory);
        let Some(path) = key else {
            let stand_ins = StandIns::numbered(series(&inventory.cluster.dump));
            return Ok(Original { inventory, stand_ins, new_key: None });
        };
        self.refuse_as_output(path)?;
        let (stand_ins, is_new) = key::stand_ins(path)?;
        let path = called(path.to_string_lossy());
        let new_key = is_new.then(|| prose!("made the key {}. Keep it for the next copy, and never send it", path));
        Ok(Original { inventory, stand_ins, new_key })
    }
}

/// Tells copies of different dumps apart, by nothing that the copy hides.
fn series(dump: &Dump) -> String {
    let objects = dump.objects.iter().map(|object| format!("{} {} {}", object.id, object.uid, object.resource_version));
    short_digest(&objects.collect::<String>(), 6)
}

impl Original {
    /// Writes one YAML stream.
    pub fn write(mut self, out: &mut dyn Write) -> io::Result<Summary> {
        let cluster = &self.inventory.cluster;
        let dump = &cluster.dump;
        // Such an object is nothing but its name, which is the address.
        let is_hidden = |object: &Object| cluster.ticket.masking == Level::Strict && object.id.kind.is("IPAddress");
        let objects: Vec<_> = dump.objects.iter().filter(|object| !is_hidden(object)).collect();
        let others = dump.writes.iter().map(Item::Write).chain(dump.helm_output.iter().map(Item::HelmOutput));
        let items: Vec<_> =
            objects.iter().map(|object| Item::Object(object)).chain(others).chain(documents::from_text(dump)).collect();
        let secrets = learn(&items);
        let masker = cluster.masker(&secrets).for_scripts();
        let copy = |item: &Item, stand_ins: &StandIns| {
            let replaced = Replaced::default();
            let document = item.through(&mut Pass::Mask(masker.standing_in(stand_ins, &replaced)));
            (document.map(|document| yaml::write(&document)), replaced)
        };
        let problems = self.inventory.problems.iter();
        let mut left_out: Vec<_> =
            problems.map(|problem| prose!("{}: {}", problem.place, said(&problem.message))).collect();
        let mut lost_kinds = Vec::new();
        for batch in items.chunks(BATCH) {
            // Stand-ins are numbered in the order of the items, so an item that met a new value is written again.
            let drafts: Vec<_> = batch.par_iter().map(|item| copy(item, &self.stand_ins)).collect();
            let mut texts = Vec::new();
            for (item, (text, replaced)) in batch.iter().zip(drafts) {
                if text.is_none() || replaced.has(Reason::NotUnderstood) {
                    left_out.push(prose!("{}: a part of this could not be read, and is left out", item.place()));
                }
                if let (None, Item::Object(lost)) = (&text, item) {
                    lost_kinds.push(lost.id.kind.name.as_str());
                }
                texts.push(text.map(|text| (text, self.stand_ins.admit(replaced))));
            }
            let finish = |(item, text)| match text? {
                (text, true) => Some(text),
                (_, false) => copy(item, &self.stand_ins).0,
            };
            for text in batch.par_iter().zip(texts).filter_map(finish).collect::<Vec<String>>() {
                write!(out, "---\n{}", visible(&text))?;
            }
        }
        write!(
            out,
            "---\n{}",
            visible(&yaml::write(&collection_document(dump, &lost_kinds, self.stand_ins.series())))
        )?;
        let notes = summary::lines(objects.len(), &self.stand_ins.tally(), cluster.ticket.masking);
        Ok(Summary { left_out: masker.each(left_out), notes: masker.each(self.new_key.into_iter().chain(notes)) })
    }
}

/// Parts are joined in order, so that the result is the same on every run.
fn learn(items: &[Item]) -> Secrets {
    let learn_part = |part: &[Item]| {
        let mut secrets = Secrets::default();
        for item in part {
            item.through(&mut Pass::Learn(&mut secrets));
        }
        secrets
    };
    let mut all = Secrets::default();
    for batch in items.chunks(BATCH) {
        for part in batch.par_chunks(16).map(learn_part).collect::<Vec<_>>() {
            all.absorb(&part);
        }
    }
    all
}
