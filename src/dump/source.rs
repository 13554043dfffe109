//! Where things were found.

use std::fmt;
use std::sync::OnceLock;

use schemars::JsonSchema;
use serde::Serialize;

use super::Limits;
use super::on_disk::OnDisk;
use crate::value::prose::never_masked;
use crate::value::time::Timestamp;

/// One argument on the command line.
#[derive(Clone, Debug)]
pub struct Input {
    pub path: String,
    /// Of a folder: the digest of its `DIGEST  RELATIVE/PATH` lines.
    pub sha256: String,
    /// Set where a newer snapshot of the same objects replaced this one.
    pub superseded: bool,
}

/// One file, on disk or in an archive.
#[derive(Debug)]
pub struct Source {
    /// With forward slashes, and `!/` after an archive's name.
    pub name: String,
    pub input: usize,
    /// Named on the command line, rather than found in a folder or archive.
    pub named: bool,
    /// Only audit events are looked for in a log.
    pub is_log: bool,
    /// Set where the text can be read again by its offset.
    pub on_disk: Option<OnDisk>,
    pub modified: Option<Timestamp>,
    pub limits: Limits,
    /// Strings that this file's collector wrote in place of real values.
    pub mangled: OnceLock<fn(&str) -> bool>,
}

impl Source {
    pub fn file_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    /// The folders and file name after the last folder called `marker`.
    pub fn after(&self, marker: &str) -> Option<Vec<&str>> {
        let parts: Vec<_> = self.name.split('/').collect();
        let at = parts.iter().rposition(|part| *part == marker)?;
        Some(parts[at + 1..].to_vec())
    }

    pub fn at(&self, line: usize) -> Place {
        Place { file: self.name.clone(), line }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Place {
    /// A member of an archive is written `bundle.tgz!/secrets.yaml`.
    pub file: String,
    pub line: usize,
}

/// Something in the input that was not read, or not as it was meant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Problem {
    #[serde(flatten)]
    pub place: Place,
    pub message: String,
}

never_masked!(Place);

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// The name without `.yaml`, `.json` and the like.
pub fn stem(file_name: &str) -> &str {
    let name = file_name.strip_suffix(".gz").unwrap_or(file_name);
    [".yaml", ".yml", ".json", ".ndjson", ".jsonl"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

/// The path without any such ending, nor one of plain text: the same for a table and its YAML.
pub fn subject(path: &str) -> &str {
    let path = stem(path);
    let path = [".txt", ".out", ".log"].iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path);
    path.strip_suffix("wide").and_then(|path| path.strip_suffix(['-', '_', '.'])).unwrap_or(path)
}
