//! What a rule on one release is given.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::advice::RETRY;
use super::finding::Finding;
use super::reported::Reported;
use crate::drivers::{Driven, Drivers};
use crate::dump::{Dump, Lookup, Part};
use crate::kube::{Kind, ObjectId};
use crate::release::drift::{Drift, Survey};
use crate::release::predict::{Blocker, Method, Operation, Prediction, Update, predict, update};
use crate::release::{Live, Manifest, Payload, Release, Revision, Status, View};
use crate::rules::Rule;
use crate::rules::config::{self, Config, Undecided};
use crate::value::Text;
use crate::value::prose::{Prose, ours, prose};

/// One release, with what most rules need of it worked out once.
pub struct Case<'a> {
    pub view: &'a View<'a>,
    pub release: &'a Release,
    pub dump: &'a Dump,
    pub drivers: &'a Drivers,
    pub driven: Option<Driven<'a>>,
    pub config: &'a Config,
    /// The known issues, by id, that the dump neither shows nor rules out.
    pub undecided: RefCell<Vec<(String, Undecided)>>,
    /// None where the dump does not show the base revision or its manifest.
    pub survey: Option<Survey>,
    /// The errors of the present fault. Those that a later revision overcame are history.
    pub(super) errors: Vec<Reported>,
    /// The error of a revision that the newest merely rolled back. The same chart will meet a refusal again.
    pub(super) undone: Option<Reported>,
    pub(super) replay: OnceCell<Vec<Blocker>>,
    uninstall: OnceCell<Prediction>,
    undone_edits: OnceCell<Option<Prose>>,
    pub(super) stated_by_name: OnceCell<HashMap<Text, Vec<ObjectId>>>,
    rollbacks: RefCell<HashMap<u32, Rc<Prediction>>>,
    findings_for_rollback: Cell<usize>,
}

impl<'a> Case<'a> {
    pub fn new(view: &'a View<'a>, drivers: &'a Drivers) -> Self {
        let driven = drivers.driven(view);
        drivers.note_gaps(view, driven.as_ref());
        // Every verdict rests on the newest state, so the view must note it if that was not seen.
        view.newest();
        let mut errors = Reported::all_of(view.cluster, view.release);
        if let Some(flux) = driven.as_ref().and_then(Driven::helm_release) {
            let current =
                flux.helm_error().filter(|_| errors.iter().all(|error| error.from_ticket) && !flux.resource.is_ready());
            errors
                .splice(..0, current.map(|text| Reported::new(text, flux.resource.place_of_condition("Ready"), false)));
        }
        let rollback = view
            .release
            .newest_visible()
            .filter(|last| last.status == Status::Deployed && view.release.rendering.is_none());
        let undone = rollback.and_then(|last| view.release.undone_by(last)).and_then(Reported::of_revision);
        let survey = Survey::of_base(view);
        Self {
            view,
            release: view.release,
            dump: view.dump,
            drivers,
            driven,
            config: &config::NONE,
            undecided: RefCell::default(),
            survey,
            errors,
            undone,
            replay: OnceCell::new(),
            uninstall: OnceCell::new(),
            undone_edits: OnceCell::new(),
            stated_by_name: OnceCell::new(),
            rollbacks: RefCell::default(),
            findings_for_rollback: Cell::new(0),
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
        let is_nowhere = self.release.storage.namespace.is_empty() && self.release.rendering.is_none();
        if is_nowhere && !std::mem::take(&mut finding.remedies).is_empty() {
            finding =
                finding.advise("Nothing says which namespace the release is in. Pass -n NAMESPACE to get a repair.");
        }
        for remedy in &mut finding.remedies {
            if let Some(at) = remedy.afterwards.iter().position(|next| *next == ours(RETRY)) {
                remedy.afterwards.splice(at..at, self.undone_edits());
            }
        }
        finding.vet(|remedy| self.drivers.wrap(remedy, self.view)).of(self.release)
    }

    /// What to say before any advice to upgrade again.
    pub fn undone_edits(&self) -> Option<Prose> {
        self.undone_edits.get_or_init(|| self.list_undone_edits()).clone()
    }

    /// What the release's driver does about a revision that has failed or is pending.
    pub fn with_next_move(&self, finding: Finding) -> Finding {
        match self.driven.as_ref().and_then(Driven::next_move) {
            Some(advice) => finding.advise(advice),
            None => finding,
        }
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
            self.view.note(previous.gap(Part::Record));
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
        self.update_to(&*self.next()?, id)
    }

    /// What the refused revision's manifest would make of one object now.
    pub fn replay_of(&self, id: &ObjectId) -> Option<Update> {
        self.update_to(&*self.view.manifest(self.refused()?).ok()?, id)
    }

    fn update_to(&self, next: &Manifest, id: &ObjectId) -> Option<Update> {
        let base = self.view.manifest(self.view.base()?).ok();
        let new = next.get(id)?;
        let old = base.as_ref().and_then(|manifest| manifest.get(id)).unwrap_or(new);
        let Lookup::Found(live) = self.view.live(id) else { return None };
        Some(update(self.view, Method::of(self.view, self.release.newest_visible()), &old.body, &new.body, &live))
    }

    pub fn next_objects(&self) -> Vec<ObjectId> {
        self.next().iter().flat_map(|next| &next.documents).map(|document| document.id.clone()).collect()
    }

    /// The live objects of the base revision, and of an unfinished one, whose kind is wanted.
    pub fn live_objects(&self, is_wanted: impl Fn(&Kind) -> bool) -> Vec<Rc<Live>> {
        let attempted = self.next_objects().into_iter().filter(|_| self.attempt().is_some());
        let ids = self.view.objects().into_iter().map(|object| object.id.clone()).chain(attempted);
        let ids: BTreeSet<_> = ids.filter(|id| is_wanted(&id.kind)).collect();
        let found = |id: &ObjectId| if let Lookup::Found(live) = self.view.live(id) { Some(live) } else { None };
        ids.iter().filter_map(found).collect()
    }

    /// Notes one more finding that a rollback of the newest revision would repair, and gives their number.
    pub fn count_rollback(&self) -> usize {
        self.findings_for_rollback.set(self.findings_for_rollback.get() + 1);
        self.findings_for_rollback.get()
    }

    pub fn rollback(&self, to: u32) -> Rc<Prediction> {
        let predicted = || Rc::new(predict(self.view, Operation::Rollback(to)));
        self.rollbacks.borrow_mut().entry(to).or_insert_with(predicted).clone()
    }

    pub fn drift_by_object(&self) -> impl Iterator<Item = &[Drift]> {
        self.survey.iter().flat_map(|survey| survey.entries.chunk_by(|a, b| a.object == b.object))
    }

    pub fn uninstall(&self) -> &Prediction {
        self.uninstall.get_or_init(|| predict(self.view, Operation::Uninstall))
    }
}
