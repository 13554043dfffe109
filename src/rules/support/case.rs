//! What a rule is given: one release, or the whole cluster.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::finding::Finding;
use crate::drivers::{Driven, Drivers};
use crate::dump::{Dump, Lookup, Place};
use crate::kube::{Kind, ObjectId};

use crate::release::drift::{Cause as DriftCause, Drift, Survey};
use crate::release::failure::{self, Cause, Named};
use crate::release::predict::{Method, Operation, Prediction, Update, predict, update};
use crate::release::{Cluster, Inventory, Manifest, View};
use crate::release::{Payload, Release, Revision, Status};
use crate::rules::Rule;
use crate::value::prose::{Prose, called, excerpt, in_brackets, listing, ours, prose};

/// One release, with what most rules need of it worked out once.
pub struct Case<'a> {
    pub view: &'a View<'a>,
    pub release: &'a Release,
    pub dump: &'a Dump,
    pub drivers: &'a Drivers,
    pub driven: Option<Driven<'a>>,
    /// None where the dump does not show the base revision or its manifest.
    pub survey: Option<Survey>,
    /// The errors of the present fault. Those that a later revision overcame are history.
    errors: Vec<Reported>,
    uninstall: OnceCell<Prediction>,
}

/// A Helm error, from a record, a controller or the ticket.
pub struct Reported {
    pub text: String,
    pub causes: Vec<Cause>,
    pub place: Place,
    pub from_ticket: bool,
}

/// The whole cluster, once each release has been examined.
pub struct Overview<'a> {
    pub inventory: &'a Inventory,
    pub cluster: &'a Cluster,
    pub drivers: &'a Drivers,
    pub dump: &'a Dump,
    /// The releases whose base manifest lists each object.
    pub listed: HashMap<ObjectId, Vec<&'a Release>>,
}

impl<'a> Case<'a> {
    pub fn new(view: &'a View<'a>, drivers: &'a Drivers) -> Self {
        let driven = drivers.driven(view);
        drivers.note_gaps(view, driven.as_ref());
        // Every verdict rests on the newest state, so the view must note it if that was not seen.
        view.newest();
        let reported = |text: &str, place, from_ticket| Reported {
            text: text.into(),
            causes: failure::causes(text),
            place,
            from_ticket,
        };
        let failed = view.release.newest_visible().filter(|last| last.status == Status::Failed);
        let mut errors: Vec<_> =
            failed.and_then(|last| Some(reported(last.failure()?, last.place.clone(), false))).into_iter().collect();
        if let Some(flux) = driven.as_ref().and_then(Driven::helm_release) {
            let current = flux.helm_error().filter(|_| errors.is_empty() && !flux.resource.is_ready());
            errors.extend(current.map(|text| reported(text, flux.resource.place_of_condition("Ready"), false)));
        }
        let ticket = view.cluster.ticket.error.as_deref().filter(|_| view.release.is_error_subject);
        errors.extend(ticket.map(|text| reported(text, Place { file: "--error".into(), line: 1 }, true)));
        let survey = Survey::of_base(view);
        Self {
            view,
            release: view.release,
            dump: view.dump,
            drivers,
            driven,
            survey,
            errors,
            uninstall: OnceCell::new(),
        }
    }

    /// Makes a finding this release's. Each of its remedies then guards the history and allows for the driver.
    pub fn bind(&self, mut finding: Finding) -> Finding {
        // No repair is built on a history that may go on where it could not be read.
        let is_open = self.release.open_history.is_some() && !self.release.revisions.is_empty();
        if is_open && crate::rules::by_id(finding.rule).is_none_or(Rule::rests_on_history) {
            finding.inferred = true;
            finding.details.push(
                "A newer revision may have changed this, so no repair is offered until all its records are seen."
                    .into(),
            );
            finding.advice.clear();
            finding.remedies.clear();
        }
        finding.vet(|remedy| self.drivers.wrap(remedy, self.view)).of(self.release)
    }

    /// What the release's driver does about a revision that has failed or is pending.
    pub fn with_next_move(&self, finding: Finding) -> Finding {
        match self.driven.as_ref().and_then(Driven::next_move) {
            Some(advice) => finding.advise(advice),
            None => finding,
        }
    }

    pub fn causes(&self) -> impl Iterator<Item = (&Cause, &Reported)> {
        self.errors.iter().flat_map(|error| error.causes.iter().map(move |cause| (cause, error)))
    }

    pub fn reported(&self, wanted: &Cause) -> Option<&Reported> {
        self.causes().find(|(cause, _)| *cause == wanted).map(|(_, error)| error)
    }

    pub fn cite_error(&self, finding: Finding, error: &Reported) -> Finding {
        finding.cite(error.place.clone(), excerpt(&error.text))
    }

    pub fn cite_status(&self, finding: Finding, revision: &Revision) -> Finding {
        let by = match (&revision.record, revision.payload) {
            (Some(_), Payload::Intact) | (None, _) => "",
            _ => " by its label",
        };
        let record = revision.record.iter().map(|record| &record.object.id);
        finding
            .involving(record)
            .cite(revision.place.clone(), prose!("revision {} is {}{}", revision.number, revision.status, ours(by)))
    }

    /// The newest revision, if it failed or never finished.
    pub fn attempt(&self) -> Option<&'a Revision> {
        let newest = self.release.newest_visible().filter(|_| self.release.rendering.is_none());
        newest.filter(|last| last.status == Status::Failed || last.status.is_pending())
    }

    /// The newest revision and the last before it that worked, if the newest is an upgrade that worked too.
    pub fn newest_upgrade(&self) -> Option<(&'a Revision, &'a Revision)> {
        let last = self
            .release
            .newest_visible()
            .filter(|last| last.status == Status::Deployed && last.rollback_target().is_none())?;
        let previous = self.release.before(last.number).iter().rfind(|revision| revision.worked())?;
        let between = self.release.before(last.number).iter().filter(|revision| revision.number > previous.number);
        // A revision between them that is not in the dump may be the one that made the change.
        let is_unbroken = between.count() + 1 == (last.number - previous.number) as usize;
        if last.payload != Payload::Intact || !is_unbroken {
            return None;
        }
        if previous.payload != Payload::Intact {
            self.view.note(previous.gap(crate::dump::Part::Record));
            return None;
        }
        Some((previous, last))
    }

    /// What a retry would apply: the unfinished attempt, or else the base again.
    pub fn next(&self) -> Option<Rc<Manifest>> {
        let base = self.view.base()?;
        self.view.manifest(self.attempt().unwrap_or(base)).ok()
    }

    /// What a retry would make of one object.
    pub fn retry_of(&self, id: &ObjectId) -> Option<Update> {
        let (base, next) = (self.view.manifest(self.view.base()?).ok(), self.next()?);
        let new = next.get(id)?;
        let old = base.as_ref().and_then(|manifest| manifest.get(id)).unwrap_or(new);
        let Lookup::Found(live) = self.view.live(id) else { return None };
        Some(update(self.view, Method::of(self.view, self.release.newest_visible()), &old.body, &new.body, &live))
    }

    pub fn next_objects(&self) -> Vec<ObjectId> {
        self.next().iter().flat_map(|next| &next.documents).map(|document| document.id.clone()).collect()
    }

    /// The object that an error names.
    pub fn resolve(&self, named: &Named) -> Option<ObjectId> {
        let namespace = if named.namespace.is_empty() { &self.release.namespace } else { &named.namespace };
        let listed = self.next_objects().into_iter().find(|id| named.is(id, self.dump));
        let seen = || {
            self.dump
                .objects
                .iter()
                .map(|object| &object.id)
                .find(|id| named.is(id, self.dump) && [namespace, ""].contains(&&*id.namespace))
                .cloned()
        };
        let builtin = || Kind::builtin(named.kind.split('.').next()?).map(|kind| kind.named(namespace, &named.name));
        listed.or_else(seen).or_else(builtin)
    }

    pub fn drift_by_object(&self) -> impl Iterator<Item = &[Drift]> {
        self.survey.iter().flat_map(|survey| survey.entries.chunk_by(|a, b| a.object == b.object))
    }

    pub fn uninstall(&self) -> &Prediction {
        self.uninstall.get_or_init(|| predict(self.view, Operation::Uninstall))
    }

    /// Which revision each live object really has, where an unfinished one may have left a mixture.
    pub fn running(&self) -> Vec<(ObjectId, u32)> {
        let (Some(base), Some(survey), Some(_)) = (self.view.base(), &self.survey, self.attempt()) else {
            return Vec::new();
        };
        let moved: HashMap<_, _> = survey
            .entries
            .iter()
            .filter(|entry| entry.cause == DriftCause::Revision)
            .map(|entry| (&entry.object, entry.revision))
            .collect();
        let mut running: BTreeMap<_, _> = self
            .next_objects()
            .into_iter()
            .filter(|id| self.dump.get(id).is_some())
            .zip(self.attempt().map(|attempt| attempt.number).into_iter().cycle())
            .collect();
        for object in self.view.objects() {
            running.insert(object.id.clone(), moved.get(&object.id).copied().flatten().unwrap_or(base.number));
        }
        running.into_iter().collect()
    }

    /// Sentences on what is running, and on what last worked.
    pub fn state_of_play(&self) -> Vec<Prose> {
        let (Some(attempt), Some(base)) = (self.attempt(), self.view.base()) else { return Vec::new() };
        let running = self.running();
        let applied: Vec<_> = running.iter().filter(|(_, number)| *number != base.number).map(|(id, _)| id).collect();
        let mixture = match applied.as_slice() {
            _ if running.is_empty() || attempt.number == base.number => None,
            [] => Some(prose!("It changed no object: all are still at revision {}.", base.number)),
            _ if applied.len() == running.len() => Some("Every object already has its values.".into()),
            _ => Some(prose!(
                "It has been applied to {}; the other objects are at revision {}.",
                listing(applied),
                base.number
            )),
        };
        let worked = match self.release.last_that_worked() {
            Some(good) => {
                prose!("The last revision that worked is {}{}.", good.number, in_brackets(called(&good.chart)))
            }
            None if self.view.whole_history().is_ok() => "No revision in the history has worked.".into(),
            None => "The dump does not show the earlier revisions, so it cannot tell which last worked.".into(),
        };
        mixture.into_iter().chain([worked]).collect()
    }
}

impl<'a> Overview<'a> {
    pub fn new(inventory: &'a Inventory, drivers: &'a Drivers) -> Self {
        let cluster = &inventory.cluster;
        Self { inventory, cluster, drivers, dump: &cluster.dump, listed: HashMap::new() }
    }

    /// The release that an object belongs to, by a manifest or by its own marks.
    pub fn release_of(&self, object: &crate::dump::Object) -> Option<&Release> {
        let by_marks = || {
            crate::release::claim_of(object).and_then(|(namespace, name)| self.inventory.named(namespace, name).next())
        };
        self.listed.get(&object.id).and_then(|releases| releases.first().copied()).or_else(by_marks)
    }

    pub fn attribute(&self, finding: Finding, object: &crate::dump::Object) -> Finding {
        match self.release_of(object) {
            Some(release) => finding.of(release),
            None => finding,
        }
    }

    /// The release that a HelmRelease drives.
    pub fn driven_by(&self, id: &ObjectId) -> Option<View<'_>> {
        let flux = self.drivers.helm_release(id)?;
        let release = self.inventory.releases.iter().find(|release| flux.drives(release))?;
        Some(View::new(self.cluster, release))
    }
}
