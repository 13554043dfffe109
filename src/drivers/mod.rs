//! The programs that drive releases, one file each: how it is recognised, how it applies, what it ignores, and what
//! must happen around a repair.

pub mod argo_cd;
mod crossplane;
mod fleet;
pub mod flux;
mod gaps;
mod k3s;
pub mod mirantis;
mod operator_sdk;
mod pause;
pub mod pulumi;
mod rancher;
mod terraform;

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

pub use pause::Switch;

use crate::dump::{Dump, Object};
use crate::kube::ObjectId;
use crate::release::predict::{Operation, Prediction};
use crate::release::{ApplyPolicy, Claim, Claims, Release, Sighting, Source, Status, View, claim_of};
use crate::repair::{Covered, Objection, Remedy, Risk, Wrapping, catalogue, helm};
use crate::value::Value;
use crate::value::prose::{Prose, ToProse, called, ours, prose};

/// Where two have left their marks on a release, the earlier counts.
const DRIVERS: &[&dyn Driver] = &[
    &flux::Flux,
    &k3s::K3s,
    &fleet::Fleet,
    &crossplane::Crossplane,
    &operator_sdk::OperatorSdk,
    &mirantis::Mirantis,
    &rancher::Rancher,
    &terraform::Terraform,
    &pulumi::Pulumi,
    &argo_cd::ArgoCd,
];

/// A program that runs Helm for a release, where that is not a person or a pipeline.
pub trait Driver: Sync {
    fn name(&self) -> &'static str;

    /// The releases that its own objects name.
    fn claims(&self, _dump: &Dump) -> Vec<Claim> {
        Vec::new()
    }

    /// How it applies, if it has left its marks on this object or record of a release.
    fn marks(&self, _object: &Object) -> Option<ApplyPolicy> {
        None
    }

    /// Whether a release's payloads show it, where nothing else does.
    fn signs(&self, _release: &Release) -> bool {
        false
    }

    /// The revisions that it keeps copies of.
    fn remembered(&self, _dump: &Dump) -> Vec<Sighting> {
        Vec::new()
    }

    /// What its object for a release asks for and reports, in a sentence.
    fn state(&self, _object: &Object, _dump: &Dump) -> Option<Prose> {
        None
    }

    /// The values that its object for a release states.
    fn values(&self, _object: &Object, _dump: &Dump) -> Option<StatedValues> {
        None
    }

    /// Whether it makes revisions by itself, rather than when someone runs it.
    fn makes_revisions(&self) -> bool {
        true
    }

    /// What it does about a newest revision that has failed or is pending, as advice.
    fn next_move(&self, _driven: &Driven) -> Option<Prose> {
        None
    }

    /// What must happen around a remedy of its release, or why that remedy is not safe under it.
    fn wrap(&self, remedy: &Remedy, driven: &Driven) -> Result<Wrapping, Objection>;

    /// The switches by which a plan pauses it, where no rule of its own reports them.
    fn switches(&self, _dump: &Dump) -> Vec<Switch> {
        Vec::new()
    }
}

/// What a driver would pass to Helm, which need not be what it last did.
pub struct StatedValues {
    pub inline: Value,
    /// It also takes values from Secrets, ConfigMaps or files.
    pub has_others: bool,
}

pub fn stated_values(claim: &Claim, dump: &Dump) -> Option<StatedValues> {
    DRIVERS.iter().find(|driver| driver.name() == claim.driver)?.values(claim.object.as_ref()?, dump)
}

/// A release with its driver.
pub struct Driven<'a> {
    pub driver: &'static dyn Driver,
    /// The driver's own object for it, if that is in the dump.
    pub object: Option<&'a Arc<Object>>,
    pub view: &'a View<'a>,
    drivers: &'a Drivers,
}

/// What is read once of a dump's drivers.
pub struct Drivers {
    pub helm_releases: Vec<flux::HelmRelease>,
    pub kustomizations: Vec<flux::Resource>,
    pub applications: Vec<argo_cd::Application>,
    appliers: flux::Appliers,
    /// A HelmRelease in which a mask hides which release it drives.
    unlinked: Option<Arc<Object>>,
    covered: OnceLock<Covered>,
}

/// Whether a tool applied it that renders charts without keeping release records.
pub fn needs_no_records(object: &Object) -> bool {
    argo_cd::applied(object) || pulumi::applied(object) || flux::kustomized(object)
}

/// The switches that a plan has turned off and that no one has turned on again.
pub fn left_paused(dump: &Dump) -> Vec<Switch> {
    DRIVERS.iter().flat_map(|driver| driver.switches(dump)).filter(Switch::is_left_by_a_plan).collect()
}

impl Drivers {
    pub fn read(dump: &Dump) -> Self {
        let (helm_releases, kustomizations) = (flux::helm_releases(dump), flux::kustomizations(dump));
        Self {
            appliers: flux::Appliers::among(&kustomizations),
            unlinked: gaps::unlinked(&helm_releases),
            helm_releases,
            kustomizations,
            applications: argo_cd::applications(dump),
            covered: OnceLock::new(),
        }
    }

    /// Flux's HelmReleases and Kustomizations.
    pub fn resources(&self) -> impl Iterator<Item = &flux::Resource> {
        self.helm_releases.iter().map(|release| &release.resource).chain(&self.kustomizations)
    }

    pub fn resource(&self, id: &ObjectId) -> Option<&flux::Resource> {
        let all = &self.kustomizations;
        let kustomization = || all.get(all.binary_search_by(|resource| resource.object.id.cmp(id)).ok()?);
        self.helm_release(id).map(|release| &release.resource).or_else(kustomization)
    }

    /// The Kustomizations that apply an object.
    pub fn appliers_of(&self, object: &Object) -> impl Iterator<Item = &flux::Resource> {
        self.appliers.of(object).into_iter().filter_map(|at| self.kustomizations.get(at))
    }

    pub fn helm_release(&self, id: &ObjectId) -> Option<&flux::HelmRelease> {
        let at = self.helm_releases.binary_search_by(|release| release.resource.object.id.cmp(id)).ok()?;
        self.helm_releases.get(at)
    }

    pub fn claims(&self, dump: &Dump) -> Claims {
        let mut releases: Vec<_> = DRIVERS.iter().flat_map(|driver| driver.claims(dump)).collect();
        let ([of_applications, tracked], marked) = rayon::join(
            || argo_cd::claims(&self.applications, dump),
            || Vec::from_iter(dump.objects.iter().filter_map(|object| Some((release_of(object)?, object)))),
        );
        releases.extend(of_applications);
        for driver in DRIVERS {
            let mut claimed = HashSet::new();
            for ((namespace, name), object) in &marked {
                if let Some(policy) = driver.marks(object).filter(|_| claimed.insert((namespace, name))) {
                    releases.push(Claim::new(driver.name(), namespace, name, policy));
                }
            }
        }
        releases.extend(tracked);
        let unwell = self.helm_releases.iter().filter(|release| release.is_in_trouble());
        let stuck = mirantis::stuck_releases(dump).into_iter().map(|stuck| stuck.name);
        let troubled = unwell.map(|release| release.release_name.clone()).chain(stuck).collect();
        Claims { releases, troubled, needs_no_records }
    }

    /// The revisions that drivers keep copies of.
    pub fn remembered(&self, dump: &Dump) -> Vec<Sighting> {
        DRIVERS.iter().flat_map(|driver| driver.remembered(dump)).collect()
    }

    /// None where a person or a pipeline runs Helm.
    pub fn driven<'a>(&'a self, view: &'a View<'a>) -> Option<Driven<'a>> {
        let claim = view.cluster.claim_on(view.release);
        let is_it = |driver: &&dyn Driver| match claim {
            Some(claim) => claim.driver == driver.name(),
            None => driver.signs(view.release),
        };
        let driver = DRIVERS.iter().copied().find(is_it)?;
        Some(Driven { driver, object: claim.and_then(|claim| claim.object.as_ref()), view, drivers: self })
    }

    /// Ties a remedy to its release, so that it guards the history and allows for the driver; or refuses it.
    pub fn wrap(&self, remedy: &mut Remedy, view: &View) -> Result<(), Objection> {
        let (release, covered) = (view.release, self.covered(view.dump));
        covered.check(remedy, Some((&release.namespace, release.storage.format)))?;
        // A driver's object is collected from afar, and its copy of the history says nothing of what is there.
        let is_hearsay =
            release.newest().is_some_and(|newest| matches!(newest.source, Source::FluxHistory | Source::RancherApp));
        if is_hearsay && !covered.shows(&release.storage.namespace) {
            return Err(Covered::objection(&release.storage.namespace));
        }
        remedy.actions().iter().try_for_each(helm::check)?;
        let wrapping = match self.driven(view) {
            Some(driven) => driven.driver.wrap(remedy, &driven)?,
            None => Wrapping::default(),
        };
        remedy.bind(view, wrapping);
        Ok(())
    }

    /// What the release's storage or driver makes of a rollback or an uninstall that a person runs with Helm's command.
    pub fn cautions(&self, view: &View, operation: Operation, prediction: &Prediction) -> Vec<Prose> {
        let (kind, action) = match operation {
            Operation::Rollback(to) => (&catalogue::ROLLBACK, helm::rollback(view, to, prediction)),
            Operation::Uninstall => (&catalogue::FINISH_UNINSTALL, helm::uninstall(view, false)),
            Operation::Upgrade(_) => return Vec::new(),
        };
        let mut remedy = Remedy::new(kind, Risk::Safe, "", action.into_iter().collect());
        match self.wrap(&mut remedy, view) {
            Err(Objection::Harmful(warning)) => vec![warning],
            Ok(()) if matches!(operation, Operation::Rollback(_)) && helm::needs_force(view) => vec![prose!(
                "Helm's command needs --force-conflicts for this, since {} owns the fields.",
                called(&view.policy.field_manager)
            )],
            Ok(()) | Err(Objection::Uncovered(_)) => Vec::new(),
        }
    }

    /// The namespaces in which a plan may act.
    pub fn covered(&self, dump: &Dump) -> &Covered {
        self.covered.get_or_init(|| Covered::by(dump))
    }
}

/// The namespace and name of the release that an object belongs to, or is a record of. Controllers copy marks to
/// the objects that they own.
fn release_of(object: &Object) -> Option<(&str, &str)> {
    if object.is_record() {
        return Some((&*object.id.namespace, object.mark("name"))).filter(|(_, name)| !name.is_empty());
    }
    claim_of(object).filter(|_| object.owners.is_empty())
}

/// How a program that embeds Helm applies, if a manager whose name starts so has written the object.
fn embedded_helm(object: &Object, prefix: &str) -> Option<ApplyPolicy> {
    let manager = object.managers.iter().find(|manager| manager.starts_with(prefix))?;
    // Helm's own command may have taken the release over since.
    let is_shared = object.managers.iter().any(|manager| manager == ApplyPolicy::HELM_MANAGER);
    let plain = ApplyPolicy::plain().clone();
    Some(if is_shared { plain } else { ApplyPolicy { field_manager: manager.clone(), ..plain } })
}

/// Whether a controller would react to a remedy. None does to a field that is put back as its chart states it.
fn provokes(remedy: &Remedy) -> bool {
    remedy.changes_history() || remedy.deletes_objects()
}

/// A wrapping that only tells what the driver does next.
fn note(text: impl Into<Prose>) -> Wrapping {
    Wrapping { afterwards: vec![text.into()], ..Wrapping::default() }
}

impl<'a> Driven<'a> {
    /// The HelmRelease, if Flux is the driver.
    pub fn helm_release(&self) -> Option<&'a flux::HelmRelease> {
        self.drivers.helm_release(&self.object?.id)
    }

    pub fn state(&self) -> Option<Prose> {
        self.driver.state(self.object?, self.view.dump)
    }

    pub fn next_move(&self) -> Option<Prose> {
        self.driver.next_move(self)
    }

    /// Whether a plan may write this object.
    fn may_write(&self, object: &Object) -> bool {
        self.drivers.covered(self.view.dump).permits(&object.id.namespace)
    }

    /// Whether the newest revision is failed once the remedy has run.
    fn ends_failed(&self, remedy: &Remedy) -> bool {
        let is_failed = self.view.release.newest_visible().is_some_and(|newest| newest.status == Status::Failed);
        let mut marked = remedy.actions().iter().filter_map(|action| action.new_status());
        match marked.rfind(|status| *status != Status::Superseded) {
            Some(status) => status == Status::Failed,
            None => is_failed && !remedy.runs_helm(),
        }
    }
}

impl ToProse for Driven<'_> {
    fn to_prose(&self) -> Prose {
        let object = self.object.map(|object| prose!(" ({})", object.id.in_full()));
        prose!("{}{}", ours(self.driver.name()), object)
    }
}
