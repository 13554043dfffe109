//! A copy of a dump with stand-ins for its secrets, which analyses as the original does.

mod documents;
mod pass;
mod record;

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Write};

use documents::Item;
use pass::Pass;
use rayon::prelude::*;

use crate::dump::{COLLECTION_KIND, Dump, OWN_API_VERSION};
use crate::mask::{Masker, Secrets, Style};
use crate::release::record::identify;
use crate::value::{Value, time, yaml};

/// How many documents are in memory at once.
const BATCH: usize = 512;

/// Writes one YAML stream, and returns the number of distinct secrets that it found.
pub fn write(dump: &Dump, out: &mut dyn Write) -> io::Result<usize> {
    let notes = dump.notes.iter().filter(|note| note.value["kind"].str() != COLLECTION_KIND);
    let objects = dump.objects.iter().map(|object| Item::Object(object));
    let items: Vec<_> = objects.chain(notes.map(Item::Note)).chain(dump.attachments.iter().map(Item::Text)).collect();
    let (secrets, names) = (learn(&items), names(dump));
    let masker =
        Masker { style: Style::StandIn, known: [&secrets, &Secrets::default()], is_name: &|word| names.contains(word) };
    let mut doubtful: BTreeSet<_> = dump.facts.coverage.doubtful_kinds.iter().map(|kind| kind.as_str()).collect();
    for batch in items.chunks(BATCH) {
        let text = |item: &Item| item.through(&mut Pass::Mask(masker)).map(|document| yaml::write(&document));
        for (item, text) in batch.iter().zip(batch.par_iter().map(text).collect::<Vec<_>>()) {
            match (text, item) {
                (Some(text), _) => write!(out, "---\n{text}")?,
                (None, Item::Object(lost)) => drop(doubtful.insert(&lost.id.kind.name)),
                (None, _) => {}
            }
        }
    }
    write!(out, "---\n{}", yaml::write(&collection(dump, doubtful)))?;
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

/// What the bundle's layout told, since the copy has no layout.
fn collection(dump: &Dump, doubtful_kinds: BTreeSet<&str>) -> Value {
    let (facts, coverage) = (&dump.facts, &dump.facts.coverage);
    let scopes = |scopes: &BTreeSet<(String, String)>| {
        let entry = |(resource, namespace): &(String, String)| {
            Value::map([("resource", resource.as_str().into()), ("namespace", namespace.as_str().into())])
        };
        Value::List(scopes.iter().map(entry).collect())
    };
    Value::map([
        ("apiVersion", OWN_API_VERSION.into()),
        ("kind", COLLECTION_KIND.into()),
        ("capturedAt", facts.captured_at.map_or(Value::Null, |at| time::format(at).into())),
        ("kubernetes", facts.server_version.map_or(Value::Null, |version| version.to_string().into())),
        ("infer", Value::Bool(coverage.infers)),
        ("collected", scopes(&coverage.listed)),
        ("withheld", scopes(&coverage.withheld)),
        ("doubtfulKinds", Value::List(doubtful_kinds.into_iter().map(Value::from).collect())),
        ("served", Value::List(facts.served.iter().map(|api| api.as_str().into()).collect())),
    ])
}
