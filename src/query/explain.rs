//! `explain`: the rules that an id or a pasted error stands for.

use super::Error;
use crate::dump::logs;
use crate::mask::Shown;
use crate::release::stage::Reading;
pub use crate::rules::{RULES, Rule};
use crate::rules::{by_id, for_error};
use crate::value::prose::{Prose, ours, prose};

pub struct Explanation {
    /// The most telling first.
    pub rules: Vec<&'static Rule>,
    /// Where an error comes from, and what to ask for next.
    pub origin: Option<Shown>,
}

/// `text` may be a whole log.
pub fn explain(text: &str) -> Result<Explanation, Error> {
    if let Some(rule) = by_id(text.trim()) {
        return Ok(Explanation { rules: vec![rule], origin: None });
    }
    let logged = logs::run_in(text).failure.map(|failure| failure.text);
    // A wrapped error may go on where a log's would have ended.
    let error =
        logged.as_deref().filter(|error| !for_error(error).is_empty() && text.lines().count() > 12).unwrap_or(text);
    let rules = for_error(error);
    match origin(error) {
        Some(_) if rules.is_empty() => {
            return Ok(Explanation { rules, origin: Some(Shown::without_dump(unknown(error))) });
        }
        origin if !rules.is_empty() => return Ok(Explanation { rules, origin: origin.map(Shown::without_dump) }),
        _ => {}
    }
    Err(match RULES.iter().find(|rule| strsim::jaro_winkler(rule.id, text) > 0.9) {
        Some(rule) => Error::new(prose!("there is no such rule; did you mean {}?", ours(rule.id))),
        None => Error::new(prose!(
            "no rule has that id or knows that error; `helm-forensics explain` lists the rules. {}",
            ours(ASK_FOR_ALL)
        )),
    })
}

const ASK_FOR_ALL: &str = "Ask for the command, its whole output with --debug, and `helm history` for the release: a \
    new revision there shows that Helm got as far as the cluster.";

/// What can be said of an error that no rule knows.
pub(super) fn unknown(error: &str) -> Prose {
    let origin =
        origin(error).unwrap_or_else(|| prose!("It does not show at which stage it arose. {}", ours(ASK_FOR_ALL)));
    prose!("No rule knows this error. {}", origin)
}

pub(super) fn origin(error: &str) -> Option<Prose> {
    let Reading { stage, fault, .. } = Reading::of(error);
    let (stage, fault) = (stage?, fault.map(|fault| prose!(", because {}", ours(fault.told()))));
    Some(prose!("Helm failed while {}{}. Ask for {}.", ours(stage.doing()), fault, ours(stage.ask())))
}
