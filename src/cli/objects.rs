use super::Outcome;
use super::input::{Dumps, Shared};
use super::output::{HelmFormat, print, print_rows};
use crate::query::objects::{ObjectRow, Pattern};
use crate::query::terms::Value;
use crate::query::terms::text::visible;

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
    print_rows(
        args.output,
        Value::map([("apiVersion", "v1".into()), ("items", items), ("kind", "List".into())]),
        &[],
        &[],
    )
}

/// One line for each object, in columns as kubectl sets them.
pub fn table(objects: Vec<ObjectRow>, with_places: bool) -> String {
    const WIDEST: usize = 64;
    let mut rows = vec![["KIND", "NAMESPACE", "NAME", "STATE", "AGE", "PLACE"].map(String::from)];
    for ObjectRow { id, state, age, place } in objects {
        let age = age.unwrap_or_default();
        let cells = [&*id.kind.name, &id.namespace, &id.name, state.as_str(), age.as_str(), &place.to_string()];
        rows.push(
            cells.map(
                |cell| if cell.is_empty() { "-".into() } else { visible(&cell.replace(['\n', '\t'], " ")).into() },
            ),
        );
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count().min(WIDEST)).max().unwrap_or(0);
    let widths: Vec<_> = (0..if with_places { 6 } else { 5 }).map(width).collect();
    let line = |row: &[String; 6]| {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("{}\n", cells.join("   ").trim_end())
    };
    rows.iter().map(line).collect()
}
