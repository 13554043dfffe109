//! What the rules share whose failure leaves no trace in the cluster: only the ticket, a log or a driver tells of it.

use super::case::Case;
use super::classify::stopped_by;
use super::finding::{Finding, Severity};
use super::overview::Overview;
use crate::drivers::Driven;
use crate::dump::Place;
use crate::release::failure;
use crate::release::stage::{Reading, Stage};
use crate::rules::Rule;
use crate::value::prose::{Prose, in_brackets, ours, prose};

/// How one rule words its finding.
pub struct Stop {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub summary: &'static str,
    pub do_not: Option<&'static str>,
    /// Words of the error, each with what it shows.
    pub hints: &'static [(&'static str, &'static str)],
}

impl Stop {
    pub fn of_release(&self, case: &Case) -> Vec<Finding> {
        let cluster = case.view.cluster;
        let ticket = cluster.ticket.error.as_deref().filter(|_| case.release.is_error_subject);
        let by_ticket = ticket.and_then(|error| self.finding(error, cluster.error_place()));
        let by_driver = || {
            let flux = case.driven.as_ref().and_then(Driven::helm_release)?;
            let failure = flux.resource.failure()?;
            let error = flux.helm_error().unwrap_or(failure["message"].str());
            // A revision that failed has its own finding, with the same words.
            let is_recorded =
                case.attempt().and_then(|attempt| attempt.failure()).is_some_and(|own| error.contains(own));
            let finding = self.finding(error, flux.resource.place_of_condition("Ready")).filter(|_| !is_recorded)?;
            Some(finding.since(failure["lastTransitionTime"].time()))
        };
        by_ticket.or_else(by_driver).into_iter().collect()
    }

    /// Such errors seldom name their release.
    pub fn of_no_release(&self, overview: &Overview) -> Vec<Finding> {
        let cluster = overview.cluster;
        let is_placed = overview
            .inventory
            .releases
            .iter()
            .any(|release| release.is_error_subject || cluster.has_overcome_error(release));
        let error = cluster.ticket.error.as_deref().filter(|_| !is_placed);
        error.and_then(|error| self.finding(error, cluster.error_place())).into_iter().collect()
    }

    fn finding(&self, error: &str, place: Place) -> Option<Finding> {
        let reading = Reading::of(error);
        if stopped_by(reading) != Some(self.rule.id) {
            return None;
        }
        let fault = reading
            .fault
            .filter(|_| reading.lost_the_server || reading.stage == Some(Stage::Fetch))
            .map(|fault| ours(fault.told()));
        let stage = reading.stage.filter(|_| !reading.lost_the_server).unwrap_or(Stage::Connect);
        let consequence: Prose = match reading.stage {
            Some(stage) if stage < Stage::Hook && !error.contains("no objects visited") => {
                "Helm stopped before it changed anything.".into()
            }
            _ => "Helm may have been midway, so look at the release's history before the next try.".into(),
        };
        let mut finding = Finding::new(self.severity, prose!("{}{}", ours(self.summary), in_brackets(fault)))
            .detail(consequence)
            .details(self.hints.iter().filter(|(words, _)| error.contains(words)).map(|(_, hint)| ours(hint)))
            .cite(place, failure::in_full(error))
            .advise(self.rule.what_to_do)
            .advise(prose!("If that does not settle it, ask for {}.", ours(stage.ask())));
        finding.do_not.extend(self.do_not.map(ours));
        Some(finding)
    }
}
