//! A rollback's patch of an object that the newest revision does not list. The live object is then its
//! base, so it removes even the fields that the server filled in.

use crate::kube::Kind;
use crate::kube::validation::Fault;
use crate::value::{Path, Value};

pub fn fault(kind: &Kind, stated: &Value, live: &Value) -> Option<Fault> {
    let field = match &*kind.name {
        _ if !kind.is_builtin() => "metadata.resourceVersion",
        "Job" => "spec.selector",
        "PersistentVolumeClaim" => "spec.volumeName",
        _ => return None,
    };
    let is_removed = !kind.is_builtin() || (stated.dig(field).is_null() && !live.dig(field).is_null());
    let reason = "the newest revision does not list the object, so Helm's patch removes this";
    is_removed.then(|| Fault { reason, parties: vec![Path::dotted(field)] })
}
