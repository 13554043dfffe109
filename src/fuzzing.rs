//! Entry points for the targets in `tests/fuzz`.

use std::path::Path;

use crate::dump::{Dump, Limits};
use crate::release::{History, payload_json, payload_proto, record};
use crate::value::yaml::chunks;
use crate::value::{Select, TreeLimits, encoding, masks};

/// Small enough for the fuzzer to reach.
const LIMITS: Limits = Limits {
    tree: TreeLimits { depth: 40, alias_nodes: 2000 },
    object_bytes: 1 << 16,
    nesting: 3,
    expanded_bytes: 1 << 20,
};

pub fn dump(path: &Path) {
    let Ok(dump) = Dump::read(&[path.into()], LIMITS, &|_, _| ()) else { return };
    for object in &dump.objects {
        drop((object.whole(), object.managed_fields()));
    }
    for release in History::read(&dump, Vec::new(), &|_| true).releases {
        release.revisions.iter().for_each(|revision| drop(revision.content()));
    }
}

pub fn record(bytes: &[u8]) {
    drop(record::unpack(bytes, LIMITS.object_bytes));
    let payload = record::unpack(encoding::to_base64(bytes).as_bytes(), LIMITS.object_bytes).unwrap_or_default();
    drop((payload_json::summary(&payload), payload_proto::summary(&payload)));
    let contents = [payload_json::content(&payload, LIMITS.tree), payload_proto::content(&payload, LIMITS.tree)];
    for manifest in contents.into_iter().flatten().filter_map(|content| content.manifest) {
        chunks(&manifest).for_each(|(_, _, chunk)| drop(masks::parse(chunk, &Select::All, LIMITS.tree)));
    }
}
