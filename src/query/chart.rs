//! `get chart`: the files of the chart that a record holds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::{Error, OneRelease};
use crate::mask::{MASK, Masker, Root, Shown};
use crate::release::Manifest;
use crate::release::changes::values::subcharts_of;
use crate::release::chart::Chart;
use crate::value::Value;
use crate::value::prose::{Prose, called, count, joined, listing, prose};
use crate::value::yaml::chunks;

pub struct RecoveredChart {
    /// Masked, under paths that stay within a folder.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    pub summary: Shown,
    /// Why it may not render what the release has.
    pub warnings: Vec<Shown>,
}

impl OneRelease {
    pub fn chart(&self, number: Option<u32>) -> Result<RecoveredChart, Error> {
        let (view, revision) = (self.view(), self.revision(number)?);
        let mut chart =
            Chart::of(revision).ok_or_else(|| self.lacks(prose!("the chart of revision {}", revision.number)))?;
        let content = revision.content();
        let of_manifest =
            content.manifest.iter().flat_map(|text| chunks(text)).map(|(_, _, text)| Manifest::template_in(text));
        let used: BTreeSet<_> =
            of_manifest.chain(content.hooks.iter().flatten().map(|hook| hook.path.as_str())).collect();
        let mut warnings = Vec::from_iter(lacking_subcharts(&mut chart, &used));
        let own =
            used.iter().filter(|path| subcharts_of(path).is_empty()).filter_map(|path| Some(path.split_once('/')?.1));
        let held: BTreeSet<_> = chart.files.iter().map(|(name, _)| name.as_str()).collect();
        let lost = listing(own.filter(|path| !held.contains(path)).map(called));
        if !lost.is_empty() {
            warnings.push(prose!("the record lacks {}, as a redacted one does. Do not upgrade with this chart", lost));
        }
        let mut folder =
            Folder { masker: view.masker(), files: BTreeMap::new(), masked: Vec::new(), left_out: Vec::new() };
        folder.add_chart("", &chart);
        if !folder.masked.is_empty() {
            let names = listing(folder.masked.iter().map(called));
            warnings.push(prose!(
                "text is masked in {}, so the chart may not render as it did; --show-secrets writes it whole",
                names
            ));
        }
        warnings.extend(folder.left_out.iter().map(|(name, reason)| prose!("left out {}: {}", called(name), reason)));
        let summary = prose!(
            "{} of {}, from revision {}",
            count(folder.files.len(), "file"),
            called(&revision.chart),
            revision.number
        );
        Ok(RecoveredChart {
            files: folder.files.into_iter().map(|(name, bytes)| (name.into(), bytes)).collect(),
            summary: view.masker().show(summary),
            warnings: view.masker().each(warnings),
        })
    }
}

/// An upgrade without a subchart would delete its objects. Helm refuses to go on only if the chart asks for it,
/// so any that was used without being asked for is added.
fn lacking_subcharts(chart: &mut Chart, used: &BTreeSet<&str>) -> Option<Prose> {
    let asked = chart.dependencies();
    let unasked = used.iter().filter_map(|path| subcharts_of(path).first().copied());
    let unasked: BTreeSet<_> = unasked.filter(|name| asked.iter().all(|one| one.name != *name)).collect();
    if !unasked.is_empty() {
        let added = unasked.iter().map(|name| Value::map([("name", (*name).into()), ("version", "*".into())]));
        let all: Vec<_> = chart.metadata["dependencies"].items().iter().cloned().chain(added).collect();
        *chart.metadata.slot("dependencies") = Value::List(all.into());
    }
    let lacking =
        chart.dependencies().into_iter().filter(|one| chart.subcharts.iter().all(|own| own.name() != one.name));
    let names = joined(lacking.map(|one| prose!("{} {}", called(&one.name), called(&one.version))), ", ");
    let advice = "Put them into charts/; Helm renders nothing until they are there. Do not take them out of \
                  Chart.yaml and upgrade: that deletes their objects";
    (!names.is_empty()).then(|| {
        prose!("a record holds no subchart's templates, so these are missing: {}. {}", names, Prose::from(advice))
    })
}

struct Folder<'a> {
    masker: Masker<'a>,
    files: BTreeMap<String, Vec<u8>>,
    masked: Vec<String>,
    left_out: Vec<(String, Prose)>,
}

impl Folder<'_> {
    fn add_chart(&mut self, folder: &str, chart: &Chart) {
        for (name, tree) in
            [("Chart.yaml", &chart.metadata), ("Chart.lock", &chart.lock), ("values.yaml", &chart.values)]
        {
            let shown = self.masker.tree(tree, Root::Values);
            if tree.is_map() {
                self.add(format!("{folder}{name}"), shown.yaml().as_bytes().into(), *shown != *tree);
            }
        }
        for (name, bytes) in &chart.files {
            let name = format!("{folder}{name}");
            match bytes.as_deref().map(|bytes| (bytes, std::str::from_utf8(bytes))) {
                None => self.left_out.push((name, "it cannot be read".into())),
                Some((bytes, _)) if self.masker.reveals() => self.add(name, bytes.into(), false),
                Some((_, Ok(text))) if !text.contains('\0') => {
                    let shown = self.masker.text(&without_secret_data(text));
                    self.add(name, shown.as_bytes().into(), shown.as_str() != text);
                }
                Some(_) => self.left_out.push((name, "it is not text, so only --show-secrets writes it".into())),
            }
        }
        for subchart in &chart.subcharts {
            self.add_chart(&format!("{folder}charts/{}/", subchart.name()), subchart);
        }
    }

    fn add(&mut self, name: String, bytes: Vec<u8>, is_masked: bool) {
        let folders = name.match_indices('/').map(|(at, _)| &name[..at]);
        let within = format!("{name}/");
        let is_taken = folders.chain([name.as_str()]).any(|path| self.files.contains_key(path))
            || self.files.range(within.clone()..).next().is_some_and(|(other, _)| other.starts_with(&within));
        if !name.split('/').all(is_plain_name) || self.masker.name(&name).as_str() != name {
            self.left_out.push((name, "its name is not safe to write".into()));
        } else if is_taken {
            self.left_out.push((name, "another file has its name".into()));
        } else {
            self.masked.extend(is_masked.then(|| name.clone()));
            self.files.insert(name, bytes);
        }
    }
}

/// On any system it names something within its folder. Windows drops a dot or a space at the end.
fn is_plain_name(part: &str) -> bool {
    const LONGEST: usize = 255;
    let is_odd = |c: char| c.is_control() || crate::value::text::is_unprintable(c) || "\\:".contains(c);
    (1..=LONGEST).contains(&part.len()) && !part.ends_with(['.', ' ']) && !part.contains(is_odd) && !is_reserved(part)
}

/// Windows takes these for devices, whatever the folder and the ending. Git runs what a `.git` folder tells it to.
fn is_reserved(part: &str) -> bool {
    let part = part.to_ascii_lowercase();
    let stem = part.split('.').next().unwrap_or_default().trim_end();
    let port = stem.strip_prefix("com").or(stem.strip_prefix("lpt"));
    let is_port = port.is_some_and(|number| number.chars().count() == 1 && number.chars().all(char::is_numeric));
    is_port || matches!(stem, "con" | "prn" | "aux" | "nul") || part == ".git"
}

/// A template is no YAML, so the masker cannot see where a Secret's data begins. What is written out there goes.
fn without_secret_data(template: &str) -> String {
    let has_secret = template.lines().any(|line| line.trim().replace(['"', '\'', ' '], "") == "kind:Secret");
    let (mut copy, mut in_data) = (String::new(), false);
    for line in template.split_inclusive('\n') {
        let is_indented = line.starts_with([' ', '\t']);
        if !is_indented && !line.starts_with(['{', '#', '\n', '\r']) {
            in_data = has_secret && ["data:", "stringData:"].iter().any(|key| line.starts_with(key));
        }
        let start = line.find(": ").map_or(line.len() - line.trim_start().len(), |at| at + 2);
        let rest = line[start..].trim();
        let is_literal =
            !line.contains("{{") && !rest.is_empty() && !rest.starts_with(['|', '>']) && !rest.ends_with(':');
        copy += &if in_data && is_literal { format!("{}{MASK}\n", &line[..start]) } else { line.into() };
    }
    copy
}
