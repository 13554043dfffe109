//! The library's API: open a dump, then ask for its report or its repair plan.

use std::path::PathBuf;

use serde::Serialize;

use super::analysis::Analysis;
use super::plan::{PlanChoice, Script};
use super::{Error, Observer, Request, model};
use crate::dump::{Limits, Origin};
use crate::mask::{Level, Shown};
use crate::release::{Selection, Ticket};
use crate::value::time;

/// Part of a dump.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Input {
    /// A file, a folder or an archive.
    Path(PathBuf),
    /// The content of one file or archive.
    Bytes {
        /// What evidence calls it.
        name: String,
        /// In any form that a file may have.
        bytes: Vec<u8>,
    },
}

/// What the command line's flags of the same names say. Start from `Options::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Only releases whose objects or records are in this namespace.
    pub namespace: Option<String>,
    /// Only releases of this name.
    pub release: Option<String>,
    /// The Helm that will run the next command, such as `3.19.0`.
    pub helm_version: Option<String>,
    /// The API server's version, such as `1.29`, where the dump lacks it.
    pub kube_version: Option<String>,
    /// When the dump was made, in RFC 3339.
    pub captured_at: Option<String>,
    /// The error that Helm printed.
    pub error: Option<String>,
    /// Leave secret values in the report. A plan never holds them.
    pub show_secrets: bool,
    /// Show only what is known to be harmless. This overrides `show_secrets`.
    pub strict: bool,
}

/// One dump of one cluster, read and analysed.
///
/// ```
/// use helm_forensics::{Input, Investigation, Options, PlanChoice};
///
/// let dump = Input::Path("fixtures/stuck-and-drifted".into());
/// let investigation = Investigation::open(vec![dump], Options::default())?;
///
/// let report = serde_json::to_value(investigation.analyze())?;
/// assert_eq!(report["releases"][0]["verdict"], "broken");
/// assert_eq!(report["findings"][0]["rule"], "operation-pending");
///
/// let script = investigation.plan(&PlanChoice::default());
/// assert!(script.text.starts_with("#!/bin/sh"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Investigation {
    analysis: Analysis,
    threads: rayon::ThreadPool,
}

/// The result of an analysis. It serialises as `analyze -o json` does, and that JSON is its stable form.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Report(model::Report);

/// A library shows no progress, and its report lists the problems.
struct Silent;

impl Observer for Silent {
    fn progress(&self, _: &'static str) -> Box<dyn Fn(u64, Option<u64>) + Sync> {
        Box::new(|_, _| ())
    }

    fn warn(&self, _: &Shown) {}
}

impl Investigation {
    /// Reads and analyses the inputs. It opens no socket, starts no process and writes nothing.
    ///
    /// # Errors
    ///
    /// If an option is malformed or matches nothing, a path does not exist, the inputs come from
    /// different clusters, or they hold no object or release. Damage to part of a dump is no error:
    /// the report names it.
    pub fn open(inputs: Vec<Input>, options: Options) -> Result<Self, Error> {
        let version = |text: Option<String>| {
            text.map(|text| text.parse().map_err(|message: String| Error::quoting(message))).transpose()
        };
        let moment =
            |text: String| time::parse(&text).ok_or(Error::new("expected a time such as 2026-01-02T03:04:05Z"));
        let origin = |input| match input {
            Input::Path(path) => Origin::Path(path),
            Input::Bytes { name, bytes } => Origin::Bytes { name, bytes },
        };
        let request = Request {
            origins: inputs.into_iter().map(origin).collect(),
            limits: Limits::default(),
            ticket: Ticket {
                helm_version: version(options.helm_version)?,
                kube_version: version(options.kube_version)?,
                captured_at: options.captured_at.map(moment).transpose()?,
                error: options.error,
                masking: if options.strict {
                    Level::Strict
                } else if options.show_secrets {
                    Level::Reveal
                } else {
                    Level::Standard
                },
            },
            selection: Selection { namespace: options.namespace, release: options.release, ..Selection::default() },
            config: Default::default(),
            observer: &Silent,
        };
        let threads = super::threads(0)?;
        Ok(Self { analysis: threads.install(|| request.analyze(super::analysis::Readers::Programs))?, threads })
    }

    /// What is wrong with each release, and how to repair it.
    pub fn analyze(&self) -> Report {
        Report(self.threads.install(|| self.analysis.report()))
    }

    /// The chosen remedies as one guarded script. An id that matches nothing is named in its warnings.
    pub fn plan(&self, choice: &PlanChoice) -> Script {
        let mut script = self.threads.install(|| self.analysis.plan(choice));
        if let Err(error) = choice.check(&self.analysis) {
            script.warnings.push(error.to_string());
        }
        script
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::release::record::INFLATIONS;

    fn fixture(name: &str) -> Vec<u8> {
        std::fs::read(format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    }

    /// For a report to people, which looks at the most. `label` keeps one call's records apart from another's.
    fn inflations(label: &str, files: &[&str], long_log: &[u8], error: Option<&str>) -> (usize, Vec<usize>) {
        let origin = |(file, bytes)| Origin::Bytes { name: format!("{label}/{file}"), bytes };
        let files = files.iter().map(|file| (*file, fixture(file))).chain([("audit.log", long_log.to_vec())]);
        let request = Request {
            origins: files.filter(|(_, bytes)| !bytes.is_empty()).map(origin).collect(),
            limits: Limits::default(),
            ticket: Ticket { error: error.map(String::from), ..Ticket::default() },
            selection: Selection::default(),
            config: Default::default(),
            observer: &Silent,
        };
        let analysis = request.analyze(crate::query::analysis::Readers::People).unwrap();
        let records = analysis.report().dump.coverage.records;
        analysis.plan(&PlanChoice::default());
        let counts = INFLATIONS.lock().unwrap().clone().into_iter();
        (
            records,
            counts.filter(|(place, _)| place.file.starts_with(&format!("{label}/"))).map(|(_, count)| count).collect(),
        )
    }

    #[test]
    fn records_are_inflated_once_beside_earlier_snapshots_and_a_log_that_is_read_twice() {
        let event = |number| {
            let head =
                r#"{"kind":"Event","apiVersion":"audit.k8s.io/v1","verb":"patch","timestamp":"2020-01-01T00:00:00Z""#;
            format!("{head},\"auditID\":\"{number}\",\"objectRef\":{{\"resource\":\"reports\",\"name\":\"all\"}}}}\n")
        };
        let long_log: String = (0..=(16 << 20) / size_of::<crate::dump::Write>()).map(event).collect();
        let files = ["outage/during.yaml.gz", "outage/after.yaml.gz", "outage/audit.log.gz"];
        let (records, counts) = inflations("long", &files, long_log.as_bytes(), Some("timed out"));
        assert!(counts.len() >= records && counts.iter().all(|count| *count == 1), "{counts:?}");
    }

    #[test]
    fn each_record_is_inflated_once() {
        let fixtures = [
            "stuck-and-drifted/objects.yaml",
            "flux-gave-up/objects.yaml.gz",
            "drifted-helm2/objects.yaml.gz",
            "drifted-helm4/objects.yaml.gz",
            "healthy-quirks/objects.yaml.gz",
            "stuck-umbrella/before.yaml.gz",
        ];
        for (fixture, error) in fixtures.into_iter().flat_map(|fixture| [(fixture, None), (fixture, Some("timed out"))])
        {
            let (records, counts) = inflations(&format!("{fixture} {error:?}"), &[fixture], &[], error);
            assert!(records > 0 && counts == vec![1; records], "{fixture}: {counts:?}");
        }
    }
}
