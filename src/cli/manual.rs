//! Shell completions and the man page, both generated from the flags.

use clap::CommandFactory;

use super::output::print;
use super::{Cli, Outcome};
use crate::query::terms::decode;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  helm-forensics completions bash > ~/.local/share/bash-completion/completions/helm-forensics"
)]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

/// Print the man page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  helm-forensics man > ~/.local/share/man/man1/helm-forensics.1")]
pub struct Man {}

pub fn completions(args: Completions) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "helm-forensics", &mut script);
    print(&decode::text(&script))
}

/// One page, with a section for each command's own arguments.
pub fn man() -> Outcome {
    let (command, mut page) = (Cli::command(), Vec::new());
    clap_mangen::Man::new(command.clone()).render(&mut page)?;
    for subcommand in command.get_subcommands() {
        let mut options = Vec::new();
        clap_mangen::Man::new(subcommand.clone()).render_options_section(&mut options)?;
        let title = format!(".SH {}", subcommand.get_name().to_uppercase());
        page.extend(decode::text(&options).replace(".SH OPTIONS", &title).bytes());
    }
    print(&decode::text(&page))
}
