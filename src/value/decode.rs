//! The one place where bytes become text. What is not valid becomes U+FFFD, which counts as a mask.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The UTF-16 of a file that starts with `head`: by its byte order mark or, as YAML lays down, by its zero bytes.
pub fn utf16_of(head: &[u8]) -> Option<&'static Encoding> {
    match head {
        [1..=0x7f, 0, 1..=0x7f, 0, 1..=0x7f, 0, ..] => Some(UTF_16LE),
        [0, 1..=0x7f, 0, 1..=0x7f, 0, 1..=0x7f, ..] => Some(UTF_16BE),
        _ => Encoding::for_bom(head).map(|(encoding, _)| encoding).filter(|encoding| *encoding != UTF_8),
    }
}

/// A file as UTF-8. Anything but UTF-16 passes byte for byte, so that offsets into the file hold.
pub fn stream(head: &[u8], file: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().encoding(utf16_of(head)).utf8_passthru(true).build(file)
}

/// Part of a `stream`, or bytes that are meant to be UTF-8.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode_without_bom_handling(bytes).0
}

/// A whole file.
pub fn file(bytes: &[u8]) -> Cow<'_, str> {
    utf16_of(bytes).unwrap_or(UTF_8).decode(bytes).0
}

/// With plain line ends. A Windows shell that redirects CRLF text doubles the carriage return.
pub fn with_lf(text: &str) -> Cow<'_, str> {
    if memchr::memchr(b'\r', text.as_bytes()).is_none() {
        return text.into();
    }
    text.replace("\r\r\n", "\n").replace("\r\n", "\n").into()
}
