//! A rule's page, for the terminal and for `docs/rules.md`.

use super::page::{BOLD, CYAN, Page};
use crate::query::explain::{Explanation, RULES, Rule};

fn remedies(rule: &Rule, mark: &str) -> String {
    let described = rule
        .remedies
        .iter()
        .map(|kind| format!("{mark}{}{mark} ({})", kind.id, if kind.proven { "proven" } else { "unproven" }));
    described.collect::<Vec<_>>().join(", ")
}

pub fn pages(Explanation { rules, origin }: &Explanation) -> String {
    let mut page = Page::default();
    for rule in rules {
        page.blank();
        page.hang(BOLD, &format!("{}: ", rule.id), rule.fires_when);
        page.blank();
        page.hang(CYAN, "Why       ", rule.explanation);
        page.hang(CYAN, "What now  ", rule.what_to_do);
        if !rule.remedies.is_empty() {
            page.hang(CYAN, "Remedies  ", &remedies(rule, ""));
        }
    }
    if let Some(origin) = origin {
        page.blank();
        page.hang(CYAN, "Stage     ", origin);
    }
    page.finish()
}

pub fn index() -> String {
    let mut page = Page::default();
    RULES.iter().for_each(|rule| page.hang(BOLD, &format!("{:24}", rule.id), rule.fires_when));
    page.finish()
}

#[cfg(test)]
pub fn reference() -> String {
    let mut text = String::from(
        "# Rules\n\n<!-- Generated from src/rules. To refresh: UPDATE_DOCS=1 cargo test generated_docs -->\n\n\
         An **error** blocks the next operation, or means that something is down. A **warning** will hurt later.\n\
         **Info** is context. A fault that a later revision overcame is history, not a finding.\n\
         A proven remedy is run against a real API server and real Helm; on Helm 2, or with a controller in\n\
         play, each is unproven. [Remedies](remedies.md) has the versions.\n",
    );
    for rule in RULES {
        let wrapped = |prose: &str| {
            textwrap::fill(
                prose,
                textwrap::Options::new(120)
                    .word_splitter(textwrap::WordSplitter::NoHyphenation)
                    .word_separator(textwrap::WordSeparator::AsciiSpace),
            )
        };
        text += &format!(
            "\n## {}\n\n{}\n\n{}\n\n{}\n",
            rule.id,
            wrapped(rule.fires_when),
            wrapped(rule.explanation),
            wrapped(&format!("**What to do.** {}", rule.what_to_do))
        );
        let errors: Vec<_> = rule.errors.iter().map(|error| format!("`{}`", error.trim())).collect();
        text.extend((!errors.is_empty()).then(|| format!("\nErrors: {}\n", errors.join(", "))));
        text.extend((!rule.remedies.is_empty()).then(|| format!("\nRemedies: {}\n", remedies(rule, "`"))));
    }
    text
}
