use super::input::{OneRelease, Shared};
use super::output::{HelmFormat, print};
use super::{Failure, Outcome};
use crate::query::terms::text::visible;

/// Print part of a revision as `helm get` does, with secrets masked
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  helm-forensics get manifest shop dump.yaml --revision 2\n  helm-forensics get values shop dump.yaml --all -o json"
)]
pub struct Args {
    /// What to print
    part: Part,
    #[command(flatten)]
    which: OneRelease,
    /// The revision [default: the newest]
    #[arg(long, value_name = "N")]
    revision: Option<u32>,
    /// With values: the chart's defaults too
    #[arg(short, long)]
    all: bool,
    /// With values: the format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: HelmFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Part {
    Manifest,
    Values,
    Hooks,
    Notes,
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    if args.part != Part::Values && (args.all || args.output != HelmFormat::Table) {
        return Err(Failure::Usage("--all and -o go with `get values` only, as in Helm; leave them out".into()));
    }
    let request = shared.request(&args.which.dumps.paths);
    let (observer, release) = (request.observer, request.one_release(&args.which.name)?);
    let text = match args.part {
        Part::Manifest => release.manifest(args.revision)?.to_string(),
        Part::Hooks => release.hooks(args.revision)?.to_string(),
        Part::Notes => release.notes(args.revision)?.to_string(),
        Part::Values => {
            let values = match release.values(args.revision, args.all) {
                Err(error) if args.revision.is_none() && !args.all => {
                    let (values, warning) = release.drivers_values().ok_or(error)?;
                    observer.warn(&warning);
                    values
                }
                values => values?,
            };
            let title = if args.all { "COMPUTED" } else { "USER-SUPPLIED" };
            match args.output {
                HelmFormat::Json => format!("{}\n", values.json()),
                HelmFormat::Yaml => values.yaml().to_string(),
                HelmFormat::Table => format!("{title} VALUES:\n{}", values.yaml()),
            }
        }
    };
    print(&visible(&text))
}
