//! Credentials in free text: after their names, after a tool's flags, and by their own format.

mod commands;
mod formats;
mod named;
mod pairs;
mod sentence;
mod value;

use std::ops::Range;

/// A credential in a text.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    /// Our best guess at the credential itself, which is then looked for elsewhere.
    pub value: Range<usize>,
    /// All that may belong to it, since we do not know the syntax.
    pub extent: Range<usize>,
    /// Whether it could as well be the name of a Secret.
    pub may_be_name: bool,
}

impl Found {
    fn exactly(value: Range<usize>) -> Self {
        Self { extent: value.clone(), value, may_be_name: false }
    }
}

/// In no order, and perhaps overlapping.
pub fn find(text: &str) -> Vec<Found> {
    if text.len() < 6 {
        return Vec::new();
    }
    let mut found: Vec<_> = formats::find(text).into_iter().map(Found::exactly).collect();
    if !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte)) {
        found.extend(named::find(text));
        found.extend(commands::find(text));
    }
    found.retain(|found| !found.value.is_empty());
    found
}
