//! Archives that are only recognised, so that the report can say how to unpack them.

use std::io;

use super::Container;

pub const SEVEN_ZIP: Container =
    Container { sniff: |head| head.starts_with(b"7z\xbc\xaf\x27\x1c"), open: |_, _| refuse("7z", "7z x") };

pub const RAR: Container =
    Container { sniff: |head| head.starts_with(b"Rar!\x1a\x07"), open: |_, _| refuse("rar", "unrar x") };

fn refuse(format: &str, command: &str) -> io::Result<()> {
    let advice = format!("is a {format} archive, which is not read; unpack it with `{command}` and pass what it holds");
    Err(io::Error::new(io::ErrorKind::Unsupported, advice))
}
