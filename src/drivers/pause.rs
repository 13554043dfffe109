//! The field by which a controller is paused.

use std::sync::Arc;

use crate::dump::Object;
use crate::release::predict::{Operation, predict};
use crate::release::{Cluster, View};
use crate::repair::{Action, Draft, PAUSE_MARK, Risk};
use crate::value::prose::{Prose, listing};
use crate::value::{Path, Value};

/// One field of a driver's object that keeps the driver from acting, or from doing harm.
pub struct Switch {
    pub object: Arc<Object>,
    pub path: Path,
    /// The value that pauses it.
    pub paused: Value,
    /// The others that it may have had.
    pub running: &'static [&'static str],
    /// What the driver does once it is turned on again, as the end of a sentence, and the risk in that.
    pub on_resuming: (&'static str, Risk),
}

impl Switch {
    pub fn is_paused(&self) -> bool {
        self.path.find(&self.object.body()) == Some(&self.paused)
    }

    pub fn is_left_by_a_plan(&self) -> bool {
        is_left_by_a_plan(&self.object, &self.path) && self.is_paused()
    }

    pub(super) fn pause(&self, cluster: &Cluster, title: String) -> Action {
        Draft::new(cluster, &self.object, title).pause(&self.path, self.paused.clone())
    }

    /// Sets it as it was before a plan paused it.
    pub fn wake(&self, cluster: &Cluster) -> Action {
        let draft = Draft::new(cluster, &self.object, format!("Resume {}", self.object.id.in_full()));
        let body = self.object.body();
        let noted = body.dig("metadata.annotations")[PAUSE_MARK].str();
        match self.running.iter().find(|value| **value == noted) {
            Some(earlier) => draft.set(&self.path, (*earlier).into()).wake(),
            None => draft.remove(&self.path).wake(),
        }
    }
}

/// The mark outlasts a resume by another tool, so it counts only while its writer also owns the switch.
pub(super) fn is_left_by_a_plan(object: &Object, switch: &Path) -> bool {
    let mark = Path::dotted("metadata.annotations").field(PAUSE_MARK);
    if mark.find(&object.body()).is_none() {
        return false;
    }
    let entries = object.managed_fields();
    entries.is_empty() || entries.iter().any(|entry| entry.owns(&mark) && entry.owns(switch))
}

/// What a driver's uninstall of the release would take, to follow "with".
pub(super) fn lost_by_uninstall(view: &View) -> Prose {
    let lost = predict(view, Operation::Uninstall).data_lost;
    if lost.is_empty() { "its history and objects".into() } else { listing(&lost) }
}
