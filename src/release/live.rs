//! A live object, parsed.

use std::cell::OnceCell;
use std::sync::Arc;

use super::NAME_ANNOTATION;
use crate::dump::{Object, Place};
use crate::kube::managed::{Actor, Entry};
use crate::value::{Path, Value};

pub struct Live {
    pub object: Arc<Object>,
    /// All but its managedFields.
    pub body: Value,
    managed: OnceCell<Vec<Entry>>,
}

impl Live {
    pub fn new(object: &Arc<Object>) -> Self {
        Self { object: object.clone(), body: object.body(), managed: OnceCell::new() }
    }

    /// The same object as a change would leave it.
    pub fn with_body(&self, body: Value) -> Self {
        Self { object: self.object.clone(), body, managed: OnceCell::new() }
    }

    pub fn managed(&self) -> &[Entry] {
        self.managed.get_or_init(|| self.object.managed_fields())
    }

    /// As `Object::place_of`, without parsing the object again to find a list's item.
    pub fn place_of(&self, path: &Path) -> Place {
        if path.is_under("metadata") {
            self.object.place_of(path)
        } else {
            self.object.place_of(&path.by_position(&self.body))
        }
    }

    /// A program that embeds Helm goes by its own name, and is known by having written Helm's marks.
    pub fn actor(&self, entry: &Entry) -> Actor {
        let wrote_marks =
            || entry.subresource.is_empty() && entry.owns(&Path::dotted("metadata.annotations").field(NAME_ANNOTATION));
        match Actor::of(&entry.manager) {
            Actor::Controller if wrote_marks() => Actor::Helm,
            actor => actor,
        }
    }
}
