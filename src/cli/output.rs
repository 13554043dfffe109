//! Results go to standard output, and all else to standard error.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::{Failure, Outcome};
use crate::value::text::visible;
use crate::value::{Value, yaml};

/// Helm's own choice of formats.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum HelmFormat {
    #[value(alias = "text")]
    Table,
    Json,
    Yaml,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum TextOrJson {
    Text,
    Json,
}

/// Text that has been escaped. Colours are dropped for a pipe or under `NO_COLOR`, and a closed pipe ends quietly.
pub fn print(text: &str) -> Outcome {
    let written = if text.contains('\u{1b}') {
        anstream::stdout().lock().write_all(text.as_bytes())
    } else {
        io::stdout().lock().write_all(text.as_bytes())
    };
    match written.and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}

pub fn tell(level: &str, message: &str) {
    writeln!(io::stderr(), "{level}: {}", visible(message)).ok();
}

/// Rows in Helm's layout: as data, or as a table of padded cells joined by tabs.
pub fn print_rows(format: HelmFormat, data: Value, table: &[Vec<String>]) -> Outcome {
    let width = |column: usize| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..table.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        // A long description is not padded to, as it could make every line that long.
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:0$}", (*width).min(80)));
        cells.collect::<Vec<_>>().join("\t") + "\n"
    };
    print(&visible(&match format {
        HelmFormat::Table => table.iter().map(line).collect(),
        HelmFormat::Json => data.to_json() + "\n",
        HelmFormat::Yaml => yaml::write(&data),
    }))
}

/// We never write into a dump.
pub fn refuse_input(out: &Path, inputs: &[PathBuf]) -> Outcome<()> {
    let folder = out.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let real = out.canonicalize().or_else(|_| folder.canonicalize()).unwrap_or_default();
    match inputs.iter().find(|input| input.canonicalize().is_ok_and(|input| real.starts_with(input))) {
        Some(input) => Err(Failure::Usage(format!(
            "{} would be written into the dump {}; choose a path outside it",
            out.display(),
            input.display()
        ))),
        None => Ok(()),
    }
}
