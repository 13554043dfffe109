//! What the rules on Argo CD share.

use super::case::Case;
use super::deletion::Way;
use super::finding::Finding;
use crate::drivers::Driven;
use crate::drivers::argo_cd::{Application, Culprit, deletion, repairs};
use crate::dump::Lookup;
use crate::release::failure::{self, Cause};
use crate::repair::objects::{self, Dependents};
use crate::repair::{Action, Remedy, Risk, catalogue};
use crate::value::prose::{Prose, joined, listing, ours, prose};

/// A release with its Application.
pub struct Synced<'a> {
    pub case: &'a Case<'a>,
    pub application: &'a Application,
}

impl<'a> Synced<'a> {
    pub fn of(case: &'a Case<'a>) -> Option<Self> {
        Some(Self { case, application: case.driven.as_ref().and_then(Driven::application)? })
    }

    /// False where Helm wrote last.
    pub fn is_in_force(&self) -> bool {
        self.case.release.rendering.is_some()
    }

    pub fn helm_wrote_last(&self) -> Prose {
        let revision = self.case.release.newest().map(|newest| prose!("revision {} of ", newest.number));
        match self.case.view.cluster.rendered_before_helm(self.case.release) {
            Some(time) => prose!(
                "Helm has written {}the release since Argo CD last applied it, at {}, so Helm's records count.",
                revision,
                time
            ),
            None => "Argo CD has yet to apply anything, so Helm's records count.".into(),
        }
    }

    pub fn is_immutable(&self, culprit: &Culprit) -> bool {
        let names_it = |cause: &Cause| matches!(cause, Cause::Immutable(named) if named.name == culprit.id.name);
        culprit.hook.is_none() && failure::causes(culprit.message).iter().any(names_it)
    }

    pub fn warn_of_deletion(&self, finding: Finding) -> Finding {
        let effect = deletion::effect(self.application, self.case.dump);
        finding.do_not(prose!("Do not delete {} to start afresh. Deleting it {}", self.application.object.id, effect))
    }

    pub fn offer_sync(&self, finding: Finding, title: Prose) -> Finding {
        match repairs::sync(self.case.view.cluster, self.application) {
            Ok(request) => {
                let remedy = Remedy::new(&catalogue::ARGO_SYNC, Risk::Disruptive, title, vec![request]);
                finding.remedy(repairs::with_effects_of_sync(remedy, self.application, self.case.dump))
            }
            Err(advice) => finding.advise(advice),
        }
    }
}

/// Deletes each object whose immutable field the source changes, and syncs. The error says why that is not safe.
pub fn replacements(synced: &Synced) -> Result<Remedy, Prose> {
    let (application, case) = (synced.application, synced.case);
    if !application.is_local {
        return Err("The chart changes a field that cannot change, in another cluster. Set the value back in the source. Deleting the \
            object there and syncing again also gets past it, but never delete a claim, volume, CRD or namespace, and delete \
            a StatefulSet or Deployment only with --cascade=orphan.".into());
    }
    let (mut actions, mut parts, mut risk, mut notes) =
        (Vec::<Action>::new(), Vec::new(), Risk::Disruptive, Vec::new());
    let mut kind = &catalogue::DELETE_KEEPING_PODS;
    for culprit in application.culprits() {
        let id = &culprit.id;
        // A sync that stops at another fault might not create what was deleted.
        if !synced.is_immutable(&culprit) {
            return Err(prose!(
                "Repair the fault of {} first, and make a new dump. Until then a sync might not bring back a deleted object.",
                id
            ));
        }
        if id.kind.holds_data() {
            return Err(prose!(
                "Set the value of {} back in the source. If it must change, create a new object under another name and move the data.",
                id
            ));
        }
        let Some(object) = case.dump.get(id) else {
            if matches!(case.view.live(id), Lookup::Absent(_)) {
                continue;
            }
            return Err(prose!(
                "{} was not collected, so no command deletes it. Collect it, or set the value back in the source.",
                id
            ));
        };
        // The dump does not have the new chart, and for a StatefulSet the server seldom says which field.
        let way = Way::of(case.dump, object, culprit.message.contains("spec.selector").then_some(true));
        if way.dependents == Dependents::Delete {
            kind = way.remedy_kind();
        }
        risk = risk.max(way.risk);
        parts.push(prose!("{} ({})", id, ours(way.effect)));
        notes.extend(way.afterwards.filter(|note| !notes.contains(note)));
        actions.push(objects::delete(case.view.cluster, object, way.dependents));
    }
    actions.push(repairs::sync(case.view.cluster, application)?);
    let deleting = (!parts.is_empty()).then(|| prose!("delete {}, then ", listing(parts)));
    let title = prose!("{}sync {} again", deleting, repairs::revision_to_sync(application)).capitalised();
    let mut remedy = repairs::with_effects_of_sync(Remedy::new(kind, risk, title, actions), application, case.dump);
    if !notes.is_empty() {
        remedy = remedy.then(joined(notes, " "));
    }
    Ok(remedy)
}
