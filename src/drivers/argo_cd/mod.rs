//! Argo CD, which renders a chart and keeps no record.
//!
//! - Recognised by its Applications or, without them, by its tracking annotation or its field manager.
//! - Takes no notice of Helm's records, and with self-heal undoes whatever differs from its source.

mod application;
mod claims;
pub mod deletion;
mod ignore;
mod labels;
pub mod repairs;
mod tracked;
mod values;

use std::sync::Arc;

pub(super) use application::all as applications;
pub use application::{Application, Culprit};

use super::{Driven, Driver, note, provokes};
use crate::dump::{Dump, Object};
use crate::release::{ApplyPolicy, Claim};
use crate::repair::{Action, Objection, Remedy, Wrapping};
use crate::value::prose::{Prose, called, joined, prose};
use crate::value::time::Timestamp;

pub(super) struct ArgoCd;

const NAME: &str = "Argo CD";
const MANAGER: &str = "argocd-controller";

/// A tracking id counts only if it names the object that bears it, since controllers copy annotations.
fn tracking_application(object: &Object) -> Option<&str> {
    let (application, rest) = object.mark("argocd.argoproj.io/tracking-id").split_once(':')?;
    let names_it =
        rest.contains(&format!("/{}:", object.id.kind.name)) && rest.ends_with(&format!("/{}", object.id.name));
    names_it.then_some(application)
}

pub fn applied(object: &Object) -> bool {
    tracking_application(object).is_some() || object.managers.iter().any(|manager| manager.starts_with("argocd-"))
}

/// Whether it may still heal an object of a release whose records count.
pub fn would_undo(object: &Object, driven: Option<&Driven>) -> bool {
    let Some(driven) = driven else { return applied(object) };
    match driven.application() {
        Some(application) => application.heals_itself() && application.lists(&object.id).is_some(),
        None => applied(object) && driven.view.cluster.rendered_before_helm(driven.view.release).is_none(),
    }
}

fn has_sync_option(object: &Object, option: &str) -> bool {
    object.mark("argocd.argoproj.io/sync-options").split(',').any(|own| own.trim() == option)
}

fn is_server_side(object: &Object) -> bool {
    has_sync_option(object, "ServerSideApply=true")
        || (object.managers.iter().any(|manager| manager == MANAGER)
            && object.managed_fields().iter().any(|entry| entry.manager == MANAGER && entry.applied))
}

fn last_write_to(objects: &[&Arc<Object>]) -> Option<Timestamp> {
    let entries = objects.iter().flat_map(|object| object.managed_fields());
    entries.filter(|entry| entry.manager == MANAGER).filter_map(|entry| entry.time).max()
}

/// Revisions that are joined by commas, with each commit as git abbreviates it.
pub fn short(revisions: &str) -> Prose {
    let is_commit = |text: &str| text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let each = revisions.split(',').filter(|text| !text.is_empty());
    joined(each.map(|text| called(if is_commit(text) { &text[..7] } else { text })), ", ")
}

/// Those of its Applications, then those that only its marks show.
pub(super) fn claims(applications: &[Application], dump: &Dump) -> [Vec<Claim>; 2] {
    [claims::of_applications(applications, dump), tracked::claims(applications, dump)]
}

impl<'a> Driven<'a> {
    /// The Application, if Argo CD is the driver.
    pub fn application(&self) -> Option<&'a Application> {
        let (all, id) = (&self.drivers.applications, &self.object?.id);
        all.get(application::position_of(all, id)?)
    }
}

impl Driver for ArgoCd {
    fn name(&self) -> &'static str {
        NAME
    }

    fn marks(&self, object: &Object) -> Option<ApplyPolicy> {
        applied(object).then(|| ApplyPolicy::plain().clone())
    }

    fn makes_revisions(&self) -> bool {
        false
    }

    fn wrap(&self, remedy: &Remedy, driven: &Driven) -> Result<Wrapping, Objection> {
        let (view, application) = (driven.view, driven.application());
        let is_own =
            |action: &Action| action.object().kind.group == "argoproj.io" && action.object().kind.name == "Application";
        if remedy.actions().iter().any(is_own) {
            return Ok(Wrapping::default());
        }
        let Some(rendering) = view.cluster.rendering_in_force(view.release) else { return after_helm(remedy, driven) };
        if remedy.changes_history() {
            let warning = "Do not run Helm on this release: Argo CD deploys it, and Helm would put back what its own records state, or delete what runs.";
            return Err(Objection::Harmful(warning.into()));
        }
        let is_listed = |action: &Action| rendering.objects.iter().any(|listed| listed.id == *action.object());
        if !remedy.actions().iter().any(is_listed) {
            return Ok(Wrapping::default());
        }
        if application.is_some_and(Application::heals_itself) {
            return Err(Objection::Uncovered(
                "Make the change in the Application's source: Argo CD's self-heal would undo a patch.".into(),
            ));
        }
        Ok(Wrapping {
            is_unproven: true,
            ..note("Make the same change in the Application's source, or Argo CD's next sync undoes it.")
        })
    }
}

/// Around the repair of a release that Helm wrote last, or may have.
fn after_helm(remedy: &Remedy, driven: &Driven) -> Result<Wrapping, Objection> {
    let view = driven.view;
    let Some(application) = driven.application() else {
        let hides_writers =
            view.cluster.claimed_by(view.release).iter().any(|object| applied(object) && object.managers.is_empty());
        if remedy.runs_helm() && hides_writers {
            return Err(Objection::Uncovered("Argo CD has applied these objects too. Without its Application or managedFields the dump cannot tell whether it or Helm wrote last, so no Helm command is offered. Collect either.".into()));
        }
        if !provokes(remedy) {
            return Ok(Wrapping::default());
        }
        let text = "Argo CD has applied these objects too, and ignores Helm's records. If its Application still exists, with self-heal on, it undoes whatever differs from its source.";
        return Ok(Wrapping { is_unproven: true, ..note(text) });
    };
    if !application.is_automated() || !(remedy.runs_helm() || remedy.deletes_objects()) {
        return Ok(note(prose!(
            "{} lists these objects too, and its next sync undoes whatever differs from its source.",
            application.object.id.in_full()
        )));
    }
    let pauses =
        repairs::pause(view.cluster, application, &driven.drivers.applications).map_err(Objection::Uncovered)?;
    let text = prose!(
        "{} must stay paused until its source says what Helm deploys, or Argo CD undoes this.",
        application.object.id
    );
    Ok(Wrapping { before: pauses, is_unproven: true, ..note(text) })
}
