//! What the rules share.

pub mod advice;
pub mod argo;
#[cfg(test)]
pub mod argo_scene;
pub mod blockers;
pub mod case;
#[cfg(test)]
mod driven_tests;
pub mod finding;
pub mod rendered;
#[cfg(test)]
pub mod scene;
pub mod why;
