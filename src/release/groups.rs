//! Records in groups, one for each release as far as labels and names tell. No record is opened for this.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::{Storage, record};
use crate::dump::{Dump, Object};

/// A storage, and the name by which Helm finds records in it.
pub type Key = (Storage, String);

pub fn of(dump: &Dump) -> BTreeMap<Key, Vec<Arc<Object>>> {
    let candidates = dump.of_kind("", "Secret").iter().chain(dump.of_kind("", "ConfigMap"));
    let (mut groups, mut odd) = (BTreeMap::<Key, Vec<_>>::new(), Vec::new());
    for object in candidates {
        let Some((storage, label)) = record::identify(object) else { continue };
        match record::in_name(object) {
            Some((name, _)) if name != label => odd.push((object, storage, label, name)),
            _ => groups.entry((storage, label.into())).or_default().push(object.clone()),
        }
    }
    // Where label and name disagree, a record joins the release that is there.
    let regular: HashSet<_> = groups.keys().cloned().collect();
    for (object, storage, label, name) in odd {
        let (by_label, by_name) = ((storage.clone(), label.to_string()), (storage, name.to_string()));
        let key = if regular.contains(&by_name) && !regular.contains(&by_label) { by_name } else { by_label };
        groups.entry(key).or_default().push(object.clone());
    }
    groups
}
