//! The binary, run as its users run it, on the bundled fixtures.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod analyze;
mod argo_cd;
mod blame;
mod builder;
mod compare;
mod compatibility;
mod config;
mod docs;
mod helm_commands;
mod layers;
mod manners;
mod plan;
mod preflight;
mod reading;
mod recovery;
mod redact;
mod secrets;
mod thin;
mod timeline;

use assert_cmd::Command;

pub const STUCK: &str = "fixtures/stuck-and-drifted";

pub const OUTAGE: [&str; 2] = ["fixtures/outage/after.yaml.gz", "fixtures/outage/audit.log.gz"];
pub const UMBRELLA: [&str; 2] = ["fixtures/stuck-umbrella/before.yaml.gz", "fixtures/stuck-umbrella/audit.log.gz"];

pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_helm-forensics"));
    command
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .env_remove("CLICOLOR_FORCE")
        .env_remove("HELM_FORENSICS_CONFIG")
        .args(arguments);
    command
}

/// Standard output, of a run that must succeed.
#[track_caller]
pub fn run(arguments: &[&str]) -> String {
    String::from_utf8(command(arguments).assert().success().get_output().stdout.clone()).unwrap()
}

#[track_caller]
pub fn json(arguments: &[&str]) -> serde_json::Value {
    serde_json::from_str(&run(&[arguments, &["-o", "json"]].concat())).unwrap()
}

/// Standard error, of a run that must end with status 2.
#[track_caller]
pub fn refusal(arguments: &[&str]) -> String {
    String::from_utf8(command(arguments).assert().code(2).get_output().stderr.clone()).unwrap()
}
