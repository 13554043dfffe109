//! Cuts a stream into lines, and the lines into the logs that it holds.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Command, Digest, Subject};
use crate::value::decode;

pub const END_MARK: &str = "==== END logs";

/// A longer line is passed over whole, since half a secret could not be masked.
const LONGEST_LINE: usize = 64 << 10;

/// Lines with none of these words matter only right after one that has.
static OF_INTEREST: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(&format!(
        r"(?i-u)helm|kubectl|\b(?:oc|k) |==== |version\.|STATUS: |\+g[0-9a-f]{{7}}|{}",
        super::telling::WORDS
    ))
    .ok()
});

pub struct Scanner {
    number: usize,
    partial: Vec<u8>,
    is_overlong: bool,
    current: Digest,
    done: Vec<Digest>,
}

impl Scanner {
    pub fn from_line(number: usize) -> Self {
        Self { number, partial: Vec::new(), is_overlong: false, current: Digest::default(), done: Vec::new() }
    }

    pub fn feed(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let end = memchr::memchr(b'\n', bytes);
            let (part, rest) = bytes.split_at(end.map_or(bytes.len(), |end| end + 1));
            self.is_overlong |= self.partial.len() + part.len() > LONGEST_LINE;
            if !self.is_overlong {
                self.partial.extend_from_slice(part);
            }
            if end.is_some() {
                self.end_line();
            }
            bytes = rest;
        }
    }

    pub fn finish(mut self) -> Vec<Digest> {
        self.end_line();
        self.done.push(self.current);
        self.done
    }

    fn end_line(&mut self) {
        let bytes = std::mem::take(&mut self.partial);
        let matters =
            self.current.run.is_in_mid_sentence() || OF_INTEREST.as_ref().is_some_and(|words| words.is_match(&bytes));
        if matters && !self.is_overlong {
            self.line(decode::text(&bytes).trim_end());
        }
        (self.partial, self.is_overlong, self.number) = (bytes, false, self.number + 1);
        self.partial.clear();
    }

    fn line(&mut self, text: &str) {
        let text = anstream::adapter::strip_str(text).to_string();
        if let Some(subject) = marked_subject(&text) {
            return self.begin(Some(subject));
        }
        // The mark follows the log's last byte, which need not end a line.
        if let Some((last, _)) = text.split_once(END_MARK) {
            self.current.telling.see(self.number, last);
            return self.begin(None);
        }
        if crate::dump::split::is_command_or_helm_output(&text) {
            match Command::in_prompt(&text).and_then(asked_subject) {
                Some(subject) => return self.begin(Some(subject)),
                None if self.current.subject.is_some() => self.begin(None),
                None => {}
            }
        }
        self.current.telling.see(self.number, &text);
        if self.current.subject.is_none() {
            self.current.run.see(self.number, &text);
        }
    }

    /// What a terminal shows of Helm goes on after a container's log.
    fn begin(&mut self, subject: Option<Subject>) {
        let run = std::mem::take(&mut self.current.run);
        let ended = std::mem::replace(&mut self.current, Digest { subject, run, ..Digest::default() });
        if ended.subject.is_some() && !ended.telling.is_empty() {
            self.done.push(ended);
        }
    }
}

/// `==== START logs for container app of pod store/web-0 ====`
fn marked_subject(line: &str) -> Option<Subject> {
    let (container, pod) = line.strip_prefix("==== START logs for container ")?.split_once(" of pod ")?;
    let (namespace, pod) = pod.trim_end_matches([' ', '=']).split_once('/')?;
    Some(Subject { namespace: namespace.into(), pod: pod.into(), container: container.into(), is_previous: false })
}

/// `kubectl logs web-0 -c app -n store`
fn asked_subject(command: Command) -> Option<Subject> {
    let [verb, pod, rest @ ..] = command.words.as_slice() else { return None };
    (verb == "logs" && !command.is_helm).then(|| Subject {
        namespace: command.namespace.clone().unwrap_or_default(),
        pod: pod.trim_start_matches("pod/").trim_start_matches("pods/").into(),
        container: command.container.clone().or(rest.first().cloned()).unwrap_or_default(),
        is_previous: command.flags.iter().any(|flag| flag == "-p" || flag == "--previous"),
    })
}
