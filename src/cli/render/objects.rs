//! The table of `objects` and of `status --show-resources`.

use crate::query::objects::ObjectRow;
use crate::query::terms::text::visible;

/// A longer cell does not widen its column.
const WIDEST: usize = 64;

/// One line for each object, in columns as kubectl sets them.
pub fn table(objects: Vec<ObjectRow>, with_places: bool) -> String {
    let mut rows = vec![["KIND", "NAMESPACE", "NAME", "STATE", "AGE", "PLACE"].map(String::from)];
    for ObjectRow { id, state, age, place } in objects {
        let age = age.unwrap_or_default();
        rows.push(
            [&*id.kind.name, &id.namespace, &id.name, state.as_str(), age.as_str(), &place.to_string()].map(cell),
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

fn cell(text: &str) -> String {
    if text.is_empty() { "-".into() } else { visible(&text.replace(['\n', '\t'], " ")).into() }
}
