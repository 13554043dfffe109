use super::Outcome;
use super::input::{Dumps, Shared};
use super::output::{HelmFormat, print, print_data, print_rows};
use crate::query::list::{ListFilter, ListRow};
use crate::query::terms::text::visible;
use crate::query::terms::{Status, Value, time};

/// List the releases as `helm list` does, in all namespaces and all states
#[derive(clap::Args)]
#[command(
    visible_alias = "ls",
    after_help = "Examples:\n  helm-forensics list dump.yaml -o json\n  helm-forensics list bundle.tgz --failed --pending -q"
)]
pub struct Args {
    #[command(flatten)]
    dumps: Dumps,
    /// Every namespace, whatever -n says
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Only names that match this regular expression
    #[arg(short, long, value_name = "REGEX")]
    filter: Option<regex::Regex>,
    /// Only releases whose record has these labels, such as team=shop,stage!=test
    #[arg(short = 'l', long, value_name = "QUERY")]
    selector: Option<String>,
    /// Sort by date, oldest first
    #[arg(short, long)]
    date: bool,
    /// Reverse the order
    #[arg(short, long)]
    reverse: bool,
    /// At most this many releases; 0 for all
    #[arg(short, long, value_name = "N", default_value_t = 0)]
    max: usize,
    /// Leave out this many releases at the start
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,
    /// Only the names
    #[arg(short = 'q', long)]
    short: bool,
    /// Leave out the table's first line
    #[arg(long)]
    no_headers: bool,
    /// How to write times, as Go's reference time. They are in UTC
    #[arg(long, value_name = "LAYOUT", default_value = "2006-01-02 15:04:05.999999999 -0700 MST")]
    time_format: String,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: HelmFormat,
    #[command(flatten)]
    states: States,
}

#[derive(clap::Args)]
#[command(next_help_heading = "States [default: all]")]
struct States {
    /// Every state, whatever the other flags say
    #[arg(short, long)]
    all: bool,
    /// Deployed releases
    #[arg(long)]
    deployed: bool,
    /// Failed releases
    #[arg(long)]
    failed: bool,
    /// Releases with a pending install, upgrade or rollback
    #[arg(long)]
    pending: bool,
    /// Superseded revisions
    #[arg(long)]
    superseded: bool,
    /// Releases that were uninstalled with --keep-history
    #[arg(long)]
    uninstalled: bool,
    /// Releases that are being uninstalled
    #[arg(long)]
    uninstalling: bool,
}

impl States {
    fn statuses(&self) -> Vec<Status> {
        let flags = [
            (self.deployed, Status::Deployed),
            (self.failed, Status::Failed),
            (self.superseded, Status::Superseded),
            (self.uninstalled, Status::Uninstalled),
            (self.uninstalling, Status::Uninstalling),
        ];
        let flags = flags.into_iter().chain(Status::PENDING.map(|status| (self.pending, status)));
        flags.filter(|(is_set, _)| *is_set && !self.all).map(|(_, status)| status).collect()
    }
}

const KEYS: [&str; 7] = ["name", "namespace", "revision", "updated", "status", "chart", "app_version"];

pub fn run(args: Args, shared: &Shared) -> Outcome {
    let mut request = shared.request(&args.dumps.paths);
    request.selection.namespace.take_if(|_| args.all_namespaces);
    let mut releases =
        request.list(&ListFilter { name: args.filter, statuses: args.states.statuses(), selector: args.selector })?;
    if args.date {
        releases.sort_by_key(|release| release.updated);
    }
    if args.reverse {
        releases.reverse();
    }
    let releases = releases.into_iter().skip(args.offset).take(if args.max == 0 { usize::MAX } else { args.max });
    if args.short && args.output == HelmFormat::Table {
        return print(&visible(&releases.map(|release| format!("{}\n", release.name)).collect::<String>()));
    }
    if args.short {
        return print_data(args.output, &Value::List(releases.map(|row| row.name.as_str().into()).collect()), &[]);
    }
    let mut rows: Vec<_> = releases.map(|release| cells(release, &args.time_format)).collect();
    let named = |row: &Vec<String>| {
        Value::Map(KEYS.iter().zip(row).map(|(key, cell)| ((*key).into(), cell.as_str().into())).collect())
    };
    let data = Value::List(rows.iter().map(named).collect());
    if !args.no_headers {
        rows.insert(0, KEYS.map(|key| key.replace('_', " ").to_uppercase()).into());
    }
    print_rows(args.output, &data, &[("", &KEYS)], &rows)
}

fn cells(row: ListRow, time_format: &str) -> Vec<String> {
    vec![
        row.name.to_string(),
        row.namespace.to_string(),
        row.revision.map_or("-".into(), |number| number.to_string()),
        row.updated.map_or("-".into(), |updated| time::in_go_layout(updated, time_format)),
        row.status.to_string(),
        row.chart.to_string(),
        row.app_version.to_string(),
    ]
}
