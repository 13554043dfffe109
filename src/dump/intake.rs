//! Walks the inputs, opens containers, and shares the parsing out between threads.
//! It owns the limits, the digests and the names of files, so that no format repeats them.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::containers::{self, Blob};
use super::digest::FileDigest;
use super::fact::Reading;
use super::on_disk::{OnDisk, OpenFiles};
use super::paste::Restored;
use super::sort::{self, Sort};
use super::source::{Input, Source};
use super::split::{self, Cut};
use super::walk::{self, Entry, Origin, display};
use super::{Error, Limits, layouts, logs};
use super::{Write, piece, writes};
use crate::value::decode;
use crate::value::encoding::hex;
use crate::value::time::Timestamp;

/// All that was found, in the order of reading, whatever the number of threads.
pub struct Harvest {
    pub inputs: Vec<Input>,
    pub files: Vec<(Arc<Source>, Vec<Reading>)>,
    /// The files of which only the earliest write was kept, since there were too many.
    pub thinned_logs: BTreeSet<String>,
}

#[derive(Clone, Copy)]
pub enum Sought<'a> {
    All,
    /// In a second reading.
    Writes {
        files: &'a BTreeSet<String>,
        /// The text of each wanted event has one of these, so the others need not be parsed.
        hints: &'a AhoCorasick,
        is_wanted: &'a (dyn Fn(&Write) -> bool + Sync),
    },
}

const BATCH_BYTES: usize = 256 << 10;

type Batch = Vec<(usize, Arc<Source>, Cut)>;
type FoundByFile = Vec<(usize, Vec<Reading>)>;

struct Results<'a> {
    sought: Sought<'a>,
    /// For each input.
    can_be_read_again: Vec<bool>,
    batches: Mutex<Vec<(usize, FoundByFile)>>,
    waiting: AtomicUsize,
    bytes_of_writes: AtomicUsize,
}

impl Results<'_> {
    fn has_too_many_writes(&self) -> bool {
        self.bytes_of_writes.load(Ordering::Relaxed) > writes::MOST_BYTES
    }

    /// Drops what is not sought, or cannot be kept.
    fn sift(&self, source: &Source, readings: &mut Vec<Reading>) {
        if let Sought::Writes { is_wanted, .. } = self.sought {
            readings.retain(|reading| reading.write().is_some_and(is_wanted));
            readings.shrink_to_fit();
        } else if self.can_be_read_again[source.input] {
            let bytes = readings.iter().filter_map(Reading::write).map(Write::bytes_in_memory).sum();
            self.bytes_of_writes.fetch_add(bytes, Ordering::Relaxed);
            if self.has_too_many_writes() {
                writes::keep_earliest(readings);
            }
        }
    }
}

struct Intake<'a, 'scope> {
    scope: &'a rayon::Scope<'scope>,
    results: &'scope Results<'scope>,
    limits: Limits,
    expanded: &'a Cell<u64>,
    sources: Vec<Arc<Source>>,
    open_files: OpenFiles,
    batch: Batch,
    batch_bytes: usize,
    batches_sent: usize,
}

/// A file on its way to becoming a `Source`.
#[derive(Clone)]
struct Incoming {
    name: String,
    input: usize,
    named: bool,
    path: Option<PathBuf>,
    modified: Option<Timestamp>,
    nesting: usize,
}

pub fn read(
    origins: &[Origin],
    limits: Limits,
    sought: Sought,
    progress: &(dyn Fn(u64, Option<u64>) + Sync),
) -> Result<Harvest, Error> {
    let list = |origin: &Origin| match origin {
        Origin::Path(path) => walk::entries(path),
        Origin::Bytes { .. } => Ok(Vec::new()),
    };
    let listings = origins.iter().map(list).collect::<Result<Vec<_>, _>>()?;
    let total = listings.iter().flatten().filter_map(|entry| entry.size.as_ref().ok().copied()).sum();
    let results = Results {
        sought,
        can_be_read_again: origins.iter().map(Origin::can_be_read_again).collect(),
        batches: Mutex::default(),
        waiting: 0.into(),
        bytes_of_writes: 0.into(),
    };
    let (expanded, read_so_far) = (Cell::new(0), Cell::new(0));
    let on_read = |count: usize| progress(read_so_far.replace(read_so_far.get() + count as u64), total);
    let (inputs, sources) = rayon::in_place_scope(|scope| {
        let (sources, batch) = (Vec::new(), Vec::new());
        let mut intake = Intake {
            scope,
            results: &results,
            limits,
            expanded: &expanded,
            sources,
            open_files: OpenFiles::default(),
            batch,
            batch_bytes: 0,
            batches_sent: 0,
        };
        let mut inputs = Vec::new();
        for (origin, mut entries) in origins.iter().zip(listings) {
            if matches!(sought, Sought::Writes { .. }) && !origin.can_be_read_again() {
                entries.clear();
            }
            inputs.push(match origin {
                Origin::Path(root) => intake.path(inputs.len(), root, entries, &on_read),
                Origin::Bytes { name, bytes } => intake.bytes(inputs.len(), name, bytes),
            });
        }
        intake.send();
        (inputs, intake.sources)
    });
    let mut batches = std::mem::take(&mut *results.batches.lock());
    batches.sort_by_key(|(number, _)| *number);
    let mut files: Vec<_> = sources.into_iter().map(|source| (source, Vec::new())).collect();
    for (file, found) in batches.into_iter().flat_map(|(_, batch)| batch) {
        files[file].1.extend(found);
    }
    // Which writes were kept before there were too many depends on the threads, and the result must not.
    let mut thinned_logs = BTreeSet::new();
    for (source, readings) in files.iter_mut().filter(|_| results.has_too_many_writes()) {
        if results.can_be_read_again[source.input] && writes::keep_earliest(readings) {
            thinned_logs.insert(source.name.clone());
        }
    }
    Ok(Harvest { inputs, files, thinned_logs })
}

impl Intake<'_, '_> {
    fn bytes(&mut self, input: usize, name: &str, mut bytes: &[u8]) -> Input {
        let sha256 = hex(&Sha256::digest(bytes));
        self.blob(
            Incoming { name: name.into(), input, named: true, path: None, modified: None, nesting: 0 },
            &mut bytes,
        );
        Input { path: name.into(), sha256, superseded: false }
    }

    fn path(&mut self, input: usize, root: &Path, entries: Vec<Entry>, on_read: &dyn Fn(usize)) -> Input {
        let (mut listing, mut own_digest) = (Sha256::new(), None);
        for Entry { path, size } in entries {
            let (named, is_stdin) = (path == root, path == Path::new("-"));
            let name = if is_stdin { "(standard input)".into() } else { display(&path) };
            let on_disk = matches!(size, Ok(Some(_))).then(|| path.clone());
            let origin = Incoming { name, input, named, path: on_disk, modified: None, nesting: 0 };
            let opened: io::Result<Box<dyn Read>> = match size {
                Err(error) => {
                    self.unreadable(origin, &error);
                    continue;
                }
                Ok(_) if is_stdin => Ok(Box::new(io::stdin())),
                Ok(_) => File::open(&path).map(|file| Box::new(file) as _),
            };
            let (digest, scope) = (Arc::<FileDigest>::default(), self.scope);
            let is_first_reading = matches!(self.results.sought, Sought::All);
            match opened {
                Err(error) => self.unreadable(origin, &error),
                Ok(inner) => {
                    let mut reader = Watched(inner, |bytes: &[u8]| {
                        if is_first_reading {
                            digest.update(bytes, scope);
                        }
                        on_read(bytes.len());
                        Ok(())
                    });
                    self.blob(origin, &mut reader);
                    // The digest covers the whole file; an error here has been reported above.
                    io::copy(&mut reader, &mut io::sink()).ok();
                }
            }
            let digest = digest.finish();
            listing.update(format!("{digest}  {}\n", display(path.strip_prefix(root).unwrap_or(&path))));
            own_digest = named.then_some(digest);
        }
        Input { path: display(root), sha256: own_digest.unwrap_or_else(|| hex(&listing.finalize())), superseded: false }
    }

    fn blob(&mut self, origin: Incoming, reader: &mut dyn Read) {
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
            let mut inner = Incoming { path: None, nesting: origin.nesting + 1, ..origin.clone() };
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

    fn text(&mut self, mut origin: Incoming, head: &[u8], reader: &mut dyn Read) {
        let sort = sort::of(&origin.name, origin.named, head);
        if sort == Sort::Irrelevant
            || matches!(self.results.sought, Sought::Writes { files, .. } if !files.contains(&origin.name))
        {
            return;
        }
        // Offsets into text that was converted say nothing of the file.
        if decode::utf16_of(head).is_some() {
            origin.path = None;
        }
        let source = self.add_source(origin, sort == Sort::Log);
        let mut reader = decode::stream(head, reader);
        if layouts::describes_bundle(&source) {
            return self.description(&source, &mut reader);
        }
        match sort {
            Sort::Corrupt => {
                let message = "holds NUL bytes, so it is not text in one encoding; save it again as UTF-8".into();
                self.push(&source, Cut::Broken { line: 1, message });
            }
            Sort::Binary => {
                self.push(&source, Cut::Remark { line: 1, message: "is neither text nor a known archive".into() });
            }
            _ => {
                let mut tap = logs::Tap::new(&source, head, &mut reader);
                self.split(&source, &mut tap);
                for digest in tap.finish() {
                    self.push(&source, Cut::Log(Box::new(digest)));
                }
            }
        }
    }

    /// Any text but a log may have passed through a terminal, a mail or a chat.
    fn split(&mut self, source: &Arc<Source>, reader: &mut dyn Read) {
        if source.is_log {
            return split::split(reader, true, self.limits, &mut |cut| self.push(source, cut));
        }
        let altered = Cell::new(false);
        split::split(&mut Restored::new(reader, &altered), false, self.limits, &mut |mut cut| {
            if let Cut::Document { offset, .. } = &mut cut {
                offset.take_if(|_| altered.get());
            }
            self.push(source, cut);
        });
    }

    /// A small file that describes a bundle is kept as text.
    fn description(&mut self, source: &Arc<Source>, reader: &mut dyn Read) {
        const MOST_BYTES: u64 = 16 << 20;
        let mut bytes = Vec::new();
        if let Err(error) = reader.take(MOST_BYTES).read_to_end(&mut bytes) {
            self.push(source, Cut::Broken { line: 1, message: format!("cannot be read to its end: {error}") });
        }
        self.push(source, Cut::Text { text: decode::text(&bytes).into(), line: 1, prompt: String::new() });
    }

    fn unreadable(&mut self, origin: Incoming, error: &io::Error) {
        let is_log = sort::of(&origin.name, origin.named, &[]) == Sort::Log;
        let source = self.add_source(origin, is_log);
        let message = match error.kind() {
            io::ErrorKind::Unsupported => error.to_string(),
            _ => format!("cannot be read to its end: {error}"),
        };
        self.push(&source, Cut::Broken { line: 1, message });
    }

    fn add_source(
        &mut self,
        Incoming { name, input, named, path, modified, .. }: Incoming,
        is_log: bool,
    ) -> Arc<Source> {
        let (limits, mangled) = (self.limits, OnceLock::new());
        let on_disk = path.map(|path| OnDisk::new(path, &self.open_files));
        let source = Arc::new(Source { name, input, named, is_log, on_disk, modified, limits, mangled });
        self.sources.push(source.clone());
        source
    }

    fn push(&mut self, source: &Arc<Source>, cut: Cut) {
        if let (Sought::Writes { hints, .. }, Cut::Document { bytes, .. }) = (self.results.sought, &cut)
            && !hints.is_match(bytes)
        {
            return;
        }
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
            let mut cuts = batch.into_iter().peekable();
            while let Some((file, source, cut)) = cuts.next() {
                let mut readings = Vec::new();
                piece::interpret(&source, cut, &mut readings);
                while let Some((.., cut)) = cuts.next_if(|(next, ..)| *next == file) {
                    piece::interpret(&source, cut, &mut readings);
                }
                results.sift(&source, &mut readings);
                found.push((file, readings));
            }
            results.batches.lock().push((number, found));
            results.waiting.fetch_sub(1, Ordering::Relaxed);
        };
        if results.waiting.fetch_add(1, Ordering::Relaxed) < 8 * (rayon::current_num_threads() - 1) {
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
