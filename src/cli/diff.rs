use std::path::PathBuf;

use super::Outcome;
use super::input::Shared;
use super::output::ReportFormat;
use super::words::OneRelease;
use crate::query::diff::DiffReport;

/// Compare two revisions, a revision with the live objects, or its values with a file
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  helm-forensics diff shop dump.yaml\n  helm-forensics diff shop dump.yaml --from 1 --to 2\n  helm-forensics diff shop dump.yaml --values good.yaml"
)]
pub struct Args {
    #[command(flatten)]
    which: OneRelease,
    /// The earlier revision [default: the one that Helm would build on, or the one before --to]
    #[arg(long, value_name = "N")]
    from: Option<u32>,
    /// The later revision
    #[arg(long, value_name = "N|live", default_value = "live", value_parser = target)]
    to: Target,
    /// Compare the user's values with this file; repeatable, and merged as Helm does; - for standard input
    #[arg(short = 'f', long, value_name = "FILE", conflicts_with = "to")]
    values: Vec<PathBuf>,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: ReportFormat,
}

/// None for the live objects.
#[derive(Clone, Copy)]
struct Target(Option<u32>);

fn target(text: &str) -> Result<Target, &'static str> {
    if text == "live" {
        Ok(Target(None))
    } else {
        text.parse().map(|number| Target(Some(number))).map_err(|_| "expected a revision's number, or live")
    }
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    let release = args.which.open(shared)?;
    let report = match args.values.as_slice() {
        [] => release.diff(args.from, args.to.0, shared.verbose)?,
        files => release.diff_values(args.from, files)?,
    };
    args.output.print(&report, DiffReport::text)
}
