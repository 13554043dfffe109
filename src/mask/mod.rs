//! Which values are secret. Every renderer and every remedy depends on this one place.
//!
//! A value is secret by its position (`position`), by its look (`patterns`), or because it equals
//! one that is (`Secrets`). `Masker` applies all three.

mod known;
mod masker;
mod patterns;
mod position;

pub use known::Secrets;
pub use masker::{MASK, Masker, Style, is_stand_in};
pub use position::{Root, is_sensitive};

#[cfg(test)]
mod tests;
