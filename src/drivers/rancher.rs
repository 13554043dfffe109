//! Rancher's Apps.
//!
//! - Rancher keeps an App for every release, as a copy of its current revision. It drives only those whose chart
//!   names one of its repositories.
//! - Applies with Helm's own command, when someone asks it to. It ignores nothing, since it looks for no drift.
//! - Needs nothing around a repair: the App follows the records.

use std::sync::Arc;

use super::{Driven, Driver, note};
use crate::dump::{Dump, Object};
use crate::release::{ApplyPolicy, Claim, Content, Revision, Sighting, Source, payload_json};
use crate::repair::{Objection, Remedy, Wrapping};

pub(super) struct Rancher;

fn apps(dump: &Dump) -> impl Iterator<Item = &Arc<Object>> {
    dump.of_kind("catalog.cattle.io", "App").iter()
}

impl Driver for Rancher {
    fn name(&self) -> &'static str {
        "Rancher"
    }

    fn claims(&self, dump: &Dump) -> Vec<Claim> {
        let claim = |app: &Arc<Object>| {
            let spec = app.body().remove("spec")?;
            spec.dig("chart.metadata.annotations").get("catalog.cattle.io/ui-source-repo")?;
            let namespace = spec["namespace"].filled().unwrap_or(&app.id.namespace);
            Some(Claim::new(self.name(), namespace, spec["name"].filled()?, ApplyPolicy::plain().clone()).by(app))
        };
        apps(dump).filter_map(claim).collect()
    }

    fn remembered(&self, dump: &Dump) -> Vec<Sighting> {
        apps(dump).filter_map(sighting).collect()
    }

    fn makes_revisions(&self) -> bool {
        false
    }

    fn wrap(&self, remedy: &Remedy, _driven: &Driven) -> Result<Wrapping, Objection> {
        if !remedy.changes_history() {
            return Ok(Wrapping::default());
        }
        Ok(note("Make the next upgrade from Rancher's Apps page, which adds values of its own."))
    }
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
