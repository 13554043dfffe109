//! Writes actions as POSIX sh. The functions that scripts call are in `sh/`; nothing outside this module writes shell.

mod helpers;
mod one_line;
mod script;
mod steps;
mod summary;
mod undo;
mod words;

pub(super) use script::{in_one_line, pasted, pasted_undo, plan};
pub use summary::StepInWords;
pub use words::quote;
