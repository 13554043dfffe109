use super::Outcome;
use super::input::Shared;
use super::output::{HelmFormat, print_rows};
use super::render::helm::table_time;
use super::words::OneRelease;
use crate::query::terms::Value;
use crate::query::terms::text::one_line;

/// Show a release's revisions as `helm history` does, with those that Helm cannot read
#[derive(clap::Args)]
#[command(visible_alias = "hist", after_help = "Example:\n  helm-forensics history shop dump.yaml -n store")]
pub struct Args {
    #[command(flatten)]
    which: OneRelease,
    /// Only the newest N revisions [default: all]
    #[arg(long, value_name = "N")]
    max: Option<usize>,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: HelmFormat,
}

const KEYS: [&str; 7] = ["revision", "sync", "updated", "status", "chart", "app_version", "description"];

pub fn run(args: Args, shared: &Shared) -> Outcome {
    let mut table =
        vec![["REVISION", "UPDATED", "STATUS", "CHART", "APP VERSION", "DESCRIPTION"].map(String::from).into()];
    let mut data = Vec::new();
    let rows = args.which.open(shared)?.history()?;
    for row in &rows[args.max.map_or(0, |max| rows.len().saturating_sub(max))..] {
        table.push(vec![
            if row.is_sync { format!("sync {}", row.revision) } else { row.revision.to_string() },
            row.updated.map(table_time).unwrap_or_default(),
            row.status.to_string(),
            row.chart.to_string(),
            row.app_version.to_string(),
            one_line(&row.description),
        ]);
        data.push(Value::map([
            // A sync is nothing that Helm could roll back to.
            (if row.is_sync { "sync" } else { "revision" }, Value::Int(row.revision.into())),
            ("updated", row.updated_exactly.as_str().into()),
            ("status", row.status.name().into()),
            ("chart", row.chart.as_str().into()),
            ("app_version", row.app_version.as_str().into()),
            ("description", row.description.as_str().into()),
        ]));
    }
    print_rows(args.output, &Value::list(data), &[("", &KEYS)], &table)
}
