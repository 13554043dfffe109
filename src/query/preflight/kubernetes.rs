//! Whether Helm can still upgrade a release once the cluster has another version.

use std::str::FromStr;

use super::Checks;
use crate::dump::{Gap, Part, Scope};
use crate::kube::range::Range;
use crate::kube::removed::{KNOWN_UP_TO, removal};
use crate::kube::{Kind, Version};
use crate::release::{Document, Revision, View};
use crate::rules::{Case, for_later_server, for_unsupported_server};
use crate::value::prose::{Prose, ToProse, called, listing, prose};

#[derive(Clone, Debug)]
pub struct KubeTarget {
    version: Version,
    /// A vendor's, as in `1.33.2-eks-1`. Helm takes it for a pre-release.
    suffix: semver::Prerelease,
}

impl FromStr for KubeTarget {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let version = text.parse::<Version>().ok().filter(|version| version.major == 1 && version.minor < 1000);
        let target = version.zip(crate::kube::range::version(text.trim()));
        let (version, whole) = target.ok_or("expected a Kubernetes version such as 1.34 or v1.34.2-eks-1")?;
        Ok(Self { version, suffix: whole.pre })
    }
}

impl ToProse for KubeTarget {
    fn to_prose(&self) -> Prose {
        let dash = if self.suffix.is_empty() { "" } else { "-" };
        Prose::never_masked(&format!("{}{dash}{}", self.version, self.suffix))
    }
}

pub(super) fn check(case: &Case, target: &KubeTarget, checks: &mut Checks) {
    let view = case.view;
    let Some(base) = view.base() else {
        view.note(Gap::not_collected(Scope::History));
        return;
    };
    if let Some(server) = view.cluster.server_version().filter(|server| server.minor > target.version.minor) {
        checks.notes.push(prose!(
            "The server is already at {}. APIs that {} did not have yet are not checked.",
            server,
            target
        ));
    }
    check_range(case, base, target, checks);
    let Ok(manifest) = view.manifest(base) else { return };
    let is_removed =
        |api_version: &str, kind: &str| removal(api_version, kind).is_some_and(|one| one.applies_to(target.version));
    // What this server lacks already has a finding of its own.
    let is_told = |document: &Document| {
        checks.blockers.iter().any(|one| one.rule == "removed-api" && one.objects.contains(&document.id))
    };
    let removed =
        manifest.documents.iter().filter(|one| is_removed(one.api_version(), &one.id.kind.name) && !is_told(one));
    let removed: Vec<_> = removed.collect();
    if !removed.is_empty() {
        checks.blockers.push(for_later_server(case, base, &manifest, &removed, target.version));
    }
    let unsettled: Vec<_> = manifest.documents.iter().filter(|one| may_be_removed(view, one, target.version)).collect();
    if !unsettled.is_empty() {
        checks.doubts.push(prose!(
            "this program does not know whether Kubernetes {} serves {}; see its release notes",
            target,
            listing(unsettled.iter().map(|one| prose!("{} as {}", one.id, called(one.api_version()))))
        ));
    }
    if view.release.rendering.is_some() {
        return;
    }
    let hooks = view.hooks(base).unwrap_or_default();
    // Install and test hooks play no part in what happens to the release from here on.
    let runs_again = |event: &String| ["upgrade", "rollback", "delete"].iter().any(|action| event.ends_with(action));
    let hooks = hooks.iter().filter(|hook| hook.events.iter().any(runs_again)).flat_map(|hook| view.hook_object(hook));
    let old_hooks: Vec<_> = hooks.filter(|(id, body)| is_removed(body["apiVersion"].str(), &id.kind.name)).collect();
    if !old_hooks.is_empty() {
        checks.blockers.push(crate::rules::for_hooks_on_later_server(case, base, &old_hooks, target.version));
    }
}

/// Kubernetes may drop an alpha or beta API in any minor version, and our table has only those that it did.
fn may_be_removed(view: &View, document: &Document, target: Version) -> bool {
    let (kind, api_version) = (&document.id.kind, document.api_version());
    let is_same_minor = view.cluster.server_version().is_some_and(|server| server.minor == target.minor);
    let stage = api_version.rsplit('/').next().unwrap_or_default();
    let is_unsure = stage.contains("alpha") || (stage.contains("beta") && target.minor > KNOWN_UP_TO);
    let is_own = Kind::is_builtin_group(&kind.group) && view.definition(kind).is_none();
    is_own && is_unsure && !is_same_minor && removal(api_version, &kind.name).is_none()
}

fn check_range(case: &Case, base: &Revision, target: &KubeTarget, checks: &mut Checks) {
    let text = match base.kube_range.as_deref() {
        Some("") => return,
        Some(text) => text,
        None if case.release.rendering.is_some() => {
            return checks
                .doubts
                .push("Argo CD keeps no copy of the chart; look at kubeVersion in its Chart.yaml".into());
        }
        None => {
            case.view.note(base.gap(Part::Record));
            return;
        }
    };
    match Range::parse(text).map(|range| range.takes(target.version, &target.suffix)) {
        Some(Some(true)) => {}
        Some(Some(false)) => checks.blockers.push(for_unsupported_server(case, base, target.to_prose())),
        Some(None) => checks.doubts.push(prose!(
            "the chart's kubeVersion, {}, includes only part of {}; give --to-kube all three numbers",
            called(text),
            target
        )),
        None => checks.doubts.push("the chart's kubeVersion is masked, or is no range of versions".into()),
    }
}
