//! What `compare` prints.

use super::markup::{cell, code, escape};
use super::page::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW};
use super::timeline::provenance;
use crate::query::analysis::Verdict;
use crate::query::compare::{ComparisonReport, EditFate, Fate, FindingChange, ReleaseChange, Side};
use crate::query::terms::text::{count, listing};
use crate::query::terms::{Format, Severity};

/// Without -v, an object's longer list of fields ends in a count.
const MOST_FIELDS: usize = 10;

/// A label, a sentence, and the lines under it.
type Row = (&'static str, String, Vec<String>);

impl ComparisonReport {
    fn findings(&self) -> impl Iterator<Item = (&'static str, &FindingChange)> {
        let all = &self.comparison.findings;
        let groups = [
            ("Resolved", &all.resolved),
            ("Remains", &all.remaining),
            ("New", &all.new),
            ("Unverified", &all.unverified),
        ];
        groups.into_iter().flat_map(|(label, findings)| findings.iter().map(move |finding| (label, finding)))
    }

    fn unchanged(&self) -> Option<String> {
        let unchanged = self.comparison.unchanged_releases;
        (unchanged > 0).then(|| format!("No revision or object changed in {}.", count(unchanged, "release")))
    }

    pub fn text(&self, verbose: bool) -> String {
        let mut page = Page::default();
        page.hang(BOLD, "Before      ", &self.before.describe());
        page.hang(BOLD, "After       ", &self.after.describe());
        self.comparison.caveats.iter().for_each(|caveat| page.hang(YELLOW, "Warning     ", caveat));
        page.hang(BOLD, "Result      ", &self.summary);
        page.blank();
        for (label, finding) in self.findings() {
            let style = if label == "Resolved" {
                GREEN
            } else if finding.severity == Severity::Error {
                RED.bold()
            } else {
                YELLOW
            };
            page.hang(style, &format!("{label:12}"), &format!("{} [{}]", sentence(finding), finding.rule));
        }
        for release in &self.comparison.releases {
            page.blank();
            page.line(BOLD, &heading(release));
            for (label, text, details) in rows(release, if verbose { usize::MAX - 1 } else { MOST_FIELDS }) {
                page.hang(PLAIN, &format!("  {label:10}"), &text);
                details.iter().for_each(|detail| page.hang(DIM, &format!("{:12}- ", ""), detail));
            }
        }
        if let Some(unchanged) = self.unchanged() {
            page.blank();
            page.line(DIM, &unchanged);
        }
        page.finish()
    }

    pub fn markdown(&self) -> String {
        let mut text = format!("# Before and after\n\n**{}**\n\n", self.summary);
        text +=
            &format!("- Before: {}\n- After: {}\n", escape(&self.before.describe()), escape(&self.after.describe()));
        text.extend(self.comparison.caveats.iter().map(|caveat| format!("- **Warning**: {}\n", escape(caveat))));
        if self.findings().next().is_some() {
            text += "\n| Outcome | Rule | Finding |\n|---|---|---|\n";
            text.extend(
                self.findings()
                    .map(|(label, one)| format!("| **{label}** | {} | {} |\n", code(one.rule), cell(&sentence(one)))),
            );
        }
        for release in &self.comparison.releases {
            text += &format!("\n## {}\n\n", escape(&heading(release)));
            for (label, sentence, details) in rows(release, MOST_FIELDS) {
                text += &format!("- {label}: {}\n", escape(&sentence));
                text.extend(details.iter().map(|detail| format!("  - {}\n", code(detail))));
            }
        }
        text.extend(self.unchanged().map(|unchanged| format!("\n{unchanged}\n")));
        text + "\n" + &provenance(self.tool_version, self.before.inputs.iter().chain(&self.after.inputs))
    }
}

impl Side {
    fn describe(&self) -> String {
        let time = self.captured_at.as_ref().map(|time| format!(", as of {time}")).unwrap_or_default();
        listing(self.inputs.iter().map(|input| &input.path)) + &time
    }
}

fn sentence(finding: &FindingChange) -> String {
    let release = finding.release.as_ref().map(|release| format!(" in {release}")).unwrap_or_default();
    let lacks = finding.lacks.as_ref().map(|lacks| format!(" The later dump lacks {lacks}.")).unwrap_or_default();
    format!("{}{release}: {}.{lacks}", finding.severity, finding.summary)
}

fn heading(change: &ReleaseChange) -> String {
    let name = |verdict: Option<Verdict>| verdict.map_or("not in the dump".into(), |verdict| verdict.to_string());
    let (before, after) = (name(change.verdict_before), name(change.verdict_after));
    let verdicts = if before == after { format!("still {after}") } else { format!("was {before}, is {after}") };
    format!("{}{}: {verdicts}", change.release, if change.storage.format == Format::Helm2 { " (Helm 2)" } else { "" })
}

fn rows(change: &ReleaseChange, most_fields: usize) -> Vec<Row> {
    let revisions = change.revisions.iter().map(|one| {
        let told = match (one.status_before, one.status_after) {
            (Some(before), Some(after)) => format!("was {before}, is {after}"),
            (None, Some(status)) => {
                let parts = [status.name(), &one.chart, &one.description].into_iter().filter(|part| !part.is_empty());
                format!("added: {}", parts.collect::<Vec<_>>().join(", "))
            }
            _ => "is not in the later dump".into(),
        };
        ("Revision", format!("{} {told}", one.revision), Vec::new())
    });
    let (unseen, seen): (Vec<_>, Vec<_>) = change.objects.iter().partition(|one| one.change == Fate::NotCollected);
    let objects = seen.into_iter().map(|one| {
        let fields = one.sentences(most_fields).iter().map(ToString::to_string).collect();
        (
            "Object",
            format!("{} {}{}", one.object, one.change.name(), if one.inferred { " (inferred)" } else { "" }),
            fields,
        )
    });
    let unseen = (!unseen.is_empty())
        .then(|| format!("{}: {}", Fate::NotCollected.name(), listing(unseen.iter().map(|one| &one.object))));
    let edits = change.edits.iter().map(|edit| {
        let fate = match edit.fate {
            EditFate::Reverted => "reverted",
            EditFate::Adopted => "no longer drift, though unchanged",
            EditFate::Kept => "still there",
            EditFate::New => "new",
            EditFate::Unverified => "cannot tell",
        };
        (
            "Edit",
            format!("{fate}: {} {}", edit.object, if edit.path.is_empty() { "missing" } else { &edit.path }),
            Vec::new(),
        )
    });
    revisions.chain(objects).chain(unseen.map(|text| ("Unknown", text, Vec::new()))).chain(edits).collect()
}
