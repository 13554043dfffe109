//! What would block a release on a server of another version.

use super::case::Case;
use super::finding::{Finding, Severity};
use crate::kube::removed::removal;
use crate::kube::{ObjectId, Version};
use crate::release::{Document, Manifest, Revision};
use crate::rules::{kube_version_unsupported, removed_api};
use crate::value::Value;
use crate::value::prose::{Prose, called, listing, prose};

/// `removed` are the documents whose APIs `server` does not serve.
pub fn for_later_server(
    case: &Case,
    base: &Revision,
    manifest: &Manifest,
    removed: &[&Document],
    server: Version,
) -> Finding {
    let successor =
        |one: &Document| removal(one.api_version(), &one.id.kind.name)?.successor(&one.id.kind.name, Some(server));
    let described = listing(removed.iter().map(|one| prose!("{} as {}", one.id, called(one.api_version()))));
    let lead = if case.release.rendering.is_some() {
        "Argo CD applies".into()
    } else {
        prose!("Revision {} has", base.number)
    };
    let change = |one: &&Document| match successor(one) {
        Some(next) => prose!("has {} as {}", one.id, called(next)),
        None => prose!("has no {}", called(&one.id.kind.name)),
    };
    let mut finding =
        Finding::new(Severity::Error, prose!("{} {}, which Kubernetes {} does not serve", lead, described, server))
            .involving(removed.iter().map(|one| &one.id))
            .cite(base.place.clone(), "the stored manifest")
            .advise(prose!(
                "Before you upgrade the cluster, upgrade to a chart that {}.",
                listing(removed.iter().map(change))
            ));
    // With an API that today's server lacks, the rewritten manifest would block Helm at once.
    let is_served_today = |one: &&Document| {
        successor(one).is_some_and(|next| {
            case.dump.get(&one.id).is_some_and(|live| live.api_version == next)
                || case.dump.facts.served.contains(&format!("{next}/{}", one.id.kind.name))
        })
    };
    if removed.iter().all(is_served_today) {
        finding = finding.remedy(removed_api::rewrite(case, base, manifest, removed, Some(server)));
    } else if case.release.rendering.is_none() {
        finding =
            finding.advise("If the cluster is upgraded first, make a new dump, and analyze will give the repair.");
    }
    case.bind(finding.under(&removed_api::ENTRY))
}

pub fn for_hooks_on_later_server(
    case: &Case,
    base: &Revision,
    hooks: &[(ObjectId, Value)],
    server: Version,
) -> Finding {
    let described = listing(hooks.iter().map(|(id, body)| prose!("{} as {}", id, called(body["apiVersion"].str()))));
    let summary =
        prose!("The hooks of revision {} have {}, which Kubernetes {} does not serve", base.number, described, server);
    let finding = Finding::new(Severity::Error, summary)
        .involving(hooks.iter().map(|(id, _)| id))
        .cite(base.place.clone(), "the stored hooks")
        .detail("An operation that runs these hooks will fail. An upgrade runs only those of the new chart.")
        .advise("Upgrade to a chart whose hooks use the newer APIs, best before you upgrade the cluster.");
    case.bind(finding.under(&removed_api::ENTRY))
}

/// The chart of `revision` has a kubeVersion that leaves `server` out.
pub fn for_unsupported_server(case: &Case, revision: &Revision, server: Prose) -> Finding {
    let range = revision.kube_range.as_deref().unwrap_or_default();
    let summary = prose!(
        "The chart {} has kubeVersion {}, which does not include {}",
        called(&revision.chart),
        called(range),
        server
    );
    let finding = Finding::new(Severity::Error, summary)
        .cite(revision.place.clone(), prose!("the chart of revision {}", revision.number))
        .detail("There, Helm refuses each upgrade with this version of the chart, even one that only changes values.")
        .advise(prose!("Upgrade to a version of the chart whose kubeVersion includes {}.", server));
    case.bind(finding.under(&kube_version_unsupported::ENTRY))
}
