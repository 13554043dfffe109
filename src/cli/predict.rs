use std::path::PathBuf;

use super::Outcome;
use super::input::{OneRelease, Shared};
use super::output::{TextOrJson, print};
use super::render::json;
use crate::query::predict::Intent;

/// Say what an upgrade, a rollback or an uninstall would do
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  helm-forensics predict shop dump.yaml --rollback 3\n  helm template shop ./chart -n store | helm-forensics predict shop dump.yaml --manifest -"
)]
#[command(group = clap::ArgGroup::new("operation").required(true))]
pub struct Args {
    #[command(flatten)]
    which: OneRelease,
    /// Upgrade to this output of `helm template`, hooks included; - for standard input
    #[arg(long, value_name = "FILE", group = "operation")]
    manifest: Option<PathBuf>,
    /// Roll back to this revision; 0 for the previous one
    #[arg(long, value_name = "N", group = "operation")]
    rollback: Option<u32>,
    /// Uninstall
    #[arg(long, group = "operation")]
    uninstall: bool,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: TextOrJson,
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    let intent =
        args.manifest.map(Intent::Upgrade).or(args.rollback.map(Intent::Rollback)).unwrap_or(Intent::Uninstall);
    let report = shared.request(&args.which.dumps.paths).one_release(&args.which.name)?.predict(&intent)?;
    print(&if args.output == TextOrJson::Json { json(&report) } else { report.text(shared.verbose) })
}
