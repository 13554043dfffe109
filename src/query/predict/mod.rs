//! `predict`: what an upgrade, a rollback or an uninstall would do.

mod forecast;
mod report;

use std::path::{Path, PathBuf};

pub(super) use forecast::Forecast;
pub use report::{BlockerReport, Outcome, PredictionReport};

use super::Error;
use super::one_release::OneRelease;
use super::request::read_text;
use crate::drivers::Drivers;
use crate::release::predict::Operation;
use crate::release::{Manifest, Masks, View};
use crate::value::prose::{Prose, called, prose, said};

/// The operation that the user has in mind.
pub enum Intent {
    /// To the output of `helm template` in this file; `-` is standard input.
    Upgrade(PathBuf),
    Rollback(u32),
    Uninstall,
}

impl OneRelease {
    pub fn predict(&mut self, intent: &Intent, server_side: Option<bool>) -> Result<PredictionReport, Error> {
        self.forget_rendering();
        let mut proposed = Manifest::default();
        if let Intent::Upgrade(path) = intent {
            proposed = read_manifest(&self.view(), path)?;
            self.propose(&proposed.text);
        }
        let mut view = self.view();
        if server_side.is_some() && view.client.major() < 4 {
            if view.client.major() == 2 {
                return Err(Error::new("--server-side needs Helm 4, which cannot read this release's Helm 2 records"));
            }
            if !view.client.assumed {
                return Err(Error::new("--server-side needs Helm 4; leave out --helm-version, or give 4"));
            }
            view.client.version.major = 4;
        }
        let operation = match intent {
            Intent::Upgrade(_) => Operation::Upgrade(&proposed),
            Intent::Rollback(number) => Operation::Rollback(*number),
            Intent::Uninstall => Operation::Uninstall,
        };
        let forecast = Forecast::new(&view, &Drivers::read(view.dump), operation, server_side);

        Ok(PredictionReport::new(&view, forecast, view.masker()))
    }
}

/// A document that cannot be read would look like a deleted object, so it is an error.
fn read_manifest(view: &View, path: &Path) -> Result<Manifest, Error> {
    let problem = |cause: Prose| {
        Error::new(prose!(
            "{}: {}; --manifest takes the output of `helm template`",
            called(path.to_string_lossy()),
            cause
        ))
    };
    let text = read_text(path).map_err(|error| problem(said(error.to_string())))?;
    // What comes before the first separator is Helm's own, such as the name and digest of a chart that it pulled.
    let has_preamble =
        !text.starts_with("---") && text.split("\n---").next().is_some_and(|start| !start.contains("kind"));
    let mut manifest = view.parse_manifest(text, Masks::AreText);
    manifest.unreadable.retain(|(line, _)| !has_preamble || *line > 1);
    match manifest.unreadable.first() {
        Some((line, cause)) => Err(problem(prose!("line {}: {}", line, said(cause)))),
        None if manifest.documents.is_empty() && manifest.hooks.is_empty() => Err(problem("it holds no object".into())),
        None => Ok(manifest),
    }
}
