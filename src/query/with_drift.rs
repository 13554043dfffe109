//! `get values --with-drift`: the user's values, with the hand edits that they can hold.

use super::{Error, OneRelease};
use crate::mask::{MASK, Root, Shown, ShownValue};
use crate::release::changes::Keeping;
use crate::release::changes::values::Values;
use crate::release::drift::Survey;
use crate::value::prose::{Prose, ToProse, listing, ours, prose};
use crate::value::{Path, stand_in};

pub struct KeptValues {
    pub values: ShownValue,
    /// Each value that was set, and for which edit.
    pub notes: Vec<Shown>,
    /// What an upgrade with these values would not keep, and why they may not be fit for one.
    pub warnings: Vec<Shown>,
}

impl OneRelease {
    pub fn values_with_drift(&self, number: Option<u32>) -> Result<KeptValues, Error> {
        let (view, revision) = (self.view(), self.revision(number)?);
        if view.release.rendering.is_some() {
            return Err(Error::new(prose!("Argo CD deploys {}, so Helm's values are not in use", view.release)));
        }
        let mut user =
            view.values(revision).map_err(|_| self.lacks(prose!("the values of revision {}", revision.number)))?;
        let computed = Values::new(user.clone(), revision.content().chart_values).computed();
        let (survey, gaps) = view.tracking(|| Survey::of_base(&view));
        let survey = survey.ok_or_else(|| self.lacks("the manifest that is deployed"))?;
        let (masker, mut notes, mut warnings) = (view.masker(), Vec::new(), Vec::new());
        // The chart of another revision may no longer have a value.
        let is_known = |path: &Path| {
            view.base().is_some_and(|base| base.chart == revision.chart)
                || path.find(&computed).is_some()
                || path.prefix(path.0.len().saturating_sub(1)).find(&computed).is_some_and(|group| group.is_zero())
        };
        for mut keeping in view.keeping(&survey.edits().collect::<Vec<_>>()) {
            keeping.is_whole &= keeping.settings.extract_if(.., |setting| !is_known(&setting.path)).count() == 0;
            // A revision that did not succeed may have set some already.
            for setting in
                keeping.settings.iter().filter(|setting| setting.path.find(&computed) != Some(&setting.value))
            {
                setting.apply(&mut user, &computed, masker);
                notes.push(prose!("the value {} now holds the edit to {}", setting.path, subject(&keeping)));
                let others = listing(setting.shared_with.iter().map(|(id, path)| prose!("{} of {}", path, id)));
                warnings.extend(
                    (!others.is_empty()).then(|| prose!("the value {} may also change {}", setting.path, others)),
                );
            }
            if !keeping.is_whole {
                let part = ours(if keeping.settings.is_empty() { "the edit" } else { "the rest of the edit" });
                warnings.push(prose!(
                    "no single value was found for {} to {}, so these values do not hold it",
                    part,
                    subject(&keeping)
                ));
            }
        }
        if gaps.iter().next().is_some() {
            warnings.push(prose!("there may be more edits: {}", listing(gaps.iter().map(|gap| gap.sentence()))));
        } else if survey.edits().next().is_none() {
            notes.push("no object was edited by hand".into());
        }
        if !revision.worked() {
            warnings.push(prose!(
                "these are the values of revision {}, which did not succeed; --revision chooses another",
                revision.number
            ));
        }
        if let Some(claim) = view.cluster.claim_on(view.release) {
            let place =
                claim.object.as_ref().map_or("its configuration".into(), |object| object.id.in_full().to_prose());
            warnings.push(prose!(
                "{} runs Helm for this release, so set the values in {}; its next run would undo an upgrade by hand",
                ours(claim.driver),
                place
            ));
        }
        let values = masker.tree(&user, Root::Values);
        if user.any(&|value| value.is_masked() || value.str().contains(stand_in::PREFIX)) {
            warnings
                .push("the dump was masked, so put the real secrets back before you upgrade with these values".into());
        } else if values.json().contains(MASK) {
            warnings.push(
                "secrets are masked, so do not upgrade with these values; --show-secrets gives them whole".into(),
            );
        }
        Ok(KeptValues { values, notes: masker.each(notes), warnings: masker.each(warnings) })
    }
}

fn subject(Keeping { edit, .. }: &Keeping) -> Prose {
    if edit.is_whole_object() {
        prose!("{}, which was deleted", edit.object)
    } else {
        prose!("{} of {}", edit.path(), edit.object)
    }
}
