use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::input::Shared;
use super::output::{HelmFormat, print, print_data, tell};
use super::render::helm::{Extras, METADATA_ORDER};
use super::{Failure, Outcome, words};
use crate::query::OneRelease;
use crate::query::terms::text::visible;

/// Print part of a revision as `helm get` does, with secrets masked
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  helm-forensics get manifest shop dump.yaml --revision 2\n  helm-forensics get values shop dump.yaml --all -o json\n  helm-forensics get values shop dump.yaml --with-drift --show-secrets -o yaml\n  helm-forensics get chart shop dump.yaml --out chart"
)]
pub struct Args {
    /// What to print
    part: Part,
    #[command(flatten)]
    which: words::OneRelease,
    /// The revision [default: the newest]
    #[arg(long, value_name = "N")]
    revision: Option<u32>,
    /// With values: the chart's defaults too
    #[arg(short, long)]
    all: bool,
    /// With values: each hand edit too, where exactly one value accounts for it; the others are named
    #[arg(long, conflicts_with = "all")]
    with_drift: bool,
    /// With chart: the folder to write, which must be new or empty
    #[arg(long, value_name = "DIR", required_if_eq("part", "chart"))]
    out: Option<PathBuf>,
    /// With values or metadata: the format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: HelmFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Part {
    Manifest,
    Values,
    Hooks,
    Notes,
    Metadata,
    All,
    Chart,
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    let has_formats = matches!(args.part, Part::Values | Part::Metadata);
    if (args.all && args.part != Part::Values) || (args.output != HelmFormat::Table && !has_formats) {
        return Err(Failure::Usage(
            "--all and -o go with `get values`, and -o with `get metadata`, as in Helm; leave them out".into(),
        ));
    }
    if (args.with_drift && args.part != Part::Values) || (args.out.is_some() && args.part != Part::Chart) {
        return Err(Failure::Usage("--with-drift goes with `get values`, and --out with `get chart`".into()));
    }
    if let Some(out) = &args.out {
        shared.request(&args.which.name_and_paths()?.1).refuse_as_output(out)?;
    }
    let release = args.which.open(shared)?;
    let text = match args.part {
        Part::Manifest => release.manifest(args.revision)?.to_string(),
        Part::Hooks => release.hooks(args.revision)?.to_string(),
        Part::Notes => release.notes(args.revision)?.to_string(),
        Part::Values => values(&release, &args)?,
        Part::Chart => chart(&release, args.revision, args.out.as_deref().unwrap_or(Path::new("chart")))?,
        Part::All => all(&release, args.revision)?,
        Part::Metadata => {
            let document = release.document(args.revision)?;
            document.warnings.iter().for_each(|warning| tell("warning", warning));
            if args.output != HelmFormat::Table {
                return print_data(args.output, &document.metadata(), METADATA_ORDER);
            }
            document.metadata_text()
        }
    };
    print(&visible(&text))
}

fn values(release: &OneRelease, args: &Args) -> Outcome<String> {
    let values = match release.values(args.revision, args.all) {
        _ if args.with_drift => {
            let kept = release.values_with_drift(args.revision)?;
            kept.notes.iter().for_each(|note| tell("note", note));
            kept.warnings.iter().for_each(|warning| tell("warning", warning));
            kept.values
        }
        Err(error) if args.revision.is_none() && !args.all => {
            let (values, warning) = release.drivers_values().ok_or(error)?;
            tell("warning", &warning);
            values
        }
        values => values?,
    };
    let title = if args.all { "COMPUTED" } else { "USER-SUPPLIED" };
    Ok(match args.output {
        HelmFormat::Json => format!("{}\n", values.json()),
        HelmFormat::Yaml => values.yaml().to_string(),
        HelmFormat::Table => format!("{title} VALUES:\n{}", values.yaml()),
    })
}

/// A part that the dump lacks is left out, with a warning.
fn all(release: &OneRelease, revision: Option<u32>) -> Outcome<String> {
    let document = release.document(revision)?;
    let values = |computed| release.values(revision, computed).map(|values| format!("{}\n", values.yaml()));
    let parts = [
        ("USER-SUPPLIED VALUES", values(false)),
        ("COMPUTED VALUES", values(true)),
        ("HOOKS", release.hooks(revision).map(|hooks| hooks.to_string())),
        ("MANIFEST", release.manifest(revision).map(|manifest| manifest.to_string())),
    ];
    let mut contents = String::new();
    for (title, part) in parts {
        match part {
            Ok(text) => contents += &format!("{title}:\n{text}"),
            Err(error) => tell("warning", &error.0),
        }
    }
    Ok(document.status_text(Extras { chart: true, contents, ..Extras::default() }))
}

fn chart(release: &OneRelease, revision: Option<u32>, out: &Path) -> Outcome<String> {
    let chart = release.chart(revision)?;
    write_folder(out, &chart.files).map_err(|error| {
        Failure::Usage(format!("cannot write {}: {error}; give --out a new or empty folder", out.display()))
    })?;
    chart.warnings.iter().for_each(|warning| tell("warning", warning));
    Ok(format!("Wrote {} into {}\n", chart.summary, out.display()))
}

/// An empty folder has no link in it that could lead elsewhere, and no file to lose.
fn write_folder(out: &Path, files: &[(PathBuf, Vec<u8>)]) -> io::Result<()> {
    let mut folder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(out)?;
    if fs::read_dir(out)?.next().is_some() {
        return Err(io::ErrorKind::DirectoryNotEmpty.into());
    }
    for (name, bytes) in files {
        let path = out.join(name);
        folder.create(path.parent().unwrap_or(out))?;
        fs::File::create_new(path)?.write_all(bytes)?;
    }
    Ok(())
}
