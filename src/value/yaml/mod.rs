//! YAML as Helm reads it: version 1.1 scalars, and the last duplicate key wins.

mod documents;
mod events;
mod leniency;
mod locate;
mod lost;
mod quick;
mod quick_scalars;
mod scalar;
pub mod spans;
mod write;

pub use documents::chunks;
pub use locate::{item_lines, line_of};
pub use lost::{Lost, first_lost};
pub use write::write;

use super::{Select, SyntaxError, TreeLimits, Value};

/// Reads one document. The quick parser takes what kubectl and charts usually write; the event
/// parser takes the rest, and words every error.
pub fn parse(text: &str, select: &Select, limits: TreeLimits) -> Result<Value, SyntaxError> {
    let text = &super::decode::with_lf(text);
    match quick::parse(text, select, limits.depth) {
        Some(value) => Ok(value),
        None => events::parse(text, limits),
    }
}

/// The tree, if it is sure to hold every scalar of the text: none is lost to a repeated key, a merge or an anchor.
pub fn parse_losslessly(text: &str) -> Option<Value> {
    let (value, has_repeated_key) = quick::parse_noting_repeats(text, &Select::All, TreeLimits::default().depth)?;
    (!has_repeated_key).then_some(value)
}

#[cfg(any(fuzzing, test))]
pub fn assert_parsers_agree(text: &str, limits: TreeLimits) {
    let text = &super::decode::with_lf(text);
    let full = events::parse(text, limits).ok().map(|value| value.to_json());
    if let Some(quick) = quick::parse(text, &Select::All, limits.depth) {
        assert_eq!(Some(quick.to_json()), full);
    }
}

#[cfg(test)]
mod tests;
