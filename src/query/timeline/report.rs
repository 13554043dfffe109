//! The answer of `timeline`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Moment, ShownEntry, Window};
use crate::mask::Shown;
use crate::query::model::InputSummary;
use crate::query::{Error, Request, SCHEMA_VERSION};
use crate::release::Reach;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimelineReport {
    pub schema_version: u32,
    pub tool_version: &'static str,
    pub inputs: Vec<InputSummary>,
    pub captured_at: Option<Shown>,
    pub since: Option<Shown>,
    pub until: Option<Shown>,
    /// Oldest first, after any that have no time.
    pub entries: Vec<ShownEntry>,
}

impl Request<'_> {
    pub fn timeline(&self, since: Option<Moment>, until: Option<Moment>) -> Result<TimelineReport, Error> {
        let inventory = self.inventory(Reach::AllKept)?;
        self.warn_of_unread(&inventory);
        let clock = inventory.cluster.clock();
        let window = Window::new(since, until, clock).map_err(Error::quoting)?;
        Ok(TimelineReport {
            schema_version: SCHEMA_VERSION,
            tool_version: env!("CARGO_PKG_VERSION"),
            inputs: InputSummary::all(&inventory.cluster),
            captured_at: clock.map(Shown::without_dump),
            since: window.since.map(Shown::without_dump),
            until: window.until.map(Shown::without_dump),
            entries: super::entries(&inventory, window),
        })
    }
}
