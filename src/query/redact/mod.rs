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
use pass::{Memory, Pass};
use rayon::prelude::*;

use super::{Error, Request};
use crate::dump::{Dump, Object, collection_document};
use crate::mask::{Clean, Level, Reason, Secrets, Shown, StandIns};
use crate::release::record::identify;
use crate::release::{Inventory, Reach};
use crate::value::Value;
use crate::value::encoding::short_digest;
use crate::value::prose::{Prose, called, prose, said};
use crate::value::text::visible;
use crate::value::yaml;

/// How many items one thread takes in a row, and how many such runs are in memory at once.
const RUN: usize = 32;
const BATCH: usize = 48;

/// A dump that is ready to be copied.
pub struct Original {
    inventory: Inventory,
    stand_ins: StandIns,
    new_key: Option<Prose>,
}

/// An item's document in the copy.
enum Draft {
    Final(String),
    /// It has a value that had no stand-in yet.
    Provisional,
    Unreadable,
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
        let inventory =
            self.inventory(if self.selection.release.is_some() { Reach::SelectedName } else { Reach::NoRecords })?;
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
        let runs = runs(&items);
        let (secrets, clean) = (learn(&runs), Clean::default());
        let masker = cluster.masker(&secrets).for_scripts();
        let copy = |item: &Item, stand_ins: &StandIns, memory: &mut Memory| {
            let mut pass = Pass::masking(masker.remembering(&clean), stand_ins, memory);
            let text = match item.through(&mut pass) {
                None => Draft::Unreadable,
                Some(_) if !pass.is_final() => Draft::Provisional,
                Some(document) => Draft::Final(document_text(&document)),
            };
            (text, pass.into_replaced())
        };
        let problems = self.inventory.problems.iter();
        let mut left_out: Vec<_> =
            problems.map(|problem| prose!("{}: {}", problem.place, said(&problem.message))).collect();
        let mut lost_kinds = Vec::new();
        for batch in runs.chunks(BATCH) {
            let draft = |run: &&[Item]| {
                let mut memory = Memory::default();
                let drafts: Vec<_> = run.iter().map(|item| copy(item, &self.stand_ins, &mut memory)).collect();
                (drafts, memory)
            };
            let mut drafted: Vec<_> = batch.par_iter().with_max_len(1).map(draft).collect();
            // Stand-ins are numbered in the order of the items, so an item that met a new value is written again.
            for (item, (draft, replaced)) in
                batch.iter().copied().flatten().zip(drafted.iter_mut().flat_map(|(drafts, _)| drafts))
            {
                if matches!(draft, Draft::Unreadable) || replaced.has(Reason::NotUnderstood) {
                    left_out.push(prose!("{}: a part of this could not be read, and is left out", item.place()));
                }
                if let (Draft::Unreadable, Item::Object(lost)) = (draft, item) {
                    lost_kinds.push(lost.id.kind.name.as_str());
                }
                self.stand_ins.admit(std::mem::take(replaced));
            }
            let finish = |(run, (drafts, mut memory)): (&&[Item], (Vec<_>, Memory))| {
                memory.forget_provisional();
                let again = |(item, (draft, _))| match draft {
                    Draft::Provisional => copy(item, &self.stand_ins, &mut memory).0,
                    draft => draft,
                };
                run.iter().zip(drafts).map(again).collect::<Vec<_>>()
            };
            for draft in batch.par_iter().zip(drafted).with_max_len(1).flat_map_iter(finish).collect::<Vec<_>>() {
                if let Draft::Final(text) = draft {
                    out.write_all(text.as_bytes())?;
                }
            }
        }
        out.write_all(document_text(&collection_document(dump, &lost_kinds, self.stand_ins.series())).as_bytes())?;
        let notes = summary::lines(objects.len(), &self.stand_ins.tally(), cluster.ticket.masking);
        Ok(Summary { left_out: masker.each(left_out), notes: masker.each(self.new_key.into_iter().chain(notes)) })
    }
}

fn document_text(document: &Value) -> String {
    ["---\n", &visible(&yaml::write(document))].concat()
}

/// A run keeps the records of a release together, since they repeat each other.
fn runs<'i, 'd>(items: &'i [Item<'d>]) -> Vec<&'i [Item<'d>]> {
    let release = |item: &Item<'d>| if let Item::Object(object) = *item { identify(object) } else { None };
    items.chunk_by(|a, b| release(a) == release(b)).flat_map(|alike| alike.chunks(RUN)).collect()
}

/// Parts are joined in order, so that the result is the same on every run.
fn learn(runs: &[&[Item]]) -> Secrets {
    let learn_run = |run: &&[Item]| {
        let (mut secrets, mut memory) = (Secrets::default(), Memory::default());
        for item in *run {
            item.through(&mut Pass::learning(&mut secrets, &mut memory));
        }
        secrets.finished()
    };
    let mut all = Secrets::default();
    for batch in runs.chunks(4 * BATCH) {
        for part in batch.par_iter().with_max_len(1).map(learn_run).collect::<Vec<_>>() {
            all.absorb(&part);
        }
    }
    all
}
