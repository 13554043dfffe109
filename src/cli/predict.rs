use std::path::PathBuf;
use std::process::ExitCode;

use super::Outcome;
use super::input::Shared;
use super::output::ReportFormat;
use super::words::OneRelease;
use crate::query::predict::Intent;
use crate::query::terms::Severity;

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
    /// As Helm 4's flag: apply server-side, or with =false client-side, whatever the release did so far
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", conflicts_with = "uninstall")]
    server_side: Option<bool>,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: ReportFormat,
    /// Exit with status 1 if something blocks the operation; a blocker counts as an error
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<Severity>,
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    let intent =
        args.manifest.map(Intent::Upgrade).or(args.rollback.map(Intent::Rollback)).unwrap_or(Intent::Uninstall);
    let report = args.which.open(shared)?.predict(&intent, args.server_side)?;
    args.output.print(&report, |report| report.text(shared.verbose))?;
    Ok(ExitCode::from(u8::from(args.fail_on.is_some() && !report.blockers.is_empty())))
}
