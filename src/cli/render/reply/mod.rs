//! The answer to the customer, in Markdown. It names no rule, flag or file of ours but the scripts that go with it.

mod facts;
mod requests;
mod steps;
mod wording;

use steps::Steps;
use wording::{cut, for_customer};

use super::markup::{bullets, escape};
use super::sections::Section;
use super::{Context, Renderer, Report};
use crate::query::analysis::{Readers, Verdict};
use crate::query::model::ReleaseReport;
use crate::query::terms::Severity;
use crate::query::terms::text::listing;

pub const ENTRY: Renderer = Renderer {
    name: "reply",
    readers: Readers::People,
    write: |report, context, out| out.text(&write(report, context)),
};

fn write(report: &Report, context: &Context) -> String {
    let mut sections = report.sections();
    for section in &mut sections {
        // A workload that fails outside any release is only info, yet may be what the ticket is about.
        let is_outside = section.release.is_none();
        section
            .findings
            .retain(|one| one.severity > Severity::Info || (is_outside && one.rule == "workload-unhealthy"));
    }
    let (calm, troubled): (Vec<_>, Vec<_>) = sections.iter().partition(|section| section.findings.is_empty());
    let calm: Vec<_> = calm.iter().filter_map(|section| section.release).collect();
    let parts = [
        format!("Thank you for the data. {}\n\n", in_short(report)),
        of_troubled(&troubled, context),
        of_calm(&calm, !troubled.is_empty()),
        requests::write(report, !troubled.is_empty()),
    ];
    parts.concat().trim_end().to_string() + "\n"
}

/// What the engineer must attach to the reply, each as the command that writes it.
pub fn attachments(report: &Report, context: &Context) -> Vec<String> {
    let risk = report.risk_of_plan().filter(|_| !context.planned.is_empty());
    let plan = risk.map(|risk| format!("helm-forensics plan {} --max-risk {risk} --out repair.sh", context.same_input));
    plan.into_iter().chain(requests::collect_command(report).map(String::from)).collect()
}

fn in_short(report: &Report) -> &'static str {
    if report.findings.iter().any(|finding| finding.severity > Severity::Info) {
        return "This is what it shows.";
    }
    match report.releases.iter().map(|release| release.verdict).min() {
        None => "We found no Helm release in it.",
        Some(Verdict::Unknown) => "It shows no fault, but it is not enough to rule one out.",
        Some(_) => "It shows no fault in a Helm release.",
    }
}

fn of_troubled(sections: &[&Section], context: &Context) -> String {
    let all: Vec<_> = sections.iter().map(|section| Steps::new(section, context)).collect();
    // There is one script. Told under one release, it would also change the others unannounced.
    let is_script_shared = all.iter().filter(|steps| steps.use_script()).count() > 1;
    let (mut text, mut shared) = (String::new(), Vec::new());
    for (section, steps) in sections.iter().zip(all) {
        text += &facts::write(section, context);
        if is_script_shared && steps.use_script() {
            shared.push(steps);
        } else {
            text += &steps.alone();
        }
    }
    text + &steps::together(&shared)
}

fn of_calm(releases: &[&ReleaseReport], follows_others: bool) -> String {
    let with = |verdict| releases.iter().filter(move |release| release.verdict == verdict);
    let doubt = |release: &&ReleaseReport| {
        let seen = format!("{}. {}", release.summary, release.observations(3).join(" "));
        format!("We cannot tell whether {} is healthy: {}", escape(&release.title()), for_customer(&seen))
    };
    let mut lines = cut(with(Verdict::Unknown).map(doubt).collect(), "such release");
    for (label, verdict) in [("Healthy", Verdict::Healthy), ("Uninstalled", Verdict::Uninstalled)] {
        let names = listing(with(verdict).map(|release| release.title()));
        if !names.is_empty() {
            lines.push(format!("{label}: {}.", escape(&names)));
        }
    }
    let heading = if follows_others && !lines.is_empty() { "## Your other releases\n\n" } else { "" };
    heading.to_string() + &bullets(lines)
}
