use super::Outcome;
use super::input::{Dumps, Shared};
use super::output::{HelmFormat, print, print_data};
use super::render::objects::table;
use crate::query::objects::Pattern;
use crate::query::terms::Value;

/// List the objects of a dump as `kubectl get` does, or print them with secrets masked
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  helm-forensics objects bundle.tgz -n store\n  helm-forensics objects dump.yaml --object 'Deployment/web*' -o yaml"
)]
pub struct Args {
    #[command(flatten)]
    dumps: Dumps,
    /// Only these objects; repeatable. * and ? are wildcards, and a kind alone stands for all its objects
    #[arg(long, value_name = "KIND/NAME")]
    object: Vec<Pattern>,
    /// With yaml or json: keep managedFields
    #[arg(long)]
    show_managed_fields: bool,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: HelmFormat,
}

pub fn run(args: Args, shared: &Shared) -> Outcome {
    let request = shared.request(&args.dumps.paths);
    if args.output == HelmFormat::Table {
        return print(&table(request.object_rows(&args.object)?, shared.verbose));
    }
    let objects = request.objects(&args.object, args.show_managed_fields)?;
    let items = Value::List(objects.into_iter().map(|object| Value::clone(&object)).collect());
    let list = Value::map([("apiVersion", "v1".into()), ("items", items), ("kind", "List".into())]);
    print_data(args.output, &list, &[])
}
