//! Follows Helm's own order of checks for each operation: history, unserved APIs, then ownership.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Blocker, Caution, Method, Operation, Prediction};
use crate::dump::{Gap, Gaps, Lookup, Scope};
use crate::kube::ObjectId;
use crate::kube::removed::removal;
use crate::release::record::SIZE_LIMIT;
use crate::release::{Hook, Manifest, POLICY_ANNOTATION, Refusal, Revision, Status, View, ownership_marks};
use crate::value::prose::short_excerpt;
use crate::value::{Value, encoding};

/// A prediction in the making.
pub(super) struct Simulation<'a> {
    pub view: &'a View<'a>,
    pub prediction: Prediction,
    /// An install first creates what the chart has in `crds/`, which `helm template` leaves out.
    installs_definitions: bool,
    server_side: Option<bool>,
    /// The Services that it has created or updated so far, and the first of them to ask for each node port.
    pub written_services: HashSet<ObjectId>,
    pub claimed_ports: HashMap<i64, ObjectId>,
}

pub fn predict(view: &View, operation: Operation) -> Prediction {
    predict_with(view, operation, None)
}

/// `server_side` is Helm 4's flag of that name; None is its default, `auto`.
pub fn predict_with(view: &View, operation: Operation, server_side: Option<bool>) -> Prediction {
    let prediction = Prediction {
        method: Method::of(view, view.release.newest_visible()),
        base: None,
        blockers: Vec::new(),
        gaps: Gaps::default(),
        effects: Vec::new(),
        losses: Vec::new(),
        cautions: Vec::new(),
        kept: Vec::new(),
        data_lost: Vec::new(),
        hooks: Vec::new(),
    };
    let mut simulation = Simulation {
        view,
        prediction,
        installs_definitions: false,
        server_side,
        written_services: HashSet::new(),
        claimed_ports: HashMap::new(),
    };
    simulation.follow(view.release.newest_visible());
    let ((), gaps) = view.tracking(|| match operation {
        Operation::Upgrade(manifest) => simulation.upgrade(manifest),
        Operation::Rollback(number) => simulation.rollback(number),
        Operation::Uninstall => simulation.uninstall(),
    });
    Prediction { gaps, ..simulation.prediction }
}

impl<'a> Simulation<'a> {
    pub(super) fn block(&mut self, blocker: Blocker) {
        self.prediction.blockers.push(blocker);
    }

    /// Takes the method of a revision, unless the flag says otherwise.
    fn follow(&mut self, revision: Option<&Revision>) {
        self.prediction.method = match self.server_side {
            Some(true) => Method::ServerSide,
            Some(false) => Method::ThreeWay,
            None => Method::of(self.view, revision),
        };
    }

    /// A refusal counts only if the revisions that Helm looks at for it were seen.
    fn refuse(&mut self, refusal: Refusal) {
        let is_shown = match refusal {
            Refusal::NoDeployed => self.view.whole_history().is_ok(),
            Refusal::Busy | Refusal::NumberTaken => !matches!(self.view.newest(), Lookup::Unread(_)),
        };
        if is_shown {
            self.block(Blocker::History(refusal));
        }
    }

    /// The newest revision that the dump shows. The view notes it if there may be a newer one.
    fn newest(&self) -> Option<&'a Revision> {
        match self.view.newest() {
            Lookup::Found(newest) => Some(newest),
            Lookup::Absent(_) => None,
            Lookup::Unread(_) => self.view.release.newest_visible(),
        }
    }

    /// Runs `work` on a revision's manifest, if the dump has that.
    fn with_manifest(&mut self, revision: &Revision, work: impl FnOnce(&mut Self, &Manifest)) {
        if let Ok(manifest) = self.view.manifest(revision) {
            self.check_apis(&manifest, Some(revision.number));
            work(self, &manifest);
        }
    }

    /// Hooks that were not collected leave a gap, and the rest can still be predicted.
    fn hooks_of(&self, revision: &Revision) -> Vec<Hook> {
        self.view.hooks(revision).unwrap_or_default()
    }

    /// Helm's `prepareUpgrade` and `performUpgrade`, or an install where `--install` falls back to one.
    fn upgrade(&mut self, new: &Manifest) {
        let (release, client) = (self.view.release, self.view.client);
        self.check_size(new);
        self.check_kube_version(new);
        // Helm looks at the last record in name order, where v9 comes after v10.
        let last_by_name = release.visible().max_by_key(|revision| revision.number.to_string());
        let reinstalls =
            client.at_least(3, 14, 4) && last_by_name.is_some_and(|last| last.status == Status::Uninstalled);
        if (self.newest().is_none() && release.revisions.is_empty()) || reinstalls {
            self.follow(None);
            // The install then looks at the highest number instead: Helm's `availableName`.
            let is_free = |last: &Revision| matches!(last.status, Status::Uninstalled | Status::Failed);
            if self.newest().is_some_and(|last| !is_free(last)) && self.view.whole_history().is_ok() {
                self.block(Blocker::NameInUse);
            }
            self.installs_definitions = true;
            self.check_apis(new, None);
            self.check_ownership(&Manifest::default(), new);
            return self.apply(&Manifest::default(), new, &new.hooks, "install");
        }
        let base = client.upgrade_base(release).map_err(|refusal| self.refuse(refusal));
        let Some(base) = base.ok().or(client.drift_base(release)) else { return };
        self.prediction.base = Some(base.number);
        if base.status != Status::Deployed {
            // A deployed revision that was not seen would be the base instead.
            self.view.whole_history().ok();
        }
        self.with_manifest(base, |this, old| {
            this.check_apis(new, None);
            this.check_ownership(old, new);
            this.apply(old, new, &new.hooks, "upgrade");
            this.caution_against_dropped_apis(old, new);
        });
    }

    fn caution_against_dropped_apis(&mut self, old: &Manifest, new: &Manifest) {
        let kept: BTreeSet<_> = new.documents.iter().map(|document| &document.id.kind.group).collect();
        let dropped = old
            .documents
            .iter()
            .filter(|document| !document.id.kind.is_builtin() && !kept.contains(&document.id.kind.group));
        let apis: BTreeSet<_> = dropped.map(|document| document.api_version().to_string()).collect();
        if !apis.is_empty() {
            self.prediction.cautions.push(Caution::DropsApis(apis.into_iter().collect()));
        }
    }

    /// Helm's `performRollback`, which checks no status and starts from the newest revision.
    fn rollback(&mut self, number: u32) {
        let (release, client) = (self.view.release, self.view.client);
        let Some(last) = self.newest() else { return self.refuse(Refusal::NoDeployed) };
        let number = if number == 0 { last.number.saturating_sub(1) } else { number };
        let Some(target) = release.revision(number).filter(|target| target.is_visible()) else {
            if self.view.whole_history().is_ok() {
                self.block(Blocker::NoSuchRevision(number));
            }
            return;
        };
        if release.is_next_name_taken() {
            self.refuse(Refusal::NumberTaken);
        }
        let fails_at_the_end = client.between([2, 8, 2], [2, 12, 0]) || client.between([3, 0, 0], [3, 2, 0]);
        if fails_at_the_end && release.labelled_deployed().is_none() {
            self.refuse(Refusal::NoDeployed);
        }
        self.prediction.base = Some(last.number);
        self.follow(Some(target));
        self.caution_against(target);
        let takes_over = self.rollback_takes_over();
        self.with_manifest(last, |this, old| {
            this.with_manifest(target, |this, new| {
                for document in new.documents.iter().filter(|document| old.get(&document.id).is_none()) {
                    if !takes_over
                        && old.unreadable.is_empty()
                        && matches!(this.view.live(&document.id), Lookup::Found(_))
                    {
                        this.block(Blocker::NotInBase(document.id.clone()));
                    }
                }
                this.apply(old, new, &this.hooks_of(target), "rollback");
            });
        });
    }

    fn caution_against(&mut self, target: &Revision) {
        if !target.worked() {
            self.prediction
                .cautions
                .push(Caution::TargetFailed(target.number, short_excerpt(target.failure().unwrap_or_default(), 120)));
        }
        let later = self
            .view
            .release
            .visible()
            .filter(|revision| revision.number > target.number && revision.rollback_target().is_none());
        for revision in later.rev().take(10) {
            let has_run = |hook: &&Hook| {
                matches!(&*hook.kind, "Job" | "Pod")
                    && !hook.phase.is_empty()
                    && hook.phase != "Unknown"
                    && (hook.runs_at("pre-upgrade") || hook.runs_at("post-upgrade"))
            };
            // What its hooks did is no part of the outcome, so hooks that were not collected are no gap in it.
            let hooks = revision.content().hooks.unwrap_or_default();
            for (hook, _) in hooks.iter().filter(has_run).flat_map(|hook| self.view.hook_object(hook)) {
                let is_told = self
                    .prediction
                    .cautions
                    .iter()
                    .any(|told| matches!(told, Caution::HookHasRun { hook: other, .. } if *other == hook));
                if !is_told {
                    self.prediction.cautions.push(Caution::HookHasRun { revision: revision.number, hook });
                }
            }
        }
    }

    /// The record also holds the chart, which the manifest does not show, so only the least size is known.
    fn check_size(&mut self, new: &Manifest) {
        if new.text.len() < SIZE_LIMIT / 2 {
            return;
        }
        let least = encoding::gzip(Value::from(new.text.as_str()).to_json().as_bytes()).len() / 3 * 4;
        if least > SIZE_LIMIT {
            self.block(Blocker::RecordTooLarge(least));
        }
    }

    /// Whether a rollback patches an object that exists although the newest revision does not list it.
    pub(super) fn rollback_takes_over(&self) -> bool {
        self.view.client.between([4, 0, 5], [4, 1, 0]) || self.view.client.at_least(4, 2, 0)
    }

    /// Helm's `Uninstall.Run`, which reads the resource policy from the stored manifest.
    fn uninstall(&mut self) {
        let Some(last) = self.newest() else { return self.refuse(Refusal::NoDeployed) };
        self.prediction.base = Some(last.number);
        if last.status == Status::Uninstalled {
            return;
        }
        self.with_manifest(last, |this, manifest| {
            let hooks = &this.hooks_of(last);
            this.run_hooks(hooks, "pre-delete");
            for document in manifest.documents.iter().rev() {
                let kept = document.within.is_root() && !document.annotation(POLICY_ANNOTATION).is_empty();
                this.delete(document, |_| kept);
            }
            this.run_hooks(hooks, "post-delete");
        });
    }

    fn check_apis(&mut self, manifest: &Manifest, revision: Option<u32>) {
        // A manifest may list an object twice, and a rollback may go to the revision that it starts from.
        let own = self.prediction.blockers.iter().filter_map(|blocker| match blocker {
            Blocker::UnservedApi { object, revision: other, .. } if *other == revision => Some(object.clone()),
            _ => None,
        });
        let mut told: HashSet<_> = own.collect();
        for document in &manifest.documents {
            let (api_version, id) = (document.api_version(), &document.id);
            match self.view.serves(document) {
                Some(false) if self.installs_definitions && self.view.lost_definition(&id.kind).is_some() => {}
                Some(false) if told.insert(id.clone()) => {
                    self.block(Blocker::UnservedApi { object: id.clone(), api_version: api_version.into(), revision });
                }
                None if removal(api_version, &id.kind.name).is_some() => {
                    self.view.note(Gap::not_collected(Scope::ServerVersion));
                }
                _ => {}
            }
        }
    }

    /// Helm's `existingResourceConflict`. It tells objects apart by API version too.
    fn check_ownership(&mut self, old: &Manifest, new: &Manifest) {
        for document in &new.documents {
            let listed = old.get(&document.id);
            let is_new = listed
                .is_none_or(|listed| self.view.client.major() > 2 && listed.api_version() != document.api_version());
            // The document of the old manifest that could not be read may have been this one.
            if !is_new || (listed.is_none() && !old.unreadable.is_empty()) {
                continue;
            }
            let Lookup::Found(live) = self.view.live(&document.id) else { continue };
            let is_marked = ownership_marks(self.view.release)
                .iter()
                .all(|(part, key, value)| live.body["metadata"][part][key].str() == *value);

            if !self.view.client.at_least(3, 2, 0) {
                self.block(Blocker::NotInBase(document.id.clone()));
            } else if !is_marked && !self.view.policy.adopts && !live.object.has_masked_marks {
                self.block(Blocker::NotOwned(document.id.clone()));
            }
        }
    }
}
