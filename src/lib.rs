//! An offline forensic analyzer for Helm releases.
//!
//! The product is the `helm-forensics` command and its JSON. The library exposes only the
//! command's entry point; `docs/architecture.md` describes the modules.

mod cli;
mod drivers;
mod dump;
#[cfg(fuzzing)]
pub mod fuzzing;
mod kube;
mod mask;
mod query;
mod release;
mod repair;
mod rules;
mod value;

pub use cli::main;
