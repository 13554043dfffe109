//! The answer of `timeline`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Moment, ShownEntry, StoryReport, Topic, Window};
use crate::mask::Shown;
use crate::query::model::InputSummary;
use crate::query::objects::Pattern;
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
    /// The newest incident of each release that has had one; those that have not ended come first. Empty if the
    /// entries were narrowed in any way.
    pub stories: Vec<StoryReport>,
    #[serde(skip)]
    pub is_narrowed: bool,
    /// Oldest first, after any that have no time.
    pub entries: Vec<ShownEntry>,
}

/// Which entries to show. An empty list admits all.
pub struct Focus {
    pub since: Option<Moment>,
    pub until: Option<Moment>,
    pub topics: Vec<Topic>,
    pub objects: Vec<Pattern>,
}

impl Request<'_> {
    pub fn timeline(&self, Focus { since, until, topics, objects }: Focus) -> Result<TimelineReport, Error> {
        let inventory = self.inventory(Reach::AllKept)?;
        self.warn_of_unread(&inventory);
        let clock = inventory.cluster.clock();
        let window = Window::new(since, until, clock).map_err(Error::quoting)?;
        let is_narrowed = since.or(until).is_some() || !topics.is_empty() || !objects.is_empty();
        let (mut entries, mut stories) = super::entries_and_stories(&inventory, window, !is_narrowed);
        stories.sort_by_key(|story| story.ended.is_some());
        let is_chosen = |id| objects.iter().any(|pattern: &Pattern| pattern.matches(&id, &inventory.cluster.dump));
        entries.retain(|entry| {
            (topics.is_empty() || topics.contains(&entry.topic))
                && (objects.is_empty() || entry.object.iter().chain(&entry.changed).cloned().any(is_chosen))
        });
        Ok(TimelineReport {
            schema_version: SCHEMA_VERSION,
            tool_version: env!("CARGO_PKG_VERSION"),
            inputs: InputSummary::all(&inventory.cluster),
            captured_at: clock.map(Shown::without_dump),
            since: window.since.map(Shown::without_dump),
            until: window.until.map(Shown::without_dump),
            stories,
            is_narrowed,
            entries,
        })
    }
}
