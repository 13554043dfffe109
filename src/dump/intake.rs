//! Walks the inputs, opens containers, and shares the parsing out between threads.
//! It owns the limits, the digests and the names of files, so that no format repeats them.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use encoding_rs_io::DecodeReaderBytesBuilder;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::containers::{self, Blob};
use super::piece::{self, Found};
use super::source::{Input, Source};
use super::split::{self, Cut};
use super::{Error, Limits, layouts};
use crate::value::encoding::hex;
use crate::value::time::Timestamp;

/// All that was found, in the order of reading, whatever the number of threads.
pub struct Harvest {
    pub inputs: Vec<Input>,
    pub files: Vec<(Arc<Source>, Vec<Found>)>,
}

const BATCH_BYTES: usize = 256 << 10;

type Batch = Vec<(usize, Arc<Source>, Cut)>;
type FoundByFile = Vec<(usize, Vec<Found>)>;

#[derive(Default)]
struct Results {
    batches: Mutex<Vec<(usize, FoundByFile)>>,
    waiting: AtomicUsize,
}

struct Intake<'a, 'scope> {
    scope: &'a rayon::Scope<'scope>,
    results: &'scope Results,
    limits: Limits,
    expanded: &'a Cell<u64>,
    sources: Vec<Arc<Source>>,
    batch: Batch,
    batch_bytes: usize,
    batches_sent: usize,
}

#[derive(Clone)]
struct Origin {
    name: String,
    input: usize,
    named: bool,
    path: Option<PathBuf>,
    modified: Option<Timestamp>,
    nesting: usize,
}

pub fn read(paths: &[PathBuf], limits: Limits, progress: &(dyn Fn(u64, Option<u64>) + Sync)) -> Result<Harvest, Error> {
    let listings = paths.iter().map(|path| files_in(path)).collect::<Result<Vec<_>, _>>()?;
    let total = listings.iter().flatten().map(|file| file.size).sum();
    let (results, expanded, read_so_far) = (Results::default(), Cell::new(0), Cell::new(0));
    let on_read = |count: usize| progress(read_so_far.replace(read_so_far.get() + count as u64), total);
    let (inputs, sources) = rayon::in_place_scope(|scope| {
        let (sources, batch) = (Vec::new(), Vec::new());
        let mut intake = Intake {
            scope,
            results: &results,
            limits,
            expanded: &expanded,
            sources,
            batch,
            batch_bytes: 0,
            batches_sent: 0,
        };
        let numbered = paths.iter().zip(listings).enumerate();
        let inputs = numbered.map(|(input, (path, files))| intake.input(input, path, files, &on_read)).collect();
        intake.send();
        (inputs, intake.sources)
    });
    let mut batches = results.batches.into_inner().unwrap_or_else(PoisonError::into_inner);
    batches.sort_by_key(|(number, _)| *number);
    let mut files: Vec<_> = sources.into_iter().map(|source| (source, Vec::new())).collect();
    for (file, found) in batches.into_iter().flat_map(|(_, batch)| batch) {
        files[file].1.extend(found);
    }
    Ok(Harvest { inputs, files })
}

struct Listed {
    path: PathBuf,
    /// None for a pipe.
    size: Option<u64>,
}

fn files_in(root: &Path) -> Result<Vec<Listed>, Error> {
    if root == Path::new("-") {
        return Ok(vec![Listed { path: root.into(), size: None }]);
    }
    let metadata = root.metadata().map_err(|error| Error::Unreadable(display(root), error))?;
    if !metadata.is_dir() {
        return Ok(vec![Listed { path: root.into(), size: metadata.is_file().then_some(metadata.len()) }]);
    }
    // A link to a file is read; a link to a folder is not followed, since it may loop or lead out of the dump.
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(|entry| entry.file_name() != ".git");
    let listed = entries.filter_map(|entry| match entry {
        Ok(entry) => {
            let metadata = entry.path().metadata().ok().filter(|metadata| metadata.is_file())?;
            Some(Listed { path: entry.into_path(), size: Some(metadata.len()) })
        }
        Err(error) => Some(Listed { path: error.path()?.into(), size: Some(0) }),
    });
    Ok(listed.collect())
}

fn display(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

impl Intake<'_, '_> {
    fn input(&mut self, input: usize, root: &Path, files: Vec<Listed>, on_read: &dyn Fn(usize)) -> Input {
        let (mut listing, mut own_digest) = (Sha256::new(), None);
        for Listed { path, size } in files {
            let (named, is_stdin) = (path == root, path == Path::new("-"));
            let name = if is_stdin { "(standard input)".into() } else { display(&path) };
            let origin = Origin { name, input, named, path: size.map(|_| path.clone()), modified: None, nesting: 0 };
            let opened: io::Result<Box<dyn Read>> =
                if is_stdin { Ok(Box::new(io::stdin())) } else { File::open(&path).map(|file| Box::new(file) as _) };
            let mut digest = Sha256::new();
            match opened {
                Err(error) => self.unreadable(origin, &error),
                Ok(inner) => {
                    let mut reader = Watched(inner, |bytes: &[u8]| {
                        digest.update(bytes);
                        on_read(bytes.len());
                        Ok(())
                    });
                    self.blob(origin, &mut reader);
                    // The digest covers the whole file; an error here has been reported above.
                    io::copy(&mut reader, &mut io::sink()).ok();
                }
            }
            let digest = hex(&digest.finalize());
            listing.update(format!("{digest}  {}\n", display(path.strip_prefix(root).unwrap_or(&path))));
            own_digest = named.then_some(digest);
        }
        Input { path: display(root), sha256: own_digest.unwrap_or_else(|| hex(&listing.finalize())), superseded: false }
    }

    fn blob(&mut self, origin: Origin, reader: &mut dyn Read) {
        let mut head = Vec::with_capacity(containers::HEAD);
        if let Err(error) = reader.take(containers::HEAD as u64).read_to_end(&mut head) {
            return self.unreadable(origin, &error);
        }
        let mut whole = head.as_slice().chain(reader);
        let Some(container) = containers::recognise(&head) else { return self.text(origin, &head, &mut whole) };
        if origin.nesting >= self.limits.nesting {
            let cause = format!("archives nest more than {} deep; raise --max-nesting to read it", self.limits.nesting);
            return self.unreadable(origin, &io::Error::other(cause));
        }
        let (expanded, most) = (self.expanded, self.limits.expanded_bytes);
        let count = |bytes: &[u8]| match expanded.replace(expanded.get() + bytes.len() as u64) > most {
            true => {
                Err(io::Error::other(format!("the dump expands to over {} MiB; raise --max-expanded-mib", most >> 20)))
            }
            false => Ok(()),
        };
        let opened = (container.open)(Blob { reader: &mut whole, path: origin.path.as_deref() }, &mut |member| {
            let mut inner = Origin { path: None, nesting: origin.nesting + 1, ..origin.clone() };
            if let Some(name) = member.name {
                inner.name = format!("{}!/{}", origin.name, name.trim_start_matches("./"));
                (inner.named, inner.modified) = (false, member.modified);
            }
            match member.reader {
                Ok(reader) => self.blob(inner, &mut Watched(reader, count)),
                Err(error) => self.unreadable(inner, &error),
            }
        });
        if let Err(error) = opened {
            self.unreadable(origin, &error);
        }
    }

    fn text(&mut self, mut origin: Origin, head: &[u8], reader: &mut dyn Read) {
        // The metadata that macOS adds to archives bears the name of the file that it describes.
        if !origin.named && origin.name.rsplit('/').next().is_some_and(|name| name.starts_with("._")) {
            return;
        }
        let utf16 = match head {
            [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, 1..=0x7f, 0, ..] => Some(encoding_rs::UTF_16LE),
            [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, 0, 1..=0x7f, ..] => Some(encoding_rs::UTF_16BE),
            _ => None,
        };
        let mut decoded;
        let reader: &mut dyn Read = if utf16.is_some() {
            origin.path = None;
            decoded = DecodeReaderBytesBuilder::new().encoding(utf16).strip_bom(true).build(reader);
            &mut decoded
        } else {
            reader
        };
        let source = self.add_source(origin);
        if layouts::describes_bundle(&source) {
            let mut bytes = Vec::new();
            reader.take(1 << 20).read_to_end(&mut bytes).ok();
            self.push(
                &source,
                Cut::Text { text: String::from_utf8_lossy(&bytes).into(), line: 1, prompt: String::new() },
            );
        } else if utf16.is_some() || !head.contains(&0) {
            split::split(reader, source.is_log(), self.limits, &mut |cut| self.push(&source, cut));
        }
    }

    fn unreadable(&mut self, origin: Origin, error: &io::Error) {
        let source = self.add_source(origin);
        self.push(&source, Cut::Broken { line: 1, message: format!("cannot be read to its end: {error}") });
    }

    fn add_source(&mut self, Origin { name, input, named, path, modified, .. }: Origin) -> Arc<Source> {
        let source =
            Arc::new(Source { name, input, named, path, modified, limits: self.limits, mangled: OnceLock::new() });
        self.sources.push(source.clone());
        source
    }

    fn push(&mut self, source: &Arc<Source>, cut: Cut) {
        self.batch_bytes += 64 + if let Cut::Document { bytes, .. } = &cut { bytes.len() } else { 0 };
        self.batch.push((self.sources.len() - 1, source.clone(), cut));
        if self.batch_bytes >= BATCH_BYTES {
            self.send();
        }
    }

    /// When the other threads are behind, the reading thread parses the batch itself. That bounds
    /// the memory in use and keeps every thread busy.
    fn send(&mut self) {
        let (batch, number, results) = (std::mem::take(&mut self.batch), self.batches_sent, self.results);
        (self.batch_bytes, self.batches_sent) = (0, number + 1);
        let work = move || {
            let mut found = FoundByFile::new();
            for (file, source, cut) in batch {
                let mut in_file = found.pop_if(|(last, _)| *last == file).map_or_else(Vec::new, |(_, earlier)| earlier);
                piece::interpret(&source, cut, &mut in_file);
                found.push((file, in_file));
            }
            results.batches.lock().unwrap_or_else(PoisonError::into_inner).push((number, found));
            results.waiting.fetch_sub(1, Ordering::Relaxed);
        };
        if results.waiting.fetch_add(1, Ordering::Relaxed) < 4 * (rayon::current_num_threads() - 1) {
            self.scope.spawn(|_| work());
        } else {
            work();
        }
    }
}

/// Shows every byte read to a function, which may stop the reading.
struct Watched<R, F>(R, F);

impl<R: Read, F: FnMut(&[u8]) -> io::Result<()>> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        (self.1)(&buffer[..count]).map(|()| count)
    }
}
