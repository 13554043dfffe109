use super::Outcome;
use super::input::{OneRelease, Shared, lacks, the_release};
use super::output::{HelmFormat, print_rows};
use crate::mask::Style;
use crate::release::View;
use crate::release::{Payload, Revision};
use crate::value::Value;
use crate::value::text::one_line;

/// Show a release's revisions as `helm history` does, with those that Helm cannot read
#[derive(clap::Args)]
#[command(visible_alias = "hist", after_help = "Example:\n  helm-forensics history shop dump.yaml -n store")]
pub struct Args {
    #[command(flatten)]
    which: OneRelease,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: HelmFormat,
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    let cluster = shared.load_one(&args.which)?;
    let release = the_release(&cluster)?;
    release.newest().ok_or_else(|| lacks(release, "any revision"))?;
    let view = View::new(&cluster, release);
    let masker = view.masker(shared.style(Style::Mask));
    let mut table =
        vec![["REVISION", "UPDATED", "STATUS", "CHART", "APP VERSION", "DESCRIPTION"].map(String::from).into()];
    let mut data = Vec::new();
    for revision in &release.revisions {
        let description = masker.text(&describe(revision)).into_owned();
        let Revision { number, status, chart, app_version, updated, updated_text, .. } = revision;
        let time = updated.map_or(String::new(), |time| time.strftime("%a %b %e %H:%M:%S %Y").to_string());
        table.push(vec![
            number.to_string(),
            time,
            status.to_string(),
            chart.clone(),
            app_version.clone(),
            one_line(&description),
        ]);
        let exact = if updated_text.is_empty() {
            updated.map(|time| time.to_string()).unwrap_or_default()
        } else {
            updated_text.clone()
        };
        data.push(Value::map([
            ("revision", Value::Int((*number).into())),
            ("updated", exact.into()),
            ("status", status.name().into()),
            ("chart", chart.as_str().into()),
            ("app_version", app_version.as_str().into()),
            ("description", description.into()),
        ]));
    }
    print_rows(args.output, Value::List(data), &table)
}

fn describe(revision: &Revision) -> String {
    match revision.record.as_ref().and_then(|record| record.damage.as_ref()) {
        Some(damage) => format!("(unreadable: {damage})"),
        None if revision.payload == Payload::Masked && revision.description.is_empty() => {
            "(masked; the status is the label's)".into()
        }
        None => revision.description.clone(),
    }
}
