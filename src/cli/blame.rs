use super::Outcome;
use super::input::Shared;
use super::timeline::Format;
use super::words::OneRelease;
use crate::query::blame::Subject;
use crate::query::objects::Pattern;
use crate::query::terms::PathPattern;

/// Show who changed an object, a field or a value, when, and through what
#[derive(clap::Args)]
#[command(after_help = "Only an audit log names people; pass it as one more DUMP.

Examples:
  helm-forensics blame shop dump.yaml audit.log --object Deployment/web --path spec.replicas
  helm-forensics blame shop dump.yaml --value image.tag")]
pub struct Args {
    #[command(flatten)]
    which: OneRelease,
    /// The object; it may hold * and ?. Without this or --value, every object
    #[arg(long, value_name = "KIND/NAME")]
    object: Option<Pattern>,
    /// Only this field of it, such as 'spec.template.spec.containers[name=app].image'
    #[arg(long, requires = "object")]
    path: Option<PathPattern>,
    /// A value, whether the user or the chart sets it
    #[arg(long, value_name = "KEY", conflicts_with = "object")]
    value: Option<PathPattern>,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    let subject = match (args.object, args.value) {
        (Some(object), _) => Subject::Object(object, args.path),
        (None, Some(key)) => Subject::Value(key),
        (None, None) => Subject::All,
    };
    let report = args.which.open(shared)?.blame(&subject)?;
    args.output.print(&report, |report| report.text(shared.verbose), |report| report.markdown(shared.verbose))
}
