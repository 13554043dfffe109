//! Finds the boundaries of objects in a stream of text without parsing them.

mod anchors;
mod cursor;
mod describe;
mod helm_text;
mod json;
mod noise;
mod table;
mod yaml;

use std::io::Read;

use cursor::Cursor;
use noise::Noise;

use super::Limits;
use super::logs::{self, Digest};

/// A piece of a file, told from its neighbours but not yet parsed.
pub enum Cut {
    /// A document, or one item of a list. `offset` is set where the bytes are exactly those of the stream.
    Document {
        bytes: Vec<u8>,
        line: usize,
        offset: Option<u64>,
        /// It stops without a closing bracket or a line end, so it may have been cut off.
        open_ended: bool,
    },
    ListStart,
    /// The List without its items, and the line of its end; None if it was cut short.
    ListEnd(Option<(Vec<u8>, usize)>),
    /// Helm's own text output, or a small file that describes a bundle.
    Text {
        text: String,
        line: usize,
        prompt: String,
    },
    /// A table from `kubectl get`, with the command line above it.
    Table {
        text: String,
        line: usize,
        prompt: String,
    },
    /// What `kubectl describe` prints of one object.
    Description {
        text: String,
        line: usize,
    },
    Log(Box<Digest>),
    /// A line in which the API server refused a request.
    Refusal(String),
    /// kubectl found nothing to print.
    EmptyAnswer,
    Remark {
        line: usize,
        message: String,
    },
    /// Objects may have been lost.
    Broken {
        line: usize,
        message: String,
    },
}

struct Splitter<'a> {
    cursor: Cursor<'a>,
    emit: &'a mut dyn FnMut(Cut),
    prompt: String,
    /// Logs are searched for JSON lines only.
    is_log: bool,
    limits: Limits,
}

pub fn split(reader: &mut dyn Read, is_log: bool, limits: Limits, emit: &mut dyn FnMut(Cut)) {
    let cursor = Cursor::new(reader, 1, Some(0), limits.object_bytes);
    Splitter { cursor, emit, prompt: String::new(), is_log, limits }.run();
}

pub fn split_nested(mut text: &[u8], line: usize, limits: Limits, emit: &mut dyn FnMut(Cut)) {
    let cursor = Cursor::new(&mut text, line, None, limits.object_bytes);
    Splitter { cursor, emit, prompt: String::new(), is_log: false, limits }.run();
}

pub fn is_command_or_helm_output(line: &str) -> bool {
    matches!(noise::classify(line, 0), Some(Noise::Prompt | Noise::HelmTable | Noise::HelmText))
}

/// Helm's own account of a release, or the command that asks for it.
pub fn opens_helm_output(line: &str) -> bool {
    match noise::classify(line, 0) {
        Some(Noise::Prompt) => line.split(' ').any(|word| matches!(word, "history" | "hist" | "get" | "status")),
        noise => matches!(noise, Some(Noise::HelmTable | Noise::HelmText)),
    }
}

impl Splitter<'_> {
    fn run(mut self) {
        while self.cursor.byte(0).is_some() {
            let indent = self.cursor.indent(0);
            match self.cursor.byte(indent) {
                // Files that were joined keep their byte order marks.
                Some(0xef) if self.cursor.peek(0, 3) == "\u{feff}".as_bytes() => self.cursor.advance(3),
                Some(b'{' | b'[') => {
                    self.cursor.advance(indent);
                    self.json_value();
                }
                _ if self.skip_to_audit_event() => {}
                _ if self.is_log => self.cursor.skip_line(),
                _ => self.line(indent),
            }
            if self.cursor.take_overflow() {
                let message = format!(
                    "skipped an object over {} MiB; raise --max-object-mib to read it",
                    self.cursor.limit >> 20
                );
                self.broken(message);
            }
        }
        if let Some(error) = self.cursor.error.take() {
            self.broken(format!("the file is cut off or corrupt ({error}); the objects before this point were kept"));
        }
    }

    fn line(&mut self, indent: usize) {
        let head = self.cursor.head_of_line(indent);
        match noise::classify(&head, indent) {
            Some(Noise::HelmText) => return self.helm_text(),
            Some(Noise::HelmTable) => return self.helm_table(),
            Some(Noise::LogStart) => return self.log(),
            Some(Noise::Prompt) => self.prompt = head,
            Some(Noise::Refusal) => (self.emit)(Cut::Refusal(head)),
            Some(Noise::Table) => return self.table(),
            Some(Noise::Description) if self.is_at_description() => return self.description(),
            Some(Noise::EmptyAnswer) => (self.emit)(Cut::EmptyAnswer),
            Some(Noise::Warning | Noise::Description) => {}
            None if head.starts_with("- ") || head == "-" => return self.yaml_array(indent),
            None if yaml::key_of(&head).is_some() => return self.yaml_document(indent),
            None => {}
        }
        self.cursor.skip_line();
    }

    /// One container's log in the output of `cluster-info dump`.
    fn log(&mut self) {
        let mut scanner = logs::Scanner::from_line(self.cursor.line);
        while self.cursor.byte(0).is_some() {
            let line = self.cursor.take_line();
            scanner.feed(line.as_bytes());
            if line.contains(logs::END_MARK) {
                break;
            }
        }
        for digest in scanner.finish() {
            (self.emit)(Cut::Log(Box::new(digest)));
        }
    }

    fn list_end(&self, envelope: Vec<u8>) -> Cut {
        Cut::ListEnd(Some((envelope, self.cursor.line)))
    }

    fn document(&mut self, length: usize, open_ended: bool) -> Cut {
        let (line, offset) = (self.cursor.line, self.cursor.offset);
        Cut::Document { bytes: self.cursor.take(length), line, offset, open_ended }
    }

    fn broken(&mut self, message: String) {
        (self.emit)(Cut::Broken { line: self.cursor.line, message });
    }

    fn cut_short(&mut self) {
        if self.cursor.is_sound() {
            self.broken("the list is cut off; every whole object before this point was kept".into());
        }
        (self.emit)(Cut::ListEnd(None));
    }
}
