//! What a release's errors say: their causes, the revision that was refused, and the objects that they name.

use std::collections::{BTreeSet, HashMap};

use super::case::Case;
use super::finding::{Finding, Severity};
use super::reported::Reported;
use crate::kube::{Kind, ObjectId};
use crate::release::failure::{Cause, Named};
use crate::release::predict::{Blocker, Operation, predict};
use crate::release::{Revision, Status};
use crate::value::Text;
use crate::value::prose::{Prose, excerpt, prose};

impl<'a> Case<'a> {
    pub fn causes(&self) -> impl Iterator<Item = (&Cause, &Reported)> {
        self.errors.iter().flat_map(|error| error.causes.iter().map(move |cause| (cause, error)))
    }

    /// As `causes`, and those of a refusal that was only rolled back.
    pub fn refusals(&self) -> impl Iterator<Item = (&Cause, &Reported)> {
        let undone = self.undone.iter().filter(|_| self.errors.is_empty());
        self.causes().chain(undone.flat_map(|error| error.causes.iter().map(move |cause| (cause, error))))
    }

    /// The revision that failed last, if it is the newest or the newest only rolled it back.
    pub fn refused(&self) -> Option<&'a Revision> {
        let last = self.release.newest_visible()?;
        if last.status == Status::Failed { Some(last) } else { self.undone.as_ref().and(self.release.undone_by(last)) }
    }

    /// A finding on a refusal: an error, or a warning once the revision has been rolled back.
    pub fn refusal(&self, summary: Prose, error: Option<&Reported>) -> Finding {
        let mut finding = Finding::new(Severity::Error, summary).since(self.refused().and_then(Revision::since));
        if let Some(undone) = self.refused().filter(|_| self.undone.is_some() && self.errors.is_empty()) {
            finding.severity = Severity::Warning;
            finding = finding.detail(prose!(
                "Revision {} was rolled back for this, and the same chart will be refused again.",
                undone.number
            ));
        }
        match error {
            Some(error) => self.cite_error(finding, error),
            None => finding,
        }
    }

    /// What blocks the refused revision's own manifest now.
    pub fn replay(&self) -> &[Blocker] {
        self.replay.get_or_init(|| match self.refused().map(|refused| self.view.manifest(refused)) {
            Some(Ok(manifest)) => predict(self.view, Operation::Upgrade(&manifest)).blockers,
            _ => Vec::new(),
        })
    }

    pub fn reported(&self, wanted: &Cause) -> Option<&Reported> {
        self.causes().find(|(cause, _)| *cause == wanted).map(|(_, error)| error)
    }

    pub fn cite_error(&self, finding: Finding, error: &Reported) -> Finding {
        finding.cite(error.place.clone(), excerpt(&error.text))
    }

    /// The object that an error names.
    pub fn resolve(&self, named: &Named) -> Option<ObjectId> {
        let namespace = if named.namespace.is_empty() { &self.release.namespace } else { &named.namespace };
        let stated = self.stated_by_name();
        // Some errors give only the kind, which is enough where the release has one such object.
        if named.name.is_empty() {
            let of_kind: BTreeSet<_> = stated.values().flatten().filter(|id| id.kind.name == named.kind).collect();
            return of_kind.first().filter(|_| of_kind.len() == 1).map(|id| (*id).clone());
        }
        let is_it = |id: &ObjectId| named.is(id, self.dump);
        let listed = stated.get(named.name.as_str()).into_iter().flatten().find(|id| is_it(id)).cloned();
        let seen = || {
            let in_scope = |kind: &Kind| {
                ["", namespace].map(|scope| ObjectId {
                    kind: kind.clone(),
                    namespace: scope.into(),
                    name: named.name.as_str().into(),
                })
            };
            self.dump.kinds().flat_map(in_scope).find(|id| self.dump.get(id).is_some() && is_it(id))
        };
        let builtin = || Kind::builtin(named.kind.split('.').next()?).map(|kind| kind.named(namespace, &named.name));
        listed.or_else(seen).or_else(builtin)
    }

    /// The objects of a retry, then those of the refused revision.
    fn stated_by_name(&self) -> &HashMap<Text, Vec<ObjectId>> {
        self.stated_by_name.get_or_init(|| {
            let refused = self.refused().and_then(|refused| self.view.manifest(refused).ok());
            let mut by_name = HashMap::<_, Vec<_>>::new();
            for document in [self.next(), refused].iter().flatten().flat_map(|manifest| &manifest.documents) {
                by_name.entry(document.id.name.clone()).or_default().push(document.id.clone());
            }
            by_name
        })
    }
}
