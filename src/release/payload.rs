//! What the two codecs make of a record's payload: a summary, and the parts that are read later.

use std::borrow::Cow;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use super::Status;
use crate::value::time::Timestamp;

/// See `Revision` for the fields. What the payload does not state is empty or 0.
#[derive(Default)]
pub struct Summary {
    pub name: String,
    pub namespace: String,
    pub number: u32,
    pub status: Status,
    pub chart: String,
    pub app_version: String,
    pub kube_range: Option<String>,
    pub description: String,
    pub updated: Option<Timestamp>,
    pub updated_text: String,
    pub deleted: Option<Timestamp>,
    pub values_digest: u64,
    pub server_side: bool,
    pub written_by_helm4: bool,
    pub from_fleet: bool,
}

/// A payload without its chart's templates and files, in a form that its codec reads. Keeping it
/// spares inflating the record again.
#[derive(Clone, Debug)]
pub enum Kept {
    Plain(Arc<Vec<u8>>),
    Packed(Arc<[u8]>),
}

impl Kept {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self::Plain(Arc::new(bytes))
    }

    pub fn pack(&mut self) {
        if let Self::Plain(bytes) = self {
            *self = Self::Packed(lz4_flex::compress_prepend_size(bytes).into());
        }
    }

    pub fn bytes(&self) -> Option<Cow<'_, [u8]>> {
        match self {
            Self::Plain(bytes) => Some(Cow::Borrowed(bytes)),
            Self::Packed(packed) => lz4_flex::decompress_size_prepended(packed).ok().map(Cow::Owned),
        }
    }
}

pub(super) fn values_digest(text: &str) -> u64 {
    if matches!(text.trim(), "" | "{}") { 0 } else { BuildHasherDefault::<DefaultHasher>::default().hash_one(text) }
}
