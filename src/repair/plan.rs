//! Decides which remedies a plan makes, and which it only shows.

use std::collections::HashMap;

use super::action::Phase;
use super::sequence::{Sequence, Step};
use super::{Remedy, Risk, shell};
use crate::mask::Shown;
use crate::value::text::count;

/// A remedy, with the finding that it answers.
pub struct Planned<'a> {
    /// Remedies of one group are those of one release.
    pub group: String,
    pub finding: Shown,
    /// The remedy's own texts, masked.
    pub title: Shown,
    pub beforehand: Vec<Shown>,
    pub afterwards: Vec<Shown>,
    pub remedy: &'a Remedy,
}

/// Why a remedy appears only as comments.
pub(super) enum Omission {
    /// It needs this `--max-risk`.
    Risk(Risk),
    /// It contradicts the step with this title.
    Contradiction(String),
}

/// The remedies of one script.
pub struct Plan<'a> {
    pub(super) included: Vec<Planned<'a>>,
    pub(super) steps: Vec<Step<'a>>,
    pub(super) omitted: Vec<(Planned<'a>, Omission)>,
}

impl<'a> Plan<'a> {
    /// Of two remedies that contradict each other, the earlier is made.
    pub fn new(wanted: Vec<Planned<'a>>, max_risk: Risk) -> Self {
        let mut riskiest: HashMap<String, Risk> = HashMap::new();
        for planned in wanted.iter().filter(|planned| !planned.group.is_empty()) {
            let risk = riskiest.entry(planned.group.clone()).or_default();
            *risk = planned.remedy.risk.max(*risk);
        }
        let (mut sequence, mut included, mut omitted) = (Sequence::default(), Vec::new(), Vec::new());
        for planned in wanted {
            let remedy = planned.remedy;
            // Running Helm, or prompting a controller, presumes that the release's other repairs have been made.
            let depends = remedy.runs_helm() || remedy.has(Phase::Requests);
            let risk = riskiest.get(&planned.group).copied().filter(|_| depends).unwrap_or(remedy.risk);
            if risk > max_risk {
                omitted.push((planned, Omission::Risk(risk)));
            } else if let Some(step) = sequence.contradiction(remedy) {
                omitted.push((planned, Omission::Contradiction(step)));
            } else {
                sequence.add(remedy);
                included.push(planned);
            }
        }
        Self { included, steps: sequence.into_steps(), omitted }
    }

    pub fn remedies(&self) -> impl Iterator<Item = &'a Remedy> {
        self.included.iter().map(|planned| planned.remedy)
    }

    /// What was left out, and how to bring it in.
    pub fn omission(&self) -> Option<String> {
        let risk = |(_, omission): &(_, Omission)| if let Omission::Risk(risk) = omission { Some(*risk) } else { None };
        let risks: Vec<_> = self.omitted.iter().filter_map(risk).collect();
        let mut sentences = Vec::new();
        if self.omitted.len() > risks.len() {
            sentences.push(format!(
                "Left out for contradicting another: {}. Afterwards, make a new dump and a new plan.",
                count(self.omitted.len() - risks.len(), "repair")
            ));
        }
        if let Some(highest) = risks.iter().max() {
            sentences.push(format!(
                "Left out for its risk, and shown as comments: {}. To include, make the plan again with --max-risk {highest}.",
                count(risks.len(), "repair")
            ));
        }
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    /// `origin` says where the plan comes from, and `closing` what no command can do.
    pub fn script(&self, origin: &[Shown], closing: &[Shown]) -> String {
        shell::plan(self, origin, closing)
    }
}
