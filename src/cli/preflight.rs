use std::process::ExitCode;

use super::Outcome;
use super::input::{Dumps, Shared};
use super::output::ReportFormat;
use crate::query::preflight::{KubeTarget, Target};
use crate::query::terms::{Severity, Version};

/// Say whether each release can go to a newer Kubernetes, or to Helm 4
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  helm-forensics preflight dump.yaml --to-kube 1.34\n  helm-forensics preflight dump.yaml --to-helm 4 --fail-on error"
)]
#[command(group = clap::ArgGroup::new("target").required(true).multiple(true))]
pub struct Args {
    #[command(flatten)]
    dumps: Dumps,
    /// The cluster's next version, with the vendor's suffix if it has one: 1.34, v1.34.2-eks-1
    #[arg(long, value_name = "VERSION", group = "target")]
    to_kube: Option<KubeTarget>,
    /// Helm 4, with --server-side=true
    #[arg(long, value_name = "VERSION", group = "target", value_parser = helm4)]
    to_helm: Option<Version>,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: ReportFormat,
    /// Exit with status 1: on error, if a release cannot go; on warning or info, also if the dump cannot tell
    #[arg(long, value_name = "SEVERITY", hide_possible_values = true)]
    fail_on: Option<Severity>,
}

fn helm4(text: &str) -> Result<Version, &'static str> {
    text.parse::<Version>().ok().filter(|version| version.major == 4).ok_or("expected 4, or a version such as 4.2.0")
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    let target = Target { kubernetes: args.to_kube, helm: args.to_helm };
    let report = shared.request(&args.dumps.paths).preflight(&target)?;
    args.output.print(&report, |report| report.text(shared.verbose))?;
    let any = |go| report.releases.iter().any(|release| release.go == go);
    let is_unsure = any(None) || report.releases.is_empty() || !report.problems.is_empty();
    let fails = args.fail_on.is_some_and(|threshold| any(Some(false)) || (is_unsure && threshold < Severity::Error));
    Ok(ExitCode::from(u8::from(fails)))
}
