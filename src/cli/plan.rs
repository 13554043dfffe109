use std::path::PathBuf;
use std::process::ExitCode;

use super::input::{Dumps, Shared, warn_of_problems};
use super::{Failure, Outcome, output};
use crate::mask::Style;
use crate::query::analysis::Linked;
use crate::repair::{Plan, Planned, Risk};
use crate::rules::{RULES, Severity, by_id};
use crate::value::text::listing;
use crate::value::time;

/// Write the remedies as one guarded POSIX sh script
///
/// It takes the best remedy of each error finding, or of the findings that you select.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  helm-forensics plan dump.yaml --out repair.sh\n  helm-forensics plan dump.yaml --rule drift --max-risk disruptive"
)]
pub struct Args {
    #[command(flatten)]
    dumps: Dumps,
    /// Repair the findings of this rule; repeatable
    #[arg(long = "rule", value_name = "RULE")]
    rules: Vec<String>,
    /// Repair the finding with this id; repeatable
    #[arg(long = "finding", value_name = "ID")]
    findings: Vec<String>,
    /// Use this remedy in place of the best; repeatable
    #[arg(long = "remedy", value_name = "ID")]
    remedies: Vec<String>,
    /// Riskier remedies appear only as comments
    #[arg(long, value_name = "RISK", default_value = "safe")]
    max_risk: Risk,
    /// Write the script to this file, as UTF-8 with LF
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Args {
    fn check(&self, findings: &[Linked]) -> Outcome<()> {
        let unknown =
            |what: &str, name: &String, next: String| Err(Failure::Usage(format!("there is no {what} {name}; {next}")));
        if let Some(rule) = self.rules.iter().find(|rule| by_id(rule).is_none()) {
            return unknown("rule", rule, "`helm-forensics explain` lists them".into());
        }
        if let Some(id) = self.findings.iter().find(|id| findings.iter().all(|linked| linked.id != **id)) {
            return unknown(
                "finding",
                id,
                format!(
                    "this dump has {}",
                    if findings.is_empty() { "none".into() } else { listing(findings.iter().map(|linked| &linked.id)) }
                ),
            );
        }
        match self.remedies.iter().find(|id| !RULES.iter().flat_map(|rule| rule.remedies).any(|kind| kind.id == *id)) {
            Some(id) => unknown("remedy", id, "`helm-forensics explain RULE` lists a rule's remedies".into()),
            None => Ok(()),
        }
    }

    fn selects(&self, Linked { id, finding, .. }: &Linked) -> bool {
        match (self.rules.is_empty() && self.findings.is_empty(), self.remedies.is_empty()) {
            (true, true) => finding.severity == Severity::Error,
            (true, false) => {
                finding.remedies.iter().any(|remedy| self.remedies.iter().any(|wanted| wanted == remedy.kind.id))
            }
            _ => self.rules.iter().any(|rule| rule == finding.rule) || self.findings.contains(id),
        }
    }
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    args.out.iter().try_for_each(|out| output::refuse_input(out, &args.dumps.paths))?;
    let cluster = shared.load(&args.dumps.paths).inspect(warn_of_problems)?;
    let analysis = shared.analyse(&cluster);
    args.check(&analysis.findings)?;
    let (mut wanted, mut closing) = (Vec::new(), Vec::new());
    for Linked { finding, .. } in analysis.findings.iter().filter(|linked| args.selects(linked)) {
        let group = finding.release.as_ref().map(ToString::to_string).unwrap_or_default();
        let summary = analysis.masker().with(Style::Mask).text(&finding.summary).into_owned();
        let about = format!("{group}{}{summary} [{}].", if group.is_empty() { "" } else { ": " }, finding.rule);
        let chosen = finding.remedies.iter().find(|remedy| args.remedies.iter().any(|id| id == remedy.kind.id));
        match chosen.or(finding.remedies.first()) {
            Some(remedy) => wanted.push(Planned { group, finding: about, remedy }),
            None => closing.push(format!("No command repairs this. {about} {}", finding.advice.join(" "))),
        }
    }
    let others = analysis.findings.iter().filter(|linked| !args.selects(linked) && !linked.finding.remedies.is_empty());
    let others: std::collections::BTreeSet<_> =
        others.map(|linked| format!("--rule {}", linked.finding.rule)).collect();
    if !others.is_empty() {
        output::tell("note", &format!("other findings have remedies too; select them with {}", listing(others)));
    }
    let plan = Plan::new(wanted, args.max_risk);
    plan.omission().iter().for_each(|omission| output::tell("warning", omission));
    let inputs = cluster.dump.inputs.iter().map(|input| format!("Input: {} (SHA-256 {})", input.path, input.sha256));
    let time = cluster.clock().map_or(String::new(), |clock| format!(" of {}", time::format(clock)));
    let preface: Vec<_> =
        [format!("Repair plan by helm-forensics {}, for the dump{time}. Run it with sh.", env!("CARGO_PKG_VERSION"))]
            .into_iter()
            .chain(inputs)
            .collect();
    let script = plan.script(&preface, &closing);
    let Some(out) = args.out else { return output::print(&script) };
    std::fs::write(&out, script)
        .map_err(|error| Failure::Usage(format!("cannot write {}: {error}; choose another --out", out.display())))?;
    Ok(ExitCode::SUCCESS)
}
