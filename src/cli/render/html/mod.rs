//! The report as one page that loads nothing. Askama escapes all that goes in, and the
//! Content-Security-Policy lets only our own style and script run.

mod card;
mod drawing;
mod sides;

use std::collections::HashMap;

use askama::Template;
use card::Card;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::{Context, Renderer, Report};

use crate::query::analysis::Verdict;
use crate::query::terms::encoding::to_base64;
use crate::query::terms::text::{count, visible};
use crate::query::timeline::Topic;

pub const ENTRY: Renderer = Renderer { name: "html", write };

/// With more releases than this, the page opens as a list of verdicts.
const MOST_UNFOLDED: usize = 3;

#[derive(Template)]
#[template(path = "page.html", config = "src/cli/render/html/askama.toml")]
struct Page<'a> {
    report: &'a Report,
    headline: String,
    tally: Vec<(Verdict, usize)>,
    cards: Vec<Card<'a>>,
    reveals_secrets: bool,
    style: String,
    script: String,
}

fn write(report: &Report, context: &Context) -> String {
    let background = &context.background;
    let by_id: HashMap<_, _> = report.findings.iter().map(|finding| (finding.id.as_str(), finding)).collect();
    let troubled = report.releases.iter().filter(|release| release.verdict <= Verdict::AtRisk).count();
    let cards = report.releases.par_iter().zip(&background.releases).map(|(shown, background)| Card {
        is_open: report.releases.len() == 1 || (shown.verdict <= Verdict::AtRisk && troubled <= MOST_UNFOLDED),
        differences: background.comparisons.iter().map(sides::Difference::new).collect(),
        ..Card::of_release(shown, &by_id).with_story(&background.story, background.is_in_full, context.verbose)
    });
    let mut cards: Vec<_> = cards.collect();
    let outside = Card::outside(report, &by_id).with_story(&background.surroundings, true, context.verbose);
    if !outside.findings.is_empty() {
        cards.insert(0, outside);
    } else if outside.story.iter().any(|entry| entry.topic != Topic::Gap) {
        cards.push(outside);
    }
    let tally: Vec<_> =
        report.releases.chunk_by(|a, b| a.verdict == b.verdict).map(|alike| (alike[0].verdict, alike.len())).collect();
    // A browser drops carriage returns before it checks a digest.
    let [style_sheet, script] = [include_str!("page.css"), include_str!("page.js")].map(|text| text.replace('\r', ""));
    let page = Page {
        report,
        headline: headline(report, &tally),
        tally,
        cards,
        reveals_secrets: background.reveals_secrets,
        style: style_sheet,
        script,
    };
    visible(&page.render().unwrap_or_default()).into_owned() + "\n"
}

fn headline(report: &Report, tally: &[(Verdict, usize)]) -> String {
    let Some((worst, number)) = tally.first() else { return "No Helm release was found".into() };
    let state = match worst {
        Verdict::AtRisk => "at risk".into(),
        Verdict::Unknown => "not shown to be healthy".into(),
        other => other.to_string(),
    };
    match report.releases.as_slice() {
        [only] => format!("{} is {state}", only.title()),
        all if all.len() == *number => format!("All {number} releases are {state}"),
        all => {
            format!("{number} of {} {} {state}", count(all.len(), "release"), if *number == 1 { "is" } else { "are" })
        }
    }
}

impl Page<'_> {
    fn policy(&self) -> String {
        let [style, script] = [&self.style, &self.script].map(|text| to_base64(Sha256::digest(text)));
        format!(
            "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; base-uri 'none'; form-action 'none'"
        )
    }
}
