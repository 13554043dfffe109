//! Proof on a real API server with real Helm. Run `tests/scripts/install-tools`, then `cargo test --test live`.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout, clippy::print_stderr)]

pub mod harness;

mod collect;
mod differential;
mod fixtures;
mod plugin;
mod preflight;
mod recovery;
mod repairs;
