//! A driver's trouble is its release's, so a driver that could not be read is a gap in that release.

use std::sync::Arc;

use super::{Driven, Driver, Drivers, flux};
use crate::dump::{Extent, Gap, GapCause, Object, Scope};
use crate::kube::Kind;
use crate::release::View;
use crate::value::Value;

const KINDS: [&str; 4] = ["HelmRelease", "HelmChart", "HelmBundle", "Application"];
/// What ties a HelmRelease to its release.
const LINKS: [&str; 5] =
    ["spec", "spec.releaseName", "spec.targetNamespace", "spec.storageNamespace", "status.storageNamespace"];
/// What says whether it is in trouble.
const STATE: [&str; 3] = ["status", "status.conditions", "spec.suspend"];

/// The first in which a mask hides which release it drives.
pub(super) fn unlinked(all: &[flux::HelmRelease]) -> Option<Arc<Object>> {
    let mut resources = all.iter().map(|flux| &flux.resource);
    let masked = resources.find(|resource| LINKS.iter().any(|field| resource.body.dig(field).is_masked()))?;
    Some(masked.object.clone())
}

impl Drivers {
    pub fn note_gaps(&self, view: &View, driven: Option<&Driven>) {
        let unnamed = |kind: &str| Scope::UnnamedObject(kind.into());
        for loss in &view.dump.facts.coverage.losses {
            // A release is often named after its driver, with a namespace in front.
            if let Extent::OneObject { kind, names, .. } = &loss.extent
                && (KINDS.contains(&kind.as_str()) || kind.is_empty())
                && (loss.cause == GapCause::Masked
                    || names.iter().any(|name| view.release.name.ends_with(name.as_str())))
            {
                view.note(loss.gap(unnamed(kind)));
            }
        }
        let Some(flux) = driven.and_then(Driven::helm_release) else {
            if let Some(object) = &self.unlinked {
                view.note(Gap::masked(unnamed("HelmRelease"), object.place()));
            }
            let kind = Kind::new("helm.toolkit.fluxcd.io", "HelmRelease");
            if driven.is_some_and(|driven| driven.driver.name() == flux::Flux.name())
                && let Err(gap) = view.dump.covers(&kind, &view.release.namespace)
                && gap.cause != GapCause::NotCollected
            {
                view.note(Gap { scope: unnamed(&kind.name), ..gap });
            }
            return;
        };
        let (object, body) = (&flux.resource.object, &flux.resource.body);
        let hides_state = |condition: &Value| {
            condition.is_masked() || ["type", "status", "reason"].iter().any(|field| condition[field].is_masked())
        };
        if STATE.iter().any(|field| body.dig(field).is_masked())
            || body.dig("status.conditions").items().iter().any(hides_state)
        {
            view.note(Gap::masked(Scope::Status(object.id.clone()), object.place()));
        }
    }
}
