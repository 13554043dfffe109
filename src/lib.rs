//! An offline forensic analyzer for Helm releases.
//!
//! It reads dumped kubectl YAML or JSON, rebuilds each release's history, compares it with the live
//! objects, and says what is wrong and how to repair it. Start with [`Investigation`]; [`main`] is the
//! whole `helm-forensics` command.
#![warn(missing_docs)]

mod cli;
mod drivers;
mod dump;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod kube;
mod mask;
mod query;
mod release;
mod repair;
mod rules;
mod value;

pub use cli::main;
pub use query::plan::{PlanChoice, Script};
pub use query::{Error, Input, Investigation, Options, Report};
pub use repair::Risk;
