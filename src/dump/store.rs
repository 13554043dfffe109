//! A handle to an object's text, so that no dump is ever held whole.

use memchr::memchr_iter;

use super::on_disk::OnDisk;
use crate::value::encoding::{from_exact_base64, is_base64_byte, to_base64};

#[derive(Debug)]
pub enum Stored {
    InFile { offset: u64, length: usize },
    Packed { text: Box<[u8]>, blob: Option<Box<Blob>> },
}

/// A long run of base64, kept decoded. Release records are most of a dump, and no quick compressor
/// shrinks their two layers of base64, while decoding them saves 44%.
#[derive(Debug)]
pub struct Blob {
    position: usize,
    layers: u8,
    bytes: Box<[u8]>,
}

const LONG_LINE: usize = 2048;

impl Stored {
    pub fn pack(text: &[u8]) -> Self {
        let squeeze = |text: &[u8]| Box::from(lz4_flex::compress_prepend_size(text).as_slice());
        match find_blob(text) {
            Some((blob, end)) => Self::Packed {
                text: squeeze(&[&text[..blob.position], &text[end..]].concat()),
                blob: Some(Box::new(blob)),
            },
            None => Self::Packed { text: squeeze(text), blob: None },
        }
    }

    pub fn bytes_in_memory(&self) -> usize {
        match self {
            Self::InFile { .. } => 0,
            Self::Packed { text, blob } => text.len() + blob.as_ref().map_or(0, |blob| blob.bytes.len()),
        }
    }

    /// None if the file no longer has it.
    pub fn load(&self, file: Option<&OnDisk>) -> Option<Vec<u8>> {
        match self {
            Self::InFile { offset, length } => file?.read(*offset, *length),
            Self::Packed { text, blob } => {
                let text = lz4_flex::decompress_size_prepended(text).ok()?;
                let Some(blob) = blob else { return Some(text) };
                let encoded = (1..blob.layers).fold(to_base64(&blob.bytes), |inner, _| to_base64(inner));
                let (before, after) = text.split_at_checked(blob.position)?;
                Some([before, encoded.as_bytes(), after].concat())
            }
        }
    }
}

/// The first long run of base64, and where it ends.
fn find_blob(text: &[u8]) -> Option<(Blob, usize)> {
    let mut start = 0;
    memchr_iter(b'\n', text).chain([text.len()]).find_map(|end| {
        let line = std::mem::replace(&mut start, end + 1)..end;
        let middle = (line.len() > LONG_LINE).then(|| line.start + line.len() / 2)?;
        let position = memchr::memrchr3(b' ', b'"', b'\n', &text[..middle]).map_or(0, |at| at + 1);
        let end = memchr::memchr3(b'"', b'\r', b'\n', &text[middle..]).map_or(end, |at| middle + at);
        let once = from_exact_base64(&text[position..end]).filter(|_| is_base64_byte(text[middle]))?;
        let (layers, bytes) = from_exact_base64(&once).map_or((1, once), |twice| (2, twice));
        Some((Blob { position, layers, bytes: bytes.into() }, end))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_text_comes_back_unchanged_and_base64_is_kept_decoded() {
        let payload: Vec<u8> = (0..9000_u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
        let text = format!("data:\n  release: {}\nkind: Secret\n", to_base64(to_base64(&payload)));
        let stored = Stored::pack(text.as_bytes());
        assert!(matches!(&stored, Stored::Packed { blob: Some(blob), .. } if *blob.bytes == payload));
        assert_eq!(stored.load(None).unwrap(), text.as_bytes());
    }
}
