use std::io::BufReader;

use lzma_rust2::XzReader;

use super::{Container, Member};

/// Four times what `xz -9` needs; a header may claim 4 GiB.
const MEMORY_KIB: u32 = 256 << 10;

pub const ENTRY: Container = Container {
    sniff: |head| head.starts_with(b"\xfd7zXZ\0"),
    open: |blob, found| {
        found(Member::stream(&mut XzReader::new_mem_limit(BufReader::new(blob.reader), true, MEMORY_KIB)));
        Ok(())
    },
};
