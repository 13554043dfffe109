//! Work on a manifest that many of a rule's findings share.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::release::Manifest;

/// One result for each manifest of a view. The view parses each once and keeps it, so its address names it.
pub struct PerManifest<T>(RefCell<HashMap<*const Manifest, Rc<T>>>);

impl<T> PerManifest<T> {
    pub fn new() -> Self {
        Self(RefCell::default())
    }

    pub fn get_or(&self, manifest: &Manifest, work: impl FnOnce(&Manifest) -> T) -> Rc<T> {
        self.0.borrow_mut().entry(manifest).or_insert_with(|| Rc::new(work(manifest))).clone()
    }
}
