//! The answer of `timeline`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Entry, Moment, Window};
use crate::mask::Style;
use crate::query::model::InputSummary;
use crate::query::{Error, Request, SCHEMA_VERSION};
use crate::release::Reach;
use crate::value::time;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimelineReport {
    pub schema_version: u32,
    pub tool_version: &'static str,
    pub inputs: Vec<InputSummary>,
    pub captured_at: Option<String>,
    pub since: Option<String>,
    pub until: Option<String>,
    /// Oldest first, after any that have no time.
    pub entries: Vec<Entry>,
}

impl Request<'_> {
    pub fn timeline(&self, since: Option<Moment>, until: Option<Moment>) -> Result<TimelineReport, Error> {
        let inventory = self.inventory(Reach::AllKept)?;
        self.warn_of_unread(&inventory);
        let clock = inventory.cluster.clock();
        let window = Window::new(since, until, clock).map_err(Error::new)?;
        Ok(TimelineReport {
            schema_version: SCHEMA_VERSION,
            tool_version: env!("CARGO_PKG_VERSION"),
            inputs: InputSummary::all(&inventory.cluster),
            captured_at: clock.map(time::format),
            since: window.since.map(time::format),
            until: window.until.map(time::format),
            entries: super::entries(&inventory, window, self.style(Style::Mask)),
        })
    }
}
