use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use super::Outcome;
use super::input::{Dumps, Shared};
use super::output::{ReportFormat, print};
use crate::query::objects::Pattern;
use crate::query::timeline::{Focus, Moment, Topic};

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
    /// Only entries of these topics
    #[arg(long, value_name = "TOPIC", value_delimiter = ',', value_parser = topic())]
    topic: Vec<Topic>,
    /// Only entries about this object, and the revisions that changed it. It may be repeated, and hold * and ?
    #[arg(long, value_name = "KIND/NAME")]
    object: Vec<Pattern>,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Yaml,
    Markdown,
}

fn topic() -> impl TypedValueParser<Value = Topic> {
    let named = |name: String| Topic::ALL.into_iter().find(|topic| topic.name() == name).ok_or("no such topic");
    PossibleValuesParser::new(Topic::ALL.map(Topic::name)).try_map(named)
}

impl Format {
    pub fn print<T: Serialize>(
        self,
        report: &T,
        text: impl Fn(&T) -> String,
        markdown: impl Fn(&T) -> String,
    ) -> Outcome {
        match self {
            Self::Text => ReportFormat::Text.print(report, text),
            Self::Json => ReportFormat::Json.print(report, text),
            Self::Yaml => ReportFormat::Yaml.print(report, text),
            Self::Markdown => print(&markdown(report)),
        }
    }
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    let focus = Focus { since: args.since, until: args.until, topics: args.topic, objects: args.object };
    let report = shared.request(&args.dumps.paths).timeline(focus)?;
    args.output.print(&report, |report| report.text(shared.verbose), |report| report.markdown(shared.verbose))
}
