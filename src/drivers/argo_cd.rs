//! Argo CD, which renders a chart and keeps no record.
//!
//! - Recognised by its tracking annotation, or by its field manager.
//! - Takes no notice of Helm's records, and with self-heal undoes whatever differs from its source.

use super::{Driven, Driver, note, provokes};
use crate::dump::Object;
use crate::release::ApplyPolicy;
use crate::repair::{Objection, Remedy, Wrapping};

pub(super) struct ArgoCd;

/// A tracking id counts only if it names the object that bears it, since controllers copy annotations.
pub fn applied(object: &Object) -> bool {
    let id = object.mark("argocd.argoproj.io/tracking-id");
    let names_it = !id.is_empty()
        && id.contains(&format!("/{}:", object.id.kind.name))
        && id.ends_with(&format!("/{}", object.id.name));
    names_it || object.managers.iter().any(|manager| manager.starts_with("argocd-"))
}

impl Driver for ArgoCd {
    fn name(&self) -> &'static str {
        "Argo CD"
    }

    fn marks(&self, object: &Object) -> Option<ApplyPolicy> {
        applied(object).then(|| ApplyPolicy::plain().clone())
    }

    fn makes_revisions(&self) -> bool {
        false
    }

    fn wrap(&self, remedy: &Remedy, _driven: &Driven) -> Result<Wrapping, Objection> {
        if !provokes(remedy) {
            return Ok(Wrapping::default());
        }
        let text = "Argo CD also applies these objects and ignores Helm's records. With self-heal on, it undoes \
            whatever differs from its source.";
        Ok(Wrapping { is_unproven: true, ..note(text) })
    }
}
