//! The answer to the customer, in Markdown. It names no rule, flag or file of ours but the scripts that go with it.

use std::collections::{HashMap, HashSet};

use super::markup::{bullets, code, escape, fenced};
use super::sections::{Section, afterwards};
use super::{Context, Renderer, Report};
use crate::query::analysis::{Readers, Verdict};
use crate::query::model::{DriftReport, FindingReport, ReleaseReport, RemedyReport};
use crate::query::terms::text::{count, listing};
use crate::query::terms::{Cause, Fate, GapCause, RETRY, Risk, Severity, Shown, UNDONE_EDITS};

pub const ENTRY: Renderer = Renderer { name: "reply", readers: Readers::People, write };

/// So that one release fits a page.
const MOST_LISTED: usize = 6;
const MOST_STEPS: usize = 10;

/// A sentence with one of these is for the engineer who runs this program.
const FOR_THE_ENGINEER: &[&str] = &[
    "helm-forensics",
    "--helm-version",
    "--kube-version",
    "--release",
    "--error",
    "-n NAMESPACE",
    "JSON report",
    "timeline",
    "predict",
    "the report",
];

/// The engineer is told what to ask for, and the customer is asked.
const TO_THE_CUSTOMER: &[(&str, &str)] = &[
    ("Ask for: ", "Send us the output of: "),
    ("Ask for ", "Send us "),
    (", ask for ", ", send us "),
    ("Collect ", "Send us "),
];

fn write(report: &Report, context: &Context) -> String {
    let sections = report.sections();
    let (troubled, calm): (Vec<_>, Vec<_>) = sections.iter().partition(|section| !told(section).is_empty());
    let mut text = String::from("Thank you for the data. ");
    text += match report.releases.iter().map(|release| release.verdict).min() {
        _ if report.findings.iter().any(|finding| finding.severity > Severity::Info) => "This is what it shows.\n\n",
        None => "We found no Helm release in it.\n\n",
        Some(Verdict::Unknown) => "It shows no fault, but it is not enough to rule one out.\n\n",
        Some(_) => "It shows no fault in a Helm release.\n\n",
    };
    text.extend(troubled.iter().map(|section| of_section(section, context)));
    text += &of_calm(&calm.iter().filter_map(|section| section.release).collect::<Vec<_>>(), !troubled.is_empty());
    text += &requests(report, !troubled.is_empty());
    text.trim_end().to_string() + "\n"
}

/// What the engineer must attach to the reply, each with the command that writes it.
pub fn attachments(report: &Report, context: &Context) -> Vec<String> {
    let risk = report.risk_of_plan().filter(|_| !context.planned.is_empty());
    let plan = risk.map(|risk| format!("helm-forensics plan {} --max-risk {risk} --out repair.sh", context.same_input));
    let collect = collect_command(report).map(|command| command.split("  #").next().unwrap_or_default().into());
    plan.into_iter().chain(collect).collect()
}

/// Without any release, the dump may simply have left Helm's records out.
fn collect_command(report: &Report) -> Option<&str> {
    let mut commands = report.dump.coverage.commands.iter().map(|command| command.as_str());
    let is_blank =
        report.releases.is_empty() && report.findings.iter().all(|finding| finding.severity == Severity::Info);
    commands
        .find(|command| command.starts_with("helm-forensics collect"))
        .or(is_blank.then_some("helm-forensics collect > collect.sh"))
}

/// Faults, and what fails outside any release if nothing else does.
fn told<'a>(section: &Section<'a>) -> Vec<&'a FindingReport> {
    let counts = |finding: &&FindingReport| {
        finding.severity > Severity::Info || (section.release.is_none() && finding.rule == "workload-unhealthy")
    };
    section.findings.iter().copied().filter(counts).collect()
}

/// Whole sentences, less those for the engineer, as Markdown.
fn for_customer(text: &str) -> String {
    let is_ours = |part: &str| FOR_THE_ENGINEER.iter().any(|mark| part.contains(mark));
    let without_aside =
        |sentence: &str| match sentence.split_once(" (").and_then(|(start, rest)| Some((start, rest.split_once(')')?)))
        {
            Some((start, (aside, end))) if is_ours(aside) => format!("{start}{end}"),
            _ => sentence.into(),
        };
    let kept: String = text.split_inclusive(". ").map(without_aside).filter(|sentence| !is_ours(sentence)).collect();
    escape(&TO_THE_CUSTOMER.iter().fold(kept, |text, (ours, theirs)| text.replace(ours, theirs)))
}

/// The lines past the limit are joined to the last, since none may be lost.
fn fitted(mut lines: Vec<String>, most: usize) -> Vec<String> {
    let mut seen = HashSet::new();
    lines.retain(|line| !line.is_empty() && seen.insert(line.clone()));
    if lines.len() > most {
        let rest = lines.split_off(most - 1).join(" ");
        lines.push(rest);
    }
    lines
}

/// The lines past the limit are counted.
fn cut(mut lines: Vec<String>, noun: &str) -> Vec<String> {
    if lines.len() > MOST_LISTED {
        let more = lines.split_off(MOST_LISTED - 1).len();
        lines.push(format!("And {}, which we can list for you.", count(more, &format!("more {noun}"))));
    }
    lines
}

fn part(title: &str, lines: Vec<String>) -> String {
    if lines.is_empty() { String::new() } else { format!("**{title}**\n{}", bullets(lines)) }
}

fn of_section(section: &Section, context: &Context) -> String {
    let findings = told(section);
    let mut text = match section.release {
        Some(release) => format!("## Release {}\n\n", escape(&release.title())),
        None => "## Outside your Helm releases\n\n".into(),
    };
    if let Some(release) = section.release.filter(|release| !release.account.story.is_empty()) {
        text += &format!("**What happened.** {}\n\n", for_customer(&release.account.story.join(" ")));
    }
    let faults = findings.iter().filter(|finding| finding.rule != "drift").map(|finding| fault(finding, context));
    text += &part("What is wrong", cut(faults.collect(), "problem"));
    text += &part("What runs now", section.release.map(running).unwrap_or_default());
    text += &part("What was changed by hand", section.release.map(hand_edits).unwrap_or_default());
    // Those about undoing an edit warn of a repair that the reply does not offer.
    let warnings = findings.iter().filter(|finding| finding.rule != "drift").flat_map(|finding| &finding.do_not);
    text += &part("What not to do", fitted(warnings.map(|warning| for_customer(warning)).collect(), MOST_LISTED));
    let steps = fitted(steps(section, &findings, context), MOST_STEPS);
    let numbered: String = steps.iter().zip(1..).map(|(step, number)| format!("{number}. {step}\n")).collect();
    if numbered.is_empty() { text } else { format!("{text}**What to do**\n{numbered}\n") }
}

fn sentences<'a>(all: impl Iterator<Item = &'a Shown>) -> String {
    let kept = all.map(|words| for_customer(words)).filter(|words| !words.is_empty());
    kept.map(|words| if words.ends_with(['.', '"']) { format!(" {words}") } else { format!(" {words}.") }).collect()
}

/// Less what the steps say in their own way.
fn advice(finding: &FindingReport) -> impl Iterator<Item = &Shown> {
    let comes_first = |advice: &Shown| finding.remedies.iter().any(|remedy| remedy.beforehand.contains(advice));
    finding.advice.iter().filter(move |advice| !advice.starts_with(UNDONE_EDITS) && !comes_first(advice))
}

/// Where the script repairs it, its advice is another way and no step.
fn fault(finding: &FindingReport, context: &Context) -> String {
    let doubt = if finding.inferred { " This follows from your data, which does not show it directly." } else { "" };
    let other_ways = advice(finding).filter(|_| context.planned.contains(finding.id.as_str()));
    format!("{}.{doubt}{}", escape(&finding.summary), sentences(finding.details.iter().chain(other_ways)))
}

/// What is to be done by hand about a finding that the script leaves alone.
fn by_hand(finding: &FindingReport) -> Option<String> {
    let offer = finding
        .remedies
        .first()
        .map(|remedy| format!(" If you ask, we will send a script that does this: {}.", escape(&remedy.title)));
    let words = Some(sentences(advice(finding)) + &offer.unwrap_or_default()).filter(|words| !words.is_empty())?;
    let subject =
        finding.objects.first().filter(|id| !id.name.starts_with("sh.helm.release.")).map(|id| escape(&id.to_string()));
    Some(match subject {
        Some(subject) if !words.trim_start().starts_with(&subject) => format!("For {subject}:{words}"),
        _ => words.trim_start().into(),
    })
}

fn running(release: &ReleaseReport) -> Vec<String> {
    let revisions: HashMap<_, _> = release.running.iter().map(|one| (&one.object, one.revision)).collect();
    let lines = release.account.workloads.iter().map(|workload| {
        let revision = revisions.get(&workload.object).map(|number| format!(" It is as in revision {number}."));
        escape(&(workload.sentence() + &revision.unwrap_or_default()))
    });
    cut(lines.collect(), "workload")
}

fn edits(release: &ReleaseReport) -> impl Iterator<Item = &DriftReport> {
    release.drift.iter().filter(|entry| entry.cause == Cause::Edit && !entry.path.is_empty())
}

fn is_undone(entry: &DriftReport) -> bool {
    matches!(entry.on_upgrade, Some(Fate::Reverted | Fate::Conflict))
}

/// Those that an upgrade undoes come first, and are all listed.
fn hand_edits(release: &ReleaseReport) -> Vec<String> {
    let line = |entry: &DriftReport| {
        let values = match entry.diff_lines(4) {
            Some(lines) => {
                let side = |line: &String| {
                    let (sign, words) = line.split_at(1);
                    match sign {
                        "-" => format!("chart {}", code(words)),
                        "+" => format!("live {}", code(words)),
                        _ => escape(words),
                    }
                };
                lines.iter().map(side).collect::<Vec<_>>().join(", ")
            }
            None if entry.expected.str() == entry.actual.str() && entry.actual.str().starts_with("<masked") => {
                "a secret value was changed".into()
            }
            None => entry.values_as(code),
        };
        let fate = match entry.on_upgrade {
            _ if is_undone(entry) => " **The next upgrade undoes this.**",
            Some(_) => " An upgrade keeps this.",
            None => "",
        };
        format!("{}, {}: {values}.{fate}", escape(&entry.object.to_string()), code(&entry.path))
    };
    let (undone, others): (Vec<_>, Vec<_>) = edits(release).partition(|entry| is_undone(entry));
    let mut lines: Vec<_> = undone.into_iter().map(line).collect();
    lines.extend(cut(others.into_iter().map(line).collect(), "change"));
    fitted(lines, MOST_LISTED)
}

fn steps(section: &Section, findings: &[&FindingReport], context: &Context) -> Vec<String> {
    let (planned, others): (Vec<&FindingReport>, Vec<_>) =
        findings.iter().partition(|finding| context.planned.contains(finding.id.as_str()));
    let remedies: Vec<_> = planned.iter().filter_map(|finding| finding.remedies.first()).collect();
    let mut steps: Vec<_> =
        remedies.iter().flat_map(|remedy| &remedy.beforehand).map(|first| for_customer(first)).collect();
    if !remedies.is_empty() {
        steps.push("Run `sh repair.sh --dry-run` with the attached script. It checks that the cluster is still as in your data, and changes nothing.".into());
        steps.push(format!("Run `sh repair.sh`. {}", what_it_does(&remedies)));
    }
    let mut before_upgrade =
        cut(others.into_iter().filter(|finding| finding.rule != "drift").filter_map(by_hand).collect(), "step");
    let keep = "If you still need the hand changes above, put them into your values or your chart";
    let keep = section.release.filter(|release| edits(release).next().is_some()).map(|release| {
        match edits(release).any(is_undone) {
            true => format!("{keep} before the next upgrade."),
            false => format!("{keep}. If not, tell us, and we will send commands that take them back."),
        }
    });
    before_upgrade.extend(keep);
    for next in afterwards(remedies.iter().copied()).into_iter().filter(|next| !next.starts_with(UNDONE_EDITS)) {
        if next.as_str() == RETRY {
            steps.append(&mut before_upgrade);
        }
        steps.push(for_customer(next));
    }
    steps.extend(before_upgrade);
    steps
}

fn what_it_does(remedies: &[&RemedyReport]) -> String {
    let mut seen = HashSet::new();
    let titles = remedies
        .iter()
        .filter(|remedy| seen.insert(&remedy.title))
        .map(|remedy| format!(" {}.", escape(&remedy.title)));
    let titles: String = titles.collect();
    let risk = match remedies.iter().map(|remedy| remedy.risk).max() {
        Some(Risk::Safe) => "No pod restarts, and nothing is lost.",
        Some(Risk::Disruptive) => "It can interrupt your application, so choose a good time.",
        _ => "**It can destroy data. Talk to us before you run it.**",
    };
    let proof = if remedies.iter().all(|remedy| remedy.proven) {
        ""
    } else {
        " We have not been able to test this kind of repair on a setup like yours."
    };
    format!("It makes a backup, and then does this:{titles} {risk}{proof}")
}

fn of_calm(releases: &[&ReleaseReport], follows_others: bool) -> String {
    let names = |verdict| {
        let titles = releases.iter().filter(|release| release.verdict == verdict).map(|release| release.title());
        Some(listing(titles)).filter(|names| !names.is_empty()).map(|names| escape(&names))
    };
    let mut lines: Vec<_> = releases
        .iter()
        .filter(|release| release.verdict == Verdict::Unknown)
        .map(|release| {
            let seen = release.observations(3).join(" ");
            format!(
                "We cannot tell whether {} is healthy: {}",
                escape(&release.title()),
                for_customer(&format!("{}. {seen}", release.summary))
            )
        })
        .collect();
    lines = cut(lines, "such release");
    lines.extend(names(Verdict::Healthy).map(|names| format!("Healthy: {names}.")));
    lines.extend(names(Verdict::Uninstalled).map(|names| format!("Uninstalled: {names}.")));
    if follows_others && !lines.is_empty() {
        format!("## Your other releases\n\n{}", bullets(lines))
    } else {
        bullets(lines)
    }
}

fn requests(report: &Report, has_steps: bool) -> String {
    let coverage = &report.dump.coverage;
    let own =
        coverage.commands.iter().map(|command| command.as_str()).filter(|command| command.starts_with("kubectl "));
    let commands: Vec<_> = own.chain(collect_command(report).map(|_| "sh collect.sh > dump.yaml")).collect();
    let mut text = String::new();
    if report.releases.iter().flat_map(|release| &release.gaps).any(|gap| gap.cause == GapCause::Unreadable)
        && !report.dump.problems.is_empty()
    {
        text += "A part of what you sent could not be read. Please send it again as attached files, not as pasted text.\n\n";
    }
    if !commands.is_empty() {
        let script = if collect_command(report).is_some() { "; `collect.sh` is attached" } else { "" };
        text += &format!("Please run these commands, and send us the files that they write. They only read{script}.\n");
        text += &fenced("sh", &commands.join("\n"));
    }
    if has_steps {
        text += "If a step fails, stop, and send us its whole output. ";
    }
    if !commands.is_empty() || !coverage.redact_commands.is_empty() {
        text += "What you send may hold passwords. We can give you a tool that first hides them or, if you prefer, all free text.\n";
    }
    if text.is_empty() { text } else { format!("## What to send us\n\n{text}") }
}
