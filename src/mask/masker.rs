//! Replaces secrets in text, trees and manifests.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use super::known::{Secrets, embedded_object, plain_text};
use super::patterns;
use super::position::{self, Position, Root};
use crate::value::encoding::{GZIP_MAGIC, from_base64, is_base64_byte, text_from_base64, to_base64};
use crate::value::yaml::chunks;
use crate::value::{Path, Select, TreeLimits, Value, masks, yaml};

pub const MASK: &str = "<masked>";
const STAND_IN: &str = "hf-stand-in-";
/// Layers of base64 and gzip that are looked through.
const ENCODING_DEPTH: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// `--show-secrets`
    Reveal,
    Mask,
    /// Masks that differ where the values do, so that a diff shows that a secret changed.
    Numbered,
    /// Valid values that differ where the real ones do, for a redacted dump.
    StandIn,
}

#[derive(Clone, Copy)]
pub struct Masker<'a> {
    pub style: Style,
    /// The dump's secrets, and a release's own.
    pub known: [&'a Secrets; 2],
    /// Whether a word is the name of an object, a namespace or a release.
    pub is_name: &'a (dyn Fn(&str) -> bool + Sync),
}

pub fn is_stand_in(text: &str) -> bool {
    text.strip_prefix(STAND_IN).is_some_and(|number| number.parse::<usize>().is_ok())
}

impl Masker<'_> {
    pub fn with(self, style: Style) -> Self {
        Self { style, ..self }
    }

    /// Whether this stands where a real value was, and so is as wrong in a command as a secret.
    pub fn is_placeholder(value: &Value) -> bool {
        fn hides_stand_in(text: &str, depth: usize) -> bool {
            let mut decoded = base64_words(text).filter_map(|at| text_from_base64(&text[at]));
            text.contains(STAND_IN) || (depth > 0 && decoded.any(|inner| hides_stand_in(&inner, depth - 1)))
        }
        value.is_masked() || hides_stand_in(value.str(), ENCODING_DEPTH)
    }

    fn number(&self, value: &str) -> usize {
        let [dump, own] = self.known;
        dump.number(value).or_else(|| Some(dump.count() + own.number(value)?)).unwrap_or(0)
    }

    fn token(&self, number: usize) -> String {
        match self.style {
            Style::StandIn => format!("{STAND_IN}{number}"),
            Style::Numbered if number > 0 => format!("<masked #{number}>"),
            _ => MASK.into(),
        }
    }

    pub fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.style == Style::Reveal { text.into() } else { self.replace(text, ENCODING_DEPTH) }
    }

    fn replace<'t>(&self, text: &'t str, depth: usize) -> Cow<'t, str> {
        let [dump, own] = self.known;
        let known = dump
            .find(text)
            .into_iter()
            .chain(own.find(text).into_iter().map(|(at, number)| (at, dump.count() + number)));
        let by_look = patterns::find(text).into_iter().map(|at| (at.clone(), self.number(&text[at])));
        let mut spans: Vec<_> = known
            .filter(|(at, _)| !self.is_in_name(text, at))
            .chain(by_look.filter(|(at, _)| !is_stand_in(&text[at.clone()])))
            .map(|(at, number)| (at, self.token(number)))
            .chain(base64_words(text).filter_map(|at| Some((at.clone(), self.replace_encoded(&text[at], depth)?))))
            .collect();
        if spans.is_empty() {
            return text.into();
        }
        spans.sort_by_key(|(at, _)| (at.start, usize::MAX - at.end));
        let (mut masked, mut done) = (String::new(), 0);
        for (at, token) in spans {
            if at.start >= done {
                masked.extend([&text[done..at.start], &token]);
            }
            done = done.max(at.end);
        }
        (masked + &text[done..]).into()
    }

    fn is_in_name(&self, text: &str, at: &Range<usize>) -> bool {
        let in_name = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        let start = text[..at.start].trim_end_matches(in_name).len();
        (self.is_name)(&text[start..text.len() - text[at.end..].trim_start_matches(in_name).len()])
    }

    /// None if the base64 hides nothing.
    fn replace_encoded(&self, word: &str, depth: usize) -> Option<String> {
        let depth = depth.checked_sub(1)?;
        let padding = "=".repeat((4 - word.len() % 4) % 4);
        let mut bytes = from_base64(format!("{word}{padding}"))?;
        if bytes.starts_with(GZIP_MAGIC) {
            let mut inflated = Vec::new();
            flate2::read::GzDecoder::new(bytes.as_slice()).take(16 << 20).read_to_end(&mut inflated).ok();
            bytes = inflated;
        }
        let text = String::from_utf8_lossy(&bytes);
        let mut inner = Value::from(&*text);
        if !self.mask_text(&mut inner, depth) {
            return None;
        }
        Some(if self.style == Style::StandIn { to_base64(&*inner.text()) } else { self.token(self.number(&text)) })
    }

    /// Masks within a string, and tells whether anything was.
    fn mask_text(&self, value: &mut Value, depth: usize) -> bool {
        let masked = match embedded_object(value.str()) {
            Some(object) => {
                Some(self.tree(&object, Root::Object)).filter(|masked| *masked != object).map(|masked| masked.to_json())
            }
            None => Some(self.replace(value.str(), depth)).filter(|text| text != value.str()).map(Cow::into_owned),
        };
        masked.map(|text| *value = text.into()).is_some()
    }

    pub fn tree(&self, tree: &Value, root: Root) -> Value {
        let mut masked = tree.clone();
        if self.style != Style::Reveal {
            position::walk(&mut masked, root, &mut |value, position| self.mask_leaf(value, position));
        }
        masked
    }

    fn mask_leaf(&self, value: &mut Value, position: Position) {
        match position {
            Position::Identity => {}
            // What a collector has masked in part stays unknown, and gives nothing else away.
            _ if value.is_masked() => {
                let mut text = Value::from(&*value.text());
                if position != Position::Ordinary || self.mask_text(&mut text, ENCODING_DEPTH) {
                    *value = Value::Masked("[REDACTED]".into());
                }
            }
            Position::Ordinary => drop(self.mask_text(value, ENCODING_DEPTH)),
            _ => {
                let text = plain_text(value, position);
                if text.is_empty()
                    || is_stand_in(&text)
                    || (position == Position::Sensitive && patterns::is_setting(&text))
                {
                    return;
                }
                let token = self.token(self.number(&text));
                let encodes =
                    self.style == Style::StandIn && matches!(position, Position::SecretData { encoded: true, .. });
                *value = if encodes { to_base64(token) } else { token }.into();
            }
        }
    }

    /// A document that holds a secret is written anew; all others stay as they are.
    pub fn manifest(&self, text: &str) -> String {
        if self.style == Style::Reveal {
            return text.into();
        }
        let (mut masked, mut done) = (String::new(), 0);
        for (offset, _, chunk) in chunks(text) {
            masked.extend([&self.text(&text[done..offset]), &*self.document(chunk)]);
            done = offset + chunk.len();
        }
        masked + &self.text(&text[done..])
    }

    fn document<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let source = text
            .lines()
            .next()
            .filter(|line| line.starts_with("# Source:"))
            .map_or(String::new(), |line| format!("{line}\n"));
        let Ok(object) = masks::parse(text, &Select::All, TreeLimits::default()) else {
            // What cannot be read cannot be shown to hold no secret.
            let blank_lines = "\n".repeat(text.matches('\n').count().saturating_sub(1 + source.len().min(1)));
            return format!("{source}# This document is not valid YAML, so it is masked whole.\n{blank_lines}").into();
        };
        let masked = self.tree(&object, Root::Object);
        let comments = || text.lines().filter_map(|line| Some(line.split_once('#')?.1));
        // The value of a repeated key is not in the tree, so a Secret is never passed through.
        let is_clean = masked == object
            && object["kind"].str() != "Secret"
            && comments().all(|comment| self.text(comment) == comment);
        match self.style {
            _ if is_clean => text.into(),
            Style::StandIn => on_the_same_lines(&masked, text, source).into(),
            _ if masked.is_null() => source.into(),
            _ => (source + &yaml::write(&masked)).into(),
        }
    }
}

/// Each top-level key on its old line, with its value in flow style. Repair commands address a
/// manifest by line, so they work alike when made from a redacted dump.
fn on_the_same_lines(object: &Value, original: &str, source: String) -> String {
    let mut lines = vec![String::new(); original.lines().count().max(1)];
    let keys: Vec<_> = object
        .entries()
        .map(|(key, value)| (yaml::line_of(original, &Path::default().field(key)), key, value))
        .collect();
    let apart = keys
        .iter()
        .all(|(line, ..)| keys.iter().filter(|(other, ..)| other == line).count() == 1 && *line <= lines.len());
    // A document ends at its last line that is not blank.
    let last = original.trim_end().lines().count().saturating_sub(1);
    lines[last] = "#".into();
    lines[0] = source.trim_end().into();
    if apart {
        keys.iter().for_each(|(line, key, value)| {
            lines[line - 1] = format!("{}: {}", Value::from(*key).to_json(), value.to_json())
        });
    } else {
        lines[last] = object.to_json();
    }
    lines.join("\n") + if original.ends_with('\n') { "\n" } else { "" }
}

/// Runs of base64 that are long enough to hide a secret.
fn base64_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    // Padding ends a word, so that `key=VALUE` is two.
    let runs = text.as_bytes().chunk_by(|a, b| is_base64_byte(*a) && is_base64_byte(*b) && (*a != b'=' || *b == b'='));
    let words = runs.map(move |run| {
        start += run.len();
        (start - run.len(), run)
    });
    words.filter(|(_, run)| run.len() >= 8 && is_base64_byte(run[0])).map(|(at, run)| at..at + run.len())
}
