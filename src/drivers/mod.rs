//! The programs that drive Helm or apply manifests: their objects and their marks.

pub mod flux;
mod gaps;
pub mod k3s;
pub mod marks;
pub mod mirantis;
mod rancher;
pub mod steps;

use std::fmt;
use std::sync::Arc;

use crate::dump::{Dump, Object};
use crate::kube::ObjectId;
use crate::release::{Claim, Claims, Sighting, View, claim_of};
use crate::repair::Remedy;
use crate::value::prose::never_masked;

/// The controller objects of a dump.
#[derive(Default)]
pub struct Drivers {
    pub helm_releases: Vec<Arc<flux::HelmRelease>>,
    pub kustomizations: Vec<flux::Resource>,
    pub helm_charts: Vec<Arc<k3s::HelmChart>>,
}

/// What runs Helm for a release, where that is not a person or a pipeline.
#[derive(Clone)]
pub enum Operator {
    /// Its HelmRelease, if that is in the dump.
    Flux(Option<Arc<flux::HelmRelease>>),
    K3s(Arc<k3s::HelmChart>),
    Fleet,
    Terraform,
    Pulumi,
    ArgoCd,
}

impl Drivers {
    pub fn read(dump: &Dump) -> Self {
        Self {
            helm_releases: flux::helm_releases(dump),
            kustomizations: flux::kustomizations(dump),
            helm_charts: k3s::helm_charts(dump),
        }
    }

    /// Flux's HelmReleases and Kustomizations.
    pub fn resources(&self) -> impl Iterator<Item = &flux::Resource> {
        self.helm_releases.iter().map(|release| &release.resource).chain(&self.kustomizations)
    }

    pub fn resource(&self, id: &ObjectId) -> Option<&flux::Resource> {
        self.resources().find(|resource| resource.object.id == *id)
    }

    pub fn claims(&self, dump: &Dump) -> Claims {
        let local = || self.helm_releases.iter().filter(|release| !release.is_remote());
        let mut releases: Vec<_> = local().map(|release| release.claim()).collect();
        let marked = dump
            .objects
            .iter()
            .filter(|object| object.owners.is_empty() && !object.mark("helm.toolkit.fluxcd.io/name").is_empty());
        for (namespace, name) in marked.filter_map(|object| claim_of(object)).collect::<std::collections::BTreeSet<_>>()
        {
            releases.push(Claim {
                name: name.into(),
                namespace: namespace.into(),
                storage_namespace: None,
                policy: flux::POLICY,
            });
        }
        let unwell = local().filter(|release| {
            !release.resource.is_ready() || release.resource.is_suspended() || release.exhausted().is_some()
        });
        let stuck = mirantis::stuck_releases(dump).into_iter().map(|stuck| stuck.name);
        let troubled = unwell.map(|release| release.release_name.clone()).chain(stuck).collect();
        Claims { releases, troubled, needs_no_records: marks::needs_no_records }
    }

    /// The revisions that drivers keep copies of.
    pub fn remembered(&self, dump: &Dump) -> Vec<Sighting> {
        let local = self.helm_releases.iter().filter(|release| !release.is_remote());
        rancher::sightings(dump).chain(local.flat_map(|release| release.sightings())).collect()
    }

    /// Ties a remedy to its release: guards its history, and allows for the program that drives it.
    pub fn wrap(&self, remedy: &mut Remedy, view: &View) {
        remedy.guard_history(view);
        steps::allow_for_operator(remedy, view, self);
    }

    pub fn operator_of(&self, view: &View) -> Option<Operator> {
        let (release, objects) = (view.release, view.cluster.claimed_by(view.release));
        let by_flux = self
            .helm_releases
            .iter()
            .find(|candidate| candidate.drives(release))
            .map(|found| Operator::Flux(Some(found.clone())));
        let by_k3s =
            || self.helm_charts.iter().find(|chart| chart.drives(release)).map(|found| Operator::K3s(found.clone()));
        let by_fleet = || release.newest_visible().is_some_and(|last| last.from_fleet).then_some(Operator::Fleet);
        by_flux
            .or_else(by_k3s)
            .or_else(by_fleet)
            .or_else(|| objects.iter().find_map(|object| marks::operator_of(object)))
    }
}

impl Operator {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Flux(_) => "Flux",
            Self::K3s(_) => "k3s",
            Self::Fleet => "Fleet",
            Self::Terraform => "Terraform",
            Self::Pulumi => "Pulumi",
            Self::ArgoCd => "Argo CD",
        }
    }

    pub fn object(&self) -> Option<&Arc<Object>> {
        match self {
            Self::Flux(Some(release)) => Some(&release.resource.object),
            Self::K3s(chart) => Some(&chart.object),
            _ => None,
        }
    }
}

never_masked!(Operator);

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        self.object().map_or(Ok(()), |object| write!(f, " ({})", object.id.in_full()))
    }
}
