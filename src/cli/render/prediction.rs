//! What `predict` prints.

use super::page::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW};
use crate::query::predict::{BlockerReport, Outcome, PredictionReport};
use crate::query::terms::ObjectId;
use crate::query::terms::text::listing;

impl PredictionReport {
    pub fn text(&self, verbose: bool) -> String {
        let mut page = Page::default();
        if !self.data_lost.is_empty() {
            page.hang(
                RED.bold(),
                "DATA LOSS  ",
                &format!("This deletes {}, and all the data there.", listing(&self.data_lost)),
            );
        }
        self.cautions.iter().for_each(|caution| page.hang(RED.bold(), "CAUTION    ", caution));
        for loss in &self.losses {
            let counts = (loss.path.as_str() == "spec.replicas")
                .then(|| format!("{} pods become {}: ", loss.before.text(), loss.after.text()));
            page.hang(RED.bold(), "LOSS       ", &format!("{}{}", counts.unwrap_or_default(), loss.summary));
        }
        let (style, label, verdict) = match self.outcome {
            Outcome::Succeeds => (
                GREEN,
                "SUCCEEDS   ",
                "passes Helm's checks and the API server's; whether pods get ready is not predicted",
            ),
            Outcome::Fails => (RED, "FAILS      ", "is blocked"),
            Outcome::Unknown => (YELLOW, "UNKNOWN    ", "meets no blocker in what the dump shows"),
        };
        page.hang(style.bold(), label, &format!("For {}, {} {verdict}.", self.release, self.operation));
        let base = self.base_revision.map_or(String::new(), |number| format!(", from revision {number}"));
        page.hang(DIM, "With       ", &format!("{}, by {}{base}", self.helm, self.method));
        self.missing.iter().for_each(|missing| page.hang(YELLOW, "Missing    ", missing));
        for blocker in &self.blockers {
            blocker.write(&mut page, verbose);
        }
        page.blank();
        if !self.blockers.is_empty() && !self.changes.is_empty() {
            page.line(BOLD, "Once nothing blocks it:");
        }
        let names = |ids: &[ObjectId]| ids.iter().map(ToString::to_string).collect::<Vec<_>>();
        let rows = [
            ("Creates", names(&self.creates)),
            ("Updates", names(&self.updates)),
            ("Deletes", names(&self.deletes)),
            ("Keeps", names(&self.kept)),
            ("Restarts", names(&self.restarts)),
            ("Hooks", self.hooks.iter().map(|hook| format!("{} ({})", hook.object, hook.event)).collect()),
            (
                "Undoes",
                self.lost_edits.iter().map(|edit| format!("the edit to {} {}", edit.object, edit.path)).collect(),
            ),
        ];
        rows.iter()
            .filter(|(_, items)| !items.is_empty())
            .for_each(|(label, items)| page.hang(BOLD, &format!("{label:11}"), &items.join(", ")));
        if self.changes.is_empty() && self.outcome == Outcome::Succeeds {
            page.line(PLAIN, "No object changes.");
        }
        // An uninstall's diff would be the whole release.
        let diffs = self.changes.iter().filter(|_| verbose || self.operation.as_str() != "the uninstall");
        diffs.for_each(|change| change.text.write(&mut page, "live", "predicted"));
        page.finish()
    }
}

impl BlockerReport {
    pub(super) fn write(&self, page: &mut Page, verbose: bool) {
        page.blank();
        page.hang(RED, "Blocker    ", &format!("{}. [{}]", self.summary, self.rule));
        for detail in &self.details {
            page.hang(PLAIN, "           ", detail);
        }
        for one in self.evidence.iter().take(if verbose { usize::MAX } else { 1 }) {
            page.hang(DIM, "  Evidence ", &format!("{}:{} {}", one.place.file, one.place.line, one.note));
        }
        for advice in &self.advice {
            page.hang(GREEN, "  Advice   ", advice);
        }
        let Some(remedy) = self.remedies.first() else { return };
        page.hang(GREEN.bold(), "  Fix      ", &remedy.label());
        if verbose || remedy.is_fit_to_paste() {
            page.blank();
            page.line(PLAIN, &remedy.commands.text());
            page.blank();
        } else {
            page.line(DIM, "           -v prints its commands.");
        }
        for next in &remedy.afterwards {
            page.hang(GREEN, "  Then     ", next);
        }
    }
}
