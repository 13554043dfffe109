//! What became of one object between two dumps.

use schemars::JsonSchema;
use serde::Serialize;

use crate::dump::{Dump, Lookup, Object, Place};
use crate::kube::{ObjectId, bookkeeping};
use crate::mask::{Masker, Root, Shown};
use crate::release::changes::wording::{self, FieldChange};
use crate::value::{Path, Value, diff};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Created,
    Deleted,
    /// The name is the same and the uid is not.
    Recreated,
    Changed,
    /// One dump has it, and the other cannot show whether it existed.
    NotCollected,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ObjectChange {
    pub object: ObjectId,
    pub change: Fate,
    /// Whether its absence from one dump is only inferred.
    pub inferred: bool,
    pub fields: Vec<FieldChange>,
    /// Where each dump has it.
    pub before: Option<Place>,
    pub after: Option<Place>,
}

/// None if it stayed the same.
pub fn between(id: &ObjectId, before: &Dump, after: &Dump, masker: Masker) -> Option<ObjectChange> {
    let (old, new) = (before.get(id), after.get(id));
    let if_absent =
        |dump: &Dump, fate| if matches!(dump.lookup(id), Lookup::Absent(_)) { fate } else { Fate::NotCollected };
    let (change, fields) = match (old, new) {
        (None, None) => return None,
        (None, Some(_)) => (if_absent(before, Fate::Created), Vec::new()),
        (Some(_), None) => (if_absent(after, Fate::Deleted), Vec::new()),
        (Some(old), Some(new)) => {
            let [was, now] = [old, new].map(|object| intent(object));
            let mut found = diff::between(&was, &now, &diff::by_name).changes;
            found.retain(|(path, _)| {
                path.find(&was).zip(path.find(&now)).is_none_or(|(a, b)| a.is_comparable_across_dumps(b))
            });
            let fields = wording::described(found, &was, &now, Root::Object, masker);
            match old.uid != new.uid && !old.uid.is_empty() && !new.uid.is_empty() {
                true => (Fate::Recreated, fields),
                false if fields.is_empty() => return None,
                false => (Fate::Changed, fields),
            }
        }
    };
    let inferred =
        [before, after].iter().any(|dump| matches!(dump.lookup(id), Lookup::Absent(absence) if absence.is_inferred()));
    let [before, after] = [old, new].map(|object| object.map(|object| object.place()));
    Some(ObjectChange { object: id.clone(), change, inferred, fields, before, after })
}

/// The object without what the server and controllers keep up to date by themselves.
fn intent(object: &Object) -> Value {
    let mut body = object.body();
    if !body.is_map() {
        return body;
    }
    let metadata = body.remove("metadata").unwrap_or_default();
    body.remove("status");
    body.remove("apiVersion");
    *body.slot("metadata").slot("name") = metadata["name"].clone();
    for part in ["labels", "annotations"] {
        let is_stated =
            |(key, _): &(&str, &Value)| !bookkeeping::is_bookkeeping(&Path::dotted("metadata").field(part).field(key));
        let kept = body.slot("metadata").slot(part);
        for (key, value) in metadata[part].entries().filter(is_stated) {
            *kept.slot(key) = value.clone();
        }
    }
    if metadata["finalizers"].is_list() {
        *body.slot("metadata").slot("finalizers") = metadata["finalizers"].clone();
    }
    body
}

impl ObjectChange {
    /// The first changed fields, and how many more there are.
    pub fn sentences(&self, most: usize) -> Vec<Shown> {
        wording::at_most(most, self.fields.iter().map(FieldChange::sentence).collect())
            .into_iter()
            .map(Shown::without_dump)
            .collect()
    }
}

impl Fate {
    pub fn name(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Deleted => "deleted",
            Self::Recreated => "recreated",
            Self::Changed => "changed",
            Self::NotCollected => "in one dump only",
        }
    }
}
