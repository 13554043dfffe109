//! The report as one page that loads nothing. Askama escapes all that goes in, and the
//! Content-Security-Policy lets only our own style and script run.

mod card;
mod comparison;
mod data;
mod edit;
mod sides;
mod timeline;

use askama::Template;
use card::Card;
use data::Data;
use sha2::{Digest, Sha256};

use super::phrases::split_command;
use super::sections::Places;
use super::{Context, Printer, Renderer, Report};
use crate::query::analysis::{Readers, Verdict};
use crate::query::model::ReleaseReport;
use crate::query::terms::encoding::to_base64;
use crate::query::terms::text::{count, listing, shorten};
use crate::query::terms::{Risk, Severity};

pub const ENTRY: Renderer = Renderer { name: "html", readers: Readers::People, write };

const STYLE: [&str; 3] = [include_str!("page.css"), include_str!("card.css"), include_str!("media.css")];
const SCRIPT: [&str; 3] = [include_str!("page.js"), include_str!("find.js"), include_str!("compare.js")];

#[derive(Template)]
#[template(path = "page.html", config = "src/cli/render/html/askama.toml")]
struct Page<'a> {
    report: &'a Report,
    context: &'a Context<'a>,
    places: Places<'a>,
    tally: Vec<(Verdict, usize)>,
    cards: Vec<Card<'a>>,
    style: String,
    script: String,
    data: Data,
}

fn write(report: &Report, context: &Context, out: &mut Printer) {
    let cards = card::all(report, context);
    let verdicts = report.releases.chunk_by(|a, b| a.verdict == b.verdict);
    // A browser drops carriage returns before it checks a digest.
    let [style, script] = [STYLE, SCRIPT].map(|files| files.join("\n").replace('\r', ""));
    let page = Page {
        report,
        context,
        places: report.places(),
        tally: verdicts.map(|alike| (alike[0].verdict, alike.len())).collect(),
        data: Data::of(&cards, &context.background),
        cards,
        style,
        script,
    };
    // The printer keeps its own errors, and the templates have none.
    page.write_into(out).ok();
    out.text("\n");
}

impl Page<'_> {
    fn headline(&self) -> String {
        let Some((worst, number)) = self.tally.first() else { return "No Helm release was found".into() };
        let state = match worst {
            Verdict::AtRisk => "at risk".into(),
            Verdict::Unknown => "not shown to be healthy".into(),
            other => other.to_string(),
        };
        let verb = if *number == 1 { "is" } else { "are" };
        match self.report.releases.as_slice() {
            [only] => format!("{} is {state}", only.title()),
            all if all.len() == *number => format!("All {number} releases are {state}"),
            all => format!("{number} of {} {verb} {state}", count(all.len(), "release")),
        }
    }

    /// The release to read first, and its card's id.
    fn worst(&self) -> Option<(&ReleaseReport, &str)> {
        let first = self.cards.iter().find_map(|card| Some((card.section.release?, card.id.as_str())));
        first.filter(|(release, _)| release.verdict < Verdict::Healthy)
    }

    /// How many errors lie outside any release, in words.
    fn errors_outside(&self) -> Option<String> {
        let outside = self.report.findings.iter().filter(|finding| finding.release.is_none());
        let errors = outside.filter(|finding| finding.severity == Severity::Error).count();
        (errors > 0).then(|| count(errors, "error"))
    }

    /// Why the dump is incomplete, in short. The section at the end has it in full.
    fn incompleteness(&self) -> Option<String> {
        let dump = &self.report.dump;
        // What follows "so" is what the lack costs.
        let lacks = dump.coverage.lacks.iter().map(|lack| lack.split(", so ").next().unwrap_or(lack).to_string());
        let mut lacks: Vec<_> = lacks.map(|lack| shorten(&lack, 90)).collect();
        if lacks.len() > 3 {
            let more = lacks.split_off(2).len();
            lacks.push(format!("{more} more things"));
        }
        let has_gap = |release: &&ReleaseReport| release.gaps.iter().any(|gap| gap.bears_on_verdict);
        let partly_seen = self.report.releases.iter().filter(has_gap).count();
        let sentences = [
            (!dump.problems.is_empty())
                .then(|| format!("{} of it could not be read.", count(dump.problems.len(), "part"))),
            (!lacks.is_empty()).then(|| format!("It lacks {}.", listing(&lacks))),
            (lacks.is_empty() && partly_seen > 0)
                .then(|| format!("It shows only a part of {}.", count(partly_seen, "release"))),
        ];
        Some(Vec::from_iter(sentences.into_iter().flatten()).join(" ")).filter(|text| !text.is_empty())
    }

    fn unseen(&self, release: &ReleaseReport) -> Option<String> {
        release.unseen_citing(&|place| self.places.cite(place))
    }

    fn policy(&self) -> String {
        let [style, script] = [&self.style, &self.script].map(|text| to_base64(Sha256::digest(text)));
        format!(
            "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; base-uri 'none'; form-action 'none'"
        )
    }
}

fn meaning(risk: &Risk) -> &'static str {
    match risk {
        Risk::Safe => "No pod restarts, and nothing is lost.",
        Risk::Disruptive => "Pods may restart, an object may be made again, or someone's edit may be undone.",
        Risk::Destructive => "Data or history may be lost.",
    }
}
