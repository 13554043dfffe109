use ::bzip2::read::MultiBzDecoder;

use super::{Container, Member};

pub const ENTRY: Container = Container {
    sniff: |head| matches!(head, [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, ..]),
    open: |blob, found| {
        found(Member::stream(&mut MultiBzDecoder::new(blob.reader)));
        Ok(())
    },
};
