//! Masking a YAML document in place, so that its order, comments and line numbers stay.

use std::borrow::Cow;

use super::masker::Masker;
use super::position::Root;
use crate::value::yaml::spans::{Role, Written, scalars};
use crate::value::yaml::{self, chunks};
use crate::value::{Path, Select, TreeLimits, Value, masks};

const SOURCE: &str = "# Source: ";

fn parse(text: &str) -> Option<Value> {
    masks::parse(text, &Select::All, TreeLimits::default()).ok()
}

impl Masker<'_> {
    pub(super) fn masked_documents(&self, text: &str, root: Root) -> String {
        let (mut masked, mut done) = (String::new(), 0);
        for (offset, _, chunk) in chunks(text) {
            masked.extend([self.between_scalars(&text[done..offset]), self.document(chunk, root)]);
            done = offset + chunk.len();
        }
        masked + &self.between_scalars(&text[done..])
    }

    fn document(&self, text: &str, root: Root) -> String {
        let first_line = text.lines().next().filter(|line| line.starts_with(SOURCE));
        let source = first_line.map_or(String::new(), |line| self.between_scalars(line) + "\n");
        let whole = Some(text).filter(|text| !masks::has_mark(text)).and_then(yaml::parse_losslessly);
        let is_lossless = whole.is_some();
        let Some(tree) = whole.or_else(|| parse(text)) else {
            // What cannot be read cannot be shown to hold no secret. The bracket keeps a copy unreadable too.
            self.leave_out(text);
            let notice = format!("{source}[ # This document is not valid YAML, so it is masked whole.\n");
            return on_as_many_lines(notice, text);
        };
        let leaves = self.masked_leaves(tree.clone(), root);
        let expected = self.masked_keys(leaves.clone());
        if is_lossless && expected == tree && self.spares_comments(text) {
            return text.into();
        }
        let reads_right =
            |masked: &String| masked == text || parse(masked).is_some_and(|read| read.to_json() == expected.to_json());
        match self.spliced(text, &tree, &leaves).filter(reads_right) {
            Some(masked) => on_as_many_lines(masked, text),
            None if expected.is_null() => on_as_many_lines(source, text),
            None if self.writes_stand_ins() => on_as_many_lines(by_top_level_keys(&expected, text, source), text),
            None => source + &yaml::write(&expected),
        }
    }

    /// False too where a line has several `#`, since only the parser can tell at which of them a comment begins.
    fn spares_comments(&self, text: &str) -> bool {
        let spares = |at: usize| {
            let comment = text[at..].lines().next().unwrap_or_default();
            !comment.trim_start_matches('#').contains('#') && self.noting_nothing().between_scalars(comment) == comment
        };
        memchr::memchr_iter(b'#', text.as_bytes()).filter(|at| !text[..*at].ends_with('#')).all(spares)
    }

    fn spliced(&self, text: &str, tree: &Value, leaves: &Value) -> Option<String> {
        let (mut masked, mut done) = (String::new(), 0);
        for written in scalars(text)? {
            masked += &self.between_scalars(&text[done..written.span.start]);
            let original = &text[written.span.clone()];
            let replacement = match &written.role {
                Role::Key(key) => self.masked_key(key).map(Value::from),
                Role::Alias(path) => path.find(leaves).filter(|masked| Some(*masked) != path.find(tree)).cloned(),
                Role::Value(path, value) => match path.find(tree).zip(path.find(leaves)) {
                    Some((read, masked)) if read.text() == value.text() => (masked != read).then(|| masked.clone()),
                    // The tree does not have it, as when a later key repeats its own, so nothing vouches for it.
                    _ => self.masked_unplaced(value, path, tree != leaves || tree["kind"].str() == "Secret"),
                },
            };
            masked += &replacement.map_or(self.with_masked_header(original, &written), |value| {
                self.written(&value, original, &written).into()
            });
            done = written.span.end;
        }
        Some(masked + &self.between_scalars(&text[done..]))
    }

    /// A block's first line may have a comment.
    fn with_masked_header<'t>(&self, original: &'t str, written: &Written) -> Cow<'t, str> {
        let is_block = original.starts_with(['|', '>']) && matches!(written.role, Role::Value(..));
        match original.split_once('\n').filter(|(header, _)| is_block && header.contains('#')) {
            Some((header, body)) => format!("{}\n{body}", self.between_scalars(header)).into(),
            None => original.into(),
        }
    }

    /// The masked value as it is written in the place of the original.
    fn written(&self, value: &Value, original: &str, written: &Written) -> String {
        let (text, breaks) = (value.text(), original.matches('\n').count());
        let keeps_lines = |block: &String| !self.writes_stand_ins() || block.matches('\n').count() == breaks;
        if written.is_literal_block
            && let Some(block) = as_block(&text, original).filter(keeps_lines)
        {
            return self.with_masked_header(&block, written).into();
        }
        let is_bare = value.as_str().is_some_and(|text| {
            !original.starts_with(['"', '\''])
                && text.bytes().all(|byte| byte.is_ascii_graphic() && !b"[]{},#".contains(&byte))
                && parse(&format!("a: {text}")).is_some_and(|read| read["a"] == *value)
        });
        let scalar = if is_bare { text.into() } else { value.to_json() };
        scalar + &"\n".repeat(if self.writes_stand_ins() { breaks } else { 0 })
    }

    /// Punctuation, anchors and comments.
    fn between_scalars(&self, text: &str) -> String {
        if !text.contains('#') {
            return text.into();
        }
        let mut masked = String::new();
        for line in text.split_inclusive('\n') {
            let (code, comment) = line.split_at(line.find('#').unwrap_or(line.len()));
            let (comment, end) = comment.split_at(comment.trim_end().len());
            let comment = match comment.strip_prefix(SOURCE).filter(|path| !path.contains(' ')) {
                Some(path) => format!("{SOURCE}{}", self.masked_key(path).unwrap_or(path.into())),
                None => self.masked_comment(comment),
            };
            masked.extend([code, &comment, end]);
        }
        masked
    }
}

/// With the header and the indentation of the original block. None if its ending would not read back alike.
fn as_block(text: &str, original: &str) -> Option<String> {
    let (header, body) = original.split_once('\n')?;
    let first = body.lines().find(|line| !line.trim().is_empty())?;
    let indent = &first[..first.len() - first.trim_start_matches(' ').len()];
    let indicators = header.split([' ', '#']).next()?.trim_end();
    if !matches!((indicators, text.ends_with('\n')), ("|" | "|+", true) | ("|-", false)) {
        return None;
    }
    let lines = text.trim_end_matches('\n').split('\n');
    let indented = lines.map(|line| if line.is_empty() { "\n".into() } else { format!("\n{indent}{line}") });
    Some(format!("{header}{}", indented.collect::<String>()))
}

/// Repair commands address a manifest by line, so they work alike when made from a redacted dump.
fn on_as_many_lines(masked: String, original: &str) -> String {
    let breaks = |text: &str| text.matches('\n').count();
    let (body, own) = (original.trim_end(), masked.trim_end());
    let is_padded = breaks(&masked) == breaks(original) && breaks(own) < breaks(body);
    if !is_padded && !masked.contains("masked whole") && masked.ends_with('\n') == original.ends_with('\n') {
        return masked;
    }
    // A document ends at its last line that is not blank.
    let missing = breaks(body).saturating_sub(breaks(own));
    format!("{own}{}{}{}", "\n".repeat(missing), if missing > 0 { "#" } else { "" }, &original[body.len()..])
}

/// Each top-level key on its old line, with its value in flow style.
fn by_top_level_keys(object: &Value, original: &str, source: String) -> String {
    let mut lines = vec![String::new(); original.lines().count().max(1)];
    lines[0] = source.trim_end().into();
    for (key, value) in object.entries() {
        match lines.get_mut(yaml::line_of(original, &Path::default().field(key)) - 1).filter(|line| line.is_empty()) {
            Some(line) => *line = format!("{}: {}", Value::from(key).to_json(), value.to_json()),
            None => return source + &object.to_json(),
        }
    }
    if object.is_map() { lines.join("\n") } else { source + &object.to_json() }
}
