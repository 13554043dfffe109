//! Wording that the renderers share.

use crate::query::analysis::Verdict;
use crate::query::model::{DumpSummary, FindingReport, GapReport, ReleaseReport, RemedyReport, WorkloadReport};
use crate::query::terms::text::{count, listing};
use crate::query::terms::{Format, GapCause, Payload, Place};

/// A sentence up to its colon, and the command that ends it.
pub fn split_command(text: &str) -> Option<(&str, &str)> {
    let leads = [": kubectl ", ": helm ", ": helm-forensics ", ": HELM_DRIVER"];
    let at = leads.iter().filter_map(|lead| text.find(lead)).min()?;
    Some((&text[..=at], &text[at + 2..]))
}

impl DumpSummary {
    pub fn holds(&self) -> String {
        let coverage = &self.coverage;
        let parts = [
            Some(format!("{} in {}", count(self.objects, "object"), count(coverage.namespaces.len(), "namespace"))),
            (self.described > 0).then(|| format!("the status of {} more as text", self.described)),
            Some(count(coverage.records, "release record")),
            self.kubernetes.as_ref().map(|version| {
                format!("Kubernetes {version}{}", if self.kubernetes_exact { "" } else { " on its nodes" })
            }),
            self.captured_at
                .as_ref()
                .map(|time| format!("{} {time}", if self.captured_at_exact { "captured" } else { "newest time" })),
            (!self.layouts.is_empty()).then(|| format!("made by {}", self.layouts.join(" and "))),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

impl ReleaseReport {
    pub fn title(&self) -> String {
        let namespace = if self.namespace.is_empty() { String::new() } else { format!("{}/", self.namespace) };
        format!("{namespace}{}{}", self.name, if self.storage.format == Format::Helm2 { " (Helm 2)" } else { "" })
    }

    pub fn unseen(&self) -> Option<String> {
        self.unseen_citing(&ToString::to_string)
    }

    /// The gaps that bear on its verdict, unless its summary has told the only one.
    pub fn unseen_citing(&self, cite: &dyn Fn(&Place) -> String) -> Option<String> {
        const MOST: usize = 3;
        let mut bearing: Vec<_> = self.gaps.iter().filter(|gap| gap.bears_on_verdict).collect();
        bearing.sort_by_key(|gap| std::cmp::Reverse(gap.cause));
        // The summary of an unknown release has told one gap already, though not where it is.
        bearing.retain(|gap| {
            gap.place.is_some() || self.verdict != Verdict::Unknown || !self.summary.contains(gap.summary.as_str())
        });
        let is_told = self.verdict == Verdict::Unknown
            && matches!(bearing[..], [only] if only.place.is_none() && self.gaps.len() == 1);
        if bearing.is_empty() || is_told {
            return None;
        }
        let told = |gap: &&GapReport| match &gap.place {
            Some(place) => format!("{} ({})", gap.summary, cite(place)),
            None => gap.summary.to_string(),
        };
        // A collector masks many fields alike, so one stands for all.
        let is_masked_field = |gap: &GapReport| gap.cause == GapCause::Masked && gap.object.is_some();
        let first_masked = bearing.iter().position(|gap| is_masked_field(gap));
        let listed = bearing.iter().enumerate().filter(|(at, gap)| !is_masked_field(gap) || first_masked == Some(*at));
        let mut parts: Vec<_> = listed.take(MOST).map(|(_, gap)| told(gap)).collect();
        if bearing.len() > parts.len() {
            parts.push(format!("and {} more, which the JSON report lists", bearing.len() - parts.len()));
        }
        Some(format!("Not seen: {}.", parts.join("; ")))
    }

    /// What shows of a release without its manifest, a sentence each, with at most so many workloads.
    pub fn observations(&self, most: usize) -> Vec<String> {
        let Some(observed) = &self.observed else { return Vec::new() };
        let mut lines: Vec<_> = observed.notes.iter().map(ToString::to_string).collect();
        let is_told = observed.app_version.is_none()
            && matches!(&observed.charts[..], [only] if self.summary.contains(only.as_str()));
        if let Some((own, others)) = observed.charts.split_first().filter(|_| !is_told) {
            let app = observed.app_version.as_ref().map(|version| format!(" (app {version})")).unwrap_or_default();
            lines.push(format!(
                "Its labels name {}.",
                listing([format!("{own}{app}")].into_iter().chain(others.iter().map(ToString::to_string)))
            ));
        }
        lines.extend(observed.workloads.iter().take(most).map(WorkloadReport::sentence));
        if observed.workloads.len() > most {
            lines.push(format!("The JSON report lists {} more.", observed.workloads.len() - most));
        }
        lines
    }

    /// Its recent history, who drives it, and which Helm the advice is for.
    pub fn context(&self) -> String {
        let history = self.recent_revisions();
        let driver = self.driven_by.as_ref().map(|driver| format!("Driven by {driver}. "));
        if self.rendered {
            let stale = history.map(|history| format!("Helm's stale revisions: {history}. "));
            let sync = self.syncs.last().map(|last| {
                format!(
                    "Its last whole sync is {}{}. ",
                    last.id,
                    last.time.as_ref().map_or(String::new(), |time| format!(", at {time}"))
                )
            });
            return [driver, sync, stale].into_iter().flatten().collect::<String>().trim_end().into();
        }
        let history = history.map(|history| format!("Revisions: {history}. "));
        let hint = if self.helm.starts_with("a current") { " (see --helm-version)" } else { "" };
        format!("{}{}Advice is for {}{hint}.", history.unwrap_or_default(), driver.unwrap_or_default(), self.helm)
    }

    fn recent_revisions(&self) -> Option<String> {
        let (older, recent) = self.revisions.split_at(self.revisions.len().saturating_sub(5));
        let mut parts = if older.is_empty() { Vec::new() } else { vec!["...".to_string()] };
        for one in recent {
            let state = if one.payload == Payload::Damaged { "unreadable" } else { one.status.name() };
            parts.push(format!("{} {state}", one.revision));
        }
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

impl WorkloadReport {
    pub fn sentence(&self) -> String {
        self.sentence_with("")
    }

    pub fn sentence_with(&self, before_images: &str) -> String {
        let readiness = match self.available.zip(self.wanted) {
            Some((available, wanted)) => format!("{available} of {wanted} pods available"),
            None => "its readiness is not shown".into(),
        };
        let restarts =
            self.restarts.filter(|restarts| *restarts > 0).map(|restarts| count(restarts as usize, "restart"));
        let images = (!self.images.is_empty()).then(|| format!("{before_images}{}", listing(&self.images)));
        format!(
            "{}: {}.",
            self.object,
            [Some(readiness), restarts, images].into_iter().flatten().collect::<Vec<_>>().join(", ")
        )
    }
}

impl FindingReport {
    pub fn headline(&self) -> String {
        format!("{}{}.", self.summary, if self.inferred { " (inferred)" } else { "" })
    }

    pub fn duration(&self) -> Option<String> {
        let age = self.age.as_ref().map_or(String::new(), |age| format!(", {age} before the dump"));
        self.since.as_ref().map(|since| format!("{since}{age}"))
    }
}

impl RemedyReport {
    pub fn label(&self) -> String {
        format!("[{}{}] {}.", self.risk, if self.proven { "" } else { ", unproven" }, self.title)
    }
}
