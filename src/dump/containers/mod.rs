//! Archives and compression, recognised by content. Nothing is unpacked to disk.

mod bzip2;
mod gzip;
mod links;
mod tar;
mod unopened;
mod xz;
mod zip;
mod zstd;

use std::io::{self, Read};
use std::path::Path;

use crate::value::time::Timestamp;

const CONTAINERS: &[Container] =
    &[gzip::ENTRY, bzip2::ENTRY, xz::ENTRY, zstd::ENTRY, zip::ENTRY, tar::ENTRY, unopened::SEVEN_ZIP, unopened::RAR];

/// Bytes enough for every `sniff`.
pub const HEAD: usize = 512;

type Open = fn(Blob<'_>, &mut dyn FnMut(Member<'_>)) -> io::Result<()>;

pub struct Container {
    sniff: fn(head: &[u8]) -> bool,
    /// Hands each thing inside to the callback.
    pub open: Open,
}

pub struct Blob<'a> {
    pub reader: &'a mut dyn Read,
    /// Set for a file on disk, which can also be read out of order.
    pub path: Option<&'a Path>,
}

pub struct Member<'a> {
    /// None for the one stream inside a compressed file.
    pub name: Option<String>,
    pub modified: Option<Timestamp>,
    pub reader: io::Result<&'a mut dyn Read>,
}

impl<'a> Member<'a> {
    fn stream(reader: &'a mut dyn Read) -> Self {
        Self { name: None, modified: None, reader: Ok(reader) }
    }
}

pub fn recognise(head: &[u8]) -> Option<&'static Container> {
    CONTAINERS.iter().find(|container| (container.sniff)(head))
}
