//! The files that an argument stands for.

use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;
use walkdir::WalkDir;

use super::Error;

/// One thing to read.
pub enum Origin {
    /// A file, a folder, an archive, or `-` for standard input.
    Path(PathBuf),
    Bytes {
        name: String,
        bytes: Vec<u8>,
    },
}

impl Origin {
    /// A pipe cannot.
    pub(super) fn can_be_read_again(&self) -> bool {
        match self {
            Self::Path(path) => path != Path::new("-") && (path.is_file() || path.is_dir()),
            Self::Bytes { .. } => true,
        }
    }
}

pub(super) struct Entry {
    pub path: PathBuf,
    /// None for a pipe. An error for what is there but cannot be read as a file.
    pub size: io::Result<Option<u64>>,
}

pub(super) fn entries(root: &Path) -> Result<Vec<Entry>, Error> {
    if root == Path::new("-") {
        return Ok(vec![Entry { path: root.into(), size: Ok(None) }]);
    }
    let metadata = root.metadata().map_err(|error| Error::Unreadable(display(root), error))?;
    if !metadata.is_dir() {
        return Ok(vec![Entry { path: root.into(), size: Ok(metadata.is_file().then_some(metadata.len())) }]);
    }
    let mut entries = Vec::new();
    for found in WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(|found| found.file_name() != ".git") {
        match found {
            Ok(found) if found.file_type().is_dir() => {}
            Ok(found) => entries.extend(entry_in(root, found.into_path())),
            Err(error) => entries.push(Entry { path: error.path().unwrap_or(root).into(), size: Err(error.into()) }),
        }
    }
    Ok(entries)
}

/// A link to a folder is not followed, since it may loop or lead far from the dump. None for one
/// that stays inside, as its files are read under their own names.
fn entry_in(root: &Path, path: PathBuf) -> Option<Entry> {
    let size = match path.metadata() {
        Ok(metadata) if metadata.is_file() => Ok(Some(metadata.len())),
        Ok(metadata) if !metadata.is_dir() => Err(io::Error::other("it is a pipe, a socket or a device")),
        Ok(_) if is_inside(&path, root) => return None,
        Ok(_) => Err(io::Error::other("it is a link to a folder outside the dump; pass that folder too")),
        Err(error) if path.is_symlink() => Err(io::Error::other(format!("it is a link that leads nowhere: {error}"))),
        Err(error) => Err(error),
    };
    Some(Entry { path, size })
}

fn is_inside(path: &Path, root: &Path) -> bool {
    root.canonicalize().is_ok_and(|root| resolve(path).starts_with(root))
}

/// Where a write to this path would land, through links that lead nowhere yet too.
fn resolve(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let mut path = Path::new(".").join(path);
    for _ in 0..MOST_LINKS {
        let Ok(target) = path.read_link() else { break };
        path = path.with_file_name("").join(target);
    }
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or(path.clone())
}

/// Whether writing to `out` would change what reading `root` gives, through any kind of link.
pub fn reaches(out: &Path, root: &Path) -> bool {
    // Opening a pipe to identify it would wait for a writer.
    let identify = |path: &Path| if path.is_file() { Handle::from_path(path).ok() } else { None };
    let (existing, destination) = (identify(out), resolve(out));
    if root == Path::new("-") {
        return existing.is_some() && Handle::stdin().ok() == existing;
    }
    if (root.is_dir() || root.is_file()) && is_inside(out, root) {
        return true;
    }
    let is_it = |entry: &Entry| match &existing {
        Some(existing) => identify(&entry.path).as_ref() == Some(existing),
        None => entry.size.is_err() && destination.starts_with(resolve(&entry.path)),
    };
    entries(root).is_ok_and(|entries| entries.iter().any(is_it))
}

pub(super) fn display(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
