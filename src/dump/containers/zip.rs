use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};

use ::zip::ZipArchive;
use ::zip::read::read_zipfile_from_stream;

use super::links::Links;
use super::{Blob, Container, Member};
use crate::value::decode;

pub const ENTRY: Container = Container { sniff: |head| head.starts_with(b"PK\x03\x04"), open };

/// A zip's index is at its end, so one that is not a file on disk is held, still compressed, in memory.
const MOST_HELD: u64 = 2 << 30;

const LONGEST_PATH: u64 = 4096;

fn open(blob: Blob<'_>, found: &mut dyn FnMut(Member<'_>)) -> io::Result<()> {
    if let Some(path) = blob.path {
        return members(BufReader::new(File::open(path)?), found);
    }
    let mut bytes = Vec::new();
    let read = blob.reader.take(MOST_HELD).read_to_end(&mut bytes);
    members(Cursor::new(bytes), found).and(read.map(drop))
}

fn members(mut file: impl Read + Seek, found: &mut dyn FnMut(Member<'_>)) -> io::Result<()> {
    let named = |name: &[u8]| Some(decode::text(name).replace('\\', "/"));
    let damage = match ZipArchive::new(&mut file) {
        Err(damage) => damage,
        Ok(mut archive) => {
            let mut links = Links::default();
            for index in 0..archive.len() {
                let name = archive.by_index_raw(index).ok().and_then(|member| named(member.name_raw()));
                match archive.by_index(index) {
                    Ok(member) if member.is_dir() => {}
                    Ok(member) if member.is_symlink() => {
                        let mut target = Vec::new();
                        member.take(LONGEST_PATH).read_to_end(&mut target)?;
                        links.add_link(name.unwrap_or_default(), &decode::text(&target), true);
                    }
                    Ok(mut member) => {
                        links.add_file(name.as_deref().unwrap_or_default());
                        found(Member { name, modified: None, reader: Ok(&mut member) });
                    }
                    Err(error) => found(Member { name, modified: None, reader: Err(error.into()) }),
                }
            }
            links.report(found);
            return Ok(());
        }
    };
    // Without the index, the members before the cut can still be read in order.
    file.rewind()?;
    while let Ok(Some(mut member)) = read_zipfile_from_stream(&mut file) {
        found(Member { name: named(member.name_raw()), modified: None, reader: Ok(&mut member) });
    }
    Err(damage.into())
}
