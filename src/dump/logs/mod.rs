//! Logs of containers and pipelines. Each is read once, as a stream, and only a few of its lines are kept.

mod command;
mod copy;
mod owner;
mod pipeline;
mod scanner;
mod telling;

use std::io::{self, Read};
use std::sync::Arc;

pub use command::Command;
pub use copy::Mask;
pub(super) use owner::Owners;
pub use pipeline::{Failure, Run};
pub(super) use scanner::{END_MARK, Scanner};
use telling::Line;

use super::Place;
use super::source::{self, Source};
use crate::value::decode;

/// What is kept of one log, or of one container's part in a file that holds several.
#[derive(Default)]
pub struct Digest {
    /// Where the text itself says whose log it is. The rest is told by the file's path.
    subject: Option<Subject>,
    telling: telling::Telling,
    run: Run,
    /// It comes from a redacted copy, which carries only what counted in the original.
    is_copy: bool,
}

/// The namespace and the container are empty where they are not given.
#[derive(Default)]
struct Subject {
    namespace: String,
    pod: String,
    container: String,
    is_previous: bool,
}

pub struct Log {
    pub(super) source: Arc<Source>,
    digest: Digest,
}

impl Log {
    pub(super) fn new(source: &Arc<Source>, digest: Digest) -> Self {
        Self { source: source.clone(), digest }
    }

    pub fn place(&self, line: usize) -> Place {
        self.source.at(line)
    }

    /// The lines that best tell what went wrong, in their order.
    pub fn telling_lines(&self) -> Vec<&Line> {
        self.digest.telling.best()
    }

    /// What it shows of Helm being run.
    pub fn run(&self) -> &Run {
        &self.digest.run
    }
}

/// What pasted text shows of Helm being run.
pub fn run_in(text: &str) -> Run {
    let mut scanner = Scanner::from_line(1);
    scanner.feed(text.as_bytes());
    scanner.finish().into_iter().map(|digest| digest.run).rfind(|run| run.failure.is_some()).unwrap_or_default()
}

/// Scans a file for what a log tells, while the splitter reads it for documents.
pub(super) struct Tap<'a> {
    reader: &'a mut dyn Read,
    /// None for a file of objects, where an error's words are someone's data.
    scanner: Option<Scanner>,
    /// It was given by name, and nothing says that it is a log.
    needs_proof: bool,
    is_a_named_log: bool,
}

impl<'a> Tap<'a> {
    pub fn new(source: &Source, head: &[u8], reader: &'a mut dyn Read) -> Self {
        let (name, head) = (source.file_name(), decode::file(head));
        let is_data = source::stem(name) != name.trim_end_matches(".gz")
            || ["apiVersion", "\"kind\"", "auditID"].iter().any(|key| head.contains(key));
        let is_called_a_log = name.contains("log");
        Self {
            reader,
            scanner: (!is_data).then(|| Scanner::from_line(1)),
            needs_proof: source.named && !is_called_a_log,
            is_a_named_log: source.named && is_called_a_log,
        }
    }

    pub fn finish(self) -> Vec<Digest> {
        let mut digests = self.scanner.map(Scanner::finish).unwrap_or_default();
        digests.retain(|digest| {
            let tells = !digest.telling.is_empty() && (digest.subject.is_some() || !self.needs_proof);
            tells || !digest.run.is_empty() || self.is_a_named_log
        });
        digests
    }
}

impl Read for Tap<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        if let Some(scanner) = &mut self.scanner {
            scanner.feed(&buffer[..count]);
        }
        Ok(count)
    }
}
