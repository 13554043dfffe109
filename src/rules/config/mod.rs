//! What a team knows: the findings that it accepts, the issues of its own charts, and further names of secrets.

mod cel_values;
mod expression;
mod guards;
mod ignore;
mod read;
mod sections;
mod subject;

pub use expression::{Expression, Undecided};
pub use ignore::Ignore;
pub use read::Mistake;
#[cfg(test)]
pub use sections::schema;
pub use subject::Subject;

use super::Severity;
use crate::dump::Place;

/// All the files given with `--config`, in order.
#[derive(Default)]
pub struct Config {
    pub ignores: Vec<Ignore>,
    pub known_issues: Vec<KnownIssue>,
    pub mask_keys: Vec<String>,
}

/// For work that no configuration changes.
pub static NONE: Config = Config { ignores: Vec::new(), known_issues: Vec::new(), mask_keys: Vec::new() };

pub struct KnownIssue {
    pub id: String,
    pub when: Expression,
    pub severity: Severity,
    pub summary: String,
    pub advice: Option<String>,
    pub link: Option<String>,
    pub place: Place,
}

#[cfg(any(fuzzing, test))]
pub fn run_on_sample(source: &str) {
    let Ok(expression) = Expression::parse(source) else { return };
    let sample = crate::value::Value::from_json(r#"{"a": 1, "b": [0.5, "1.2.3", null], "c": {"d": "hf-stand-in-1"}}"#);
    let mut scope = guards::Scope::new();
    for (name, _) in subject::VARIABLES {
        scope.set(name, cel_values::whole(&sample.clone().unwrap_or_default()));
    }
    drop(scope.run(&expression));
}

#[cfg(test)]
mod tests;
