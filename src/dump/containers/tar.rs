use std::io::{self, Read};

use super::links::Links;
use super::{Blob, Container, Member};
use crate::value::decode;
use crate::value::time::Timestamp;

pub const ENTRY: Container = Container { sniff: |head| head.get(257..262) == Some(b"ustar"), open };

fn open(blob: Blob<'_>, found: &mut dyn FnMut(Member<'_>)) -> io::Result<()> {
    let mut links = Links::default();
    for entry in ::tar::Archive::new(blob.reader).entries()? {
        let entry = entry?;
        let name = decode::text(&entry.path_bytes()).into_owned();
        let sort = entry.header().entry_type();
        if let Some(target) = entry.link_name_bytes() {
            links.add_link(name, &decode::text(&target), sort.is_symlink());
        } else if sort.is_file() || sort.is_contiguous() || sort.is_gnu_sparse() {
            links.add_file(&name);
            let seconds = entry.header().mtime().ok().and_then(|seconds| i64::try_from(seconds).ok());
            let modified =
                seconds.filter(|seconds| *seconds > 0).and_then(|seconds| Timestamp::from_second(seconds).ok());
            let mut reader = Whole { left: entry.size(), entry };
            found(Member { name: Some(name), modified, reader: Ok(&mut reader) });
        }
    }
    links.report(found);
    Ok(())
}

/// A member that ends early is an error, where the archive reader would take it for a short file.
struct Whole<R> {
    entry: R,
    left: u64,
}

impl<R: Read> Read for Whole<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.entry.read(buffer)?;
        self.left = self.left.saturating_sub(count as u64);
        if count == 0 && self.left > 0 && !buffer.is_empty() {
            Err(io::ErrorKind::UnexpectedEof.into())
        } else {
            Ok(count)
        }
    }
}
