//! Base64 as Kubernetes and Helm use it, gzip, and digests.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::PAD;
use libdeflater::{CompressionLvl, Compressor};
use sha2::{Digest, Sha256};

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
static BASE64: LazyLock<base64::engine::Simd> = LazyLock::new(|| base64::engine::Simd::standard(PAD));
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
static BASE64: LazyLock<base64::engine::GeneralPurpose> =
    LazyLock::new(|| base64::engine::GeneralPurpose::new(&base64::alphabet::STANDARD, PAD));

pub const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b, 0x08];

pub fn to_base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64.encode(bytes)
}

/// Accepts only text that `to_base64` would write again unchanged.
pub fn from_exact_base64(text: &[u8]) -> Option<Vec<u8>> {
    BASE64.decode(text).ok()
}

/// Ignores line breaks, as Go's decoder does.
pub fn from_base64(text: impl AsRef<[u8]>) -> Option<Vec<u8>> {
    let text = text.as_ref();
    from_exact_base64(text).or_else(|| {
        let joined: Vec<u8> = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
        (joined.len() < text.len()).then(|| from_exact_base64(&joined))?
    })
}

pub fn text_from_base64(text: &str) -> Option<String> {
    String::from_utf8(from_base64(text)?).ok()
}

pub fn is_base64_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | matches!(byte, b'+' | b'/' | b'=')
}

/// At the quickest level, since `redact` packs every record again.
pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = Compressor::new(CompressionLvl::new(1).unwrap_or_default());
    let mut packed = vec![0; packer.gzip_compress_bound(bytes.len())];
    let length = packer.gzip_compress(bytes, &mut packed).unwrap_or(0);
    packed.truncate(length);
    packed
}

pub fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

/// The first `digits` of the text's SHA-256.
pub fn short_digest(text: &str, digits: usize) -> String {
    hex(&Sha256::digest(text)).chars().take(digits).collect()
}
