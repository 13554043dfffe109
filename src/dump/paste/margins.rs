//! Damage that cannot be undone. Mail wraps long lines; HTML and some chat programs drop the spaces at the start of
//! a line, or all but one, and what is left may still parse.

use crate::value::Value;

pub const FLATTENED: &str = "skipped YAML that has lost its indentation; ask for the dump as an attached file";

/// For text that gave no object: a live object's metadata stands no further in than its key.
pub fn is_flattened(text: &str) -> bool {
    let margin = |line: &str| line.len() - line.trim_start().len();
    let key = text.lines().find(|line| line.trim() == "metadata:");
    let uids = text.lines().filter(|line| line.trim_start().starts_with("uid: "));
    key.zip(uids.map(margin).max()).is_some_and(|(key, uid)| uid <= margin(key))
}

/// What to add to the parser's word on text that it could not read, if a line starts where only a key may.
pub fn wrapping_hint(text: &str) -> &'static str {
    let is_stray = |line: &str| {
        !line.is_empty()
            && !line.starts_with([' ', '\t', '#', '-', '}', ']'])
            && !line.contains(": ")
            && !line.ends_with(':')
    };
    match text.lines().skip(1).any(is_stray) {
        true => "; a line was wrapped or other text came between, so ask for the dump as an attached file",
        false => "",
    }
}

/// For text that gave an object: its labels have fallen into its metadata.
pub fn has_one_level(header: &Value, text: &str) -> bool {
    let is_emptied = |key: &&str| header["metadata"].get(key).is_some_and(Value::is_null);
    ["labels", "annotations"].iter().any(is_emptied) && text.contains("\n uid: ") && !text.contains("\n  ")
}
