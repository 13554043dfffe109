//! Entry points for the targets in `tests/fuzz`.

use std::path::Path;

use crate::drivers::Drivers;
use crate::dump::{Dump, Limits, Origin};
use crate::release::{Cluster, Inventory, Reach, View, payload_json, payload_proto, record};
use crate::value::yaml::chunks;
use crate::value::{Select, TreeLimits, encoding, masks};

/// Small enough for the fuzzer to reach.
const LIMITS: Limits = Limits {
    tree: TreeLimits { depth: 40, alias_nodes: 2000 },
    object_bytes: 1 << 16,
    nesting: 3,
    expanded_bytes: 1 << 20,
};

/// Reads a dump, and every object and record in it. All text passes the stage that undoes pasting.
pub fn dump(path: &Path) {
    let Ok(dump) = Dump::read(&[Origin::Path(path.into())], LIMITS, &|_, _| ()) else { return };
    for object in &dump.objects {
        drop((object.whole(), object.managed_fields()));
    }
    let claims = Drivers::read(&dump).claims(&dump);
    let cluster = Cluster::new(dump, claims, Default::default(), Default::default());
    let read_all = |view: &View| {
        for revision in &view.release.revisions {
            drop(view.manifest(revision));
        }
    };
    Inventory::read(cluster, Vec::new(), Reach::AllInPassing, &read_all, &|_, _| ());
}

/// Reads bytes as each layer of a record.
pub fn record(bytes: &[u8]) {
    drop(record::unpack(bytes, LIMITS.object_bytes));
    let payload = record::unpack(encoding::to_base64(bytes).as_bytes(), LIMITS.object_bytes).unwrap_or_default();
    let json = payload_json::read(&payload)
        .ok()
        .and_then(|(_, kept)| Some(payload_json::content(&kept.bytes()?, LIMITS.tree)));
    drop(payload_proto::read(&payload));
    for manifest in
        json.into_iter().chain([payload_proto::content(&payload, LIMITS.tree)]).filter_map(|content| content.manifest)
    {
        for (_, _, chunk) in chunks(&manifest) {
            drop(masks::parse(chunk, &Select::All, LIMITS.tree));
        }
    }
}
