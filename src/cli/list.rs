use super::Outcome;
use super::input::{Dumps, Shared, warn_of_problems};
use super::output::{HelmFormat, print_rows};
use crate::release::{Release, Revision};
use crate::value::Value;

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
    let cluster = shared.load(&args.dumps.paths).inspect(warn_of_problems)?;
    let mut rows: Vec<_> = cluster.selected().into_iter().map(row).collect();
    rows.sort();
    let data = rows
        .iter()
        .map(|row| Value::Map(KEYS.iter().zip(row).map(|(key, cell)| ((*key).into(), cell.as_str().into())).collect()));
    let data = Value::List(data.collect());
    rows.insert(0, KEYS.map(|key| key.replace('_', " ").to_uppercase()).into());
    print_rows(args.output, data, &rows)
}

fn row(release: &Release) -> Vec<String> {
    let unseen = Revision::default();
    let last = release.last().or(release.newest()).unwrap_or(&unseen);
    let updated = last.updated.map_or("-".into(), |time| time.strftime("%Y-%m-%d %H:%M:%S%.f +0000 UTC").to_string());
    let number = if last.number == 0 { "-".into() } else { last.number.to_string() };
    vec![
        release.name.clone(),
        release.namespace.clone(),
        number,
        updated,
        last.status.to_string(),
        last.chart.clone(),
        last.app_version.clone(),
    ]
}
