//! What the rules share.

pub mod advice;
pub mod blockers;
pub mod case;
#[cfg(test)]
mod driven_tests;
pub mod finding;
#[cfg(test)]
pub mod scene;
pub mod why;
