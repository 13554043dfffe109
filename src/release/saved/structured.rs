//! `helm list`, `history`, `status` and `get metadata` with `-o json` or `-o yaml`, and troubleshoot.sh's Helm summary.

use std::collections::HashSet;

use crate::dump::{Form, HelmOutput};
use crate::release::{Content, Format, Revision, Sighting, Source, Status, payload_json};
use crate::value::Value;

/// `all` is every output in the dump. An error says why this one cannot be believed.
pub fn read(output: &HelmOutput, value: &Value, all: &[HelmOutput]) -> Result<Vec<Sighting>, String> {
    let mut sightings: Vec<_> = if value.get("releaseHistory").is_some() {
        if mixes_namesakes(value, all) {
            return Err("this summary mixes the histories of releases that share a name, so it was set aside".into());
        }
        bundle_summary(value)
    } else if value["info"].is_map() && value["version"].int().is_some() {
        vec![status(value).ok_or(UNREAD)?]
    } else if value["Releases"].is_list() {
        value["Releases"].items().iter().map(row).collect::<Option<_>>().ok_or(UNREAD)?
    } else {
        vec![row(value).ok_or(UNREAD)?]
    };
    for sighting in &mut sightings {
        sighting.revision.place = output.source.at(output.line);
    }
    Ok(sightings)
}

const UNREAD: &str = "this looks like Helm's output, but does not give a release's revision and status";

/// Run without a namespace, troubleshoot.sh asks for a history by name alone, and gets that of every namespace.
fn mixes_namesakes(summary: &Value, all: &[HelmOutput]) -> bool {
    let history = &summary["releaseHistory"];
    let numbers: HashSet<_> = history.items().iter().map(|entry| entry["revision"].text()).collect();
    let is_twin = |other: &HelmOutput| match &other.form {
        Form::Data(other) => {
            other["releaseName"] == summary["releaseName"]
                && other["namespace"] != summary["namespace"]
                && other["releaseHistory"] == *history
        }
        Form::Text(_) => false,
    };
    numbers.len() < history.items().len() || all.iter().any(is_twin)
}

/// One row of `list` or `history`, or `get metadata`. Tables are brought into the same form.
pub fn row(value: &Value) -> Option<Sighting> {
    let field = |names: &[&str]| {
        let found = value.entries().find(|(key, _)| names.iter().any(|name| key.eq_ignore_ascii_case(name)));
        found.map(|(_, text)| text.text().into_owned()).unwrap_or_default()
    };
    let (status, updated) = (field(&["status"]), field(&["updated", "deployedAt", "deployed_at", "date"]));
    let chart = [field(&["chart"]), field(&["version"])].into_iter().filter(|part| !part.is_empty());
    let revision = Revision {
        number: field(&["revision"]).parse().ok().filter(|_| !status.is_empty())?,
        source: Source::HelmOutput,
        status: Status::parse(&status),
        chart: chart.collect::<Vec<_>>().join("-"),
        app_version: field(&["app_version", "appVersion", "app version"]),
        description: field(&["description"]),
        updated: crate::value::time::parse(&updated),
        updated_text: crate::value::time::parse(&updated).map(|time| time.to_string()).unwrap_or_default(),
        server_side: field(&["applyMethod", "apply_method"]).starts_with(['s', 'S']),
        written_by_helm4: !field(&["applyMethod", "apply_method"]).is_empty(),
        ..Revision::default()
    };
    let format = if status.starts_with(char::is_uppercase) { Format::Helm2 } else { Format::Helm3 };
    Some(Sighting {
        name: field(&["name"]),
        namespace: field(&["namespace"]),
        storage_namespace: None,
        format,
        revision,
    })
}

fn status(release: &Value) -> Option<Sighting> {
    let revision = Revision {
        number: release["version"].int()?.try_into().ok()?,
        source: Source::HelmOutput,
        server_side: release["apply_method"].str() == "ssa",
        written_by_helm4: release.get("apply_method").is_some(),
        saved: Some(Box::new(payload_json::content_of(release.clone()))),
        ..payload_json::summary_of(&release["info"], release.dig("chart.metadata")).into()
    };
    Some(Sighting {
        name: release["name"].filled()?.into(),
        namespace: release["namespace"].str().into(),
        revision,
        ..Sighting::default()
    })
}

fn bundle_summary(release: &Value) -> Vec<Sighting> {
    let sighting = |entry: &Value| {
        let saved = entry
            .get("values")
            .map(|values| Box::new(Content { chart_values: Some(values.clone()), ..Content::default() }));
        let revision = Revision { source: Source::BundleSummary, saved, ..row(entry)?.revision };
        Some(Sighting {
            name: release["releaseName"].filled()?.into(),
            namespace: release["namespace"].str().into(),
            revision,
            ..Sighting::default()
        })
    };
    let mut sightings: Vec<_> = release["releaseHistory"].items().iter().filter_map(sighting).collect();
    // The summary names the chart of the newest revision only.
    if let Some(newest) = sightings.iter_mut().max_by_key(|sighting| sighting.revision.number) {
        newest.revision.chart = format!("{}-{}", release["chart"].str(), release["chartVersion"].text());
        newest.revision.app_version = release["appVersion"].text().into();
    }
    sightings
}
