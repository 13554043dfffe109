//! `collect`

use super::input::Shared;
use super::{Failure, Outcome, output};
use crate::query::collect::{Namespace, Shell, script};

/// Print a read-only script that makes a complete dump
///
/// The script reads the namespaces given to -n, separated by commas, or else the whole cluster.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  helm-forensics collect -n store > collect.sh\n  \
                        helm-forensics collect -n store,payments --shell powershell > collect.ps1")]
pub struct Args {
    /// Read the whole cluster [default, without -n]
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// The shell that will run the script
    #[arg(long, default_value = "sh")]
    shell: Shell,
    /// Add the last 200 lines of the log of each container that is not ready
    #[arg(long)]
    logs: bool,
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    if args.all_namespaces && shared.namespace.is_some() {
        return Err(Failure::Usage("give either -n or --all-namespaces".into()));
    }
    let parse = |name: &str| name.parse().map_err(|rule| Failure::Usage(format!("{name:?} is no namespace: {rule}")));
    let names = shared.namespace.iter().flat_map(|names| names.split(','));
    output::print(&script(args.shell, &names.map(parse).collect::<Outcome<Vec<Namespace>>>()?, args.logs))
}
