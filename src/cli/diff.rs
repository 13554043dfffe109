use super::Outcome;
use super::input::{OneRelease, Shared, lacks, the_release, the_revision};
use super::output::{TextOrJson, print};
use crate::cli::render::diff::DiffReport;
use crate::cli::render::json;
use crate::mask::Style;
use crate::query::SCHEMA_VERSION;
use crate::query::analysis::diff::{against_live, between_revisions};
use crate::query::model::InputSummary;
use crate::release::View;
use crate::release::drift::{Cause, Survey};
use crate::value::text::{count, listing};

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
    let cluster = shared.load_one(&args.which)?;
    let release = the_release(&cluster)?;
    let view = View::new(&cluster, release);
    let to = args.to.0.map(|number| the_revision(release, Some(number))).transpose()?;
    let by_default = to.map_or(view.base(), |to| release.before(to.number).last().or(Some(to)));
    let from = the_revision(release, args.from.or(by_default.map(|revision| revision.number)))?;
    let mut secrets = view.secrets().clone();
    [from].into_iter().chain(to).for_each(|revision| revision.content().teach(&mut secrets, true));
    let masker = cluster.masker(&secrets, shared.style(Style::Numbered));
    let mut notes = Vec::new();
    let pairs = match to {
        Some(to) => between_revisions(&view, masker, from, to),
        None => Survey::of(&view, from).map(|survey| {
            let routine =
                survey.entries.iter().filter(|entry| entry.cause == Cause::Routine && !shared.verbose).count();
            notes.extend(
                (routine > 0).then(|| format!("Left out: {}, which -v shows.", count(routine, "routine change"))),
            );
            notes.extend(
                (!survey.not_collected.is_empty())
                    .then(|| format!("Not collected, so not compared: {}.", listing(&survey.not_collected))),
            );
            against_live(&view, masker, from, &survey, shared.verbose)
        }),
    };
    let report = DiffReport {
        schema_version: SCHEMA_VERSION,
        tool_version: env!("CARGO_PKG_VERSION"),
        inputs: InputSummary::all(&cluster),
        release: release.into(),
        from: from.number,
        to: to.map(|to| to.number),
        changes: pairs.ok_or_else(|| lacks(release, "that manifest"))?.into_iter().map(Into::into).collect(),
        notes,
    };
    print(&if args.output == TextOrJson::Json { json(&report) } else { report.text() })
}
