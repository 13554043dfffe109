//! `get`: one part of a revision, as Helm prints it, with secrets masked.

use super::Error;
use super::one_release::OneRelease;
use crate::mask::{Masker, Root, Shown, ShownValue};
use crate::release::Content;
use crate::value::prose::{called, ours, prose};
use crate::value::yaml;

impl OneRelease {
    pub fn manifest(&self, revision: Option<u32>) -> Result<Shown, Error> {
        let view = self.view();
        if let Some(rendering) =
            view.release.rendering.as_ref().filter(|_| revision.is_none() && view.release.revisions.is_empty())
        {
            let manifest = view.manifest(&rendering.revision).ok().filter(|manifest| !manifest.documents.is_empty());
            let manifest = manifest.ok_or_else(|| self.lacks("the manifest"))?;
            let text: String =
                manifest.documents.iter().map(|document| "---\n".to_string() + &yaml::write(&document.body)).collect();
            let lead =
                "# Argo CD keeps no manifest. These are the last applied configurations of the objects that have one.";
            return Ok(view.masker().show(prose!("{}\n{}", ours(lead), view.masker().documents(&text, Root::Object))));
        }
        self.part(revision, "manifest", |content, masker| {
            Some(masker.show(prose!("{}\n", masker.documents(&content.manifest?, Root::Object))))
        })
    }

    pub fn hooks(&self, revision: Option<u32>) -> Result<Shown, Error> {
        self.part(revision, "hooks", |content, masker| {
            let hooks = content.hooks?.into_iter();
            Some(
                hooks
                    .map(|hook| {
                        masker.show(prose!(
                            "---\n# Source: {}\n{}\n",
                            called(&hook.path),
                            masker.documents(&hook.manifest, Root::Object)
                        ))
                    })
                    .collect(),
            )
        })
    }

    pub fn notes(&self, revision: Option<u32>) -> Result<Shown, Error> {
        self.part(revision, "notes", |content, masker| {
            let notes = content.notes?;
            Some(if notes.is_empty() { Shown::default() } else { masker.show(prose!("NOTES:\n{}\n", notes)) })
        })
    }

    /// What the release's driver states, where the dump lacks what Helm was given; with a warning that says so.
    pub fn drivers_values(&self) -> Option<(ShownValue, Shown)> {
        let view = self.view();
        let claim = view.cluster.claim_on(view.release)?;
        let stated = crate::drivers::stated_values(claim, view.dump)?;
        let others = if stated.has_others {
            " It sets further values elsewhere, so do not upgrade with these alone."
        } else {
            ""
        };
        let warning = prose!(
            "the dump lacks the values that Helm was given; these are the ones written in {}.{}",
            claim.object.as_ref()?.id.in_full(),
            ours(others)
        );
        Some((view.masker().tree(&stated.inline, Root::Values), view.masker().show(warning)))
    }

    /// With `computed`, the user's values are laid over the chart's.
    pub fn values(&self, revision: Option<u32>, computed: bool) -> Result<ShownValue, Error> {
        let view = self.view();
        if let Some(rendering) = view.release.rendering.as_ref().filter(|_| revision.is_none()) {
            match view.values(&rendering.revision) {
                Ok(values) if !computed => return Ok(view.masker().tree(&values, Root::Values)),
                _ if !view.release.revisions.is_empty() => {}
                _ => return Err(self.lacks(if computed { "the chart's own values" } else { "the values" })),
            }
        }
        self.part(revision, "values", |content, masker| {
            let values = match (computed, content.values) {
                (false, values) => values?,
                (true, None) if !content.unreadable.is_empty() => return None,
                // A bundle's summary has the computed values alone.
                (true, values) => view.client.computed_values(&content.chart_values?, &values.unwrap_or_default()),
            };
            Some(masker.tree(&values, Root::Values))
        })
    }

    fn part<T>(
        &self,
        number: Option<u32>,
        name: &'static str,
        show: impl FnOnce(Content, Masker) -> Option<T>,
    ) -> Result<T, Error> {
        let (view, revision) = (self.view(), self.revision(number)?);
        let content = revision.content();
        let is_past_a_limit = revision.record.is_some() && !content.unreadable.is_empty();

        let what = prose!("the {} of revision {}", ours(name), revision.number);
        match show(content, view.masker()) {
            Some(shown) => Ok(shown),
            None if is_past_a_limit => {
                Err(Error::new(prose!("{} cannot be read; if they nest deeply, raise --max-depth", what)))
            }
            None => Err(self.lacks(what)),
        }
    }
}
