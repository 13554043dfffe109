//! The JSON payload of Helm 3 and 4.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Content, Hook, Revision, Status};
use crate::value::Select::{self, All};
use crate::value::{TreeLimits, Value, json};

/// Fields that are not named here are checked for syntax and skipped, templates and manifest among them.
#[derive(Deserialize)]
struct Outline<'a> {
    #[serde(borrow)]
    info: Option<&'a RawValue>,
    #[serde(borrow)]
    chart: Option<ChartOutline<'a>>,
    #[serde(borrow)]
    config: Option<&'a RawValue>,
    namespace: Option<String>,
    apply_method: Option<String>,
}

#[derive(Deserialize)]
struct ChartOutline<'a> {
    #[serde(borrow)]
    metadata: Option<&'a RawValue>,
    schemamodtime: Option<String>,
}

static INFO: Select = Select::pick(&[("status", All), ("description", All), ("last_deployed", All), ("deleted", All)]);
static METADATA: Select = Select::pick(&[
    ("name", All),
    ("version", All),
    ("appVersion", All),
    ("annotations", Select::pick(&[("fleet.cattle.io/bundle-id", All)])),
]);
static CONTENT: Select = Select::pick(&[
    ("config", All),
    ("manifest", All),
    ("hooks", All),
    ("info", Select::pick(&[("notes", All)])),
    ("chart", Select::pick(&[("values", All)])),
]);

/// The revision, and its target namespace.
pub fn summary(payload: &[u8]) -> Result<(Revision, String), String> {
    // serde's own message may quote the payload, which holds secrets.
    let outline: Outline = serde_json::from_slice(payload)
        .map_err(|error| format!("its payload is not a release in JSON (the fault is at column {})", error.column()))?;
    let read =
        |raw: Option<&RawValue>, select| raw.and_then(|raw| json::parse(raw.get(), select, TreeLimits::default()).ok());
    let info = read(outline.info, &INFO).ok_or("its payload has no release information")?;
    let metadata = read(outline.chart.as_ref().and_then(|chart| chart.metadata), &METADATA).unwrap_or_default();
    let revision = Revision {
        values_digest: super::model::values_digest(outline.config.map_or("", RawValue::get)),
        server_side: outline.apply_method.as_deref() == Some("ssa"),
        written_by_helm4: outline.apply_method.is_some()
            || outline.chart.is_some_and(|chart| chart.schemamodtime.is_some()),
        ..revision_of(&info, &metadata)
    };
    Ok((revision, outline.namespace.unwrap_or_default()))
}

/// From a release's `info` and its chart's `metadata`, wherever they were found.
pub fn revision_of(info: &Value, metadata: &Value) -> Revision {
    let updated = info.get("last_deployed").unwrap_or(&info["lastDeployed"]);
    Revision {
        status: Status::parse(info["status"].str()),
        chart: metadata["name"].filled().map_or(String::new(), |name| format!("{name}-{}", metadata["version"].text())),
        app_version: metadata["appVersion"].text().into(),
        description: info["description"].str().into(),
        updated: updated.time(),
        updated_text: updated.str().into(),
        deleted: info["deleted"].time(),
        from_fleet: metadata["annotations"].get("fleet.cattle.io/bundle-id").is_some(),
        ..Revision::default()
    }
}

pub fn content(payload: &[u8], limits: TreeLimits) -> Option<Content> {
    let text = std::str::from_utf8(payload).map_or_else(|_| String::from_utf8_lossy(payload), Into::into);
    json::parse(&text, &CONTENT, limits).ok().map(content_of)
}

pub fn content_of(mut release: Value) -> Content {
    Content {
        hooks: Some(release["hooks"].items().iter().map(hook).collect()),
        notes: Some(release.dig("info.notes").str().into()),
        values: Some(release.remove("config").unwrap_or_default()),
        chart_values: release.remove("chart").map(|mut chart| chart.remove("values").unwrap_or_default()),
        manifest: Some(match release.remove("manifest") {
            Some(Value::Str(text) | Value::Masked(text)) => text.into(),
            _ => String::new(),
        }),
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
