use flate2::read::MultiGzDecoder;

use super::{Container, Member};
use crate::value::encoding::GZIP_MAGIC;

pub const ENTRY: Container = Container {
    sniff: |head| head.starts_with(GZIP_MAGIC),
    open: |blob, found| {
        found(Member::stream(&mut MultiGzDecoder::new(blob.reader)));
        Ok(())
    },
};
