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

/// A payload without its chart's templates and files, in parts that its codec reads. Keeping it
/// spares inflating the record again.
#[derive(Clone, Debug, Default)]
pub struct Kept {
    parts: Box<[Arc<[u8]>]>,
    is_packed: bool,
}

impl Kept {
    /// A part that `earlier` has too is held once.
    pub fn new<'a>(parts: impl IntoIterator<Item = &'a [u8]>, earlier: &Self) -> Self {
        let shared = |(at, part): (usize, &[u8])| {
            let same = earlier.parts.get(at).filter(|known| ***known == *part);
            same.map_or_else(|| part.into(), Arc::clone)
        };
        Self { parts: parts.into_iter().enumerate().map(shared).collect(), is_packed: false }
    }

    pub fn pack(&mut self) {
        if !std::mem::replace(&mut self.is_packed, true) {
            self.parts.iter_mut().for_each(|part| *part = lz4_flex::compress_prepend_size(part).into());
        }
    }

    pub fn part_count(&self) -> usize {
        self.parts.len()
    }

    pub fn part(&self, at: usize) -> Option<Cow<'_, [u8]>> {
        let part = self.parts.get(at)?;
        if self.is_packed {
            lz4_flex::decompress_size_prepended(part).ok().map(Cow::Owned)
        } else {
            Some(Cow::Borrowed(part))
        }
    }

    pub fn has_part_of(&self, other: &Self, at: usize) -> bool {
        let Some((own, theirs)) = self.parts.get(at).zip(other.parts.get(at)) else { return false };
        if self.is_packed == other.is_packed {
            Arc::ptr_eq(own, theirs) || own == theirs
        } else {
            self.part(at) == other.part(at)
        }
    }
}

pub(super) fn values_digest(text: &str) -> u64 {
    if matches!(text.trim(), "" | "{}") { 0 } else { BuildHasherDefault::<DefaultHasher>::default().hash_one(text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_parts_are_held_once_and_known_for_equal_whether_packed_or_not() {
        let mut first = Kept::new([&b"same"[..], b"old"], &Kept::default());
        let mut second = Kept::new([&b"same"[..], b"new", b"more"], &first);
        assert!(Arc::ptr_eq(&first.parts[0], &second.parts[0]));
        let same = |a: &Kept, b: &Kept| [0, 1, 2, 3].map(|at| a.has_part_of(b, at));
        assert_eq!(same(&first, &second), [true, false, false, false]);
        first.pack();
        assert_eq!(same(&first, &second), [true, false, false, false]);
        second.pack();
        second.pack();
        assert_eq!(same(&first, &second), [true, false, false, false]);
        assert_eq!(*second.part(1).unwrap(), *b"new");
    }
}
