use super::input::{Dumps, Shared, warn_of_unread};
use super::output::print;
use super::{Failure, Outcome};
use crate::cli::render::json;
use crate::cli::render::timeline::TimelineReport;
use crate::mask::Style;
use crate::query::timeline::{Moment, Window};

/// Tell what happened when, in UTC
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  helm-forensics timeline dump.yaml --release shop --since 2h\n  helm-forensics timeline bundle.tgz audit.log --since 2026-01-02 -o markdown"
)]
pub struct Args {
    #[command(flatten)]
    dumps: Dumps,
    /// Leave out what came before this: a date, a time, or a duration back from the dump's clock, such as 2h
    #[arg(long, value_name = "WHEN")]
    since: Option<Moment>,
    /// Leave out what came after this
    #[arg(long, value_name = "WHEN")]
    until: Option<Moment>,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    let cluster = shared.load(&args.dumps.paths)?;
    warn_of_unread(&cluster);
    let window =
        Window::new(args.since, args.until, cluster.clock()).map_err(|error| Failure::Usage(error.to_string()))?;
    let report = TimelineReport::new(&cluster, window, shared.style(Style::Mask));
    print(&match args.output {
        Format::Text => report.text(shared.verbose),
        Format::Json => json(&report),
        Format::Markdown => report.markdown(shared.verbose),
    })
}
