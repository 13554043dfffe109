//! Standard output, for a result that may be too large to hold whole.

use std::io::{self, Write};
use std::process::ExitCode;

use super::Outcome;
use crate::query::terms::decode;
use crate::query::terms::text::visible;

const PART_BYTES: usize = 64 << 10;

/// It escapes what a terminal would obey, and keeps the first error for `finish`.
#[derive(Default)]
pub struct Printer {
    pending: Vec<u8>,
    error: Option<io::Error>,
}

impl Printer {
    pub fn text(&mut self, text: &str) {
        self.add(text.as_bytes());
    }

    /// Text that has been escaped. Colours are dropped for a pipe or under `NO_COLOR`.
    pub fn styled(&mut self, text: &str) {
        self.print(self.pending.len());
        if self.error.is_none() {
            let mut out: Box<dyn Write> =
                if text.contains('\u{1b}') { Box::new(anstream::stdout()) } else { Box::new(io::stdout()) };
            self.error = out.write_all(text.as_bytes()).err();
        }
    }

    /// A closed pipe ends quietly.
    pub fn finish(mut self) -> Outcome {
        self.print(self.pending.len());
        match self.error.or_else(|| io::stdout().flush().err()) {
            Some(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(ExitCode::SUCCESS),
        }
    }

    /// A part ends where it splits neither a character nor a CRLF.
    fn add(&mut self, bytes: &[u8]) {
        self.pending.extend_from_slice(bytes);
        if self.pending.len() >= PART_BYTES
            && let Some(end) = bytes.iter().rposition(|byte| byte.is_ascii() && *byte != b'\r')
        {
            self.print(self.pending.len() - bytes.len() + end + 1);
        }
    }

    fn print(&mut self, length: usize) {
        if self.error.is_none() {
            self.error = io::stdout().write_all(visible(&decode::text(&self.pending[..length])).as_bytes()).err();
        }
        self.pending.drain(..length);
    }
}

impl Write for Printer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.add(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
