//! The private key under which equal values get the same stand-in in every copy.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use crate::mask::StandIns;
use crate::query::Error;
use crate::value::encoding::hex;
use crate::value::prose::{called, prose, said};

const BYTES: usize = 32;

/// The stand-ins of the key in a file, and whether the file had to be made.
pub fn stand_ins(path: &Path) -> Result<(StandIns, bool), Error> {
    let name = called(path.to_string_lossy());
    let failed = |error: io::Error| Error::new(prose!("cannot use {} as the key: {}", name, said(error.to_string())));
    let is_new = create(path).map_err(failed)?;
    let text = fs::read(path).map_err(failed)?;
    // A short or a chosen key could be guessed, and then so could every value.
    let key = Some(text.trim_ascii()).filter(|key| key.len() == 2 * BYTES && key.iter().all(u8::is_ascii_hexdigit));
    match key.and_then(StandIns::keyed) {
        Some(stand_ins) => Ok((stand_ins, is_new)),
        None => Err(Error::new(prose!("{} is no key of ours; name a file that does not exist, and one is made", name))),
    }
}

/// False if it exists.
fn create(path: &Path) -> io::Result<bool> {
    if path.exists() {
        return Ok(false);
    }
    let mut key = [0; BYTES];
    getrandom::fill(&mut key).map_err(|error| io::Error::other(error.to_string()))?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Ok(mut file) => writeln!(file, "{}", hex(&key)).map(|()| true),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(error),
    }
}
