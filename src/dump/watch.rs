//! The events of `kubectl get --watch --output-watch-events`, and of the API's own watch.

use std::collections::BTreeMap;

use super::Object;
use crate::kube::ObjectId;
use crate::value::Value;

/// One event, with the object as it was after it.
pub(super) struct Change {
    pub object: Object,
    pub is_deletion: bool,
}

/// Whether a nameless document, by its header, is an event that holds an object.
pub(super) fn is_change(header: &Value) -> bool {
    matches!(header["type"].str(), "ADDED" | "MODIFIED" | "DELETED") && header["kind"].is_null()
}

/// The objects as the events of one file leave them.
#[derive(Default)]
pub(super) struct Watched(BTreeMap<ObjectId, Object>);

impl Watched {
    pub fn apply(&mut self, Change { object, is_deletion }: Change) {
        if is_deletion {
            self.0.remove(&object.id);
        } else {
            self.0.insert(object.id.clone(), object);
        }
    }

    pub fn into_objects(self) -> impl Iterator<Item = Object> {
        self.0.into_values()
    }
}
