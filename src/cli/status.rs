use super::input::Shared;
use super::output::{HelmFormat, print, print_rows, tell};
use super::render::helm::{Extras, STATUS_ORDER};
use super::words::OneRelease;
use super::{Outcome, objects};
use crate::query::terms::text::visible;

/// Show a release's state as `helm status` does; JSON and YAML add the edits made outside Helm
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  helm-forensics status shop dump.yaml\n  helm-forensics status dump.yaml --revision 2 -o json"
)]
pub struct Args {
    #[command(flatten)]
    which: OneRelease,
    /// The revision [default: the newest]
    #[arg(long, value_name = "N")]
    revision: Option<u32>,
    /// In the table: the description, which Helm 4 always shows
    #[arg(long)]
    show_desc: bool,
    /// In the table: the revision's objects that the dump holds
    #[arg(long)]
    show_resources: bool,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: HelmFormat,
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    let release = args.which.open(shared)?;
    let document = release.document(args.revision)?;
    document.warnings.iter().for_each(|warning| tell("warning", warning));
    if args.output == HelmFormat::Table {
        let resources = args.show_resources.then(|| release.resources(args.revision)).transpose()?;
        let resources = resources.map(|rows| objects::table(rows, shared.verbose));
        let extras = Extras { description: args.show_desc, resources, ..Extras::default() };
        return print(&visible(&document.status_text(extras)));
    }
    let (edits, warning) = release.edits();
    warning.iter().for_each(|warning| tell("warning", warning));
    let mut data = document.status_data();
    *data.slot("edits") = serde_json::to_value(edits).unwrap_or_default().into();
    print_rows(args.output, data, STATUS_ORDER, &[])
}
