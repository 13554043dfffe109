//! The few lines with which a timeline opens.

use schemars::JsonSchema;
use serde::Serialize;

use super::Precision;
use crate::drivers::Drivers;
use crate::mask::{Masker, Shown};
use crate::release::View;
use crate::release::changes::{Story, Turning};
use crate::rules::{self, Case, ReleaseName};

/// A release's newest incident.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoryReport {
    pub release: ReleaseName,
    pub began: TurningReport,
    /// Null if it had not ended when the dump was made.
    pub ended: Option<TurningReport>,
    /// Up to its end, or else to the dump.
    pub seconds: Option<i64>,
    /// All of it in sentences.
    pub lines: Vec<Shown>,
}

#[derive(Serialize, JsonSchema)]
pub struct TurningReport {
    pub time: Option<Shown>,
    pub precision: Precision,
    /// Null for a hand edit.
    pub revision: Option<u32>,
    /// From an audit log; null unless certain.
    pub actor: Option<Shown>,
    pub summary: Shown,
}

pub(super) fn tell(view: &View, drivers: &Drivers) -> Option<StoryReport> {
    let findings = rules::check_release(&Case::new(view, drivers));
    let (story, masker) = (Story::of(view, &rules::objects_at_fault(&findings))?, view.masker());
    Some(StoryReport {
        release: view.release.into(),
        began: TurningReport::new(&story.began, masker),
        ended: story.ended.as_ref().map(|ended| TurningReport::new(ended, masker)),
        seconds: story.began.time.zip(story.until).map(|(start, end)| (end.as_second() - start.as_second()).max(0)),
        lines: masker.each(story.sentences()),
    })
}

impl TurningReport {
    fn new(turning: &Turning, masker: Masker) -> Self {
        Self {
            time: turning.time.map(|time| masker.show(time)),
            precision: turning.precision,
            revision: turning.revision,
            actor: turning.actor.as_ref().map(|actor| masker.show(actor)),
            summary: masker.show(&turning.what),
        }
    }
}
