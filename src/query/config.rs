//! The files given with `--config`. None is ever looked for: not in a dump, and not in the working folder.

use std::io::Read;
use std::path::PathBuf;

use super::Error;
use crate::mask::hide_values_of;
pub use crate::rules::config::Config;
use crate::rules::config::Mistake;
use crate::value::decode;
use crate::value::prose::{called, prose, said};

const MOST_BYTES: u64 = 1 << 20;

/// From here on, every output of this process hides the values of its `mask.keys`.
pub fn load(paths: &[PathBuf]) -> Result<Config, Error> {
    let mut config = Config::default();
    for path in paths {
        let (name, mut bytes) = (path.to_string_lossy(), Vec::new());
        let read = std::fs::File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|error| {
            Error::new(prose!("cannot read the configuration {}: {}", called(&name), said(error.to_string())))
        })?;
        if bytes.len() as u64 > MOST_BYTES {
            return Err(Error::new(prose!("{}:1: a configuration file may have 1 MiB at most", called(&name))));
        }
        let added = config.add(&name, &decode::with_lf(&decode::file(&bytes)));
        added.map_err(|Mistake { place, message }| Error::new(prose!("{}: {}", place, message)))?;
    }
    hide_values_of(&config.mask_keys).map_err(|_| Error::new("mask.keys has too many names"))?;
    Ok(config)
}

#[cfg(test)]
pub use crate::rules::config::schema;
