//! An offline forensic analyzer for Helm releases.
//!
//! The product is the `helm-forensics` command and its JSON. The library exposes only the
//! command's entry point; `docs/architecture.md` describes the modules.

mod analysis;
mod cli;
mod cluster;
mod collect;
mod compare;
mod controllers;
mod drift;
mod dump;
#[cfg(fuzzing)]
pub mod fuzzing;
mod helm;
mod kube;
mod predict;
mod redact;
mod remedy;
mod report;
mod rules;
mod secrets;
mod timeline;
mod value;

pub use cli::main;
