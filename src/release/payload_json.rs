//! The JSON payload of Helm 3 and 4.

use std::borrow::Cow;

use serde_json::value::RawValue;

pub use super::outline::Reader;
use super::outline::{ChartOutline, Outline};
use super::payload::{Kept, Summary, values_digest};
use super::{Content, Hook, Status};
use crate::dump::Part;
use crate::value::Select::{self, All};
use crate::value::{TreeLimits, Value, decode, encoding, json};

/// Helm installs these once, and never upgrades them.
pub fn is_definition_file(name: &str) -> bool {
    name.starts_with("crds/")
}

/// The parts that are kept, in their order. The chart's definitions come last, as one part each.
const VALUES: usize = 0;
const CHART_VALUES: usize = 1;
const MANIFEST: usize = 2;
const HOOKS: usize = 3;
const INFORMATION: usize = 4;
const DEFINITIONS: usize = 5;

static INFO: Select = Select::pick(&[("status", All), ("description", All), ("last_deployed", All), ("deleted", All)]);
static METADATA: Select = Select::pick(&[
    ("name", All),
    ("version", All),
    ("appVersion", All),
    ("kubeVersion", All),
    ("annotations", Select::pick(&[("fleet.cattle.io/bundle-id", All)])),
]);
static NOTES: Select = Select::pick(&[("notes", All)]);

const NO_INFO: &str = "its payload has no release information";

/// A release in pieces of JSON, without the chart's templates, schema and other files.
pub struct Pieces<'a> {
    /// Each with its key.
    pub of_release: Vec<(&'static str, Cow<'a, str>)>,
    pub of_chart: Vec<(&'static str, Cow<'a, str>)>,
    /// The base64 of each file in the `crds` folder.
    pub definitions: Vec<&'a str>,
}

impl Reader {
    pub fn pieces<'a>(&'a mut self, text: &'a str) -> Result<Pieces<'a>, String> {
        let Outline { name, namespace, version, apply_method, info, chart, config, manifest, hooks } =
            self.outline(text)?;
        let quoted = |text: Option<String>| text.map(|text| Value::from(text).to_json().into());
        let present = |(key, piece): (_, Option<_>)| Some((key, piece?));
        let of_release = [
            ("apply_method", quoted(apply_method)),
            ("config", config.map(Cow::from)),
            ("hooks", hooks.map(Cow::from)),
            ("info", Some(info.ok_or(NO_INFO)?.into())),
            ("manifest", manifest.map(Cow::from)),
            ("name", quoted(name)),
            ("namespace", quoted(namespace)),
            ("version", version.map(|number| number.to_string().into())),
        ];
        let of_chart = chart.into_iter().flat_map(|chart| {
            [
                ("lock", raw(&chart.lock).map(Cow::from)),
                ("metadata", raw(&chart.metadata).map(Cow::from)),
                ("schemamodtime", quoted(chart.schemamodtime.clone())),
                ("values", raw(&chart.values).map(Cow::from)),
            ]
        });
        let definitions = chart.into_iter().flat_map(|chart| &chart.definitions);
        Ok(Pieces {
            of_release: of_release.into_iter().filter_map(present).collect(),
            of_chart: of_chart.filter_map(present).collect(),
            definitions: definitions.map(|file| file.trim_matches('"')).collect(),
        })
    }

    pub fn read(&mut self, payload: &[u8]) -> Result<(Summary, Kept), String> {
        let (text, no_chart) = (decode::text(payload), ChartOutline::default());
        let earlier = std::mem::take(&mut self.kept);
        let outline = self.outline(&text)?;
        let read = |part: Option<&str>, select| json::parse(part?, select, TreeLimits::default()).ok();
        let chart = outline.chart.unwrap_or(&no_chart);
        let info = read(outline.info, &INFO).ok_or(NO_INFO)?;
        let summary = Summary {
            name: outline.name.unwrap_or_default(),
            namespace: outline.namespace.unwrap_or_default(),
            number: outline.version.and_then(|number| number.try_into().ok()).unwrap_or(0),
            values_digest: values_digest(outline.config.unwrap_or_default()),
            server_side: outline.apply_method.as_deref() == Some("ssa"),
            written_by_helm4: outline.apply_method.is_some() || chart.schemamodtime.is_some(),
            ..summary_of(&info, &read(raw(&chart.metadata), &METADATA).unwrap_or_default())
        };
        let parts = [outline.config, raw(&chart.values), outline.manifest, outline.hooks, outline.info];
        let parts =
            parts.into_iter().map(|part| part.unwrap_or("null")).chain(chart.definitions.iter().map(String::as_str));
        self.kept = Kept::new(parts.map(str::as_bytes), &earlier);
        Ok((summary, self.kept.clone()))
    }
}

fn raw(part: &Option<Box<RawValue>>) -> Option<&str> {
    part.as_deref().map(RawValue::get)
}

/// From a release's `info` and its chart's `metadata`, wherever they were found.
pub fn summary_of(info: &Value, metadata: &Value) -> Summary {
    let updated = info.get("last_deployed").unwrap_or(&info["lastDeployed"]);
    Summary {
        status: Status::parse(info["status"].str()),
        chart: metadata["name"].filled().map_or(String::new(), |name| format!("{name}-{}", metadata["version"].text())),
        app_version: metadata["appVersion"].text().into(),
        kube_range: metadata["name"].filled().map(|_| metadata["kubeVersion"].text().into()),
        description: info["description"].str().into(),
        updated: updated.time(),
        updated_text: updated.str().into(),
        deleted: info["deleted"].time(),
        from_fleet: metadata["annotations"].get("fleet.cattle.io/bundle-id").is_some(),
        ..Summary::default()
    }
}

/// Each part is read by itself, so that one past a limit costs no other. One that `earlier` has too is left out.
pub fn content(kept: &Kept, earlier: Option<&Kept>, limits: TreeLimits) -> Content {
    let part = |at| if earlier.is_some_and(|earlier| kept.has_part_of(earlier, at)) { None } else { kept.part(at) };
    let read = |at, select| json::parse(&decode::text(&part(at)?), select, limits).ok();
    let mut content = Content {
        values: read(VALUES, &All),
        chart_values: read(CHART_VALUES, &All),
        manifest: read(MANIFEST, &All).and_then(manifest),
        hooks: read(HOOKS, &All).map(|hooks| hooks.items().iter().map(hook).collect()),
        notes: read(INFORMATION, &NOTES).map(|info| info["notes"].str().into()),
        definition_files: (DEFINITIONS..kept.part_count())
            .filter_map(|at| encoding::text_from_base64(decode::text(&part(at)?).trim_matches('"')))
            .collect(),
        unreadable: Vec::new(),
    };
    content.unreadable = content.missing_parts();
    content
}

pub fn have_one_manifest(a: &Kept, b: &Kept) -> bool {
    a.has_part_of(b, MANIFEST)
}

/// From `helm status -o json`, where another tool may have masked any part.
pub fn content_of(mut release: Value) -> Content {
    let mut part = |name: &str| Some(release.remove(name).unwrap_or_default());
    let mut content = Content {
        values: part("config"),
        chart_values: part("chart").and_then(|mut chart| chart.remove("values")),
        manifest: part("manifest").and_then(manifest),
        hooks: part("hooks").filter(|hooks| !hooks.is_masked()).map(|hooks| hooks.items().iter().map(hook).collect()),
        notes: part("info").map(|info| info["notes"].str().into()),
        ..Content::default()
    };
    content.unreadable = content.missing_parts().into_iter().filter(|part| *part != Part::ChartValues).collect();
    content
}

/// Helm leaves out a manifest that is empty.
fn manifest(value: Value) -> Option<String> {
    match value {
        Value::Str(text) | Value::Masked(text) => Some(text.into()),
        Value::Null => Some(String::new()),
        _ => None,
    }
}

fn hook(value: &Value) -> Hook {
    let words = |field: &str| value[field].items().iter().map(|word| word.str().into()).collect();
    let run = &value["last_run"];
    Hook {
        name: value["name"].str().into(),
        kind: value["kind"].str().into(),
        path: value["path"].str().into(),
        manifest: value["manifest"].text().into(),
        events: words("events"),
        weight: value["weight"].int().unwrap_or(0),
        delete_policies: words("delete_policies"),
        phase: run["phase"].str().into(),
        started: run["started_at"].time(),
        completed: run["completed_at"].time(),
    }
}
