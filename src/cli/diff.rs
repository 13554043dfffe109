use super::Outcome;
use super::input::{OneRelease, Shared};
use super::output::{TextOrJson, print};
use super::render::json;

/// Compare two revisions, or a revision with the live objects
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  helm-forensics diff shop dump.yaml\n  helm-forensics diff shop dump.yaml --from 1 --to 2"
)]
pub struct Args {
    #[command(flatten)]
    which: OneRelease,
    /// The earlier revision [default: the base revision, or the one before --to]
    #[arg(long, value_name = "N")]
    from: Option<u32>,
    /// The later revision
    #[arg(long, value_name = "N|live", default_value = "live", value_parser = target)]
    to: Target,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: TextOrJson,
}

/// None for the live objects.
#[derive(Clone, Copy)]
struct Target(Option<u32>);

fn target(text: &str) -> Result<Target, &'static str> {
    if text == "live" {
        Ok(Target(None))
    } else {
        text.parse().map(|number| Target(Some(number))).map_err(|_| "expected a revision's number, or live")
    }
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    let release = shared.request(&args.which.dumps.paths).one_release(&args.which.name)?;
    let report = release.diff(args.from, args.to.0, shared.verbose)?;
    print(&if args.output == TextOrJson::Json { json(&report) } else { report.text() })
}
