use super::Outcome;
use super::input::{Dumps, Shared};
use super::output::{HelmFormat, print_rows};
use crate::query::list::ListRow;
use crate::query::terms::Value;

/// List the releases as `helm list` does, in all namespaces and all states
#[derive(clap::Args)]
#[command(visible_alias = "ls", after_help = "Example:\n  helm-forensics list dump.yaml -o json")]
pub struct Args {
    #[command(flatten)]
    dumps: Dumps,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: HelmFormat,
}

const KEYS: [&str; 7] = ["name", "namespace", "revision", "updated", "status", "chart", "app_version"];

pub fn run(args: Args, shared: &Shared) -> Outcome {
    let mut rows: Vec<_> = shared.request(&args.dumps.paths).list()?.into_iter().map(cells).collect();
    let named = |row: &Vec<String>| {
        Value::Map(KEYS.iter().zip(row).map(|(key, cell)| ((*key).into(), cell.as_str().into())).collect())
    };
    let data = Value::List(rows.iter().map(named).collect());
    rows.insert(0, KEYS.map(|key| key.replace('_', " ").to_uppercase()).into());
    print_rows(args.output, data, &rows)
}

fn cells(row: ListRow) -> Vec<String> {
    let revision = row.revision.map_or("-".into(), |number| number.to_string());
    let updated = row.updated.map_or("-".into(), |time| time.strftime("%Y-%m-%d %H:%M:%S%.f +0000 UTC").to_string());
    vec![
        row.name.to_string(),
        row.namespace.to_string(),
        revision,
        updated,
        row.status.to_string(),
        row.chart.to_string(),
        row.app_version.to_string(),
    ]
}
