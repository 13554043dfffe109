//! What the dump lacks, and the smallest read-only commands that would fill it in.

use std::collections::BTreeSet;

use super::Examined;
use crate::dump::{Absence, Coverage};
use crate::kube::Kind;
use crate::release::Cluster;
use crate::release::{Format, Payload};
use crate::repair::{Kubectl, quote};
use crate::value::text::listing;

#[derive(Default)]
pub struct Gaps {
    pub lacks: Vec<String>,
    pub commands: Vec<String>,
}

impl Gaps {
    pub(super) fn of(cluster: &Cluster, releases: &[Examined]) -> Self {
        let (mut gaps, dump) = (Self::default(), &cluster.dump);
        let flags = format!("-o yaml{}", Kubectl::of(cluster).show_managed_fields());
        let scope = |namespaces: &BTreeSet<&str>| match namespaces
            .iter()
            .filter(|name| !name.is_empty())
            .collect::<Vec<_>>()
            .as_slice()
        {
            [only] => format!("-n {}", quote(only)),
            _ => "-A".into(),
        };
        for (format, request) in
            [(Format::Helm3, "secrets,configmaps -l owner=helm"), (Format::Helm2, "configmaps,secrets -l OWNER=TILLER")]
        {
            let is_unseen = |examined: &&Examined| match examined.release.newest() {
                Some(newest) => matches!(newest.payload, Payload::Absent | Payload::Masked),
                None => cluster.absence_of_records(examined.release) == Absence::Unknown,
            };
            let unseen: Vec<_> = releases
                .iter()
                .filter(is_unseen)
                .map(|examined| examined.release)
                .filter(|release| release.storage.format == format)
                .collect();
            if !unseen.is_empty() {
                gaps.lacks.push(format!("readable release records of {}", listing(&unseen)));
                let namespaces = unseen
                    .iter()
                    .filter(|_| format == Format::Helm3)
                    .map(|release| release.storage.namespace.as_str())
                    .collect();
                gaps.commands.push(format!(
                    "kubectl get {request} {} -o yaml > {}-records.yaml",
                    scope(&namespaces),
                    format.owner().to_lowercase()
                ));
            }
        }
        let (mut resources, mut namespaces) = (BTreeSet::new(), BTreeSet::new());
        for examined in releases {
            let namespace = examined.release.namespace.as_str();
            let is_unready = examined.has_unready_workload;
            let explainers =
                ["Pod", "ReplicaSet", "Event"].into_iter().filter(|_| is_unready).filter_map(Kind::builtin);
            let explainers = explainers
                .filter(|kind| dump.absence(&kind.named(namespace, "")) == Absence::Unknown)
                .map(|kind| (kind, namespace));
            for (kind, namespace) in
                examined.not_collected.iter().map(|id| (id.kind.clone(), id.namespace.as_str())).chain(explainers)
            {
                resources.insert(Coverage::resource(&kind));
                namespaces.insert(namespace);
            }
        }
        if !resources.is_empty() {
            gaps.lacks.push(listing(resources.iter().filter_map(|resource| resource.split('.').next())));
        }
        let edited: Vec<_> =
            releases.iter().flat_map(|examined| &examined.drift).map(|drifted| &drifted.entry.object).collect();
        if !dump.has_managed_fields && releases.iter().any(|examined| examined.compared > Some(0)) {
            gaps.lacks.push("managedFields, so it cannot tell who edited what, which fields were added by hand, or what would conflict".into());
            let can_ask = !Kubectl::of(cluster).show_managed_fields().is_empty();
            for id in edited.into_iter().filter(|_| can_ask) {
                resources.insert(Coverage::resource(&id.kind));
                namespaces.insert(&id.namespace);
            }
        }
        if !resources.is_empty() {
            let resources = resources.into_iter().collect::<Vec<_>>().join(",");
            gaps.commands.push(format!(
                "kubectl get {} {} {flags} > more-objects.yaml",
                quote(&resources),
                scope(&namespaces)
            ));
        }
        if cluster.server_version().is_none() && !releases.is_empty() {
            gaps.lacks.push("the server's version".into());
            gaps.commands.push("kubectl version -o json > version.json".into());
        }
        gaps
    }
}
