//! Results go to standard output, and all else to standard error.

use std::io::{self, Write};

use serde::Serialize;

use super::Outcome;
use super::printer::Printer;
use super::render::data;
use super::render::helm::{KeyOrder, ordered_json};
use crate::query::terms::text::visible;
use crate::query::terms::{Shown, Value, yaml};

/// Helm's own choice of formats.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum HelmFormat {
    #[value(alias = "text")]
    Table,
    Json,
    Yaml,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum ReportFormat {
    Text,
    Json,
    Yaml,
}

impl ReportFormat {
    pub fn print<T: Serialize>(self, report: &T, text: impl FnOnce(&T) -> String) -> Outcome {
        let mut out = Printer::default();
        match self {
            Self::Text => out.styled(&text(report)),
            Self::Json => data::json(report, &mut out),
            Self::Yaml => data::yaml(report, &mut out),
        }
        out.finish()
    }
}

/// Text that has been escaped.
pub fn print(text: &str) -> Outcome {
    let mut out = Printer::default();
    out.styled(text);
    out.finish()
}

pub fn tell(level: &str, message: &Shown) {
    writeln!(io::stderr(), "{level}: {}", visible(message)).ok();
}

/// As Helm and kubectl print data: YAML if that is asked for, or else JSON on one line.
pub fn print_data(format: HelmFormat, data: &Value, order: KeyOrder) -> Outcome {
    print(&visible(&if format == HelmFormat::Yaml { yaml::write(data) } else { ordered_json(data, order) + "\n" }))
}

/// Rows in Helm's layout: as data, or as a table of padded cells joined by tabs.
pub fn print_rows(format: HelmFormat, data: &Value, order: KeyOrder, table: &[Vec<String>]) -> Outcome {
    if format != HelmFormat::Table {
        return print_data(format, data, order);
    }
    let width = |column: usize| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..table.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        // A long description is not padded to, as it could make every line that long.
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:0$}", (*width).min(80)));
        cells.collect::<Vec<_>>().join("\t") + "\n"
    };
    print(&visible(&table.iter().map(line).collect::<String>()))
}
