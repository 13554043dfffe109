//! `diff --values`: what Helm was given, against what someone means to give it.

use std::path::{Path, PathBuf};

use super::{DiffReport, Pair};
use crate::mask::{Numbering, Root, Secrets};
use crate::query::request::read_text;
use crate::query::{Error, OneRelease};
use crate::value::prose::{Prose, ToProse, called, prose, said};
use crate::value::{self, Select, TreeLimits, Value};

impl OneRelease {
    pub fn diff_values(&self, from: Option<u32>, files: &[PathBuf]) -> Result<DiffReport, Error> {
        let view = self.view();
        let from = self.earlier_side(&view, from, None)?;
        let before = view.values(from).map_err(|gap| self.lacks(gap.scope.to_prose()))?;
        let (mut after, mut secrets) = (Value::Null, Secrets::default());
        for file in files {
            let values = read(file, view.dump.limits.tree)?;
            secrets.learn(&values, Root::Values);
            merge(&mut after, &values);
        }
        let numbering = Numbering::default();
        let masker = view.masker().knowing(&secrets).numbered(&numbering);
        let pair = before.entries().ne(after.entries()).then(|| Pair::new(masker, None, &before, &after));
        let mut notes = Vec::new();
        if !view.dump.facts.stand_in_series.is_empty() || before.any(&Value::is_masked) {
            notes.push("The dump was masked, so a secret differs from the file's even where it is the same.".into());
        }
        Ok(DiffReport {
            values_files: files.iter().map(|file| masker.name(&file.to_string_lossy())).collect(),
            ..DiffReport::new(&view, masker, from, pair.into_iter().collect(), notes)
        })
    }
}

fn read(file: &Path, limits: TreeLimits) -> Result<Value, Error> {
    let problem = |cause: Prose| {
        Error::new(prose!("{}: {}; --values takes a file of Helm values", called(file.to_string_lossy()), cause))
    };
    let text = read_text(file).map_err(|error| problem(said(error.to_string())))?;
    let mut values = value::parse(&text, &Select::All, limits)
        .map_err(|error| problem(prose!("line {}: {}", error.line, said(&error.message))))?;
    if !values.is_map() && !values.is_null() {
        return Err(problem("it is not a map".into()));
    }
    // The title that `helm get values` prints reads as a key.
    values.remove("USER-SUPPLIED VALUES");
    Ok(values)
}

/// As Helm merges several files: maps by key, and all else, null too, by the later file.
fn merge(earlier: &mut Value, later: &Value) {
    for (key, value) in later.entries() {
        match earlier.slot(key) {
            slot if slot.is_map() && value.is_map() => merge(slot, value),
            slot => *slot = value.clone(),
        }
    }
}
