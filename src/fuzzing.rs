//! Entry points for the targets in `tests/fuzz`.

use std::path::Path;

use crate::drivers::Drivers;
use crate::dump::{Dump, Limits, Origin, logs};
use crate::release::{Cluster, Inventory, Reach, View, payload_json, payload_proto, record};
use crate::rules;
use crate::value::yaml::chunks;
use crate::value::{Select, TreeLimits, decode, encoding, masks};

/// Small enough for the fuzzer to reach.
const LIMITS: Limits = Limits {
    tree: TreeLimits { depth: 40, alias_nodes: 2000 },
    object_bytes: 1 << 16,
    nesting: 3,
    expanded_bytes: 1 << 20,
};

/// Reads a dump, and every object and record in it. All text passes the stage that undoes pasting.
pub fn dump(path: &Path) {
    read(Origin::Path(path.into()));
}

/// As `dump`, for a text that follows `lead`. Whatever error it holds is also explained.
pub fn text(name: &str, lead: &str, bytes: &[u8]) {
    read(Origin::Bytes { name: name.into(), bytes: [lead.as_bytes(), bytes].concat() });
    if let Some(failure) = logs::run_in(&decode::text(bytes)).failure {
        drop(rules::for_error(&failure.text));
    }
}

/// What the quick parser takes, the full one must read alike.
pub fn yaml(bytes: &[u8]) {
    crate::value::yaml::assert_parsers_agree(&decode::text(bytes), LIMITS.tree);
}

/// Reads bytes as a configuration, and runs them as an expression.
pub fn config(bytes: &[u8]) {
    let text = decode::text(bytes);
    drop(rules::config::Config::default().add("team.yaml", &text));
    rules::config::run_on_sample(&text);
}

fn read(origin: Origin) {
    let Ok(dump) = Dump::read(&[origin], LIMITS, &|_, _| ()) else { return };
    for object in &dump.objects {
        drop((object.whole(), object.managed_fields()));
    }
    let drivers = Drivers::read(&dump);
    let claims = drivers.claims(&dump);
    let cluster = Cluster::new(dump, claims, Default::default(), Default::default());
    let read_all = |view: &View| {
        for revision in &view.release.revisions {
            drop(view.manifest(revision));
        }
        drop(rules::check_release(&rules::Case::new(view, &drivers)));
    };
    let (inventory, _) = Inventory::read(cluster, Vec::new(), Reach::AllInPassing, &read_all, &|_, _| ());
    drop(rules::check_cluster(&rules::Overview::new(&inventory, &drivers)));
}

/// Reads bytes as each layer of a record.
pub fn record(bytes: &[u8]) {
    drop(record::unpack(bytes, LIMITS.object_bytes));
    let payload = record::unpack(encoding::to_base64(bytes).as_bytes(), LIMITS.object_bytes).unwrap_or_default();
    let mut reader = payload_json::Reader::default();
    let json = reader.read(&payload).ok().map(|(_, kept)| payload_json::content(&kept, None, LIMITS.tree));
    drop(reader.pieces(&decode::text(&payload)));
    drop(payload_proto::read(&payload));
    for manifest in
        json.into_iter().chain([payload_proto::content(&payload, LIMITS.tree)]).filter_map(|content| content.manifest)
    {
        for (_, _, chunk) in chunks(&manifest) {
            drop(masks::parse(chunk, &Select::All, LIMITS.tree));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each target gets the others' seeds too, as input that it does not expect.
    #[test]
    fn no_seed_makes_a_target_fail() {
        let files = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fuzz/seeds")).into_iter();
        let seeds: Vec<_> = files.map(Result::unwrap).filter(|entry| entry.file_type().is_file()).collect();
        assert!(seeds.len() >= 5);
        for seed in seeds {
            let bytes = std::fs::read(seed.path()).unwrap();
            dump(seed.path());
            text("pipeline.log", "", &bytes);
            [yaml, config, record].iter().for_each(|target| target(&bytes));
        }
    }
}
