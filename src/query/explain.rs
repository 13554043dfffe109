//! `explain`: the rules that an id or a pasted error stands for.

use super::Error;
pub use crate::rules::{RULES, Rule};
use crate::rules::{by_id, for_error};
use crate::value::prose::{ours, prose};

pub fn rules_for(text: &str) -> Result<Vec<&'static Rule>, Error> {
    let rules = by_id(text).map_or_else(|| for_error(text), |rule| vec![rule]);
    if !rules.is_empty() {
        return Ok(rules);
    }
    Err(match RULES.iter().find(|rule| strsim::jaro_winkler(rule.id, text) > 0.9) {
        Some(rule) => Error::new(prose!("there is no such rule; did you mean {}?", ours(rule.id))),
        None => Error::new("no rule has that id or knows that error; `helm-forensics explain` lists the rules"),
    })
}
