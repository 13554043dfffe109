use super::output::print;
use super::{Failure, Outcome};
use crate::cli::render::explain::{index, pages};
use crate::rules::{RULES, by_id, for_error};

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
    let rules = by_id(&text).map_or_else(|| for_error(&text), |rule| vec![rule]);
    let near = RULES.iter().find(|rule| strsim::jaro_winkler(rule.id, &text) > 0.9);
    match near {
        _ if text.is_empty() => print(&index()),
        _ if !rules.is_empty() => print(&pages(&rules)),
        Some(rule) => Err(Failure::Usage(format!("there is no such rule; did you mean {}?", rule.id))),
        None => Err(Failure::Usage(
            "no rule has that id or knows that error; `helm-forensics explain` lists the rules".into(),
        )),
    }
}
