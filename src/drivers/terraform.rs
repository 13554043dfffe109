//! Terraform's and OpenTofu's `helm_release`.
//!
//! - Recognised only by its field manager, since nothing of it runs in the cluster.
//! - Applies client-side under the name of the provider's executable. What it ignores is in its own files.
//! - Needs its state refreshed after a repair. After a failed first install that is not enough.

use super::{Driven, Driver, embedded_helm, note, provokes};
use crate::dump::Object;
use crate::release::ApplyPolicy;
use crate::repair::{Objection, Remedy, Wrapping};
use crate::value::prose::Prose;

pub(super) struct Terraform;

const AFTER_A_FAILED_INSTALL: &str = "The first install never succeeded, so look at Terraform's state before the next \
    apply. Provider 2 keeps the release as tainted and would uninstall it: run terraform untaint. Provider 3 saved \
    nothing and would fail on the name: run terraform import, or set upgrade_install.";

impl Driver for Terraform {
    fn name(&self) -> &'static str {
        "Terraform"
    }

    fn marks(&self, object: &Object) -> Option<ApplyPolicy> {
        embedded_helm(object, "terraform-provider-helm")
    }

    fn makes_revisions(&self) -> bool {
        false
    }

    fn next_move(&self, driven: &Driven) -> Option<Prose> {
        driven.view.release.last_that_worked().is_none().then(|| AFTER_A_FAILED_INSTALL.into())
    }

    fn wrap(&self, remedy: &Remedy, driven: &Driven) -> Result<Wrapping, Objection> {
        if !provokes(remedy) {
            return Ok(Wrapping::default());
        }
        let refresh = "Run terraform apply -refresh-only, so that Terraform's state sees the repair.";
        Ok(note(self.next_move(driven).unwrap_or(refresh.into())))
    }
}
