//! What `timeline` prints.

use std::collections::BTreeSet;

use super::markup::{code, escape};
use super::page::{BOLD, DIM, PLAIN, Page, RED, YELLOW};
use crate::query::model::InputSummary;
use crate::query::terms::text::count;
use crate::query::terms::{Format, time};
use crate::query::timeline::{Precision, ShownEntry, TimelineReport, Tone, Topic};

const BOUNDS: &str = "\"by\" and \"after\" mark a bound, where the dump has no exact time.";

/// How many releases' stories open a timeline, unless it is verbose.
const MOST_STORIES: usize = 3;

impl TimelineReport {
    /// The paragraphs before the entries, each as its sentences.
    fn opening(&self, names_releases: bool, verbose: bool) -> Vec<Vec<String>> {
        let told = if verbose { self.stories.len() } else { self.stories.len().min(MOST_STORIES) };
        let mut paragraphs = Vec::new();
        for story in &self.stories[..told] {
            let name = names_releases.then(|| format!("Release {}:", story.release));
            paragraphs.push(name.into_iter().chain(story.lines.iter().map(ToString::to_string)).collect());
        }
        if told < self.stories.len() {
            paragraphs.push(vec![format!("-v tells of {}.", count(self.stories.len() - told, "more release"))]);
        }
        let has_revisions = self.entries.iter().any(|entry| entry.topic == Topic::Revision);
        if self.stories.is_empty() && has_revisions && !self.is_narrowed {
            paragraphs.push(vec!["The dump shows no revision that failed or was rolled back.".into()]);
        }
        paragraphs
    }

    /// The title, and whether each entry has to name its release.
    fn title(&self) -> (String, bool) {
        let releases: BTreeSet<_> = self.entries.iter().filter_map(release_of).collect();
        let subject = match (releases.first(), releases.len()) {
            (None, _) => String::new(),
            (Some(only), 1) => format!(" of {only}"),
            (_, several) => format!(" of {}", count(several, "release")),
        };
        let ends = [(" since", &self.since), (" until", &self.until)];
        let ends: String = ends.iter().filter_map(|(word, time)| Some(format!("{word} {}", time.as_ref()?))).collect();
        (format!("Timeline{subject}{ends}, in UTC"), releases.len() > 1)
    }

    fn listed(&self, verbose: bool) -> Vec<&ShownEntry> {
        self.entries.iter().filter(|entry| verbose || entry.tone != Tone::Routine).collect()
    }

    fn closing(&self, listed: &[&ShownEntry]) -> Vec<String> {
        let routine = self.entries.len() - listed.len();
        let lines = [
            self.entries.is_empty().then(|| "The dump shows nothing of what was asked for.".into()),
            listed.iter().any(|entry| entry.precision != Precision::Exact).then(|| BOUNDS.into()),
            (routine > 0).then(|| format!("-v adds {}, such as a pod's creation.", count(routine, "routine Event"))),
        ];
        lines.into_iter().flatten().collect()
    }

    pub fn text(&self, verbose: bool) -> String {
        let (mut page, (title, names_releases)) = (Page::default(), self.title());
        page.line(BOLD, &title);
        for paragraph in self.opening(names_releases, verbose) {
            page.blank();
            paragraph.iter().for_each(|sentence| page.hang(PLAIN, "", sentence));
        }
        let margin = " ".repeat(27);
        let listed = self.listed(verbose);
        for entries in listed.chunk_by(|a, b| a.day() == b.day()) {
            page.blank();
            page.line(BOLD, &entries[0].day());
            for entry in entries {
                let (style, mark) = match (entry.tone, entry.topic) {
                    (Tone::Failure, _) => (RED.bold(), '!'),
                    (Tone::Warning, _) => (YELLOW, '*'),
                    (_, Topic::Revision) => (BOLD, ' '),
                    _ => (PLAIN, ' '),
                };
                let release =
                    release_of(entry).filter(|_| names_releases).map(|name| format!("[{name}] ")).unwrap_or_default();
                let label = format!("{:>14} {mark} {:10}", entry.clock(), entry.topic.name());
                page.hang(style, &label, &format!("{release}{}", entry.headline()));
                entry.details.iter().for_each(|detail| page.hang(DIM, &format!("{margin}- "), detail));
                for evidence in entry.evidence.iter().take(if verbose { usize::MAX } else { 1 }) {
                    let note = if verbose { format!(" {}", evidence.note) } else { String::new() };
                    page.line(DIM, &format!("{margin}  {}:{}{note}", evidence.place.file, evidence.place.line));
                }
            }
        }
        for (at, line) in self.closing(&listed).iter().enumerate() {
            if at == 0 {
                page.blank();
            }
            page.line(DIM, line);
        }
        page.finish()
    }

    pub fn markdown(&self, verbose: bool) -> String {
        let (title, names_releases) = self.title();
        let mut text = format!("# {}\n\n", escape(&title));
        text.extend(self.opening(names_releases, verbose).iter().map(|lines| escape(&lines.join(" ")) + "\n\n"));
        let listed = self.listed(verbose);
        for entries in listed.chunk_by(|a, b| a.day() == b.day()) {
            text += &format!("## {}\n\n", entries[0].day());
            for entry in entries {
                let release =
                    release_of(entry).filter(|_| names_releases).map(|name| code(&name) + " ").unwrap_or_default();
                let alarm = if entry.tone == Tone::Failure { "**" } else { "" };
                let places = entry
                    .evidence
                    .iter()
                    .take(1)
                    .map(|one| format!(" ({})", code(&format!("{}:{}", one.place.file, one.place.line))));
                let lead = format!("{} {}", entry.clock(), entry.topic.name());
                text += &format!(
                    "- {alarm}{}{alarm}: {release}{}{}\n",
                    lead.trim(),
                    escape(&entry.headline()),
                    places.collect::<String>()
                );
                text.extend(entry.details.iter().map(|detail| format!("  - {}\n", code(detail))));
            }
            text += "\n";
        }
        text.extend(self.closing(&listed).iter().map(|closing| format!("{closing}\n\n")));
        text + &provenance(self.tool_version, &self.inputs)
    }
}

/// The last lines of a Markdown report.
pub(super) fn provenance<'a>(version: &str, inputs: impl IntoIterator<Item = &'a InputSummary>) -> String {
    let inputs = inputs.into_iter().map(|input| format!("- {}, SHA-256 {}\n", code(&input.path), code(&input.sha256)));
    format!("Made by helm-forensics {version} from:\n\n{}", inputs.collect::<String>())
}

fn release_of(entry: &ShownEntry) -> Option<String> {
    let is_helm2 = entry.storage.as_ref()?.format == Format::Helm2;
    Some(format!("{}{}", entry.release.as_ref()?, if is_helm2 { " (Helm 2)" } else { "" }))
}

impl ShownEntry {
    pub(super) fn day(&self) -> String {
        self.time.map_or("Undated".into(), |time| time.strftime("%Y-%m-%d").to_string())
    }

    /// Such as `by 05:18:31`.
    pub(super) fn clock(&self) -> String {
        let told =
            |time: time::Timestamp| format!("{} {}", self.precision.word(), time.strftime("%H:%M:%S")).trim().into();
        self.time.map(told).unwrap_or_default()
    }

    /// The summary, with who did it and how often.
    pub(super) fn headline(&self) -> String {
        let actor = self.actor.as_ref().filter(|_| self.topic != Topic::Audit).map(|user| format!(" (by {user})"));
        let last = self.last_time.map(|last| {
            let same_day = last.strftime("%Y-%m-%d").to_string() == self.day();
            format!(", the last at {}", last.strftime(if same_day { "%H:%M:%S" } else { "%Y-%m-%d %H:%M:%S" }))
        });
        let repeats = (self.count > 1).then(|| format!(" ({} times{})", self.count, last.unwrap_or_default()));
        format!("{}{}{}", self.summary, actor.unwrap_or_default(), repeats.unwrap_or_default())
    }
}
