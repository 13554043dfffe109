use std::path::PathBuf;
use std::process::ExitCode;

use super::input::{Dumps, Shared};
use super::{Failure, Outcome, output};
use crate::query::plan::PlanChoice;
use crate::query::terms::{Risk, Shown};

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

pub fn run(Args { dumps, rules, findings, remedies, max_risk, out }: Args, shared: &Shared) -> Outcome {
    let request = shared.request(&dumps.paths);
    if let Some(out) = &out {
        request.refuse_as_output(out)?;
    }
    let analysis = request.analyze(crate::query::analysis::Readers::Programs)?;
    request.warn_of_problems_in(&analysis);
    let choice = PlanChoice { rules, findings, remedies, max_risk };
    choice.check(&analysis)?;
    let script = analysis.plan(&choice);
    for note in &script.notes {
        output::tell("note", &Shown::without_dump(note));
    }
    for warning in &script.warnings {
        output::tell("warning", &Shown::without_dump(warning));
    }
    let Some(out) = out else { return output::print(&script.text) };
    std::fs::write(&out, script.text)
        .map_err(|error| Failure::Usage(format!("cannot write {}: {error}; choose another --out", out.display())))?;
    Ok(ExitCode::SUCCESS)
}
