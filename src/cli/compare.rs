use std::path::PathBuf;
use std::process::ExitCode;

use super::input::Shared;
use super::timeline::Format;
use super::{Failure, Outcome};
use crate::query::compare::compare;
use crate::query::terms::Severity;

/// Say what changed between two dumps, and whether the fix worked
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  helm-forensics compare before.yaml after.yaml\n  helm-forensics compare monday.tgz friday.tgz --release shop -o markdown"
)]
pub struct Args {
    /// The earlier dump: a file, a folder or an archive, or - for standard input
    before: PathBuf,
    /// The later dump
    after: PathBuf,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Exit with status 1 if a finding this severe or worse is new, or is not shown to be resolved
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<Severity>,
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    if [&args.before, &args.after].iter().all(|path| path.as_os_str() == "-") {
        return Err(Failure::Usage("standard input can be only one of the two dumps".into()));
    }
    let report = compare(shared.request(&[args.before]), shared.request(&[args.after]))?;
    args.output.print(&report, |report| report.text(shared.verbose), |report| report.markdown())?;
    let fails = args
        .fail_on
        .is_some_and(|threshold| report.comparison.findings.open().any(|finding| finding.severity >= threshold));
    Ok(ExitCode::from(u8::from(fails)))
}
