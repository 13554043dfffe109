use std::io::Read;

use super::output::print;
use super::render::explain::{index, pages};
use super::{Failure, Outcome};
use crate::query::explain::explain;
use crate::query::terms::decode;

/// Explain a rule, or an error that Helm printed
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  helm-forensics explain operation-pending\n  helm-forensics explain 'UPGRADE FAILED: \"shop\" has no deployed releases'"
)]
pub struct Args {
    /// A rule's id or an error's text, or - to read standard input; without one, the rules are listed
    #[arg(value_name = "RULE|ERROR TEXT")]
    words: Vec<String>,
}

pub fn run(args: Args) -> Outcome {
    let mut text = args.words.join(" ");
    if text.is_empty() {
        return print(&index());
    }
    if text == "-" {
        let mut bytes = Vec::new();
        let read = std::io::stdin().take(64 << 20).read_to_end(&mut bytes);
        read.map_err(|error| Failure::Usage(format!("cannot read standard input: {error}")))?;
        text = decode::file(&bytes).into();
    }
    print(&pages(&explain(&text)?))
}
