use super::input::{OneRelease, Shared, lacks, the_release, the_revision};
use super::output::{HelmFormat, print};
use super::{Failure, Outcome};
use crate::mask::{Root, Style};
use crate::release::View;
use crate::release::coalesce;
use crate::value::text::visible;
use crate::value::{Value, yaml};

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
    let cluster = shared.load_one(&args.which)?;
    let release = the_release(&cluster)?;
    let revision = the_revision(release, args.revision)?;
    let (view, content) = (View::new(&cluster, release), revision.content());
    let mut secrets = view.secrets().clone();
    content.teach(&mut secrets, true);
    let masker = cluster.masker(&secrets, shared.style(Style::Mask));
    let text = match args.part {
        Part::Manifest => content.manifest.map(|manifest| masker.manifest(&manifest) + "\n"),
        Part::Hooks => content.hooks.map(|hooks| {
            hooks
                .iter()
                .map(|hook| format!("---\n# Source: {}\n{}\n", hook.path, masker.manifest(&hook.manifest)))
                .collect()
        }),
        Part::Notes => content
            .notes
            .map(|notes| if notes.is_empty() { notes } else { format!("NOTES:\n{}\n", masker.text(&notes)) }),
        Part::Values => {
            let computed = content
                .chart_values
                .as_ref()
                .map(|chart| coalesce(chart, content.values.as_ref().unwrap_or(&Value::Null)));
            if args.all { computed } else { content.values }.map(|values| masker.tree(&values, Root::Values)).map(
                |values| match args.output {
                    HelmFormat::Json => values.to_json() + "\n",
                    HelmFormat::Yaml => yaml::write(&values),
                    HelmFormat::Table => format!(
                        "{} VALUES:\n{}",
                        if args.all { "COMPUTED" } else { "USER-SUPPLIED" },
                        yaml::write(&values)
                    ),
                },
            )
        }
    };
    let what = format!("the {:?} of revision {}", args.part, revision.number).to_lowercase();
    print(&visible(&text.ok_or_else(|| lacks(release, &what))?))
}
