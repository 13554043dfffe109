//! HTML and some chat programs drop the spaces at the start of a line, or all but one. That cannot be undone, and
//! what is left may still parse.

use crate::value::Value;

pub const FLATTENED: &str = "skipped YAML that has lost its indentation; ask for the dump as an attached file";

/// For text that gave no object: a live object's metadata stands no further in than its key.
pub fn is_flattened(text: &str) -> bool {
    let margin = |line: &str| line.len() - line.trim_start().len();
    let key = text.lines().find(|line| line.trim() == "metadata:");
    let uids = text.lines().filter(|line| line.trim_start().starts_with("uid: "));
    key.zip(uids.map(margin).max()).is_some_and(|(key, uid)| uid <= margin(key))
}

/// For text that gave an object: its labels have fallen into its metadata.
pub fn has_one_level(header: &Value, text: &str) -> bool {
    let is_emptied = |key: &&str| header["metadata"].get(key).is_some_and(Value::is_null);
    ["labels", "annotations"].iter().any(is_emptied) && text.contains("\n uid: ") && !text.contains("\n  ")
}
