use super::Outcome;
use super::input::Shared;
use super::output::{HelmFormat, print, print_data, tell};
use super::render::helm::{Extras, STATUS_ORDER};
use super::render::objects;
use super::words::OneRelease;
use crate::query;
use crate::query::terms::Value;
use crate::query::terms::text::visible;
use crate::query::timeline::Moment;

/// Show a release's state as `helm status` does; JSON and YAML add the edits made outside Helm
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  helm-forensics status shop dump.yaml\n  helm-forensics status dump.yaml --revision 2 -o json\n  helm-forensics status shop dump.yaml audit.log --at 2026-01-02T03:04:05Z"
)]
pub struct Args {
    #[command(flatten)]
    which: OneRelease,
    /// The revision [default: the newest]
    #[arg(long, value_name = "N")]
    revision: Option<u32>,
    /// As it was at this time, with images, replicas and hand edits: a time, or a duration back from the dump's clock
    #[arg(long, value_name = "WHEN", conflicts_with_all = ["revision", "show_resources"])]
    at: Option<Moment>,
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
    if let Some(moment) = args.at {
        return in_the_past(&release, moment, &args);
    }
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
    *data.slot("edits") = Value::of(&edits);
    print_data(args.output, &data, STATUS_ORDER)
}

fn in_the_past(release: &query::OneRelease, moment: Moment, args: &Args) -> Outcome {
    let (document, state) = release.status_at(moment)?;
    if args.output == HelmFormat::Table {
        let extras = Extras { description: args.show_desc, ..Extras::default() };
        let helms = document.status_text(extras);
        // The notes are long, and say nothing of that time.
        let helms = helms.split_once("\nNOTES:\n").map_or(helms.trim_end(), |(lines, _)| lines);
        return print(&format!("{}\n{}", visible(helms), state.text()));
    }
    let mut data = document.status_data();
    for (key, value) in Value::of(&state).entries() {
        *data.slot(key) = value.clone();
    }
    print_data(args.output, &data, STATUS_ORDER)
}
