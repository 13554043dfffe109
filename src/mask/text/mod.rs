//! Credentials in free text: after their names, after a tool's flags, and by their own format.

mod commands;
mod formats;
mod named;
mod pairs;
mod sentence;
mod value;

use super::clean::Recent;

use std::cell::RefCell;
use std::ops::Range;

thread_local! {
    /// A text is in a manifest, in its live object, and often in other releases too.
    static WITHOUT_CREDENTIALS: RefCell<[Recent; 2]> = RefCell::default();
}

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
    // Before the configuration is read, its keys would be missed.
    let role = usize::from(super::configured::has_keys());
    if text.len() < 6 || WITHOUT_CREDENTIALS.with_borrow(|texts| texts[role].contains(text)) {
        return Vec::new();
    }
    let found = search(text);
    if found.is_empty() {
        WITHOUT_CREDENTIALS.with_borrow_mut(|texts| texts[role].insert(text));
    }
    found
}

fn search(text: &str) -> Vec<Found> {
    let mut found: Vec<_> = formats::find(text).into_iter().map(Found::exactly).collect();
    if !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte)) {
        found.extend(named::find(text));
        found.extend(commands::find(text));
    }
    found.retain(|found| !found.value.is_empty());
    found
}
