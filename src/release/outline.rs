//! Finds the parts of a JSON payload without building them.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::payload::Kept;
use super::payload_json::is_definition_file;
use crate::value::Members;

/// Reads a release's payloads in turn. The chart and the manifest are most of a payload, and often those of the one
/// before, so it remembers them.
#[derive(Default)]
pub struct Reader {
    /// The JSON of each.
    chart_text: String,
    manifest: String,
    chart: ChartOutline,
    /// The last payload, whose memory takes the next.
    pub(super) spent: Vec<u8>,
    /// What was kept of it.
    pub(super) kept: Kept,
}

/// Fields that are not named here are checked for syntax and skipped, the chart's templates among them.
#[derive(Default)]
pub(super) struct Outline<'a> {
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub version: Option<i64>,
    pub apply_method: Option<String>,
    pub info: Option<&'a str>,
    pub chart: Option<&'a ChartOutline>,
    pub config: Option<&'a str>,
    pub manifest: Option<&'a str>,
    pub hooks: Option<&'a str>,
}

#[derive(Default, Deserialize)]
pub(super) struct ChartOutline {
    pub metadata: Option<Box<RawValue>>,
    pub values: Option<Box<RawValue>>,
    /// The JSON of each file in the `crds` folder.
    #[serde(rename = "files", default, deserialize_with = "definitions_among")]
    pub definitions: Vec<String>,
    pub lock: Option<Box<RawValue>>,
    pub schemamodtime: Option<String>,
}

fn definitions_among<'de, D: serde::Deserializer<'de>>(files: D) -> Result<Vec<String>, D::Error> {
    let files = Option::<Vec<FileOutline>>::deserialize(files)?.into_iter().flatten();
    Ok(files.filter(|file| is_definition_file(&file.name)).filter_map(|file| Some(file.data?.get().into())).collect())
}

#[derive(Deserialize)]
struct FileOutline<'a> {
    #[serde(borrow, default)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
}

impl Reader {
    pub(super) fn outline<'a>(&'a mut self, text: &'a str) -> Result<Outline<'a>, String> {
        self.members(text)
            .map_err(|column| format!("its payload is not a release in JSON (the fault is at column {column})"))
    }

    fn members<'a>(&'a mut self, text: &'a str) -> Result<Outline<'a>, usize> {
        let (mut members, mut outline) = (Members::of(text)?, Outline::default());
        let (mut has_chart, mut has_manifest) = (false, false);
        let part =
            |members: &mut Members<'a>| members.value::<Option<IgnoredAny>>().map(|(it, text)| it.and(Some(text)));
        while let Some(key) = members.next_key()? {
            match key.as_str() {
                "name" => outline.name = members.value()?.0,
                "namespace" => outline.namespace = members.value()?.0,
                "version" => outline.version = members.value()?.0,
                "apply_method" => outline.apply_method = members.value()?.0,
                "info" => outline.info = part(&mut members)?,
                "config" => outline.config = part(&mut members)?,
                "hooks" => outline.hooks = part(&mut members)?,
                "manifest" if members.passes(&self.manifest) => has_manifest = true,
                "manifest" => {
                    self.manifest = part(&mut members)?.unwrap_or_default().into();
                    has_manifest = !self.manifest.is_empty();
                }
                "chart" if members.passes(&self.chart_text) => has_chart = true,
                "chart" => {
                    let (chart, text) = members.value::<Option<_>>()?;
                    (self.chart, self.chart_text, has_chart) = (chart.unwrap_or_default(), text.into(), true);
                }
                _ => drop(part(&mut members)?),
            }
        }
        Ok(Outline {
            chart: has_chart.then_some(&self.chart),
            manifest: has_manifest.then_some(&self.manifest),
            ..outline
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_read_before_changes_no_result() {
        let payloads = [
            r#"{"info":{},"chart":{"values":{"a":1}},"manifest":"a: 1"}"#,
            r#"{"info":{},"chart":{"values":{"a":1}},"manifest":"a: 12"}"#,
            r#"{"info":{},"chart":{"values":{"a":2},"files":[{"name":"crds/a","data":"YQ=="}]},"manifest":"a: 1"}"#,
            r#"{"info":{},"chart":{"values":{"a":1}},"manifest":"a: 1"x}"#,
            r#"{"info":{},"chart":null,"manifest":null}"#,
            r#"{"info":{}}"#,
        ];
        let kept = |reader: &mut Reader, payload: &str| {
            let (_, kept) = reader.read(payload.as_bytes())?;
            Ok::<_, String>(
                Vec::from_iter((0..kept.part_count()).map(|at| kept.part(at).unwrap().into_owned())).join(&0),
            )
        };
        assert_eq!(kept(&mut Reader::default(), payloads[0]).unwrap(), b"null\0{\"a\":1}\0\"a: 1\"\0null\0{}");
        for (first, second) in payloads.iter().flat_map(|first| payloads.map(|second| (first, second))) {
            let mut reader = Reader::default();
            kept(&mut reader, first).ok();
            assert_eq!(kept(&mut reader, second), kept(&mut Reader::default(), second), "{first} {second}");
        }
    }
}
