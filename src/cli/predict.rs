use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::input::{OneRelease, Shared, the_release};
use super::output::{TextOrJson, print};
use super::{Failure, Outcome};
use crate::cli::render::json;
use crate::cli::render::prediction::PredictionReport;
use crate::mask::{Root, Style};
use crate::query::analysis::forecast::Forecast;
use crate::release::Manifest;
use crate::release::View;
use crate::release::predict::Operation;

/// Say what an upgrade, a rollback or an uninstall would do
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  helm-forensics predict shop dump.yaml --rollback 3\n  helm template shop ./chart -n store | helm-forensics predict shop dump.yaml --manifest -"
)]
#[command(group = clap::ArgGroup::new("operation").required(true))]
pub struct Args {
    #[command(flatten)]
    which: OneRelease,
    /// Upgrade to this output of `helm template`, hooks included; - for standard input
    #[arg(long, value_name = "FILE", group = "operation")]
    manifest: Option<PathBuf>,
    /// Roll back to this revision; 0 for the previous one
    #[arg(long, value_name = "N", group = "operation")]
    rollback: Option<u32>,
    /// Uninstall
    #[arg(long, group = "operation")]
    uninstall: bool,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: TextOrJson,
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    let cluster = shared.load_one(&args.which)?;
    let view = View::new(&cluster, the_release(&cluster)?);
    let manifest = args.manifest.as_deref().map(|path| read_manifest(&view, path)).transpose()?;
    let operation = manifest
        .as_ref()
        .map(Operation::Upgrade)
        .or(args.rollback.map(Operation::Rollback))
        .unwrap_or(Operation::Uninstall);
    let forecast = Forecast::new(&view, operation);
    let mut secrets = view.secrets().clone();
    let objects = forecast.prediction.effects.iter().flat_map(|effect| [&effect.before, &effect.after]);
    objects.for_each(|object| secrets.learn(object.clone(), Root::Object));
    let report = PredictionReport::new(&view, forecast, cluster.masker(&secrets, shared.style(Style::Mask)));
    print(&if args.output == TextOrJson::Json { json(&report) } else { report.text(shared.verbose) })
}

/// A document that cannot be read would look like a deleted object, so it is an error.
fn read_manifest(view: &View, path: &Path) -> Outcome<Manifest> {
    let problem = |cause: String| {
        Failure::Usage(format!("{}: {cause}; --manifest takes the output of `helm template`", path.display()))
    };
    let file: std::io::Result<Box<dyn Read>> = if path == Path::new("-") {
        Ok(Box::new(std::io::stdin()))
    } else {
        std::fs::File::open(path).map(|file| Box::new(file) as _)
    };
    let mut text = String::new();
    file.and_then(|file| DecodeReaderBytesBuilder::new().strip_bom(true).build(file).read_to_string(&mut text))
        .map_err(|error| problem(error.to_string()))?;
    let manifest = view.parse_manifest(text.replace("\r\n", "\n"));
    match manifest.unreadable.first() {
        Some((line, cause)) => Err(problem(format!("line {line}: {cause}"))),
        None if manifest.documents.is_empty() && manifest.hooks.is_empty() => Err(problem("it holds no object".into())),
        None => Ok(manifest),
    }
}
