//! Which text is secret, and the only way to show any text.
//!
//! A value is secret by where it stands (`position`, `keys`), by what precedes it in a text or by its look (`text`),
//! or because it equals one that is (`known`). The strict level turns this round, and shows only what is `harmless`.

mod clean;
mod configured;
mod document;
mod encoded;
mod escapes;
mod harmless;
mod in_text;
mod in_tree;
mod key_traits;
mod keys;
mod known;
mod masker;
mod numbering;
mod pattern;
mod position;
mod salted;
mod search;
mod shown;
mod strict;
mod text;

pub use clean::Clean;
pub use configured::hide_values_of;
use keys::Credential;
pub use keys::is_sensitive;
pub use known::Secrets;
pub use masker::{Knowledge, Level, Masker, NoDump};
pub use numbering::{Numbering, Reason, Replaced, StandIns};
pub use position::Root;
pub use salted::unsalted;
pub use shown::{Shown, ShownValue};

/// What stands for a hidden value.
pub const MASK: &str = "<masked>";

#[cfg(test)]
mod tests;
