//! Rancher's App, which mirrors a release's current revision.

use std::sync::Arc;

use crate::dump::{Dump, Object};
use crate::release::{Content, Revision, Sighting, Source, payload_json};

pub fn sightings(dump: &Dump) -> impl Iterator<Item = Sighting> {
    dump.of_kind("catalog.cattle.io", "App").iter().filter_map(sighting)
}

fn sighting(app: &Arc<Object>) -> Option<Sighting> {
    let spec = app.body().remove("spec")?;
    let content = Content {
        values: spec.get("values").cloned(),
        chart_values: spec["chart"].get("values").cloned(),
        ..Content::default()
    };
    let revision = Revision {
        number: spec["version"].int()?.try_into().ok()?,
        source: Source::RancherApp,
        saved: Some(Box::new(content)),
        place: app.place(),
        ..payload_json::summary_of(&spec["info"], spec.dig("chart.metadata")).into()
    };
    let namespace = spec["namespace"].filled().unwrap_or(&app.id.namespace).into();
    Some(Sighting { name: spec["name"].filled()?.into(), namespace, revision, ..Sighting::default() })
}
