//! The JSON payload of Helm 3 and 4.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::payload::{Kept, Summary, values_digest};
use super::{Content, Hook, Status};
use crate::dump::Part;
use crate::value::Select::{self, All};
use crate::value::{TreeLimits, Value, decode, encoding, json};

/// Fields that are not named here are checked for syntax and skipped, the chart's templates among them.
#[derive(Deserialize)]
struct Outline<'a> {
    name: Option<String>,
    namespace: Option<String>,
    version: Option<i64>,
    apply_method: Option<String>,
    #[serde(borrow)]
    info: Option<&'a RawValue>,
    #[serde(borrow)]
    chart: Option<ChartOutline<'a>>,
    #[serde(borrow)]
    config: Option<&'a RawValue>,
    #[serde(borrow)]
    manifest: Option<&'a RawValue>,
    #[serde(borrow)]
    hooks: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct ChartOutline<'a> {
    #[serde(borrow)]
    metadata: Option<&'a RawValue>,
    #[serde(borrow)]
    values: Option<&'a RawValue>,
    #[serde(borrow)]
    files: Option<Vec<FileOutline<'a>>>,
    #[serde(borrow)]
    lock: Option<&'a RawValue>,
    schemamodtime: Option<String>,
}

#[derive(Deserialize)]
struct FileOutline<'a> {
    #[serde(borrow, default)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
}

/// Helm installs these once, and never upgrades them.
pub fn is_definition_file(name: &str) -> bool {
    name.starts_with("crds/")
}

/// JSON text cannot hold it, so it can stand between the parts that are kept.
const BETWEEN_PARTS: char = '\0';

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

fn outline(text: &str) -> Result<Outline<'_>, String> {
    // serde's own message may quote the payload, which holds secrets.
    serde_json::from_str(text)
        .map_err(|error| format!("its payload is not a release in JSON (the fault is at column {})", error.column()))
}

pub fn pieces<'a>(text: &'a str) -> Result<Pieces<'a>, String> {
    let Outline { name, namespace, version, apply_method, info, chart, config, manifest, hooks } = outline(text)?;
    let ChartOutline { metadata, values, files, lock, schemamodtime } = chart.unwrap_or_default();
    let raw = |part: Option<&'a RawValue>| part.map(|part| Cow::Borrowed(part.get()));
    let quoted = |text: Option<String>| text.map(|text| Value::from(text).to_json().into());
    let present = |(key, piece): (_, Option<_>)| Some((key, piece?));
    let of_release = [
        ("apply_method", quoted(apply_method)),
        ("config", raw(config)),
        ("hooks", raw(hooks)),
        ("info", Some(raw(info).ok_or(NO_INFO)?)),
        ("manifest", raw(manifest)),
        ("name", quoted(name)),
        ("namespace", quoted(namespace)),
        ("version", version.map(|number| number.to_string().into())),
    ];
    let of_chart = [
        ("lock", raw(lock)),
        ("metadata", raw(metadata)),
        ("schemamodtime", quoted(schemamodtime)),
        ("values", raw(values)),
    ];
    let definitions = files.into_iter().flatten().filter(|file| is_definition_file(&file.name));
    Ok(Pieces {
        of_release: of_release.into_iter().filter_map(present).collect(),
        of_chart: of_chart.into_iter().filter_map(present).collect(),
        definitions: definitions.filter_map(|file| Some(file.data?.get().trim_matches('"'))).collect(),
    })
}

pub fn read(payload: &[u8]) -> Result<(Summary, Kept), String> {
    let text = decode::text(payload);
    let outline = outline(&text)?;
    let read =
        |raw: Option<&RawValue>, select| raw.and_then(|raw| json::parse(raw.get(), select, TreeLimits::default()).ok());
    let chart = outline.chart.unwrap_or_default();
    let info = read(outline.info, &INFO).ok_or(NO_INFO)?;
    let summary = Summary {
        name: outline.name.unwrap_or_default(),
        namespace: outline.namespace.unwrap_or_default(),
        number: outline.version.and_then(|number| number.try_into().ok()).unwrap_or(0),
        values_digest: values_digest(outline.config.map_or("", RawValue::get)),
        server_side: outline.apply_method.as_deref() == Some("ssa"),
        written_by_helm4: outline.apply_method.is_some() || chart.schemamodtime.is_some(),
        ..summary_of(&info, &read(chart.metadata, &METADATA).unwrap_or_default())
    };
    let parts = [outline.config, chart.values, outline.manifest, outline.hooks, outline.info];
    let definitions = chart.files.iter().flatten().filter(|file| is_definition_file(&file.name)).map(|file| file.data);
    let parts: Vec<_> = parts.into_iter().chain(definitions).map(|part| part.map_or("null", RawValue::get)).collect();
    let kept = parts.join(&BETWEEN_PARTS.to_string());
    Ok((summary, Kept::new(kept.into_bytes())))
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
pub fn content(kept: &[u8], earlier: &[u8], limits: TreeLimits) -> Content {
    let [text, earlier] = [kept, earlier].map(decode::text);
    let mut earlier = earlier.split(BETWEEN_PARTS);
    let mut parts = text.split(BETWEEN_PARTS).map(|part| Some(part).filter(|part| earlier.next() != Some(part)));
    let mut next = |select| json::parse(parts.next()??, select, limits).ok();
    let mut content = Content {
        values: next(&All),
        chart_values: next(&All),
        manifest: next(&All).and_then(manifest),
        hooks: next(&All).map(|hooks| hooks.items().iter().map(hook).collect()),
        notes: next(&NOTES).map(|info| info["notes"].str().into()),
        definition_files: parts
            .flatten()
            .filter_map(|file| encoding::text_from_base64(file.trim_matches('"')))
            .collect(),
        unreadable: Vec::new(),
    };
    content.unreadable = content.missing_parts();
    content
}

/// Of what was kept of two payloads.
pub fn have_one_manifest(a: &[u8], b: &[u8]) -> bool {
    let [a, b] = [a, b].map(|kept| {
        let mut ends = memchr::memchr_iter(BETWEEN_PARTS as u8, kept).skip(1);
        kept.get(ends.next()?..ends.next()?)
    });
    a.is_some() && a == b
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
