//! Follows Helm's own order of checks for each operation: history, unserved APIs, then ownership.

use super::{Blocker, Method, Operation, Prediction};
use crate::dump::Absence;
use crate::kube::ObjectId;
use crate::release::View;
use crate::release::{Hook, Manifest, POLICY_ANNOTATION, Refusal, Revision, Source, Status, ownership_marks};

/// A prediction in the making.
pub(super) struct Run<'a> {
    pub view: &'a View<'a>,
    pub prediction: Prediction,
}

pub fn predict(view: &View, operation: Operation) -> Prediction {
    let prediction = Prediction {
        method: Method::of(view, view.release.last()),
        base: None,
        blockers: Vec::new(),
        unknowns: Vec::new(),
        effects: Vec::new(),
        kept: Vec::new(),
        data_lost: Vec::new(),
        hooks: Vec::new(),
    };
    let mut run = Run { view, prediction };
    let sees_history =
        view.release.last().map_or(view.cluster.absence_of_records(view.release) != Absence::Unknown, |last| {
            last.source != Source::FluxHistory
        });
    if !sees_history {
        run.unknown("the release records".into());
    }
    match operation {
        Operation::Upgrade(manifest) => run.upgrade(manifest),
        Operation::Rollback(number) => run.rollback(number),
        Operation::Uninstall => run.uninstall(),
    };
    run.prediction
}

impl Run<'_> {
    pub(super) fn block(&mut self, blocker: Blocker) {
        self.prediction.blockers.push(blocker);
    }

    pub(super) fn unknown(&mut self, missing: String) {
        if !self.prediction.unknowns.contains(&missing) {
            self.prediction.unknowns.push(missing);
        }
    }

    pub(super) fn not_collected(&mut self, id: &ObjectId) {
        let place = if id.namespace.is_empty() { String::new() } else { format!(" in {}", id.namespace) };
        self.unknown(format!("the {}{place}", id.kind.plural()));
    }

    /// Runs `work` on a revision's manifest and hooks, if the dump has them.
    fn with_revision(&mut self, revision: &Revision, work: impl FnOnce(&mut Self, &Manifest, &[Hook])) {
        let rendered = self.view.rendered(revision);
        match &rendered.manifest {
            Some(manifest) => {
                if !manifest.unreadable.is_empty() {
                    self.unknown(format!("a readable copy of every document of revision {}", revision.number));
                }
                self.check_apis(manifest, Some(revision.number));
                work(self, manifest, rendered.content.hooks.as_deref().unwrap_or_default());
            }
            None => self.unknown(format!("the manifest of revision {}", revision.number)),
        }
    }

    /// Helm's `prepareUpgrade` and `performUpgrade`, or an install where `--install` falls back to one.
    fn upgrade(&mut self, new: &Manifest) {
        let (release, client) = (self.view.release, self.view.client);
        // Helm looks at the last record in name order, where v9 comes after v10.
        let last_by_name = release.visible().max_by_key(|revision| revision.number.to_string());
        let reinstalls =
            client.at_least(3, 14, 4) && last_by_name.is_some_and(|last| last.status == Status::Uninstalled);
        if release.revisions.is_empty() || reinstalls {
            self.prediction.method = Method::of(self.view, None);
            self.check_apis(new, None);
            self.check_ownership(&Manifest::default(), new);
            return self.apply(&Manifest::default(), new, &new.hooks, "install");
        }
        let base = client.upgrade_base(release).map_err(|refusal| self.block(Blocker::History(refusal)));
        let Some(base) = base.ok().or(client.drift_base(release)) else { return };
        self.prediction.base = Some(base.number);
        self.with_revision(base, |run, old, _| {
            run.check_apis(new, None);
            run.check_ownership(old, new);
            run.apply(old, new, &new.hooks, "upgrade");
        });
    }

    /// Helm's `performRollback`, which checks no status and starts from the newest revision.
    fn rollback(&mut self, number: u32) {
        let (release, client) = (self.view.release, self.view.client);
        let Some(last) = release.last() else { return self.no_history() };
        let number = if number == 0 { last.number.saturating_sub(1) } else { number };
        let Some(target) = release.revision(number).filter(|target| target.is_visible()) else {
            return if release.has_records() {
                self.block(Blocker::NoSuchRevision(number))
            } else {
                self.unknown("the release records".into())
            };
        };
        if release.revision(last.number.saturating_add(1)).is_some() {
            self.block(Blocker::History(Refusal::NumberTaken));
        }
        let fails_at_the_end = client.between([2, 8, 2], [2, 12, 0]) || client.between([3, 0, 0], [3, 2, 0]);
        if fails_at_the_end && release.labelled_deployed().is_none() {
            self.block(Blocker::History(Refusal::NoDeployed));
        }
        (self.prediction.base, self.prediction.method) = (Some(last.number), Method::of(self.view, Some(target)));
        let takes_over = self.rollback_takes_over();
        self.with_revision(last, |run, old, _| {
            run.with_revision(target, |run, new, hooks| {
                for document in new.documents.iter().filter(|document| old.get(&document.id).is_none()) {
                    if !takes_over && run.view.dump.get(&document.id).is_some() {
                        run.block(Blocker::NotInBase(document.id.clone()));
                    }
                }
                run.apply(old, new, hooks, "rollback");
            });
        });
    }

    /// Whether a rollback patches an object that exists although the newest revision does not list it.
    pub(super) fn rollback_takes_over(&self) -> bool {
        self.view.client.between([4, 0, 5], [4, 1, 0]) || self.view.client.at_least(4, 2, 0)
    }

    /// Helm's `Uninstall.Run`, which reads the resource policy from the stored manifest.
    fn uninstall(&mut self) {
        let Some(last) = self.view.release.last() else { return self.no_history() };
        self.prediction.base = Some(last.number);
        if last.status == Status::Uninstalled {
            return;
        }
        self.with_revision(last, |run, manifest, hooks| {
            run.run_hooks(hooks, "pre-delete");
            for document in manifest.documents.iter().rev() {
                let kept = document.within.is_root() && !document.annotation(POLICY_ANNOTATION).is_empty();
                run.delete(&document.id, |_| kept);
            }
            run.run_hooks(hooks, "post-delete");
        });
    }

    fn no_history(&mut self) {
        if self.prediction.unknowns.is_empty() {
            self.block(Blocker::History(Refusal::NoDeployed));
        }
    }

    fn check_apis(&mut self, manifest: &Manifest, revision: Option<u32>) {
        for document in &manifest.documents {
            let (api_version, kind) = (document.api_version(), &document.id.kind.name);
            let blocker =
                Blocker::UnservedApi { object: document.id.clone(), api_version: api_version.into(), revision };
            match self.view.serves(document) {
                Some(false) if !self.prediction.blockers.contains(&blocker) => self.block(blocker),
                None if crate::kube::removed::removal(api_version, kind).is_some() => {
                    self.unknown("the server's version (--kube-version)".into())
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
            let Some(live) = self.view.live(&document.id).filter(|_| is_new) else { continue };
            let is_marked = ownership_marks(self.view.release)
                .iter()
                .all(|(part, key, value)| live.body["metadata"][part][key].str() == *value);

            if !self.view.client.at_least(3, 2, 0) {
                self.block(Blocker::NotInBase(document.id.clone()));
            } else if !is_marked && !self.view.policy.adopts {
                self.block(Blocker::NotOwned(document.id.clone()));
            }
        }
    }
}
