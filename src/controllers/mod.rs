//! The programs that drive Helm or apply manifests: their objects and their marks.

pub mod flux;
pub mod k3s;
pub mod marks;
pub mod mirantis;
mod rancher;

use std::fmt;
use std::sync::Arc;

use crate::dump::{Dump, Object};
use crate::helm::{Release, Sighting};
use crate::kube::ObjectId;

/// The controller objects of a dump.
pub struct Controllers {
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

impl Controllers {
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

    /// The revisions that controllers keep copies of.
    pub fn sightings(&self, dump: &Dump) -> Vec<Sighting> {
        let local = self.helm_releases.iter().filter(|release| !release.is_remote());
        rancher::sightings(dump).chain(local.flat_map(|release| release.sightings())).collect()
    }

    /// `objects` are the release's live objects.
    pub fn operator_of(&self, release: &Release, objects: &[Arc<Object>]) -> Option<Operator> {
        let by_flux = self
            .helm_releases
            .iter()
            .find(|candidate| candidate.drives(release))
            .map(|found| Operator::Flux(Some(found.clone())));
        let by_k3s =
            || self.helm_charts.iter().find(|chart| chart.drives(release)).map(|found| Operator::K3s(found.clone()));
        let by_fleet = || release.last().is_some_and(|last| last.from_fleet).then_some(Operator::Fleet);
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

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        self.object().map_or(Ok(()), |object| write!(f, " ({})", object.id.in_full()))
    }
}
