use super::Outcome;
use super::output::print;
use super::render::explain::{index, pages};
use crate::query::explain::rules_for;

/// Explain a rule, or an error that Helm printed
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  helm-forensics explain operation-pending\n  helm-forensics explain 'UPGRADE FAILED: \"shop\" has no deployed releases'"
)]
pub struct Args {
    /// A rule's id or an error's text; without one, the rules are listed
    #[arg(value_name = "RULE|ERROR TEXT")]
    words: Vec<String>,
}

pub fn run(args: Args) -> Outcome {
    let text = args.words.join(" ");
    print(&if text.is_empty() { index() } else { pages(&rules_for(&text)?) })
}
