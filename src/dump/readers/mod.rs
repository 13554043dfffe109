//! Readers of documents that are not Kubernetes objects. Each is one file and one line in `READERS`.

pub mod audit;
mod capture;
mod carried;
pub(super) mod description;
mod helm;
pub(super) mod table;

use std::sync::Arc;

pub use carried::{ATTACHMENT_KIND, COLLECTION_KIND, OWN_API_VERSION};

use super::fact::Reading;
use super::source::Source;
use crate::value::Value;

/// Each gives None for a document that is not of its sort.
const READERS: &[fn(&Document) -> Option<Reading>] = &[carried::read, audit::read, helm::read, capture::read];

pub(super) struct Document<'a> {
    pub source: &'a Arc<Source>,
    pub line: usize,
    pub value: &'a Value,
}

pub(super) fn read(document: &Document) -> Reading {
    READERS.iter().find_map(|read| read(document)).unwrap_or(Reading::Irrelevant(document.line))
}
