//! Flags, progress and exit status; one file for each command.

mod analyze;
mod blame;
mod collect;
mod compare;
mod diff;
mod explain;
mod get;
mod history;
mod input;
mod list;
mod manual;
mod objects;
mod output;
mod plan;
mod plugin;
mod predict;
mod preflight;
mod printer;
mod progress;
mod redact;
mod render;
mod status;
mod timeline;
mod words;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use input::Shared;

use crate::query;
use crate::query::terms::Shown;

/// Works out what happened to a Helm release from a cluster dump, and how to repair it
#[derive(Parser)]
#[command(name = "helm-forensics", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    shared: Shared,
}

const AFTER_HELP: &str = "\
DUMP is one or more files, folders or archives, or - for standard input. A DUMP alone means analyze.
Exit status: 0 it ran; 1 a finding reached --fail-on; 2 bad usage, or nothing could be read.

Example:
  helm-forensics analyze support-bundle.tgz";

#[derive(Subcommand)]
enum Command {
    Analyze(analyze::Args),
    Plan(plan::Args),
    List(list::Args),
    History(history::Args),
    Status(status::Args),
    Get(get::Args),
    Objects(objects::Args),
    Diff(diff::Args),
    Blame(blame::Args),
    Predict(predict::Args),
    Preflight(preflight::Args),
    Timeline(timeline::Args),
    Compare(compare::Args),
    Explain(explain::Args),
    Collect(collect::Args),
    Redact(redact::Args),
    Completions(manual::Completions),
    Man(manual::Man),
    Plugin(plugin::Args),
}

/// Why a command gave no result. The message says what to do next.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Query(#[from] query::Error),
    #[error("cannot write the output: {0}")]
    Output(#[from] std::io::Error),
}

impl Failure {
    fn shown(self) -> Shown {
        match self {
            Self::Query(error) => error.0,
            other => Shown::without_dump(other.to_string()),
        }
    }
}

type Outcome<T = ExitCode> = Result<T, Failure>;

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let Cli { command, shared } = words::parse();
    let jobs = shared.jobs.map_or(0, usize::from);
    let run = |shared: Shared| match command {
        Command::Analyze(args) => analyze::run(args, &shared),
        Command::Plan(args) => plan::run(args, &shared),
        Command::List(args) => list::run(args, &shared),
        Command::History(args) => history::run(args, &shared),
        Command::Status(args) => status::run(args, &shared),
        Command::Get(args) => get::run(args, &shared),
        Command::Objects(args) => objects::run(args, &shared),
        Command::Diff(args) => diff::run(args, &shared),
        Command::Blame(args) => blame::run(args, &shared),
        Command::Predict(args) => predict::run(args, &shared),
        Command::Preflight(args) => preflight::run(args, &shared),
        Command::Timeline(args) => timeline::run(args, &shared),
        Command::Compare(args) => compare::run(args, &shared),
        Command::Explain(args) => explain::run(args),
        Command::Collect(args) => collect::run(args, &shared),
        Command::Redact(args) => redact::run(args, &shared),
        Command::Completions(args) => manual::completions(args),
        Command::Man(_) => manual::man(),
        Command::Plugin(args) => plugin::run(args),
    };
    let threads = query::threads(jobs);
    let outcome = threads.map_err(Failure::from).and_then(|threads| threads.install(|| run(shared.configured()?)));
    outcome.unwrap_or_else(|failure| {
        output::tell("error", &failure.shown());
        ExitCode::from(2)
    })
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_command_has_an_example() {
        for command in super::Cli::command().get_subcommands() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.contains(&format!("helm-forensics {}", command.get_name())), "{}", command.get_name());
        }
    }
}
