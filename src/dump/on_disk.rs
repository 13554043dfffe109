//! Reads parts of plain files again.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

/// Enough for a thread each, and far below any system's limit.
const MOST_OPEN: usize = 32;

/// The files of one dump that were read last. Opening a file costs more than reading an object from it.
#[derive(Clone, Debug, Default)]
pub struct OpenFiles(Arc<Mutex<VecDeque<Handle>>>);

type Handle = (Arc<Path>, File);

#[derive(Debug)]
pub struct OnDisk {
    path: Arc<Path>,
    open: OpenFiles,
}

impl OnDisk {
    pub fn new(path: PathBuf, open: &OpenFiles) -> Self {
        Self { path: path.into(), open: open.clone() }
    }

    pub fn is_empty(&self) -> bool {
        self.path.metadata().is_ok_and(|file| file.len() == 0)
    }

    /// None if the file no longer has that part.
    pub fn read(&self, offset: u64, length: usize) -> Option<Vec<u8>> {
        let mut file = self.take_open().or_else(|| File::open(&self.path).ok())?;
        let mut part = vec![0; length];
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut part)).ok()?;
        let mut open = self.open.0.lock();
        open.truncate(MOST_OPEN - 1);
        open.push_front((self.path.clone(), file));
        Some(part)
    }

    /// A handle has a position, so only one thread holds it at a time.
    fn take_open(&self) -> Option<File> {
        let mut open = self.open.0.lock();
        let at = open.iter().position(|(path, _)| Arc::ptr_eq(path, &self.path))?;
        Some(open.remove(at)?.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_gives_its_own_text_and_few_stay_open() {
        let (folder, open) = (tempfile::tempdir().unwrap(), OpenFiles::default());
        let write = |number: usize| {
            let path = folder.path().join(number.to_string());
            std::fs::write(&path, format!("file {number:03}")).unwrap();
            OnDisk::new(path, &open)
        };
        let files: Vec<_> = (0..3 * MOST_OPEN).map(write).collect();
        for (number, file) in files.iter().enumerate().chain(files.iter().enumerate().rev()) {
            assert_eq!(file.read(5, 3).unwrap(), format!("{number:03}").as_bytes());
            assert_eq!(file.read(0, 4).unwrap(), b"file");
        }
        assert_eq!(open.0.lock().len(), MOST_OPEN);
        std::fs::write(&files[0].path, "file").unwrap();
        assert_eq!(files[0].read(5, 3), None);
    }
}
