//! Pulumi. Its `Release` runs Helm; its `Chart` applies objects one by one and keeps no record.
//!
//! - Recognised by its field managers, or by its label.
//! - A `Release` applies client-side under the provider's name. What it ignores is in its own program.
//! - Needs its state refreshed after a repair.

use super::{Driven, Driver, embedded_helm, note, provokes};
use crate::dump::Object;
use crate::release::{ApplyPolicy, MANAGED_BY_LABEL};
use crate::repair::{Objection, Remedy, Wrapping};

pub(super) struct Pulumi;

pub fn applied(object: &Object) -> bool {
    object.mark(MANAGED_BY_LABEL) == "pulumi" || object.managers.iter().any(|manager| manager.starts_with("pulumi-"))
}

impl Driver for Pulumi {
    fn name(&self) -> &'static str {
        "Pulumi"
    }

    fn marks(&self, object: &Object) -> Option<ApplyPolicy> {
        let plain = || applied(object).then(|| ApplyPolicy::plain().clone());
        embedded_helm(object, "pulumi-resource-kubernetes").or_else(plain)
    }

    fn makes_revisions(&self) -> bool {
        false
    }

    fn wrap(&self, remedy: &Remedy, _driven: &Driven) -> Result<Wrapping, Objection> {
        if !provokes(remedy) {
            return Ok(Wrapping::default());
        }
        Ok(note("Run pulumi refresh, so that Pulumi's state sees the repair."))
    }
}
