//! What the rules share.

pub mod advice;
pub mod argo;
#[cfg(test)]
pub mod argo_scene;
pub mod blockers;
pub mod case;
pub mod classify;
pub mod deletion;
#[cfg(test)]
mod driven_tests;
pub mod finding;
pub mod log_lines;
pub mod other_server;
pub mod outside;
pub mod overview;
pub mod per_manifest;
mod refusals;
pub mod rendered;
pub mod reported;
mod running;
#[cfg(test)]
pub mod scene;
pub mod stopped;
pub mod undone_edits;
pub mod unrecorded_hooks;
pub mod why;
