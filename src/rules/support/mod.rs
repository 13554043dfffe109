//! What the rules share.

pub mod advice;
pub mod blockers;
pub mod case;
pub mod finding;
#[cfg(test)]
pub mod scene;
pub mod why;
