//! The release that a question such as `history` or `diff` is about.

use std::sync::Arc;

use super::request::{BOTH_LEVELS, no_release};
use super::{Error, Request};
use crate::release::{Cluster, Reach, Release, Revision, View};
use crate::repair::quote;
use crate::value::prose::{Prose, called, listing, ours, prose};

pub struct OneRelease {
    cluster: Cluster,
    release: Arc<Release>,
}

impl Request<'_> {
    /// `name` may be `NAMESPACE/NAME`; only that release's records are inflated. Without one, the selection must
    /// leave a single release.
    pub fn one_release(mut self, name: Option<&str>) -> Result<OneRelease, Error> {
        if let Some(name) = name {
            let (namespace, name) =
                name.split_once('/').map_or((None, name), |(namespace, name)| (Some(namespace), name));
            self.selection.release = Some(name.into());
            self.selection.namespace = namespace.map(String::from).or(self.selection.namespace);
        }
        let reach = if self.selection.release.is_some() { Reach::SelectedName } else { Reach::AllInPassing };
        let mut inventory = self.inventory(reach)?;
        self.warn_of_problems(&inventory);
        inventory.releases.retain(|release| self.selection.includes(release));
        match inventory.releases.as_slice() {
            [only] => {
                if only.rendering.is_some() && !only.revisions.is_empty() {
                    self.warn(&inventory, prose!("Argo CD has taken {} over, so Helm's revisions are stale", only));
                }
                Ok(OneRelease { release: only.clone(), cluster: inventory.cluster })
            }
            [] if self.selection.namespace.is_some() => Err(Error::new("the dump shows no release in that namespace")),
            [] => Err(Error::new(no_release())),
            several => Err(Error::new(how_to_choose(several))),
        }
    }
}

fn how_to_choose(several: &[Arc<Release>]) -> Prose {
    if several.windows(2).any(|pair| pair[0].name != pair[1].name) {
        let all = listing(several.iter().map(|release| &**release));
        return prose!("the dump has several releases ({}); write the name of one before the dump", all);
    }
    for (first, second) in several.iter().zip(several.iter().skip(1)).filter(|(a, b)| a.namespace == b.namespace) {
        if first.storage.format != second.storage.format {
            return prose!(
                "{} has both Helm 2 and Helm 3 records; choose with --storage helm2 or --storage helm3",
                first
            );
        }
        if first.storage.namespace == second.storage.namespace {
            return prose!(
                "{} has records in both Secrets and ConfigMaps; choose with --storage secret or --storage configmap",
                first
            );
        }
    }
    let places =
        several.iter().map(|release| prose!("{}/{}", called(&release.storage.namespace), called(&release.name)));
    prose!("that name is in several places ({}); choose with -n NAMESPACE, or write NAMESPACE/NAME", listing(places))
}

impl OneRelease {
    pub(super) fn view(&self) -> View<'_> {
        View::new(&self.cluster, &self.release)
    }

    pub(super) fn propose(&mut self, manifest: &str) {
        self.cluster.propose(manifest);
    }

    /// From here on, as Helm's own command would see it.
    pub(super) fn forget_rendering(&mut self) {
        self.release = Arc::new(self.release.as_recorded());
    }

    /// The given revision, or else the newest that Helm can see.
    pub(super) fn revision(&self, number: Option<u32>) -> Result<&Revision, Error> {
        let release = &self.release;
        let found =
            number.filter(|number| *number > 0).map_or(release.newest_visible(), |number| release.revision(number));
        found.ok_or_else(|| match release.revisions.as_slice() {
            [] => self.lacks("any revision"),
            all => {
                let numbers = listing(all.iter().rev().map(|revision| revision.number));
                Error::new(prose!("{} has no such readable revision; it has {}", release, numbers))
            }
        })
    }

    pub(super) fn lacks(&self, what: impl Into<Prose>) -> Error {
        let (release, storage) = (&self.release, &self.release.storage);
        if release.rendering.is_some() && !release.has_records() {
            return Error::new(prose!(
                "the dump has no readable copy of {} of {}: Argo CD deploys it, and keeps no Helm record",
                what.into(),
                release
            ));
        }
        let [owner, name, ..] = storage.format.labels();
        let selector = quote(&format!("{}={},{}={}", owner, storage.format.owner(), name, release.name));
        let resource = self.cluster.dump.plural(&storage.driver().kind());
        let request = prose!(
            "kubectl -n {} get {} -l {} -o yaml",
            called(quote(&storage.namespace)),
            called(resource),
            called(selector)
        );
        Error::new(prose!(
            "the dump has no readable copy of {} of {}; ask for `{}`{}",
            what.into(),
            release,
            request,
            ours(BOTH_LEVELS)
        ))
    }
}
