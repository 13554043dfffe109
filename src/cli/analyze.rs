use std::process::ExitCode;

use clap::builder::PossibleValuesParser;

use super::input::{Dumps, Shared};
use super::printer::Printer;
use super::render::{Context, RENDERERS, Rows, reply};
use super::{Failure, Outcome, output};
use crate::query::page::Background;
use crate::query::terms::{Severity, Shown};

/// Say what is wrong with each release, and what to run
#[derive(clap::Args)]
#[command(
    visible_alias = "analyse",
    after_help = "Examples:\n  helm-forensics analyze dump.yaml\n  helm-forensics analyze bundle.tgz -n store -o html > report.html"
)]
pub struct Args {
    #[command(flatten)]
    dumps: Dumps,
    /// The format of the report
    #[arg(short, long, value_name = "FORMAT", default_value = "text", value_parser = PossibleValuesParser::new(RENDERERS.iter().map(|renderer| renderer.name)))]
    output: String,
    /// Exit with status 1 if a finding is this severe or worse
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<Severity>,
    /// What each ndjson row is [default: findings]
    #[arg(long, value_name = "ROWS")]
    rows: Option<Rows>,
    /// A column to add to each ndjson row; repeatable
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = label)]
    labels: Vec<(String, String)>,
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) =
        text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("expected KEY=VALUE, such as customer=acme")?;
    Ok((key.into(), value.into()))
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    if args.rows.is_some() && args.output != "ndjson" {
        return Err(Failure::Usage("--rows needs -o ndjson".into()));
    }
    let request = shared.request(&args.dumps.paths);
    let renderer = RENDERERS.iter().find(|renderer| renderer.name == args.output).unwrap_or(&RENDERERS[0]);
    let [is_page, is_reply, is_rows] = ["html", "reply", "ndjson"].map(|name| renderer.name == name);
    let analysis = if is_page { request.analyze_keeping_contents()? } else { request.analyze(renderer.readers)? };
    // These have no place for them.
    if is_rows || is_reply {
        request.warn_of_problems_in(&analysis);
    }
    let report = analysis.report();
    let context = Context {
        verbose: shared.verbose,
        labels: &args.labels,
        rows: args.rows.unwrap_or_default(),
        same_input: &shared.same_input(&args.dumps.paths),
        background: if is_page { analysis.background(shared.verbose) } else { Background::default() },
        planned: if is_reply { analysis.planned_findings() } else { Default::default() },
    };
    let mut out = Printer::default();
    (renderer.write)(&report, &context, &mut out);
    out.finish()?;
    if is_reply {
        for command in reply::attachments(&report, &context) {
            output::tell("attach what this writes", &Shown::command(command));
        }
    }
    let fails =
        args.fail_on.is_some_and(|threshold| report.findings.iter().any(|finding| finding.severity >= threshold));
    // The process is about to end, which frees a large dump much sooner than dropping it does.
    drop(report);
    std::mem::forget(analysis);
    Ok(ExitCode::from(u8::from(fails)))
}
